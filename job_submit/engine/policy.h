/* A loaded policy: its files, its sandbox and what it declares. policy_run.h makes and calls it. */
#ifndef JOB_SUBMIT_ENGINE_POLICY_H
#define JOB_SUBMIT_ENGINE_POLICY_H

#include "job_submit/engine/policy_setting.h"
#include "job_submit/engine/rulebook_sources.h"
#include "job_submit/engine/verdict.h"
#include "job_submit/sandbox/sandbox.h"

#define POLICY_MOST_SETTINGS 64

enum hook {
    HOOK_REWRITE,
    HOOK_CHECK,
    HOOK_WATCH, /* alone, and only for EVENT_WATCH */
    HOOK_COUNT
};

enum waiver {
    WAIVER_IF_SET,
    WAIVER_BY_DEFAULT,
    WAIVER_NEVER
};

struct policy {
    struct sandbox *sandbox;
    struct sandbox_budget budget;
    struct eval_state *eval; /* the call in progress */
    bool reads_folder;       /* only while it first loads, and not from a stored version */
    bool has_hook[HOOK_COUNT];
    struct call_cache *caches[HOOK_COUNT];   /* NULL unless it says that it is pure */
    uint64_t cluster_serial;                 /* of the cluster whose tables its Lua state holds */
    const struct policy_value *values_shown; /* those that its ctx.settings holds */

    /* These never change, so another thread may read them while the policy is at work. */
    const char *id;
    const char *folder, *path;
    struct sources sources; /* its own file, and then its modules and lists */

    const char *summary;
    const char *why; /* or NULL */
    int64_t order;
    enum refusal_code code;
    enum waiver waiver;
    struct policy_setting *settings; /* by name */
    size_t setting_count;
    const char *setting_names; /* comma-separated */
    struct arena arena;
};

/* NULL if it declares no such setting. */
const struct policy_setting *policy_find_setting(const struct policy *policy, struct slice name);

/* One of its sources, which is read from `path` if it is new. NULL if it cannot be had. */
const struct source *policy_file(struct policy *policy, const char *name, const char *path,
                                 struct problem *problem);

#endif

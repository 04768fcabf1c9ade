/* One Lua file, loaded into a sandbox of its own, and what it declares about itself. */
#ifndef JOB_SUBMIT_ENGINE_POLICY_H
#define JOB_SUBMIT_ENGINE_POLICY_H

#include "job_submit/engine/policy_setting.h"
#include "job_submit/engine/verdict.h"
#include "job_submit/sandbox/sandbox.h"

#define POLICY_MOST_OPTIONS 64

enum hook {
    HOOK_REWRITE,
    HOOK_CHECK,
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
    bool has_hook[HOOK_COUNT];
    struct call_cache *caches[HOOK_COUNT];   /* NULL unless it says that it is pure */
    uint64_t cluster_serial;                 /* of the cluster whose tables its Lua state holds */
    const struct option_value *values_shown; /* those that its ctx.settings holds */

    /* These never change, so another thread may read them while the policy is at work. */
    const char *id;
    const char *path;
    struct slice source;

    const char *summary;
    const char *why; /* or NULL */
    int64_t order;
    enum refusal_code code;
    enum waiver waiver;
    struct option *option_specs; /* by name */
    size_t option_count;
    const char *option_names; /* comma-separated */
    struct arena arena;
};

/* The problem names the file and line. errno is ENOMEM if the machine's memory is to blame. */
struct policy *policy_create(const char *id, const char *path, struct slice source,
                             struct sandbox_budget budget, struct problem *problem);
void policy_destroy(struct policy *policy);

/* Loads it again into a fresh sandbox, with empty globals. If that fails, it keeps the old one. */
int policy_renew(struct policy *policy);

/* NULL if it declares no such setting. */
const struct option *policy_option(const struct policy *policy, struct slice name);

/* Runs the pass's hook on the pass's job. A policy that runs out of memory is renewed. */
enum sandbox_result policy_call(struct policy *policy, struct eval_state *eval,
                                struct problem *problem);

#endif

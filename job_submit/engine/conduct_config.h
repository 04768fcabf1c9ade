/* The parts of conduct.conf that belong to no single rule. */
#ifndef JOB_SUBMIT_ENGINE_CONDUCT_CONFIG_H
#define JOB_SUBMIT_ENGINE_CONDUCT_CONFIG_H

#include <limits.h>

#include "common/settings/settings.h"
#include "job_submit/model/cluster.h"

/* From the strictest to the mildest. */
enum mode {
    MODE_ENFORCE,
    MODE_WARN,
    MODE_AUDIT,
    MODE_OFF
};

extern const char *const mode_names[];

struct conduct_config {
    struct settings_file *file; /* [notify] is read from here */
    char policy_dir[PATH_MAX];
    char state_dir[PATH_MAX];
    char publish_dir[PATH_MAX];  /* for login nodes; "" if there is none */
    char metrics_file[PATH_MAX]; /* conduct.prom in state_dir, unless set */
    enum mode mode; /* no rule is stricter; only under MODE_ENFORCE is any job touched */
    const char *language;
    int64_t seats;          /* how many people can have counted GPU jobs at once */
    bool count_shared_gpus; /* a shard or mps request counts as a GPU on each node */
    bool judge_admins;      /* judge operators' edits of jobs too */
    int64_t time_budget;    /* milliseconds */
    int64_t memory_budget;  /* bytes */
    struct gpu_sizes gpu_sizes;
    struct arena arena;
};

/* Takes over `file`, also when it fails, which it does only for want of memory. */
struct conduct_config *conduct_config_create(struct settings_file *file,
                                             struct problem_list *problems);
void conduct_config_destroy(struct conduct_config *config);

#endif

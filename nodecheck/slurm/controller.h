/* All that goes through libslurm, whose calls can block or exit: make them in a worker. */
#ifndef NODECHECK_SLURM_CONTROLLER_H
#define NODECHECK_SLURM_CONTROLLER_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"
#include "common/slurm/gpu_use.h"
#include "nodecheck/slurm/reason.h"

#define NODE_NAME_MAX 256

struct node_record {
    bool drained;
    bool down;
    bool failing;
    bool restarting; /* a reboot or a power-down is under way, or asked for */
    bool has_jobs;   /* that run, start or end */
    bool completing;
    int64_t last_busy;
    int64_t cpus;
    int64_t memory_mib;
    int64_t gpus;
    int64_t reason_time;
    struct reason reason;
    char host[NODE_NAME_MAX];
    char gres[1024];
    uint64_t allocated_cards; /* a bit for each, by Slurm's index; all, if it does not say which */
    int64_t allocation_key;   /* changes with those, and when the node's last job has ended */
    bool extra_is_foreign;
    struct gpu_use gpu_use; /* in its Extra field */
};

enum action {
    ACTION_NONE,
    ACTION_DRAIN,
    ACTION_UNDRAIN,
    ACTION_REBOOT,
    ACTION_COUNT,
};

const char *action_name(enum action action);

struct controller {
    const char *slurm_conf; /* "" to look where Slurm's commands do, short of asking DNS */
    const char *scontrol;
    const char *node;
};

/* `configured` is as in struct controller. */
const char *controller_find_slurm_conf(const char *configured);

/* Once in a process. If libslurm exits, its last words are left in `problem`. */
int controller_connect(const struct controller *controller, struct problem *problem);

int controller_read(const struct controller *controller, struct node_record *record,
                    struct problem *problem);

struct slurmd_settings {
    bool has_prolog_or_epilog;
    char log_file[PATH_MAX]; /* "" if slurmd writes its errors to none */
};

int controller_read_slurmd_settings(const struct controller *controller,
                                    const struct node_record *node,
                                    struct slurmd_settings *settings, struct problem *problem);

/* Refuses if the node is no longer as `seen`: an admin may have drained it in the meantime. */
int controller_act(const struct controller *controller, const struct node_record *seen,
                   enum action action, const struct reason *reason, struct problem *problem);

/* Refuses if somebody else has come to use the node's Extra field. */
int controller_write_gpu_use(const struct controller *controller, const struct gpu_use *sample,
                             struct problem *problem);

/* The GPUs in "gpu:a100:4(S:0,1),shard:8". */
int64_t controller_count_gpus(const char *gres);

/* Whether a list such as "gpu[01-04],big" has the node; -1 if it is no list. Never blocks. */
int controller_list_has(const char *list, const char *node);

#endif

/* A job request in plain values, free of Slurm's types, and the table of its fields. */
#ifndef JOB_SUBMIT_MODEL_REQUEST_H
#define JOB_SUBMIT_MODEL_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/arena.h"
#include "common/problem.h"
#include "common/units.h"

/* As --mail-type spells them, in the order of Slurm's bits. */
#define MAIL_TYPES                                                                                 \
    "BEGIN,END,FAIL,REQUEUE,TIME_LIMIT,TIME_LIMIT_90,TIME_LIMIT_80,TIME_LIMIT_50,STAGE_OUT,"       \
    "ARRAY_TASKS,INVALID_DEPEND"

/* A variable that a policy has set, or with a NULL value removed. The newest comes first. */
struct env_edit {
    const char *name;
    const char *value;
    const struct env_edit *older;
};

/*
 * Times are in minutes and memory is in MiB; either can be UNLIMITED. Flags are 0, 1 or UNSET.
 * Lists are comma-separated. A request owns nothing, so assignment copies it.
 */
struct request {
    int64_t id; /* UNSET until the job exists */
    int64_t uid, gid;
    const char *user, *group, *groups;

    const char *name, *comment, *account, *qos, *wckey, *mail_user;
    const char *mail_type;     /* a list of MAIL_TYPES */
    const char *admin_comment; /* without our notes */
    const char *tags;          /* those kept beside the comment; see tags.h */
    const char *partitions;    /* with the default filled in */
    int64_t default_partition;
    const char *reservation;
    const char *reserved_nodes; /* the nodes to which the reservation confines the job */
    const char *constraint, *prefer, *nodelist, *exclude;
    const char *licenses; /* the user's own */
    const char *dependency, *array;
    const char *work_dir, *std_in, *std_out, *std_err;

    int64_t batch, held, deferred, requeue, exclusive, overcommit, spread, contiguous;
    int64_t immediate, cron, reboot;
    const char *sharing; /* "oversubscribe", "user" or "mcs" */
    int64_t begin_time;  /* seconds since 1970; UNSET unless the user named a time still to come */
    int64_t time_limit, time_min, nice, site_factor;
    int64_t min_nodes, max_nodes, sockets_per_node, cores_per_socket, threads_per_core;
    int64_t core_spec, switches;
    int64_t tasks, tasks_per_node, tasks_per_socket, tasks_per_core, tasks_per_gpu;
    int64_t cpus, cpus_per_task, cpus_per_node, cpus_per_gpu;
    int64_t mem_per_node, mem_per_cpu, mem_per_gpu, tmp_disk;
    const char *cpu_governor;
    const char *alloc_node, *container, *network, *burst_buffer, *batch_features, *acctg_freq;
    const char *extra, *mcs_label, *tres_bind, *tres_freq;
    const char *tres_per_job, *tres_per_node, *tres_per_socket, *tres_per_task;

    int64_t component;      /* its place in a heterogeneous job, from 0 */
    int64_t gpus_elsewhere; /* the most GPUs that the other components could get */

    const char *script;
    const char *command_line; /* sbatch, srun or salloc and its arguments */
    const char *program;      /* what srun runs */
    const char *const *argv;  /* as Slurm has them; private, like the environment */
    size_t argc;
    const char *const *env; /* "NAME=value" */
    size_t env_count;
    const struct env_edit *env_edits;

    /* What policies decide beyond Slurm's own fields. Every judgement starts without these. */
    const char *role;    /* lets one rule tell another what kind of job this is */
    int64_t gpu_quota;   /* wait rather than take the owner's ordinary jobs past this many GPUs */
    int64_t gpu_ceiling; /* the same, over all the owner's counted jobs */
    const char *card;    /* the GPU type that an untyped request is steered to for now */
    const char *avoided; /* the nodes that it is steered away from */
    int64_t card_nodes;  /* the most nodes that it may take with that card */
};

enum field_type {
    FIELD_TEXT,
    FIELD_LIST,
    FIELD_COUNT,
    FIELD_MINUTES,
    FIELD_MIB,
    FIELD_FLAG,
};

/* The last moment at which a rewrite can still change a field. Later ones are ignored. */
enum stage {
    STAGE_NEVER,   /* read-only */
    STAGE_SUBMIT,  /* the job does not exist yet */
    STAGE_EDIT,    /* along with an edit of a pending job, which Slurm then validates */
    STAGE_PENDING, /* in the record of a pending job */
    STAGE_STARTED,
};

enum field_flag {
    FIELD_PRIVATE = 1,  /* may hold secrets: never stored */
    FIELD_INTERNAL = 2, /* policies do not see it by this name */
    FIELD_SIGNED = 4,   /* may be negative */
};

struct field {
    const char *name; /* in Lua and in JSON */
    enum field_type type;
    size_t offset;
    enum stage writable;
    int64_t most; /* the longest text, or the largest number that a policy may set */
    unsigned flags;
};

/* All but the arguments and the environment. */
extern const struct field request_fields[];
extern const size_t request_field_count;

/* Nothing given. */
struct request request_blank(void);

const struct field *field_named(const char *name);
bool field_is_text(const struct field *field);
const char *field_text(const struct field *field, const struct request *request);
int64_t field_number(const struct field *field, const struct request *request);
void field_set_text(const struct field *field, struct request *request, const char *text);
void field_set_number(const struct field *field, struct request *request, int64_t number);
bool field_equal(const struct field *field, const struct request *a, const struct request *b);

/* The value as a person would type it: "01:00:00", "4G", "all", "yes", or "none" if unset. */
const char *field_label(const struct field *field, const struct request *request,
                        struct arena *arena);

bool request_equal(const struct request *a, const struct request *b);

/* A copy whose texts live in `arena`. It has no arguments, environment or script. */
struct request request_copy(const struct request *request, struct arena *arena);

/* Fails, naming the field and its limit, for a request too large to judge in good time. */
int request_check_size(const struct request *request, struct problem *problem);

const char *request_getenv(const struct request *request, const char *name);

/* How many tasks "0-15:2,20%4" has. 0 if the request is no array. */
int64_t request_array_tasks(const struct request *request);

#endif

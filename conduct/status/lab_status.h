/* What `conduct status` shows: the cards, the people and their jobs. It needs nothing of Slurm. */
#ifndef CONDUCT_STATUS_LAB_STATUS_H
#define CONDUCT_STATUS_LAB_STATUS_H

#include "common/id_table.h"
#include "common/slurm/gpu_use.h"
#include "conduct/client/queue_query.h"
#include "job_submit/engine/rulebook.h"
#include "job_submit/model/seat.h"

/* The most jobs that another is said to wait behind. */
#define BEHIND_MOST 10

extern const char *const queued_state_names[];

enum waits_for {
    WAITS_FOR_OTHER,
    WAITS_FOR_OWN_LIMIT,
    WAITS_FOR_HARDWARE,
    WAITS_FOR_PRIORITY,
    WAITS_FOR_HELD,
    WAITS_FOR_DEPENDENCY,
};

/* Each card is free, used, reserved or down. */
struct card_count {
    int64_t total, free, used, reserved, down;
    int64_t yielding; /* those of the used ones whose jobs give way to others */
};

struct held_card {
    const char *type;
    const char *node; /* NULL if the nodes are private */
    int64_t index;    /* the 1 of "IDX:1"; or UNSET likewise */
    struct gpu_card_use use;
    int64_t idle_for; /* the seconds that it has been seen idle, or 0 */
};

struct job_list {
    const struct status_job *jobs[BEHIND_MOST];
    size_t count;
    bool has_more;
};

struct status_job {
    const struct queued_job *queued;
    struct status_person *person;
    struct status_job *next_part; /* of its array or heterogeneous job, in the order of `jobs` */
    int64_t id;                   /* of tasks that stand together, their array's */
    const char *label;            /* as squeue has it: 12, 12_3, 12_[4-9], 12+1 */
    int64_t task_count;
    bool is_shown;

    int64_t gpus; /* held, or asked for by each task */
    bool shares_gpu;
    bool is_counted;     /* against its owner's limit */
    struct charge price; /* a heterogeneous job's first component has that of them all */

    struct held_card *cards;
    size_t card_count;

    struct hardware_need *need; /* NULL unless it waits */
    int64_t rank;               /* the higher starts first, and of equals the earlier */
    time_t submitted; /* a heterogeneous job has the rank and time of its first component */
    enum waits_for waits_for;
    struct job_list behind;
    time_t starts_by;   /* or 0 */
    const char *why;    /* these two are printable */
    const char *sooner; /* or NULL */
};

struct status_person {
    int64_t uid;
    const char *user;
    bool is_caller;
    int64_t gpus, counted;   /* those held, and those of them that count against the limit */
    int64_t limit;           /* UNSET if there is none, or it is not known */
    int64_t exception_limit; /* UNSET unless one of their jobs has an exception */
    int64_t waiting;         /* jobs and tasks */
    struct status_job *jobs; /* those that have started; then the waiting ones, in their order */
    size_t job_count;
    bool is_shown;
};

struct lab_status {
    const struct job_queue *queue;
    struct card_count *cards;     /* one for each of the cluster's */
    struct status_person *people; /* the caller, then by name */
    size_t person_count;
    struct status_job *jobs; /* by person */
    size_t job_count;
    struct hardware_need *needs; /* one for each of the queue's requests */
    struct id_table by_id;
    struct arena arena;
};

struct status_input {
    const struct job_queue *queue;
    const struct rulebook *rulebook; /* NULL unless it is the site's, and whole */
    int64_t caller;
    int64_t subject; /* who is among the people even with no jobs */
};

/* All but the fields on waiting, which wait_reason.h fills in. Fails only for want of memory. */
int lab_status_init(struct lab_status *status, const struct status_input *input);
void lab_status_free(struct lab_status *status);

/* The job with that id, or the first part of the array or heterogeneous job; or NULL. */
struct status_job *lab_status_find(const struct lab_status *status, int64_t id);

/* The first to start first, as Slurm orders waiting jobs. */
int lab_status_compare_turns(const struct status_job *a, const struct status_job *b);

#endif

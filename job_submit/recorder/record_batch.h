/* What the controller's threads have left for the writer since it last looked. */
#ifndef JOB_SUBMIT_RECORDER_RECORD_BATCH_H
#define JOB_SUBMIT_RECORDER_RECORD_BATCH_H

#include "common/notify/notify.h"
#include "job_submit/recorder/alert_limit.h"
#include "job_submit/recorder/job_changes.h"
#include "job_submit/recorder/job_notice.h"

/* About 8,000 ordinary decisions. */
#define BATCH_BYTES (8 * MIB)
#define BATCH_FAULTS 8

struct destination {
    char state_dir[PATH_MAX];
    char metrics_file[PATH_MAX];
    struct notify_settings notify;
};

struct batch_entry {
    struct batch_entry *next;
    char *snapshot; /* of a cluster that is in force from this decision on, or NULL */
    struct decision decision;
};

struct batch {
    struct spool spool;
    struct batch_entry *first, *last;
    char *snapshot; /* in force after the last decision, or NULL */
    struct job_notice *first_notice, *last_notice;
    struct change_set *first_set, *last_set;
    size_t change_count;
    size_t fault_count;
    bool has_destination;

    char *memory;
    struct batch_fault {
        enum fault_kind kind;
        struct problem sentence;
    } faults[BATCH_FAULTS];
    struct destination destination;
};

/* NULL for want of memory. */
struct batch *batch_create(void);
void batch_destroy(struct batch *batch);
void batch_clear(struct batch *batch);

/* Whether it holds more than a destination. */
bool batch_has_work(const struct batch *batch);

/* These two give false if it is full. */
bool batch_add_notice(struct batch *batch, const struct job_notice *notice);
bool batch_add_decision(struct batch *batch, const struct eval_input *input,
                        const struct verdict *verdict);

/* These two take over what they are given. */
void batch_add_snapshot(struct batch *batch, char *snapshot);
void batch_add_changes(struct batch *batch, struct change_set *set);

/* Leaves out a repeat, and those beyond BATCH_FAULTS. */
void batch_add_fault(struct batch *batch, enum fault_kind kind, const char *sentence);

#endif

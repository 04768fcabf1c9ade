/*
 * Turns the changes of scans into exactly one line for each run and each exception. What is logged
 * already is stored in the file "ledger", so this holds across restarts. For one thread.
 */
#ifndef JOB_SUBMIT_RECORDER_RUN_TRACKER_H
#define JOB_SUBMIT_RECORDER_RUN_TRACKER_H

#include "job_submit/model/name_cache.h"
#include "job_submit/recorder/job_changes.h"
#include "job_submit/recorder/log_output.h"
#include "job_submit/recorder/notifier.h"

/* A job's runs are numbered by how often it had been requeued. */
struct run_tracker_job {
    int64_t id;
    int64_t run;        /* the present one, or the next */
    int64_t settled;    /* the runs before this one need no line any more */
    time_t last_start;  /* of the last of those, or 0 */
    time_t started;     /* of the present run */
    char *details;      /* of the present run, as members of its line; NULL unless it runs */
    int64_t family;     /* 0 unless it has an exception */
    bool has_been_seen; /* by this process */
};

struct run_tracker_family {
    int64_t id;
    size_t members;
    bool is_announced; /* being here at all means that it is logged */
};

struct run_tracker {
    struct id_table jobs, families;
    time_t scanned;    /* 0 before the first scan since installation */
    bool has_seen_all; /* it has been compared with all of the controller's jobs */
    bool has_changed;  /* since it was saved */
    bool has_announced;

    struct name_cache *name_cache;
    struct log_output *output;
    struct notifier *notifier;
};

void run_tracker_init(struct run_tracker *tracker, struct name_cache *name_cache,
                      struct log_output *output, struct notifier *notifier);
void run_tracker_free(struct run_tracker *tracker);

/* Call the first with each item of a scan's changes, and then the second. */
void run_tracker_note(struct run_tracker *tracker, const struct job_change *item, time_t now);
void run_tracker_end_scan(struct run_tracker *tracker, const struct change_set *set);

/* Save only when the log has all lines: after a crash, the file must not be ahead of the log. */
int run_tracker_save(struct run_tracker *tracker, const char *path, struct problem *problem);

/*
 * Reads the file, if there is one, and then from the end of the log what a crash kept from being
 * saved. After a failure it holds what could be read.
 */
int run_tracker_load(struct run_tracker *tracker, const char *path, const char *log_path,
                     struct problem *problem);

#endif

/*
 * Shows running jobs to the rules' `watch` when their cards have new samples, tells their owners
 * what is news (watch_notes.h), and cancels those whose notice has run out. A heterogeneous job is
 * watched and cancelled as one. It needs the plugin's mutex and the job write lock.
 */
#ifndef JOB_SUBMIT_PLUGIN_JOB_WATCH_H
#define JOB_SUBMIT_PLUGIN_JOB_WATCH_H

#include "common/id_table.h"
#include "job_submit/plugin/slurmctld.h"

/* In one scan. The rest are still due in the next. */
#define WATCH_JUDGED_MOST 256
#define WATCH_CANCELLED_MOST 16

struct plugin;

/* Starts as {0}. */
struct job_watch {
    bool is_wanted; /* a rule has a watch, and a node has a sample */
    struct id_table jobs;
    job_record_t *due[WATCH_JUDGED_MOST];
    size_t due_count;
    struct cancellation {
        uint32_t job_id;
        time_t started;
    } cancellations[WATCH_CANCELLED_MOST];
    size_t cancel_count;
};

/* These three are called in this order, under one hold of the locks. */
void job_watch_begin(struct plugin *plugin);
void job_watch_add(struct plugin *plugin, job_record_t *job, time_t now);
void job_watch_judge(struct plugin *plugin);

/* Under a later hold, with the node write lock too. By then the last message is on its way. */
void job_watch_cancel(struct job_watch *watch);

void job_watch_free(struct job_watch *watch);

#endif

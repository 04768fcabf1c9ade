/*
 * The plugin's state. One mutex guards it all, and is always taken after slurmctld's own locks.
 * Nothing that can block on a disk or the network is done while it is held.
 */
#ifndef JOB_SUBMIT_PLUGIN_PLUGIN_H
#define JOB_SUBMIT_PLUGIN_PLUGIN_H

#include "job_submit/plugin/cluster_cache.h"
#include "job_submit/plugin/edit_recheck.h"
#include "job_submit/plugin/gpu_claims.h"
#include "job_submit/plugin/job_gpu_use.h"
#include "job_submit/plugin/job_watch.h"
#include "job_submit/plugin/node_usage.h"
#include "job_submit/plugin/queue.h"
#include "job_submit/plugin/seat_table.h"
#include "job_submit/recorder/recorder.h"

struct plugin {
    struct rulebook *rulebook;
    struct name_cache *name_cache;
    struct recorder *recorder;
    struct reload_thread *reload_thread;
    struct scan_thread *scan_thread;

    struct cluster_cache cluster_cache;
    struct node_usage usage;
    struct job_gpu_use gpu_use;
    struct job_watch watch;
    struct seat_table seat_table;
    struct gpu_claims claims;
    struct queue queue;
    struct edit_recheck recheck;

    /* How long the rules may go on being asked, before slurmctld's locks are let go. */
    struct {
        bool is_in_scan;
        int64_t left_ns;     /* in a scan: only open job contexts use it up, not a long queue */
        int64_t slow_ms;     /* in a hook: the time of its request's slow judgements so far */
        const void *request; /* which may come to the hook many times, as for an array's tasks */
        uint32_t array_id;
    } judging;

    time_t scanned;     /* 0 until the jobs have been seen once */
    time_t quiet_until; /* for complaints about jobs that are not counted */
    time_t log_second;  /* the lines that policies cause are rationed by the second */
    unsigned log_lines;
};

/* NULL, with the mutex not held, if the plugin is not running. */
struct plugin *plugin_enter(void);
void plugin_leave(void);

#endif

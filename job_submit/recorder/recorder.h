/*
 * The way out of the hook for all that is written or sent: the decision log, the metrics and the
 * announcements. Its functions are thread-safe, and only copy into a bounded queue in memory;
 * threads of its own do the rest.
 */
#ifndef JOB_SUBMIT_RECORDER_RECORDER_H
#define JOB_SUBMIT_RECORDER_RECORDER_H

#include "job_submit/engine/evaluate.h"
#include "job_submit/model/name_cache.h"
#include "job_submit/recorder/fault_kind.h"
#include "job_submit/recorder/job_notice.h"
#include "joblog/job_sample.h"

struct recorder;

/*
 * `complain` puts one line into the controller's log; both are called from any thread. When
 * `is_in_control` turns false, the recorder finishes its writing and leaves the folder to the next
 * controller. It then writes nothing, unless a request is still judged.
 */
struct recorder *recorder_create(struct name_cache *name_cache, void (*complain)(const char *line),
                                 bool (*is_in_control)(void), struct problem *problem);

/* Writes out what is queued and stops, within a second even if the disk or the webhook hangs. */
void recorder_destroy(struct recorder *recorder);

/* Call before the rest, and after each reload. Copies what it needs. */
void recorder_configure(struct recorder *recorder, const struct conduct_config *config);

/* The facts behind the decisions that follow. Copies what it needs. */
void recorder_cluster(struct recorder *recorder, const struct cluster *cluster);

/* Counts and announces the policies that failed in it. Logs it too, if it is a request. */
void recorder_decision(struct recorder *recorder, const struct eval_input *input,
                       const struct verdict *verdict);

/* Tells the lab. Copies what it needs. */
void recorder_job_notice(struct recorder *recorder, const struct job_notice *notice);

/* Adds one call's time in the hook to the metrics. */
void recorder_hook_time(struct recorder *recorder, int64_t nanoseconds);

/* For the metrics: for how many files a last good version stands in. */
void recorder_stale_files(struct recorder *recorder, size_t count);

/* Counts it in the metrics, and tells the lab unless it was told the same a short while ago. */
void recorder_fault(struct recorder *recorder, enum fault_kind fault, const char *sentence);

/*
 * About once a second, when jobs have changed, one thread shows the recorder every job, but for
 * pending ones that have never run and have no exception. That is how it learns which jobs really
 * exist, and what they really got. The controller's locks are held throughout.
 * `is_private` keeps people's names out of the metrics.
 */
void recorder_scan_begin(struct recorder *recorder, time_t now);
void recorder_scan_job(struct recorder *recorder, const struct job_sample *sample);
void recorder_scan_end(struct recorder *recorder, bool is_private);

#endif

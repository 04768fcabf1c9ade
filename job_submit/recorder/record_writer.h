/* Turns batches into the log, the ledger, the metrics and announcements. For one thread. */
#ifndef JOB_SUBMIT_RECORDER_RECORD_WRITER_H
#define JOB_SUBMIT_RECORDER_RECORD_WRITER_H

#include "job_submit/model/name_cache.h"
#include "job_submit/recorder/plugin_metrics.h"
#include "job_submit/recorder/record_batch.h"

struct writer;

/* Borrows the name cache and the notifier. NULL for want of memory. */
struct writer *writer_create(struct name_cache *name_cache, struct notifier *notifier,
                             void (*complain)(const char *line));
void writer_destroy(struct writer *writer);

/*
 * Whether the writer can take the batch. It cannot before it has a destination, nor for the first
 * few seconds in which another process has that folder: the controller that this one replaces.
 * It also waits a few seconds for the names of the people in the batch.
 */
bool writer_is_ready(struct writer *writer, const struct batch *batch, bool can_wait);

void writer_take(struct writer *writer, const struct batch *batch);

/* Call these often. The second writes only what is due, unless it is the last call. */
void writer_flush(struct writer *writer);
void writer_save(struct writer *writer, const struct hook_counts *counts, bool is_last);

/* After the last save. The next batch starts from what the folder has by then. */
void writer_leave_folder(struct writer *writer);

#endif

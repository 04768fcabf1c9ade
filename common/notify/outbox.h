/*
 * Notices that are not yet sent, in order, in the file "outbox" of a folder. They and the back-off
 * survive a restart; while the disk is full they are kept in memory and still sent. A notice is
 * delivered at least once. One thread and one process at a time: the caller sees to both.
 */
#ifndef COMMON_NOTIFY_OUTBOX_H
#define COMMON_NOTIFY_OUTBOX_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#include "common/notify/notice.h"
#include "common/notify/notify.h"
#include "common/problem.h"

/* Beyond this many notices, the oldest is dropped. */
#define OUTBOX_CAPACITY 200

struct outbox;

/*
 * Loads what an earlier run left, and writes nothing. A damaged line is dropped and counted.
 * NULL only when memory ran out.
 */
struct outbox *outbox_create(const char *folder);

/* Sends nothing. */
void outbox_destroy(struct outbox *outbox);

/*
 * Copies the notice to the end of the queue and saves the queue, making the folder if need be.
 * -1 is only worth logging: the notice is then queued in memory alone, or counted as dropped.
 */
int outbox_add(struct outbox *outbox, const struct notice *notice, struct problem *problem);

/*
 * Sends in order until the queue is empty, a post fails, `timeout_ms` have passed or `cancel`
 * (which may be NULL) is set. Does nothing, cheaply, while the queue is empty, notifications are
 * off or the back-off lasts at `now`, the time of day. -1 if a post or saving failed.
 *
 * The back-off doubles from 5 s to 15 min, or is what Retry-After asks for, up to an hour. A notice
 * is dropped, so that the others can pass, once the endpoint has rejected it three times, or
 * answers with an error other than 429 after 100 failures in a row (about a day).
 */
int outbox_flush(struct outbox *outbox, const struct notify_settings *settings, time_t now,
                 int64_t timeout_ms, const atomic_bool *cancel, struct problem *problem);

/* The totals are stored with the queue, so they go on counting across restarts. */
struct outbox_status {
    size_t waiting;
    time_t retry_at; /* no post is tried before this; 0 without a back-off */
    int64_t sent;
    int64_t failed; /* posts, not notices */
    int64_t dropped;
};

struct outbox_status outbox_status(const struct outbox *outbox);

#endif

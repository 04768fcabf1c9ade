/*
 * What an outbox holds, and its stored form. Only outbox.c needs this. Every line stands alone,
 * with a checksum (FNV-1a of the rest) and a versioned kind, between tabs:
 *
 *     CHECKSUM  state/1   RETRY_AT  STREAK  REJECTIONS  SENT  FAILED  DROPPED
 *     CHECKSUM  notice/1  SLACK_BODY  JSON_BODY
 */
#ifndef COMMON_NOTIFY_OUTBOX_QUEUE_H
#define COMMON_NOTIFY_OUTBOX_QUEUE_H

#include <stddef.h>
#include <stdint.h>

#include "common/notify/notice.h"
#include "common/notify/outbox.h"
#include "common/text.h"

#define OUTBOX_BODY_MAX (64 * 1024)
#define OUTBOX_STORED_MAX ((OUTBOX_CAPACITY + 1) * NOTICE_FORMAT_COUNT * OUTBOX_BODY_MAX)

/* In every format, since mending the format may be what gets a notice through. */
struct outbox_entry {
    char *bodies[NOTICE_FORMAT_COUNT];
};

struct outbox_counts {
    int64_t retry_at;
    int64_t streak;     /* posts that have failed in a row */
    int64_t rejections; /* of the first entry */
    int64_t sent;
    int64_t failed;
    int64_t dropped;
};

/* Starts as {0}. */
struct outbox_queue {
    struct outbox_entry entries[OUTBOX_CAPACITY];
    size_t length;
    struct outbox_counts counts;
};

/* Drops the oldest if there is no room. -1 if the notice itself had to be dropped. */
int outbox_queue_push(struct outbox_queue *queue, const struct notice *notice,
                      struct problem *problem);

void outbox_queue_pop(struct outbox_queue *queue);
void outbox_queue_clear(struct outbox_queue *queue);

void outbox_queue_store(const struct outbox_queue *queue, struct text *stored);

/*
 * Fills an empty queue, and uses up `stored`. Gives the number of damaged lines, or -1 for ENOMEM.
 */
int64_t outbox_queue_load(struct outbox_queue *queue, struct text *stored);

#endif

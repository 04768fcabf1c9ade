#include "common/notify/outbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/deadline.h"
#include "common/file.h"
#include "common/notify/outbox_queue.h"
#include "common/units.h"

#define FIRST_WAIT 5
#define LONGEST_WAIT (15 * MINUTE)
#define LONGEST_REQUESTED_WAIT HOUR
#define REJECTIONS_MAX 3
#define STREAK_MAX 100
#define TOO_MANY_REQUESTS 429

struct outbox {
    char *folder;
    char *path;
    struct outbox_queue queue;
    bool is_unsaved;
};

struct outbox *outbox_create(const char *folder)
{
    struct outbox *outbox = calloc(1, sizeof *outbox);
    if (!outbox)
        return NULL;
    struct text path = {0}, stored = {0};
    int64_t damaged = 0; /* or -1 for want of memory */
    text_printf(&path, "%s/outbox", folder);
    outbox->path = text_take(&path);
    outbox->folder = strdup(folder);
    if (outbox->path && outbox->folder &&
        file_read(outbox->path, OUTBOX_STORED_MAX, &stored, NULL) == 0)
        damaged = outbox_queue_load(&outbox->queue, &stored);
    else if (!outbox->path || !outbox->folder || errno == ENOMEM)
        damaged = -1;
    else if (errno != ENOENT && errno != ENOTDIR)
        outbox->queue.counts.dropped++; /* there is no telling how many it held */
    text_free(&stored);
    outbox->is_unsaved = damaged > 0;
    if (damaged >= 0)
        return outbox;
    outbox_destroy(outbox);
    return NULL;
}

void outbox_destroy(struct outbox *outbox)
{
    if (!outbox)
        return;
    outbox_queue_clear(&outbox->queue);
    free(outbox->folder);
    free(outbox->path);
    free(outbox);
}

static int write_file(const struct outbox *outbox, struct problem *problem)
{
    if (file_make_folder(outbox->folder, 0755, problem) < 0)
        return -1;
    struct text stored = {0};
    outbox_queue_store(&outbox->queue, &stored);
    int result = stored.failed
                     ? problem_set(problem, "cannot write %s: out of memory", outbox->path)
                     : file_replace(outbox->path, stored.data, stored.length, 0600, problem);
    text_free(&stored);
    return result;
}

static int save(struct outbox *outbox, struct problem *problem)
{
    int result = write_file(outbox, problem);
    /* On a full disk the old file would have every later run send its notices again. */
    if (result < 0 && outbox->queue.length == 0 && unlink(outbox->path) == 0)
        result = write_file(outbox, problem);
    outbox->is_unsaved = result < 0;
    return result;
}

int outbox_add(struct outbox *outbox, const struct notice *notice, struct problem *problem)
{
    int pushed = outbox_queue_push(&outbox->queue, notice, problem);
    int saved = save(outbox, pushed < 0 ? NULL : problem);
    return pushed < 0 ? -1 : saved;
}

static int64_t seconds_to_wait(int64_t streak, int64_t requested)
{
    int64_t wait = FIRST_WAIT;
    for (int64_t i = 1; i < streak && wait < LONGEST_WAIT; i++)
        wait *= 2;
    if (wait > LONGEST_WAIT)
        wait = LONGEST_WAIT;
    if (requested > wait)
        wait = requested;
    return wait < LONGEST_REQUESTED_WAIT ? wait : LONGEST_REQUESTED_WAIT;
}

static void move_on(struct outbox_queue *queue)
{
    outbox_queue_pop(queue);
    queue->counts.streak = 0;
    queue->counts.retry_at = 0;
}

/* Saves after each post, so that being killed repeats one notice at most. */
static int record(struct outbox *outbox, struct webhook_reply reply, time_t now,
                  struct problem *problem)
{
    struct outbox_counts *counts = &outbox->queue.counts;
    if (reply.outcome == WEBHOOK_DELIVERED) {
        move_on(&outbox->queue);
        counts->sent++;
        return save(outbox, problem);
    }
    counts->failed++;
    counts->streak++;
    counts->rejections += reply.outcome == WEBHOOK_REJECTED;
    counts->retry_at = now + seconds_to_wait(counts->streak, reply.retry_after);

    /* A filter's 403 or a parser's 500 can be about one body too, but look like a passing fault. */
    bool is_refusal = reply.status != 0 && reply.status != TOO_MANY_REQUESTS;
    if (counts->rejections >= REJECTIONS_MAX || (is_refusal && counts->streak >= STREAK_MAX)) {
        move_on(&outbox->queue);
        counts->dropped++;
        problem_set(problem, "a notification was dropped: %s", problem->text);
    }
    save(outbox, NULL);
    return -1;
}

int outbox_flush(struct outbox *outbox, const struct notify_settings *settings, time_t now,
                 int64_t timeout_ms, const atomic_bool *cancel, struct problem *problem)
{
    struct deadline deadline = deadline_in(timeout_ms);
    if (outbox->is_unsaved)
        save(outbox, NULL); /* the failure was reported when it first happened */

    int result = 0;
    while (notify_is_on(settings) && outbox->queue.length > 0 && deadline_left_ms(deadline) > 0) {
        /* A wait longer than any that we set means that the clock was put back. */
        int64_t wait = outbox->queue.counts.retry_at - now;
        if (wait > 0 && wait <= 2 * LONGEST_REQUESTED_WAIT)
            break;
        struct problem cause;
        const char *body = outbox->queue.entries[0].bodies[settings->format];
        struct webhook_reply reply =
            notify_send(settings, body, deadline_left_ms(deadline), cancel, &cause);
        if (reply.outcome == WEBHOOK_CANCELLED)
            break;
        if (record(outbox, reply, now, &cause) < 0 && result == 0)
            result = problem_set(problem, "%s", cause.text);
    }
    return result;
}

struct outbox_status outbox_status(const struct outbox *outbox)
{
    const struct outbox_counts *counts = &outbox->queue.counts;
    return (struct outbox_status){
        .waiting = outbox->queue.length,
        .retry_at = (time_t)counts->retry_at,
        .sent = counts->sent,
        .failed = counts->failed,
        .dropped = counts->dropped,
    };
}

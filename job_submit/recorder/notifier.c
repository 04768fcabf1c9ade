#include "job_submit/recorder/notifier.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/arena.h"
#include "common/thread.h"
#include "job_submit/recorder/fault_latch.h"

#define POST_TIMEOUT_MS 10000
#define POLL_MS 1000

struct letter {
    struct notice notice;
    struct letter *next;
    struct arena arena;
};

struct address {
    char folder[PATH_MAX];
    struct notify_settings settings;
};

struct announcer {
    struct worker worker;
    atomic_bool is_hushed;

    /* Under the worker's lock. */
    struct address wanted;
    bool must_leave; /* the outbox, once all is stored */
    struct letter *first, *last;
    size_t unstored;
    int64_t dropped;
    struct outbox_status status;

    /* The thread's own. */
    struct address address;
    struct outbox *outbox;
    struct grievance sending, storing;
};

static void letter_destroy(struct letter *letter)
{
    if (letter)
        arena_free(&letter->arena);
    free(letter);
}

/* The event and the fields' names are constants. */
static struct letter *letter_create(const struct notice *notice)
{
    struct letter *letter = calloc(1, sizeof(*letter));
    struct notice_field *fields =
        letter ? arena_array(&letter->arena, notice->field_count, sizeof(*fields)) : NULL;

    for (size_t i = 0; fields && i < notice->field_count; i++) {
        fields[i] = notice->fields[i];
        fields[i].string = arena_string(&letter->arena, fields[i].string);
    }
    if (fields) {
        letter->notice = *notice;
        letter->notice.fields = fields;
        letter->notice.message = arena_string(&letter->arena, notice->message);
    }
    if (fields && !letter->arena.failed)
        return letter;
    letter_destroy(letter);
    return NULL;
}

static void enqueue(struct announcer *announcer, const struct notice *notice)
{
    struct letter *letter = announcer->unstored < OUTBOX_CAPACITY ? letter_create(notice) : NULL;

    if (!letter) {
        announcer->dropped++;
        return;
    }
    *(announcer->first ? &announcer->last->next : &announcer->first) = letter;
    announcer->last = letter;
    announcer->unstored++;
    worker_wake(&announcer->worker);
}

void announcer_tell(struct announcer *announcer, const struct notice *notice)
{
    worker_lock(&announcer->worker);
    if (notify_is_on(&announcer->wanted.settings))
        enqueue(announcer, notice);
    worker_unlock(&announcer->worker);
}

/* These three are called with the lock, and let go of it while they wait. */
static void open_outbox(struct announcer *announcer)
{
    const bool has_moved = strcmp(announcer->address.folder, announcer->wanted.folder) != 0;

    announcer->address = announcer->wanted;
    if (!has_moved && (announcer->outbox || !*announcer->address.folder))
        return;
    worker_unlock(&announcer->worker);
    outbox_destroy(announcer->outbox);
    announcer->outbox = outbox_create(announcer->address.folder);
    worker_lock(&announcer->worker);
}

static void store_first(struct announcer *announcer)
{
    struct letter *letter = announcer->first;
    struct problem problem;

    announcer->first = letter->next;
    worker_unlock(&announcer->worker);
    if (announcer->outbox)
        grievance_note(&announcer->storing,
                       outbox_add(announcer->outbox, &letter->notice, &problem), &problem);
    letter_destroy(letter);
    worker_lock(&announcer->worker);
    announcer->unstored--;
    announcer->dropped += !announcer->outbox;
    if (announcer->outbox)
        announcer->status = outbox_status(announcer->outbox);
}

static void send_stored(struct announcer *announcer)
{
    const struct outbox_status before = outbox_status(announcer->outbox);
    struct problem problem;

    announcer->status = before;
    worker_unlock(&announcer->worker);
    const int result = outbox_flush(announcer->outbox, &announcer->address.settings, time(NULL),
                                    POST_TIMEOUT_MS, &announcer->is_hushed, &problem);
    const struct outbox_status after = outbox_status(announcer->outbox);

    if (after.failed > before.failed || after.sent > before.sent)
        grievance_note(&announcer->sending, after.failed > before.failed ? result : 0, &problem);
    worker_lock(&announcer->worker);
    announcer->status = after;
}

static void close_outbox(struct announcer *announcer)
{
    if (announcer->outbox)
        announcer->status = outbox_status(announcer->outbox);
    outbox_destroy(announcer->outbox);
    announcer->outbox = NULL;
    *announcer->address.folder = *announcer->wanted.folder = '\0';
    announcer->must_leave = false;
    worker_wake(&announcer->worker);
}

static void *serve(void *data)
{
    struct announcer *announcer = data;

    worker_lock(&announcer->worker);
    while (!announcer->worker.stopping || announcer->first) {
        open_outbox(announcer);
        while (announcer->first)
            store_first(announcer);
        if (announcer->must_leave)
            close_outbox(announcer);
        if (announcer->outbox && !announcer->is_hushed)
            send_stored(announcer);
        if (!announcer->first && !announcer->must_leave && !announcer->worker.stopping)
            worker_wait(&announcer->worker, deadline_in(POLL_MS));
    }
    worker_unlock(&announcer->worker);
    return NULL;
}

struct announcer *announcer_create(void (*complain)(const char *line), struct problem *problem)
{
    struct announcer *announcer = calloc(1, sizeof(*announcer));

    if (!announcer) {
        problem_set(problem, "out of memory for announcements");
        return NULL;
    }
    announcer->sending = (struct grievance){complain, "announcements wait, and will be tried again",
                                            "the webhook takes announcements again", false};
    announcer->storing = (struct grievance){complain, "a restart would lose unsent announcements",
                                            "unsent announcements are stored again", false};
    if (worker_start(&announcer->worker, "conduct-notify", serve, announcer, problem) == 0)
        return announcer;
    free(announcer);
    return NULL;
}

void announcer_hush(struct announcer *announcer)
{
    announcer->is_hushed = true;
}

void announcer_leave_folder(struct announcer *announcer, struct deadline deadline)
{
    announcer_hush(announcer);
    worker_lock(&announcer->worker);
    announcer->must_leave = true;
    worker_wake(&announcer->worker);
    while (announcer->must_leave && deadline_left_ms(deadline) > 0)
        worker_wait(&announcer->worker, deadline);
    worker_unlock(&announcer->worker);
}

bool announcer_stop(struct announcer *announcer, struct deadline deadline)
{
    announcer_hush(announcer);
    return worker_stop(&announcer->worker, deadline);
}

void announcer_destroy(struct announcer *announcer)
{
    if (announcer)
        outbox_destroy(announcer->outbox);
    free(announcer);
}

void announcer_configure(struct announcer *announcer, const char *folder,
                         const struct notify_settings *settings)
{
    worker_lock(&announcer->worker);
    (void)snprintf(announcer->wanted.folder, sizeof(announcer->wanted.folder), "%s", folder);
    announcer->wanted.settings = *settings;
    announcer->must_leave = false;
    announcer->is_hushed = false;
    worker_wake(&announcer->worker);
    worker_unlock(&announcer->worker);
}

bool announcer_has_stored_all(struct announcer *announcer)
{
    worker_lock(&announcer->worker);
    const bool has_stored_all = announcer->unstored == 0;
    worker_unlock(&announcer->worker);
    return has_stored_all;
}

struct outbox_status announcer_status(struct announcer *announcer)
{
    worker_lock(&announcer->worker);
    struct outbox_status status = announcer->status;
    status.waiting += announcer->unstored;
    status.dropped += announcer->dropped;
    worker_unlock(&announcer->worker);
    return status;
}

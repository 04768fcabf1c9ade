#include "job_submit/recorder/notifier.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/arena.h"
#include "common/thread.h"
#include "job_submit/recorder/fault_latch.h"

#define POST_TIMEOUT_MS 10000
#define POLL_MS 1000

struct queued_notice {
    struct notice notice;
    struct queued_notice *next;
    struct arena arena;
};

struct address {
    char folder[PATH_MAX];
    struct notify_settings settings;
};

struct notifier {
    struct thread thread;
    atomic_bool is_paused;

    /* Under the thread's lock. */
    struct address wanted;
    bool must_leave; /* the outbox, once all is stored */
    struct queued_notice *first, *last;
    size_t unstored;
    int64_t dropped;
    struct outbox_status status;

    /* The thread's own. */
    struct address address;
    struct outbox *outbox;
    struct fault_latch sending, storing;
};

static void queued_notice_destroy(struct queued_notice *queued)
{
    if (queued)
        arena_free(&queued->arena);
    free(queued);
}

/* The event and the fields' names are constants. */
static struct queued_notice *queued_notice_create(const struct notice *notice)
{
    struct queued_notice *queued = calloc(1, sizeof(*queued));
    struct notice_field *fields =
        queued ? arena_array(&queued->arena, notice->field_count, sizeof(*fields)) : NULL;

    for (size_t i = 0; fields && i < notice->field_count; i++) {
        fields[i] = notice->fields[i];
        fields[i].string = arena_string(&queued->arena, fields[i].string);
    }
    if (fields) {
        queued->notice = *notice;
        queued->notice.fields = fields;
        queued->notice.message = arena_string(&queued->arena, notice->message);
    }
    if (fields && !queued->arena.failed)
        return queued;
    queued_notice_destroy(queued);
    return NULL;
}

void notifier_tell(struct notifier *notifier, const struct notice *notice)
{
    thread_lock(&notifier->thread);
    const bool is_on = notify_is_on(&notifier->wanted.settings);
    struct queued_notice *queued =
        is_on && notifier->unstored < OUTBOX_CAPACITY ? queued_notice_create(notice) : NULL;

    if (queued) {
        *(notifier->first ? &notifier->last->next : &notifier->first) = queued;
        notifier->last = queued;
        notifier->unstored++;
        thread_wake(&notifier->thread);
    }
    notifier->dropped += is_on && !queued;
    thread_unlock(&notifier->thread);
}

/* These three are called with the lock, and let go of it while they wait. */
static void open_outbox(struct notifier *notifier)
{
    const bool has_moved = strcmp(notifier->address.folder, notifier->wanted.folder) != 0;

    notifier->address = notifier->wanted;
    if (!has_moved && (notifier->outbox || !*notifier->address.folder))
        return;
    thread_unlock(&notifier->thread);
    outbox_destroy(notifier->outbox);
    notifier->outbox = outbox_create(notifier->address.folder);
    thread_lock(&notifier->thread);
}

static void store_first(struct notifier *notifier)
{
    struct queued_notice *queued = notifier->first;
    struct problem problem;

    notifier->first = queued->next;
    thread_unlock(&notifier->thread);
    if (notifier->outbox)
        fault_latch_note(&notifier->storing,
                         outbox_add(notifier->outbox, &queued->notice, &problem), &problem);
    queued_notice_destroy(queued);
    thread_lock(&notifier->thread);
    notifier->unstored--;
    notifier->dropped += !notifier->outbox;
    if (notifier->outbox)
        notifier->status = outbox_status(notifier->outbox);
}

static void send_stored(struct notifier *notifier)
{
    const struct outbox_status before = outbox_status(notifier->outbox);
    struct problem problem;

    notifier->status = before;
    thread_unlock(&notifier->thread);
    const int result = outbox_flush(notifier->outbox, &notifier->address.settings, time(NULL),
                                    POST_TIMEOUT_MS, &notifier->is_paused, &problem);
    const struct outbox_status after = outbox_status(notifier->outbox);

    if (after.failed > before.failed || after.sent > before.sent)
        fault_latch_note(&notifier->sending, after.failed > before.failed ? result : 0, &problem);
    thread_lock(&notifier->thread);
    notifier->status = after;
}

static void close_outbox(struct notifier *notifier)
{
    if (notifier->outbox)
        notifier->status = outbox_status(notifier->outbox);
    outbox_destroy(notifier->outbox);
    notifier->outbox = NULL;
    *notifier->address.folder = *notifier->wanted.folder = '\0';
    notifier->must_leave = false;
    thread_wake(&notifier->thread);
}

static void *serve(void *data)
{
    struct notifier *notifier = data;

    thread_lock(&notifier->thread);
    while (!notifier->thread.stopping || notifier->first) {
        open_outbox(notifier);
        while (notifier->first)
            store_first(notifier);
        if (notifier->must_leave)
            close_outbox(notifier);
        if (notifier->outbox && !notifier->is_paused)
            send_stored(notifier);
        if (!notifier->first && !notifier->must_leave && !notifier->thread.stopping)
            thread_wait(&notifier->thread, deadline_in(POLL_MS));
    }
    thread_unlock(&notifier->thread);
    return NULL;
}

struct notifier *notifier_create(void (*complain)(const char *line), struct problem *problem)
{
    struct notifier *notifier = calloc(1, sizeof(*notifier));

    if (!notifier) {
        problem_set(problem, "out of memory for announcements");
        return NULL;
    }
    notifier->sending =
        (struct fault_latch){complain, "announcements wait, and will be tried again",
                             "the webhook takes announcements again", false};
    notifier->storing = (struct fault_latch){complain, "a restart would lose unsent announcements",
                                             "unsent announcements are stored again", false};
    if (thread_start(&notifier->thread, "conduct-notify", serve, notifier, problem) == 0)
        return notifier;
    free(notifier);
    return NULL;
}

void notifier_pause(struct notifier *notifier)
{
    notifier->is_paused = true;
}

void notifier_leave_folder(struct notifier *notifier, struct deadline deadline)
{
    notifier_pause(notifier);
    thread_lock(&notifier->thread);
    notifier->must_leave = true;
    thread_wake(&notifier->thread);
    while (notifier->must_leave && deadline_left_ms(deadline) > 0)
        thread_wait(&notifier->thread, deadline);
    thread_unlock(&notifier->thread);
}

bool notifier_stop(struct notifier *notifier, struct deadline deadline)
{
    notifier_pause(notifier);
    return thread_stop(&notifier->thread, deadline);
}

void notifier_destroy(struct notifier *notifier)
{
    if (notifier)
        outbox_destroy(notifier->outbox);
    free(notifier);
}

void notifier_configure(struct notifier *notifier, const char *folder,
                        const struct notify_settings *settings)
{
    thread_lock(&notifier->thread);
    (void)snprintf(notifier->wanted.folder, sizeof(notifier->wanted.folder), "%s", folder);
    notifier->wanted.settings = *settings;
    notifier->must_leave = false;
    notifier->is_paused = false;
    thread_wake(&notifier->thread);
    thread_unlock(&notifier->thread);
}

bool notifier_has_stored_all(struct notifier *notifier)
{
    thread_lock(&notifier->thread);
    const bool has_stored_all = notifier->unstored == 0;
    thread_unlock(&notifier->thread);
    return has_stored_all;
}

struct outbox_status notifier_status(struct notifier *notifier)
{
    thread_lock(&notifier->thread);
    struct outbox_status status = notifier->status;
    status.waiting += notifier->unstored;
    status.dropped += notifier->dropped;
    thread_unlock(&notifier->thread);
    return status;
}

#include "job_submit/engine/watch_notes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/admin_comment.h"
#include "job_submit/engine/message.h"
#include "job_submit/model/gpu_request.h"

struct settling {
    struct watch_notes *notes;
    const char *earlier; /* the AdminComment as it was */
    const struct catalog *catalog;
    struct arena *arena;
};

struct note {
    const char *field;
    int64_t time, grace; /* 0 if there is no such note */
};

static struct note read_note(const struct settling *settling, const char *kind, const char *rule)
{
    struct note note = {.field = arena_printf(settling->arena, "%s.%s", kind, rule)};
    const char *value =
        note.field ? admin_comment_value(settling->earlier, note.field).start : NULL;
    char *rest;

    if (value) {
        note.time = strtoll(value, &rest, 10);
        note.grace = lesser(strtoll(rest, NULL, 10), INT32_MAX);
    }
    return note;
}

static void write_note(const struct settling *settling, const char *author, const char *field,
                       const char *value)
{
    struct text text = {0};

    if (!field)
        return;
    admin_comment_set(settling->notes->admin_comment, author, field, value, &text);
    settling->notes->admin_comment = arena_adopt(settling->arena, &text);
}

static bool warn(const struct settling *settling, const struct finding *finding)
{
    const struct note warned = read_note(settling, "warned", finding->rule);

    if (warned.time >= settling->notes->started)
        return false;
    write_note(settling, ADMIN_COMMENT_WATCH, warned.field,
               arena_printf(settling->arena, "%" PRId64, (int64_t)settling->notes->now));
    return true;
}

static void add_sentence(const struct settling *settling, struct finding *finding,
                         const char *english, int64_t minutes)
{
    struct slice rest = slice_of(catalog_translate(settling->catalog, english));
    struct text text = {0};

    text_printf(&text, "%s ", finding->text);
    for (struct placeholder piece; message_next(&rest, &piece);) {
        text_add_bytes(&text, piece.before.start, piece.before.length);
        if (piece.name.length > 0)
            text_add(&text, units_duration_label(minutes * MINUTE).text);
    }
    finding->text = slice_of(arena_adopt(settling->arena, &text)).start;
}

/* A notice is never cut short, but new settings may lengthen it. It counts as the warning too. */
static bool refuse(const struct settling *settling, struct finding *finding)
{
    struct watch_notes *notes = settling->notes;
    const struct note notice = read_note(settling, "notice", finding->rule);
    /* The job may have mended its ways for a while unseen, as when the controller was down. */
    const int64_t began = notes->sampled - (finding->lasted + 1) * MINUTE;

    if (notice.time < greater(notes->running_since, began)) {
        warn(settling, finding);
        write_note(settling, ADMIN_COMMENT_WATCH, notice.field,
                   arena_printf(settling->arena, "%" PRId64 "+%" PRId64, (int64_t)notes->now,
                                finding->grace));
        add_sentence(settling, finding,
                     TRANSLATABLE("Unless that changes, it will be cancelled in {time}."),
                     finding->grace);
        return true;
    }
    if (notes->now - notice.time < greater(notice.grace, finding->grace) * MINUTE)
        return false;
    add_sentence(settling, finding, TRANSLATABLE("It is cancelled, as its owner was warned."), 0);
    finding->excusable = false;
    notes->cancellation = finding;
    return true;
}

/* The note is what has the lab told of the exception. */
static bool waive(const struct settling *settling, const struct finding *finding)
{
    const struct slice noted = admin_comment_value(settling->notes->admin_comment, "waived");
    const char *rules = noted.start ? arena_slice(settling->arena, noted) : NULL;

    if (slice_listed(slice_of(finding->rule), rules))
        return false;
    write_note(settling, "exception", "waived", arena_join(settling->arena, rules, finding->rule));
    return true;
}

static bool is_news(const struct settling *settling, struct finding *finding)
{
    switch (finding->outcome) {
    case OUTCOME_REFUSED:
        return refuse(settling, finding);
    case OUTCOME_WARNED:
    case OUTCOME_TOLD:
        return warn(settling, finding);
    case OUTCOME_WAIVED:
        return waive(settling, finding);
    default:
        return true;
    }
}

void watch_notes_settle(struct watch_notes *notes, const struct rulebook *rulebook,
                        struct verdict *verdict)
{
    const struct settling settling = {notes, notes->admin_comment, rulebook->catalog,
                                      &verdict->arena};

    for (size_t i = 0; i < rulebook->rule_count; i++) {
        const struct policy *policy = rulebook->rules[i].policy;

        if (!policy->has_hook[HOOK_WATCH] || verdict_has(verdict, policy->id, OUTCOME_REFUSED))
            continue;
        const struct note notice = read_note(&settling, "notice", policy->id);
        if (notice.time)
            write_note(&settling, ADMIN_COMMENT_WATCH, notice.field, NULL);
    }
    for (struct finding **link = &verdict->findings; *link;) {
        if (is_news(&settling, *link))
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
    verdict->accepted = true; /* so that what a rule tells is shown beside another's notice */
}

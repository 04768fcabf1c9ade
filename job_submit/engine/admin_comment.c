#include "job_submit/engine/admin_comment.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define OPENING "conduct{"
#define TAGS_NOTE "tags: kept="
#define WAIVED_NOTE "exception: waived="
#define VALUE_BYTES 100
#define PLAIN_BYTES "abcdefghijklmnopqrstuvwxyz0123456789_"

static const char steering[] = "card,avoided,card_nodes";
static const char limits[] = "gpu_quota,gpu_ceiling";
static const char decided_anew[] =
    "card,avoided,card_nodes,role,gpu_quota,gpu_ceiling,waived,kept,Reason,uncounted,counted";
static const char why_it_waits[] =
    "note: Reason=Licenses means that it waits for its owner's other GPU jobs. "
    "See conduct status";

struct parts {
    struct slice before, notes, after;
};

struct writing {
    struct text *text;
    struct parts parts;
    size_t count;
    bool marks_job; /* with a note that was kept */
};

static struct parts split(const char *admin_comment)
{
    const char *opening = admin_comment ? strstr(admin_comment, OPENING) : NULL;
    const char *closing = opening ? strchr(opening, '}') : NULL;

    if (!closing)
        return (struct parts){slice_of(admin_comment), {NULL, 0}, {"", 0}};

    const char *notes = opening + strlen(OPENING);
    return (struct parts){
        {admin_comment, (size_t)(opening - admin_comment)},
        {notes, (size_t)(closing - notes)},
        slice_of(closing + 1),
    };
}

/* The others can come to a job from before the plugin, which must stay one. */
static bool marks_job(struct slice note)
{
    return !slice_skip(&note, TAGS_NOTE) && !slice_skip(&note, WAIVED_NOTE) &&
           !slice_skip(&note, ADMIN_COMMENT_WATCH ": ");
}

bool admin_comment_exists(const char *admin_comment)
{
    struct slice rest = split(admin_comment).notes;

    for (struct slice note; slice_next(&rest, ";", &note);)
        if (marks_job(note))
            return true;
    return false;
}

const char *admin_comment_of_site(const char *admin_comment, struct arena *arena)
{
    if (!admin_comment)
        return NULL;

    struct parts parts = split(admin_comment);
    if (parts.notes.start && parts.before.length > 0 &&
        parts.before.start[parts.before.length - 1] == ' ')
        parts.before.length--; /* start_note() put it there */
    if (parts.before.length + parts.after.length == 0)
        return NULL;
    return arena_printf(arena, "%.*s%s", (int)parts.before.length, parts.before.start,
                        parts.after.start);
}

static void spoil_openings(char *text)
{
    while (text && (text = strstr(text, OPENING)))
        text[strlen(OPENING) - 1] = '(';
}

const char *admin_comment_without_opening(const char *text, struct arena *arena)
{
    char *copy = arena_string(arena, text);

    spoil_openings(copy);
    return copy;
}

/* Whether only "rule: " comes before it in its note. What follows an '=' may be a user's text. */
static bool starts_field(struct slice notes, const char *at)
{
    if (at - notes.start < 2 || at[-2] != ':' || at[-1] != ' ')
        return false;
    while (at > notes.start && at[-1] != ';' && at[-1] != '=')
        at--;
    return at == notes.start || at[-1] == ';';
}

struct slice admin_comment_value(const char *admin_comment, const char *field)
{
    const struct slice notes = split(admin_comment).notes;
    const size_t length = strlen(field);

    for (const char *at = notes.start; at && (at = strstr(at, field)); at += length) {
        if (at >= notes.start + notes.length)
            break;
        if (at[length] == '=' && starts_field(notes, at))
            return (struct slice){at + length + 1, strcspn(at + length + 1, ";}")};
    }
    return (struct slice){NULL, 0};
}

const char *admin_comment_tags(const char *admin_comment, struct arena *arena)
{
    const struct slice noted = admin_comment_value(admin_comment, "kept");
    char *tags = noted.length > 0 ? arena_slice(arena, noted) : NULL;
    char *to = tags;

    if (!tags)
        return NULL;
    for (const char *at = tags; *at; at++, to++) {
        *to = *at;
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            *to = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
    }
    *to = '\0';
    return tags;
}

int64_t admin_comment_number(const char *admin_comment, const char *field)
{
    const struct slice value = admin_comment_value(admin_comment, field);
    const int64_t number = value.start ? strtoll(value.start, NULL, 10) : 0;

    return number > 0 ? number : UNSET;
}

static struct writing begin(const char *admin_comment, struct text *text)
{
    const struct writing writing = {text, split(admin_comment), 0, false};

    text_add_bytes(text, writing.parts.before.start, writing.parts.before.length);
    if (!text->failed && writing.parts.before.length > 0) /* one left open would swallow a note */
        spoil_openings(text->data + text->length - writing.parts.before.length);
    return writing;
}

static void start_note(struct writing *writing)
{
    const struct parts *parts = &writing->parts;

    if (writing->count++ > 0)
        text_add(writing->text, "; ");
    else
        text_add(writing->text,
                 parts->before.length > 0 && !parts->notes.start ? " " OPENING : OPENING);
}

static void end(const struct writing *writing)
{
    if (writing->count > 0)
        text_add(writing->text, "}");
    text_add_bytes(writing->text, writing->parts.after.start, writing->parts.after.length);
}

static bool is_changed(struct slice field, const struct change *change)
{
    for (; change; change = change->next)
        if (change->applied && slice_is(field, change->field))
            return true;
    return false;
}

static void keep_notes(struct writing *writing, const char *dropped, const struct change *changes)
{
    struct slice rest = writing->parts.notes;
    struct slice note;

    while (slice_next(&rest, ";", &note)) {
        struct slice field, unread = note; /* "rule: field=value" */

        slice_next(&unread, ":", &field);
        slice_next(&unread, ":=", &field);
        if (!slice_listed(field, dropped) && !is_changed(field, changes)) {
            start_note(writing);
            text_add_bytes(writing->text, note.start, note.length);
            writing->marks_job |= marks_job(note);
        }
    }
}

/* A user's text may be in it, and must not be able to pass for a note. */
static void add_word(struct text *text, const char *word, size_t most)
{
    const size_t start = text->length;
    const size_t plain = strspn(word, PLAIN_BYTES);

    if (!word[plain] && plain <= most) {
        text_add_bytes(text, word, plain);
        return;
    }
    text_add_printable(text, word, strlen(word), most);
    for (size_t i = start; i < text->length; i++)
        if (text->data[i] == ';' || text->data[i] == '}')
            text->data[i] = ',';
}

static void note_change(struct writing *writing, const struct change *change)
{
    const bool is_read_back = !strcmp(change->field, "card") || !strcmp(change->field, "avoided") ||
                              !strcmp(change->rule, ADMIN_COMMENT_WATCH);

    start_note(writing);
    text_add(writing->text, change->rule);
    text_add(writing->text, ": ");
    add_word(writing->text, change->field, is_read_back ? SIZE_MAX : VALUE_BYTES);
    text_add(writing->text, "=");
    add_word(writing->text, change->value, is_read_back ? SIZE_MAX : VALUE_BYTES);
}

/* The last change of each of those fields, or with NULL of any. */
static void note_changes(struct writing *writing, const struct change *change, const char *fields)
{
    for (; change; change = change->next)
        if (change->applied && !is_changed(slice_of(change->field), change->next) &&
            strcmp(change->field, "admin_comment") != 0 &&
            (!fields || slice_listed(slice_of(change->field), fields)))
            note_change(writing, change);
}

/* They must come back whole, so what could end the note, or act on a terminal, is written %XX. */
static void note_tags(struct writing *writing, const char *tags)
{
    if (!tags)
        return;
    start_note(writing);
    text_add(writing->text, TAGS_NOTE);
    for (const char *at = tags; *at; at++) {
        const unsigned char byte = (unsigned char)*at;

        if (byte < ' ' || byte > '~' || strchr("%;{}", byte) || (byte == ' ' && !at[1]))
            text_printf(writing->text, "%%%02X", byte);
        else
            text_add_bytes(writing->text, at, 1);
    }
}

static void note_waivers(struct writing *writing, const struct verdict *verdict)
{
    bool first = true;

    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        if (finding->outcome != OUTCOME_WAIVED)
            continue;
        if (first)
            start_note(writing);
        text_add(writing->text, first ? WAIVED_NOTE : ",");
        text_add(writing->text, finding->rule);
        first = false;
    }
}

void admin_comment_write(const char *admin_comment, const struct verdict *verdict,
                         struct text *text)
{
    struct writing writing = begin(admin_comment, text);

    keep_notes(&writing, decided_anew, verdict->changes);
    note_changes(&writing, verdict->changes, NULL);
    note_waivers(&writing, verdict);
    note_tags(&writing, verdict->job.tags);
    if (verdict->gpus > 0) {
        const bool is_counted = verdict->job.gpu_quota > 0 || verdict->job.gpu_ceiling > 0;

        start_note(&writing);
        text_add(text, is_counted ? why_it_waits : "queue: counted=no");
    }
    end(&writing);
}

void admin_comment_unsteer(const char *admin_comment, struct text *text)
{
    struct writing writing = begin(admin_comment, text);

    keep_notes(&writing, steering, NULL);
    end(&writing);
}

void admin_comment_keep_tags(const char *admin_comment, const char *tags, struct text *text)
{
    struct writing writing = begin(admin_comment, text);

    keep_notes(&writing, "kept", NULL);
    note_tags(&writing, tags);
    end(&writing);
}

void admin_comment_waive(const char *admin_comment, const struct verdict *verdict,
                         struct text *text)
{
    struct writing writing = begin(admin_comment, text);

    keep_notes(&writing, "waived", NULL);
    note_waivers(&writing, verdict);
    end(&writing);
}

void admin_comment_write_limits(const char *admin_comment, const struct verdict *verdict,
                                struct text *text)
{
    struct writing writing = begin(admin_comment, text);

    keep_notes(&writing, "gpu_quota,gpu_ceiling,counted", NULL);

    const size_t kept = writing.count;
    note_changes(&writing, verdict->changes, limits);
    if (!writing.marks_job && writing.count == kept) /* or it would seem to predate the plugin */
        note_change(&writing, &(struct change){.rule = "queue", .field = "counted", .value = "no"});
    end(&writing);
}

void admin_comment_set(const char *admin_comment, const char *author, const char *field,
                       const char *value, struct text *text)
{
    struct writing writing = begin(admin_comment, text);

    keep_notes(&writing, field, NULL);
    if (value)
        note_change(&writing, &(struct change){.rule = author, .field = field, .value = value});
    end(&writing);
}

bool admin_comment_has_rule(const char *admin_comment, const char *rule)
{
    struct slice rest = split(admin_comment).notes;
    struct slice note, author;

    while (slice_next(&rest, ";", &note))
        if (slice_next(&note, ":", &author) && slice_is(author, rule))
            return true;
    return false;
}

void admin_comment_add_changes(const char *admin_comment, const struct change *changes,
                               struct text *text)
{
    struct writing writing = begin(admin_comment, text);

    keep_notes(&writing, NULL, changes);
    note_changes(&writing, changes, NULL);
    end(&writing);
}

#include "job_submit/tags/tags.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/ascii.h"
#include "job_submit/tags/near_miss.h"
#include "job_submit/tags/spelling.h"
#include "job_submit/tags/tag_syntax.h"

#define OTHER_TAGS_BYTES 1024 /* so that no run of edits makes a job's notes grow for ever */
#define LARGEST_CARD_GIB 512  /* a larger number without a unit is in MiB */

/* Of two gpumem tags, an unreadable one prevails, and else the larger. */
static bool is_stronger_need(struct slice value, struct slice other)
{
    const int64_t size = near_miss_size(value);

    return near_miss_size(other) > 0 && (size == 0 || size > near_miss_size(other));
}

static bool is_stronger_purpose(struct slice value, struct slice other)
{
    const enum meaning meaning = spelling_meaning(value);

    return spelling_meaning(other) != MEANS_DEBUG &&
           (meaning == MEANS_DEBUG || meaning == MEANS_BENCHMARK);
}

/* A tag inside the exception's reason counts only if none of its key came before. */
static struct slice strongest(const char *text, const char *key, struct slice reason,
                              bool (*is_stronger)(struct slice, struct slice))
{
    const char *cursor = text;
    struct slice best = {0};

    for (struct slice value; tag_next(text, &cursor, key, &value);) {
        if (best.start && reason.start && best.start < reason.start && value.start > reason.start)
            break;
        if (!best.start || is_stronger(value, best))
            best = value;
    }
    return best;
}

static struct slice first_value(const char *text, const char *key)
{
    const char *cursor = text;
    struct slice value;

    return tag_next(text, &cursor, key, &value) ? value : (struct slice){0};
}

static struct slice either(struct slice first, struct slice second)
{
    return first.start ? first : second;
}

static struct tag_values laid_over(struct tag_values upper, struct tag_values lower)
{
    return (struct tag_values){either(upper.gpumem, lower.gpumem),
                               either(upper.purpose, lower.purpose),
                               either(upper.exception, lower.exception)};
}

static struct tag_values read_text(const char *text)
{
    struct tag_values clear, unclear;

    if (!text)
        return (struct tag_values){0};
    near_miss_read(text, &clear, &unclear);

    const struct slice reason = first_value(text, "exception");
    const struct tag_values exact = {strongest(text, "gpumem", reason, is_stronger_need),
                                     strongest(text, "purpose", reason, is_stronger_purpose),
                                     reason};
    return laid_over(exact, clear);
}

static struct tag_values read_both(const char *comment, const char *kept)
{
    return laid_over(read_text(comment), read_text(kept));
}

/* The reason without the tags that follow it, unless it starts with one. */
static struct slice own_words(struct slice reason)
{
    const char *end = memchr(reason.start, '=', reason.length);

    while (end && end > reason.start && !strchr(" \t\n,;", *end))
        end--;
    return end && end > reason.start ? (struct slice){reason.start, (size_t)(end - reason.start)}
                                     : reason;
}

static struct slice real_reason(struct slice reason)
{
    if (!reason.start)
        return reason;

    const enum meaning meaning = spelling_meaning(own_words(reason));
    if (meaning == MEANS_NONE)
        return (struct slice){0};
    if (meaning == MEANS_PLACEHOLDER || strspn(reason.start, "<>[]{}.?-_ ") >= reason.length)
        reason.length = 0;
    return reason;
}

static struct slice unless_none(struct slice value)
{
    return spelling_meaning(value) == MEANS_NONE ? (struct slice){0} : value;
}

struct slice tags_value(const char *comment, const char *kept, const char *key)
{
    if (!comment && !kept)
        return (struct slice){0};
    if (strcasecmp(key, "exception") == 0)
        return real_reason(read_both(comment, kept).exception);
    if (strcasecmp(key, "gpumem") == 0)
        return unless_none(read_both(comment, kept).gpumem);
    if (strcasecmp(key, "purpose") == 0)
        return unless_none(read_both(comment, kept).purpose);
    return either(first_value(comment, key), first_value(kept, key));
}

const char *tags_purpose(const char *comment, const char *kept)
{
    const enum meaning meaning = spelling_meaning(tags_value(comment, kept, "purpose"));

    return meaning == MEANS_DEBUG ? "debug" : meaning == MEANS_BENCHMARK ? "benchmark" : NULL;
}

int64_t tags_gpu_memory(const char *comment, const char *kept)
{
    return near_miss_size(tags_value(comment, kept, "gpumem"));
}

static struct tag_values unclear_in(const char *text)
{
    struct tag_values clear, unclear = {0};

    if (text)
        near_miss_read(text, &clear, &unclear);
    return unclear;
}

const char *tags_meant(const char *comment, const char *kept, struct arena *arena)
{
    const struct tag_values unclear = laid_over(unclear_in(comment), unclear_in(kept));

    if (unclear.gpumem.start && !read_both(comment, kept).gpumem.start) {
        const long number = strtol(unclear.gpumem.start, NULL, 10);

        return arena_printf(arena, "gpumem=%ld%c", number, number > LARGEST_CARD_GIB ? 'M' : 'G');
    }
    if (unclear.purpose.start && !tags_purpose(comment, kept))
        return "purpose=benchmark";
    if (unclear.exception.start && !read_both(comment, kept).exception.start)
        return "exception=...";
    return NULL;
}

static void add_tag(struct text *text, const char *key, struct slice value)
{
    if (!value.start)
        return;
    text_printf(text, "%s%s=", text->length > 0 ? ", " : "", key);
    text_add_bytes(text, value.start, value.length);
}

/* A value with a '=' in it means nothing, and would be read back as one more tag. */
static struct slice harmless(struct slice value)
{
    return value.length > 0 && memchr(value.start, '=', value.length) ? slice_of("?") : value;
}

/* Whether the word would be read as one of our tags, which are kept in their proper spelling. */
static bool holds_ours(const char *word)
{
    const struct tag_values values = read_text(word);

    return values.gpumem.start || values.purpose.start || values.exception.start;
}

/* Those that a site's policies may read with ctx.tag(). */
static void add_other_tags(struct text *text, const char *source, struct arena *arena)
{
    for (const char *sign = source; sign && (sign = strchr(sign, '=')); sign++) {
        const char *end = sign;
        struct slice value;

        while (end > source && end[-1] == ' ')
            end--;
        const char *start = end;
        while (start > source && (ascii_is_letter(start[-1]) || ascii_is_digit(start[-1]) ||
                                  strchr("_-.", start[-1])))
            start--;
        tag_read_value(sign + 1, &value);
        if (start == end || text->length + (size_t)(end - start) + value.length > OTHER_TAGS_BYTES)
            continue;

        const char *key = arena_slice(arena, (struct slice){start, (size_t)(end - start)});
        const char *tag =
            key ? arena_printf(arena, "%s=%.*s", key, (int)value.length, value.start) : NULL;
        if (tag && !holds_ours(tag) && !first_value(text_string(text), key).start)
            add_tag(text, key, value);
    }
}

const char *tags_keep(const char *comment, const char *kept, struct arena *arena)
{
    const struct tag_values values = read_both(comment, kept);
    const char *purpose = tags_purpose(comment, kept);
    struct text text = {0};

    add_tag(&text, "gpumem", harmless(values.gpumem));
    add_tag(&text, "purpose", purpose ? slice_of(purpose) : harmless(values.purpose));
    add_other_tags(&text, comment, arena);
    add_other_tags(&text, kept, arena);
    add_tag(&text, "exception", values.exception);

    const char *all = arena_adopt(arena, &text);
    return all && *all ? all : NULL;
}

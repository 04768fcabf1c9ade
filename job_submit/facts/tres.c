#include "job_submit/facts/tres.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "job_submit/facts/request.h"

/* What "k", "MiB" or "gb" multiplies by. 0 if it is no suffix. */
static int64_t multiplier(const char *suffix)
{
    static const char letters[] = "kmgtp";
    const char *letter = *suffix ? strchr(letters, *suffix | 0x20) : NULL;
    int64_t base = 1024;
    int64_t product = 1;

    if (!letter)
        return *suffix ? 0 : 1;
    if (strcasecmp(suffix + 1, "b") == 0)
        base = 1000;
    else if (suffix[1] && strcasecmp(suffix + 1, "ib") != 0)
        return 0;
    for (const char *at = letters; at <= letter; at++)
        product *= base;
    return product;
}

/* Slurm takes for a count whatever strtoull() does, so " 4", "+4" and "0004" are counts. */
static bool read_count(struct slice word, int64_t *count)
{
    char digits[1025];
    char *suffix;

    if (word.length == 0 || word.length >= sizeof(digits))
        return false;
    memcpy(digits, word.start, word.length);
    digits[word.length] = '\0';

    const unsigned long long number = strtoull(digits, &suffix, 10);
    const int64_t scale = multiplier(suffix);
    if (scale == 0 || suffix == digits)
        return false;
    *count = number > (uint64_t)(COUNT_MOST / scale) ? COUNT_MOST : (int64_t)number * scale;
    return true;
}

/* Whether only the rest of a list such as "(IDX:0,2-3)" lies between here and its bracket. */
static bool ends_index_list(const char *at, const char *end)
{
    while (at < end && strchr("0123456789,-", *at))
        at++;
    return at < end && *at == ')';
}

static struct slice take_entry(struct slice *rest)
{
    size_t length = 0;

    for (; length < rest->length; length++) {
        const char *at = rest->start + length;

        if (*at == ';' || (*at == ',' && !ends_index_list(at, rest->start + rest->length)))
            break;
    }
    const struct slice entry = {rest->start, length};
    const size_t taken = length < rest->length ? length + 1 : length;
    *rest = (struct slice){rest->start + taken, rest->length - taken};
    return entry;
}

/* Slurm looks for "gres" anywhere, and passes over what comes before it. */
static struct slice take_prefix(struct slice *body)
{
    const char *gres = memmem(body->start, body->length, "gres", 4);

    if (!gres)
        return (struct slice){body->start, 0};
    *body = (struct slice){gres + 4, body->length - (size_t)(gres + 4 - body->start)};
    (void)(slice_skip(body, ":") || slice_skip(body, "/"));
    return (struct slice){gres, (size_t)(body->start - gres)};
}

static void parse(struct slice text, struct tres *entry)
{
    struct slice body = text;
    struct slice word;

    *entry = (struct tres){.text = text, .type = {"", 0}, .count = 1};
    entry->prefix = take_prefix(&body);

    const char *detail = memchr(body.start, '(', body.length);
    if (detail)
        body.length = (size_t)(detail - body.start);

    slice_next(&body, ":=", &entry->name);
    while (slice_next(&body, ":=", &word)) {
        const bool is_count = body.length == 0 && read_count(word, &entry->count);

        if (!is_count && entry->type.length == 0 && !slice_is(word, "no_consume"))
            entry->type = word;
    }
}

bool tres_next(struct slice *rest, struct tres *entry)
{
    while (rest->length > 0) {
        parse(take_entry(rest), entry);
        if (entry->name.length > 0)
            return true;
    }
    return false;
}

bool tres_is_gpu_share(const struct tres *entry)
{
    return slice_is(entry->name, "shard") || slice_is(entry->name, "mps");
}

int64_t tres_gpu_value(const char *list)
{
    struct slice rest = slice_of(list);
    struct tres entry;
    int64_t value = UNSET;

    while (tres_next(&rest, &entry))
        if (slice_is(entry.name, "gpu") && entry.count > value)
            value = entry.count;
    return value;
}

static const char *append(const char *list, struct slice entry, struct arena *arena)
{
    return arena_join(arena, list, arena_slice(arena, entry));
}

const char *tres_retype(const char *list, const char *from, const char *type, struct arena *arena)
{
    struct slice rest = slice_of(list);
    struct tres entry;
    const char *result = NULL;

    while (tres_next(&rest, &entry)) {
        if (slice_is(entry.name, "gpu") && slice_is(entry.type, from)) {
            const char sign = memchr(entry.text.start, '=', entry.text.length) ? '=' : ':';

            entry.text = slice_of(arena_printf(arena, "%.*sgpu%s%s%c%" PRId64,
                                               (int)entry.prefix.length, entry.prefix.start,
                                               *type ? ":" : "", type, sign, entry.count));
        }
        result = append(result, entry.text, arena);
    }
    return result;
}

const char *tres_without_gpus(const char *list, struct arena *arena)
{
    struct slice rest = slice_of(list);
    struct tres entry;
    const char *result = NULL;

    while (tres_next(&rest, &entry))
        if (!slice_is(entry.name, "gpu") && !tres_is_gpu_share(&entry))
            result = append(result, entry.text, arena);
    return result;
}

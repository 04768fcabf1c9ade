#include "common/slurm/tres.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/units.h"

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
    char digits[KIB + 1]; /* a request with a longer TRES text is refused */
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

/* The length of a list in brackets such as "(IDX:0,2-3)" that starts here, or else 1. */
static size_t step_at(const char *start, const char *end)
{
    const char *at = start + 1;

    if (*start != '(')
        return 1;
    while (at < end && !strchr("(),;", *at))
        at++;
    while (at < end && ((*at >= '0' && *at <= '9') || *at == ',' || *at == '-'))
        at++;
    return at < end && *at == ')' ? (size_t)(at - start) : 1;
}

static struct slice take_entry(struct slice *rest)
{
    size_t length = 0;

    while (length < rest->length && rest->start[length] != ';' && rest->start[length] != ',')
        length += step_at(rest->start + length, rest->start + rest->length);

    const struct slice entry = {rest->start, length};
    const size_t taken = length < rest->length ? length + 1 : length;
    *rest = (struct slice){rest->start + taken, rest->length - taken};
    return entry;
}

static void parse(struct slice text, struct tres *entry)
{
    struct slice body = text;
    struct slice word;

    *entry = (struct tres){.text = text, .type = {"", 0}, .count = 1};

    /* Slurm looks for "gres" anywhere, and passes over what comes before it. */
    const char *gres = memmem(body.start, body.length, "gres", 4);
    entry->prefix = (struct slice){body.start, 0};
    if (gres) {
        body = (struct slice){gres + 4, body.length - (size_t)(gres + 4 - body.start)};
        (void)(slice_skip(&body, ":") || slice_skip(&body, "/"));
        entry->prefix = (struct slice){gres, (size_t)(body.start - gres)};
    }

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

/* In the spelling of `model`, which is that of the running Slurm. */
static const char *spell_gpus(const struct tres *model, struct slice type, int64_t count,
                              struct arena *arena)
{
    struct text entry = {0};

    text_add_bytes(&entry, model->prefix.start, model->prefix.length);
    text_add(&entry, type.length > 0 ? "gpu:" : "gpu");
    text_add_bytes(&entry, type.start, type.length);
    text_add(&entry, memchr(model->text.start, '=', model->text.length) ? "=" : ":");
    text_add_number(&entry, count);
    return arena_adopt(arena, &entry);
}

const char *tres_retype(const char *list, const char *from, const char *type, struct arena *arena)
{
    struct slice rest = slice_of(list);
    struct tres entry;
    const char *result = NULL;

    while (tres_next(&rest, &entry)) {
        if (slice_is(entry.name, "gpu") && slice_is(entry.type, from))
            entry.text = slice_of(spell_gpus(&entry, slice_of(type), entry.count, arena));
        result = append(result, entry.text, arena);
    }
    return result;
}

const char *tres_like(const char *list, int64_t count, struct arena *arena)
{
    struct slice rest = slice_of(list);
    struct tres entry;
    const char *result = NULL;

    while (tres_next(&rest, &entry))
        if (slice_is(entry.name, "gpu"))
            result = spell_gpus(&entry, entry.type, count, arena);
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

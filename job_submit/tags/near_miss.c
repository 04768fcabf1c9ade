#include "job_submit/tags/near_miss.h"

#include <string.h>
#include <strings.h>

#include "common/ascii.h"
#include "common/units.h"
#include "job_submit/tags/spelling.h"
#include "job_submit/tags/tag_syntax.h"

/* A name, and what may be its value. */
struct phrase {
    struct slice name, sign, value;
    enum meaning meaning; /* of the name */
    const char *end;      /* of the value */
};

struct reading {
    struct tag_values *clear, *unclear;
    struct tag_values loose;  /* clear, unless the text turns out to be prose */
    struct tag_values hinted; /* unclear, likewise */
    size_t tags;              /* how many came before any prose */
    bool is_prose, in_reason, starts_with_purpose;
};

int64_t near_miss_size(struct slice value)
{
    char size[32] = "";
    int64_t bytes;

    if (value.length == 0 || value.length >= sizeof(size) ||
        ascii_is_digit(value.start[value.length - 1]))
        return 0;
    memcpy(size, value.start, value.length);
    return units_parse_size(size, &bytes, NULL) < 0 ? 0 : bytes / MIB + (bytes % MIB > 0);
}

/* "gpu memory" is one name, and "gpumem40G" is a name and its value. */
static struct slice name_at(const char *at)
{
    size_t length = strncasecmp(at, "gpu ", 4) == 0 ? 4 : 0;

    while (ascii_is_letter(at[length]) || (unsigned char)at[length] >= 0x80 ||
           (at[length] && strchr("_-.", at[length])))
        length++;
    return (struct slice){at, length};
}

static struct phrase read_phrase(const char *at)
{
    struct phrase phrase = {0};

    if (ascii_is_digit(*at)) { /* "40G VRAM" */
        phrase.name = name_at(ascii_skip_space(tag_read_value(at, &phrase.value)));
        phrase.end = phrase.name.start + phrase.name.length;
        phrase.sign = (struct slice){phrase.end, 0};
        if (spelling_meaning(phrase.name) == MEANS_GPUMEM && near_miss_size(phrase.value) > 0 &&
            strspn(ascii_skip_space(phrase.end), "=:>") == 0)
            phrase.meaning = MEANS_GPUMEM;
        return phrase;
    }
    phrase.name = name_at(at);
    phrase.meaning = spelling_meaning(tag_bare(phrase.name));
    phrase.sign.start = ascii_skip_space(at + phrase.name.length);
    phrase.sign.length = strspn(phrase.sign.start, "=:>");
    phrase.end = tag_read_value(phrase.sign.start + phrase.sign.length, &phrase.value);
    return phrase;
}

/* All that can count within prose. This spares most words a search of the dictionary. */
static bool stands_out(const char *at)
{
    return strspn(ascii_skip_space(at + name_at(at).length), "=:>") > 0 ||
           ascii_starts_with(at, "gpumem");
}

static bool has_equals_sign(const struct phrase *phrase)
{
    return memchr(phrase->sign.start, '=', phrase->sign.length);
}

/* Prose has neither '=' nor a colon without a blank after it. */
static bool is_firm(const struct phrase *phrase)
{
    return has_equals_sign(phrase) ||
           (phrase->sign.length > 0 && !ascii_is_space(phrase->sign.start[phrase->sign.length]));
}

static bool take_gpumem(struct reading *reading, const struct phrase *phrase)
{
    const struct slice value = phrase->value;
    const int64_t size = near_miss_size(value);
    const bool is_sure = is_firm(phrase) || slice_is_nocase(phrase->name, "gpumem");

    if (size > 0 || (is_firm(phrase) && spelling_meaning(value) == MEANS_NONE)) {
        struct slice *largest = is_sure ? &reading->clear->gpumem : &reading->loose.gpumem;

        if (size >= near_miss_size(*largest))
            *largest = value;
        return true;
    }
    /* A fraction, as in vram=0.9, is some program's setting. */
    if (value.length == 0 || *value.start < '1' || *value.start > '9' ||
        memchr(value.start, '%', value.length))
        return false;
    (is_firm(phrase) ? reading->unclear : &reading->hinted)->gpumem = value;
    return true;
}

static bool take_purpose(struct reading *reading, const struct phrase *phrase)
{
    const enum meaning meaning = spelling_meaning(phrase->value);

    if (meaning == MEANS_DEBUG || meaning == MEANS_BENCHMARK || meaning == MEANS_NONE)
        (is_firm(phrase) ? reading->clear : &reading->loose)->purpose = phrase->value;
    else if (meaning == MEANS_TIMING ||
             (phrase->value.length > 0 && strncasecmp(phrase->value.start, "bench", 5) == 0))
        (is_firm(phrase) ? reading->unclear : &reading->hinted)->purpose = phrase->value;
    else
        return has_equals_sign(phrase);
    return true;
}

/* An exception is announced to the lab, so it takes a '=': "Exception: ..." may be an error. */
static bool take_exception(struct reading *reading, struct phrase *phrase)
{
    phrase->end = phrase->sign.start + phrase->sign.length;
    if (has_equals_sign(phrase))
        tag_read_reason(phrase->end, &reading->clear->exception);
    else if (!reading->is_prose && (phrase->sign.length > 0 || !*phrase->end))
        reading->unclear->exception = phrase->name;
    else
        return false;
    reading->in_reason = true;
    return true;
}

/* A purpose without its key. Two of them, as in "debug benchmark", are prose. */
static bool take_bare_purpose(struct reading *reading, struct phrase *phrase, struct slice word)
{
    if (reading->loose.purpose.start)
        return false;
    if (phrase->meaning == MEANS_BENCHMARK && spelling_meaning(phrase->value) == MEANS_YES &&
        phrase->sign.length > 0) {
        reading->hinted.purpose = phrase->name;
        return true;
    }
    if (word.start + word.length > phrase->name.start + phrase->name.length)
        return false;
    reading->loose.purpose = word;
    reading->starts_with_purpose = reading->tags == 0;
    phrase->end = word.start + word.length;
    return true;
}

static bool take_phrase(struct reading *reading, struct phrase *phrase, struct slice word)
{
    if (reading->in_reason && (!has_equals_sign(phrase) || phrase->meaning == MEANS_EXCEPTION))
        return false;
    switch (phrase->meaning) {
    case MEANS_GPUMEM:
        return take_gpumem(reading, phrase);
    case MEANS_PURPOSE:
        return take_purpose(reading, phrase);
    case MEANS_EXCEPTION:
        return take_exception(reading, phrase);
    case MEANS_DEBUG:
    case MEANS_BENCHMARK:
        return !reading->in_reason && take_bare_purpose(reading, phrase, word);
    default:
        return false;
    }
}

static void fill_in(struct tag_values *values, const struct tag_values *more)
{
    values->gpumem = values->gpumem.start ? values->gpumem : more->gpumem;
    values->purpose = values->purpose.start ? values->purpose : more->purpose;
}

static void conclude(struct reading *reading)
{
    const struct slice purpose = reading->loose.purpose;
    const bool is_benchmark = spelling_meaning(purpose) == MEANS_BENCHMARK;

    if (reading->is_prose) { /* "benchmark gpumem=40G third try" */
        if (is_benchmark && reading->starts_with_purpose && reading->tags > 1)
            reading->unclear->purpose = purpose;
        return;
    }
    /* All by itself, "benchmarks" or "debugging" may be the name of a workflow's step. */
    if (reading->starts_with_purpose && reading->tags == 1 &&
        !slice_is_nocase(purpose, "benchmark") && !slice_is_nocase(purpose, "debug")) {
        reading->loose.purpose = (struct slice){0};
        if (is_benchmark && !memchr(purpose.start, '_', purpose.length))
            reading->hinted.purpose = purpose;
    }
    fill_in(reading->clear, &reading->loose);
    fill_in(reading->unclear, &reading->hinted);
}

void near_miss_read(const char *text, struct tag_values *clear, struct tag_values *unclear)
{
    struct reading reading = {.clear = clear, .unclear = unclear};
    const char *at = text + strspn(text, TAG_SEPARATORS);

    *clear = *unclear = (struct tag_values){0};
    if (at[strspn(at, "[ ")] == '{' || ascii_starts_with(at, "[\""))
        return;
    for (; *at; at += strspn(at, TAG_SEPARATORS)) {
        const struct slice whole = tag_word_at(at);
        struct slice word = tag_bare(whole);

        while (word.length > 0 && strchr("-([#", *word.start))
            word = (struct slice){word.start + 1, word.length - 1};
        at = whole.start + whole.length;
        if (word.length == 0 || (reading.is_prose && !stands_out(word.start)))
            continue;

        struct phrase phrase = read_phrase(word.start);
        if (take_phrase(&reading, &phrase, word)) {
            reading.tags += !reading.is_prose;
            at = phrase.end > at ? phrase.end : at;
        } else {
            reading.is_prose |= !reading.in_reason;
        }
    }
    conclude(&reading);
}

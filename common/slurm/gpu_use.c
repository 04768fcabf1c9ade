#include "common/slurm/gpu_use.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/problem.h"
#include "common/slice.h"
#include "common/slurm/tres.h"

#define OPENING "{\"conduct_gpu_use\":{"
#define TIME_MOST INT64_C(99999999999)
#define MIB_MOST INT64_C(999999999)
#define CLOCK_AHEAD_MOST 60

static const struct {
    const char *key;
    size_t offset;
    int64_t most;
} FIGURES[] = {
    {"\"use\":", offsetof(struct gpu_card_use, use), 100},
    {"\"memory\":", offsetof(struct gpu_card_use, memory), MIB_MOST},
    {"\"size\":", offsetof(struct gpu_card_use, size), MIB_MOST},
    {"\"idle\":", offsetof(struct gpu_card_use, idle_since), TIME_MOST},
};

static bool take_number(struct slice *rest, int64_t most, int64_t *number)
{
    const char *start = rest->start;

    for (*number = 0; rest->length && *rest->start >= '0' && *rest->start <= '9'; rest->length--)
        if ((*number = *number * 10 + (*rest->start++ - '0')) > most)
            return false;
    return rest->start > start;
}

static bool take_card(struct slice *rest, struct gpu_card_use *card)
{
    *card = GPU_CARD_UNKNOWN;
    if (!slice_skip(rest, "{"))
        return false;
    for (size_t i = 0; i < COUNT_OF(FIGURES); i++) {
        int64_t figure;

        if (!slice_skip(rest, FIGURES[i].key))
            continue;
        if (!take_number(rest, FIGURES[i].most, &figure))
            return false;
        memcpy((char *)card + FIGURES[i].offset, &figure, sizeof figure);
        if (!slice_skip(rest, ","))
            break;
    }
    return slice_skip(rest, "}");
}

static bool take_sample(struct slice rest, struct gpu_use *sample)
{
    if (!slice_skip(&rest, OPENING "\"version\":1,\"time\":") ||
        !take_number(&rest, TIME_MOST, &sample->time) || !slice_skip(&rest, ",\"until\":") ||
        !take_number(&rest, TIME_MOST, &sample->until) || !slice_skip(&rest, ",\"cards\":["))
        return false;
    while (!slice_is(rest, "]}}"))
        if (sample->count == GPU_USE_CARDS_MAX || (sample->count && !slice_skip(&rest, ",")) ||
            !take_card(&rest, &sample->cards[sample->count++]))
            return false;
    return true;
}

bool gpu_use_read(const char *extra, struct gpu_use *sample)
{
    sample->count = 0;
    if (extra && take_sample((struct slice){extra, strnlen(extra, GPU_USE_TEXT_MAX)}, sample))
        return true;
    sample->time = sample->until = 0;
    sample->count = 0;
    return false;
}

void gpu_use_write(const struct gpu_use *sample, char text[GPU_USE_TEXT_MAX])
{
    char *next = text;

    next += sprintf(next,
                    OPENING "\"version\":1,\"time\":%" PRId64 ",\"until\":%" PRId64 ",\"cards\":[",
                    sample->time, sample->until);
    for (size_t card = 0; card < sample->count; card++) {
        next = stpcpy(next, card ? ",{" : "{");
        for (size_t i = 0; i < COUNT_OF(FIGURES); i++) {
            int64_t figure;

            memcpy(&figure, (const char *)&sample->cards[card] + FIGURES[i].offset, sizeof figure);
            if (figure >= 0 && figure <= FIGURES[i].most)
                next += sprintf(next, "%s%s%" PRId64, next[-1] == '{' ? "" : ",", FIGURES[i].key,
                                figure);
        }
        next = stpcpy(next, "}");
    }
    stpcpy(next, "]}}");
}

bool gpu_use_may_replace(const char *extra)
{
    size_t depth = 1;

    if (!extra || !*extra)
        return true;
    if (strncmp(extra, OPENING, strlen(OPENING)) != 0)
        return false;
    /* A site's tool may have added keys of its own after ours. */
    for (extra += strlen(OPENING); *extra && depth > 0; extra++)
        if (*extra == '{')
            depth++;
        else if (*extra == '}')
            depth--;
    return strcmp(extra, "}") == 0;
}

bool gpu_use_is_stale(const struct gpu_use *sample, int64_t now)
{
    return now >= sample->until || sample->time > now + CLOCK_AHEAD_MOST;
}

uint64_t gpu_use_cards_in(const char *gres_detail)
{
    struct slice rest = slice_of(gres_detail);
    uint64_t cards = 0;

    for (struct tres entry; tres_next(&rest, &entry);) {
        const char *list = memmem(entry.text.start, entry.text.length, "(IDX:", strlen("(IDX:"));

        if (!list || !slice_is(entry.name, "gpu"))
            continue;

        struct slice ranges = {list, (size_t)(entry.text.start + entry.text.length - list)};
        int64_t first, last;

        slice_skip(&ranges, "(IDX:");
        while (take_number(&ranges, COUNT_MOST, &first)) {
            if (!slice_skip(&ranges, "-") || !take_number(&ranges, COUNT_MOST, &last))
                last = first;
            for (; first <= last && first < GPU_USE_CARDS_MAX; first++)
                cards |= UINT64_C(1) << first;
            slice_skip(&ranges, ",");
        }
    }
    return cards;
}

struct gpu_card_use gpu_use_of_card(const struct gpu_use *sample, size_t index, int64_t started,
                                    int64_t now)
{
    if (index >= sample->count || sample->time <= started || gpu_use_is_stale(sample, now))
        return GPU_CARD_UNKNOWN;

    struct gpu_card_use card = sample->cards[index];

    if (card.idle_since > sample->time)
        card.idle_since = GPU_USE_UNKNOWN;
    else if (card.idle_since != GPU_USE_UNKNOWN && card.idle_since < started)
        card.idle_since = started;
    return card;
}

#include "conduct/usage/run_advice.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conduct/log/log_print.h"

#define SECONDS_LEAST (10 * MINUTE)
#define SAMPLED_LEAST 50
#define IDLE_THROUGHOUT_PERCENT 90
#define IDLE_LONG (30 * MINUTE)
#define USE_LOW 25
#define MEMORY_MARGIN_PERCENT 25 /* since the true peak may lie between two samples */

#define WRITE(array, ...) (void)snprintf(array, sizeof(array), __VA_ARGS__)

static bool advise_on_use(const struct logged_run *run, int64_t seconds, struct advice *advice)
{
    const int64_t idle = run->gpu.idle > 0 ? run->gpu.idle * MINUTE : 0;
    const int64_t idle_cards = run->gpu.idle_cards > 0 ? run->gpu.idle_cards : 1;
    const bool is_throughout = 100 * idle >= IDLE_THROUGHOUT_PERCENT * seconds;

    *advice = (struct advice){.gpus = UNSET, .gpumem = UNSET};
    if (is_throughout && idle_cards < run->gpu_count) {
        advice->kind = "fewer-gpus";
        advice->gpus = run->gpu_count - idle_cards;
        WRITE(advice->found, "%" PRId64 " of its %" PRId64 " GPUs sat idle for %s of its %s.",
              idle_cards, run->gpu_count, log_span_label(idle).text, log_span_label(seconds).text);
        WRITE(advice->next, "Ask for %" PRId64 ", or see that the program uses them all.",
              advice->gpus);
    } else if (is_throughout || idle >= IDLE_LONG) {
        advice->kind = "idle";
        WRITE(advice->found, "%s GPU sat idle for %s of its %s.", run->gpu_count > 1 ? "A" : "Its",
              log_span_label(idle).text, log_span_label(seconds).text);
        WRITE(advice->next, "%s",
              is_throughout ? "See that the program finds the GPU, or ask for none."
                            : "Do the work that needs no GPU in a job of its own.");
    } else if (run->gpu.use < USE_LOW) {
        advice->kind = "low-use";
        WRITE(advice->found, "Its mean use was %" PRId64 "%%.", run->gpu.use);
        WRITE(advice->next, "If it waits for its data, more CPUs to load them may help.");
    }
    return advice->kind;
}

static bool is_in_partition(const struct cluster *cluster, size_t card, const char *name)
{
    const struct partition *partition = cluster_partition(cluster, slice_of(name));

    for (size_t k = 0; partition && k < cluster->kind_count; k++)
        for (size_t i = 0; partition->has_kind[k] && i < cluster->kinds[k].slot_count; i++)
            if (cluster->kinds[k].slots[i].card == card)
                return true;
    return false;
}

/* The smallest card of the run's partition with so many MiB, or NULL. */
static const struct card *smallest_with(const struct cluster *cluster, const struct logged_run *run,
                                        int64_t memory)
{
    for (size_t i = 0; i < cluster->card_count; i++)
        if (cluster->cards[i].memory > 0 && cluster->cards[i].memory >= memory &&
            is_in_partition(cluster, i, run->partition))
            return &cluster->cards[i];
    return NULL;
}

/* As the log spells it. */
static const char *type_of(const struct card *card)
{
    return *card->type ? card->type : "gpu";
}

/* NULL if its size is not set. A driver tells a little more or less than the nominal size. */
static const struct card *smallest_held(const struct cluster *cluster, const struct logged_run *run)
{
    for (const struct card *card = cluster->cards; card < cluster->cards + cluster->card_count;
         card++)
        for (size_t i = 0; i < run->gpu_type_count; i++)
            if (strcmp(type_of(card), run->gpus[i].type) == 0 &&
                llabs(card->memory - run->gpu.size) < card->memory / 8)
                return card;
    return NULL;
}

static bool advise_on_memory(const struct logged_run *run, const struct cluster *cluster,
                             struct advice *advice)
{
    const int64_t peak = run->gpu.memory;
    const int64_t asked = run->gpumem > 0 ? run->gpumem : 0;
    const struct card *had = smallest_held(cluster, run);
    const struct card *least = run->gpu_type ? had : smallest_with(cluster, run, asked);

    if (!had || !least)
        return false;

    const int64_t with_margin = (peak + peak * MEMORY_MARGIN_PERCENT / 100 + KIB - 1) / KIB * KIB;
    const int64_t need = with_margin < had->memory ? with_margin : had->memory;
    const struct card *enough = smallest_with(cluster, run, need);

    *advice = (struct advice){.gpus = UNSET, .gpumem = need};
    if (enough && enough->memory < least->memory) {
        advice->kind = "smaller-card";
        WRITE(advice->found, "It peaked at %s of %s, which fits the %s cards (%s).",
              units_size_label(peak * MIB).text, units_size_label(had->memory * MIB).text,
              text_excerpt(type_of(enough)).text, units_size_label(enough->memory * MIB).text);
        WRITE(advice->next, "Ask for gpumem=%s%s, and it may start sooner.",
              units_mib_label(need).text, run->gpu_type ? " instead of a type" : "");
    } else if (peak > least->memory && !run->gpu_type) {
        advice->kind = "more-memory";
        WRITE(advice->found, "It peaked at %s, and could have been given only %s (%s).",
              units_size_label(peak * MIB).text, units_size_label(least->memory * MIB).text,
              text_excerpt(type_of(least)).text);
        WRITE(advice->next, "If it needs that much, ask for gpumem=%s.",
              units_mib_label(need).text);
    }
    return advice->kind;
}

/* A run that failed may have done so for memory that it never got, and an idle one needed none. */
static bool shows_need(const struct logged_run *run)
{
    return run->gpu.memory > 0 && run->gpu.use > 0 && run->state &&
           strcmp(run->state, "FAILED") != 0 && strcmp(run->state, "OUT_OF_MEMORY") != 0;
}

struct run_advice run_advice_of(const struct logged_run *run, int64_t seconds,
                                const struct cluster *cluster)
{
    struct run_advice advice = {0};

    if (seconds < SECONDS_LEAST || run->gpu.sampled < SAMPLED_LEAST)
        return advice;
    advice.count += advise_on_use(run, seconds, &advice.items[advice.count]);
    if (cluster && shows_need(run))
        advice.count += advise_on_memory(run, cluster, &advice.items[advice.count]);
    return advice;
}

#include "job_submit/plugin/job_gpu_use.h"

#include <stdlib.h>
#include <string.h>

#include "common/slurm/tres.h"

struct node_sample {
    struct gpu_use sample;
    char extra[]; /* from which it was read */
};

static void forget_nodes(struct job_gpu_use *use)
{
    for (size_t i = 0; i < use->node_count; i++)
        free(use->nodes[i]);
    free(use->nodes);
    use->nodes = NULL;
    use->node_count = 0;
}

/* Gives `old` if the text is still the same, and otherwise frees it. */
static struct node_sample *read_extra(struct node_sample *old, const char *extra)
{
    struct gpu_use sample;

    if (old && extra && strcmp(old->extra, extra) == 0)
        return old;
    free(old);
    if (!extra || !gpu_use_read(extra, &sample))
        return NULL;

    const size_t size = strlen(extra) + 1;
    struct node_sample *node = malloc(sizeof(*node) + size);
    if (node) {
        node->sample = sample;
        memcpy(node->extra, extra, size);
    }
    return node;
}

void job_gpu_use_refresh(struct job_gpu_use *use)
{
    if (use->node_count != (size_t)node_record_count) {
        forget_nodes(use);
        use->nodes = calloc((size_t)node_record_count, sizeof(struct node_sample *));
        use->node_count = use->nodes ? (size_t)node_record_count : 0;
    }
    use->sample_count = 0;
    for (size_t i = 0; i < use->node_count; i++) {
        const node_record_t *node = node_record_table_ptr[i];

        use->nodes[i] = read_extra(use->nodes[i], node ? node->extra : NULL);
        use->sample_count += use->nodes[i] != NULL;
    }
}

static bool add_card(struct job_gpu_use *use, size_t *count, const struct job_card *card)
{
    if (*count == use->card_capacity) {
        const size_t capacity = *count ? 2 * *count : GPU_USE_CARDS_MAX;
        struct job_card *cards = realloc(use->cards, capacity * sizeof(*cards));

        if (!cards)
            return false;
        use->cards = cards;
        use->card_capacity = capacity;
    }
    use->cards[(*count)++] = *card;
    return true;
}

/* `gres` is what the job has there: "gpu:a100:2(IDX:0,3),gpu:t4:1(IDX:4)". */
static bool add_cards_on(struct job_gpu_use *use, size_t *count, size_t node, const char *gres,
                         time_t started, time_t now)
{
    static const struct gpu_use no_sample;
    const struct gpu_use *sample = use->nodes[node] ? &use->nodes[node]->sample : &no_sample;
    struct slice rest = slice_of(gres);

    for (struct tres entry; tres_next(&rest, &entry);) {
        char text[512];

        if (entry.text.length >= sizeof(text))
            continue;
        *(char *)mempcpy(text, entry.text.start, entry.text.length) = '\0';
        for (uint64_t cards = gpu_use_cards_in(text); cards; cards &= cards - 1) {
            const size_t index = (size_t)__builtin_ctzll(cards);
            const struct job_card card = {
                .node = node_record_table_ptr[node]->name,
                .index = index,
                .type = entry.type,
                .figures = gpu_use_of_card(sample, index, started, now),
                .sampled = sample->time,
                .until = sample->until,
            };

            if (!add_card(use, count, &card))
                return false;
        }
    }
    return true;
}

struct job_cards job_gpu_use_cards(struct job_gpu_use *use, const job_record_t *job, time_t now)
{
    const job_resources_t *resources = IS_JOB_RUNNING(job) ? job->job_resrcs : NULL;
    size_t count = 0;
    uint32_t place = 0;

    /* The details go by a node's place in the job, so with another count they fit no node. */
    if (!resources || !resources->node_bitmap || !job->gres_detail_str ||
        job->gres_detail_cnt != resources->nhosts)
        return (struct job_cards){0};

    const int64_t end = MIN(bit_size(resources->node_bitmap), (int64_t)use->node_count);
    for (int64_t node = bit_ffs(resources->node_bitmap);
         node >= 0 && node < end && place < job->gres_detail_cnt; node++) {
        if (!bit_test(resources->node_bitmap, node))
            continue;
        const char *gres = job->gres_detail_str[place++];

        if (node_record_table_ptr[node] &&
            !add_cards_on(use, &count, (size_t)node, gres, job_running_since(job), now))
            return (struct job_cards){0};
    }
    return (struct job_cards){use->cards, count};
}

struct gpu_reading job_gpu_use_reading(struct job_gpu_use *use, const job_record_t *job, time_t now)
{
    struct gpu_reading reading = {0};

    if (use->sample_count == 0)
        return reading;

    const struct job_cards cards = job_gpu_use_cards(use, job, now);
    for (size_t i = 0; i < cards.count; i++)
        gpu_reading_add(&reading, cards.items[i].figures, cards.items[i].sampled,
                        cards.items[i].until);
    return reading;
}

void job_gpu_use_free(struct job_gpu_use *use)
{
    forget_nodes(use);
    free(use->cards);
    *use = (struct job_gpu_use){0};
}

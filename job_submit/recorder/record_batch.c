#include "job_submit/recorder/record_batch.h"

#include <stdlib.h>
#include <string.h>

/* Touched in advance, to spare the hook its page faults at any ordinary rate. */
#define WARM_BYTES (256 * KIB)

struct batch *batch_create(void)
{
    struct batch *batch = calloc(1, sizeof(*batch));

    if (!batch || !(batch->memory = malloc(BATCH_BYTES))) {
        free(batch);
        return NULL;
    }
    memset(batch->memory, 0, WARM_BYTES);
    batch_clear(batch);
    return batch;
}

void batch_destroy(struct batch *batch)
{
    if (!batch)
        return;
    batch_clear(batch);
    free(batch->memory);
    free(batch);
}

void batch_clear(struct batch *batch)
{
    for (struct batch_entry *entry = batch->first; entry; entry = entry->next)
        free(entry->snapshot);
    free(batch->snapshot);
    news_destroy(batch->news);

    batch->spool = (struct spool){batch->memory, batch->memory + BATCH_BYTES};
    batch->first = batch->last = NULL;
    batch->snapshot = NULL;
    batch->news = batch->last_news = NULL;
    batch->news_items = batch->trouble_count = 0;
    batch->has_destination = false;
}

bool batch_has_work(const struct batch *batch)
{
    return batch->first || batch->snapshot || batch->news || batch->trouble_count > 0;
}

bool batch_add_decision(struct batch *batch, const struct inquiry *inquiry,
                        const struct verdict *verdict)
{
    struct spool spool = batch->spool;
    struct batch_entry *entry = spool_take(&spool, sizeof(*entry));

    if (!entry || !decision_copy(&entry->decision, inquiry, verdict, &spool))
        return false;
    batch->spool = spool;
    entry->next = NULL;
    entry->snapshot = batch->snapshot;
    batch->snapshot = NULL;
    *(batch->last ? &batch->last->next : &batch->first) = entry;
    batch->last = entry;
    return true;
}

void batch_add_snapshot(struct batch *batch, char *snapshot)
{
    free(batch->snapshot);
    batch->snapshot = snapshot;
}

void batch_add_news(struct batch *batch, struct news *news)
{
    struct news *last = batch->last_news;

    /* Surveys that find nothing must not pile up behind a hung disk. */
    if (last && last->count == 0 && news->count == 0) {
        last->time = news->time;
        last->is_complete |= news->is_complete;
        news_destroy(news);
        return;
    }
    *(last ? &last->later : &batch->news) = news;
    batch->last_news = news;
    batch->news_items += news->count;
}

void batch_add_trouble(struct batch *batch, enum trouble kind, const char *sentence)
{
    struct batch_trouble trouble = {.kind = kind};

    problem_set(&trouble.sentence, "%s", sentence);
    for (size_t i = 0; i < batch->trouble_count; i++)
        if (strcmp(batch->troubles[i].sentence.text, trouble.sentence.text) == 0)
            return;
    if (batch->trouble_count < BATCH_TROUBLES)
        batch->troubles[batch->trouble_count++] = trouble;
}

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
    change_set_destroy(batch->first_set);

    batch->spool = (struct spool){batch->memory, batch->memory + BATCH_BYTES};
    batch->first = batch->last = NULL;
    batch->first_notice = batch->last_notice = NULL;
    batch->snapshot = NULL;
    batch->first_set = batch->last_set = NULL;
    batch->change_count = batch->fault_count = 0;
    batch->has_destination = false;
}

bool batch_has_work(const struct batch *batch)
{
    return batch->first || batch->first_notice || batch->snapshot || batch->first_set ||
           batch->fault_count > 0;
}

bool batch_add_decision(struct batch *batch, const struct eval_input *input,
                        const struct verdict *verdict)
{
    struct spool spool = batch->spool;
    struct batch_entry *entry = spool_take(&spool, sizeof(*entry));

    if (!entry || !decision_copy(&entry->decision, input, verdict, &spool))
        return false;
    batch->spool = spool;
    entry->next = NULL;
    entry->snapshot = batch->snapshot;
    batch->snapshot = NULL;
    *(batch->last ? &batch->last->next : &batch->first) = entry;
    batch->last = entry;
    return true;
}

static const char *copy_text(const char *text, struct spool *spool)
{
    const size_t size = strlen(text) + 1;
    char *copy = spool_take(spool, size);

    return copy ? memcpy(copy, text, size) : NULL;
}

bool batch_add_notice(struct batch *batch, const struct job_notice *notice)
{
    struct spool spool = batch->spool;
    struct job_notice *copy = spool_take(&spool, sizeof(*copy));

    if (!copy)
        return false;
    *copy = *notice;
    copy->next = NULL;
    copy->user = copy_text(notice->user, &spool);
    copy->rule = copy_text(notice->rule, &spool);
    copy->text = copy_text(notice->text, &spool);
    if (!copy->text)
        return false;
    batch->spool = spool;
    *(batch->last_notice ? &batch->last_notice->next : &batch->first_notice) = copy;
    batch->last_notice = copy;
    return true;
}

void batch_add_snapshot(struct batch *batch, char *snapshot)
{
    free(batch->snapshot);
    batch->snapshot = snapshot;
}

void batch_add_changes(struct batch *batch, struct change_set *set)
{
    struct change_set *last = batch->last_set;

    /* Scans that find nothing must not pile up behind a hung disk. */
    if (last && last->count == 0 && set->count == 0) {
        last->time = set->time;
        last->is_complete |= set->is_complete;
        change_set_destroy(set);
        return;
    }
    *(last ? &last->later : &batch->first_set) = set;
    batch->last_set = set;
    batch->change_count += set->count;
}

void batch_add_fault(struct batch *batch, enum fault_kind kind, const char *sentence)
{
    struct batch_fault fault = {.kind = kind};

    problem_set(&fault.sentence, "%s", sentence);
    for (size_t i = 0; i < batch->fault_count; i++)
        if (strcmp(batch->faults[i].sentence.text, fault.sentence.text) == 0)
            return;
    if (batch->fault_count < BATCH_FAULTS)
        batch->faults[batch->fault_count++] = fault;
}

#include "job_submit/plugin/steering.h"

#include <string.h>

#include "job_submit/engine/admin_comment.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/job_review.h"
#include "job_submit/plugin/plugin.h"

/* How long a job behind other people's may wait for backfill to try it. */
#define BACKFILL_SECONDS 60

/* A job that may start, and has been given a card. */
struct attempt {
    int64_t job_id;
    time_t since;
    uint32_t tasks_left; /* each task of an array is an attempt of its own */
    bool had_room;
    bool has_failed;
    char card[128];
};

struct id_table steering_table(void)
{
    return (struct id_table){.item_size = sizeof(struct attempt)};
}

static bool is_overdue(const struct attempt *attempt, const job_record_t *job, time_t now)
{
    const time_t waited = now - attempt->since;
    const bool was_tried = job->state_reason != WAIT_PRIORITY || waited > BACKFILL_SECONDS ||
                           slurmctld_diag_stats.bf_when_last_cycle > attempt->since;

    return waited > gpu_claims_patience() && was_tried;
}

/* Follows the card that the job has now. A failed attempt remembers the last one. */
static struct attempt *update_attempt(struct id_table *table, const job_record_t *job,
                                      bool has_room, time_t now)
{
    const struct slice card = admin_comment_value(job->admin_comment, "card");
    const uint32_t tasks_left = job->array_recs ? job->array_recs->task_cnt : 0;
    struct attempt *attempt =
        card.start ? id_table_add(table, job->job_id) : id_table_find(table, job->job_id);

    if (!attempt)
        return NULL;
    if ((card.start && !slice_is(card, attempt->card)) || attempt->since == 0 ||
        attempt->tasks_left != tasks_left || (has_room && !attempt->had_room) ||
        (!card.start && !attempt->has_failed)) {
        *attempt = (struct attempt){job->job_id, now, tasks_left, .has_failed = false};
        (void)snprintf(attempt->card, sizeof(attempt->card), "%.*s", (int)card.length,
                       card.start ? card.start : "");
    }
    attempt->had_room = has_room;
    attempt->has_failed |= card.start && is_overdue(attempt, job, now);
    return attempt;
}

static bool review_part(struct plugin *plugin, job_record_t *part, enum assumption assumption,
                        bool has_room, time_t now)
{
    struct id_table *attempts = &plugin->queue.attempts;
    const struct attempt *attempt = assumption == ASSUMPTION_NOW && job_waits_for_nodes(part)
                                        ? update_attempt(attempts, part, has_room, now)
                                        : NULL;

    return job_review(plugin, part, assumption,
                      attempt && attempt->has_failed ? attempt->card : NULL);
}

bool steering_review(struct plugin *plugin, job_record_t *job, enum assumption assumption,
                     struct pending_job *pending, time_t now)
{
    bool judged = true;

    for (job_record_t *part = job; part && judged; part = job_next_part(part)) {
        const uint64_t shape = job_shape(part);

        judged = !job_context_is_overtime(plugin) &&
                 review_part(plugin, part, assumption, pending->has_room, now);
        if (job_shape(part) != shape)
            queue_job_scheduler();
    }
    return pending_job_read(plugin, job, assumption, pending) == 0 && judged;
}

static bool is_waiting(void *item, void *unused)
{
    const job_record_t *job = find_job_record((uint32_t)((const struct attempt *)item)->job_id);

    (void)unused;
    return job && job_waits_for_nodes(job);
}

void steering_prune(struct id_table *table)
{
    id_table_filter(table, is_waiting, NULL);
}

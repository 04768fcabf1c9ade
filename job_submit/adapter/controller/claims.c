#include "job_submit/adapter/controller/claims.h"

#include <string.h>

#include "job_submit/adapter/controller/job_record.h"
#include "job_submit/engine/annotation.h"
#include "job_submit/facts/demand.h"
#include "job_submit/facts/hash.h"

/* After this long with no job, the request was --test-only, or Slurm refused it. */
#define CREATION_SECONDS 1

time_t claims_patience(void)
{
    return batch_sched_delay + 2;
}

void claims_add(struct claims *claims, const struct request *job, int64_t gpus, time_t now)
{
    if (claims->count == CLAIMS_MOST)
        memmove(claims->items, claims->items + 1, --claims->count * sizeof(struct claim));
    claims->items[claims->count++] = (struct claim){
        .made = now,
        .uid = (uid_t)job->uid,
        .type = hash_text(HASH_START, job->card),
        .gpus = gpus - given_or(job->gpus_elsewhere, 0),
        .charge = seat_charge(job, gpus),
        .job_id = (uint32_t)given_or(job->id, 0),
        .unseen_id = job_id_catch_up(&claims->next_job_id),
    };
}

bool claims_has_job(const struct claims *claims, uint32_t job_id)
{
    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].job_id == job_id)
            return true;
    return false;
}

/* Job ids count up, so it is the owner's first steered job since then that no other claim has. */
static void identify_job(struct claims *claims, struct claim *claim)
{
    const uint32_t next = job_id_catch_up(&claims->next_job_id);

    for (int tries = CLAIMS_MOST; tries > 0 && claim->unseen_id < next; tries--) {
        const job_record_t *job = find_job_record(claim->unseen_id++);

        if (job && job->user_id == claim->uid && !claims_has_job(claims, job->job_id) &&
            annotation_value(job->admin_comment, "card").start) {
            claim->job_id = job->job_id;
            return;
        }
    }
}

static bool is_standing(const struct claim *claim, time_t now)
{
    if (!claim->job_id)
        return now - claim->made <= CREATION_SECONDS;

    const job_record_t *job = find_job_record(claim->job_id);
    return job && !IS_JOB_FINISHED(job) && now - claim->made <= claims_patience();
}

void claims_update(struct claims *claims, time_t now)
{
    size_t kept = 0;

    for (size_t i = 0; i < claims->count; i++) {
        struct claim *claim = &claims->items[i];

        if (!claim->job_id)
            identify_job(claims, claim);
        if (is_standing(claim, now))
            claims->items[kept++] = *claim;
    }
    claims->count = kept;
}

static bool is_about_to_start(const struct claim *claim)
{
    const job_record_t *job = claim->job_id ? find_job_record(claim->job_id) : NULL;

    return !claim->job_id || (job && job_waits_for_nodes(job));
}

int64_t claims_on_type(const struct claims *claims, const char *type)
{
    const uint64_t hash = hash_text(HASH_START, type);
    int64_t gpus = 0;

    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].type == hash && is_about_to_start(&claims->items[i]))
            gpus += claims->items[i].gpus;
    return gpus;
}

static bool is_running(uint32_t job_id, struct charge *charge)
{
    const job_record_t *job = find_job_record(job_id);

    return job && !IS_JOB_PENDING(job) && !IS_JOB_FINISHED(job) && seat_in(job->licenses, charge);
}

static void add_charge(struct charge *sum, struct charge charge)
{
    sum->quota += charge.quota;
    sum->ceiling += charge.ceiling;
}

struct charge claims_on_seat(const struct claims *claims, const struct seat *seat)
{
    struct charge sum = {0, 0};
    struct charge charge;

    for (size_t i = 0; i < seat->running_count; i++)
        if (!claims_has_job(claims, seat->running[i]) && is_running(seat->running[i], &charge))
            add_charge(&sum, charge);
    for (const struct claim *claim = claims->items; claim < claims->items + claims->count; claim++)
        if (claim->uid == seat->uid &&
            (is_about_to_start(claim) || is_running(claim->job_id, NULL)))
            add_charge(&sum, claim->charge);
    return sum;
}

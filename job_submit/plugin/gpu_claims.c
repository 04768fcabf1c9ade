#include "job_submit/plugin/gpu_claims.h"

#include <string.h>

#include "common/hash.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/plugin/job_record.h"

/* After this long with no job, the request was --test-only, or Slurm refused it. */
#define CREATION_SECONDS 1

time_t gpu_claims_patience(void)
{
    return batch_sched_delay + 2;
}

static uint64_t hash_type(struct slice type)
{
    uint64_t hash = HASH_START;

    for (size_t i = 0; i < type.length; i++)
        hash = hash_number(hash, (unsigned char)type.start[i]);
    return hash;
}

void gpu_claims_add(struct gpu_claims *claims, uint32_t job_id, uid_t uid, struct slice card,
                    int64_t gpus, struct charge charge, time_t now)
{
    if (claims->count == GPU_CLAIMS_MOST)
        memmove(claims->items, claims->items + 1, --claims->count * sizeof(struct gpu_claim));
    claims->items[claims->count++] = (struct gpu_claim){
        .made = now,
        .uid = uid,
        .type = hash_type(card),
        .gpus = gpus,
        .charge = charge,
        .job_id = job_id,
        .unseen_id = job_id ? 0 : job_id_catch_up(&claims->next_job_id),
    };
}

static bool has_job(const struct gpu_claims *claims, uint32_t job_id)
{
    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].job_id == job_id)
            return true;
    return false;
}

/* Job ids count up, so it is the owner's first GPU job since then that no other claim has. */
static void identify_job(struct gpu_claims *claims, struct gpu_claim *claim)
{
    const uint32_t next = job_id_catch_up(&claims->next_job_id);

    for (int tries = GPU_CLAIMS_MOST; tries > 0 && claim->unseen_id < next; tries--) {
        const job_record_t *job = find_job_record(claim->unseen_id++);

        if (job && job->user_id == claim->uid && !has_job(claims, job->job_id) &&
            job->gres_list_req && job->priority != 0 && admin_comment_exists(job->admin_comment)) {
            claim->job_id = job->job_id;
            return;
        }
    }
}

static bool is_standing(const struct gpu_claim *claim, time_t now)
{
    if (!claim->job_id)
        return now - claim->made <= CREATION_SECONDS;

    const job_record_t *job = find_job_record(claim->job_id);
    return job && !IS_JOB_FINISHED(job) && now - claim->made <= gpu_claims_patience();
}

void gpu_claims_update(struct gpu_claims *claims, time_t now)
{
    size_t kept = 0;

    for (size_t i = 0; i < claims->count; i++) {
        struct gpu_claim *claim = &claims->items[i];

        if (!claim->job_id)
            identify_job(claims, claim);
        if (is_standing(claim, now))
            claims->items[kept++] = *claim;
    }
    claims->count = kept;
}

static bool is_about_to_start(const struct gpu_claim *claim)
{
    const job_record_t *job = claim->job_id ? find_job_record(claim->job_id) : NULL;

    return !claim->job_id || (job && job_waits_for_nodes(job));
}

int64_t gpu_claims_on_type(const struct gpu_claims *claims, const char *type)
{
    const uint64_t hash = hash_type(slice_of(type));
    int64_t gpus = 0;

    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].type == hash && is_about_to_start(&claims->items[i]))
            gpus += claims->items[i].gpus;
    return gpus;
}

void gpu_claims_drop_started(struct gpu_claims *claims)
{
    for (struct gpu_claim *claim = claims->items; claim < claims->items + claims->count; claim++) {
        const job_record_t *job = claim->job_id ? find_job_record(claim->job_id) : NULL;

        if (job && !IS_JOB_PENDING(job))
            claim->charge = (struct charge){0, 0};
    }
}

void gpu_claims_drop_found(struct gpu_claims *claims, uid_t uid)
{
    size_t kept = 0;

    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].uid != uid || !claims->items[i].job_id)
            claims->items[kept++] = claims->items[i];
    claims->count = kept;
}

struct charge gpu_claims_of_user(const struct gpu_claims *claims, uid_t uid)
{
    struct charge sum = {0, 0};

    for (size_t i = 0; i < claims->count; i++)
        if (claims->items[i].uid == uid)
            sum = charge_sum(sum, claims->items[i].charge);
    return sum;
}

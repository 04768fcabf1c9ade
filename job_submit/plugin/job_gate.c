#include "job_submit/plugin/job_gate.h"

#include <stdlib.h>

#include "job_submit/engine/admin_comment.h"
#include "job_submit/plugin/job_notes.h"
#include "job_submit/plugin/job_record.h"

#define DELAY_SECONDS 120

struct charge gate_whole_charge(const job_record_t *job)
{
    struct charge whole = job_noted_charge(job, UNLIMITED);

    for (const job_record_t *part = job; (part = job_next_part(part));)
        whole = charge_greater(whole, job_noted_charge(part, UNLIMITED));
    if (charge_is_none(whole) &&
        !admin_comment_exists(job->admin_comment)) /* an admin replaced them */
        seat_in(job->licenses, &whole);
    return charge_whole(whole);
}

static void delay(char **admin_comment, time_t *begin, time_t now)
{
    char own[24];

    (void)snprintf(own, sizeof(own), "%" PRId64, (int64_t)*begin);
    job_note_set(admin_comment, NOTE_OWN_BEGIN, own);
    *begin = MAX(*begin, now + DELAY_SECONDS);
}

void gate_delay_submission(job_desc_msg_t *descriptor, time_t now)
{
    delay(&descriptor->admin_comment, &descriptor->begin_time, now);
}

static bool keep_delayed(job_record_t *job, time_t now)
{
    if (!job_note(job, NOTE_OWN_BEGIN).start)
        delay(&job->admin_comment, &job->details->begin_time, now);
    else if (job->details->begin_time < now + DELAY_SECONDS / 2)
        job->details->begin_time = now + DELAY_SECONDS;
    else
        return false;
    return true;
}

static bool end_delay(job_record_t *job)
{
    job_details_t *details = job->details;

    if (!job_note(job, NOTE_OWN_BEGIN).start)
        return false;
    details->begin_time = job_own_begin(job);
    if (details->accrue_time > time(NULL)) /* Slurm took it from our begin time */
        details->accrue_time = MAX(details->begin_time, details->submit_time);
    job_note_set(&job->admin_comment, NOTE_OWN_BEGIN, NULL);
    return true;
}

static bool set_unqueued(job_record_t *job, bool unqueued)
{
    if (job->resv_name || (job->resv_list != NULL) == unqueued)
        return false;
    if (unqueued)
        job->resv_list = list_create(NULL);
    else
        FREE_NULL_LIST(job->resv_list);
    return true;
}

static bool noticed(bool changed)
{
    if (changed)
        last_job_update = time(NULL);
    return changed;
}

bool gate_remove(job_record_t *job)
{
    const bool was_delayed = end_delay(job);

    return noticed(set_unqueued(job, false) || was_delayed);
}

/* Slurm takes a heterogeneous job's licences only from its first component. */
static bool set_price(job_record_t *job, int64_t seat, struct charge price)
{
    bool changed = job_record_set_seat(job, seat, price);

    for (job_record_t *part = job_next_part(job); part; part = job_next_part(part))
        changed |= job_record_set_seat(part, 0, price);
    return changed;
}

bool gate_open(job_record_t *job, int64_t seat, struct charge price)
{
    bool changed = set_price(job, seat, price);

    for (job_record_t *part = job; part; part = job_next_part(part))
        changed |= gate_remove(part);
    return noticed(changed);
}

bool gate_close(job_record_t *job, const struct owner *owner, time_t now)
{
    bool changed = set_price(job, owner->seat, gate_whole_charge(job));

    for (job_record_t *part = job; part; part = job_next_part(part)) {
        const bool stays_queued = part->resv_name != NULL;

        changed |= set_unqueued(part, true);
        if (owner->seat == 0 || (stays_queued && (owner->is_unguarded || part->het_job_id)))
            changed |= keep_delayed(part, now);
        else
            changed |= end_delay(part);
    }
    return noticed(changed);
}

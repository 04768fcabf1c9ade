#include "job_submit/adapter/controller/submission.h"

#include <string.h>

#include "job_submit/adapter/controller/descriptor_write.h"
#include "job_submit/adapter/controller/hearing.h"
#include "job_submit/adapter/controller/job_record.h"
#include "job_submit/adapter/controller/logbook.h"
#include "job_submit/adapter/descriptor.h"
#include "job_submit/engine/annotation.h"
#include "job_submit/facts/demand.h"

/*
 * Slurm shows the hook the components of a heterogeneous job one by one, in one thread, and keeps
 * their descriptors until all are judged. Only the first may have licences, so each later one goes
 * back and raises its charge. For srun and salloc the first is a job by then, under the write lock.
 */
static _Thread_local struct {
    job_desc_msg_t *leader;
    uint32_t leader_id;
    uint32_t next_component;
    int64_t gpus;
    struct charge charge;
} het;

static bool follows_leader(const job_desc_msg_t *descriptor)
{
    return descriptor->het_job_offset != NO_VAL && descriptor->het_job_offset > 0 &&
           descriptor->het_job_offset == het.next_component;
}

/* Slurm numbers real components itself, but leaves this one's offset as the client sent it. */
static bool is_scrontab_entry(const job_desc_msg_t *descriptor)
{
    return (descriptor->bitflags & CRON_JOB) != 0;
}

static void read_job(struct hearing *hearing, const job_desc_msg_t *descriptor)
{
    struct request *job = &hearing->job;

    *job = request_blank();
    descriptor_read(descriptor, hearing->inquiry.now, job, &hearing->arena);
    if (descriptor->core_spec != NO_VAL16 && USERS_MAY_SPECIALIZE_CORES)
        job->exclusive = 1;
    if (descriptor->het_job_offset != NO_VAL && !is_scrontab_entry(descriptor))
        job->component = descriptor->het_job_offset;
    if (follows_leader(descriptor)) {
        job->gpus_elsewhere = het.gpus;
        job->comment = job->comment ? job->comment : het.leader->comment;
        job->tags = annotation_tags(het.leader->admin_comment, &hearing->arena);
        job->name = job->name ? job->name : het.leader->name;
        job->script = het.leader->script;
        job->batch = job->script != NULL;
    }
    hearing_complete(hearing, job);
}

static void charge_leader(struct hearing *hearing, struct charge charge)
{
    const char *own = seat_removed(het.leader->licenses, &hearing->arena);
    job_record_t *record = het.leader->script ? NULL : find_job_record(het.leader_id);

    het.charge = (struct charge){greater(het.charge.quota, charge.quota),
                                 greater(het.charge.ceiling, charge.ceiling)};
    const char *licenses = hearing_licenses(hearing, own, het.charge);
    if (hearing->arena.failed)
        return;
    replace_text(&het.leader->licenses, licenses);
    if (record && record->het_job_id == het.leader_id && record->user_id == hearing->job.uid)
        job_record_set_licenses(record, licenses);
}

/* Gives the licences for this descriptor. A later component's charge goes to its leader. */
static const char *charge_seat(struct hearing *hearing, job_desc_msg_t *descriptor)
{
    const struct verdict *verdict = &hearing->verdict;
    const struct charge charge = seat_charge(&verdict->job, verdict->gpus);
    const bool follows = follows_leader(descriptor);

    if (descriptor->het_job_offset == NO_VAL) /* a thread's first use of `het` allocates it */
        return hearing_licenses(hearing, verdict->job.licenses, charge);
    if (follows) {
        charge_leader(hearing, charge);
    } else if (descriptor->het_job_offset == 0) {
        het.leader = descriptor;
        het.leader_id = get_next_job_id(true);
        het.charge = charge;
    }
    het.next_component = descriptor->het_job_offset + 1;
    het.gpus = verdict->gpus;
    return follows ? verdict->job.licenses
                   : hearing_licenses(hearing, verdict->job.licenses, charge);
}

/* All that can fail comes first, so that the descriptor gets the whole rewrite or none of it. */
static int admit(struct hearing *hearing, job_desc_msg_t *descriptor)
{
    const struct verdict *verdict = &hearing->verdict;
    const char *licenses = charge_seat(hearing, descriptor);
    struct request job = verdict->job;
    struct text notes = {0};

    const bool is_counted = licenses != job.licenses;
    annotation_write(descriptor->admin_comment, verdict, is_counted, &notes);
    request_fold_steering(&job, verdict->gpus, &hearing->arena);
    if (notes.failed || hearing->arena.failed) {
        text_free(&notes);
        return logbook_out_of_memory();
    }
    if (job.card)
        claims_add(&hearing->plugin->claims, &job, verdict->gpus, hearing->inquiry.now);
    if (notes.length > 0)
        replace_text(&descriptor->admin_comment, text_string(&notes));
    if (verdict->changes && verdict->gpus == 0) { /* they may have been stripped */
        if (xstrstr(descriptor->tres_bind, "gpu"))
            xfree(descriptor->tres_bind);
        xfree(descriptor->tres_freq);
    }
    if (verdict->gpus > 0)
        descriptor->bitflags &= ~UNSAFE_WITH_GPUS_FLAG;
    replace_text(&descriptor->licenses, licenses);
    if (verdict->changes)
        descriptor_write(descriptor, &hearing->job, &job);
    text_free(&notes);
    return SLURM_SUCCESS;
}

static int decide(struct hearing *hearing, job_desc_msg_t *descriptor, char **message)
{
    /* It would pass for a later component of whatever this thread judged last. */
    if (is_scrontab_entry(descriptor) && descriptor->het_job_offset != 0 &&
        descriptor->het_job_offset != NO_VAL)
        return ESLURM_NOT_SUPPORTED;

    const char *own_licenses =
        follows_leader(descriptor) ? het.leader->licenses : descriptor->licenses;
    read_job(hearing, descriptor);
    if (hearing_judge(hearing) < 0)
        return logbook_out_of_memory();
    hearing_publish(hearing);

    int result = logbook_answer(hearing->plugin, &hearing->verdict, message);
    if (result == SLURM_SUCCESS)
        result = hearing_check_licenses(hearing, own_licenses, descriptor->tres_per_task, message);
    return result == SLURM_SUCCESS ? admit(hearing, descriptor) : result;
}

int submission_judge(struct plugin *plugin, job_desc_msg_t *descriptor, char **message)
{
    struct hearing hearing;
    const int result = hearing_open(&hearing, plugin, EVENT_SUBMIT, STAGE_SUBMIT) < 0
                           ? logbook_out_of_memory()
                           : decide(&hearing, descriptor, message);

    hearing_close(&hearing);
    return result;
}

#include "job_submit/plugin/submission.h"

#include <string.h>

#include "job_submit/engine/admin_comment.h"
#include "job_submit/engine/message.h"
#include "job_submit/model/gpu_request.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/descriptor_write.h"
#include "job_submit/plugin/job_context.h"
#include "job_submit/plugin/job_gate.h"
#include "job_submit/slurm/descriptor.h"

/*
 * Slurm shows the hook the components of a heterogeneous job one by one, in one thread, and keeps
 * their descriptors until all are judged.
 */
static _Thread_local struct {
    const job_desc_msg_t *leader;
    uint32_t next_component;
    int64_t gpus;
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

static void read_job(struct job_context *context, const job_desc_msg_t *descriptor)
{
    struct request *job = &context->job;

    *job = request_blank();
    descriptor_read(descriptor, context->input.now, job, &context->arena);
    job->admin_comment = admin_comment_of_site(descriptor->admin_comment, &context->arena);
    if (descriptor->core_spec != NO_VAL16 && USERS_MAY_SPECIALIZE_CORES)
        job->exclusive = 1;
    if (descriptor->het_job_offset != NO_VAL && !is_scrontab_entry(descriptor))
        job->component = descriptor->het_job_offset;
    if (follows_leader(descriptor)) {
        job->gpus_elsewhere = het.gpus;
        job->comment = job->comment ? job->comment : het.leader->comment;
        if (job_context_enforces(context->plugin)) /* or the leader has no notes */
            job->tags = admin_comment_tags(het.leader->admin_comment, &context->arena);
        job->name = job->name ? job->name : het.leader->name;
        job->script = het.leader->script;
        job->batch = job->script != NULL;
    }
    job_context_complete(context, job, true);
}

static void note_component(const job_desc_msg_t *descriptor, int64_t gpus)
{
    if (descriptor->het_job_offset == NO_VAL) /* a thread's first use of `het` allocates it */
        return;
    if (descriptor->het_job_offset == 0)
        het.leader = descriptor;
    het.next_component = descriptor->het_job_offset + 1;
    het.gpus = gpus;
}

/* It would pass for a later component of whatever this thread judged last. */
static bool is_false_component(const job_desc_msg_t *descriptor)
{
    return is_scrontab_entry(descriptor) && descriptor->het_job_offset != 0 &&
           descriptor->het_job_offset != NO_VAL;
}

/* How a new job joins its owner's waiting jobs, until a scan has seen it. See job_gate.h. */
struct entry {
    const char *licenses;
    struct charge claimed;
    bool is_delayed;
    bool waits_for_limit;
};

static struct entry join_queue(struct job_context *context)
{
    struct plugin *plugin = context->plugin;
    const struct request *job = &context->verdict.job;
    const struct charge price = seat_charge(job, context->verdict.gpus);
    const uid_t uid = (uid_t)job->uid;
    struct entry entry = {.licenses = job->licenses};

    if (charge_is_none(price))
        return entry;

    const int64_t seat = job_context_lend_seat(plugin, uid, context->input.now);
    struct owner *owner = owner_get(&plugin->queue.owners, uid);
    const bool is_due = job->held != 1 && job->deferred != 1;
    const bool has_room = is_due && queue_has_room(plugin, uid, price);

    entry.waits_for_limit = is_due && !has_room && queue_is_blocked(plugin, uid, price);

    /* While any room is left, a job that is too large for it claims it, and none can pass. */
    if (has_room || (is_due && queue_has_room(plugin, uid, (struct charge){1, 1})))
        entry.claimed = price;

    /* Only for srun and salloc does Slurm make the job before it lets go of its locks. */
    if (!owner || seat == 0 || owner->is_unguarded || job->component != UNSET) {
        entry.is_delayed = !owner || !has_room || job->batch == 1 || job->component != UNSET;
        if (!entry.is_delayed) {
            charged_jobs_add(&owner->ahead, 0, price);
            entry.claimed = (struct charge){0, 0};
        }
    }
    if (seat > 0 && job->component <= 0) {
        struct text ours = {0};

        seat_licenses(seat, has_room ? price : charge_whole(price), &ours);
        entry.licenses =
            arena_join(&context->arena, job->licenses, arena_adopt(&context->arena, &ours));
    }
    return entry;
}

/* All that can fail comes first, so that the descriptor gets the whole rewrite or none of it. */
static int admit(struct job_context *context, job_desc_msg_t *descriptor, char **message)
{
    const struct verdict *verdict = &context->verdict;
    const struct entry entry = join_queue(context);
    const time_t now = context->input.now;
    struct request job = verdict->job;
    struct text notes = {0};

    note_component(descriptor, verdict->gpus);
    admin_comment_write(job.admin_comment == context->job.admin_comment
                            ? descriptor->admin_comment
                            : admin_comment_without_opening(job.admin_comment, &context->arena),
                        verdict, &notes);
    request_fold_steering(&job, verdict->gpus, &context->arena);
    if (notes.failed || context->arena.failed) {
        text_free(&notes);
        return controller_log_out_of_memory();
    }
    if (job.card || !charge_is_none(entry.claimed))
        gpu_claims_add(&context->plugin->claims, 0, (uid_t)job.uid, slice_of(job.card),
                       job.card ? verdict->gpus - given_or(job.gpus_elsewhere, 0) : 0,
                       entry.claimed, now);
    if (notes.length > 0 || descriptor->admin_comment)
        replace_text(&descriptor->admin_comment, notes.length > 0 ? text_string(&notes) : NULL);
    if (job.begin_time != context->job.begin_time) /* before the delay, which notes it as its own */
        descriptor->begin_time = given_or(job.begin_time, 0);
    if (entry.is_delayed)
        gate_delay_submission(descriptor, now);
    if (verdict->changes && verdict->gpus == 0) { /* they may have been stripped */
        if (xstrstr(descriptor->tres_bind, "gpu"))
            xfree(descriptor->tres_bind);
        xfree(descriptor->tres_freq);
    }
    if (verdict->gpus > 0)
        descriptor->bitflags &= ~UNSAFE_WITH_GPUS_FLAG;
    replace_text(&descriptor->licenses, entry.licenses);
    if (verdict->changes)
        descriptor_write(descriptor, &context->job, &job);
    /* Only srun and salloc, which say themselves that they wait. Tools read what sbatch prints. */
    if (entry.waits_for_limit && job.batch != 1 && job.immediate != 1 && job.component == UNSET)
        controller_log_say(context->plugin,
                           TRANSLATABLE("This job waits for your other GPU jobs. "
                                        "To see for which, and until when: conduct status"),
                           message);
    text_free(&notes);
    return SLURM_SUCCESS;
}

static int decide(struct job_context *context, job_desc_msg_t *descriptor, char **message)
{
    if (is_false_component(descriptor))
        return ESLURM_NOT_SUPPORTED;

    const char *own_licenses =
        follows_leader(descriptor) ? het.leader->licenses : descriptor->licenses;
    read_job(context, descriptor);
    if (job_context_judge(context) < 0)
        return controller_log_out_of_memory();
    if (job_context_awaits_names(context))
        return EAGAIN;

    int result = controller_log_answer(context->plugin, &context->verdict, message);
    if (result == SLURM_SUCCESS)
        result =
            job_context_check_licenses(context, own_licenses, descriptor->tres_per_task, message);
    job_context_publish(context);
    return result == SLURM_SUCCESS ? admit(context, descriptor, message) : result;
}

/* Under a mild [conduct] mode. A request that cannot be judged passes like any other. */
static void observe(struct plugin *plugin, const job_desc_msg_t *descriptor, char **message)
{
    struct job_context context;

    if (is_false_component(descriptor) || job_context_is_overtime(plugin))
        return;
    if (job_context_open(&context, plugin, EVENT_SUBMIT, STAGE_SUBMIT) == 0) {
        read_job(&context, descriptor);
        if (job_context_judge(&context) == 0) {
            controller_log_answer(plugin, &context.verdict, message);
            job_context_publish(&context);
            note_component(descriptor, context.verdict.gpus);
        }
    }
    job_context_close(&context);
}

int submission_judge(struct plugin *plugin, job_desc_msg_t *descriptor, char **message)
{
    struct job_context context;

    if (!follows_leader(descriptor))
        plugin->judging.slow_ms = 0;
    if (!job_context_enforces(plugin)) {
        observe(plugin, descriptor, message);
        return SLURM_SUCCESS;
    }
    if (follows_leader(descriptor) && job_context_is_overtime(plugin))
        return controller_log_overtime(plugin, message);

    const int result = job_context_open(&context, plugin, EVENT_SUBMIT, STAGE_SUBMIT) < 0
                           ? controller_log_out_of_memory()
                           : decide(&context, descriptor, message);

    job_context_close(&context);
    return result;
}

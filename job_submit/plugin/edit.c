#include "job_submit/plugin/edit.h"

#include "job_submit/engine/admin_comment.h"
#include "job_submit/engine/message.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/descriptor_write.h"
#include "job_submit/plugin/job_context.h"
#include "job_submit/plugin/job_gate.h"
#include "job_submit/plugin/job_notes.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/job_review.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/slurm/descriptor.h"

/* A node count that a rule narrowed was right only for the tasks that the job had then. */
static bool reopens_node_count(const job_record_t *record, const struct request *before,
                               const job_desc_msg_t *edit)
{
    return before->max_nodes != UNSET &&
           before->max_nodes == admin_comment_number(record->admin_comment, "max_nodes") &&
           IS_JOB_PENDING(record) && edit->max_nodes == NO_VAL &&
           (edit->min_nodes != NO_VAL || edit->num_tasks != NO_VAL || edit->min_cpus != NO_VAL ||
            edit->cpus_per_task != NO_VAL16 || edit->pn_min_memory != NO_VAL64 || edit->req_nodes);
}

/* The job as it would be if Slurm applied the whole edit. */
static struct request as_edited(struct job_context *context, const struct request *before,
                                const job_desc_msg_t *descriptor)
{
    const struct edit_recheck *recheck = &context->plugin->recheck;
    struct request job = *before;
    const char **lists[] = {&job.tres_per_job, &job.tres_per_node, &job.tres_per_socket,
                            &job.tres_per_task};
    const char *old[] = {before->tres_per_job, before->tres_per_node, before->tres_per_socket,
                         before->tres_per_task};

    descriptor_read(descriptor, context->input.now, &job, &context->arena);
    job.array = before->array; /* in an edit, that is ArrayTaskThrottle */
    /* For an array's later tasks, the descriptor still has the delay of the task before. */
    if (descriptor->begin_time && descriptor->begin_time == recheck->delayed_until)
        job.begin_time = recheck->begin_time > context->input.now ? recheck->begin_time : UNSET;
    for (size_t i = 0; EDITS_ADD_GRES && i < COUNT_OF(lists); i++)
        if (*lists[i] && *lists[i] != old[i])
            *lists[i] = arena_join(&context->arena, old[i], *lists[i]);
    if (reopens_node_count(context->record, before, descriptor))
        job.max_nodes = UNSET;
    if (descriptor->partition)
        job.default_partition = 0;
    job_context_complete(context, &job, descriptor->partition != NULL);
    return job;
}

/* Copies of the changes that are not left to the recheck. */
static struct change *changes_for_edit(const struct change *change, struct arena *arena)
{
    struct change *first = NULL;

    for (struct change **link = &first; change; change = change->next) {
        const struct field *field = field_named(change->field);

        if (field && field->writable == STAGE_EDIT &&
            (*link = arena_array(arena, 1, sizeof(**link)))) {
            **link =
                (struct change){change->rule, change->field, change->value, change->applied, NULL};
            link = &(*link)->next;
        }
    }
    return first;
}

/*
 * Slurm validates most fields itself, so their rewrites go along with the edit. The nodes, the card
 * and the limits are left to the recheck.
 */
static void rewrite_edit(struct job_context *context, job_desc_msg_t *descriptor,
                         job_record_t *record)
{
    struct verdict verdict = context->verdict;
    struct text notes = {0};

    verdict.changes = changes_for_edit(verdict.changes, &context->arena);
    admin_comment_add_changes(record->admin_comment, verdict.changes, &notes);
    job_record_set_notes(record, &notes);

    verdict.job.exclude = context->job.exclude;
    verdict.job.max_nodes = context->job.max_nodes;
    descriptor_write(descriptor, &context->job, &verdict.job);
}

/* All that a user can do to the licences of a running job is to give them back, seat and all. */
static int check_started(struct job_context *context, const job_desc_msg_t *descriptor,
                         const job_record_t *record, char **message)
{
    if (!descriptor->licenses || !seat_in(record->licenses, NULL) ||
        xstrcmp(descriptor->licenses, record->licenses) == 0)
        return SLURM_SUCCESS;
    job_context_overrule(context,
                         TRANSLATABLE("A running GPU job keeps its licences: they count its GPUs."),
                         message);
    return ESLURM_ACCESS_DENIED;
}

/* Such an edit can undo our steering, even where it leaves the owner's request as it was. */
static bool moves_job(const job_desc_msg_t *edit)
{
    return edit->partition || edit->reservation || edit->features || edit->req_nodes ||
           edit->exc_nodes || edit->tres_per_job || edit->tres_per_node || edit->tres_per_socket ||
           edit->tres_per_task;
}

/*
 * An admin's edit is not judged. The job is steered and counted as it then is, though, unless the
 * admin has set its licences and left it where it was.
 */
static int let_pass(struct job_context *context, job_desc_msg_t *descriptor, job_record_t *record)
{
    if (descriptor->licenses && !moves_job(descriptor)) {
        if (!job_is_tracked(record))
            return SLURM_SUCCESS;
        for (job_record_t *part = record; part; part = job_next_part(part))
            gate_remove(part);
        job_note_set(&record->admin_comment, NOTE_UNCOUNTED, "yes");
    } else if (IS_JOB_PENDING(record)) {
        if (edit_recheck_open(context, record, true) < 0)
            return controller_log_out_of_memory();
        edit_recheck_delay(context, descriptor, record);
    }
    return SLURM_SUCCESS;
}

static int decide(struct job_context *context, job_desc_msg_t *descriptor, job_record_t *record,
                  char **message)
{
    if (job_context_judge(context) < 0)
        return controller_log_out_of_memory();
    if (job_context_awaits_names(context))
        return EAGAIN;

    int result = controller_log_answer(context->plugin, &context->verdict, message);
    if (result == SLURM_SUCCESS)
        result = job_context_check_licenses(context, context->job.licenses,
                                            descriptor->tres_per_task, message);
    if (result == SLURM_SUCCESS && !IS_JOB_PENDING(record))
        result = check_started(context, descriptor, record, message);
    if (result != SLURM_SUCCESS) {
        job_context_publish(context);
        return result;
    }
    if (edit_recheck_open(context, record, false) < 0)
        return controller_log_out_of_memory();
    if (IS_JOB_PENDING(record)) {
        edit_recheck_delay(context, descriptor, record);
        rewrite_edit(context, descriptor, record);
    } else if (context->verdict.exception) {
        struct text notes = {0};

        admin_comment_waive(record->admin_comment, &context->verdict, &notes);
        job_record_set_notes(record, &notes);
    }
    return SLURM_SUCCESS;
}

/* Under a mild [conduct] mode. It is logged like any edit, once Slurm has had its say. */
static int observe(struct job_context *context, job_record_t *record, bool by_admin, char **message)
{
    if (!by_admin) {
        if (job_context_is_overtime(context->plugin) || job_context_judge(context) < 0)
            return SLURM_SUCCESS;
        controller_log_answer(context->plugin, &context->verdict, message);
    }
    /* What was done to the job under enforce must not get in the way of the edit. */
    if (edit_recheck_open(context, record, by_admin) == 0 && IS_JOB_PENDING(record) &&
        job_is_tracked(record))
        edit_recheck_unsteer(context, record);
    return SLURM_SUCCESS;
}

static int judge_edit(struct job_context *context, job_desc_msg_t *descriptor, job_record_t *record,
                      bool by_admin, char **message)
{
    const struct request before = job_context_read_record(context, record);

    context->job = as_edited(context, &before, descriptor);
    if (!descriptor->licenses && !descriptor->begin_time && !moves_job(descriptor) &&
        request_equal(&before, &context->job))
        return SLURM_SUCCESS; /* it changes nothing that a rule or the queue reads */

    context->input.before = &before;
    context->input.predates_rules = !admin_comment_exists(record->admin_comment) &&
                                    !seat_in(job_leader(record)->licenses, NULL);
    const bool enforces = job_context_enforces(context->plugin);
    const int result = !enforces  ? observe(context, record, by_admin, message)
                       : by_admin ? let_pass(context, descriptor, record)
                                  : decide(context, descriptor, record, message);
    context->input.before = NULL;
    if (result == SLURM_SUCCESS && context->job.tags != before.tags &&
        (enforces || job_is_tracked(record))) {
        struct text notes = {0};

        admin_comment_keep_tags(record->admin_comment, context->job.tags, &notes);
        notes.failed |= context->arena.failed;
        job_record_set_notes(record, &notes);
    }
    return result;
}

int edit_judge(struct plugin *plugin, job_desc_msg_t *descriptor, job_record_t *job, uid_t editor,
               char **message)
{
    const bool is_operator = validate_operator(editor);
    const bool enforces = job_context_enforces(plugin);
    const enum stage stage = IS_JOB_PENDING(job) ? STAGE_EDIT : STAGE_STARTED;
    struct job_context context;

    /* Slurm asks who may edit the job only after the hook, which by then would have changed it. */
    if (!is_operator && editor != job->user_id && !is_coordinator(editor, job->account))
        return enforces ? ESLURM_USER_ID_MISSING : SLURM_SUCCESS;
    if (enforces)
        descriptor->bitflags &= ~DROP_LICENSES_FLAGS;
    if (plugin->judging.request != descriptor || plugin->judging.array_id != job->array_job_id ||
        !job->array_job_id)
        plugin->judging.slow_ms = 0;
    plugin->judging.request = descriptor;
    plugin->judging.array_id = job->array_job_id;

    edit_recheck_close(plugin);
    if (enforces && !is_operator && edit_recheck_holds(job))
        return ESLURM_ACCESS_DENIED;
    if (!job->details)
        return SLURM_SUCCESS;
    if (enforces && job_context_is_overtime(plugin))
        return controller_log_overtime(plugin, message);
    if (is_operator && descriptor->priority == INFINITE && job_is_held_for_size(job)) {
        job_note_set(&job->admin_comment, NOTE_ANY_SIZE, "yes");
        xfree(job->system_comment);
    }

    const bool by_admin = is_operator && !plugin->rulebook->config->judge_admins;
    int result = SLURM_SUCCESS;
    if (job_context_open(&context, plugin, EVENT_UPDATE, stage) == 0)
        result = judge_edit(&context, descriptor, job, by_admin, message);
    else if (enforces)
        result = controller_log_out_of_memory();
    job_context_close(&context);
    return result;
}

#include "job_submit/plugin/job_review.h"

#include <stdlib.h>
#include <string.h>

#include "job_submit/engine/admin_comment.h"
#include "job_submit/engine/message.h"
#include "job_submit/plugin/job_notes.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/plugin.h"

/* squeue shows it in place of the reason. */
#define HELD_FOR_SIZE "JobHeld: over its owner's GPU limit"

void job_hold(job_record_t *record, const char *system_comment)
{
    record->priority = 0;
    record->direct_set_prio = 1;
    record->state_reason = WAIT_HELD;
    xfree(record->state_desc);
    replace_text(&record->system_comment, system_comment);
    last_job_update = time(NULL);
}

bool job_is_held_for_size(const job_record_t *job)
{
    return job->priority == 0 && xstrcmp(job->state_desc, HELD_FOR_SIZE) == 0;
}

static bool is_limit(const struct change *change)
{
    return change->applied &&
           (strcmp(change->field, "gpu_quota") == 0 || strcmp(change->field, "gpu_ceiling") == 0);
}

/* A refusal by a rule that counts the job. What other rules once let in stays in. */
static const struct finding *refusal_for_size(const struct verdict *verdict)
{
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next)
        for (const struct change *change = verdict->changes; change; change = change->next)
            if ((finding->outcome == OUTCOME_REFUSED || finding->was_refusal) && is_limit(change) &&
                strcmp(change->rule, finding->rule) == 0)
                return finding;
    return NULL;
}

/* Slurm fills in a record, so only a change of limit shows that it fitted once and now does not. */
static bool has_new_limit(const job_record_t *record, const struct verdict *verdict)
{
    return !charge_equals(job_noted_charge(record, 1), seat_charge(&verdict->job, 1));
}

static void hold_for_size(struct job_context *context, job_record_t *record,
                          const struct finding *refusal)
{
    const char *advice = catalog_translate(
        context->plugin->rulebook->catalog,
        TRANSLATABLE("It is held until it fits, or has a grant or an exception."));
    const char *words = arena_printf(&context->arena, "conduct: [%s] %s %s %s", refusal->rule,
                                     refusal->text, refusal->why ? refusal->why : "", advice);

    info("conduct: JobId=%u is held: %s", record->job_id, refusal->text);
    job_hold(record, words);
    replace_text(&record->state_desc, HELD_FOR_SIZE);
}

/* priority/basic would send it to the back of the queue. */
void job_release(job_record_t *record, const char *why)
{
    const struct slice before = job_note(record, NOTE_TOO_LARGE);
    const uint32_t priority = before.start ? (uint32_t)strtoul(before.start, NULL, 10) : 0;

    info("conduct: JobId=%u is released: %s", record->job_id, why);
    record->direct_set_prio = 0;
    record->state_reason = WAIT_NO_REASON;
    xfree(record->state_desc);
    xfree(record->system_comment);
    set_job_prio(record);
    if (priority > 0 && xstrcmp(slurm_conf.priority_type, "priority/basic") == 0)
        record->priority = priority;
    last_job_update = time(NULL);
}

void job_review_carry_out(struct job_context *context, job_record_t *record)
{
    struct verdict *verdict = &context->verdict;
    const bool has_any_size = job_note(record, NOTE_ANY_SIZE).start != NULL;
    const struct finding *refusal = has_any_size ? NULL : refusal_for_size(verdict);
    const bool is_too_large =
        refusal && (job_note(record, NOTE_TOO_LARGE).start || has_new_limit(record, verdict));
    struct text notes = {0};

    if (has_any_size && context->job.max_nodes != UNSET) /* no rule narrows an admin's count */
        verdict->job.max_nodes = context->job.max_nodes;
    if (xstrcmp(verdict->job.licenses, context->job.licenses) != 0)
        job_record_set_licenses(record, verdict->job.licenses);
    if (verdict->gpus > 0)
        record->bit_flags &= ~UNSAFE_WITH_GPUS_FLAG;
    admin_comment_write(record->admin_comment, verdict, &notes);
    if (!notes.failed && xstrcmp(text_string(&notes), record->admin_comment) != 0)
        job_record_place(record, &verdict->job, &context->arena);
    notes.failed |= context->arena.failed;
    job_record_set_notes(record, &notes);

    if (!is_too_large && job_is_held_for_size(record))
        job_release(record, "it fits its owner's limit again");
    if (!is_too_large || !job_is_held_for_size(record))
        job_note_set(&record->admin_comment, NOTE_TOO_LARGE,
                     is_too_large ? arena_printf(&context->arena, "%u", record->priority) : NULL);
    if (is_too_large && record->priority != 0)
        hold_for_size(context, record, refusal);
}

/* Of a job that has started, only the limits can change. The next scan prices it by them. */
static void note_limits(job_record_t *record, const struct verdict *verdict)
{
    struct text notes = {0};

    admin_comment_write_limits(record->admin_comment, verdict, &notes);
    job_record_set_notes(record, &notes);
}

/* The verdict would lack what that rule did for the job, such as counting it. */
static bool lacks_a_noted_rule(const struct verdict *verdict, const job_record_t *record)
{
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next)
        if (finding->outcome == OUTCOME_FAILED &&
            admin_comment_has_rule(record->admin_comment, finding->rule))
            return true;
    return false;
}

bool job_review(struct plugin *plugin, job_record_t *record, enum assumption assumption,
                const char *waited_for)
{
    const bool is_pending = IS_JOB_PENDING(record);
    struct job_context context;
    bool judged = false;

    if (job_context_open(&context, plugin, waited_for ? EVENT_WAIT : EVENT_UPDATE,
                         is_pending ? STAGE_PENDING : STAGE_STARTED) == 0) {
        context.assumption = assumption;
        context.job = job_context_read_record(&context, record);
        if (assumption == ASSUMPTION_AFTER_OWN_JOBS)
            context.job.deferred = 0;
        context.input.before = &context.job;
        context.input.waited_for = waited_for;
        judged = job_context_judge(&context) == 0;
    }
    if (judged)
        job_context_report_failures(&context);
    if (judged && !(job_context_enforces(plugin) && lacks_a_noted_rule(&context.verdict, record)) &&
        !job_context_awaits_names(&context)) {
        if (is_pending)
            job_review_carry_out(&context, record);
        else
            note_limits(record, &context.verdict);
    }
    job_context_close(&context);
    return judged;
}

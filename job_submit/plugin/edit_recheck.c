#include "job_submit/plugin/edit_recheck.h"

#include <string.h>

#include "common/slurm/tres.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/job_gate.h"
#include "job_submit/plugin/job_notes.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/job_review.h"
#include "job_submit/plugin/job_scan.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/plugin/scan_thread.h"

/* The delay is a begin time, so that it lifts by itself if the controller stops before we do it. */
#define DELAY_SECONDS 30

static const char held_mark[] = "conduct: an edit left it breaking a rule";

/* Keeps the job from starting, even if the edit sets a begin time of its own. */
static void delay(struct edit_recheck *recheck, job_desc_msg_t *edit, job_details_t *details,
                  time_t now)
{
    /* For an array's later tasks, the descriptor still has the delay of the task before. */
    if (!edit->begin_time || edit->begin_time != recheck->delayed_until)
        recheck->begin_time = edit->begin_time ? edit->begin_time : details->begin_time;
    recheck->delayed_until = now + DELAY_SECONDS;
    details->begin_time = MAX(details->begin_time, recheck->delayed_until);
    if (edit->begin_time)
        edit->begin_time = MAX(edit->begin_time, recheck->delayed_until);
}

void edit_recheck_free(struct edit_recheck *recheck)
{
    arena_free(&recheck->arena);
    verdict_free(&recheck->verdict);
}

int edit_recheck_open(struct job_context *context, const job_record_t *job, bool by_admin)
{
    struct edit_recheck *recheck = &context->plugin->recheck;

    edit_recheck_free(recheck);
    recheck->before = request_copy(context->input.before, &recheck->arena);
    if (!by_admin) {
        recheck->asked = request_copy(&context->job, &recheck->arena);
        verdict_detach(&context->verdict);
    }
    if (recheck->arena.failed || context->verdict.arena.failed)
        return -1;
    if (!by_admin) {
        controller_log_verdict(context->plugin, &context->input, &context->verdict);
        recheck->input = context->input;
        recheck->input.job = &recheck->asked;
        recheck->input.before = &recheck->before;
        recheck->verdict = context->verdict;
        context->verdict.arena = (struct arena){0};
    }
    recheck->job_id = job->job_id;
    recheck->predates_rules = context->input.predates_rules;
    recheck->by_admin = by_admin;
    recheck->is_delayed = false;
    scan_thread_wake(context->plugin->scan_thread);
    return 0;
}

void edit_recheck_delay(struct job_context *context, job_desc_msg_t *edit, job_record_t *job)
{
    struct edit_recheck *recheck = &context->plugin->recheck;
    struct text notes = {0};

    job_record_place(job, &recheck->before, &context->arena);
    if (context->job.max_nodes == UNSET)
        job->details->max_nodes = 0;
    admin_comment_unsteer(job->admin_comment, &notes);
    job_record_set_notes(job, &notes);
    gate_remove(job);
    delay(recheck, edit, job->details, context->input.now);
    recheck->is_delayed = true;
}

/* With no requeue, which would lift it. */
static void hold(job_record_t *record)
{
    error("conduct: JobId=%u is held: an edit that Slurm applied in part left it breaking a rule",
          record->job_id);
    job_hold(record, held_mark);
    record->details->requeue = 0;
}

bool edit_recheck_holds(const job_record_t *job)
{
    return job->priority == 0 && job->state_reason != WAIT_HELD_USER &&
           xstrcmp(job->system_comment, held_mark) == 0;
}

static int open_context(struct job_context *context, struct plugin *plugin, job_record_t *record)
{
    if (job_context_open(context, plugin, EVENT_UPDATE, STAGE_PENDING) < 0)
        return -1;
    context->job = job_context_read_record(context, record);
    return 0;
}

/* Of the other components of a heterogeneous job, an edit changes only the comment they inherit. */
static struct request before_edit(const struct job_context *context, const job_record_t *record)
{
    const struct edit_recheck *recheck = &context->plugin->recheck;
    struct request before = context->job;

    if (record->job_id == recheck->job_id)
        return recheck->before;
    before.comment = recheck->before.comment;
    before.tags = recheck->before.tags;
    return before;
}

static bool is_cut_down(const struct job_context *context)
{
    const struct verdict *verdict = &context->verdict;

    return !verdict->accepted || verdict->job.max_nodes != context->job.max_nodes;
}

/* A job that cannot be judged is held too, or want of memory would be a way round the rules. */
static void judge_again(struct plugin *plugin, job_record_t *record, bool has_time)
{
    const bool by_admin = plugin->recheck.by_admin;
    struct job_context context;
    struct request before;
    bool judged = false;

    if (open_context(&context, plugin, record) == 0 && has_time) {
        before = before_edit(&context, record);
        context.assumption = ASSUMPTION_BEHIND_OWN_JOBS;
        context.input.before = &before;
        context.input.predates_rules = plugin->recheck.predates_rules;
        judged = job_context_judge(&context) == 0;
    }
    const bool stands = by_admin || (judged && context.verdict.accepted);
    if (judged) {
        if (stands)
            job_context_report_failures(&context);
        else
            job_context_publish(&context);
        if (by_admin && is_cut_down(&context))
            job_note_set(&record->admin_comment, NOTE_ANY_SIZE, "yes");
        /* Unless it predates the rules, and even if it is held: an admin may release it. */
        if (context.verdict.changes || job_is_tracked(record))
            job_review_carry_out(&context, record);
    }
    if (!stands)
        hold(record);
    job_context_close(&context);
}

/* The others go by their leader's comment if they have none, and may now fit the limit. */
static void recheck_other_parts(struct plugin *plugin, job_record_t *edited)
{
    const bool has_new_comment = edited->het_job_offset == 0 &&
                                 xstrcmp(edited->comment, plugin->recheck.before.comment) != 0;

    for (job_record_t *part = job_leader(edited); part; part = job_next_part(part)) {
        if (part == edited || !IS_JOB_PENDING(part))
            continue;
        if (has_new_comment && !part->comment)
            judge_again(plugin, part, !job_context_is_overtime(plugin));
        else if (job_is_held_for_size(part) && !job_context_is_overtime(plugin))
            job_review(plugin, part, ASSUMPTION_BEHIND_OWN_JOBS, NULL);
    }
}

static void end_delay(const struct edit_recheck *recheck, job_record_t *record)
{
    if (record->details->begin_time == recheck->delayed_until)
        record->details->begin_time = recheck->begin_time;
    if (record->state_reason == WAIT_TIME && record->details->begin_time <= time(NULL))
        record->state_reason = WAIT_NO_REASON;
    last_job_update = time(NULL);
    queue_job_scheduler();
}

static bool has_new_tres(const char *asked, const char *before)
{
    struct slice rest = slice_of(asked);
    struct tres entry, old;

    while (tres_next(&rest, &entry)) {
        struct slice olds = slice_of(before);
        bool found = entry.count == 0;

        while (!found && tres_next(&olds, &old))
            found = slice_equals(entry.name, old.name) && slice_equals(entry.type, old.type) &&
                    entry.count == old.count;
        if (!found)
            return true;
    }
    return false;
}

/* Slurm tells no plugin how an edit ended. It refused one that asked for a change and made none. */
static bool was_refused(const struct edit_recheck *recheck, const struct request *after)
{
    const struct request *before = &recheck->before, *asked = &recheck->asked;
    bool asks_change = false;

    for (const struct field *field = request_fields; field < request_fields + request_field_count;
         field++) {
        if (!field_equal(field, before, after))
            return false;
        if (!strncmp(field->name, "tres_", 5))
            asks_change |= has_new_tres(field_text(field, asked), field_text(field, before));
        else if (strcmp(field->name, "dependency") != 0 && strcmp(field->name, "deferred") != 0)
            asks_change |= !field_equal(field, before, asked); /* a dependency may be met at once */
    }
    return asks_change;
}

static void check_applied(struct plugin *plugin, job_record_t *record)
{
    struct edit_recheck *recheck = &plugin->recheck;
    struct job_context context;

    if (open_context(&context, plugin, record) == 0 && was_refused(recheck, &context.job))
        verdict_overrule(&recheck->verdict, "Slurm refused the edit.");
    job_context_close(&context);
}

void edit_recheck_close(struct plugin *plugin)
{
    struct edit_recheck *recheck = &plugin->recheck;
    job_record_t *record = recheck->job_id ? find_job_record(recheck->job_id) : NULL;
    const bool waits = record && record->details && IS_JOB_PENDING(record) && recheck->is_delayed;

    if (waits)
        end_delay(recheck, record);
    if (recheck->job_id && !recheck->by_admin) {
        if (record && record->details)
            check_applied(plugin, record);
        recorder_decision(plugin->recorder, &recheck->input, &recheck->verdict);
    }
    if (waits) {
        job_record_t *leader = job_leader(record);

        judge_again(plugin, record, true);
        recheck_other_parts(plugin, record);
        queue_await_turn(plugin, leader, time(NULL));
        /* Requeued and still dying, it took one charge and will give back the new one. */
        if (IS_JOB_COMPLETING(leader))
            job_scan_recount(plugin, time(NULL));
    }
    recheck->job_id = 0;
}

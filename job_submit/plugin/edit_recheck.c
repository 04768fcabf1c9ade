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

/* The bar is a begin time, so that it lifts by itself if the controller stops before we do it. */
#define BAR_SECONDS 30

static const char held_mark[] = "conduct: an edit left it breaking a rule";

/* Keeps the job from starting, even if the edit sets a begin time of its own. */
static void bar(struct unsettled *unsettled, job_desc_msg_t *edit, job_details_t *details,
                time_t now)
{
    /* For an array's later tasks, the descriptor still has the bar of the task before. */
    if (!edit->begin_time || edit->begin_time != unsettled->barred_until)
        unsettled->begin_time = edit->begin_time ? edit->begin_time : details->begin_time;
    unsettled->barred_until = now + BAR_SECONDS;
    details->begin_time = MAX(details->begin_time, unsettled->barred_until);
    if (edit->begin_time)
        edit->begin_time = MAX(edit->begin_time, unsettled->barred_until);
}

void settlement_free(struct unsettled *unsettled)
{
    arena_free(&unsettled->arena);
    verdict_free(&unsettled->verdict);
}

int settlement_open(struct hearing *hearing, const job_record_t *job, bool by_admin)
{
    struct unsettled *unsettled = &hearing->plugin->unsettled;

    settlement_free(unsettled);
    unsettled->before = request_copy(hearing->inquiry.before, &unsettled->arena);
    if (!by_admin) {
        unsettled->asked = request_copy(&hearing->job, &unsettled->arena);
        verdict_detach(&hearing->verdict);
    }
    if (unsettled->arena.failed || hearing->verdict.arena.failed)
        return -1;
    if (!by_admin) {
        logbook_verdict(hearing->plugin, &hearing->inquiry, &hearing->verdict);
        unsettled->inquiry = hearing->inquiry;
        unsettled->inquiry.job = &unsettled->asked;
        unsettled->inquiry.before = &unsettled->before;
        unsettled->verdict = hearing->verdict;
        hearing->verdict.arena = (struct arena){0};
    }
    unsettled->job_id = job->job_id;
    unsettled->predates_rules = hearing->inquiry.predates_rules;
    unsettled->by_admin = by_admin;
    unsettled->is_barred = false;
    watcher_wake(hearing->plugin->watcher);
    return 0;
}

void settlement_bar(struct hearing *hearing, job_desc_msg_t *edit, job_record_t *job)
{
    struct unsettled *unsettled = &hearing->plugin->unsettled;
    struct text notes = {0};

    job_record_place(job, &unsettled->before, &hearing->arena);
    if (hearing->job.max_nodes == UNSET)
        job->details->max_nodes = 0;
    annotation_unsteer(job->admin_comment, &notes);
    job_record_set_notes(job, &notes);
    gate_remove(job);
    bar(unsettled, edit, job->details, hearing->inquiry.now);
    unsettled->is_barred = true;
}

/* With no requeue, which would lift it. */
static void hold(job_record_t *record)
{
    error("conduct: JobId=%u is held: an edit that Slurm applied in part left it breaking a rule",
          record->job_id);
    job_hold(record, held_mark);
    record->details->requeue = 0;
}

bool settlement_holds(const job_record_t *job)
{
    return job->priority == 0 && job->state_reason != WAIT_HELD_USER &&
           xstrcmp(job->system_comment, held_mark) == 0;
}

static int open_hearing(struct hearing *hearing, struct plugin *plugin, job_record_t *record)
{
    if (hearing_open(hearing, plugin, EVENT_UPDATE, STAGE_PENDING) < 0)
        return -1;
    hearing->job = hearing_read_record(hearing, record);
    return 0;
}

/* Of the other components of a heterogeneous job, an edit changes only the comment they inherit. */
static struct request before_edit(const struct hearing *hearing, const job_record_t *record)
{
    const struct unsettled *unsettled = &hearing->plugin->unsettled;
    struct request before = hearing->job;

    if (record->job_id == unsettled->job_id)
        return unsettled->before;
    before.comment = unsettled->before.comment;
    before.tags = unsettled->before.tags;
    return before;
}

static bool is_cut_down(const struct hearing *hearing)
{
    const struct verdict *verdict = &hearing->verdict;

    return !verdict->accepted || verdict->job.max_nodes != hearing->job.max_nodes;
}

/* A job that cannot be judged is held too, or want of memory would be a way round the rules. */
static void settle(struct plugin *plugin, job_record_t *record, bool has_time)
{
    const bool by_admin = plugin->unsettled.by_admin;
    struct hearing hearing;
    struct request before;
    bool judged = false;

    if (open_hearing(&hearing, plugin, record) == 0 && has_time) {
        before = before_edit(&hearing, record);
        hearing.outlook = OUTLOOK_BEHIND_OWN_JOBS;
        hearing.inquiry.before = &before;
        hearing.inquiry.predates_rules = plugin->unsettled.predates_rules;
        judged = hearing_judge(&hearing) == 0;
    }
    const bool stands = by_admin || (judged && hearing.verdict.accepted);
    if (judged) {
        if (stands)
            hearing_report_failures(&hearing);
        else
            hearing_publish(&hearing);
        if (by_admin && is_cut_down(&hearing))
            job_note_set(&record->admin_comment, NOTE_ANY_SIZE, "yes");
        if (hearing.verdict.changes || job_is_tracked(record)) /* else it predates the rules */
            job_review_carry_out(&hearing,
                                 record); /* even if it is held: an admin may release it */
    }
    if (!stands)
        hold(record);
    hearing_close(&hearing);
}

/* The others go by their leader's comment if they have none, and may now fit the limit. */
static void settle_other_parts(struct plugin *plugin, job_record_t *edited)
{
    const bool has_new_comment = edited->het_job_offset == 0 &&
                                 xstrcmp(edited->comment, plugin->unsettled.before.comment) != 0;

    for (job_record_t *part = job_leader(edited); part; part = job_next_part(part)) {
        if (part == edited || !IS_JOB_PENDING(part))
            continue;
        if (has_new_comment && !part->comment)
            settle(plugin, part, !hearing_is_overtime(plugin));
        else if (job_is_held_for_size(part) && !hearing_is_overtime(plugin))
            job_review(plugin, part, OUTLOOK_BEHIND_OWN_JOBS, NULL);
    }
}

static void lift_bar(const struct unsettled *unsettled, job_record_t *record)
{
    if (record->details->begin_time == unsettled->barred_until)
        record->details->begin_time = unsettled->begin_time;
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
static bool was_refused(const struct unsettled *unsettled, const struct request *after)
{
    const struct request *before = &unsettled->before, *asked = &unsettled->asked;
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
    struct unsettled *unsettled = &plugin->unsettled;
    struct hearing hearing;

    if (open_hearing(&hearing, plugin, record) == 0 && was_refused(unsettled, &hearing.job))
        verdict_overrule(&unsettled->verdict, "Slurm refused the edit.");
    hearing_close(&hearing);
}

void settlement_close(struct plugin *plugin)
{
    struct unsettled *unsettled = &plugin->unsettled;
    job_record_t *record = unsettled->job_id ? find_job_record(unsettled->job_id) : NULL;
    const bool waits = record && record->details && IS_JOB_PENDING(record) && unsettled->is_barred;

    if (waits)
        lift_bar(unsettled, record);
    if (unsettled->job_id && !unsettled->by_admin) {
        if (record && record->details)
            check_applied(plugin, record);
        recorder_decision(plugin->recorder, &unsettled->inquiry, &unsettled->verdict);
    }
    if (waits) {
        job_record_t *leader = job_leader(record);

        settle(plugin, record, true);
        settle_other_parts(plugin, record);
        queue_await_turn(plugin, leader, time(NULL));
        /* Requeued and still dying, it took one charge and will give back the new one. */
        if (IS_JOB_COMPLETING(leader))
            survey_recount(plugin, time(NULL));
    }
    unsettled->job_id = 0;
}

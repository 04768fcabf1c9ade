#include "job_submit/adapter/controller/settlement.h"

#include "job_submit/adapter/controller/hearing.h"
#include "job_submit/adapter/controller/job_record.h"
#include "job_submit/adapter/controller/plugin.h"
#include "job_submit/adapter/controller/survey.h"
#include "job_submit/adapter/controller/watcher.h"
#include "job_submit/engine/annotation.h"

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

int settlement_open(struct hearing *hearing, job_desc_msg_t *edit, job_record_t *job, bool by_admin)
{
    struct unsettled *unsettled = &hearing->plugin->unsettled;
    struct text notes = {0};

    arena_free(&unsettled->arena);
    unsettled->before = request_copy(hearing->inquiry.before, &unsettled->arena);
    if (unsettled->arena.failed)
        return -1;
    unsettled->job_id = job->job_id;
    unsettled->predates_rules = hearing->inquiry.predates_rules;
    unsettled->by_admin = by_admin;

    job_record_place(job, &unsettled->before, &hearing->arena);
    if (hearing->job.max_nodes == UNSET)
        job->details->max_nodes = 0;
    annotation_unsteer(job->admin_comment, &notes);
    job_record_set_notes(job, &notes);
    bar(unsettled, edit, job->details, hearing->inquiry.now);
    watcher_wake(hearing->plugin->watcher);
    return 0;
}

/* It frees texts of the record, which the hearing's requests borrow. */
static void carry_out(struct hearing *hearing, job_record_t *record)
{
    const struct verdict *verdict = &hearing->verdict;
    job_record_t *leader = job_leader(record);
    const char *own = leader == record ? verdict->job.licenses
                                       : seat_removed(*LICENSE_REQUEST(leader), &hearing->arena);
    const char *licenses =
        hearing_licenses(hearing, own, seat_charge(&verdict->job, verdict->gpus));
    struct text notes = {0};

    annotation_write(record->admin_comment, verdict, licenses != own, &notes);
    if (hearing->arena.failed) {
        text_free(&notes);
        return;
    }
    if (verdict->job.card)
        claims_add(&hearing->plugin->claims, &verdict->job, verdict->gpus, hearing->inquiry.now);
    if (verdict->gpus > 0)
        record->bit_flags &= ~UNSAFE_WITH_GPUS_FLAG;
    job_record_place(record, &verdict->job, &hearing->arena);
    if (xstrcmp(*LICENSE_REQUEST(leader), licenses) != 0)
        job_record_set_licenses(leader, licenses);
    job_record_set_notes(record, &notes);
}

/* As an admin would, and with no requeue, which would lift it. Its owner can still cancel it. */
static void hold(job_record_t *record)
{
    error("conduct: JobId=%u is held: an edit that Slurm applied in part left it breaking a rule",
          record->job_id);
    record->priority = 0;
    record->direct_set_prio = 1;
    record->state_reason = WAIT_HELD;
    record->details->requeue = 0;
    xfree(record->state_desc);
    replace_text(&record->system_comment, held_mark);
}

bool settlement_holds(const job_record_t *job)
{
    return job->priority == 0 && job->state_reason != WAIT_HELD_USER &&
           xstrcmp(job->system_comment, held_mark) == 0;
}

static int open_hearing(struct hearing *hearing, struct plugin *plugin, enum event event,
                        job_record_t *record)
{
    if (hearing_open(hearing, plugin, event, STAGE_PENDING) < 0)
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

/* A job that cannot be judged is held too, or want of memory would be a way round the rules. */
static void settle(struct plugin *plugin, job_record_t *record)
{
    const bool by_admin = plugin->unsettled.by_admin;
    struct hearing hearing;
    struct request before;
    bool judged = false;

    if (open_hearing(&hearing, plugin, EVENT_UPDATE, record) == 0) {
        before = before_edit(&hearing, record);
        hearing.inquiry.before = &before;
        hearing.inquiry.predates_rules = plugin->unsettled.predates_rules;
        judged = hearing_judge(&hearing) == 0;
    }
    const bool stands = by_admin || (judged && hearing.verdict.accepted);
    if (judged) {
        if (!stands)
            hearing_publish(&hearing);
        if (by_admin && hearing.job.max_nodes != UNSET) /* no rule narrows an admin's count */
            hearing.verdict.job.max_nodes = hearing.job.max_nodes;
        carry_out(&hearing, record); /* even if it is held, for an admin may release it */
    }
    if (!stands)
        hold(record);
    hearing_close(&hearing);
}

/* The components that have no comment of their own, and so go by their leader's. */
static void settle_heirs(struct plugin *plugin, const job_record_t *leader)
{
    for (uint32_t offset = 1; offset < (uint32_t)list_count(leader->het_job_list); offset++) {
        job_record_t *heir = find_job_record(leader->job_id + offset);

        if (heir && heir->het_job_id == leader->job_id && heir->details && IS_JOB_PENDING(heir) &&
            !heir->comment)
            settle(plugin, heir);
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

void settlement_close(struct plugin *plugin)
{
    struct unsettled *unsettled = &plugin->unsettled;
    job_record_t *record = unsettled->job_id ? find_job_record(unsettled->job_id) : NULL;

    if (record && record->details && IS_JOB_PENDING(record)) {
        lift_bar(unsettled, record);
        settle(plugin, record);
        if (record->het_job_list && xstrcmp(record->comment, unsettled->before.comment) != 0)
            settle_heirs(plugin, record);
        /* Requeued and still dying, it took one charge and will give back the new one. */
        if (IS_JOB_COMPLETING(job_leader(record)))
            survey_recount(plugin, time(NULL));
    }
    unsettled->job_id = 0;
}

void settlement_steer_again(struct plugin *plugin, uint32_t job_id)
{
    job_record_t *record = find_job_record(job_id);
    struct hearing hearing;

    if (!record || !record->details || !job_waits_for_nodes(record))
        return;
    if (open_hearing(&hearing, plugin, EVENT_WAIT, record) == 0) {
        const struct slice card = annotation_value(record->admin_comment, "card");

        hearing.inquiry.before = &hearing.job;
        hearing.inquiry.waited_for = card.start ? arena_slice(&hearing.arena, card) : NULL;
        if (hearing_judge(&hearing) == 0 && hearing.verdict.accepted &&
            !verdict_has(&hearing.verdict, NULL, OUTCOME_FAILED) &&
            xstrcmp(hearing.verdict.job.card, hearing.inquiry.waited_for) != 0) {
            carry_out(&hearing, record);
            queue_job_scheduler();
        }
    }
    hearing_close(&hearing);
}

#include "job_submit/adapter/controller/edit.h"

#include "job_submit/adapter/controller/descriptor_write.h"
#include "job_submit/adapter/controller/hearing.h"
#include "job_submit/adapter/controller/job_record.h"
#include "job_submit/adapter/controller/logbook.h"
#include "job_submit/adapter/controller/plugin.h"
#include "job_submit/adapter/controller/watcher.h"
#include "job_submit/adapter/descriptor.h"
#include "job_submit/engine/annotation.h"
#include "job_submit/engine/message.h"
#include "job_submit/facts/placement.h"

/* The bar is a begin time, so that it lifts by itself if the controller stops before we do it. */
#define BAR_SECONDS 30

struct component_sum {
    struct hearing *hearing;
    int64_t gpus;
};

static int add_component(void *item, void *data)
{
    const job_record_t *other = item;
    struct component_sum *sum = data;
    struct hearing *hearing = sum->hearing;
    const struct cluster *cluster = hearing->inquiry.cluster;
    struct placement placement;

    if (other == hearing->record)
        return 0;
    struct request request = job_record_read(other, cluster, hearing->inquiry.now, &hearing->arena);
    request.exclude = other->details ? other->details->exc_nodes : NULL;
    if (placement_init(&placement, &request, cluster, &hearing->arena) == 0)
        sum->gpus +=
            placement_gpus(&placement, hearing->plugin->rulebook->config->count_shared_gpus);
    return 0;
}

static struct request read_job(struct hearing *hearing, job_record_t *record)
{
    const job_record_t *leader = job_leader(record);
    struct request job =
        job_record_read(record, hearing->inquiry.cluster, hearing->inquiry.now, &hearing->arena);
    struct component_sum sum = {hearing, 0};

    hearing->record = record;
    if (leader->het_job_list) {
        list_for_each_ro(leader->het_job_list, add_component, &sum);
        job.gpus_elsewhere = sum.gpus;
        job.comment = job.comment ? job.comment : leader->comment;
    }
    hearing_complete(hearing, &job);
    return job;
}

static struct request as_edited(struct hearing *hearing, const struct request *before,
                                const job_desc_msg_t *descriptor)
{
    struct request job = *before;
    const char **lists[] = {&job.tres_per_job, &job.tres_per_node, &job.tres_per_socket,
                            &job.tres_per_task};
    const char *old[] = {before->tres_per_job, before->tres_per_node, before->tres_per_socket,
                         before->tres_per_task};

    descriptor_read(descriptor, hearing->inquiry.now, &job, &hearing->arena);
    job.array = before->array; /* in an edit, that is ArrayTaskThrottle */
    for (size_t i = 0; EDITS_ADD_GRES && i < COUNT_OF(lists); i++)
        if (*lists[i] && *lists[i] != old[i])
            *lists[i] = arena_join(&hearing->arena, old[i], *lists[i]);
    if (descriptor->partition)
        job.default_partition = 0;
    hearing_complete(hearing, &job);
    return job;
}

static void set_notes(job_record_t *record, struct text *notes)
{
    if (!notes->failed)
        replace_text(&record->admin_comment, notes->length > 0 ? text_string(notes) : NULL);
    text_free(notes);
}

/* Leaves the record as its owner would have it, for the edit to be applied to. */
static void unsteer(struct hearing *hearing, job_record_t *record, const struct request *before)
{
    struct text notes = {0};

    job_record_place(record, before, &hearing->arena);
    annotation_unsteer(record->admin_comment, &notes);
    set_notes(record, &notes);
}

static void bar_from_starting(struct hearing *hearing, job_desc_msg_t *descriptor,
                              job_record_t *record)
{
    struct unsettled *unsettled = &hearing->plugin->unsettled;
    job_details_t *details = record->details;

    unsettled->job_id = record->job_id;
    unsettled->predates_rules = hearing->inquiry.predates_rules;
    unsettled->begin_time = descriptor->begin_time ? descriptor->begin_time : details->begin_time;
    unsettled->barred_until = hearing->inquiry.now + BAR_SECONDS;
    details->begin_time = MAX(details->begin_time, unsettled->barred_until);
    if (descriptor->begin_time)
        descriptor->begin_time = MAX(descriptor->begin_time, unsettled->barred_until);
    watcher_wake(hearing->plugin->watcher);
}

/* Slurm validates most fields itself, so their rewrites go along with the edit. */
static int accept_for_pending(struct hearing *hearing, job_desc_msg_t *descriptor,
                              job_record_t *record)
{
    struct unsettled *unsettled = &hearing->plugin->unsettled;
    struct verdict verdict = hearing->verdict;
    struct text notes = {0};

    arena_free(&unsettled->arena);
    unsettled->before = request_copy(hearing->inquiry.before, &unsettled->arena);
    if (unsettled->arena.failed)
        return logbook_out_of_memory();

    verdict.job.exclude = hearing->job.exclude;
    verdict.job.max_nodes = hearing->job.max_nodes;
    descriptor_write(descriptor, &hearing->job, &verdict.job);
    unsteer(hearing, record, &unsettled->before);

    struct change **link = &verdict.changes;
    while (*link) {
        const struct field *field = field_named((*link)->field);

        if (field && field->writable == STAGE_EDIT)
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
    annotation_write(record->admin_comment, &verdict, false, &notes);
    set_notes(record, &notes);
    bar_from_starting(hearing, descriptor, record);
    return SLURM_SUCCESS;
}

/* All that a user can do to the licences of a running job is to give them back, seat and all. */
static int accept_for_started(struct hearing *hearing, const job_desc_msg_t *descriptor,
                              job_record_t *record, char **message)
{
    struct text notes = {0};

    if (descriptor->licenses && seat_in(record->licenses, NULL) &&
        xstrcmp(descriptor->licenses, record->licenses) != 0) {
        info("conduct: refused an edit of JobId=%u: its licences count its GPUs", record->job_id);
        logbook_say(hearing->plugin,
                    TRANSLATABLE("A running GPU job keeps its licences: they count its GPUs."),
                    message);
        return ESLURM_ACCESS_DENIED;
    }
    if (hearing->verdict.exception) {
        annotation_waive(record->admin_comment, &hearing->verdict, &notes);
        set_notes(record, &notes);
    }
    return SLURM_SUCCESS;
}

static bool moves_job(const job_desc_msg_t *edit)
{
    return edit->partition || edit->reservation || edit->features || edit->req_nodes ||
           edit->exc_nodes || edit->tres_per_job || edit->tres_per_node || edit->tres_per_socket ||
           edit->tres_per_task;
}

static int decide(struct hearing *hearing, job_desc_msg_t *descriptor, job_record_t *record,
                  bool by_admin, char **message)
{
    const struct request before = read_job(hearing, record);

    if (by_admin) { /* who has the last word on where the job runs, too */
        if (IS_JOB_PENDING(record) && moves_job(descriptor))
            unsteer(hearing, record, &before);
        return SLURM_SUCCESS;
    }
    hearing->job = as_edited(hearing, &before, descriptor);
    if (!descriptor->licenses && !moves_job(descriptor) && request_equal(&before, &hearing->job))
        return SLURM_SUCCESS;

    hearing->inquiry.before = &before;
    hearing->inquiry.predates_rules =
        !annotation_exists(record->admin_comment) && !seat_in(job_leader(record)->licenses, NULL);
    if (hearing_judge(hearing) < 0)
        return logbook_out_of_memory();
    hearing_publish(hearing);

    int result = logbook_answer(hearing->plugin, &hearing->verdict, message);
    if (result == SLURM_SUCCESS)
        result = hearing_check_licenses(hearing, hearing->job.licenses, descriptor->tres_per_task,
                                        message);
    if (result != SLURM_SUCCESS)
        return result;
    return IS_JOB_PENDING(record) ? accept_for_pending(hearing, descriptor, record)
                                  : accept_for_started(hearing, descriptor, record, message);
}

int edit_judge(struct plugin *plugin, job_desc_msg_t *descriptor, job_record_t *job, uid_t editor,
               char **message)
{
    const bool is_operator = validate_operator(editor);
    const enum stage stage = IS_JOB_PENDING(job) ? STAGE_EDIT : STAGE_STARTED;
    struct hearing hearing;

    /* Slurm asks who may edit the job only after the hook, which by then would have changed it. */
    if (!is_operator && editor != job->user_id && !is_coordinator(editor, job->account))
        return ESLURM_USER_ID_MISSING;
    descriptor->bitflags &= ~DROP_LICENSES_FLAGS;
    edit_settle(plugin);
    if (!job->details)
        return SLURM_SUCCESS;

    const int result =
        hearing_open(&hearing, plugin, EVENT_UPDATE, stage) < 0
            ? logbook_out_of_memory()
            : decide(&hearing, descriptor, job,
                     is_operator && !plugin->rulebook->config->judge_admins, message);
    hearing_close(&hearing);
    return result;
}

/* Steers, charges and annotates a pending job as the verdict says. */
static void carry_out(struct hearing *hearing, job_record_t *record)
{
    const struct verdict *verdict = &hearing->verdict;
    job_record_t *leader = job_leader(record);
    const char *own = leader == record ? verdict->job.licenses
                                       : seat_removed(*LICENSE_REQUEST(leader), &hearing->arena);
    const char *licenses =
        hearing_licenses(hearing, own, seat_charge(&verdict->job, verdict->gpus));
    struct text notes = {0};

    if (hearing->arena.failed)
        return;
    if (verdict->job.card)
        claims_add(&hearing->plugin->claims, &verdict->job, verdict->gpus, hearing->inquiry.now);
    if (verdict->gpus > 0)
        record->bit_flags &= ~UNSAFE_WITH_GPUS_FLAG;
    job_record_place(record, &verdict->job, &hearing->arena);
    if (xstrcmp(*LICENSE_REQUEST(leader), licenses) != 0)
        job_record_set_licenses(leader, licenses);
    annotation_write(record->admin_comment, verdict, licenses != own, &notes);
    set_notes(record, &notes);
}

/* Only an admin can release it. Its owner can still cancel it, and submit it again. */
static void hold(job_record_t *record)
{
    error("conduct: JobId=%u is held: Slurm applied only part of an edit, and left it breaking a "
          "rule",
          record->job_id);
    record->priority = 0;
    record->direct_set_prio = 1;
    record->state_reason = WAIT_HELD;
    xfree(record->state_desc);
    replace_text(&record->system_comment, "conduct: a half-applied edit left it breaking a rule");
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

static bool judge_record(struct hearing *hearing, struct plugin *plugin, job_record_t *record,
                         const struct unsettled *unsettled)
{
    if (hearing_open(hearing, plugin, unsettled ? EVENT_UPDATE : EVENT_WAIT, STAGE_PENDING) < 0)
        return false;

    const struct slice card = annotation_value(record->admin_comment, "card");
    hearing->job = read_job(hearing, record);
    hearing->inquiry.before = unsettled ? &unsettled->before : &hearing->job;
    hearing->inquiry.predates_rules = unsettled && unsettled->predates_rules;
    hearing->inquiry.waited_for = card.start ? arena_slice(&hearing->arena, card) : NULL;
    return hearing_judge(hearing) == 0;
}

void edit_settle(struct plugin *plugin)
{
    struct unsettled *unsettled = &plugin->unsettled;
    job_record_t *record = unsettled->job_id ? find_job_record(unsettled->job_id) : NULL;
    struct hearing hearing;

    unsettled->job_id = 0;
    if (!record || !record->details || !IS_JOB_PENDING(record))
        return;
    lift_bar(unsettled, record);
    const bool judged = judge_record(&hearing, plugin, record, unsettled);
    if (judged)
        carry_out(&hearing, record);
    if (judged && !hearing.verdict.accepted)
        hearing_publish(&hearing);
    if (!judged || !hearing.verdict.accepted)
        hold(record);
    hearing_close(&hearing);
}

void edit_steer_again(struct plugin *plugin, uint32_t job_id)
{
    job_record_t *record = find_job_record(job_id);
    struct hearing hearing;

    if (!record || !record->details || !job_waits_for_nodes(record))
        return;
    if (judge_record(&hearing, plugin, record, NULL) && hearing.verdict.accepted &&
        !verdict_has(&hearing.verdict, NULL, OUTCOME_FAILED) &&
        xstrcmp(hearing.verdict.job.card, hearing.inquiry.waited_for) != 0) {
        carry_out(&hearing, record);
        queue_job_scheduler();
    }
    hearing_close(&hearing);
}

#include "job_submit/adapter/controller/edit.h"

#include "job_submit/adapter/controller/descriptor_write.h"
#include "job_submit/adapter/controller/hearing.h"
#include "job_submit/adapter/controller/job_record.h"
#include "job_submit/adapter/controller/logbook.h"
#include "job_submit/adapter/descriptor.h"
#include "job_submit/engine/annotation.h"
#include "job_submit/engine/message.h"

/* A node count that a rule narrowed was right only for the tasks that the job had then. */
static bool reopens_node_count(const job_record_t *record, const job_desc_msg_t *edit)
{
    const struct slice noted = annotation_value(record->admin_comment, "max_nodes");

    return noted.start && strtoul(noted.start, NULL, 10) == record->details->max_nodes &&
           IS_JOB_PENDING(record) && edit->max_nodes == NO_VAL &&
           (edit->min_nodes != NO_VAL || edit->num_tasks != NO_VAL || edit->min_cpus != NO_VAL ||
            edit->cpus_per_task != NO_VAL16 || edit->pn_min_memory != NO_VAL64 || edit->req_nodes);
}

/* The job as it would be if Slurm applied the whole edit. */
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
    if (reopens_node_count(hearing->record, descriptor))
        job.max_nodes = UNSET;
    if (descriptor->partition)
        job.default_partition = 0;
    hearing_complete(hearing, &job);
    return job;
}

/* Unlinks the changes that are left to the settlement, and gives the rest. */
static struct change *changes_for_edit(struct change *changes)
{
    for (struct change **link = &changes; *link;) {
        const struct field *field = field_named((*link)->field);

        if (field && field->writable == STAGE_EDIT)
            link = &(*link)->next;
        else
            *link = (*link)->next;
    }
    return changes;
}

/*
 * Slurm validates most fields itself, so their rewrites go along with the edit. The nodes, the card
 * and the licences are left to the settlement.
 */
static void rewrite_edit(struct hearing *hearing, job_desc_msg_t *descriptor, job_record_t *record)
{
    struct verdict verdict = hearing->verdict;
    struct text notes = {0};

    verdict.changes = changes_for_edit(verdict.changes);
    annotation_write(record->admin_comment, &verdict, false, &notes);
    job_record_set_notes(record, &notes);

    verdict.job.exclude = hearing->job.exclude;
    verdict.job.max_nodes = hearing->job.max_nodes;
    descriptor_write(descriptor, &hearing->job, &verdict.job);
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
        job_record_set_notes(record, &notes);
    }
    return SLURM_SUCCESS;
}

/* Such an edit can undo our steering, even where it leaves the owner's request as it was. */
static bool moves_job(const job_desc_msg_t *edit)
{
    return edit->partition || edit->reservation || edit->features || edit->req_nodes ||
           edit->exc_nodes || edit->tres_per_job || edit->tres_per_node || edit->tres_per_socket ||
           edit->tres_per_task;
}

/*
 * An admin's edit is not judged. The job is steered and charged as it then is, though, unless the
 * admin has set its licences and left it where it was.
 */
static int let_pass(struct hearing *hearing, job_desc_msg_t *descriptor, job_record_t *record)
{
    if (IS_JOB_PENDING(record) && (!descriptor->licenses || moves_job(descriptor)) &&
        settlement_open(hearing, descriptor, record, true) < 0)
        return logbook_out_of_memory();
    return SLURM_SUCCESS;
}

static int decide(struct hearing *hearing, job_desc_msg_t *descriptor, job_record_t *record,
                  char **message)
{
    if (hearing_judge(hearing) < 0)
        return logbook_out_of_memory();
    hearing_publish(hearing);

    int result = logbook_answer(hearing->plugin, &hearing->verdict, message);
    if (result == SLURM_SUCCESS)
        result = hearing_check_licenses(hearing, hearing->job.licenses, descriptor->tres_per_task,
                                        message);
    if (result != SLURM_SUCCESS)
        return result;
    if (!IS_JOB_PENDING(record))
        return accept_for_started(hearing, descriptor, record, message);
    if (settlement_open(hearing, descriptor, record, false) < 0)
        return logbook_out_of_memory();
    rewrite_edit(hearing, descriptor, record);
    return SLURM_SUCCESS;
}

static int hear(struct hearing *hearing, job_desc_msg_t *descriptor, job_record_t *record,
                bool by_admin, char **message)
{
    const struct request before = hearing_read_record(hearing, record);

    hearing->job = as_edited(hearing, &before, descriptor);
    if (!descriptor->licenses && !moves_job(descriptor) && request_equal(&before, &hearing->job))
        return SLURM_SUCCESS; /* it changes nothing that a rule reads */

    hearing->inquiry.before = &before;
    hearing->inquiry.predates_rules =
        !annotation_exists(record->admin_comment) && !seat_in(job_leader(record)->licenses, NULL);
    const int result = by_admin ? let_pass(hearing, descriptor, record)
                                : decide(hearing, descriptor, record, message);
    hearing->inquiry.before = NULL;
    if (result == SLURM_SUCCESS && hearing->job.tags != before.tags) {
        struct text notes = {0};

        annotation_keep_tags(record->admin_comment, hearing->job.tags, &notes);
        notes.failed |= hearing->arena.failed;
        job_record_set_notes(record, &notes);
    }
    return result;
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
    settlement_close(plugin);
    if (!is_operator && settlement_holds(job))
        return ESLURM_ACCESS_DENIED;
    if (!job->details)
        return SLURM_SUCCESS;

    const bool by_admin = is_operator && !plugin->rulebook->config->judge_admins;
    const int result = hearing_open(&hearing, plugin, EVENT_UPDATE, stage) < 0
                           ? logbook_out_of_memory()
                           : hear(&hearing, descriptor, job, by_admin, message);
    hearing_close(&hearing);
    return result;
}

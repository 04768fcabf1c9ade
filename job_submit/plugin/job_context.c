#include "job_submit/plugin/job_context.h"

#include "job_submit/engine/admin_comment.h"
#include "job_submit/engine/message.h"
#include "job_submit/engine/name_dependence.h"
#include "job_submit/model/placement.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/job_scan.h"
#include "job_submit/plugin/live_controller.h"
#include "job_submit/plugin/plugin.h"

#define MOST_ALTERNATES 8 /* partitions may name each other in a ring */
#define COMPLAINT_SECONDS 60
#define SLOW_MS 5
#define SLOW_BUDGETS                                                                               \
    10 /* how many of time_budget one request's slow judgements may take in all                    \
        */

int hearing_open(struct hearing *hearing, struct plugin *plugin, enum event event, enum stage stage)
{
    const time_t now = time(NULL);

    if (layout_in_doubt(&plugin->layout) || !plugin->surveyed)
        survey_refresh(plugin, now);
    claims_update(&plugin->claims, now);

    hearing->plugin = plugin;
    hearing->record = NULL;
    hearing->outlook = OUTLOOK_NEW_JOB;
    hearing->arena = hearing->verdict.arena = (struct arena){0};
    hearing->inquiry = (struct inquiry){
        .event = event,
        .stage = stage,
        .job = &hearing->job,
        .cluster = plugin->layout.cluster,
        .live = live_facts(hearing),
        .now = now,
    };
    return plugin->layout.cluster ? 0 : -1;
}

/* A partition that takes no jobs passes them on. */
static const char *final_partition(const char *name)
{
    const part_record_t *part = find_part_record((char *)name);

    for (int i = 0; i < MOST_ALTERNATES && part && part->alternate; i++) {
        if (part->state_up & PARTITION_SUBMIT)
            break;
        name = part->alternate;
        part = find_part_record(part->alternate);
    }
    return name;
}

static void follow_alternates(struct request *job, struct arena *arena)
{
    struct slice rest = slice_of(job->partitions);
    struct slice item;
    const char *names = NULL;

    if (rest.length > KIB) /* the engine will refuse it */
        return;
    while (slice_next(&rest, ",", &item)) {
        const char *name = arena_slice(arena, item);

        if (!name)
            break;
        names = arena_join(arena, names, final_partition(name));
    }
    job->partitions = names;
}

static void complete_partitions(struct request *job, struct arena *arena)
{
    const slurmctld_resv_t *reservation =
        job->reservation ? find_resv_name((char *)job->reservation) : NULL;
    const part_record_t *fallback =
        reservation && reservation->part_ptr ? reservation->part_ptr : default_part_loc;
    const uint64_t unconfined = RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES | RESERVE_FLAG_REPLACE |
                                RESERVE_FLAG_REPLACE_DOWN;

    job->reserved_nodes =
        reservation && !(reservation->flags & unconfined) ? reservation->node_list : NULL;
    if (!job->partitions && fallback) {
        job->partitions = fallback->name;
        job->default_partition = 1;
    }
    follow_alternates(job, arena);
}

/* Its DefaultQOS, else its only QOS, else the cluster's default. */
static const char *default_qos(slurmdb_assoc_rec_t *association)
{
    slurmdb_qos_rec_t qos = {0};

    assoc_mgr_get_default_qos_info(association, &qos);
    return qos.id ? slurmdb_qos_str(assoc_mgr_qos_list, qos.id) : qos.name;
}

/* From the controller's copy of the database. */
static void complete_association(struct request *job, struct arena *arena)
{
    assoc_mgr_lock_t locks = {.assoc = READ_LOCK, .qos = READ_LOCK, .user = READ_LOCK};
    slurmdb_assoc_rec_t wanted = {.uid = (uint32_t)job->uid, .acct = (char *)job->account};
    slurmdb_assoc_rec_t *found = NULL;

    assoc_mgr_lock(&locks);
    wanted.partition = (char *)job->partitions;
    if (assoc_mgr_assoc_list && assoc_mgr_qos_list)
        assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &found, true);
    if (found && !job->account)
        job->account = arena_string(arena, found->acct);
    if (found && !job->qos)
        job->qos = arena_string(arena, default_qos(found));
    assoc_mgr_unlock(&locks);
}

void hearing_complete(struct hearing *hearing, struct request *job)
{
    struct identities *identities = hearing->plugin->identities;

    /* Only a new request is worth a short wait. A job that exists is judged again when they come.
     */
    hearing->has_names =
        hearing->inquiry.stage == STAGE_PENDING || hearing->outlook != OUTLOOK_NEW_JOB
            ? identities_fill_now(identities, job, &hearing->arena)
            : identities_fill(identities, job, &hearing->arena);
    complete_partitions(job, &hearing->arena);
    if ((!job->account || !job->qos) && slurm_with_slurmdbd())
        complete_association(job, &hearing->arena);
}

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

struct request hearing_read_record(struct hearing *hearing, job_record_t *record)
{
    const job_record_t *leader = job_leader(record);
    struct request job =
        job_record_read(record, hearing->inquiry.cluster, hearing->inquiry.now, &hearing->arena);
    struct component_sum sum = {hearing, 0};

    hearing->record = record;
    if (leader->het_job_list) {
        list_for_each_ro(leader->het_job_list, add_component, &sum);
        job.gpus_elsewhere = sum.gpus;
        if (!job.comment)
            job.tags = annotation_tags(leader->admin_comment, &hearing->arena);
        job.comment = job.comment ? job.comment : leader->comment;
    }
    hearing_complete(hearing, &job);
    return job;
}

int hearing_judge(struct hearing *hearing)
{
    const struct deadline started = deadline_in(0);

    if (hearing->arena.failed)
        return -1;
    const int result = judge(hearing->plugin->rulebook, &hearing->inquiry, &hearing->verdict);
    const int64_t took = deadline_in(0).at_ms - started.at_ms;
    hearing->plugin->judging.slow_ms += took >= SLOW_MS ? took : 0;
    return result;
}

bool hearing_is_overtime(const struct plugin *plugin)
{
    return plugin->judging.slow_ms > SLOW_BUDGETS * plugin->rulebook->config->time_budget ||
           (plugin->judging.until.at_ms && deadline_left_ms(plugin->judging.until) == 0);
}

bool hearing_awaits_names(struct hearing *hearing)
{
    return !hearing->has_names && verdict_depends_on_names(hearing->plugin->rulebook,
                                                           &hearing->inquiry, &hearing->verdict);
}

void hearing_publish(struct hearing *hearing)
{
    logbook_verdict(hearing->plugin, &hearing->inquiry, &hearing->verdict);
    recorder_decision(hearing->plugin->recorder, &hearing->inquiry, &hearing->verdict);
}

void hearing_report_failures(struct hearing *hearing)
{
    struct inquiry wait = hearing->inquiry;
    struct verdict failures = {0};

    for (const struct finding *each = hearing->verdict.findings; each; each = each->next) {
        const bool failed = each->outcome == OUTCOME_FAILED || each->outcome == OUTCOME_SET_ASIDE;
        struct finding *copy = failed ? arena_array(&hearing->arena, 1, sizeof(*copy)) : NULL;

        if (copy) {
            *copy = *each;
            copy->next = failures.findings;
            failures.findings = copy;
        }
    }
    if (!failures.findings)
        return;
    wait.event = EVENT_WAIT;
    logbook_verdict(hearing->plugin, &wait, &failures);
    recorder_decision(hearing->plugin->recorder, &wait, &failures);
}

int64_t hearing_lend_seat(struct plugin *plugin, uid_t uid, time_t now)
{
    const int64_t seat = seating_lend(&plugin->seating, uid, now);

    if (seat > 0 || now < plugin->quiet_until)
        return seat;

    const char *sentence =
        plugin->seating.count == 0
            ? "The GPU limit holds, but waiting jobs start late and show the reason BeginTime: "
              "slurm.conf lacks the Licenses line that `conduct slurm-conf` prints."
            : "The GPU limit holds, but some people's waiting jobs start late and show the reason "
              "BeginTime: every seat is taken. Raise seats in conduct.conf, and put what `conduct "
              "slurm-conf` prints into slurm.conf.";
    plugin->quiet_until = now + COMPLAINT_SECONDS;
    recorder_trouble(plugin->recorder, TROUBLE_UNCOUNTED, sentence);
    logbook_error(sentence);
    return 0;
}

void hearing_overrule(struct hearing *hearing, const char *english, char **message)
{
    logbook_say(hearing->plugin, english, message);
    verdict_overrule(&hearing->verdict, english);
}

int hearing_check_licenses(struct hearing *hearing, const char *own, const char *per_task,
                           char **message)
{
    const struct charge charge = seat_charge(&hearing->verdict.job, hearing->verdict.gpus);

    if (seat_is_named(per_task))
        verdict_overrule(&hearing->verdict, "It names the licences that count GPUs.");
    else if (charge_is_none(charge) || !xstrchr(own, '|') || hearing->plugin->seating.count == 0)
        return SLURM_SUCCESS;
    else
        hearing_overrule(
            hearing,
            TRANSLATABLE("Licences count a job's GPUs, and Slurm cannot add them to a choice "
                         "such as a|b. Name the one licence that this job should use."),
            message);
    return ESLURM_INVALID_LICENSES;
}

void hearing_close(struct hearing *hearing)
{
    arena_free(&hearing->verdict.arena);
    arena_free(&hearing->arena);
}

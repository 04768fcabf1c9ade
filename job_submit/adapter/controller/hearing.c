#include "job_submit/adapter/controller/hearing.h"

#include "job_submit/adapter/controller/job_record.h"
#include "job_submit/adapter/controller/live.h"
#include "job_submit/adapter/controller/logbook.h"
#include "job_submit/adapter/controller/plugin.h"
#include "job_submit/adapter/controller/survey.h"
#include "job_submit/engine/annotation.h"
#include "job_submit/engine/message.h"
#include "job_submit/facts/placement.h"

#define MOST_ALTERNATES 8 /* partitions may name each other in a ring */
#define COMPLAINT_SECONDS 60

int hearing_open(struct hearing *hearing, struct plugin *plugin, enum event event, enum stage stage)
{
    const time_t now = time(NULL);

    if (layout_in_doubt(&plugin->layout) || !plugin->surveyed)
        survey_refresh(plugin, now);
    claims_update(&plugin->claims, now);

    hearing->plugin = plugin;
    hearing->record = NULL;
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
    identities_fill(hearing->plugin->identities, job, &hearing->arena);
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
    if (hearing->arena.failed)
        return -1;
    return judge(hearing->plugin->rulebook, &hearing->inquiry, &hearing->verdict);
}

void hearing_publish(struct hearing *hearing)
{
    logbook_verdict(hearing->plugin, &hearing->inquiry, &hearing->verdict);
    recorder_decision(hearing->plugin->recorder, &hearing->inquiry, &hearing->verdict);
}

static void complain_of_seats(struct plugin *plugin, time_t now)
{
    const char *sentence =
        plugin->seating.count == 0
            ? "The GPU limit holds for each job, but NOT across a person's jobs: slurm.conf lacks "
              "the Licenses line that `conduct slurm-conf` prints."
            : "The GPU limit is NOT counted across the jobs of people who come now: every seat is "
              "taken. Raise seats in conduct.conf, and put what `conduct slurm-conf` prints into "
              "slurm.conf.";

    recorder_trouble(plugin->recorder, TROUBLE_UNCOUNTED, sentence);
    if (now >= plugin->quiet_until) {
        plugin->quiet_until = now + COMPLAINT_SECONDS;
        logbook_error(sentence);
    }
}

const char *hearing_licenses(struct hearing *hearing, const char *own, struct charge charge)
{
    struct plugin *plugin = hearing->plugin;
    struct text licenses = {0};

    if (charge.quota == 0 && charge.ceiling == 0)
        return own;
    const int64_t seat =
        seating_lend(&plugin->seating, (uid_t)hearing->job.uid, hearing->inquiry.now);
    if (seat == 0) {
        complain_of_seats(plugin, hearing->inquiry.now);
        return own;
    }
    seat_licenses(seat, charge, &licenses);
    return arena_join(&hearing->arena, own, arena_adopt(&hearing->arena, &licenses));
}

int hearing_check_licenses(const struct hearing *hearing, const char *own, const char *per_task,
                           char **message)
{
    const struct charge charge = seat_charge(&hearing->verdict.job, hearing->verdict.gpus);

    if (seat_is_named(per_task))
        return ESLURM_INVALID_LICENSES;
    if (charge.quota + charge.ceiling == 0 || !xstrchr(own, '|') ||
        hearing->plugin->seating.count == 0)
        return SLURM_SUCCESS;
    logbook_say(hearing->plugin,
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

#include "job_submit/plugin/job_context.h"

#include "common/deadline.h"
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
#define SLOW_BUDGETS 10 /* times time_budget, for all of one request's slow judgements */

bool job_context_enforces(const struct plugin *plugin)
{
    return plugin->rulebook->config->mode == MODE_ENFORCE;
}

int job_context_open(struct job_context *context, struct plugin *plugin, enum event event,
                     enum stage stage)
{
    const time_t now = time(NULL);

    if (cluster_cache_may_be_stale(&plugin->cluster_cache) || !plugin->scanned)
        job_scan_refresh(plugin, now);
    gpu_claims_update(&plugin->claims, now);

    context->plugin = plugin;
    context->record = NULL;
    context->opened_ns = monotonic_ns();
    context->assumption = ASSUMPTION_NEW_JOB;
    context->arena = context->verdict.arena = (struct arena){0};
    context->input = (struct eval_input){
        .event = event,
        .stage = stage,
        .job = &context->job,
        .cluster = plugin->cluster_cache.cluster,
        .live = live_controller(context),
        .now = now,
    };
    return plugin->cluster_cache.cluster ? 0 : -1;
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

static void complete_partitions(struct request *job)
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

void job_context_complete(struct job_context *context, struct request *job, bool is_placed_anew)
{
    struct name_cache *name_cache = context->plugin->name_cache;

    /* Only a new request waits a little for names. Any other is judged again when they come. */
    context->has_names =
        context->input.stage == STAGE_PENDING || context->assumption != ASSUMPTION_NEW_JOB
            ? name_cache_fill_now(name_cache, job, &context->arena)
            : name_cache_fill(name_cache, job, &context->arena);
    complete_partitions(job);
    if (is_placed_anew)
        follow_alternates(job, &context->arena);
    if ((!job->account || !job->qos) && slurm_with_slurmdbd())
        complete_association(job, &context->arena);
}

struct component_sum {
    struct job_context *context;
    int64_t gpus;
};

static int add_component(void *item, void *data)
{
    const job_record_t *other = item;
    struct component_sum *sum = data;
    struct job_context *context = sum->context;
    const struct cluster *cluster = context->input.cluster;
    struct placement placement;

    if (other == context->record)
        return 0;
    struct request request = job_record_read(other, cluster, context->input.now, &context->arena);
    request.exclude = other->details ? other->details->exc_nodes : NULL;
    if (placement_init(&placement, &request, cluster, &context->arena) == 0)
        sum->gpus +=
            placement_gpus(&placement, context->plugin->rulebook->config->count_shared_gpus);
    return 0;
}

struct request job_context_read_record(struct job_context *context, job_record_t *record)
{
    const job_record_t *leader = job_leader(record);
    struct request job =
        job_record_read(record, context->input.cluster, context->input.now, &context->arena);
    struct component_sum sum = {context, 0};

    context->record = record;
    if (leader->het_job_list) {
        list_for_each_ro(leader->het_job_list, add_component, &sum);
        job.gpus_elsewhere = sum.gpus;
        if (!job.comment)
            job.tags = admin_comment_tags(leader->admin_comment, &context->arena);
        job.comment = job.comment ? job.comment : leader->comment;
    }
    job_context_complete(context, &job, false);
    return job;
}

int job_context_judge(struct job_context *context)
{
    const struct deadline started = deadline_in(0);

    if (context->arena.failed)
        return -1;
    const int result = evaluate(context->plugin->rulebook, &context->input, &context->verdict);
    const int64_t took = deadline_in(0).at_ms - started.at_ms;
    context->plugin->judging.slow_ms += took >= SLOW_MS ? took : 0;
    return result;
}

bool job_context_is_overtime(const struct plugin *plugin)
{
    return plugin->judging.slow_ms > SLOW_BUDGETS * plugin->rulebook->config->time_budget ||
           (plugin->judging.is_in_scan && plugin->judging.left_ns <= 0);
}

bool job_context_awaits_names(struct job_context *context)
{
    return !context->has_names && job_context_enforces(context->plugin) &&
           verdict_depends_on_names(context->plugin->rulebook, &context->input, &context->verdict);
}

void job_context_publish(struct job_context *context)
{
    controller_log_verdict(context->plugin, &context->input, &context->verdict);
    recorder_decision(context->plugin->recorder, &context->input, &context->verdict);
}

void job_context_report_failures(struct job_context *context)
{
    struct eval_input wait = context->input;
    struct verdict failures = {0};

    for (const struct finding *each = context->verdict.findings; each; each = each->next) {
        const bool failed = each->outcome == OUTCOME_FAILED || each->outcome == OUTCOME_SET_ASIDE;
        struct finding *copy = failed ? arena_array(&context->arena, 1, sizeof(*copy)) : NULL;

        if (copy) {
            *copy = *each;
            copy->next = failures.findings;
            failures.findings = copy;
        }
    }
    if (!failures.findings)
        return;
    wait.event = EVENT_WAIT;
    controller_log_verdict(context->plugin, &wait, &failures);
    recorder_decision(context->plugin->recorder, &wait, &failures);
}

int64_t job_context_lend_seat(struct plugin *plugin, uid_t uid, time_t now)
{
    const int64_t seat = seat_table_lend(&plugin->seat_table, uid, now);

    if (seat > 0 || now < plugin->quiet_until)
        return seat;

    const char *sentence =
        plugin->seat_table.count == 0
            ? "The GPU limit holds, but waiting jobs start late and show the reason BeginTime: "
              "slurm.conf lacks the Licenses line that `conduct slurm-conf` prints."
            : "The GPU limit holds, but some people's waiting jobs start late and show the reason "
              "BeginTime: every seat is taken. Raise seats in conduct.conf, and put what `conduct "
              "slurm-conf` prints into slurm.conf.";
    plugin->quiet_until = now + COMPLAINT_SECONDS;
    recorder_fault(plugin->recorder, FAULT_UNCOUNTED, sentence);
    controller_log_error(sentence);
    return 0;
}

void job_context_overrule(struct job_context *context, const char *english, char **message)
{
    controller_log_say(context->plugin, english, message);
    verdict_overrule(&context->verdict, english);
}

int job_context_check_licenses(struct job_context *context, const char *own, const char *per_task,
                               char **message)
{
    const struct charge charge = seat_charge(&context->verdict.job, context->verdict.gpus);

    if (seat_is_named(per_task))
        verdict_overrule(&context->verdict, "It names the licences that count GPUs.");
    else if (charge_is_none(charge) || !xstrchr(own, '|') || context->plugin->seat_table.count == 0)
        return SLURM_SUCCESS;
    else
        job_context_overrule(
            context,
            TRANSLATABLE("Licences count a job's GPUs, and Slurm cannot add them to a choice "
                         "such as a|b. Name the one licence that this job should use."),
            message);
    return ESLURM_INVALID_LICENSES;
}

void job_context_close(struct job_context *context)
{
    arena_free(&context->verdict.arena);
    arena_free(&context->arena);
    context->plugin->judging.left_ns -= monotonic_ns() - context->opened_ns;
}

#include "job_submit/plugin/live_controller.h"

#include "job_submit/model/gpu_request.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/slurm/descriptor.h"

/* Keeps ctx.jobs() within a policy's budget, however many jobs a user has queued. */
#define MOST_OTHER_JOBS 5000

static size_t rooms(void *data, size_t kind, struct node_free *found)
{
    const struct job_context *context = data;
    struct plugin *plugin = context->plugin;
    const struct owner *leaving = context->assumption == ASSUMPTION_AFTER_OWN_JOBS
                                      ? owner_find(&plugin->queue.owners, (uid_t)context->job.uid)
                                      : NULL;

    return node_usage_rooms(&plugin->usage, &plugin->cluster_cache, kind,
                            context->job.reservation != NULL, leaving ? &leaving->holding : NULL,
                            found);
}

static int64_t nodes_up(void *data, size_t kind)
{
    const struct plugin *plugin = ((const struct job_context *)data)->plugin;

    return node_usage_nodes_up(&plugin->usage, &plugin->cluster_cache, kind);
}

static int64_t gpus_promised(void *data, const char *type)
{
    return gpu_claims_on_type(&((const struct job_context *)data)->plugin->claims, type);
}

static bool within_quota(void *data, const struct request *job, int64_t gpus)
{
    const struct job_context *context = data;
    const struct charge price = seat_charge(job, gpus);

    if (context->assumption == ASSUMPTION_NEW_JOB)
        return queue_has_room(context->plugin, (uid_t)job->uid, price);
    return context->assumption != ASSUMPTION_BEHIND_OWN_JOBS || charge_is_none(price);
}

static int add_gpus(void *item, void *sum)
{
    const gres_state_t *state = item;

    if (!xstrcmp(state->gres_name, "gpu"))
        *(int64_t *)sum += (int64_t)((const gres_job_state_t *)state->gres_data)->total_gres;
    return 0;
}

struct job_search {
    const struct request *job;
    struct arena *arena;
    const struct other_job **link;
    size_t count;
};

static int add_other_job(void *item, void *data)
{
    const job_record_t *job = item;
    struct job_search *search = data;

    if (job->user_id != search->job->uid || job->job_id == search->job->id || IS_JOB_FINISHED(job))
        return 0;
    struct other_job *other = arena_array(search->arena, 1, sizeof(*other));
    if (!other)
        return -1;

    *other = (struct other_job){
        .id = job->job_id,
        .name = job->name,
        .partitions = job->partition,
        .account = job->account,
        .qos = job->qos_ptr ? job->qos_ptr->name : NULL,
        .interactive = !job->batch_flag,
        .running = !IS_JOB_PENDING(job),
        .time_limit = minutes_from_slurm(job->time_limit),
        .cpus = IS_JOB_PENDING(job) && job->details ? job->details->min_cpus : job->total_cpus,
    };
    if (!IS_JOB_PENDING(job))
        other->gpus = job_gpus_held(job, false);
    else if (job->gres_list_req)
        list_for_each_ro(job->gres_list_req, add_gpus, &other->gpus);
    *search->link = other;
    search->link = &other->next;
    return ++search->count < MOST_OTHER_JOBS ? 0 : -1;
}

static const struct other_job *other_jobs(void *data, const struct request *job,
                                          struct arena *arena)
{
    const struct other_job *first = NULL;
    struct job_search search = {job, arena, &first, 0};

    (void)data;
    list_for_each_ro(job_list, add_other_job, &search);
    return first;
}

/* Slurm keeps it only on disk, whence it reads it under the same locks to start the job. */
static const char *saved_script(void *data, struct arena *arena)
{
    const struct job_context *context = data;
    buf_t *file = context->record ? get_job_script(context->record) : NULL;
    const char *copy = file ? arena_slice(arena, (struct slice){file->head, file->size}) : NULL;

    FREE_NULL_BUFFER(file);
    return copy;
}

struct live live_controller(struct job_context *context)
{
    return (struct live){
        .data = context,
        .rooms = rooms,
        .nodes_up = nodes_up,
        .gpus_promised = gpus_promised,
        .within_quota = within_quota,
        .jobs = other_jobs,
        .script = saved_script,
    };
}

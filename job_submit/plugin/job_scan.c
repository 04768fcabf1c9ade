#include "job_submit/plugin/job_scan.h"

#include "job_submit/engine/admin_comment.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/plugin.h"

struct walk {
    struct plugin *plugin;
    time_t now;
    bool fills_queue, is_full;
};

static uint32_t family_of(const job_record_t *job)
{
    if (job->het_job_id)
        return job->het_job_id;
    return job->array_job_id ? job->array_job_id : job->job_id;
}

static void show_recorder(struct plugin *plugin, const job_record_t *job, time_t now)
{
    const struct slice waived = admin_comment_value(job->admin_comment, "waived");
    const bool is_pending = IS_JOB_PENDING(job);
    const bool has_ended = IS_JOB_FINISHED(job);

    if (is_pending && job->restart_cnt == 0 && !waived.start)
        return;

    /* Slurm gives a pending job the start that it plans, and a cancelled one the time of that. */
    const bool has_run = !is_pending && job->nodes && *job->nodes;
    const struct job_sample sample = {
        .id = job->job_id,
        .family = family_of(job),
        .array_task = job->array_task_id == NO_VAL ? UNSET : (int64_t)job->array_task_id,
        .uid = job->user_id,
        .gid = job->group_id,
        .name = job->name,
        .partition = job->part_ptr ? job->part_ptr->name : job->partition,
        .account = job->account,
        .state = is_pending  ? JOB_SAMPLE_PENDING
                 : has_ended ? JOB_SAMPLE_ENDED
                             : JOB_SAMPLE_RUNNING,
        .end_state = job_state_string(job->job_state & JOB_STATE_BASE),
        .submitted = job->details ? job->details->submit_time : 0,
        .started = has_run ? job->start_time : 0,
        .ended = has_ended ? job->end_time : 0,
        .restarts = job->restart_cnt,
        .gres = (const char *const *)job->gres_detail_str,
        .gres_count = job->gres_detail_str ? job->gres_detail_cnt : 0,
        .asked = {job->tres_per_job, job->tres_per_node, job->tres_per_socket, job->tres_per_task},
        .reading = job_gpu_use_reading(&plugin->gpu_use, job, now),
        .comment = job->comment,
        .admin_comment = job->admin_comment,
        .waived = waived.start ? waived : slice_of(""),
    };
    recorder_scan_job(plugin->recorder, &sample);
}

static int visit(void *item, void *data)
{
    job_record_t *job = item;
    struct walk *walk = data;

    if (walk->fills_queue) /* first, for it may change the job's licences */
        queue_add(walk->plugin, job, walk->now);
    seat_table_add(&walk->plugin->seat_table, job);
    if (IS_JOB_RUNNING(job))
        node_usage_add(&walk->plugin->usage, job);
    if (walk->is_full) {
        show_recorder(walk->plugin, job, walk->now);
        job_watch_add(walk->plugin, job, walk->now);
    }
    return 0;
}

static void walk_jobs(struct walk *walk)
{
    struct plugin *plugin = walk->plugin;

    seat_table_begin(&plugin->seat_table, walk->now);
    plugin->claims.next_job_id = get_next_job_id(true);
    node_usage_begin(&plugin->usage, &plugin->cluster_cache, plugin->claims.next_job_id);
    list_for_each_ro(job_list, visit, walk);
    node_usage_end(&plugin->usage, &plugin->cluster_cache);
    plugin->scanned = walk->now;
}

/* Gives whether anything has changed. */
static bool check_setup(struct plugin *plugin, time_t now)
{
    const int64_t seats = plugin->seat_table.count;

    seat_table_resize(&plugin->seat_table, slurm_conf.licenses);
    return cluster_cache_check(plugin, now) || seats != plugin->seat_table.count;
}

void job_scan_refresh(struct plugin *plugin, time_t now)
{
    if ((check_setup(plugin, now) || !plugin->scanned) && plugin->cluster_cache.cluster)
        walk_jobs(&(struct walk){.plugin = plugin, .now = now});
}

void job_scan_recount(struct plugin *plugin, time_t now)
{
    check_setup(plugin, now);
    if (!plugin->cluster_cache.cluster)
        return;
    walk_jobs(&(struct walk){.plugin = plugin, .now = now});
    seat_table_recount(&plugin->seat_table);
}

bool job_scan_take(struct plugin *plugin, time_t now, bool is_full)
{
    /* A seat can be lent only once those in use are known. */
    if (is_full || cluster_cache_may_be_stale(&plugin->cluster_cache) || !plugin->scanned)
        job_scan_refresh(plugin, now);
    if (!plugin->cluster_cache.cluster)
        return false;

    gpu_claims_update(&plugin->claims, now);
    queue_begin(plugin, now);
    if (is_full) {
        job_gpu_use_refresh(&plugin->gpu_use);
        job_watch_begin(plugin);
        recorder_scan_begin(plugin->recorder, now);
    }
    walk_jobs(&(struct walk){plugin, now, .fills_queue = true, .is_full = is_full});
    if (is_full)
        recorder_scan_end(plugin->recorder,
                          slurm_conf.private_data & (PRIVATE_DATA_JOBS | PRIVATE_DATA_USAGE));
    if (plugin->queue.is_repriced || (is_full && seat_table_is_miscounted(&plugin->seat_table)))
        seat_table_recount(&plugin->seat_table);
    return true;
}

#include "job_submit/adapter/controller/survey.h"

#include "job_submit/adapter/controller/job_record.h"
#include "job_submit/adapter/controller/plugin.h"
#include "job_submit/engine/annotation.h"

/* A newly overdue job is looked at straight away. Older ones take turns, with half the room. */
#define NEWLY_OVERDUE_SECONDS 10
#define TURN_SIZE (OVERDUE_MOST / 2)

struct walk {
    struct plugin *plugin;
    time_t now;
    struct overdue *overdue; /* NULL for a hook, which shows the recorder nothing either */
    size_t older;            /* how many overdue jobs it has passed that were not new */
};

static uint32_t family_of(const job_record_t *job)
{
    if (job->het_job_id)
        return job->het_job_id;
    return job->array_job_id ? job->array_job_id : job->job_id;
}

static void show_recorder(struct recorder *recorder, const job_record_t *job)
{
    const struct slice waived = annotation_value(job->admin_comment, "waived");
    const bool is_pending = IS_JOB_PENDING(job);
    const bool has_ended = IS_JOB_FINISHED(job);

    if (is_pending && job->restart_cnt == 0 && !waived.start)
        return;

    /* Slurm gives a pending job the start that it plans, and a cancelled one the time of that. */
    const bool has_run = !is_pending && job->nodes && *job->nodes;
    const struct sighting sighting = {
        .id = job->job_id,
        .family = family_of(job),
        .array_task = job->array_task_id == NO_VAL ? UNSET : (int64_t)job->array_task_id,
        .uid = job->user_id,
        .gid = job->group_id,
        .partition = job->part_ptr ? job->part_ptr->name : job->partition,
        .account = job->account,
        .state = is_pending  ? SIGHTING_PENDING
                 : has_ended ? SIGHTING_ENDED
                             : SIGHTING_RUNNING,
        .end_state = job_state_string(job->job_state & JOB_STATE_BASE),
        .submitted = job->details ? job->details->submit_time : 0,
        .started = has_run ? job->start_time : 0,
        .ended = has_ended ? job->end_time : 0,
        .restarts = job->restart_cnt,
        .gres = (const char *const *)job->gres_detail_str,
        .gres_count = job->gres_detail_str ? job->gres_detail_cnt : 0,
        .comment = job->comment,
        .admin_comment = job->admin_comment,
        .waived = waived.start ? waived : slice_of(""),
    };
    recorder_survey_job(recorder, &sighting);
}

/* The older jobs whose places are in [turn, turn + TURN_SIZE) have their turn. */
static bool takes_turn(struct walk *walk)
{
    const size_t place = walk->older++;

    return place >= walk->overdue->turn && place < walk->overdue->turn + TURN_SIZE;
}

static void note_if_overdue(struct walk *walk, const job_record_t *job)
{
    struct overdue *overdue = walk->overdue;

    if (!job_waits_for_nodes(job) || !annotation_value(job->admin_comment, "card").start ||
        !job->details || claims_has_job(&walk->plugin->claims, job->job_id))
        return;

    const time_t late = walk->now - job->details->submit_time - claims_patience();
    const bool is_new = late < NEWLY_OVERDUE_SECONDS && overdue->count < TURN_SIZE;
    if (late > 0 && (is_new || takes_turn(walk)))
        overdue->ids[overdue->count++] = job->job_id;
}

static int visit(void *item, void *data)
{
    const job_record_t *job = item;
    struct walk *walk = data;

    seating_add(&walk->plugin->seating, job);
    if (IS_JOB_RUNNING(job))
        occupancy_add(&walk->plugin->occupancy, job);
    if (walk->overdue) {
        show_recorder(walk->plugin->recorder, job);
        note_if_overdue(walk, job);
    }
    return 0;
}

static void walk_jobs(struct walk *walk)
{
    struct plugin *plugin = walk->plugin;

    seating_begin(&plugin->seating, walk->now);
    plugin->claims.next_job_id = get_next_job_id(true);
    occupancy_begin(&plugin->occupancy, &plugin->layout, plugin->claims.next_job_id);
    list_for_each_ro(job_list, visit, walk);
    occupancy_end(&plugin->occupancy, &plugin->layout);
    plugin->surveyed = walk->now;
}

/* Gives whether anything has changed. */
static bool check_setup(struct plugin *plugin, time_t now)
{
    const int64_t seats = plugin->seating.count;

    seating_resize(&plugin->seating, slurm_conf.licenses);
    return layout_check(plugin, now) || seats != plugin->seating.count;
}

void survey_refresh(struct plugin *plugin, time_t now)
{
    if ((check_setup(plugin, now) || !plugin->surveyed) && plugin->layout.cluster)
        walk_jobs(&(struct walk){.plugin = plugin, .now = now});
}

void survey_recount(struct plugin *plugin, time_t now)
{
    check_setup(plugin, now);
    if (!plugin->layout.cluster)
        return;
    walk_jobs(&(struct walk){.plugin = plugin, .now = now});
    seating_recount(&plugin->seating);
}

void survey_take(struct plugin *plugin, time_t now, struct overdue *overdue)
{
    struct walk walk = {.plugin = plugin, .now = now, .overdue = overdue};

    overdue->count = 0;
    check_setup(plugin, now);
    if (!plugin->layout.cluster)
        return;
    claims_update(&plugin->claims, now);
    recorder_survey_begin(plugin->recorder, now);
    walk_jobs(&walk);
    recorder_survey_end(plugin->recorder);
    overdue->turn = overdue->turn + TURN_SIZE < walk.older ? overdue->turn + TURN_SIZE : 0;
}

#include "job_submit/plugin/job_watch.h"

#include <signal.h>

#include "common/hash.h"
#include "job_submit/engine/message.h"
#include "job_submit/engine/watch_notes.h"
#include "job_submit/model/placement.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/job_context.h"
#include "job_submit/plugin/job_record.h"
#include "job_submit/plugin/plugin.h"

/* Lost at a restart, which then costs one more call and one more line in the controller's log. */
struct watched_job {
    int64_t id;
    uint64_t samples, judged; /* hashes of its samples' times: the latest, and as last judged */
    uint64_t logged;          /* a hash of the findings that only admins see */
    bool is_seen;
};

static bool was_seen(void *item, void *data)
{
    struct watched_job *job = item;

    (void)data;
    return job->is_seen;
}

void job_watch_begin(struct plugin *plugin)
{
    struct job_watch *watch = &plugin->watch;
    const struct rulebook *rulebook = plugin->rulebook;

    watch->jobs.item_size = sizeof(struct watched_job);
    id_table_filter(&watch->jobs, was_seen, NULL);
    for (struct watched_job *job = NULL; (job = id_table_next(&watch->jobs, job));)
        job->is_seen = false;
    watch->due_count = 0;
    watch->is_wanted = false;
    for (size_t i = 0; plugin->gpu_use.sample_count > 0 && i < rulebook->rule_count; i++)
        watch->is_wanted |= rulebook->rules[i].policy->has_hook[HOOK_WATCH];
}

void job_watch_add(struct plugin *plugin, job_record_t *job, time_t now)
{
    struct job_watch *watch = &plugin->watch;

    if (!watch->is_wanted || !job->details)
        return;

    const struct job_cards cards = job_gpu_use_cards(&plugin->gpu_use, job, now);
    uint64_t samples = 0;
    for (size_t i = 0; i < cards.count; i++)
        if (cards.items[i].sampled > job_running_since(job))
            samples = hash_number(samples, (uint64_t)cards.items[i].sampled);

    struct watched_job *known = samples ? id_table_add(&watch->jobs, job->job_id) : NULL;
    if (!known)
        return;
    known->is_seen = true;
    known->samples = samples;
    if (samples != known->judged && watch->due_count < WATCH_JUDGED_MOST)
        watch->due[watch->due_count++] = job;
}

struct gathering {
    struct job_context *context;
    const struct card_sample **end;
    job_record_t *first;    /* of the components that still run */
    const char *partitions; /* of those that have cards */
    int64_t asked_elsewhere;
    time_t sampled; /* the oldest */
};

/* When a job starts on whole nodes, Slurm puts all their GRES into its list of those asked for. */
static struct request as_asked(struct request job, const job_record_t *record)
{
    job.min_nodes = job.max_nodes = record->node_cnt;
    if (WANTS_WHOLE_NODES(record->details)) {
        job.tres_per_job = record->tres_per_job;
        job.tres_per_node = record->tres_per_node;
        job.tres_per_socket = record->tres_per_socket;
        job.tres_per_task = record->tres_per_task;
    }
    return job;
}

static int64_t cards_asked(struct job_context *context, const job_record_t *record)
{
    const struct eval_input *input = &context->input;
    const struct request job =
        as_asked(job_record_read(record, input->cluster, input->now, &context->arena), record);
    struct placement placement;

    if (placement_init(&placement, &job, input->cluster, &context->arena) < 0)
        return 0;
    return placement_gpus_asked(&placement, false);
}

static int64_t known_or_unset(int64_t figure)
{
    return figure == GPU_USE_UNKNOWN ? UNSET : figure;
}

static int gather(void *item, void *data)
{
    job_record_t *record = item;
    struct gathering *gathering = data;
    struct job_context *context = gathering->context;
    const struct job_cards cards =
        job_gpu_use_cards(&context->plugin->gpu_use, record, context->input.now);
    struct card_sample *samples = arena_array(&context->arena, cards.count, sizeof(*samples));

    if (!IS_JOB_RUNNING(record) || !record->details)
        return 0;
    if (!gathering->first)
        gathering->first = record;
    else
        gathering->asked_elsewhere += lesser(cards_asked(context, record), (int64_t)cards.count);
    if (cards.count > 0)
        gathering->partitions =
            arena_join(&context->arena, gathering->partitions, record->partition);
    for (size_t i = 0; samples && i < cards.count; i++) {
        const struct job_card *card = &cards.items[i];
        const int64_t idle_since = card->figures.idle_since;

        gathering->sampled = MIN(gathering->sampled, card->sampled);
        samples[i] = (struct card_sample){
            .node = card->node,
            .type = card->type.length > 0 ? arena_slice(&context->arena, card->type) : "gpu",
            .index = (int64_t)card->index,
            .use = known_or_unset(card->figures.use),
            .memory = known_or_unset(card->figures.memory),
            .size = known_or_unset(card->figures.size),
            .idle = idle_since == GPU_USE_UNKNOWN ? UNSET : (card->sampled - idle_since) / MINUTE,
        };
        *gathering->end = &samples[i];
        gathering->end = &samples[i].next;
    }
    return 0;
}

/* Gives the record that stands for the whole job. */
static job_record_t *read_job(struct job_context *context, job_record_t *due, time_t *sampled)
{
    const job_record_t *leader = job_leader(due);
    struct gathering gathering = {
        .context = context, .end = &context->input.samples, .sampled = context->input.now};

    if (leader->het_job_list)
        list_for_each_ro(leader->het_job_list, gather, &gathering);
    else
        gather(due, &gathering);
    if (!gathering.partitions)
        return NULL;
    context->job = as_asked(job_context_read_record(context, gathering.first), gathering.first);
    *sampled = gathering.sampled;
    context->job.partitions = gathering.partitions;
    if (leader->het_job_list)
        context->job.gpus_elsewhere = gathering.asked_elsewhere;
    return gathering.first;
}

static bool is_for_owner(const struct finding *finding)
{
    return finding->outcome == OUTCOME_REFUSED || finding->outcome == OUTCOME_WARNED ||
           finding->outcome == OUTCOME_TOLD;
}

/* An audit leaves no note in the job, and must not fill the log with each sample either. */
static bool has_news(struct watched_job *known, const struct verdict *verdict)
{
    uint64_t logged = 0;
    bool tells_owner = false;

    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        tells_owner |= is_for_owner(finding);
        if (!is_for_owner(finding))
            logged = hash_text(hash_text(logged, finding->rule), finding->sentence);
    }
    const bool has_changed = logged != known->logged;
    known->logged = logged;
    return tells_owner || (logged && has_changed);
}

static void tell(struct job_context *context, job_record_t *record,
                 const struct finding *cancellation)
{
    struct plugin *plugin = context->plugin;
    char *message = NULL;

    job_context_publish(context);
    for (const struct finding *each = context->verdict.findings; each; each = each->next)
        if (is_for_owner(each))
            recorder_job_notice(plugin->recorder, &(struct job_notice){
                                                      .is_cancelled = each == cancellation,
                                                      .job_id = record->job_id,
                                                      .time = context->input.now,
                                                      .user = slice_of(context->job.user).start,
                                                      .rule = each->rule,
                                                      .text = each->text,
                                                  });
    controller_log_answer(plugin, &context->verdict, &message);
    if (message)
        srun_user_message(record, message);
    xfree(message);
}

static void carry_out(struct job_context *context, job_record_t *record, struct watched_job *known,
                      time_t sampled)
{
    struct job_watch *watch = &context->plugin->watch;
    struct watch_notes notes = {
        .admin_comment = record->admin_comment,
        .started = record->start_time,
        .running_since = job_running_since(record),
        .sampled = sampled,
        .now = context->input.now,
    };

    watch_notes_settle(&notes, context->plugin->rulebook, &context->verdict);
    if (context->verdict.arena.failed)
        return;
    if (has_news(known, &context->verdict))
        tell(context, record, notes.cancellation);
    if (notes.cancellation) {
        xfree(record->system_comment);
        xstrfmtcat(record->system_comment, "conduct: [%s] %s", notes.cancellation->rule,
                   notes.cancellation->text);
        watch->cancellations[watch->cancel_count++] =
            (struct cancellation){record->job_id, record->start_time};
    }
    if (notes.admin_comment != record->admin_comment) {
        replace_text(&record->admin_comment,
                     slice_of(notes.admin_comment).length > 0 ? notes.admin_comment : NULL);
        last_job_update = notes.now;
    }
}

static bool is_being_cancelled(const struct job_watch *watch, const job_record_t *record)
{
    for (size_t i = 0; i < watch->cancel_count; i++)
        if (watch->cancellations[i].job_id == record->job_id)
            return true;
    return false;
}

/* It judges one job even when the queue has used up the rules' time, so that none waits for ever.
 */
void job_watch_judge(struct plugin *plugin)
{
    struct job_watch *watch = &plugin->watch;

    for (size_t i = 0; i < watch->due_count && watch->cancel_count < WATCH_CANCELLED_MOST; i++) {
        struct watched_job *known = id_table_find(&watch->jobs, watch->due[i]->job_id);
        job_record_t *record = NULL;
        time_t sampled = 0;
        struct job_context context;

        known->judged = known->samples;
        if (job_context_open(&context, plugin, EVENT_WATCH, STAGE_STARTED) == 0) {
            context.assumption = ASSUMPTION_NOW;
            record = read_job(&context, watch->due[i], &sampled);
        }
        if (record && !is_being_cancelled(watch, record) && job_context_judge(&context) == 0 &&
            !job_context_awaits_names(&context))
            carry_out(&context, record, known, sampled);
        job_context_close(&context);
        if (job_context_is_overtime(plugin))
            break;
    }
    watch->due_count = 0;
}

void job_watch_cancel(struct job_watch *watch)
{
    for (size_t i = 0; i < watch->cancel_count; i++) {
        job_record_t *record = find_job_record(watch->cancellations[i].job_id);

        if (!record || !IS_JOB_RUNNING(record) ||
            record->start_time != watch->cancellations[i].started)
            continue;
        job_record_t *leader = job_leader(record);
        (leader->het_job_list ? het_job_signal : job_signal)(leader, SIGKILL, KILL_CRON,
                                                             slurm_conf.slurm_user_id, false);
    }
    watch->cancel_count = 0;
    schedule_job_save();
    queue_job_scheduler();
}

void job_watch_free(struct job_watch *watch)
{
    id_table_free(&watch->jobs);
}

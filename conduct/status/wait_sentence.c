#include "conduct/status/wait_sentence.h"

#include <inttypes.h>
#include <string.h>

#include "conduct/status/hardware_need.h"
#include "conduct/status/person_limit.h"
#include "job_submit/engine/admin_comment.h"

#define JOBS_NAMED 3
#define QUOTE_BYTES 300

/* Reasons of Slurm's that are common, and say little by their names. */
static const struct {
    const char *reason, *sentence;
} slurm_reasons[] = {
    {"PartitionDown", "Waits for its partition, which is down"},
    {"PartitionInactive", "Waits for its partition, which is inactive"},
    {"PartitionTimeLimit", "Cannot start, since it asks for more time than its partition allows"},
    {"PartitionNodeLimit", "Cannot start, since its partition does not allow that many nodes"},
    {"PartitionConfig", "Cannot start, since it asks for more than its partition has"},
    {"Reservation", "Waits for its reservation"},
    {"Cleaning", "Waits for its last run to be cleaned up"},
};

static void add_quote(struct text *text, const char *words)
{
    const struct slice quote = slice_of(words);

    text_add_printable(text, quote.start, quote.length, QUOTE_BYTES);
}

/* Rounded up to the minute, and no longer than it must be: "14:30", "Tue 14:30", "3 Jan 14:30". */
static void add_time(struct text *text, time_t moment, time_t now)
{
    struct tm then, today;
    char words[40];

    moment += (MINUTE - moment % MINUTE) % MINUTE;
    if (!localtime_r(&moment, &then) || !localtime_r(&now, &today))
        return;
    if (then.tm_year == today.tm_year && then.tm_yday == today.tm_yday)
        strftime(words, sizeof(words), "%H:%M", &then);
    else if (moment - now < 6 * DAY)
        strftime(words, sizeof(words), "%a %H:%M", &then);
    else if (moment - now < 300 * DAY)
        strftime(words, sizeof(words), "%e %b %H:%M", &then);
    else
        strftime(words, sizeof(words), "%e %b %Y", &then);
    text_add(text, words + (words[0] == ' '));
}

/* "jobs 12, 13 and 14", after `lead`. Nothing if there are none. */
static void add_jobs(struct text *text, const char *lead, const struct job_list *list)
{
    const bool is_cut = list->has_more || list->count > JOBS_NAMED + 1;
    const size_t count = is_cut ? (size_t)lesser(JOBS_NAMED, (int64_t)list->count) : list->count;

    if (count == 0)
        return;
    text_add(text, lead);
    text_add(text, count > 1 || is_cut ? "jobs " : "job ");
    for (size_t i = 0; i < count; i++) {
        const struct status_job *job = list->jobs[i];

        text_add(text, i == 0 ? "" : i + 1 < count || is_cut ? ", " : " and ");
        if (job->queued->tasks)
            text_add_number(text, job->queued->array_id);
        else
            text_add(text, job->label);
    }
    text_add(text, is_cut ? " and more" : "");
}

static void add_gpus(struct text *text, int64_t count, const char *type)
{
    text_add_number(text, count);
    text_add(text, type ? " x " : " ");
    add_quote(text, type ? type : count == 1 ? "GPU" : "GPUs");
}

static void add_cards_needed(struct text *text, const struct hardware_need *need)
{
    const int64_t memory = need->placement.wanted.gpu_memory;

    add_gpus(text, need->gpus, need->type);
    if (!need->type && memory > 0)
        text_printf(text, " of %s or more", units_size_label(memory * MIB).text);
}

static void add_own_limit(struct text *text, const struct status_job *job)
{
    const struct status_person *person = job->person;
    const bool has_exception = job->price.quota == 0 && job->price.ceiling > 0;
    const int64_t limit = has_exception ? person->exception_limit : person->limit;
    const bool is_benchmark =
        job->price.quota == SEAT_TOKENS && job_has_role(job->queued, "benchmark");

    text_add(text, "Waits for ");
    add_quote(text, person->is_caller ? "your" : person->user);
    text_add(text, person->is_caller ? "" : "'s");
    if (is_benchmark) {
        text_add(text, " whole GPU limit, as a benchmark does");
    } else if (limit == UNSET) {
        text_add(text, " GPU limit");
    } else {
        text_add(text, " limit of ");
        add_gpus(text, limit, NULL);
    }
    add_jobs(text, ", behind ", &job->behind);
}

static void add_hold(struct text *text, const struct status_job *job, struct text *sooner)
{
    const struct queued_job *queued = job->queued;

    if (admin_comment_value(queued->admin_comment, "too_large").start) {
        text_add(text, "Held, since it asks for more GPUs than its owner's limit now allows");
        text_add(sooner, "Ask for fewer GPUs, or for a grant or an exception.");
    } else if (queued->reason == REASON_HELD_BY_OWNER) {
        text_add(text, job->person->is_caller ? "Held by you" : "Held by its owner");
        text_printf(sooner, "`scontrol release %" PRId64 "` lets it go.",
                    queued->tasks ? queued->array_id : given_or(queued->het_id, queued->id));
    } else if (queued->system_comment || strcmp(queued->reason_text, "JobHeldAdmin") != 0) {
        text_add(text, "Held: ");
        add_quote(text, queued->system_comment ? queued->system_comment : queued->reason_text);
    } else {
        text_add(text, "Held by an administrator");
    }
}

static void add_dependency(struct text *text, const struct status_job *job, struct text *sooner)
{
    const struct queued_job *queued = job->queued;

    if (queued->reason == REASON_DEPENDENCY_FAILED) {
        text_add(text, "Will never start, since its dependency cannot be met: ");
        add_quote(text, queued->dependency);
        text_printf(sooner, "`scontrol update job %" PRId64 " dependency=` drops the dependency.",
                    queued->tasks ? queued->array_id : queued->id);
    } else if (job->behind.count > 0) {
        add_jobs(text, "Waits for ", &job->behind);
        text_add(text, ", on which it depends");
    } else {
        text_add(text, "Waits for its dependency, ");
        add_quote(text, queued->dependency);
    }
}

static void add_slurm_reason(struct text *text, const char *reason)
{
    for (size_t i = 0; i < COUNT_OF(slurm_reasons); i++)
        if (strcmp(reason, slurm_reasons[i].reason) == 0) {
            text_add(text, slurm_reasons[i].sentence);
            return;
        }
    text_add(text, "Waits for what Slurm calls ");
    add_quote(text, reason);
}

static void add_cause(struct text *text, struct lab_status *status, const struct status_job *job,
                      const struct wait_facts *facts, struct text *sooner)
{
    const struct hardware_need *need = job->need;

    switch (facts->cause) {
    case CAUSE_HELD:
        add_hold(text, job, sooner);
        break;
    case CAUSE_DEPENDENCY:
        add_dependency(text, job, sooner);
        break;
    case CAUSE_BEGIN_TIME:
        text_add(text, "Waits for its begin time, ");
        add_time(text, facts->until, status->queue->now);
        break;
    case CAUSE_ARRAY_THROTTLE:
        text_printf(text, "Waits for its array's own limit of %" PRId64 " at a time",
                    job->queued->most_running_tasks);
        add_jobs(text, ", behind ", &job->behind);
        break;
    case CAUSE_OWN_LIMIT:
        add_own_limit(text, job);
        break;
    case CAUSE_SITE_LICENSES:
        text_add(text, "Waits for licences that are in use: ");
        add_quote(text, seat_removed(job->queued->licenses, &status->arena));
        break;
    case CAUSE_MISSING_NODES:
        text_add(text, "Waits for nodes that are down or reserved: ");
        add_quote(text, facts->missing_nodes);
        break;
    case CAUSE_BUSY_CARDS:
        text_add(text, "Waits for ");
        add_cards_needed(text, need);
        add_jobs(text, ", behind ", &job->behind);
        break;
    case CAUSE_BUSY_NODES:
        text_add(text, need->placement.exclusive ? "Waits for whole nodes"
                       : need->gpus > 0 ? "Waits for its GPUs, CPUs and memory to be free together"
                                        : "Waits for CPUs or memory");
        add_jobs(text, ", behind ", &job->behind);
        break;
    case CAUSE_PRIORITY:
        text_add(text, "Waits its turn");
        if (need->gpus > 0 && !need->shares_gpu) {
            text_add(text, " for ");
            add_cards_needed(text, need);
        }
        add_jobs(text, ", behind ", &job->behind);
        text_add(text, job->behind.count > 0 ? "" : ", behind jobs of higher priority");
        break;
    case CAUSE_NOT_YET_SEEN:
        text_add(text, "Waits for the scheduler to look at it");
        break;
    case CAUSE_SLURM:
        add_slurm_reason(text, job->queued->reason_text);
        break;
    }
}

static void add_other_card(struct text *text, const struct hardware_need *need,
                           const struct card *card)
{
    const bool is_small = card->memory < need->placement.wanted.gpu_memory;

    if (need->gpus == 1) {
        text_add(text, strchr("aehilmnorx", card->type[0] | 0x20) ? "An " : "A ");
        add_quote(text, card->type);
    } else {
        add_gpus(text, need->gpus, card->type);
    }
    text_add(text, need->gpus == 1 ? " is free now" : " are free now");
    if (card->memory == 0)
        text_add(text, ": ask for that type instead.");
    else if (is_small)
        text_printf(text, ": if that is enough, ask for gpumem=%s.",
                    units_mib_label(card->memory).text);
    else
        text_printf(text, ": if %s will do, ask for that type instead.",
                    units_size_label(card->memory * MIB).text);
}

void wait_sentence_write(struct lab_status *status, struct status_job *job,
                         const struct wait_facts *facts)
{
    struct text why = {0}, sooner = {0};

    add_cause(&why, status, job, facts, &sooner);
    if (job->starts_by) {
        text_add(&why,
                 job->task_count > 1 ? "; the next task should start by " : "; should start by ");
        add_time(&why, job->starts_by, status->queue->now);
    } else if (facts->cause == CAUSE_OWN_LIMIT && facts->until) {
        text_add(&why, "; the limit has room by ");
        add_time(&why, facts->until, status->queue->now);
    }
    if (why.length > 0 && why.data[why.length - 1] != '.')
        text_add(&why, ".");

    if (facts->other_card) {
        add_other_card(&sooner, job->need, facts->other_card);
    } else if (facts->gpus_within_limit > 0) {
        text_add(&sooner, "With ");
        add_gpus(&sooner, facts->gpus_within_limit, NULL);
        text_add(&sooner, " it would be within the limit now.");
    }
    job->why = arena_adopt(&status->arena, &why);
    if (sooner.length > 0 || sooner.failed)
        job->sooner = arena_adopt(&status->arena, &sooner);
}

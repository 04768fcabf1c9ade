#include "conduct/status/wait_reason.h"

#include <stdlib.h>
#include <string.h>

#include "conduct/status/array_tasks.h"
#include "conduct/status/hardware_need.h"
#include "conduct/status/wait_sentence.h"
#include "job_submit/engine/admin_comment.h"

#define NEVER ((time_t)INT64_MAX)

/* Of one person's jobs, so many are followed through time. Those after them get no time. */
#define TURNS_MOST 64

static const enum waits_for waits_for_cause[] = {
    [CAUSE_HELD] = WAITS_FOR_HELD,           [CAUSE_DEPENDENCY] = WAITS_FOR_DEPENDENCY,
    [CAUSE_OWN_LIMIT] = WAITS_FOR_OWN_LIMIT, [CAUSE_MISSING_NODES] = WAITS_FOR_HARDWARE,
    [CAUSE_BUSY_CARDS] = WAITS_FOR_HARDWARE, [CAUSE_BUSY_NODES] = WAITS_FOR_HARDWARE,
    [CAUSE_PRIORITY] = WAITS_FOR_PRIORITY,   [CAUSE_SLURM] = WAITS_FOR_OTHER,
};

/* A job that takes part of its owner's limit, now or before the next waiting one does. */
struct turn {
    const struct status_job *job;
    struct charge charge;
    time_t ends_by;
};

/* One person's counted jobs, as far as the walk down the queue has come. */
struct line {
    struct charge held;  /* by jobs that have started */
    struct charge taken; /* and by those so far that wait only for their turn */
    struct job_list started, waiting;
    struct turn turns[TURNS_MOST];
    size_t turn_count;
    time_t last_turn; /* no later job starts before it. NEVER once that is not known */
};

/* What is the same for all jobs with one need. */
struct shortage {
    bool is_examined, has_room;
    struct wait_facts facts;
    struct job_list holders;
    struct job_list rivals; /* among the first `rivals_seen` of the contenders */
    size_t rivals_seen;
};

struct walk {
    struct lab_status *status;
    struct status_job **started; /* the first to end first */
    size_t started_count;
    struct status_job **contenders; /* the waiting jobs so far that only need hardware */
    size_t contender_count;
    struct line *lines;         /* one for each person */
    struct shortage *shortages; /* one for each need */
};

static void list_add(struct job_list *list, const struct status_job *job)
{
    if (list->count == BEHIND_MOST)
        list->has_more = true;
    else
        list->jobs[list->count++] = job;
}

static time_t end_of(const struct status_job *job)
{
    return job->queued->ends_by ? job->queued->ends_by : NEVER;
}

static int compare_ends(const void *first, const void *second)
{
    const struct status_job *a = *(struct status_job *const *)first;
    const struct status_job *b = *(struct status_job *const *)second;

    return end_of(a) != end_of(b) ? (end_of(a) < end_of(b) ? -1 : 1) : (int)(a->id - b->id);
}

static int compare_turns(const void *first, const void *second)
{
    return lab_status_compare_turns(*(struct status_job *const *)first,
                                    *(struct status_job *const *)second);
}

static struct line *line_of(const struct walk *walk, const struct status_job *job)
{
    return &walk->lines[job->person - walk->status->people];
}

/* Counts the job against its owner's later ones. An array's tasks end nobody knows when. */
static void take_turn(struct line *line, const struct status_job *job, time_t ends_by)
{
    const struct charge charge = {job->price.quota * job->task_count,
                                  job->price.ceiling * job->task_count};

    line->taken = charge_sum(line->taken, charge);
    list_add(job->queued->state == QUEUED_WAITING ? &line->waiting : &line->started, job);
    if (line->turn_count == TURNS_MOST)
        line->last_turn = NEVER;
    else
        line->turns[line->turn_count++] =
            (struct turn){job, charge, job->task_count > 1 ? NEVER : ends_by};
}

/* The first moment at which time limits have left room in the owner's limit, or NEVER. */
static time_t next_turn(const struct line *line, const struct status_job *job)
{
    time_t moment = line->last_turn;

    while (moment != NEVER) {
        struct charge taken = {0, 0};
        time_t next = NEVER;
        bool is_alone = true;

        for (const struct turn *turn = line->turns; turn < line->turns + line->turn_count; turn++)
            if (turn->ends_by > moment) {
                taken = charge_sum(taken, turn->charge);
                next = lesser(next, turn->ends_by);
                is_alone = false;
            }
        /* A QOS's limit is slurmdbd's to know, but any job fits it alone. */
        if (charge_is_none(job->price) ? is_alone : charge_fits(taken, job->price))
            break;
        moment = next;
    }
    return moment;
}

/* Whether its hardware is there by then, even if every job before it takes of the same cards. */
static bool has_room_by(const struct walk *walk, const struct status_job *job, time_t moment)
{
    const struct line *line = line_of(walk, job);
    const struct queued_job *ended[TURNS_MOST];
    size_t ended_count = 0;
    int64_t spare = hardware_free_gpus(job->need) - job->gpus;

    for (const struct turn *turn = line->turns; turn < line->turns + line->turn_count; turn++) {
        const struct status_job *other = turn->job;

        if (!other->need && turn->ends_by <= moment) {
            ended[ended_count++] = other->queued;
            spare += hardware_held_by(job->need, other->queued, false);
        } else if (other->need && turn->ends_by > moment &&
                   hardware_is_contested(job->need, other->need)) {
            spare -= other->gpus * other->task_count;
        }
    }
    for (size_t i = 0; i < walk->contender_count && spare >= 0; i++) {
        const struct status_job *other = walk->contenders[i];

        if (other->person != job->person && hardware_is_contested(job->need, other->need))
            spare -= other->gpus * other->task_count;
    }
    return spare >= 0 && !job->queued->het_id && !job->need->placement.job->reservation &&
           hardware_has_room(job->need, ended, ended_count, &walk->status->arena);
}

static bool pay_alike(struct charge a, struct charge b)
{
    return (a.quota > 0 && b.quota > 0) || (a.ceiling > 0 && b.ceiling > 0);
}

static struct wait_facts wait_for_limit(const struct walk *walk, struct status_job *job)
{
    struct line *line = line_of(walk, job);
    const struct status_person *person = job->person;
    const struct charge excess = charge_excess(line->taken, job->price);
    const struct job_list *lists[] = {&line->started, &line->waiting};
    struct wait_facts facts = {.cause = CAUSE_OWN_LIMIT};

    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        for (size_t i = 0; i < lists[l]->count; i++)
            if (charge_is_none(excess) || pay_alike(excess, lists[l]->jobs[i]->price))
                list_add(&job->behind, lists[l]->jobs[i]);
        job->behind.has_more |= lists[l]->has_more;
    }

    line->last_turn = next_turn(line, job);
    if (line->last_turn != NEVER && line->last_turn > walk->status->queue->now) {
        facts.until = line->last_turn;
        job->starts_by = has_room_by(walk, job, facts.until) ? facts.until : 0;
    }
    if (line->waiting.count == 0 && person->limit > person->counted &&
        job->gpus > person->limit - person->counted && !job->need->placement.exclusive)
        facts.gpus_within_limit = person->limit - person->counted;
    return facts;
}

static struct shortage *shortage_of(const struct walk *walk, const struct hardware_need *need)
{
    struct shortage *shortage = &walk->shortages[need - walk->status->needs];
    struct arena *arena = &walk->status->arena;

    while (shortage->rivals_seen < walk->contender_count && !shortage->rivals.has_more) {
        const struct status_job *other = walk->contenders[shortage->rivals_seen++];

        if (hardware_is_contested(need, other->need))
            list_add(&shortage->rivals, other);
    }
    if (shortage->is_examined)
        return shortage;
    shortage->is_examined = true;
    shortage->has_room = hardware_has_room(need, NULL, 0, arena);

    const bool lacks_cards = need->placement.wanted.type_count > 0 && !need->placement.exclusive &&
                             (!need->is_known || hardware_free_gpus(need) < need->gpus);
    shortage->facts.missing_nodes = hardware_missing_nodes(need, arena);
    shortage->facts.other_card = shortage->has_room ? NULL : hardware_other_card(need, arena);
    shortage->facts.cause = shortage->facts.missing_nodes ? CAUSE_MISSING_NODES
                            : lacks_cards                 ? CAUSE_BUSY_CARDS
                                                          : CAUSE_BUSY_NODES;
    for (size_t i = 0; i < walk->started_count && !shortage->holders.has_more; i++)
        if (hardware_held_by(need, walk->started[i]->queued, !lacks_cards) > 0)
            list_add(&shortage->holders, walk->started[i]);
    return shortage;
}

/* Slurm says Priority of every job after the first in a partition, whatever cards they want. */
static struct wait_facts wait_for_hardware(struct walk *walk, struct status_job *job)
{
    const struct shortage *shortage = shortage_of(walk, job->need);
    const enum queued_reason reason = job->queued->reason;
    const bool is_short = job->need->is_known && !shortage->has_room;
    const bool sees_all = job->need->is_known && !walk->status->queue->hides_jobs;
    struct wait_facts facts = shortage->facts;

    if (facts.cause == CAUSE_MISSING_NODES)
        return facts;
    if (reason == REASON_NODES_UNAVAILABLE && !is_short)
        return (struct wait_facts){.cause = CAUSE_SLURM};

    if (shortage->rivals.count > 0 &&
        (is_short ? reason != REASON_RESOURCES : reason == REASON_PRIORITY)) {
        facts.cause = CAUSE_PRIORITY;
        job->behind = shortage->rivals;
    } else if (reason == REASON_PRIORITY && !(is_short && sees_all)) {
        facts.cause = CAUSE_PRIORITY;
    } else if (is_short || reason == REASON_RESOURCES) {
        job->behind = shortage->holders;
    } else {
        facts.cause =
            reason == REASON_LICENSES && !job->is_counted ? CAUSE_SLURM : CAUSE_NOT_YET_SEEN;
    }
    job->starts_by = job->queued->planned;
    walk->contenders[walk->contender_count++] = job;
    return facts;
}

/* The jobs in "afterok:12(unfulfilled),afterany:13_*(unfulfilled)", or with its name. */
static void find_dependencies(const struct walk *walk, struct status_job *job)
{
    const struct status_person *person = job->person;
    struct slice word;

    for (struct slice rest = slice_of(job->queued->dependency); slice_next(&rest, ",?:", &word);) {
        const bool is_singleton = slice_skip(&word, "singleton");
        char *after;
        const int64_t id = strtoll(word.start, &after, 10);
        const int64_t task =
            *after == '_' && after[1] != '*' ? strtoll(after + 1, NULL, 10) : UNSET;

        for (size_t i = 0; is_singleton && i < person->job_count && !job->behind.has_more; i++)
            if (person->jobs[i].id < job->id &&
                slice_equals(slice_of(person->jobs[i].queued->name), slice_of(job->queued->name)))
                list_add(&job->behind, &person->jobs[i]);
        for (const struct status_job *other = id > 0 ? lab_status_find(walk->status, id) : NULL;
             other && !job->behind.has_more; other = other->next_part)
            if (*after != '_' ? other->id == id || other->queued->array_id == id
                              : task == UNSET || other->queued->task == task ||
                                    task_is_listed(task, other->queued->tasks))
                list_add(&job->behind, other);
    }
}

/* By count, since Slurm gives that reason late and leaves it standing. */
static bool is_throttled(const struct lab_status *status, struct status_job *job)
{
    const int64_t most = job->queued->most_running_tasks;
    struct job_list tasks = {0};
    int64_t count = 0;

    for (const struct status_job *task = lab_status_find(status, job->queued->array_id);
         most > 0 && task && !task->need; task = task->next_part, count++)
        list_add(&tasks, task);
    if (most == 0 || count < most)
        return false;
    job->behind = tasks;
    return true;
}

static struct wait_facts find_cause(struct walk *walk, struct status_job *job)
{
    const struct queued_job *queued = job->queued;
    const enum queued_reason reason = queued->reason;
    const struct line *line = line_of(walk, job);
    const struct slice own_begin = admin_comment_value(queued->admin_comment, "own_begin");
    const time_t begins = own_begin.start ? strtoll(own_begin.start, NULL, 10) : queued->begins;

    if (reason == REASON_HELD || reason == REASON_HELD_BY_OWNER)
        return (struct wait_facts){.cause = CAUSE_HELD};
    if (queued->dependency || reason == REASON_DEPENDENCY_FAILED) {
        find_dependencies(walk, job);
        return (struct wait_facts){.cause = CAUSE_DEPENDENCY};
    }
    if (begins > walk->status->queue->now)
        return (struct wait_facts){.cause = CAUSE_BEGIN_TIME, .until = begins};
    if (is_throttled(walk->status, job))
        return (struct wait_facts){.cause = CAUSE_ARRAY_THROTTLE};
    if (reason == REASON_OTHER)
        return (struct wait_facts){.cause = CAUSE_SLURM};
    if (reason == REASON_QOS_GPUS || !charge_fits(line->held, job->price))
        return wait_for_limit(walk, job);
    if (queued->lacks_licenses)
        return (struct wait_facts){.cause = CAUSE_SITE_LICENSES};

    /* It fits beside the running jobs, but the plugin may keep it behind its owner's others. */
    const bool is_closed = reason == REASON_LICENSES || own_begin.start;
    if (is_closed ? job->is_counted && line->waiting.count > 0
                  : reason == REASON_NONE && !charge_fits(line->taken, job->price))
        return wait_for_limit(walk, job);
    return wait_for_hardware(walk, job);
}

static void explain(struct walk *walk, struct status_job *job)
{
    const size_t contenders = walk->contender_count;
    const struct wait_facts facts = find_cause(walk, job);
    const int64_t run = job->queued->longest_run;

    job->waits_for = waits_for_cause[facts.cause];
    if (job->is_counted && (facts.cause == CAUSE_OWN_LIMIT || walk->contender_count > contenders))
        take_turn(line_of(walk, job), job,
                  job->starts_by && run != UNLIMITED ? job->starts_by + run : NEVER);
    wait_sentence_write(walk->status, job, &facts);
}

/* The components of a heterogeneous job start together, so the first speaks for all. */
static bool follow_first_component(const struct lab_status *status, struct status_job *job)
{
    const struct status_job *first = lab_status_find(status, job->queued->het_id);

    if (!first || first == job || !first->why)
        return false;
    job->waits_for = first->waits_for;
    job->behind = first->behind;
    job->starts_by = first->starts_by;
    job->why = first->why;
    return true;
}

int wait_reason_find(struct lab_status *status)
{
    struct arena *arena = &status->arena;
    struct status_job **waiting = arena_array(arena, status->job_count, sizeof(void *));
    size_t waiting_count = 0;
    struct walk walk = {
        .status = status,
        .started = arena_array(arena, status->job_count, sizeof(void *)),
        .contenders = arena_array(arena, status->job_count, sizeof(void *)),
        .lines = arena_array(arena, status->person_count, sizeof(*walk.lines)),
        .shortages = arena_array(arena, status->queue->request_count, sizeof(*walk.shortages)),
    };

    if (arena->failed)
        return -1;
    for (struct status_job *job = status->jobs; job < status->jobs + status->job_count; job++)
        *(job->need ? &waiting[waiting_count++] : &walk.started[walk.started_count++]) = job;
    qsort(walk.started, walk.started_count, sizeof(void *), compare_ends);
    qsort(waiting, waiting_count, sizeof(void *), compare_turns);

    for (size_t i = 0; i < walk.started_count; i++) {
        const struct status_job *job = walk.started[i];
        struct line *line = line_of(&walk, job);

        if (job->is_counted)
            take_turn(line, job,
                      job->queued->state == QUEUED_ENDING ? status->queue->now : end_of(job));
        line->held = line->taken;
    }
    for (size_t i = 0; i < waiting_count && !arena->failed; i++)
        if (!follow_first_component(status, waiting[i]))
            explain(&walk, waiting[i]);
    return arena->failed ? -1 : 0;
}

#include "conduct/replay/replay_request.h"

#include <string.h>

#include "job_submit/engine/eval_state.h"

const char *const gap_names[] = {"script", "command_line", "env", "live"};

struct doubt *retrial_doubt(const struct retrial *retrial, const char *rule)
{
    struct doubt *doubt = retrial->doubts;

    while (doubt && strcmp(doubt->rule, rule) != 0)
        doubt = doubt->next;
    return doubt;
}

static const struct trial *trial_at_work(const struct rulebook *rulebook)
{
    for (size_t i = 0; i < rulebook->rule_count; i++)
        if (rulebook->rules[i].policy->trial)
            return rulebook->rules[i].policy->trial;
    return NULL;
}

static void keep_sure_changes(struct doubt *doubt, const struct change *change, struct arena *arena)
{
    for (struct change *copy; change; change = change->next) {
        if (strcmp(change->rule, doubt->rule) != 0 ||
            !(copy = arena_array(arena, 1, sizeof(*copy))))
            continue;
        *copy = (struct change){doubt->rule, arena_string(arena, change->field),
                                arena_string(arena, change->value), change->applied,
                                doubt->sure_changes};
        doubt->sure_changes = copy;
    }
}

static struct doubt *open_doubt(struct retrial *retrial, const struct trial *trial)
{
    const char *rule = trial->rule->policy->id;
    struct doubt *doubt = retrial_doubt(retrial, rule);

    if (doubt || !(doubt = arena_array(&retrial->arena, 1, sizeof(*doubt))))
        return doubt;
    *doubt = (struct doubt){
        .rule = rule, .sways_changes = trial->hook == HOOK_REWRITE, .next = retrial->doubts};
    keep_sure_changes(doubt, trial->verdict->changes, &retrial->arena);
    return retrial->doubts = doubt;
}

/*
 * A rewrite asks what is free in order to place the job, and reads variables in order to fill in
 * those that are missing. That is `routine`, and leaves what the rule's check says beyond doubt.
 */
static void note_gap(struct retrial *retrial, enum gap gap, bool is_routine)
{
    const struct trial *trial = trial_at_work(retrial->rulebook);
    struct doubt *doubt = trial ? open_doubt(retrial, trial) : NULL;

    if (!doubt)
        return;
    doubt->gaps[gap] = true;
    doubt->sways_outcomes |=
        !is_routine || trial->hook == HOOK_CHECK || !trial->rule->policy->has_hook[HOOK_CHECK];
}

static void reads_private(void *data, const char *field)
{
    struct retrial *retrial = data;
    const bool *withheld = retrial->logged->withheld;

    if (strcmp(field, "env") == 0) {
        if (withheld[WITHHELD_ENV])
            note_gap(retrial, GAP_ENV, true);
    } else if (strcmp(field, "script") == 0) {
        if (withheld[WITHHELD_SCRIPT])
            note_gap(retrial, GAP_SCRIPT, false);
    } else if (withheld[WITHHELD_COMMAND_LINE] || withheld[WITHHELD_PROGRAM]) {
        note_gap(retrial, GAP_COMMAND_LINE, false);
    }
}

/* Reading variables is routine only in a rule that sets some. */
static void doubt_mere_readers(struct retrial *retrial)
{
    for (struct doubt *doubt = retrial->doubts; doubt; doubt = doubt->next) {
        const struct change *change = retrial->verdict.changes;

        while (change &&
               !(strcmp(change->rule, doubt->rule) == 0 && strncmp(change->field, "env.", 4) == 0))
            change = change->next;
        doubt->sways_outcomes |= doubt->gaps[GAP_ENV] && !change;
    }
}

/* Giving none makes the engine ask again for the next rule that reads it. */
static const char *script(void *data, struct arena *arena)
{
    (void)arena;
    reads_private(data, "script");
    return NULL;
}

static bool within_quota(void *data, const struct request *job, int64_t gpus)
{
    (void)job;
    (void)gpus;
    note_gap(data, GAP_LIVE, true);
    return true;
}

/* For a rewrite only the card that was chosen then is free, so that checks see the same job. */
static bool is_free(const struct retrial *retrial, const struct card *card)
{
    const struct trial *trial = trial_at_work(retrial->rulebook);

    for (const struct change *change = retrial->logged->changes; change; change = change->next)
        if (strcmp(change->field, "card") == 0 && strcmp(change->value, card->type) == 0)
            return true;
    return !trial || trial->hook != HOOK_REWRITE;
}

static size_t rooms(void *data, size_t index, struct room *found)
{
    const struct retrial *retrial = data;
    const struct node_kind *kind = &retrial->cluster->kinds[index];
    const size_t count = kind->count < ROOMS_MOST ? kind->count : ROOMS_MOST;
    struct room room = {.cpus = kind->spec.cpus, .memory = kind->spec.memory, .idle = true};

    for (size_t i = 0; i < kind->slot_count; i++)
        if (is_free(retrial, &retrial->cluster->cards[kind->slots[i].card]))
            room.gpus[i] = kind->slots[i].count;
    for (size_t i = 0; i < count; i++) {
        found[i] = room;
        found[i].node = kind->members[i];
    }
    return count;
}

static int64_t nodes_up(void *data, size_t kind)
{
    const struct retrial *retrial = data;

    note_gap(data, GAP_LIVE, true);
    return (int64_t)retrial->cluster->kinds[kind].count;
}

static const struct other_job *jobs(void *data, const struct request *job, struct arena *arena)
{
    (void)job;
    (void)arena;
    note_gap(data, GAP_LIVE, false);
    return NULL;
}

int retrial_run(struct retrial *retrial, struct rulebook *rulebook, const struct cluster *cluster,
                const struct decision *logged)
{
    static const char *const no_variables[] = {NULL};
    struct request job = *logged->job;
    const struct inquiry inquiry = {
        .event = logged->event,
        .stage = logged->stage,
        .job = &job,
        .cluster = cluster,
        .live = {retrial, .nodes_up = nodes_up, .rooms = rooms, .within_quota = within_quota,
                 .jobs = jobs, .script = script, .reads_private = reads_private},
        .now = logged->time,
        .before = logged->before,
        .predates_rules = logged->predates_rules,
    };

    job.env = logged->withheld[WITHHELD_ENV] ? no_variables : NULL;
    *retrial = (struct retrial){.rulebook = rulebook, .cluster = cluster, .logged = logged};
    if (judge(rulebook, &inquiry, &retrial->verdict) < 0 || retrial->arena.failed)
        return -1;
    doubt_mere_readers(retrial);
    retrial_compare(retrial);
    return retrial->arena.failed ? -1 : 0;
}

void retrial_free(struct retrial *retrial)
{
    verdict_free(&retrial->verdict);
    arena_free(&retrial->arena);
}

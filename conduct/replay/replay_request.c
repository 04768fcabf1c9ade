#include "conduct/replay/replay_request.h"

#include <string.h>

#include "job_submit/engine/eval_state.h"

const char *const missing_input_names[] = {"script", "command_line", "env", "live"};

struct uncertainty *replay_uncertainty(const struct replay_result *replayed, const char *rule)
{
    struct uncertainty *uncertainty = replayed->uncertainties;

    while (uncertainty && strcmp(uncertainty->rule, rule) != 0)
        uncertainty = uncertainty->next;
    return uncertainty;
}

static const struct eval_state *running_eval(const struct rulebook *rulebook)
{
    for (size_t i = 0; i < rulebook->rule_count; i++)
        if (rulebook->rules[i].policy->eval)
            return rulebook->rules[i].policy->eval;
    return NULL;
}

static struct uncertainty *open_uncertainty(struct replay_result *replayed,
                                            const struct eval_state *eval)
{
    const char *rule = eval->rule->policy->id;
    struct arena *arena = &replayed->arena;
    struct uncertainty *uncertainty = replay_uncertainty(replayed, rule);

    if (uncertainty || !(uncertainty = arena_array(arena, 1, sizeof(*uncertainty))))
        return uncertainty;
    *uncertainty = (struct uncertainty){.rule = rule,
                                        .affects_changes = eval->hook == HOOK_REWRITE,
                                        .next = replayed->uncertainties};
    for (const struct change *change = eval->verdict->changes; change; change = change->next) {
        struct change *copy;

        if (strcmp(change->rule, rule) != 0 || !(copy = arena_array(arena, 1, sizeof(*copy))))
            continue;
        *copy = (struct change){rule, arena_string(arena, change->field),
                                arena_string(arena, change->value), change->applied,
                                uncertainty->certain_changes};
        uncertainty->certain_changes = copy;
    }
    return replayed->uncertainties = uncertainty;
}

/*
 * A rewrite asks what is free in order to place the job, and reads variables in order to fill in
 * those that are missing. That is `routine`, and leaves what the rule's check says certain.
 */
static void note_missing_input(struct replay_result *replayed, enum missing_input input,
                               bool is_routine)
{
    const struct eval_state *eval = running_eval(replayed->rulebook);
    struct uncertainty *uncertainty = eval ? open_uncertainty(replayed, eval) : NULL;

    if (!uncertainty)
        return;
    uncertainty->missing_inputs[input] = true;
    uncertainty->affects_outcomes |=
        !is_routine || eval->hook == HOOK_CHECK || !eval->rule->policy->has_hook[HOOK_CHECK];
}

static void reads_private(void *data, const char *field)
{
    struct replay_result *replayed = data;
    const bool *withheld = replayed->logged->withheld;

    if (strcmp(field, "env") == 0) {
        if (withheld[WITHHELD_ENV])
            note_missing_input(replayed, MISSING_INPUT_ENV, true);
    } else if (strcmp(field, "script") == 0) {
        if (withheld[WITHHELD_SCRIPT])
            note_missing_input(replayed, MISSING_INPUT_SCRIPT, false);
    } else if (withheld[WITHHELD_COMMAND_LINE] || withheld[WITHHELD_PROGRAM]) {
        note_missing_input(replayed, MISSING_INPUT_COMMAND_LINE, false);
    }
}

/* Reading variables is routine only in a rule that sets some. */
static void mark_env_readers(struct replay_result *replayed)
{
    for (struct uncertainty *uncertainty = replayed->uncertainties; uncertainty;
         uncertainty = uncertainty->next) {
        const struct change *change = replayed->verdict.changes;

        while (change && !(strcmp(change->rule, uncertainty->rule) == 0 &&
                           strncmp(change->field, "env.", 4) == 0))
            change = change->next;
        uncertainty->affects_outcomes |= uncertainty->missing_inputs[MISSING_INPUT_ENV] && !change;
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
    note_missing_input(data, MISSING_INPUT_LIVE, true);
    return true;
}

/* For a rewrite only the card that was chosen then is free, so that checks see the same job. */
static bool is_free(const struct replay_result *replayed, const struct card *card)
{
    const struct eval_state *eval = running_eval(replayed->rulebook);

    for (const struct change *change = replayed->logged->changes; change; change = change->next)
        if (strcmp(change->field, "card") == 0 && strcmp(change->value, card->type) == 0)
            return true;
    return !eval || eval->hook != HOOK_REWRITE;
}

static size_t rooms(void *data, size_t index, struct node_free *found)
{
    const struct replay_result *replayed = data;
    const struct node_kind *kind = &replayed->cluster->kinds[index];
    const size_t count = kind->count < ROOMS_MOST ? kind->count : ROOMS_MOST;
    struct node_free room = {.cpus = kind->spec.cpus, .memory = kind->spec.memory, .idle = true};

    for (size_t i = 0; i < kind->slot_count; i++)
        if (is_free(replayed, &replayed->cluster->cards[kind->slots[i].card]))
            room.gpus[i] = kind->slots[i].count;
    for (size_t i = 0; i < count; i++) {
        found[i] = room;
        found[i].node = kind->members[i];
    }
    return count;
}

static int64_t nodes_up(void *data, size_t kind)
{
    const struct replay_result *replayed = data;

    note_missing_input(data, MISSING_INPUT_LIVE, true);
    return (int64_t)replayed->cluster->kinds[kind].count;
}

static const struct other_job *jobs(void *data, const struct request *job, struct arena *arena)
{
    (void)job;
    (void)arena;
    note_missing_input(data, MISSING_INPUT_LIVE, false);
    return NULL;
}

int replay_run(struct replay_result *replayed, struct rulebook *rulebook,
               const struct cluster *cluster, const struct decision *logged)
{
    static const char *const no_variables[] = {NULL};
    struct request job = *logged->job;
    const struct eval_input input = {
        .event = logged->event,
        .stage = logged->stage,
        .job = &job,
        .cluster = cluster,
        .live = {replayed, .nodes_up = nodes_up, .rooms = rooms, .within_quota = within_quota,
                 .jobs = jobs, .script = script, .reads_private = reads_private},
        .now = logged->time,
        .before = logged->before,
        .predates_rules = logged->predates_rules,
    };

    job.env = logged->withheld[WITHHELD_ENV] ? no_variables : NULL;
    *replayed = (struct replay_result){.rulebook = rulebook, .cluster = cluster, .logged = logged};
    if (evaluate(rulebook, &input, &replayed->verdict) < 0 || replayed->arena.failed)
        return -1;
    mark_env_readers(replayed);
    replay_compare(replayed);
    return replayed->arena.failed ? -1 : 0;
}

void replay_free(struct replay_result *replayed)
{
    verdict_free(&replayed->verdict);
    arena_free(&replayed->arena);
}

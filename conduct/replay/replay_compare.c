#include "conduct/replay/replay_request.h"

#include <string.h>

/* A rewrite is compared by what it changes, so what it tells or logs does not matter. */
static const enum outcome compared[] = {OUTCOME_REFUSED, OUTCOME_WARNED,    OUTCOME_AUDITED,
                                        OUTCOME_WAIVED,  OUTCOME_TOLERATED, OUTCOME_FAILED};

struct comparison {
    struct replay_result *replayed;
    struct difference **end;
    bool is_unreliable; /* an uncertain rewrite came out otherwise, so any other rule may be off too
                         */
};

static bool same(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

static void add_difference(struct comparison *comparison, struct difference difference)
{
    struct difference *copy = arena_array(&comparison->replayed->arena, 1, sizeof(*copy));

    if (!copy)
        return;
    *copy = difference;
    *comparison->end = copy;
    comparison->end = &copy->next;
}

static const struct change *find_change(const struct change *change, const struct change *like)
{
    while (change && !(same(change->rule, like->rule) && same(change->field, like->field)))
        change = change->next;
    return change;
}

static bool same_change(const struct change *a, const struct change *b)
{
    return a && b && a->applied == b->applied && same(a->value, b->value);
}

static const char *change_label(const struct change *change, struct arena *arena)
{
    if (!change || change->applied)
        return change ? change->value : NULL;
    return arena_printf(arena, "%s (not applied)", change->value);
}

/* Which card is free depends on the moment, and a variable that the user had set is left alone. */
static bool depends_on_moment(const char *field, const struct uncertainty *uncertainty)
{
    return same(field, "card") || same(field, "avoided") || same(field, "card_nodes") ||
           (uncertainty && uncertainty->missing_inputs[MISSING_INPUT_ENV] &&
            strncmp(field, "env.", 4) == 0);
}

static void compare_change(struct comparison *comparison, const struct change *logged,
                           const struct change *now)
{
    struct replay_result *replayed = comparison->replayed;
    const struct change *either = now ? now : logged;
    struct uncertainty *uncertainty = replay_uncertainty(replayed, either->rule);
    const bool has_failed = verdict_has(&replayed->verdict, either->rule, OUTCOME_FAILED);

    if (same_change(logged, now) || depends_on_moment(either->field, uncertainty))
        return;
    if (uncertainty && (uncertainty->affects_changes || has_failed) &&
        !same_change(now, find_change(uncertainty->certain_changes, either))) {
        uncertainty->hides_difference = true;
        comparison->is_unreliable |= (logged && logged->applied) || (now && now->applied);
        return;
    }
    add_difference(comparison, (struct difference){either->rule, either->field,
                                                   change_label(logged, &replayed->arena),
                                                   change_label(now, &replayed->arena), NULL});
}

/* Gives whether the rule refuses the job: as logged, where the replay is uncertain. */
static bool compare_outcomes(struct comparison *comparison, const char *rule)
{
    struct replay_result *replayed = comparison->replayed;
    struct uncertainty *uncertainty = replay_uncertainty(replayed, rule);
    const bool has_failed = verdict_has(&replayed->verdict, rule, OUTCOME_FAILED);
    struct difference difference = {.rule = rule};

    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const char *name = outcome_names[compared[i]];

        if (decision_has(replayed->logged, rule, compared[i]))
            difference.logged = arena_join(&replayed->arena, difference.logged, name);
        if (verdict_has(&replayed->verdict, rule, compared[i]))
            difference.now = arena_join(&replayed->arena, difference.now, name);
    }
    if (!same(difference.logged, difference.now)) {
        if (uncertainty &&
            (uncertainty->affects_outcomes || uncertainty->hides_difference || has_failed)) {
            uncertainty->hides_difference = true;
            return decision_has(replayed->logged, rule, OUTCOME_REFUSED);
        }
        add_difference(comparison, difference);
    }
    return verdict_has(&replayed->verdict, rule, OUTCOME_REFUSED);
}

static bool is_among(const char *rule, const struct rule_outcome *rule_outcomes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (same(rule, rule_outcomes[i].rule))
            return true;
    return false;
}

/* Gives whether any rule refuses the job. */
static bool compare_findings(struct comparison *comparison)
{
    const struct decision *logged = comparison->replayed->logged;
    const struct finding *first = comparison->replayed->verdict.findings;
    bool is_refused = false;

    for (size_t i = 0; i < logged->rule_outcome_count; i++)
        if (!is_among(logged->rule_outcomes[i].rule, logged->rule_outcomes, i))
            is_refused |= compare_outcomes(comparison, logged->rule_outcomes[i].rule);
    for (const struct finding *finding = first; finding; finding = finding->next) {
        const struct finding *earliest = first;

        while (!same(earliest->rule, finding->rule))
            earliest = earliest->next;
        if (earliest == finding &&
            !is_among(finding->rule, logged->rule_outcomes, logged->rule_outcome_count))
            is_refused |= compare_outcomes(comparison, finding->rule);
    }
    return is_refused;
}

void replay_compare(struct replay_result *replayed)
{
    struct difference *rewrites = NULL;
    struct comparison comparison = {replayed, &rewrites, false};

    replayed->accepted = replayed->logged->accepted;
    for (const struct change *now = replayed->verdict.changes; now; now = now->next)
        compare_change(&comparison, find_change(replayed->logged->changes, now), now);
    for (const struct change *logged = replayed->logged->changes; logged; logged = logged->next)
        if (!find_change(replayed->verdict.changes, logged))
            compare_change(&comparison, logged, NULL);
    if (comparison.is_unreliable)
        return;
    comparison.end = &replayed->differences;
    replayed->accepted = !compare_findings(&comparison);
    if (replayed->accepted && replayed->logged->accepted)
        *comparison.end = rewrites;
}

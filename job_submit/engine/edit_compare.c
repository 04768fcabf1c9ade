#include "job_submit/engine/edit_compare.h"

#include <string.h>

#include "job_submit/model/placement.h"

static bool same(const char *a, const char *b)
{
    return slice_is(slice_of(a), b);
}

/* A rule may word the same fault anew for an exception, which a running job may need to be saved.
 */
static bool is_newly_excused(const char *rule, const struct verdict *verdict,
                             const struct verdict *before, enum stage stage)
{
    return stage == STAGE_STARTED && verdict_has(verdict, rule, OUTCOME_WAIVED) &&
           !verdict_has(before, rule, OUTCOME_WAIVED);
}

/* Without a degree to compare, only the very same words show that nothing got worse. */
static bool is_no_worse(const struct finding *now, const struct verdict *before, bool is_reworded)
{
    for (const struct finding *then = before->findings; then; then = then->next) {
        const bool has_degrees = now->degree != UNSET && then->degree != UNSET &&
                                 (is_reworded || same(now->sentence, then->sentence));

        if (now->outcome == then->outcome && same(now->rule, then->rule) &&
            (has_degrees ? now->degree <= then->degree : same(now->text, then->text)))
            return true;
    }
    return false;
}

static bool same_changes(const struct change *a, const struct change *b)
{
    for (; a && b; a = a->next, b = b->next)
        if (!same(a->rule, b->rule) || !same(a->field, b->field) || !same(a->value, b->value))
            return false;
    return !a && !b;
}

static int64_t gpus_without_rewrites(const struct request *job, const struct eval_input *input,
                                     const struct conduct_config *config, struct arena *arena)
{
    struct placement placement;

    if (placement_init(&placement, job, input->cluster, arena) < 0)
        return 0;
    return placement_gpus(&placement, config->count_shared_gpus) + given_or(job->gpus_elsewhere, 0);
}

void edit_compare(struct verdict *verdict, const struct verdict *before,
                  const struct eval_input *input, const struct conduct_config *config)
{
    for (struct finding *finding = verdict->findings; finding; finding = finding->next) {
        const bool is_for_user = finding->outcome == OUTCOME_REFUSED ||
                                 finding->outcome == OUTCOME_WARNED ||
                                 finding->outcome == OUTCOME_TOLD;
        const bool is_reworded = is_newly_excused(finding->rule, verdict, before, input->stage);

        if (is_for_user && is_no_worse(finding, before, is_reworded)) {
            finding->was_refusal = finding->outcome == OUTCOME_REFUSED;
            finding->outcome = OUTCOME_TOLERATED;
        }
    }
    if (!input->predates_rules)
        return;

    /* If the rules would do no more to it than before the edit, it is left alone as it was then. */
    const int64_t gpus = gpus_without_rewrites(input->job, input, config, &verdict->arena);
    if (gpus <= gpus_without_rewrites(input->before, input, config, &verdict->arena) &&
        same_changes(verdict->changes, before->changes)) {
        verdict->job = *input->job;
        verdict->gpus = gpus;
        verdict->changes = NULL;
    }
}

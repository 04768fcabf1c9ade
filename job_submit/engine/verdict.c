#include "job_submit/engine/verdict.h"

#include <string.h>

const char *const outcome_names[] = {
    [OUTCOME_REFUSED] = "refused", [OUTCOME_WARNED] = "warned",
    [OUTCOME_TOLD] = "told",       [OUTCOME_AUDITED] = "audited",
    [OUTCOME_WAIVED] = "waived",   [OUTCOME_TOLERATED] = "tolerated",
    [OUTCOME_FAILED] = "failed",   [OUTCOME_SET_ASIDE] = "set_aside",
    [OUTCOME_LOGGED] = "logged",
};

const char *const refusal_code_names[] = {
    [CODE_POLICY] = "policy", [CODE_GPUS] = "gpus",       [CODE_TIME] = "time",
    [CODE_CPUS] = "cpus",     [CODE_NODES] = "nodes",     [CODE_PARTITION] = "partition",
    [CODE_QOS] = "qos",       [CODE_ACCOUNT] = "account", NULL,
};

void verdict_free(struct verdict *verdict)
{
    arena_free(&verdict->arena);
    verdict->findings = NULL;
    verdict->changes = NULL;
}

bool verdict_has(const struct verdict *verdict, const char *rule, enum outcome outcome)
{
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next)
        if (finding->outcome == outcome && (!rule || strcmp(finding->rule, rule) == 0))
            return true;
    return false;
}

void verdict_overrule(struct verdict *verdict, const char *text)
{
    struct finding *finding = arena_array(&verdict->arena, 1, sizeof(*finding));

    verdict->accepted = false;
    if (!finding)
        return;
    *finding = (struct finding){RULE_OF_SLURM, OUTCOME_REFUSED, text, .degree = UNSET,
                                .next = verdict->findings};
    verdict->findings = finding;
}

void verdict_detach(struct verdict *verdict)
{
    struct arena *arena = &verdict->arena;

    verdict->exception = arena_string(arena, verdict->exception);
    for (struct finding *finding = verdict->findings; finding; finding = finding->next)
        finding->rule = arena_string(arena, finding->rule);
    for (struct change *change = verdict->changes; change; change = change->next) {
        change->rule = arena_string(arena, change->rule);
        change->field = arena_string(arena, change->field);
        change->value = arena_string(arena, change->value);
    }
}

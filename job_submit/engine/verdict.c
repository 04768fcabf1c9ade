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

#include "nodecheck/state/drain_policy.h"

/* An admin who edits our reason takes the drain over. Without a memory, the prefix must do. */
static bool is_our_reason(const struct reason *reason, const struct state *state)
{
    if (!reason_has_our_prefix(reason))
        return false;
    if (!*state->reason.text && !*state->asked.text)
        return true;
    return reason_equals(reason, &state->reason) || reason_equals(reason, &state->asked);
}

enum standing decide_standing(const struct node_record *node, const struct state *state,
                              const struct config *config)
{
    if (node->failing)
        return STANDING_FOREIGN;
    if (!node->drained)
        return node->down ? STANDING_FOREIGN : STANDING_IN_SERVICE;
    if (!reason_is_kill_task(&node->reason))
        return is_our_reason(&node->reason, state) ? STANDING_OURS : STANDING_FOREIGN;
    /* Slurm writes its reason over an admin's, whose drain it is all the same. */
    if (*state->foreign.text || config->modes[CHECK_KILL_TASK] != MODE_ENFORCE)
        return STANDING_FOREIGN;
    return STANDING_OURS;
}

static bool needs_reboot(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict == VERDICT_DRAIN && findings->items[i].needs_reboot)
            return true;
    return false;
}

static enum action while_faulty(const struct node_record *node, const struct findings *findings,
                                bool may_reboot)
{
    const struct reason wanted = reason_from_findings(findings);

    if (!reason_equals(&wanted, &node->reason))
        return ACTION_DRAIN;
    return may_reboot && needs_reboot(findings) ? ACTION_REBOOT : ACTION_NONE;
}

enum action decide_action(enum standing standing, const struct node_record *node,
                          const struct findings *findings, const struct config *config,
                          struct state *state)
{
    const enum verdict verdict = findings_verdict(findings, NULL);

    if (verdict == VERDICT_DRAIN || standing == STANDING_FOREIGN)
        state->clean_runs = 0;
    if (standing == STANDING_IN_SERVICE && verdict == VERDICT_DRAIN)
        return ACTION_DRAIN;
    if (standing != STANDING_OURS || node->restarting || verdict == VERDICT_UNKNOWN)
        return ACTION_NONE;
    if (verdict == VERDICT_DRAIN)
        return while_faulty(node, findings, config->reboot && state->may_reboot);
    return ++state->clean_runs >= config->clean_runs ? ACTION_UNDRAIN : ACTION_NONE;
}

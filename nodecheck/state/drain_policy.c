#include "nodecheck/state/drain_policy.h"

/* An admin who edits our reason takes the drain over. Without a memory, the prefix must do. */
static bool is_our_reason(const struct reason *reason, const struct node_state *state)
{
    if (!reason_has_our_prefix(reason))
        return false;
    if (!*state->reason.text && !*state->asked.text)
        return true;
    return reason_equals(reason, &state->reason) || reason_equals(reason, &state->asked);
}

enum drain_owner drain_policy_owner(const struct node_record *node, const struct node_state *state,
                                    const struct node_config *config)
{
    if (node->failing)
        return OWNER_OTHER;
    if (!node->drained)
        return node->down ? OWNER_OTHER : OWNER_NONE;
    if (!reason_is_kill_task(&node->reason))
        return is_our_reason(&node->reason, state) ? OWNER_US : OWNER_OTHER;
    /* Slurm writes its reason over an admin's, whose drain it is all the same. */
    if (*state->foreign.text || config->modes[CHECK_KILL_TASK] != MODE_ENFORCE)
        return OWNER_OTHER;
    return OWNER_US;
}

static bool needs_reboot(const struct node_findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict == VERDICT_DRAIN && findings->items[i].needs_reboot)
            return true;
    return false;
}

enum action drain_policy_action(enum drain_owner owner, const struct node_record *node,
                                const struct node_findings *findings,
                                const struct node_config *config, struct node_state *state)
{
    const enum verdict verdict = findings_verdict(findings, NULL);

    if (verdict == VERDICT_DRAIN || owner == OWNER_OTHER)
        state->clean_runs = 0;
    if (owner == OWNER_NONE && verdict == VERDICT_DRAIN)
        return ACTION_DRAIN;
    if (owner != OWNER_US || node->restarting || verdict == VERDICT_UNKNOWN)
        return ACTION_NONE;
    if (verdict != VERDICT_DRAIN)
        return ++state->clean_runs >= config->clean_runs ? ACTION_UNDRAIN : ACTION_NONE;

    const struct reason wanted = reason_from_findings(findings);

    if (!reason_equals(&wanted, &node->reason))
        return ACTION_DRAIN;
    return config->reboot && state->may_reboot && needs_reboot(findings) ? ACTION_REBOOT
                                                                         : ACTION_NONE;
}

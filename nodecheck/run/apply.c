/* Draining, undraining and asking for a reboot, and saying what became of the node. */
#include <inttypes.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/run/node_update.h"
#include "nodecheck/run/run_steps.h"

#define APPLY_MS 4000

static const struct {
    const char *to_do;
    const char *done;
} WORDS[ACTION_COUNT] = {
    [ACTION_NONE] = {"verify the prolog and the epilog of", ""},
    [ACTION_DRAIN] = {"drain", "drained"},
    [ACTION_UNDRAIN] = {"undrain", "undrained"},
    [ACTION_REBOOT] = {"ask for a reboot of", "asked for a reboot of"},
};

static void describe_node(struct run *run)
{
    const struct node_record *node = &run->context.node;
    struct node_findings *findings = &run->report->findings;
    char outlook[REASON_MAX + 64] = "";

    if (run->context.owner == OWNER_NONE) {
        findings_add(findings, ABOUT_SLURM, VERDICT_OK, "", "%s is in service", run->report->node);
        return;
    }
    if (reason_is_kill_task(&node->reason) && *run->state.foreign.text)
        FIXED_PRINTF(outlook, "; it stays so, having been drained before that for \"%s\"",
                     run->state.foreign.text);
    else if (run->context.owner == OWNER_OTHER)
        FIXED_PRINTF(outlook, "; that is not nodecheck's to change");
    else if (node->restarting)
        FIXED_PRINTF(outlook, "; it waits for a reboot or a power-down");
    else if (run->state.clean_runs > 0)
        FIXED_PRINTF(outlook, "; clean runs: %" PRId64 " of %" PRId64, run->state.clean_runs,
                     run->config->clean_runs);
    findings_add(findings, ABOUT_SLURM, VERDICT_OK, "", "%s is %s, with the reason \"%s\"%s",
                 run->report->node, node->drained ? "drained" : "out of service", node->reason.text,
                 outlook);
}

static void describe_action(struct run *run, enum action action)
{
    const bool is_dry = run->report->dry_run;
    char more[REASON_MAX + 32] = "";

    if (action == ACTION_DRAIN)
        FIXED_PRINTF(more, ", with the reason \"%s\"", run->report->reason.text);
    else if (action == ACTION_UNDRAIN && run->context.node.down)
        FIXED_PRINTF(more, ", but Slurm keeps it down until an admin resumes it");
    run->report->action = action;
    findings_add(&run->report->findings, ABOUT_SLURM, VERDICT_OK, "", "%s%s %s%s",
                 is_dry ? "would " : "", is_dry ? WORDS[action].to_do : WORDS[action].done,
                 run->report->node, more);
}

static void note_action(struct run *run, enum action action)
{
    struct node_state *state = &run->state;
    const struct reason *reason =
        action == ACTION_DRAIN ? &run->report->reason : &run->context.node.reason;

    node_state_add_event(state, time(NULL), action, true, reason);
    if (action == ACTION_DRAIN) {
        node_state_note_drained(state, reason);
        run->context.owner = OWNER_US;
    } else if (action == ACTION_UNDRAIN) {
        node_state_note_in_service(state);
        run->context.owner = OWNER_NONE;
    } else {
        state->may_reboot = false;
    }
}

static void note_handover(struct run *run, const struct reason *reason)
{
    run->report->reason = run->state.foreign = *reason;
    run->context.owner = OWNER_OTHER;
    node_state_add_event(&run->state, time(NULL), ACTION_DRAIN, true, reason);
    findings_add(&run->report->findings, ABOUT_SLURM, VERDICT_DRAIN, "prolog or epilog",
                 "Slurm drops a failure of the prolog or the epilog on a drained node, so this "
                 "drain is left to an admin")
        ->momentary = true;
    describe_action(run, ACTION_DRAIN);
}

static void carry_out(struct run *run, enum action action)
{
    struct node_state *state = &run->state;
    const struct node_update update = {
        .controller = &run->controller,
        .node = &run->context.node,
        .action = action,
        .reason = &run->report->reason,
        .is_our_drain = run->context.owner == OWNER_US,
        .dry_run = run->report->dry_run,
        .watch = state->epilog_watch,
    };
    const struct worker *worker =
        workers_add(&run->workers, IN_OWN_PROCESS, "the controller", node_update_send, &update,
                    sizeof(struct node_update_result));
    const struct node_update_result *result = worker->result;

    if (action == ACTION_DRAIN)
        state->asked = run->report->reason;
    if (!update.is_our_drain)
        state->epilog_watch = node_update_start_watch(update.node, run->started_ms);
    run_wait(run, APPLY_MS, APPLIED_BY_MS);
    if (worker->state != WORKER_DONE) {
        findings_add(&run->report->findings, ABOUT_SLURM, VERDICT_UNKNOWN, "cannot change the node",
                     "could not %s %s: %s", WORDS[action].to_do, run->report->node,
                     worker->problem.text);
        return;
    }
    if (update.is_our_drain)
        state->epilog_watch = result->watch;
    if (*result->handover.text) {
        note_handover(run, &result->handover);
    } else if (action == ACTION_NONE) {
        describe_node(run);
    } else {
        note_action(run, action);
        describe_action(run, action);
    }
}

void run_apply(struct run *run)
{
    struct node_report *report = run->report;
    const enum action action = drain_policy_action(run->context.owner, &run->context.node,
                                                   &report->findings, run->config, &run->state);

    if (findings_verdict(&report->findings, NULL) == VERDICT_DRAIN)
        report->reason = reason_from_findings(&report->findings);
    if (run->context.owner == OWNER_UNKNOWN)
        return;
    if (action == ACTION_NONE && run->context.owner != OWNER_US)
        describe_node(run);
    else
        carry_out(run, action);
}

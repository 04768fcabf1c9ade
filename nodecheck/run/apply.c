/* Draining, undraining and asking for a reboot, and saying what became of the node. */
#include <inttypes.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/run/health_run.h"

#define ACT_MS 4000

struct order {
    const struct run *run;
    enum action action;
};

static const struct {
    const char *to_do;
    const char *done;
} WORDS[ACTION_COUNT] = {
    [ACTION_DRAIN] = {"drain", "drained"},
    [ACTION_UNDRAIN] = {"undrain", "undrained"},
    [ACTION_REBOOT] = {"ask for a reboot of", "asked for a reboot of"},
};

static int send_order(const void *input, void *result, struct problem *problem)
{
    const struct order *order = input;
    const struct run *run = order->run;

    (void)result;
    if (controller_connect(&run->controller, problem) < 0)
        return -1;
    return controller_act(&run->controller, &run->inspection.node, order->action,
                          &run->report->reason, problem);
}

static void describe_standing(struct run *run)
{
    const struct node_record *node = &run->inspection.node;
    struct findings *findings = &run->report->findings;
    char outlook[REASON_MAX + 64] = "";

    if (run->inspection.standing == STANDING_IN_SERVICE) {
        findings_add(findings, ABOUT_SLURM, VERDICT_OK, "", "%s is in service", run->report->node);
        return;
    }
    if (reason_is_kill_task(&node->reason) && *run->state.foreign.text)
        FIELD_SET(outlook, "; it stays so, having been drained before that for \"%s\"",
                  run->state.foreign.text);
    else if (run->inspection.standing == STANDING_FOREIGN)
        FIELD_SET(outlook, "; that is not nodecheck's to change");
    else if (node->restarting)
        FIELD_SET(outlook, "; it waits for a reboot or a power-down");
    else if (run->state.clean_runs > 0)
        FIELD_SET(outlook, "; clean runs: %" PRId64 " of %" PRId64, run->state.clean_runs,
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
        FIELD_SET(more, ", with the reason \"%s\"", run->report->reason.text);
    else if (action == ACTION_UNDRAIN && run->inspection.node.down)
        FIELD_SET(more, ", but Slurm keeps it down until an admin resumes it");
    run->report->action = action;
    findings_add(&run->report->findings, ABOUT_SLURM, VERDICT_OK, "", "%s%s %s%s",
                 is_dry ? "would " : "", is_dry ? WORDS[action].to_do : WORDS[action].done,
                 run->report->node, more);
}

static bool carry_out(struct run *run, enum action action)
{
    const struct worker *worker =
        crew_start(&run->crew, "the controller", send_order, &(struct order){run, action}, 0);

    if (action == ACTION_DRAIN)
        run->state.asked = run->report->reason;
    run_wait(run, ACT_MS, ACTED_BY_MS);
    if (worker->state != WORKER_DONE) {
        findings_add(&run->report->findings, ABOUT_SLURM, VERDICT_UNKNOWN, "cannot change the node",
                     "could not %s %s: %s", WORDS[action].to_do, run->report->node,
                     worker->problem.text);
        return false;
    }
    if (action == ACTION_DRAIN) {
        state_note_drained(&run->state, &run->report->reason);
        run->inspection.standing = STANDING_OURS;
    } else if (action == ACTION_UNDRAIN) {
        state_note_in_service(&run->state);
        run->inspection.standing = STANDING_IN_SERVICE;
    } else {
        run->state.may_reboot = false;
    }
    return true;
}

void run_act(struct run *run)
{
    struct report *report = run->report;
    const enum action action = decide_action(run->inspection.standing, &run->inspection.node,
                                             &report->findings, run->config, &run->state);

    if (findings_verdict(&report->findings, NULL) == VERDICT_DRAIN)
        report->reason = reason_from_findings(&report->findings);
    if (run->inspection.standing == STANDING_UNKNOWN)
        return;
    if (action == ACTION_NONE)
        describe_standing(run);
    else if (report->dry_run || carry_out(run, action))
        describe_action(run, action);
}

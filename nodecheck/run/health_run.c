#include "nodecheck/run/health_run.h"

#include <stdlib.h>
#include <string.h>

#include "common/units.h"
#include "nodecheck/run/run_steps.h"
#include "nodecheck/state/hold.h"

static const struct node_check *const CHECKS[CHECK_COUNT] = {
    [CHECK_KILL_TASK] = &KILL_TASK_CHECK,
    [CHECK_HUNG_TASK] = &HUNG_TASK_CHECK,
    [CHECK_KERNEL_LOG] = &KERNEL_LOG_CHECK,
    [CHECK_GPU] = &GPU_CHECK,
    [CHECK_DISK] = &DISK_CHECK,
    [CHECK_HARDWARE] = &HARDWARE_CHECK,
    [CHECK_LINK] = &LINK_CHECK,
    [CHECK_DAEMON] = &DAEMON_CHECK,
    [CHECK_SCRIPT] = &SCRIPT_CHECK,
    [CHECK_STRAY] = &STRAY_CHECK,
};

static int read_node(const void *controller, void *record, struct problem *problem)
{
    if (controller_connect(controller, problem) < 0)
        return -1;
    return controller_read(controller, record, problem);
}

/* What admins and Slurm have done to the node belongs in its history too. */
static void note_others_events(struct node_state *state, const struct node_record *node,
                               enum drain_owner owner)
{
    const struct reason *last = *state->foreign.text ? &state->foreign : &state->reason;
    const bool is_kill_task = reason_is_kill_task(&node->reason);

    if (owner == OWNER_NONE && *last->text)
        node_state_add_event(state, time(NULL), ACTION_UNDRAIN, false, last);
    else if (node->drained &&
             (is_kill_task
                  ? node->reason_time != state->kill_failure.reason_time && owner == OWNER_US
                  : owner == OWNER_OTHER && !reason_equals(&node->reason, &state->foreign)))
        node_state_add_event(state, node->reason_time, ACTION_DRAIN, false, &node->reason);
}

static void note_node(struct run *run, const struct node_record *node)
{
    const enum drain_owner owner = drain_policy_owner(node, &run->state, run->config);

    run->context.node = *node;
    run->context.owner = owner;
    note_others_events(&run->state, node, owner);
    if (owner == OWNER_NONE)
        node_state_note_in_service(&run->state);
    /* Slurm's "Kill task failed" has replaced whatever reason there was, which must be kept. */
    if (!node->drained || reason_is_kill_task(&node->reason))
        return;
    if (owner == OWNER_OTHER) {
        run->state.foreign = node->reason;
    } else {
        holds_recover(&run->state, &node->reason);
        node_state_note_drained(&run->state, &node->reason);
    }
}

static void judge(struct run *run, enum check_id check, const void *started)
{
    struct node_findings *findings = &run->report->findings;
    const enum check_mode mode = check == CHECK_STRAY ? MODE_WARN : run->config->modes[check];

    CHECKS[check]->judge(&run->context, started);
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].check, check_name(check)) == 0)
            findings->items[i].verdict = check_mode_limit(mode, findings->items[i].verdict);
}

/*
 * Everything is asked in one wait, so that all that hangs costs one timeout. The controller and the
 * task scan are added first, and so run last: they are the likeliest to be slow.
 */
static void run_checks(struct run *run)
{
    const void *started[CHECK_COUNT] = {0};
    const struct worker *node =
        workers_add(&run->workers, IN_SHARED_PROCESS, "the controller", read_node, &run->controller,
                    sizeof(struct node_record));

    for (enum check_id check = 0; check < CHECK_COUNT; check++)
        if (run->config->modes[check] != MODE_OFF)
            started[check] = CHECKS[check]->start(&run->context);
    run_start_gpu_use(run);
    workers_wait(&run->workers, run->config->timeout_ms);
    run->context.now_ms = boot_clock_now();
    if (node->state == WORKER_DONE)
        note_node(run, node->result);
    for (enum check_id check = 0; check < CHECK_COUNT; check++)
        if (run->config->modes[check] != MODE_OFF)
            judge(run, check, started[check]);
    if (node->state != WORKER_DONE)
        findings_add(&run->report->findings, ABOUT_SLURM, VERDICT_UNKNOWN, "cannot read the node",
                     "the state of %s cannot be read, so it is left alone: %s", run->report->node,
                     node->problem.text);
}

/*
 * Slurm gives its UnkillableStepProgram a job and a step and little else; a shell in a job has
 * more. It may run in the job's own mounts, so it only keeps the evidence.
 */
static int64_t unkillable_job(void)
{
    const char *id = getenv("SLURM_JOB_ID");
    int64_t job;

    if (!id || !getenv("SLURM_STEP_ID") || getenv("SLURM_JOB_NODELIST") ||
        units_parse_integer(id, &job, NULL) < 0)
        return 0;
    return job;
}

static void record_unkillable(struct run *run, int64_t job)
{
    if (run->config->modes[CHECK_KILL_TASK] == MODE_OFF)
        return;
    check_start_task_scan(&run->context);
    workers_wait(&run->workers, run->config->timeout_ms);
    run->context.now_ms = boot_clock_now();
    kill_task_record(&run->context, job);
    if (!run->report->dry_run)
        run_publish_unkillable(run);
}

/* Switches off what is for other nodes. The disk check sees to its own sections. */
static void limit_to_node(const struct check_context *context, struct node_config *config)
{
    for (enum check_id check = 0; check < CHECK_COUNT; check++)
        if (config->modes[check] != MODE_OFF &&
            !check_is_for_node(context, check, config->nodes[check]))
            config->modes[check] = MODE_OFF;
    for (struct site_check *site = config->sites; site < config->sites + config->site_count; site++)
        if (site->mode != MODE_OFF && !check_is_for_node(context, site->kind, site->nodes))
            site->mode = MODE_OFF;
    node_config_sum_up_sites(config);
}

void health_run(struct node_config *config, struct node_report *report)
{
    static struct run run;
    const int64_t job = unkillable_job();

    run.started_ms = boot_clock_now();
    run.config = config;
    run.report = report;
    run.controller = (struct controller){config->slurm_conf, config->scontrol, report->node};
    run.context = (struct check_context){
        .config = config,
        .node_name = report->node,
        .state = &run.state,
        .mounts = mounts_read(config->proc_root),
        .workers = &run.workers,
        .findings = &report->findings,
        .lookups_left_ms = LOOKUPS_MS,
    };
    if (!run_load_state(&run))
        return;
    limit_to_node(&run.context, config);
    run.overtime_ms = config->overtime_ms;
    worker_extend(config->overtime_ms);
    if (job > 0) {
        record_unkillable(&run, job);
        return;
    }
    run_checks(&run);
    run_apply(&run);
    run_publish_gpu_use(&run);
    if (!report->dry_run)
        run_publish(&run);
}

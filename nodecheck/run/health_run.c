#include "nodecheck/run/health_run.h"

#include <stdlib.h>
#include <string.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/state/hold.h"

/* A step that comes late still gets the time that a healthy worker needs. */
#define STEP_LEAST_MS 100

static const struct check *const CHECKS[CHECK_COUNT] = {
    [CHECK_KILL_TASK] = &KILL_TASK_CHECK,
    [CHECK_HUNG_TASK] = &HUNG_TASK_CHECK,
    [CHECK_KERNEL_LOG] = &KERNEL_LOG_CHECK,
    [CHECK_GPU] = &GPU_CHECK,
    [CHECK_DISK] = &DISK_CHECK,
    [CHECK_STRAY] = &STRAY_CHECK,
};

int64_t run_time_left(const struct run *run, int64_t most_ms, int64_t by_ms)
{
    const int64_t left = run->started_ms + by_ms - clock_now();

    if (left < STEP_LEAST_MS)
        return STEP_LEAST_MS;
    return left < most_ms ? left : most_ms;
}

void run_wait(struct run *run, int64_t most_ms, int64_t by_ms)
{
    crew_wait(&run->crew, run_time_left(run, most_ms, by_ms));
}

struct finding *run_warn(struct run *run, const char *cause, const char *message)
{
    return findings_add(&run->report->findings, ABOUT_NODECHECK, VERDICT_WARN, cause, "%s",
                        message);
}

static int read_node(const void *controller, void *record, struct problem *problem)
{
    if (controller_connect(controller, problem) < 0)
        return -1;
    return controller_read(controller, record, problem);
}

static void note_node(struct run *run, const struct node_record *node)
{
    const enum standing standing = decide_standing(node, &run->state, run->config);

    run->inspection.node = *node;
    run->inspection.standing = standing;
    if (standing == STANDING_IN_SERVICE)
        state_note_in_service(&run->state);
    /* Slurm's "Kill task failed" has replaced whatever reason there was, which must be kept. */
    if (!node->drained || reason_is_kill_task(&node->reason))
        return;
    if (standing == STANDING_FOREIGN) {
        run->state.foreign = node->reason;
    } else {
        holds_recover(&run->state, &node->reason);
        state_note_drained(&run->state, &node->reason);
    }
}

static void judge(struct run *run, enum check_id check, const void *started)
{
    struct findings *findings = &run->report->findings;
    const enum mode mode = check == CHECK_STRAY ? MODE_WARN : run->config->modes[check];

    CHECKS[check]->judge(&run->inspection, started);
    for (size_t i = 0; i < findings->count; i++)
        if (strcmp(findings->items[i].check, check_name(check)) == 0)
            findings->items[i].verdict = mode_limit(mode, findings->items[i].verdict);
}

/* Everything is asked at once, so that all that hangs costs one timeout. */
static void inspect(struct run *run)
{
    const void *started[CHECK_COUNT] = {0};
    const struct worker *node = crew_start(&run->crew, "the controller", read_node,
                                           &run->controller, sizeof(struct node_record));

    for (enum check_id check = 0; check < CHECK_COUNT; check++)
        if (run->config->modes[check] != MODE_OFF)
            started[check] = CHECKS[check]->start(&run->inspection);
    crew_wait(&run->crew, run->config->timeout_ms);
    run->inspection.now_ms = clock_now();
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

static void witness(struct run *run, int64_t job)
{
    if (run->config->modes[CHECK_KILL_TASK] == MODE_OFF)
        return;
    inspection_start_census(&run->inspection);
    crew_wait(&run->crew, run->config->timeout_ms);
    run->inspection.now_ms = clock_now();
    kill_task_witness(&run->inspection, job);
    if (!run->report->dry_run)
        run_testify(run);
}

static void run_steps(struct run *run)
{
    const int64_t job = unkillable_job();

    if (!run_recall(run))
        return;
    if (job > 0) {
        witness(run, job);
        return;
    }
    inspect(run);
    run_act(run);
    if (!run->report->dry_run)
        run_tell(run);
}

int run_health_check(const struct config *config, struct report *report, struct problem *problem)
{
    struct run *run = calloc(1, sizeof *run);

    if (!run)
        return problem_set(problem, "out of memory");
    run->started_ms = clock_now();
    run->config = config;
    run->report = report;
    run->controller = (struct controller){config->slurm_conf, config->scontrol, report->node};
    run->inspection = (struct inspection){
        .config = config,
        .node_name = report->node,
        .state = &run->state,
        .crew = &run->crew,
        .findings = &report->findings,
        .lookups_left_ms = LOOKUPS_MS,
    };
    run_steps(run);
    crew_dismiss(&run->crew);
    text_free(&run->stored);
    free(run);
    return 0;
}

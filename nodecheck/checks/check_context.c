#include "nodecheck/checks/check_context.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

struct lookup {
    const char *proc_root;
    const struct task *task;
};

static int take_census(const void *input, void *census, struct problem *problem)
{
    const struct config *config = input;
    const struct census_request request = {
        .proc_root = config->proc_root,
        .wants_outsiders = config->modes[CHECK_STRAY] != MODE_OFF,
        .least_uid = config->stray.least_uid,
        .least_cpu_ms = config->stray.cpu_ms,
    };

    return census_take(&request, census, problem);
}

const void *inspection_start_census(struct inspection *inspection)
{
    if (!inspection->census_worker)
        inspection->census_worker =
            crew_start(inspection->crew, "the scan of processes", take_census, inspection->config,
                       sizeof(struct census));
    return NULL;
}

const struct census *inspection_census(struct inspection *inspection, enum check_id check)
{
    const struct worker *worker = inspection->census_worker;
    const struct census *census = worker->result;

    if (worker->state == WORKER_DONE)
        return census;
    if (worker->state == WORKER_SILENT && census)
        findings_add(inspection->findings, check_name(check), VERDICT_UNKNOWN, CAUSE_CANNOT_TELL,
                     "%s; it had reached pid %" PRId64, worker->problem.text, census->reading);
    else
        inspection_give_up(inspection, check, worker);
    return NULL;
}

void inspection_give_up(struct inspection *inspection, enum check_id check,
                        const struct worker *worker)
{
    findings_add(inspection->findings, check_name(check), VERDICT_UNKNOWN, CAUSE_CANNOT_TELL, "%s",
                 worker->problem.text);
}

bool inspection_drained_for(const struct inspection *inspection, const char *cause)
{
    return inspection->standing != STANDING_FOREIGN &&
           reason_names(&inspection->state->reason, cause);
}

/* A name may come from a directory server, and a job's id from slurmstepd's memory. */
static int look_up(const void *input, void *result, struct problem *problem)
{
    const struct lookup *lookup = input;
    const struct passwd *account = getpwuid((uid_t)lookup->task->uid);
    struct culprit *names = result;

    (void)problem;
    if (account)
        FIELD_SET(names->user, "%s", account->pw_name);
    if (lookup->task->job.stepd)
        names->job = job_of_stepd(open(lookup->proc_root, O_PATH), lookup->task->job.stepd);
    return 0;
}

static void add_names(struct inspection *inspection, const struct task *task,
                      struct culprit *culprit)
{
    const struct lookup lookup = {inspection->config->proc_root, task};
    const int64_t started = clock_now();
    struct crew crew = {.lock_path = inspection->crew->lock_path};
    const struct worker *worker =
        crew_start(&crew, "the look-up of names", look_up, &lookup, sizeof *culprit);
    const struct culprit *names = worker->result;

    crew_wait(&crew, inspection->lookups_left_ms);
    inspection->lookups_left_ms -= clock_now() - started;
    if (worker->state != WORKER_DONE) {
        findings_add(inspection->findings, ABOUT_NODECHECK, VERDICT_WARN, "no names", "%s",
                     worker->problem.text)
            ->momentary = true;
        inspection->lookups_left_ms = 0;
    } else {
        if (*names->user)
            FIELD_SET(culprit->user, "%s", names->user);
        if (names->job)
            culprit->job = names->job;
    }
    crew_dismiss(&crew);
}

struct culprit inspection_culprit(struct inspection *inspection, const struct task *task)
{
    struct culprit culprit = {.pid = task->pid, .tid = task->tid, .job = task->job.id};

    FIELD_SET(culprit.name, "%s", task->name);
    FIELD_SET(culprit.user, "%" PRId64, task->uid);
    FIELD_SET(culprit.stack, "%s", task->stack.frames);
    if (inspection->lookups_left_ms > 0)
        add_names(inspection, task, &culprit);
    return culprit;
}

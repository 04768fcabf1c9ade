#include "nodecheck/checks/check_context.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>

#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

struct lookup {
    const char *proc_root;
    const struct task *task;
};

_Static_assert(DAEMONS_MAX >= SITE_CHECKS_MAX, "every section may be a daemon's");

static int scan_tasks(const void *input, void *scan, struct problem *problem)
{
    const struct node_config *config = input;
    struct task_scan_request request = {
        .proc_root = config->proc_root,
        .wants_blocked = config->modes[CHECK_KILL_TASK] != MODE_OFF ||
                         config->modes[CHECK_HUNG_TASK] != MODE_OFF ||
                         config->modes[CHECK_KERNEL_LOG] != MODE_OFF,
        .wants_strays = config->modes[CHECK_STRAY] != MODE_OFF,
        .least_uid = config->stray.least_uid,
        .least_cpu_ms = config->stray.cpu_ms,
    };

    for (const struct site_check *site = NULL;
         (site = node_config_next_site(config, CHECK_DAEMON, site));)
        request.daemons[request.daemon_count++] =
            (struct wanted_daemon){site->daemon.process, site->daemon.user};
    return task_scan_run(&request, scan, problem);
}

const void *check_start_task_scan(struct check_context *context)
{
    if (!context->scan_worker)
        context->scan_worker =
            workers_add(context->workers, IN_SHARED_PROCESS, "the scan of processes", scan_tasks,
                        context->config, sizeof(struct task_scan));
    return NULL;
}

const struct task_scan *check_task_scan(struct check_context *context, enum check_id check)
{
    const struct worker *worker = context->scan_worker;
    const struct task_scan *scan = worker->result;

    if (worker->state == WORKER_DONE)
        return scan;
    if (worker->state == WORKER_SILENT && scan)
        findings_add(context->findings, check_name(check), VERDICT_UNKNOWN, CAUSE_CANNOT_TELL,
                     "%s; it had reached pid %" PRId64, worker->problem.text, scan->reading);
    else
        check_report_unknown(context, check, worker);
    return NULL;
}

void check_report_unknown(struct check_context *context, enum check_id check,
                          const struct worker *worker)
{
    findings_add(context->findings, check_name(check), VERDICT_UNKNOWN, CAUSE_CANNOT_TELL, "%s",
                 worker->problem.text);
}

bool check_is_for_node(const struct check_context *context, enum check_id check, const char *nodes)
{
    const int listed = nodes ? controller_list_has(nodes, context->node_name) : 1;

    if (listed < 0)
        findings_add(context->findings, check_name(check), VERDICT_WARN, "bad list of nodes",
                     "a section is left out: \"%s\" is no list of nodes", nodes);
    return listed > 0;
}

const void *check_start_sites(struct check_context *context, enum check_id kind,
                              enum worker_place place, worker_function *function,
                              size_t result_size)
{
    char name[sizeof context->workers->items->name];

    for (const struct site_check *site = NULL;
         (site = node_config_next_site(context->config, kind, site));) {
        struct site_input *input = &context->sites[site - context->config->sites];

        FIXED_PRINTF(name, "the %s check%s%s", check_name(kind), *site->name ? " " : "",
                     site->name);
        *input = (struct site_input){context, site, NULL};
        input->worker = workers_add(context->workers, place, name, function, input, result_size);
    }
    return NULL;
}

const void *check_site_result(struct check_context *context, const struct site_check *site)
{
    const struct worker *worker = context->sites[site - context->config->sites].worker;

    if (worker->state == WORKER_DONE)
        return worker->result;
    check_report_site(context, site, VERDICT_UNKNOWN, "not checked", "%s", worker->problem.text);
    return NULL;
}

void check_report_site(struct check_context *context, const struct site_check *site,
                       enum verdict verdict, const char *fault, const char *format, ...)
{
    const char *check = check_name(site->kind);
    char cause[CAUSE_MAX] = "";
    char message[MESSAGE_MAX];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (verdict != VERDICT_OK)
        FIXED_PRINTF(cause, "%s %s%s%s", check, site->name, *site->name ? " " : "", fault);
    findings_add(context->findings, check, check_mode_limit(site->mode, verdict), cause, "%s%s%s",
                 site->name, *site->name ? ": " : "", message);
}

bool check_drained_for(const struct check_context *context, const char *cause)
{
    return context->owner != OWNER_OTHER && reason_names(&context->state->reason, cause);
}

/* A name may come from a directory server, and a job's id from slurmstepd's memory. */
static int look_up(const void *input, void *result, struct problem *problem)
{
    const struct lookup *lookup = input;
    const struct passwd *account = getpwuid((uid_t)lookup->task->uid);
    struct process_info *names = result;

    (void)problem;
    if (account)
        FIXED_PRINTF(names->user, "%s", account->pw_name);
    if (lookup->task->job.stepd)
        names->job = task_job_of_stepd(open(lookup->proc_root, O_PATH), lookup->task->job.stepd);
    return 0;
}

static void add_names(struct check_context *context, const struct task *task,
                      struct process_info *process)
{
    const struct lookup lookup = {context->config->proc_root, task};
    const int64_t started = boot_clock_now();
    struct worker_set workers = {.lock_path = context->workers->lock_path};
    const struct worker *worker = workers_add(&workers, IN_SHARED_PROCESS, "the look-up of names",
                                              look_up, &lookup, sizeof *process);
    const struct process_info *names = worker->result;

    workers_wait(&workers, context->lookups_left_ms);
    context->lookups_left_ms -= boot_clock_now() - started;
    if (worker->state != WORKER_DONE) {
        findings_add(context->findings, ABOUT_NODECHECK, VERDICT_WARN, "no names", "%s",
                     worker->problem.text)
            ->momentary = true;
        context->lookups_left_ms = 0;
    } else {
        if (*names->user)
            FIXED_PRINTF(process->user, "%s", names->user);
        if (names->job)
            process->job = names->job;
    }
    workers_free(&workers);
}

struct process_info check_process_info(struct check_context *context, const struct task *task)
{
    struct process_info process = {.pid = task->pid, .tid = task->tid, .job = task->job.id};

    FIXED_PRINTF(process.name, "%s", task->name);
    FIXED_PRINTF(process.user, "%" PRId64, task->uid);
    FIXED_PRINTF(process.stack, "%s", task->stack.frames);
    if (context->lookups_left_ms > 0)
        add_names(context, task, &process);
    return process;
}

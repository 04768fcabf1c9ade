#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/cli/arguments.h"
#include "common/units.h"
#include "sweep/base/interrupt.h"
#include "sweep/base/must.h"
#include "sweep/commands/batch_jobs.h"
#include "sweep/commands/run_options.h"
#include "sweep/commands/sweep_commands.h"
#include "sweep/measure/sample_loop.h"
#include "sweep/measure/sample_writer.h"
#include "sweep/measure/staging.h"
#include "sweep/measure/step_launch.h"
#include "sweep/plan/provenance.h"
#include "sweep/results/report_mail.h"

struct sweep {
    const char *folder; /* as the user typed it */
    bool wait;
    struct plan plan;
    struct figures figures;
    struct string_list sbatch;
    struct string_list job_ids;
};

static void sweep_free(struct sweep *sweep)
{
    plan_free(&sweep->plan);
    figures_free(&sweep->figures);
    string_list_free(&sweep->sbatch);
    string_list_free(&sweep->job_ids);
}

/* Prints a command that the user may paste. */
static void suggest(const char *purpose, const char *command, char *const *words)
{
    struct string_list list = {0};
    struct text quoted = {0};

    string_list_extend(&list, words);
    string_list_quote(&list, &quoted);
    printf("  %-12s%s %s\n", purpose, command, text_string(&quoted));
    text_free(&quoted);
    string_list_free(&list);
}

static void suggest_next_steps(const struct sweep *sweep)
{
    suggest("Progress:", "conduct sweep resume", STRINGS(sweep->folder, "--wait"));
    suggest("Results:", "conduct sweep report", STRINGS(sweep->folder));
    suggest("To stop it:", "scancel", sweep->job_ids.items);
}

static int run_here(const struct sweep *sweep)
{
    const struct plan *plan = &sweep->plan;
    char *start = must(getcwd(NULL, 0));
    struct problem problem;

    interrupt_catch();

    const int result = sample_loop_run(plan, 1, plan->samples, &problem);
    const struct report_request request = {chdir(start) == 0 ? sweep->folder : plan->folder,
                                           .mail = interrupt_signal() ? NULL : plan->mail,
                                           .needs_all = true};
    free(start);
    return result < 0 && !interrupt_signal() ? terminal_complain("%s", problem.text)
                                             : sweep_report(&request);
}

static int follow_jobs(const struct sweep *sweep)
{
    struct problem problem;

    if (!sweep->wait) {
        suggest_next_steps(sweep);
        return STATUS_YES;
    }
    fflush(stdout);
    interrupt_catch();

    const int result = batch_jobs_wait(&sweep->plan, &sweep->job_ids, &problem);
    if (result == 0 && !interrupt_signal())
        return sweep_report(&(struct report_request){sweep->folder, .needs_all = true});
    if (!interrupt_signal())
        terminal_complain("%s", problem.text);
    puts("The sweep goes on.");
    suggest_next_steps(sweep);
    return STATUS_TROUBLE;
}

static int submit_missing(struct sweep *sweep)
{
    const struct string_list *ids = &sweep->job_ids;
    struct progress progress = {0};
    struct problem problem;
    int result = progress_read(&progress, &sweep->plan, &problem);

    if (result == 0)
        result =
            batch_jobs_submit(&sweep->plan, &sweep->sbatch, &progress, &sweep->job_ids, &problem);
    if (result < 0)
        terminal_complain("%s", problem.text);
    if (result == 0)
        printf("Submitted %zu run(s) in %zu job(s). You may log out.\n",
               progress.total - progress.done, ids->count);
    progress_free(&progress);
    if (ids->count == 0)
        return STATUS_TROUBLE;

    const int status = follow_jobs(sweep);
    return result < 0 ? STATUS_TROUBLE : status;
}

/* All that can be known before a run: the last step asks Slurm and the rules. */
static int check_plan(struct sweep *sweep, struct problem *problem)
{
    const struct plan *plan = &sweep->plan;
    struct launcher launcher = {0};

    if (plan->local && plan->sbatch_options.count > 0)
        return problem_set(problem, "%s is not an option of a local sweep",
                           text_excerpt(plan->sbatch_options.items[0]).text);
    if (figures_prepare(&sweep->figures, &plan->metrics, plan->header, problem) < 0)
        return -1;
    if (plan->mail && report_mail_check_address(plan->mail, problem) < 0)
        return -1;
    if (plan->mail && report_mail_check_sendmail(problem) < 0) {
        if (plan->local)
            return -1;
        terminal_complain("%s. The report is mailed only if the job's node has one.",
                          problem->text);
    }
    if (!plan->local && batch_jobs_prepare(plan, &sweep->sbatch, problem) < 0)
        return -1;

    const int result = launcher_prepare(&launcher, plan, problem);
    launcher_free(&launcher);
    return result;
}

/* Splits the name that was typed into the folder's absolute path and the sweep's own name. */
static int place_folder(struct sweep *sweep, struct problem *problem)
{
    struct plan *plan = &sweep->plan;
    const char *slash = strrchr(sweep->folder, '/');
    const char *name = slash ? slash + 1 : sweep->folder;
    char parent[PATH_MAX];
    struct stat status;

    if (lstat(sweep->folder, &status) == 0)
        return problem_set(
            problem, "%s exists, and a sweep overwrites nothing. Choose another --name%s",
            sweep->folder, S_ISDIR(status.st_mode) ? ", or use `conduct sweep resume`" : "");
    if (strchr(name, ',') || strcmp(text_excerpt(name).text, name) != 0)
        return problem_set(problem,
                           "a sweep's name has up to 60 printable characters, and no comma");
    if (!realpath(dirname(must(arena_string(&plan->arena, sweep->folder))), parent))
        return problem_set_errno(problem, "cannot create %s", sweep->folder);
    plan->folder = must(arena_printf(&plan->arena, "%s/%s", parent[1] ? parent : "", name));
    plan->name = name;
    return 0;
}

static int create_folder(const struct sweep *sweep, struct problem *problem)
{
    const struct plan *plan = &sweep->plan;

    if (mkdir(plan->folder, 0777) < 0)
        return problem_set_errno(problem, "cannot create %s", sweep->folder);
    if (sample_writer_create(plan, &sweep->figures, problem) == 0 && plan_save(plan, problem) == 0)
        return 0;
    unlink(plan_path(plan, SAMPLES_FILE).text);
    rmdir(plan->folder);
    return -1;
}

int sweep_run_main(int argc, char **argv)
{
    struct sweep sweep = {0};
    struct problem problem;
    int status;

    (void)argc;
    if (run_options_parse(argv, &sweep.plan, &sweep.wait, &problem) < 0) {
        sweep_free(&sweep);
        return terminal_complain("%s. See `conduct sweep run --help`.", problem.text);
    }
    sweep.folder = sweep.plan.name;
    if (!sweep.plan.local)
        batch_jobs_forget_outer_job();
    if (place_folder(&sweep, &problem) < 0 || staging_check(&sweep.plan, &problem) < 0 ||
        provenance_record(&sweep.plan, &problem) < 0 || check_plan(&sweep, &problem) < 0 ||
        create_folder(&sweep, &problem) < 0)
        status = terminal_complain("%s", problem.text);
    else
        status = sweep.plan.local ? run_here(&sweep) : submit_missing(&sweep);
    sweep_free(&sweep);
    return status;
}

static int resume(struct sweep *sweep)
{
    const struct plan *plan = &sweep->plan;
    struct queued_jobs jobs = {0};
    struct progress progress = {0};
    struct problem problem;

    if (!plan->local && batch_jobs_list(plan, &jobs, &problem) < 0)
        return terminal_complain("%s", problem.text);
    sweep->job_ids = jobs.ids;
    if (jobs.ids.count > 0) {
        puts("The sweep still has jobs in the queue, so nothing new is submitted.");
        return follow_jobs(sweep);
    }
    if (progress_read(&progress, plan, &problem) < 0)
        return terminal_complain("%s", problem.text);

    const bool complete = progress.done == progress.total;
    progress_free(&progress);
    if (complete) {
        puts("No sample is missing.");
        return sweep_report(&(struct report_request){.path = sweep->folder});
    }
    if (!plan->local)
        batch_jobs_forget_outer_job();
    provenance_restore_variables(plan);
    if (provenance_verify(plan, &problem) < 0 || check_plan(sweep, &problem) < 0 ||
        sample_writer_check(plan, &sweep->figures, &problem) < 0)
        return terminal_complain("%s", problem.text);
    return plan->local ? run_here(sweep) : submit_missing(sweep);
}

int sweep_resume_main(int argc, char **argv)
{
    struct sweep sweep = {0};
    struct string_list more = {0};
    struct problem problem;
    int status;

    (void)argc;
    if (resume_options_parse(argv, &sweep.folder, &more, &sweep.wait, &problem) < 0) {
        status = terminal_complain("%s. See `conduct sweep resume --help`.", problem.text);
    } else if (plan_load(&sweep.plan, sweep.folder, &problem) < 0) {
        status = terminal_complain("%s", problem.text);
    } else {
        string_list_extend(&sweep.plan.sbatch_options, more.items);
        status = resume(&sweep);
    }
    string_list_free(&more);
    sweep_free(&sweep);
    return status;
}

int sweep_batch_main(int argc, char **argv)
{
    struct plan plan = {0};
    struct problem problem;
    int64_t batch;

    if (argc < 2 || units_parse_integer(argv[1], &batch, NULL) < 0 || batch < 1 ||
        batch > PLAN_MOST_BATCHES || !getenv("SLURM_JOB_ID"))
        return terminal_complain("only a sweep's own job runs `conduct sweep batch`");
    interrupt_catch();
    if (plan_load(&plan, ".", &problem) < 0) {
        plan_free(&plan);
        return terminal_complain("%s", problem.text);
    }

    const int end = (int)batch * plan.batch;
    const int result = sample_loop_run(&plan, end - plan.batch + 1,
                                       end < plan.samples ? end : plan.samples, &problem);
    if (result < 0 && !interrupt_signal())
        terminal_complain("%s", problem.text);

    const int status = sweep_report(&(struct report_request){
        plan.folder, .mail = argc > 2 ? plan.mail : NULL, .show = SHOW_NOTHING});
    plan_free(&plan);
    return result < 0 ? STATUS_TROUBLE : status;
}

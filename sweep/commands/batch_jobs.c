#include "sweep/commands/batch_jobs.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/deadline.h"
#include "common/file.h"
#include "common/slice.h"
#include "common/units.h"
#include "sweep/base/interrupt.h"
#include "sweep/base/must.h"
#include "sweep/base/program.h"

#define JOB_NAME_PREFIX "sweep-"
#define POLL_MS 500
#define SLOWEST_QUERY_MS 15000
#define MOST_FAILED_QUERIES 20

/* The options of sbatch that a sweep cannot do with. */
static const struct {
    const char *name;
    char letter;
    const char *reason;
} refused_options[] = {
    {"--array", 'a', "--samples and --batch make the jobs"},
    {"--chdir", 'D', "the program runs in the current folder"},
    {"--clusters", 'M', "start it on that cluster"},
    {"--error", 'e', "the output goes to the sweep's folder"},
    {"--export", 0, "export the variables in your shell"},
    {"--job-name", 'J', "the jobs are named after the sweep"},
    {"--ntasks", 'n', "--counts sets the number of ranks, with --mode mpi"},
    {"--output", 'o', "the output goes to the sweep's folder"},
    {"--oversubscribe", 's', "timings need whole nodes"},
    {"--test-only", 0, "a sweep is always tried before it is submitted"},
    {"--wrap", 0, "name the program after --"},
};

void batch_jobs_forget_outer_job(void)
{
    struct string_list names = {0};

    if (!getenv("SLURM_JOB_ID"))
        return;
    for (char **variable = environ; *variable; variable++) {
        struct slice rest = slice_of(*variable);

        if (slice_skip(&rest, "PMI_") || slice_skip(&rest, "PMIX_") ||
            (slice_skip(&rest, "SLURM_") && !slice_skip(&rest, "CONF") &&
             !slice_skip(&rest, "JWT=")))
            string_list_printf(&names, "%.*s", (int)strcspn(*variable, "="), *variable);
    }
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
    string_list_free(&names);
}

/* If the word is that option, gives what follows its name and any '='. */
static const char *option_rest(const char *word, const char *name, char letter)
{
    struct slice rest = slice_of(word);

    if (letter && word[0] == '-' && word[1] == letter)
        return word + 2;
    return slice_skip(&rest, name) && (rest.length == 0 || slice_skip(&rest, "=")) ? rest.start
                                                                                   : NULL;
}

/* The option's last value, which is empty if it has none, or NULL if it is not there. */
static const char *option_value(const struct plan *plan, const char *name, char letter)
{
    const char *value = NULL;

    for (char **word = plan->sbatch_options.items; word && *word; word++) {
        const char *rest = option_rest(*word, name, letter);

        if (rest)
            value = *rest || !word[1] || *word[1] == '-' ? rest : word[1];
    }
    return value;
}

/* Whether an option or a variable of sbatch's has the word in its name. */
static bool mentions(const struct plan *plan, const char *option, const char *variable)
{
    for (size_t i = 0; i < plan->sbatch_options.count; i++)
        if (strncmp(plan->sbatch_options.items[i], option, strlen(option)) == 0)
            return true;
    for (size_t i = 0; i < plan->variables.count; i++)
        if (strncmp(plan->variables.items[i], variable, strlen(variable)) == 0)
            return true;
    return false;
}

/* The benchmark rule chooses the memory itself, minding the partition's caps. */
static int has_plugin(bool *found, struct problem *problem)
{
    struct text config = {0};
    const int result =
        program_ask(STRINGS("scontrol", "show", "config"), -1, &config, NULL, problem);
    char *line = config.data ? strstr(config.data, "\nJobSubmitPlugins") : NULL;

    *found = line && strstr(strsep(&(char *){line + 1}, "\n"), "conduct");
    text_free(&config);
    return result;
}

/* These come before the user's own options, which therefore win. */
static int add_defaults(const struct plan *plan, struct string_list *sbatch,
                        struct problem *problem)
{
    const int largest = count_set_largest(&plan->counts);
    bool plugin;

    if (has_plugin(&plugin, problem) < 0)
        return problem_set(problem, "%s. With --local, no Slurm is needed", problem->text);
    if (plan->mode == SWEEP_MPI) {
        string_list_printf(sbatch, "--ntasks=%d", largest);
    } else {
        string_list_extend(sbatch, STRINGS("--nodes=1", "--ntasks=1"));
        string_list_printf(sbatch, "--cpus-per-task=%d", largest);
    }
    if (!mentions(plan, "--hint", "SBATCH_THREADS_PER_CORE"))
        string_list_add(sbatch, "--threads-per-core=1");
    if (!plugin && !mentions(plan, "--mem", "SBATCH_MEM"))
        string_list_add(sbatch, "--mem=0");
    if (plan->mode == SWEEP_OFFLOAD && !mentions(plan, "--gpus", "SBATCH_GPUS") &&
        !mentions(plan, "--gres", "SBATCH_GRES") && !option_value(plan, "--gpus", 'G'))
        string_list_add(sbatch, "--gpus=1");
    return 0;
}

/* Slurm reads the whole path as a pattern, even if only the job's directory has a '%'. */
static void add_log_option(const struct plan *plan, const char *option, struct string_list *sbatch)
{
    struct text word = {0};

    text_add(&word, option);
    for (const char *at = plan->folder; *at; at++)
        text_add_bytes(&word, *at == '%' ? "%%" : at, *at == '%' ? 2 : 1);
    text_add(&word, "/job-%j.log");
    string_list_take(sbatch, &word);
}

static void add_fixed_options(const struct plan *plan, struct string_list *sbatch)
{
    const char *comment = option_value(plan, "--comment", 0);
    const char *dependency = option_value(plan, "--dependency", 'd');

    string_list_extend(sbatch,
                       STRINGS("--parsable", "--exclusive", "--no-requeue", "--export=ALL"));
    add_log_option(plan, "--output=", sbatch);
    add_log_option(plan, "--error=", sbatch);
    string_list_printf(sbatch, "--comment=purpose=benchmark%s%s", comment ? " " : "",
                       comment ? comment : "");
    string_list_printf(sbatch, "--dependency=singleton%s%s", dependency ? "," : "",
                       dependency ? dependency : "");
    string_list_printf(sbatch, "--job-name=" JOB_NAME_PREFIX "%s", plan->name);
    string_list_printf(sbatch, "--chdir=%s", plan->folder);
}

/* Runs sbatch for one batch. What it says goes to the user if `show` is set, or if it fails. */
static int run_sbatch(const struct string_list *sbatch, const char *option, int batch, bool last,
                      bool show, struct text *id)
{
    struct string_list argv = {0};
    struct string_list self = {0};
    struct text script = {0};
    struct text said = {0};
    struct problem problem;

    string_list_add(&self, program_self());
    text_add(&script, "--wrap=exec ");
    string_list_quote(&self, &script);
    text_printf(&script, " batch %d%s", batch, last ? " last" : "");
    string_list_extend(&argv, sbatch->items);
    string_list_extend(&argv, STRINGS(text_string(&script), option));

    const int result = program_ask(argv.items, -1, id, &said, &problem);
    if (result < 0 || show)
        fputs(text_string(&said), stderr);
    if (result < 0 && said.length == 0)
        terminal_complain("%s", problem.text);
    text_free(&said);
    text_free(&script);
    string_list_free(&self);
    string_list_free(&argv);
    return result;
}

int batch_jobs_prepare(const struct plan *plan, struct string_list *sbatch, struct problem *problem)
{
    const char *cpus = option_value(plan, "--cpus-per-task", 'c');

    if (cpus && plan->mode != SWEEP_MPI &&
        strtol(cpus, NULL, 10) < count_set_largest(&plan->counts))
        return problem_set(problem, "--cpus-per-task=%s is too few for %d threads. Leave it out",
                           text_excerpt(cpus).text, count_set_largest(&plan->counts));
    for (size_t i = 0; i < COUNT_OF(refused_options); i++)
        if (option_value(plan, refused_options[i].name, refused_options[i].letter))
            return problem_set(problem, "a sweep takes no %s: %s", refused_options[i].name,
                               refused_options[i].reason);
    if (strpbrk(plan->folder, "\\\n"))
        return problem_set(problem,
                           "Slurm cannot write to a path with a backslash or a line break");
    string_list_add(sbatch, "sbatch");
    if (add_defaults(plan, sbatch, problem) < 0)
        return -1;
    string_list_extend(sbatch, plan->sbatch_options.items);
    add_fixed_options(plan, sbatch);
    if (run_sbatch(sbatch, "--test-only", 1, false, false, NULL) < 0)
        return problem_set(problem,
                           "Slurm would not run this sweep's jobs, which need %d cores on %s. "
                           "Nothing was submitted",
                           count_set_largest(&plan->counts),
                           plan->mode == SWEEP_MPI ? "whole nodes" : "one whole node");
    return 0;
}

int batch_jobs_submit(const struct plan *plan, const struct string_list *sbatch,
                      const struct progress *progress, struct string_list *ids,
                      struct problem *problem)
{
    for (int batch = 1; batch <= plan_batch_total(plan); batch++) {
        const int end = batch * plan->batch;
        const bool last = !progress_lacks(progress, end + 1, plan->samples);
        struct text id = {0};

        if (!progress_lacks(progress, end - plan->batch + 1, end))
            continue;
        if (run_sbatch(sbatch, NULL, batch, last, ids->count == 0, &id) < 0) {
            text_free(&id);
            return problem_set(problem,
                               "Slurm did not take batch %d of %d. `conduct sweep resume` submits "
                               "the rest, once no job of this sweep is left",
                               batch, plan_batch_total(plan));
        }
        text_truncate(&id, strspn(text_string(&id), "0123456789"));
        string_list_take(ids, &id);
    }
    return 0;
}

int batch_jobs_list(const struct plan *plan, struct queued_jobs *jobs, struct problem *problem)
{
    struct text name = {0};
    struct text lines = {0};
    bool running = false;

    text_printf(&name, "--name=" JOB_NAME_PREFIX "%s", plan->name);

    const int result = program_ask(STRINGS("squeue", "--me", "--all", "--noheader", "--sort=i",
                                           "--format=%i|%T|%r|%Z", text_string(&name)),
                                   -1, &lines, NULL, problem);
    string_list_free(&jobs->ids);
    *jobs = (struct queued_jobs){0};
    for (char *rest = lines.data, *line; (line = strsep(&rest, "\n"));) {
        const char *id = strsep(&line, "|");
        const char *state = strsep(&line, "|");
        const char *reason = strsep(&line, "|");

        if (!line || strcmp(line, plan->folder) != 0)
            continue;
        running = running || strcmp(state, "PENDING") != 0;
        if (jobs->ids.count == 0)
            (void)snprintf(jobs->waiting, sizeof(jobs->waiting), "job %s (%s)", id, reason);
        string_list_add(&jobs->ids, id);
    }
    if (running)
        jobs->waiting[0] = '\0';
    text_free(&lines);
    text_free(&name);
    return result;
}

/* A job logs only trouble: its time limit, a changed program, a mail that was not sent. */
static void show_logs(const struct plan *plan, const struct string_list *ids)
{
    for (size_t i = 0; i < ids->count; i++) {
        struct text log = {0};
        char name[64];

        (void)snprintf(name, sizeof(name), "job-%s.log", ids->items[i]);
        if (file_read(plan_path(plan, name).text, 64 * KIB, &log, NULL) == 0 && log.length > 0)
            fprintf(stderr, "%s says:\n%s\n", name, text_string(&log));
        text_free(&log);
    }
}

int batch_jobs_wait(const struct plan *plan, const struct string_list *ids, struct problem *problem)
{
    struct queued_jobs jobs = {0};
    struct progress progress = {0};
    struct progress_line line = {0};
    struct deadline next_query = deadline_in(0);
    int64_t pause_ms = POLL_MS;
    int failures = 0;

    while (!interrupt_signal() && failures < MOST_FAILED_QUERIES) {
        const size_t runs = progress.runs;

        /* The file is cheap to read. The controller is asked less and less often. */
        if (progress_read(&progress, plan, NULL) == 0 && progress.runs != runs)
            jobs.waiting[0] = '\0';
        if (progress.runs != runs && progress.done == progress.total) {
            pause_ms = POLL_MS;
            next_query = deadline_in(0);
        }
        if (deadline_left_ms(next_query) == 0) {
            failures = batch_jobs_list(plan, &jobs, problem) < 0 ? failures + 1 : 0;
            if (failures == 0 && jobs.ids.count == 0)
                break;
            next_query = deadline_in(pause_ms);
            pause_ms += pause_ms < SLOWEST_QUERY_MS ? pause_ms / 5 : 0;
        }
        progress_show(&line, &progress, *jobs.waiting ? jobs.waiting : NULL);
        nanosleep(&(struct timespec){.tv_nsec = POLL_MS * 1000000L}, NULL);
    }
    progress_hide();
    progress_free(&progress);
    string_list_free(&jobs.ids);
    if (!interrupt_signal())
        show_logs(plan, ids);
    return failures < MOST_FAILED_QUERIES ? 0 : -1;
}

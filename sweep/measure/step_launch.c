#include "sweep/measure/step_launch.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/cli/arguments.h"
#include "sweep/base/interrupt.h"
#include "sweep/base/must.h"
#include "sweep/base/program.h"
#include "sweep/measure/mpi_contact.h"
#include "sweep/measure/staging.h"

#define NO_SCRATCH "-"

static int number_in(const char *variable, int otherwise)
{
    const char *value = getenv(variable);
    const long number = value ? strtol(value, NULL, 10) : 0;

    return number > 0 && number <= LARGEST_COUNT ? (int)number : otherwise;
}

static int divide_up(int dividend, int divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static int choose_mpiexec(struct launcher *launcher, struct problem *problem)
{
    const char *wanted = launcher->plan->mpi;
    char *const *programs =
        wanted ? STRINGS(wanted) : STRINGS("mpiexec", "mpiexec.mpich", "mpiexec.openmpi");

    for (; *programs; programs++) {
        char *path = program_find(*programs);

        if (path)
            string_list_add(&launcher->choices, *programs);
        free(path);
    }
    if (launcher->choices.count == 0)
        return problem_set(problem, "there is no program %s in PATH to start the ranks with",
                           text_excerpt(wanted ? wanted : "mpiexec").text);
    return 0;
}

static int choose_mpi_plugin(struct launcher *launcher, struct problem *problem)
{
    const char *wanted = launcher->plan->mpi;
    /* pmi2 first: Open MPI 4 gives up at once under it, while MPICH under pmix runs to its end. */
    char *const *plugins = wanted ? STRINGS(wanted) : STRINGS("pmi2", "pmix");
    struct text list = {0};

    if (wanted && strcmp(wanted, "none") == 0)
        return problem_set(problem, "with --mpi=none, each rank would run as a separate copy. "
                                    "Leave it out, and the right one is found");

    const int result = program_ask(STRINGS("srun", "--mpi=list"), -1, &list, &list, problem);
    for (; *plugins; plugins++)
        if (strstr(text_string(&list), *plugins))
            string_list_add(&launcher->choices, *plugins);
    text_free(&list);
    if (result == 0 && launcher->choices.count == 0)
        return problem_set(problem, "this Slurm has no --mpi=%s. See `srun --mpi=list`",
                           wanted ? text_excerpt(wanted).text : "pmi2 or pmix");
    return result;
}

/* The user's own value wins over ours, and ours over what a rule gave the job. */
static void set_default(const struct plan *plan, const char *name, const char *value)
{
    const char *own = plan_variable(plan, name);

    setenv(name, own ? own : value, true);
}

static void set_up_openmp(const struct plan *plan)
{
    struct text threads = {0};

    /* Each run sets its own threads. This list is what the benchmark rule tells the user. */
    for (size_t i = 0; i < plan->counts.total; i++)
        text_printf(&threads, "%s%d", i > 0 ? "," : "", plan->counts.items[i]);
    if (plan->mode != SWEEP_MPI)
        setenv("OMP_NUM_THREADS", text_string(&threads), true);
    text_free(&threads);
    /* Not for ranks: where Slurm does not confine them, all would bind to the first core. */
    if (plan->mode != SWEEP_MPI && !plan_variable(plan, "GOMP_CPU_AFFINITY") &&
        !plan_variable(plan, "KMP_AFFINITY")) {
        set_default(plan, "OMP_PROC_BIND", "close");
        set_default(plan, "OMP_PLACES", "cores");
    }
    set_default(plan, "OMP_DYNAMIC", "false");
    if (plan->mode == SWEEP_OFFLOAD)
        set_default(plan, "OMP_TARGET_OFFLOAD", "MANDATORY");
}

int launcher_prepare(struct launcher *launcher, const struct plan *plan, struct problem *problem)
{
    *launcher = (struct launcher){.plan = plan};
    set_up_openmp(plan);
    if (plan->mode != SWEEP_MPI)
        return 0;
    return plan->local ? choose_mpiexec(launcher, problem) : choose_mpi_plugin(launcher, problem);
}

const char *launcher_name(const struct launcher *launcher)
{
    return launcher->choices.count > 0 ? launcher->choices.items[launcher->choice] : "";
}

void launcher_free(struct launcher *launcher)
{
    string_list_free(&launcher->choices);
}

static void set_threads(const struct plan *plan, int count)
{
    const int per_rank = plan->local ? 1 : number_in("SLURM_CPUS_PER_TASK", 1);
    char threads[16];

    (void)snprintf(threads, sizeof(threads), "%d", plan->mode == SWEEP_MPI ? per_rank : count);
    if (plan->mode == SWEEP_MPI)
        set_default(plan, "OMP_NUM_THREADS", threads);
    else
        setenv("OMP_NUM_THREADS", threads, true);
}

/* Threads may use all of the job's cores, so that OMP_PLACES means the same at every count. */
static void add_srun(const struct launcher *launcher, int count, struct string_list *argv)
{
    const struct plan *plan = launcher->plan;
    const int spread =
        divide_up(count_set_largest(&plan->counts), number_in("SLURM_JOB_NUM_NODES", 1));
    const int nodes = divide_up(count, number_in("SLURM_NTASKS_PER_NODE", spread));

    string_list_extend(argv, STRINGS("srun", "--export=ALL", "--kill-on-bad-exit=1"));
    string_list_printf(argv, "--cpus-per-task=%d", number_in("SLURM_CPUS_PER_TASK", 1));
    if (plan->mode != SWEEP_MPI) {
        string_list_extend(argv, STRINGS("--nodes=1", "--ntasks=1", "--mpi=none"));
    } else {
        string_list_printf(argv, "--nodes=%d", nodes);
        string_list_printf(argv, "--ntasks=%d", count);
        string_list_printf(argv, "--mpi=%s", launcher_name(launcher));
        string_list_add(argv, "--distribution=block:block,NoPack");
    }
    if (!plan_variable(plan, "SLURM_CPU_BIND"))
        string_list_add(argv, plan->mode == SWEEP_MPI ? "--cpu-bind=cores" : "--cpu-bind=none");
}

static void add_mpiexec(const struct launcher *launcher, int count, struct string_list *argv)
{
    const bool has_threads = number_in("OMP_NUM_THREADS", 1) > 1;

    string_list_extend(
        argv, STRINGS(launcher_name(launcher), "--bind-to", has_threads ? "none" : "core", "-n"));
    string_list_printf(argv, "%d", count);
}

/* Gives the launcher's own status, after writing what else it said to the output. */
static int run_tasks(const struct launcher *launcher, int count, char *const *command, int output,
                     struct measurement *measurement)
{
    struct string_list argv = {0};
    struct text said = {0};
    struct text rest = {0};
    struct problem problem;
    const struct program_setup setup = {-1, output, program_buffer("", 0, &problem), GROUP_OWN};

    if (launcher->plan->local)
        add_mpiexec(launcher, count, &argv);
    else
        add_srun(launcher, count, &argv);
    string_list_extend(
        &argv, STRINGS(program_self(), "task", launcher->scratch ? launcher->scratch : NO_SCRATCH));
    string_list_extend(&argv, command);

    const int status = setup.errors < 0 ? -1 : program_run(argv.items, setup, NULL, &problem);
    program_drain(setup.errors, &said);
    *measurement = measurement_collect(text_string(&said), &rest);
    if (status < 0)
        text_printf(&rest, "conduct: %s\n", problem.text);
    dprintf(output, "%s", text_string(&rest));
    text_free(&rest);
    text_free(&said);
    string_list_free(&argv);
    return status;
}

static int run_once(const struct launcher *launcher, int count, int output,
                    struct measurement *measurement, struct problem *problem)
{
    const struct plan *plan = launcher->plan;
    const int tasks = plan->mode == SWEEP_MPI ? count : 1;
    struct string_list command = {0};
    int launched = 0;

    if (lseek(output, 0, SEEK_END) > 0 && ftruncate(output, 0) < 0)
        dprintf(output, "\nconduct: what follows is a new run\n");
    set_threads(plan, count);
    plan_command(plan, count, &command);
    if (launcher->scratch)
        staging_adjust(plan, &command);
    if (plan->local && plan->mode != SWEEP_MPI)
        *measurement = measurement_take(command.items, output, GROUP_KILLED);
    else
        launched = run_tasks(launcher, count, command.items, output, measurement);
    string_list_free(&command);

    const int status = measurement->status;
    if (WIFSIGNALED(status))
        return problem_set(problem, "was ended by signal %d (%s)", WTERMSIG(status),
                           strsignal(WTERMSIG(status)));
    if (status != 0)
        return problem_set(problem, "exited with %d", WEXITSTATUS(status));
    if (plan->mode == SWEEP_MPI && measurement->unjoined)
        return problem_set(problem, "was no MPI job: its ranks ran as separate copies");
    if (launched != 0 || measurement->tasks != tasks)
        return problem_set(problem, "%s reported an error",
                           plan->local ? launcher_name(launcher) : "srun");
    return 0;
}

int launcher_run(struct launcher *launcher, int count, int output, struct measurement *measurement,
                 struct problem *problem)
{
    for (size_t choice = 0; choice < launcher->choices.count && !launcher->settled; choice++) {
        launcher->choice = choice;

        const int result = run_once(launcher, count, output, measurement, problem);
        launcher->settled = measurement->tasks > 0 && !measurement->unjoined;
        if (launcher->settled || choice + 1 == launcher->choices.count || interrupt_signal())
            return result;
    }
    return run_once(launcher, count, output, measurement, problem);
}

int task_main(int argc, char **argv)
{
    struct problem problem;
    struct mpi_contact contact;
    struct text line = {0};

    if (argc < 3)
        return terminal_complain("only a sweep itself runs `conduct sweep task`");
    if (strcmp(argv[1], NO_SCRATCH) != 0 && staging_enter(argv[1], &problem) < 0)
        return terminal_complain("%s", problem.text);
    /* Many a script takes its number of threads from here. */
    const char *threads = getenv("OMP_NUM_THREADS");
    if (threads && getenv("SLURM_CPUS_PER_TASK"))
        setenv("SLURM_CPUS_PER_TASK", threads, true);
    interrupt_catch();
    mpi_contact_watch(&contact);

    struct measurement measurement = measurement_take(argv + 2, STDOUT_FILENO, GROUP_SHARED);

    /* A program that was told to end has not done its work, whatever it exits with. */
    interrupt_reraise();
    measurement.unjoined = mpi_contact_missed(&contact);
    measurement_format(&measurement, &line);
    fputs(text_string(&line), stderr);
    text_free(&line);
    return WIFSIGNALED(measurement.status) ? 128 + WTERMSIG(measurement.status)
                                           : WEXITSTATUS(measurement.status);
}

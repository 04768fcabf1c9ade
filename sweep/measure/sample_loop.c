#include "sweep/measure/sample_loop.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/timestamp.h"
#include "sweep/base/interrupt.h"
#include "sweep/base/must.h"
#include "sweep/base/program.h"
#include "sweep/measure/sample_writer.h"
#include "sweep/measure/staging.h"
#include "sweep/measure/step_launch.h"
#include "sweep/plan/host_record.h"
#include "sweep/plan/provenance.h"
#include "sweep/plan/sweep_progress.h"

#define OUTPUT_FOLDER "output"
#define CLOCK_SKEW_SECONDS 2

struct loop {
    const struct plan *plan;
    struct figures figures;
    struct launcher launcher;
    struct progress progress;
    struct progress_line line;
    int samples_file;
    bool ending;
};

/* Creates output/STEM.txt, or output/STEM.2.txt and so on, so that an earlier try's is kept. */
static FILE *create_output(const struct plan *plan, const char *stem, char name[static 64],
                           struct problem *problem)
{
    int file = -1;

    mkdir(plan_path(plan, OUTPUT_FOLDER).text, 0777);
    errno = EEXIST;
    for (int attempt = 1; file < 0 && errno == EEXIST; attempt++) {
        (void)snprintf(name, 64, OUTPUT_FOLDER "/%s%s%.0d.txt", stem, attempt > 1 ? "." : "",
                       attempt > 1 ? attempt : 0);
        file = open(plan_path(plan, name).text, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC,
                    0666);
    }
    if (file < 0) {
        problem_set_errno(problem, "cannot write %s", plan_path(plan, name).text);
        return NULL;
    }
    return must(fdopen(file, "r"));
}

/*
 * The step of a cancelled job can die before the signal arrives here. A job whose time is up can
 * start no step, though it may run for another half minute.
 */
static bool job_is_ending(const struct plan *plan)
{
    struct text said = {0};
    char *state;

    if (!plan->local)
        program_ask(STRINGS("env", "SLURM_TIME_FORMAT=%s", "squeue", "--noheader", "--states=all",
                            "--format=%e %T", "--jobs", host_job(plan)),
                    -1, &said, NULL, NULL);

    const time_t end = strtoll(text_string(&said), &state, 10);
    const bool running = !*state || strstr(state, "RUNNING");
    const bool out_of_time = running && end > 0 && end <= time(NULL) + CLOCK_SKEW_SECONDS;
    if (out_of_time)
        terminal_complain("this job has reached its time limit");
    text_free(&said);
    return out_of_time || !running;
}

/* A run during which the sweep was suspended is repeated, as its time would include the pause. */
static int run_undisturbed(struct loop *loop, FILE *output, struct finished_run *run,
                           struct problem *failure)
{
    int result;

    interrupt_take_continue();
    do {
        result =
            launcher_run(&loop->launcher, run->count, fileno(output), &run->measurement, failure);
        loop->ending = interrupt_signal() || (result < 0 && job_is_ending(loop->plan));
    } while (interrupt_take_continue() && !loop->ending);
    rewind(output);
    return result < 0 ? -1 : figures_read(&loop->figures, output, run->figures, failure);
}

/* Sample 0 is a warm-up, which gets no row. */
static int take_sample(struct loop *loop, size_t index, int sample, struct problem *problem)
{
    const struct plan *plan = loop->plan;
    const struct timestamp started = timestamp_of(time(NULL));
    struct problem failure;
    char stem[32];
    char name[64];
    struct finished_run run = {plan->counts.items[index], sample, .started = started.text,
                               .output = name};

    (void)snprintf(stem, sizeof(stem), sample ? "%d-%d" : "%d-warmup", run.count, sample);

    FILE *output = create_output(plan, stem, name, problem);
    if (!output)
        return -1;
    if (plan->local)
        progress_show(&loop->line, &loop->progress, sample ? NULL : "warm-up");
    if (run_undisturbed(loop, output, &run, &failure) < 0)
        run.failure = failure.text;
    fclose(output);
    if (loop->ending || sample == 0)
        return 0;

    run.launcher = launcher_name(&loop->launcher);
    if (sample_writer_append(loop->samples_file, plan, &loop->figures, &run, problem) < 0)
        return -1;
    progress_add_run(&loop->progress, index, sample, !run.failure);
    if (plan->mode == SWEEP_MPI && run.measurement.unjoined && run.measurement.status == 0) {
        loop->ending = true;
        progress_hide();
        terminal_complain("under %s%s the ranks ran as separate copies, not as one MPI job. "
                          "Either it is no MPI program, or its library needs another --mpi",
                          plan->local ? "" : "--mpi=", run.launcher);
    }
    return 0;
}

/* Rounds go up and down the counts in turn, so that a steady drift weighs on all alike. */
static int take_rounds(struct loop *loop, int first, int last, struct problem *problem)
{
    const size_t total = loop->plan->counts.total;

    for (int round = first - loop->plan->warmup; round <= last; round++) {
        const int sample = round < first ? 0 : round;

        for (size_t i = 0; i < total && !loop->ending && !interrupt_signal(); i++) {
            const size_t index = round % 2 ? i : total - 1 - i;

            if (sample > 0 && progress_has(&loop->progress, index, sample))
                continue;
            if (take_sample(loop, index, sample, problem) < 0)
                return -1;
        }
    }
    return 0;
}

static int run_staged(struct loop *loop, int first, int last, struct problem *problem)
{
    const struct plan *plan = loop->plan;
    struct arena arena = {0};
    struct problem left;
    const char *scratch = NULL;

    if (chdir(plan->directory) < 0 || setenv("PWD", plan->directory, true) < 0)
        return problem_set_errno(problem, "cannot enter %s", plan->directory);
    if (provenance_verify(plan, problem) < 0 || host_record_append(plan, problem) < 0)
        return -1;

    int result = launcher_prepare(&loop->launcher, plan, problem);
    if (result == 0)
        result = staging_create(plan, &arena, &scratch, problem);
    if (result == 0 && scratch && plan->local && plan->mode != SWEEP_MPI)
        result = staging_enter(scratch, problem);
    loop->launcher.scratch = scratch;
    if (result == 0)
        result = take_rounds(loop, first, last, problem);
    progress_hide();
    if (staging_remove(plan, scratch, &left) < 0)
        terminal_complain("%s", left.text);
    launcher_free(&loop->launcher);
    arena_free(&arena);
    return result;
}

int sample_loop_run(const struct plan *plan, int first, int last, struct problem *problem)
{
    struct loop loop = {plan, .samples_file = sample_writer_open(plan, problem)};

    if (loop.samples_file < 0)
        return -1;

    int result = figures_prepare(&loop.figures, &plan->metrics, plan->header, problem);
    if (result == 0)
        result = sample_writer_check(plan, &loop.figures, problem);
    if (result == 0)
        result = progress_read(&loop.progress, plan, problem);
    if (result == 0 && progress_lacks(&loop.progress, first, last))
        result = run_staged(&loop, first, last, problem);
    progress_free(&loop.progress);
    figures_free(&loop.figures);
    close(loop.samples_file);
    return result;
}

#include "sweep/measure/measurement.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "common/deadline.h"
#include "sweep/measure/perf_counters.h"

#define LINE_MARK "conduct-sweep-task:"
#define CANNOT_RUN W_EXITCODE(127, 0)

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

struct measurement measurement_take(char *const *argv, int output, enum program_group group)
{
    const struct program_setup setup = {-1, output, output, group};
    struct measurement result = {.tasks = 1};
    struct perf_counters counters;
    struct rusage used = {0};
    struct problem problem;
    double *usage = result.usage;

    perf_counters_choose(&counters);
    perf_counters_open(&counters);
    const int64_t started = monotonic_ns();
    result.status = program_run(argv, setup, &used, &problem);
    const int64_t took = monotonic_ns() - started;
    if (result.status < 0) {
        dprintf(output, "conduct: %s\n", problem.text);
        result.status = CANNOT_RUN;
    }

    for (size_t i = 0; i < USAGE_COUNT; i++)
        usage[i] = NAN;
    perf_counters_finish(&counters, usage);
    usage[USAGE_WALL_SECONDS] = (double)took / 1e9;
    usage[USAGE_USER_SECONDS] = seconds_of(used.ru_utime);
    usage[USAGE_SYSTEM_SECONDS] = seconds_of(used.ru_stime);
    usage[USAGE_PEAK_MIB] = (double)used.ru_maxrss / 1024;
    usage[USAGE_MINOR_FAULTS] = (double)used.ru_minflt;
    usage[USAGE_MAJOR_FAULTS] = (double)used.ru_majflt;
    usage[USAGE_VOLUNTARY_SWITCHES] = (double)used.ru_nvcsw;
    usage[USAGE_INVOLUNTARY_SWITCHES] = (double)used.ru_nivcsw;
    usage[USAGE_GFLOPS] = usage[USAGE_FLOPS] / usage[USAGE_WALL_SECONDS] / 1e9;
    return result;
}

void measurement_format(const struct measurement *measurement, struct text *line)
{
    text_printf(line, LINE_MARK " %d %d", measurement->status, measurement->unjoined);
    for (size_t i = 0; i < USAGE_COUNT; i++)
        text_printf(line, " %.15g", measurement->usage[i]);
    text_add(line, "\n");
}

/* A launcher may label the line, so the mark can stand anywhere in it. */
static bool parse_line(const char *line, const char *end, struct measurement *task)
{
    char *at = memmem(line, (size_t)(end - line), LINE_MARK, strlen(LINE_MARK));

    if (!at)
        return false;
    task->status = (int)strtol(at + strlen(LINE_MARK), &at, 10);
    task->unjoined = strtol(at, &at, 10) != 0;
    for (size_t i = 0; i < USAGE_COUNT; i++) {
        if (*at != ' ')
            return false;
        task->usage[i] = strtod(at, &at);
    }
    return at == end;
}

struct measurement measurement_collect(const char *said, struct text *rest)
{
    struct measurement all = {0};
    struct measurement task;

    for (const char *end; *said; said = end + (*end == '\n')) {
        end = strchrnul(said, '\n');
        if (!parse_line(said, end, &task)) {
            text_printf(rest, "%.*s\n", (int)(end - said), said);
            continue;
        }
        all.unjoined = task.unjoined && (all.unjoined || all.tasks == 0);
        all.status = all.status ? all.status : task.status;
        all.tasks++;
        for (size_t i = 0; i < USAGE_COUNT; i++)
            all.usage[i] = i == USAGE_WALL_SECONDS || i == USAGE_PEAK_MIB
                               ? fmax(all.usage[i], task.usage[i])
                               : all.usage[i] + task.usage[i];
    }
    all.usage[USAGE_GFLOPS] = all.usage[USAGE_FLOPS] / all.usage[USAGE_WALL_SECONDS] / 1e9;
    return all;
}

#include "sweep/measure/sample_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "sweep/base/csv_fields.h"
#include "sweep/base/must.h"
#include "sweep/plan/host_record.h"

/* A program's own "count" and "seconds" are already there. */
static bool has_column(const struct figures *figures, size_t index)
{
    return !column_is_fixed(figures->names.items[index]);
}

static void add_header(const struct figures *figures, struct text *header)
{
    text_add(header, COLUMNS_FIRST ",");
    for (size_t i = 0; i < figures->names.count; i++) {
        if (has_column(figures, i)) {
            csv_add_cell(header, figures->names.items[i]);
            text_add(header, ",");
        }
    }
    for (size_t i = 0; i < USAGE_COUNT; i++)
        text_printf(header, "%s,", usage_columns[i]);
    text_add(header, COLUMNS_LAST);
}

int sample_writer_create(const struct plan *plan, const struct figures *figures,
                         struct problem *problem)
{
    struct text header = {0};

    add_header(figures, &header);
    text_add(&header, "\n");

    const int result = plan_write_file(plan_path(plan, SAMPLES_FILE).text, &header, problem);
    text_free(&header);
    return result;
}

int sample_writer_check(const struct plan *plan, const struct figures *figures,
                        struct problem *problem)
{
    const struct plan_path path = plan_path(plan, SAMPLES_FILE);
    const int file = open(path.text, O_RDONLY | O_CLOEXEC);
    struct text header = {0};

    if (file < 0)
        return problem_set_errno(problem, "cannot read %s", path.text);
    add_header(figures, &header);

    char *found = must(calloc(header.length + 2, 1));
    const bool same = read(file, found, header.length + 1) > 0 &&
                      strcmp(strsep(&(char *){found}, "\r\n"), text_string(&header)) == 0;
    free(found);
    text_free(&header);
    close(file);
    return same ? 0
                : problem_set(problem,
                              "%s has been saved with other columns or separators, so no run "
                              "can be added to it",
                              path.text);
}

int sample_writer_open(const struct plan *plan, struct problem *problem)
{
    const struct plan_path path = plan_path(plan, SAMPLES_FILE);
    const int file = open(path.text, O_RDWR | O_APPEND | O_CLOEXEC);

    if (file < 0)
        return problem_set_errno(problem, "cannot write %s", path.text);
    /* Some shared file systems have no locks. Slurm runs a sweep's jobs one by one anyway. */
    if (flock(file, LOCK_EX | (plan->local ? LOCK_NB : 0)) < 0 && errno == EWOULDBLOCK) {
        close(file);
        return problem_set(problem, "the sweep %s is running already", plan->name);
    }
    return file;
}

static void add_row(const struct plan *plan, const struct figures *figures,
                    const struct finished_run *run, struct text *row)
{
    const double *usage = run->measurement.usage;
    const double seconds =
        figures->time < 0 ? usage[USAGE_WALL_SECONDS] : run->figures[figures->time];
    const char *const last[] = {host_node(plan), host_job(plan), run->launcher, run->started,
                                run->output};

    text_printf(row, "%d,%d", run->count, run->sample);
    csv_add_number(row, run->failure ? NAN : seconds);
    text_add(row, ",");
    csv_add_cell(row, run->failure ? run->failure : "ok");
    for (size_t i = 0; i < figures->names.count; i++)
        if (has_column(figures, i))
            csv_add_number(row, run->failure ? NAN : run->figures[i]);
    for (size_t i = 0; i < USAGE_COUNT; i++)
        csv_add_number(row, run->measurement.tasks > 0 ? usage[i] : NAN);
    for (size_t i = 0; i < COUNT_OF(last); i++) {
        text_add(row, ",");
        csv_add_cell(row, last[i]);
    }
    text_add(row, "\n");
}

int sample_writer_append(int file, const struct plan *plan, const struct figures *figures,
                         const struct finished_run *run, struct problem *problem)
{
    const off_t end = lseek(file, 0, SEEK_END);
    struct text row = {0};
    char last;
    int result = 0;

    if (pread(file, &last, 1, end - 1) == 1 && last != '\n') /* as an editor may leave it */
        text_add(&row, "\n");
    add_row(plan, figures, run, &row);
    errno = row.failed ? ENOMEM : ENOSPC; /* a short write sets none */
    /* Only a sync lets another node see the row, on a shared file system. */
    if (row.failed || write(file, row.data, row.length) != (ssize_t)row.length ||
        (!plan->local && fdatasync(file) < 0)) {
        result = problem_set_errno(problem, "cannot write %s", plan_path(plan, SAMPLES_FILE).text);
        if (ftruncate(file, end) < 0)
            problem_set(problem, "%s, and its last row may be cut", problem->text);
    }
    text_free(&row);
    return result;
}

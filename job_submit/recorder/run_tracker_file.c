/*
 * The stored ledger: a heading, then a line for each job.
 *
 *     ledger/1 SCANNED
 *     ID RUN SETTLED LAST_START STARTED FAMILY DETAILS
 */
#include "job_submit/recorder/run_tracker.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/timestamp.h"
#include "joblog/log_line.h"

#define HEADING "ledger/1 "
#define FILE_MODE 0640
#define FILE_MOST (256 * MIB)
#define NUMBER_MOST_DIGITS 12

/* Far more than is logged between two saves. */
#define TAIL_BYTES (32 * MIB)

int run_tracker_save(struct run_tracker *tracker, const char *path, struct problem *problem)
{
    struct text stored = {0};

    text_printf(&stored, HEADING "%" PRId64 "\n", (int64_t)tracker->scanned);
    for (const struct run_tracker_job *job = NULL; (job = id_table_next(&tracker->jobs, job));)
        text_printf(&stored,
                    "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %s\n",
                    job->id, job->run, job->settled, (int64_t)job->last_start,
                    (int64_t)job->started, job->family, job->details ? job->details : "");
    const int result = stored.failed
                           ? problem_set(problem, "out of memory for %s", path)
                           : file_replace(path, stored.data, stored.length, FILE_MODE, problem);
    text_free(&stored);
    if (result == 0)
        tracker->has_changed = tracker->has_announced = false;
    return result;
}

static bool skip(const char **cursor, const char *expected)
{
    const size_t length = strlen(expected);

    if (strncmp(*cursor, expected, length) != 0)
        return false;
    *cursor += length;
    return true;
}

static bool read_number(const char **cursor, int64_t *number)
{
    int digits = 0;

    for (*number = 0; ascii_is_digit(**cursor) && digits < NUMBER_MOST_DIGITS; digits++)
        *number = 10 * *number + (*(*cursor)++ - '0');
    return digits > 0;
}

static bool read_time(const char **cursor, time_t *moment)
{
    if (!timestamp_parse(*cursor, moment) || *moment < 0)
        return false;
    *cursor = strchr(*cursor, 'Z') + 1;
    return true;
}

static bool load_job(struct run_tracker *tracker, const char *line)
{
    int64_t id, run, settled, last_start, started, family;
    int64_t *const numbers[] = {&id, &run, &settled, &last_start, &started, &family};

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (!read_number(&line, numbers[i]) || !skip(&line, " "))
            return false;
    struct run_tracker_job *job =
        id_table_find(&tracker->jobs, id) ? NULL : id_table_add(&tracker->jobs, id);
    if (!job)
        return false;
    *job = (struct run_tracker_job){id, run, settled, last_start, started, NULL, 0, false};
    if (*line && !(job->details = strdup(line)))
        return false;
    struct run_tracker_family *joined = id_table_add(&tracker->families, family);
    if (joined) {
        job->family = family;
        joined->members++;
        joined->is_announced = true;
    }
    return joined || !family;
}

static int load_lines(struct run_tracker *tracker, char *rest, const char *path,
                      struct problem *problem)
{
    const char *heading = rest ? strsep(&rest, "\n") : "";
    int64_t scanned;
    size_t unread = 0;

    if (!skip(&heading, HEADING) || !read_number(&heading, &scanned))
        return problem_set(problem, "%s is damaged, or from a newer version", path);
    tracker->scanned = scanned;
    for (const char *line; (line = strsep(&rest, "\n"));)
        unread += *line && !load_job(tracker, line);
    return unread ? problem_set(problem, "cannot read %zu lines of %s", unread, path) : 0;
}

static void recover_run(struct run_tracker *tracker, int64_t id, const char *rest)
{
    struct run_tracker_job *job;
    int64_t run;
    time_t start;

    if (!skip(&rest, ",\"run\":") || !read_number(&rest, &run) || !skip(&rest, ",\"start\":\"") ||
        !read_time(&rest, &start) || !(job = id_table_add(&tracker->jobs, id)))
        return;
    if (run < job->run || start < job->last_start || (job->details && start < job->started))
        return;
    free(job->details);
    job->details = NULL;
    job->run = run;
    job->settled = run + 1;
    job->last_start = start;
}

/* An exception that only the log has may not have reached the outbox, so it is announced again. */
static void recover_line(struct run_tracker *tracker, const char *line)
{
    const bool is_run = skip(&line, LINE_START("run"));
    time_t logged;
    int64_t id;

    if ((!is_run && !skip(&line, LINE_START("exception"))) || !read_time(&line, &logged) ||
        !skip(&line, "\",\"job_id\":") || !read_number(&line, &id))
        return;
    if (is_run)
        recover_run(tracker, id, line);
    else if (logged >= tracker->scanned)
        id_table_add(&tracker->families, id);
}

static void recover_from_log(struct run_tracker *tracker, const char *log_path)
{
    struct stat status;
    FILE *log =
        stat(log_path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(log_path, "re") : NULL;
    char *line = NULL;
    size_t capacity = 0;

    if (!log)
        return;
    if (status.st_size > TAIL_BYTES)
        (void)fseeko(log, -TAIL_BYTES, SEEK_END);
    for (ssize_t length; (length = getline(&line, &capacity, log)) > 0;)
        if (length > 2 && strcmp(line + length - 2, "}\n") == 0)
            recover_line(tracker, line);
    free(line);
    (void)fclose(log);
}

int run_tracker_load(struct run_tracker *tracker, const char *path, const char *log_path,
                     struct problem *problem)
{
    struct text stored = {0};
    int result = file_read(path, FILE_MOST, &stored, problem);

    if (result == 0)
        result = load_lines(tracker, stored.data, path, problem);
    else if (errno == ENOENT || errno == ENOTDIR)
        result = 0;
    text_free(&stored);
    recover_from_log(tracker, log_path);
    return result;
}

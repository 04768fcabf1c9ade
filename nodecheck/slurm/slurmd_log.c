#include "nodecheck/slurm/slurmd_log.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

/* "[2026-03-03T09:41:07.123]" or "[Mar 03 09:41:07]", in local time whatever follows. */
static int64_t read_time(const char *line)
{
    const time_t now = time(NULL);
    struct tm date;
    int64_t milliseconds = SECOND_MS - 1;

    localtime_r(&now, &date);

    const char *end = strptime(line, "[%Y-%m-%dT%T", &date);
    const bool has_year = end != NULL;

    if (!end && !(end = strptime(line, "[%b %d %T", &date)))
        return INT64_MAX;
    if (string_skip(&end, ".") && strspn(end, "0123456789") == 3)
        string_number(&end, &milliseconds);
    /* In the hour that comes twice, standard time is the later reading. */
    date.tm_isdst = 0;

    struct tm standard = date;

    mktime(&standard);
    date.tm_isdst = standard.tm_isdst;
    if (!has_year && mktime(&standard) > now + DAY)
        date.tm_year--;
    return mktime(&date) * SECOND_MS + milliseconds;
}

/* "error: [job 42] epilog failed status=1:0". From 25.11, "JobId=42", "SLUID=s8FZ" or both name it.
 */
int64_t slurmd_log_read_line(const char *line, struct slurmd_log_scan *scan)
{
    const char *job = string_after(line, " error: ");

    if (!string_skip(&job, "[job "))
        string_skip(&job, "JobId=");

    const char *what = strchrnul(job, ' ');

    if (string_skip(&what, " SLUID="))
        what = strchrnul(what, ' ');

    const bool is_epilog = string_starts_with(what, " epilog failed status=");
    const bool is_failure = is_epilog || string_starts_with(what, " prolog failed status=");
    const int64_t time_ms = is_failure || scan->offset == 0 ? read_time(line) : INT64_MAX;

    if (is_failure && !scan->failure && time_ms >= scan->since_ms) {
        scan->failure = is_epilog ? "Epilog error" : "Prolog error";
        string_number(&job, &scan->job);
    }
    return time_ms;
}

void slurmd_log_scan(const char *path, struct slurmd_log_scan *scan)
{
    FILE *file = fopen(path, "re");
    struct statx status;
    char *line = NULL;
    size_t size = 0;

    scan->is_whole = false;
    if (!file)
        return;
    if (statx(fileno(file), "", AT_EMPTY_PATH, STATX_TYPE | STATX_SIZE | STATX_BTIME, &status) <
            0 ||
        !S_ISREG(status.stx_mode)) {
        fclose(file);
        return;
    }

    /* Rotation makes a new file, or cuts the old one short. */
    const bool is_cut = (int64_t)status.stx_size < scan->offset;
    const bool is_old =
        (status.stx_mask & STATX_BTIME) &&
        status.stx_btime.tv_sec * SECOND_MS + status.stx_btime.tv_nsec / MILLISECOND_NS <=
            scan->since_ms;

    scan->is_whole = is_old && !is_cut;
    if (!scan->is_whole || fseeko(file, scan->offset, SEEK_SET) < 0)
        scan->offset = 0;
    for (ssize_t length; (length = getline(&line, &size, file)) > 0 && line[length - 1] == '\n';
         scan->offset += length)
        scan->is_whole |= slurmd_log_read_line(line, scan) <= scan->since_ms;
    scan->is_whole &= !ferror(file);
    free(line);
    fclose(file);
}

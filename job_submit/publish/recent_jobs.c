#include "job_submit/publish/recent_jobs.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/slice.h"
#include "joblog/log_line.h"
#include "joblog/read/log_files.h"

#define SEGMENT_PREFIX LOG_NAME "-"

static void path_of(const struct recent_jobs *recent, const char *name, char *path)
{
    (void)snprintf(path, PUBLISH_PATH_MAX, "%s/%s", recent->folder, name);
}

/* "decisions.jsonl-NUMBER-INODE-START" */
static bool parse_name(const char *name, struct segment *segment)
{
    uint64_t *const parts[] = {&segment->number, &segment->inode, &segment->start};
    char *rest = (char *)name + strlen(LOG_NAME);

    if (strncmp(name, LOG_NAME, strlen(LOG_NAME)) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (*rest != '-')
            return false;
        *parts[i] = strtoull(rest + 1, &rest, 10);
    }
    segment->end = segment->start;
    return !*rest;
}

static int is_segment(const struct dirent *entry)
{
    return parse_name(entry->d_name, &(struct segment){0});
}

/* Also removes what a crash has left half written, since no segment has such a name. */
void recent_jobs_prune(const struct recent_jobs *recent, time_t now)
{
    struct dirent **entries = NULL;
    const int count = scandir(recent->folder, &entries, NULL, versionsort);
    int kept = 0;

    for (int i = count - 1; i >= 0; free(entries[i--])) {
        char path[PUBLISH_PATH_MAX];
        struct stat status;

        path_of(recent, entries[i]->d_name, path);
        if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
            strcmp(entries[i]->d_name, LOG_NAME) == 0)
            continue;
        /* The newest says where to go on, however old it is. */
        if (is_segment(entries[i]) && recent->visible.jobs &&
            (kept == 0 || (kept < SEGMENTS_MOST && status.st_mtime > now - RECENT_DAYS * DAY)))
            kept++;
        else
            unlink(path);
    }
    free(entries);
}

static int resume(struct recent_jobs *recent, struct problem *problem)
{
    struct dirent **entries = NULL;
    char path[PUBLISH_PATH_MAX];

    (void)snprintf(recent->folder, sizeof(recent->folder), "%s/" STAGING_FOLDER "/" RECENT_FOLDER,
                   recent->state_dir);
    path_of(recent, LOG_NAME, path);
    if (file_make_folder(recent->folder, 0700, problem) < 0)
        return -1;
    if ((!recent->visible.jobs || !recent->visible.nodes || access(path, F_OK) != 0) &&
        file_replace(path, "", 0, 0600, problem) < 0)
        return -1;
    recent_jobs_prune(recent, time(NULL));

    const int count = scandir(recent->folder, &entries, is_segment, versionsort);
    if (count < 0)
        return problem_set_errno(problem, "cannot read %s", recent->folder);
    recent->segment.number = 1;
    if (count > 0)
        parse_name(entries[count - 1]->d_name, &recent->segment);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return 0;
}

static void start_segment(struct segment *segment, uint64_t inode, uint64_t start)
{
    text_free(&segment->lines);
    *segment = (struct segment){
        .number = segment->number + 1, .inode = inode, .start = start, .end = start};
}

/* Readers pass over a file that was last written before the period that they want. */
static int save_segment(const struct recent_jobs *recent, struct problem *problem)
{
    const struct segment *segment = &recent->segment;
    const struct timespec times[] = {{segment->last, 0}, {segment->last, 0}};
    char path[PUBLISH_PATH_MAX];

    path_of(recent, LOG_NAME, path);
    utimensat(AT_FDCWD, path, NULL, 0);
    (void)snprintf(path, sizeof(path), "%s/" SEGMENT_PREFIX "%" PRIu64 "-%" PRIu64 "-%" PRIu64,
                   recent->folder, segment->number, segment->inode, segment->start);
    if (segment->lines.failed)
        return problem_set(problem, "out of memory for %s", path);
    if (file_replace(path, segment->lines.data, segment->lines.length, 0600, problem) < 0)
        return -1;
    utimensat(AT_FDCWD, path, times, 0);
    return 0;
}

/* No string holds the marker: its quotes would be escaped. */
void segment_add_line(struct segment *segment, const char *line)
{
    struct slice rest = slice_of(line);
    const bool is_decision = slice_skip(&rest, LINE_START("decision"));
    const char *request = is_decision ? strstr(line, "],\"changes\":[") : NULL;
    time_t moment;

    if (!(request || (!is_decision && (slice_skip(&rest, LINE_START("run")) ||
                                       slice_skip(&rest, LINE_START("exception"))))) ||
        !timestamp_parse(rest.start, &moment))
        return;
    segment->first = segment->lines.length == 0 ? moment : segment->first;
    segment->last = moment > segment->last ? moment : segment->last;
    text_add_bytes(&segment->lines, line, request ? (size_t)(request - line) : strlen(line));
    text_add(&segment->lines, request ? "]}\n" : "");
}

static bool is_full(const struct segment *segment)
{
    return segment->lines.length >= SEGMENT_BYTES || segment->last - segment->first >= DAY;
}

static int read_on(struct recent_jobs *recent, const char *log_path, struct problem *problem)
{
    struct segment *segment = &recent->segment;
    const size_t length_before = segment->lines.length;
    FILE *log = fopen(log_path, "re");
    char path[PUBLISH_PATH_MAX], *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    int result = log && fseeko(log, (off_t)segment->end, SEEK_SET) == 0
                     ? 0
                     : problem_set_errno(problem, "cannot read %s", log_path);

    path_of(recent, LOG_NAME, path);
    while (log && result == 0 && !is_full(segment) &&
           (length = getline(&line, &capacity, log)) > 0 && line[length - 1] == '\n') {
        struct slice start = {line, (size_t)length};

        segment->end += (uint64_t)length;
        if (slice_skip(&start, LINE_START("cluster")) && recent->visible.nodes)
            result = file_replace(path, line, (size_t)length, 0600, problem);
        else if (strlen(line) == (size_t)length)
            segment_add_line(segment, line);
    }
    free(line);
    if (log)
        (void)fclose(log);
    if (result == 0 && (segment->lines.length > length_before || segment->lines.failed))
        result = save_segment(recent, problem);
    if (result < 0 || !is_full(segment))
        return result;
    start_segment(segment, segment->inode, segment->end);
    return 1;
}

/* Reads the rest of a log that has been renamed. One that has been packed or removed has none. */
static int finish_rotated(struct recent_jobs *recent, struct problem *problem)
{
    struct arena arena = {0};
    const char *const *paths = log_files_list(recent->state_dir, 0, &arena);
    int result = paths ? 0 : problem_set(problem, "out of memory for the logs' names");
    struct stat status;

    for (; paths && *paths && result == 0; paths++)
        if (stat(*paths, &status) == 0 && S_ISREG(status.st_mode) &&
            status.st_ino == recent->segment.inode)
            result = read_on(recent, *paths, problem);
    arena_free(&arena);
    return result;
}

static int follow(struct recent_jobs *recent, struct problem *problem)
{
    struct segment *segment = &recent->segment;
    char path[PUBLISH_PATH_MAX];
    struct stat log;

    /* Only once the new log has a line is the old one sure to be complete. */
    (void)snprintf(path, sizeof(path), "%s/" LOG_NAME, recent->state_dir);
    const bool has_lines = stat(path, &log) == 0 && S_ISREG(log.st_mode) && log.st_size > 0;

    if (!has_lines || log.st_ino != segment->inode) {
        const int result = finish_rotated(recent, problem);

        if (result != 0 || !has_lines)
            return result;
    }
    if (log.st_ino != segment->inode || (uint64_t)log.st_size < segment->end)
        start_segment(segment, log.st_ino, 0);
    return (uint64_t)log.st_size > segment->end ? read_on(recent, path, problem) : 0;
}

int recent_jobs_follow(struct recent_jobs *recent, struct problem *problem)
{
    int result = recent->segment.number == 0 ? resume(recent, problem) : 0;

    if (result == 0 && recent->visible.jobs)
        result = follow(recent, problem);
    if (result < 0)
        recent_jobs_free(recent); /* the next try starts from what was saved */
    return result;
}

void recent_jobs_free(struct recent_jobs *recent)
{
    text_free(&recent->segment.lines);
    recent->segment = (struct segment){0};
}

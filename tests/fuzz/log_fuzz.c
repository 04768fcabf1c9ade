/* The readers of what the recorder stores: a line of the log, a snapshot and the ledger. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "conduct/usage/run_advice.h"
#include "job_submit/recorder/run_tracker.h"
#include "joblog/read/log_entry.h"
#include "joblog/snapshot.h"

/* What was read can be written, and reads back as the same. */
static void check_decision(const struct decision *decision)
{
    struct entry_parser parser = {.depth = READ_ALL};
    struct text first = {0}, second = {0};

    decision_write(decision, &first);
    const struct log_entry again = entry_parse(&parser, first.data, first.length - 1);
    if (again.type == ENTRY_DECISION) {
        decision_write(&again.decision, &second);
        assert(strcmp(first.data, second.data) == 0);
    }
    entry_parser_free(&parser);
    text_free(&first);
    text_free(&second);
}

static void check_line(const uint8_t *data, size_t size, enum entry_depth depth)
{
    struct entry_parser parser = {.depth = depth};
    char *line = memcpy(malloc(size), data, size);
    const struct log_entry entry = entry_parse(&parser, line, size);

    if (depth == READ_ALL && entry.type == ENTRY_DECISION)
        check_decision(&entry.decision);
    if (depth == READ_ALL && entry.type == ENTRY_CLUSTER)
        cluster_destroy(snapshot_parse(entry.snapshot, (struct gpu_sizes){0}, NULL));
    assert(entry.type != ENTRY_RUN || (entry.user && entry.run.start <= entry.time));
    if (entry.type == ENTRY_RUN)
        assert(run_advice_of(&entry.run, entry.time - entry.run.start, NULL).count <= 1);
    entry_parser_free(&parser);
    free(line);
}

/* The same bytes stand for the ledger and for the log's end. */
static void check_tracker(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("ledger", 0);
    struct run_tracker tracker;
    struct run_metrics metrics = {0};
    char path[32];

    if (write(fd, data, size) != (ssize_t)size)
        abort();
    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    run_tracker_init(&tracker, NULL, NULL, NULL, NULL);
    run_tracker_load(&tracker, path, path, NULL);
    for (const struct run_tracker_job *job = NULL; (job = id_table_next(&tracker.jobs, job));) {
        struct gpu_meter meter = job->meter;
        const struct run run = {.details = job->details, .gpu = gpu_meter_finish(&meter, 1, 1)};

        assert(!job->family || id_table_find(&tracker.families, job->family));
        run_metrics_count(&metrics, &run);
    }
    run_metrics_free(&metrics);
    run_tracker_free(&tracker);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    check_line(data, size, READ_ALL);
    check_line(data, size, READ_OUTCOMES);
    check_tracker(data, size);
    return 0;
}

#include "joblog/run_line.h"

#include <stdio.h>

#include "common/slurm/tres.h"
#include "common/timestamp.h"
#include "job_submit/model/request.h"
#include "joblog/log_line.h"

/* Further types are counted in the last, so that the total stays right. */
#define TYPES_MOST 64

struct gpu_total {
    struct slice type;
    int64_t count;
};

static size_t add_node(const char *gres, struct gpu_total *totals, size_t count)
{
    struct slice rest = slice_of(gres);

    for (struct tres entry; tres_next(&rest, &entry);) {
        size_t at = 0;

        if (!slice_is(entry.name, "gpu") || entry.count == 0)
            continue;
        while (at < count && at < TYPES_MOST - 1 && !slice_equals(totals[at].type, entry.type))
            at++;
        if (at == count)
            totals[count++] = (struct gpu_total){entry.type, 0};
        totals[at].count += entry.count;
    }
    return count;
}

static void add_gpus(const struct job_sample *sample, struct text *line)
{
    struct gpu_total totals[TYPES_MOST];
    size_t count = 0;

    for (size_t i = 0; i < sample->gres_count; i++)
        count = add_node(sample->gres[i], totals, count);
    json_open(line, "gpus", "{");
    for (size_t i = 0; i < count; i++) {
        const struct slice type = totals[i].type;
        char name[256] = "gpu";

        if (type.length > 0)
            (void)snprintf(name, sizeof(name), "%.*s", (int)type.length, type.start);
        json_add_number(line, name, totals[i].count);
    }
    text_add(line, "}");
}

char *run_line_details(const struct job_sample *sample, const char *user)
{
    struct text details = {0};

    json_add_text(&details, "user", user);
    json_add_number(&details, "uid", sample->uid);
    json_add_number(&details, "family", sample->family);
    json_add_number(&details, "array_task", sample->array_task);
    json_add_text(&details, "partition", sample->partition);
    json_add_text(&details, "account", sample->account);
    add_gpus(sample, &details);
    details.failed |= !user;
    return text_take(&details);
}

void run_line_write(const struct run *run, struct text *line)
{
    log_line_begin(line, LINE_START("run"), run->end);
    json_add_number(line, "job_id", run->job_id);
    json_add_number(line, "run", run->number);
    json_add_text(line, "start", timestamp_of(run->start).text);
    json_add_text(line, "state", run->state);
    if (run->is_estimated)
        json_add_flag(line, "estimated", true);
    if (run->details)
        text_add(line, run->details);
    else
        line->failed = true;
    log_line_end(line);
}

#include "sweep/plan/sweep_progress.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/units.h"
#include "sweep/base/must.h"
#include "sweep/base/sample_columns.h"

#define SECONDS_BETWEEN_LOGGED_LINES 10
#define LINE_WIDTH 79

void progress_count(struct progress *progress, const struct plan *plan,
                    const struct sample_table *table)
{
    progress_free(progress);
    progress->samples = (size_t)plan->samples;
    progress->total = plan->counts.total * progress->samples;
    progress->has = must(calloc(progress->total, sizeof(bool)));
    for (size_t i = 0; i < table->row_count; i++) {
        const struct sample_row *row = &table->rows[i];
        const size_t index = count_set_index(&plan->counts, row->count);

        if (index < plan->counts.total && row->sample >= 1 && row->sample <= plan->samples)
            progress_add_run(progress, index, row->sample, !row->failure);
    }
}

int progress_read(struct progress *progress, const struct plan *plan, struct problem *problem)
{
    struct sample_table table = {0};
    const int result = sample_table_read(&table, plan_path(plan, SAMPLES_FILE).text, problem);

    if (result == 0)
        progress_count(progress, plan, &table);
    sample_table_free(&table);
    return result;
}

bool progress_has(const struct progress *progress, size_t index, int sample)
{
    return progress->has[index * progress->samples + (size_t)sample - 1];
}

bool progress_lacks(const struct progress *progress, int first, int last)
{
    for (size_t i = 0; i < progress->total; i++) {
        const int sample = (int)(i % progress->samples) + 1;

        if (!progress->has[i] && sample >= first && sample <= last)
            return true;
    }
    return false;
}

void progress_add_run(struct progress *progress, size_t index, int sample, bool good)
{
    progress->runs++;
    if (good && !progress_has(progress, index, sample)) {
        progress->has[index * progress->samples + (size_t)sample - 1] = true;
        progress->done++;
    }
}

void progress_free(struct progress *progress)
{
    free(progress->has);
    *progress = (struct progress){0};
}

static void describe(const struct progress_line *line, const struct progress *progress,
                     const char *waiting, struct text *text)
{
    const size_t failed = progress->runs - progress->done - line->failed_before;
    const size_t timed = line->runs - line->first_runs;

    text_printf(text, "%zu of %zu runs done", progress->done, progress->total);
    if (failed > 0)
        text_printf(text, ", %zu failed", failed);
    if (waiting) {
        text_add(text, ", waiting: ");
        text_add_printable(text, waiting, strlen(waiting), LINE_WIDTH);
    } else if (timed > 0 && progress->done + failed < progress->total) {
        const double pace = difftime(line->runs_at, line->first_at) / (double)timed;
        const size_t left = progress->total - progress->done - failed;

        text_printf(text, ", about %s left",
                    units_duration_label((int64_t)(pace * (double)left) + 1).text);
    }
}

void progress_show(struct progress_line *line, const struct progress *progress, const char *waiting)
{
    const time_t now = time(NULL);
    struct text text = {0};

    if (!line->started || progress->runs < line->runs)
        *line = (struct progress_line){.failed_before = progress->runs - progress->done};
    if (!line->started || waiting) {
        line->first_runs = progress->runs;
        line->first_at = now;
    }
    if (line->runs != progress->runs)
        line->runs_at = now;
    line->runs = progress->runs;
    line->started = true;

    describe(line, progress, waiting, &text);
    if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%.*s\033[K", LINE_WIDTH, text_string(&text));
    } else if (strcmp(line->shown, text_string(&text)) != 0 &&
               now >= line->shown_at + SECONDS_BETWEEN_LOGGED_LINES) {
        (void)snprintf(line->shown, sizeof(line->shown), "%s", text_string(&text));
        line->shown_at = now;
        fprintf(stderr, "%s\n", line->shown);
    }
    text_free(&text);
}

void progress_hide(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

/* Any samples.csv that is accepted gives valid JSON, and plots in which every point is a number. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "sweep/results/report_files.h"
#include "sweep/results/summary_export.h"
#include "sweep/results/summary_grid.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct summary summary = {.trim = size % TRIM_COUNT, .name = "fuzz"};
    struct report_files files = {0};
    struct problem problem;
    struct text text = {0};

    if (sample_table_parse(&summary.table, (const char *)data, size, &problem) == 0) {
        summary_compute(&summary);
        summary_add_json(&summary, &text);

        json_object *json = json_tokener_parse(text_string(&text));
        assert(json);
        json_object_put(json);
        summary_add_text(&summary, &text);
        grid_add_text(grid_of_comparison(&summary, &summary), &text);
        report_files_make(&files, &summary);
        for (size_t i = 0; i < files.names.count; i++)
            if (strstr(files.names.items[i], ".svg"))
                assert(!strstr(files.contents.items[i], "nan\" r=\""));
    }
    report_files_free(&files);
    text_free(&text);
    summary_free(&summary);
    return 0;
}

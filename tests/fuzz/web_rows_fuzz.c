/* What squeue prints. Each row's cells are also tried as an output pattern and as headers. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "web/base/json_fields.h"
#include "web/base/slurm_rows.h"
#include "web/http/request_guard.h"
#include "web/job/job_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct slurm_column columns[] = {
        {"WorkDir", "work_dir"}, {"STDOUT", "stdout"}, {"Name", "name"}, {0}};
    static const struct request_guard guard = {"secret", "ana", 1000, GUARD_NOBODY};
    char *text = strndup((const char *)data, size);
    json_object *rows = slurm_rows_parse(columns, text);

    for (size_t i = 0; i < fields_length(rows); i++) {
        const json_object *row = json_object_array_get_idx(rows, i);
        const struct guarded_request request = {.host = fields_string(row, "work_dir"),
                                                .origin = fields_string(row, "stdout"),
                                                .token = fields_string(row, "name")};
        struct text glob = {0};

        assert(json_object_object_length(row) == 3);
        assert(request_guard_refusal(&guard, &request) || strcmp(request.token, "secret") == 0);
        job_files_glob(row, "ana", fields_string(row, "stdout"), &glob);
        text_free(&glob);
    }
    json_object_put(rows);
    free(text);
    return 0;
}

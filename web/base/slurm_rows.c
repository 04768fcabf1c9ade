#include "web/base/slurm_rows.h"

#include <string.h>

#include "web/base/json_fields.h"

#define CELL_END "\x1f"
#define ROW_END "\x1e"

void slurm_rows_format(const struct slurm_column *columns, struct text *option)
{
    text_add(option, "--Format=");
    for (; columns->field; columns++)
        text_printf(option, "%s:0%s", columns->field, columns[1].field ? CELL_END "," : ROW_END);
}

static json_object *parse_row(const struct slurm_column *columns, const char *at)
{
    json_object *row = fields_new_object();

    for (; columns->field; columns++) {
        const size_t length = strcspn(at, CELL_END ROW_END);

        if (at[length] != (columns[1].field ? *CELL_END : *ROW_END)) {
            json_object_put(row);
            return NULL;
        }
        fields_set(row, columns->key, json_object_new_string_len(at, (int)length));
        at += length + 1;
    }
    return row;
}

json_object *slurm_rows_parse(const struct slurm_column *columns, const char *output)
{
    json_object *rows = fields_new_array();

    for (const char *end; (end = strstr(output, ROW_END "\n")); output = end + 2) {
        json_object *row = parse_row(columns, output);

        if (row)
            fields_append(rows, row);
    }
    return rows;
}

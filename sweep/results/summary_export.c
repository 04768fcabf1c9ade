#include "sweep/results/summary_export.h"

#include <math.h>

#include "common/json_writer.h"
#include "sweep/base/csv_fields.h"

#define JSON_VERSION 1
#define FIELD_COUNT 14

struct fields {
    struct {
        const char *name;
        double value;
    } items[FIELD_COUNT];
};

static struct fields fields_of(const struct summary_point *point)
{
    return (struct fields){{
        {"count", point->count},
        {"n", (double)point->time.n},
        {"mean", point->time.mean.value},
        {"median", point->time.median},
        {"min", point->time.min},
        {"stddev", point->time.stddev},
        {"ci_low", point->time.mean.low},
        {"ci_high", point->time.mean.high},
        {"speedup", point->speedup.value},
        {"speedup_low", point->speedup.low},
        {"speedup_high", point->speedup.high},
        {"efficiency", point->efficiency.value},
        {"outliers", (double)point->outliers},
        {"failed", (double)point->failed},
    }};
}

static void add_csv_header(const struct summary *summary, struct text *text)
{
    static const char *const suffixes[] = {"_mean", "_ci_low", "_ci_high"};
    const struct fields fields = fields_of(&(struct summary_point){0});
    struct text name = {0};

    for (size_t i = 0; i < FIELD_COUNT; i++)
        text_printf(text, "%s%s", i > 0 ? "," : "", fields.items[i].name);
    for (size_t column = 1; column < summary->table.columns.count; column++) {
        for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
            text_reset(&name);
            text_printf(&name, "%s%s", summary->table.columns.items[column], suffixes[i]);
            text_add(text, ",");
            csv_add_cell(text, text_string(&name));
        }
    }
    text_add(text, "\n");
    text_free(&name);
}

void summary_add_csv(const struct summary *summary, struct text *text)
{
    add_csv_header(summary, text);
    for (size_t row = 0; row < summary->point_count; row++) {
        const struct summary_point *point = &summary->points[row];
        const struct fields fields = fields_of(point);

        text_add_number(text, point->count);
        for (size_t i = 1; i < FIELD_COUNT; i++)
            csv_add_number(text, fields.items[i].value);
        for (size_t column = 1; column < summary->table.columns.count; column++) {
            csv_add_number(text, point->means[column].value);
            csv_add_number(text, point->means[column].low);
            csv_add_number(text, point->means[column].high);
        }
        text_add(text, "\n");
    }
}

static void add_json_real(struct text *text, const char *key, double number)
{
    json_add_key(text, key);
    if (isfinite(number))
        text_printf(text, "%.15g", number);
    else
        text_add(text, "null");
}

static void add_json_point(const struct summary *summary, const struct summary_point *point,
                           struct text *text)
{
    const struct fields fields = fields_of(point);

    json_open(text, NULL, "{");
    for (size_t i = 0; i < FIELD_COUNT; i++)
        add_json_real(text, fields.items[i].name, fields.items[i].value);
    json_open(text, "metrics", "{");
    for (size_t column = 1; column < summary->table.columns.count; column++) {
        json_open(text, summary->table.columns.items[column], "{");
        add_json_real(text, "mean", point->means[column].value);
        add_json_real(text, "ci_low", point->means[column].low);
        add_json_real(text, "ci_high", point->means[column].high);
        text_add(text, "}");
    }
    text_add(text, "}}");
}

void summary_add_json(const struct summary *summary, struct text *text)
{
    text_add(text, "{");
    json_add_number(text, "version", JSON_VERSION);
    json_add_text(text, "name", summary->name);
    json_add_text(text, "trim", trim_names[summary->trim]);
    json_add_number(text, "missing", (int64_t)summary->missing);
    json_open(text, "counts", "[");
    for (size_t i = 0; i < summary->point_count; i++)
        add_json_point(summary, &summary->points[i], text);
    text_add(text, "]");
    json_open(text, "warnings", "[");
    for (size_t i = 0; i < summary->warnings.count; i++)
        json_add_text(text, NULL, summary->warnings.items[i]);
    text_add(text, "]}\n");
}

#include "common/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"

#define LABEL_MAX 1024

struct number {
    char text[32];
};

/* A sample's name and labels. */
struct series {
    const char *name;
    const struct metrics_label *labels;
    size_t label_count;
};

static struct number format_number(double value)
{
    if (isnan(value))
        return (struct number){"NaN"};
    if (isinf(value))
        return value > 0 ? (struct number){"+Inf"} : (struct number){"-Inf"};

    struct number number;
    snprintf(number.text, sizeof number.text, "%.15g", value);
    if (strtod(number.text, NULL) != value)
        snprintf(number.text, sizeof number.text, "%.17g", value);
    char *comma = strchr(number.text, ','); /* the locale's decimal mark */
    if (comma)
        *comma = '.';
    return number;
}

static void add_escaped(struct text *page, const char *string, const char *special)
{
    struct text printable = {0};
    text_add_printable(&printable, string, strlen(string), LABEL_MAX);
    for (const char *at = text_string(&printable); *at; at++) {
        if (strchr(special, *at))
            text_add(page, "\\");
        text_add_bytes(page, at, 1);
    }
    page->failed |= printable.failed;
    text_free(&printable);
}

static void add_label(struct text *page, size_t index, const char *name, const char *value)
{
    text_printf(page, "%s%s=\"", index == 0 ? "{" : ",", name);
    add_escaped(page, value ? value : "", "\\\"");
    text_add(page, "\"");
}

/* `bound` is a bucket's, or NULL. */
static void add_line(struct text *page, const struct series *series, const char *suffix,
                     const char *bound, double value)
{
    text_printf(page, "%s%s", series->name, suffix);
    for (size_t i = 0; i < series->label_count; i++)
        add_label(page, i, series->labels[i].name, series->labels[i].value);
    if (bound)
        add_label(page, series->label_count, "le", bound);
    bool has_labels = series->label_count > 0 || bound;
    text_printf(page, "%s %s\n", has_labels ? "}" : "", format_number(value).text);
}

void metrics_observe(struct metrics_histogram *histogram, double value)
{
    size_t bucket = 0;
    while (bucket < histogram->bound_count && value > histogram->bounds[bucket])
        bucket++;
    histogram->counts[bucket]++;
    histogram->sum += value;
}

void metrics_add_family(struct text *page, const char *name, enum metrics_type type,
                        const char *help)
{
    static const char *const type_names[] = {
        [METRICS_COUNTER] = "counter",
        [METRICS_GAUGE] = "gauge",
        [METRICS_HISTOGRAM] = "histogram",
    };
    text_printf(page, "# HELP %s ", name);
    add_escaped(page, help, "\\");
    text_printf(page, "\n# TYPE %s %s\n", name, type_names[type]);
}

void metrics_add_sample(struct text *page, const char *name, const struct metrics_label *labels,
                        size_t label_count, double value)
{
    add_line(page, &(struct series){name, labels, label_count}, "", NULL, value);
}

void metrics_add_histogram(struct text *page, const char *name, const struct metrics_label *labels,
                           size_t label_count, const struct metrics_histogram *histogram)
{
    const struct series series = {name, labels, label_count};
    uint64_t total = 0;
    for (size_t i = 0; i <= histogram->bound_count; i++) {
        double bound = i < histogram->bound_count ? histogram->bounds[i] : INFINITY;
        total += histogram->counts[i];
        add_line(page, &series, "_bucket", format_number(bound).text, (double)total);
    }
    add_line(page, &series, "_sum", NULL, histogram->sum);
    add_line(page, &series, "_count", NULL, (double)total);
}

int metrics_write(const char *path, const struct text *page, struct problem *problem)
{
    if (page->failed)
        return problem_set(problem, "cannot write %s: out of memory", path);
    return file_replace(path, text_string(page), page->length, 0644, problem);
}

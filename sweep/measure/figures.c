#include "sweep/measure/figures.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "sweep/base/csv_fields.h"
#include "sweep/base/must.h"
#include "sweep/base/sample_columns.h"

static int add_name(struct figures *figures, const char *name, struct problem *problem)
{
    const struct text_excerpt shown = text_excerpt(name);

    if (figures->names.count == FIGURES_MOST)
        return problem_set(problem, "a sweep takes at most %d figures", FIGURES_MOST);
    if (!*name || strcmp(shown.text, name) != 0)
        return problem_set(problem, "the name of a figure has 1 to 60 printable characters: \"%s\"",
                           shown.text);
    if (column_usage(name) != USAGE_COUNT ||
        (column_is_fixed(name) && !column_is_count(name) && !column_is_time(name)))
        return problem_set(problem, "%s has its own column \"%s\". Give the figure another name",
                           SAMPLES_FILE, name);
    for (size_t i = 0; i < figures->names.count; i++)
        if (strcasecmp(figures->names.items[i], name) == 0)
            return problem_set(problem, "two figures are called \"%s\"", name);
    if (figures->time < 0 && column_is_time(name))
        figures->time = (int)figures->names.count;
    string_list_add(&figures->names, name);
    return 0;
}

/* POSIX lacks \d, which nearly everyone types, and takes a backslash in brackets literally. */
static void translate_digits(const char *pattern, struct text *posix)
{
    bool in_brackets = false;

    for (const char *at = pattern; *at;) {
        const size_t length = at[0] == '\\' && at[1] && (!in_brackets || at[1] == 'd') ? 2 : 1;

        if (length == 2 && at[1] == 'd')
            text_add(posix, in_brackets ? "0-9" : "[0-9]");
        else
            text_add_bytes(posix, at, length);
        if (*at == '[' || *at == ']')
            in_brackets = *at == '[';
        at += length;
    }
}

static int add_metric(struct figures *figures, const char *metric, struct problem *problem)
{
    const char *pattern = strchr(metric, '=');
    regex_t *compiled = &figures->patterns[figures->pattern_count];
    struct text text = {0};
    char reason[100];

    if (!pattern)
        return problem_set(problem, "--metric takes NAME=REGEX, not %s", text_excerpt(metric).text);
    text_add_bytes(&text, metric, (size_t)(pattern++ - metric));

    const int named = add_name(figures, text_string(&text), problem);
    text_reset(&text);
    translate_digits(pattern, &text);

    const int error = named < 0 ? 0 : regcomp(compiled, text_string(&text), REG_EXTENDED);
    text_free(&text);
    if (named < 0)
        return -1;
    if (error) {
        regerror(error, compiled, reason, sizeof(reason));
        return problem_set(problem, "--metric %s: %s", text_excerpt(metric).text, reason);
    }
    figures->pattern_count++;
    if (compiled->re_nsub == 0)
        return problem_set(problem,
                           "--metric %s needs parentheses around the number, as in "
                           "'rate=Rate: (\\S+)'",
                           text_excerpt(metric).text);
    return 0;
}

int figures_prepare(struct figures *figures, const struct string_list *metrics, const char *header,
                    struct problem *problem)
{
    const char *separator = header ? strpbrk(header, CSV_SEPARATORS) : NULL;
    struct string_list cells = {0};
    int result = 0;

    figures->time = -1;
    figures->separator = separator ? *separator : ',';
    for (size_t i = 0; i < metrics->count && result == 0; i++)
        result = add_metric(figures, metrics->items[i], problem);
    if (header)
        csv_split(&header, figures->separator, &cells);
    for (size_t i = 0; i < cells.count && result == 0; i++)
        result = add_name(figures, cells.items[i], problem);
    string_list_free(&cells);
    return result;
}

/* A program's 1.234 has a decimal point. Its 1,234 could be either, and is no figure. */
static double read_number(const char *word)
{
    const char mark = csv_decimal_mark(word);

    return mark == '?' && strchr(word, ',') ? NAN : csv_number(word, mark == ',' ? ',' : '.');
}

static void match_metric(const regex_t *pattern, const char *line, double *value)
{
    regmatch_t matches[2];

    if (regexec(pattern, line, COUNT_OF(matches), matches, 0) != 0 || matches[1].rm_so < 0)
        return;

    const char *word = line + matches[1].rm_so;
    size_t length = (size_t)(matches[1].rm_eo - matches[1].rm_so);
    for (; length > 0 && *word == ' '; length--)
        word++;
    while (length > 0 && strchr(" .,;", word[length - 1]))
        length--;

    char *copy = must(strndup(word, length));
    if (!isnan(read_number(copy)))
        *value = read_number(copy);
    free(copy);
}

/* A row has as many cells as the header, with a number for the time, or failing that anywhere. */
static bool match_row(const struct figures *figures, const char *line, double *values)
{
    const size_t first = figures->pattern_count;
    const size_t width = figures->names.count - first;
    struct string_list cells = {0};
    bool is_row = false;

    csv_split(&line, figures->separator, &cells);
    for (size_t i = 0; cells.count == width && i < width; i++)
        if (figures->time < (int)first || (size_t)figures->time == first + i)
            is_row = is_row || !isnan(read_number(cells.items[i]));
    for (size_t i = 0; is_row && i < width; i++)
        values[first + i] = read_number(cells.items[i]);
    string_list_free(&cells);
    return is_row;
}

int figures_read(const struct figures *figures, FILE *output, double *values,
                 struct problem *problem)
{
    const bool has_header = figures->names.count > figures->pattern_count;
    bool found_row = false;
    char *line = NULL;
    size_t size = 0;

    for (size_t i = 0; i < figures->names.count; i++)
        values[i] = NAN;
    while (figures->names.count > 0 && getline(&line, &size, output) > 0) {
        /* A progress bar rewrites its line after a carriage return. */
        for (char *rest = line, *part; (part = strsep(&rest, "\r\n"));) {
            for (size_t i = 0; i < figures->pattern_count; i++)
                match_metric(&figures->patterns[i], part, &values[i]);
            if (has_header && match_row(figures, part, values))
                found_row = true;
        }
    }
    free(line);
    for (size_t i = 0; i < figures->pattern_count; i++)
        if (isnan(values[i]))
            return problem_set(problem, "printed no number for %s", figures->names.items[i]);
    if (has_header && !found_row)
        return problem_set(problem, "printed no row that fits --header");
    if (figures->time >= 0 && !(values[figures->time] > 0))
        return problem_set(problem, "printed a time that is not above zero");
    return 0;
}

void figures_free(struct figures *figures)
{
    for (size_t i = 0; i < figures->pattern_count; i++)
        regfree(&figures->patterns[i]);
    figures->pattern_count = 0;
    string_list_free(&figures->names);
}

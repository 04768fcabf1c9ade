#include "sweep/base/sample_table.h"

#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/units.h"
#include "common/utf8.h"
#include "sweep/base/csv_fields.h"
#include "sweep/base/must.h"
#include "sweep/base/sample_columns.h"

#define MOST_BYTES (64 * MIB)
#define MOST_TITLE_ROWS 100
#define MOST_VALUES 20000000
#define NOWHERE SIZE_MAX

struct reader {
    const char *start;
    const char *row; /* where `cells` came from */
    const char *next;
    char separator;
    char mark;    /* the decimal mark of a number such as 1,234, or 0 if nothing tells */
    size_t width; /* of the header */
    struct string_list cells;
    size_t count_at, sample_at, status_at, output_at;
    size_t value_at[CSV_MOST_CELLS + 1];
};

static bool next_row(struct reader *reader)
{
    reader->row = reader->next;
    csv_split(&reader->next, reader->separator, &reader->cells);
    return *reader->row != '\0';
}

static size_t line_number(const struct reader *reader)
{
    size_t line = 1;

    for (const char *at = reader->start; at < reader->row; at++)
        line += *at == '\n' || (*at == '\r' && at[1] != '\n');
    return line;
}

static const char *cell_at(const struct reader *reader, size_t at)
{
    return at < reader->cells.count ? reader->cells.items[at] : "";
}

/* The cell of that name, or else the first that `alias`, if given, accepts. */
static size_t find_cell(const struct reader *reader, const char *name, bool (*alias)(const char *))
{
    size_t found = NOWHERE;

    for (size_t i = 0; i < reader->cells.count; i++) {
        if (strcasecmp(reader->cells.items[i], name) == 0)
            return i;
        if (found == NOWHERE && alias && alias(reader->cells.items[i]))
            found = i;
    }
    return found;
}

static bool is_header(const struct reader *reader)
{
    return find_cell(reader, "count", column_is_count) != NOWHERE &&
           find_cell(reader, "seconds", column_is_time) != NOWHERE;
}

static bool find_header(struct reader *reader)
{
    const char *line = reader->start;

    for (int tried = 0; *line && tried < MOST_TITLE_ROWS; tried++) {
        for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
            reader->separator = *separator;
            reader->next = line;
            if (next_row(reader) && is_header(reader))
                return true;
        }
        line += strcspn(line, "\r\n");
        line += strspn(line, "\r\n");
    }
    return false;
}

static int take_header(struct reader *reader, struct sample_table *table, struct problem *problem)
{
    const size_t time_at = find_cell(reader, "seconds", column_is_time);

    if (reader->cells.count > CSV_MOST_CELLS)
        return problem_set(problem, "it has more than %d columns", CSV_MOST_CELLS);
    reader->count_at = find_cell(reader, "count", column_is_count);
    reader->sample_at = find_cell(reader, "sample", NULL);
    reader->status_at = find_cell(reader, "status", NULL);
    reader->output_at = find_cell(reader, "output", NULL);
    reader->value_at[0] = time_at;
    string_list_add(&table->columns, cell_at(reader, time_at));
    for (size_t i = 0; i < reader->cells.count; i++) {
        const char *name = cell_at(reader, i);

        if (*name && find_cell(reader, name, NULL) != i)
            return problem_set(problem, "two columns are called \"%s\"", text_excerpt(name).text);
        if (!*name || i == time_at || i == reader->count_at || column_is_fixed(name))
            continue;
        reader->value_at[table->columns.count] = i;
        string_list_add(&table->columns, name);
    }
    reader->width = reader->cells.count;
    return 0;
}

/* What the file's other numbers show; failing that, what goes with its separator. */
static void find_decimal_mark(struct reader *reader, size_t columns)
{
    const char *first_row = reader->next;
    bool point = false;
    bool comma = false;

    while (next_row(reader)) {
        for (size_t i = 0; i < columns; i++) {
            const char *cell = cell_at(reader, reader->value_at[i]);
            const char mark = csv_decimal_mark(cell);

            point = point || (mark == '.' && !isnan(csv_number(cell, '.')));
            comma = comma || (mark == ',' && !isnan(csv_number(cell, ',')));
        }
    }
    reader->mark = point == comma ? 0 : point ? '.' : ',';
    reader->next = first_row;
}

static int read_number(const struct reader *reader, size_t at, double *number,
                       struct problem *problem)
{
    const char *cell = cell_at(reader, at);
    const char usual = reader->separator == ';' ? ',' : '.';
    char mark = csv_decimal_mark(cell);

    if (mark == '?' && !reader->mark && !strchr(cell, usual) && !isnan(csv_number(cell, usual)))
        return problem_set(problem,
                           "\"%s\" may have three decimals, or a mark for thousands. Write "
                           "the numbers with four decimals, or without that mark",
                           text_excerpt(cell).text);
    if (mark == '?' || !mark)
        mark = reader->mark ? reader->mark : usual;
    *number = csv_number(cell, mark);
    return 0;
}

static int read_whole_number(const struct reader *reader, size_t at)
{
    double number = NAN;

    read_number(reader, at, &number, NULL);
    return number >= 1 && number <= INT_MAX && number == floor(number) ? (int)number : 0;
}

static struct sample_row *add_row(struct sample_table *table)
{
    const size_t used = table->row_count++;

    if ((used & (used - 1)) == 0) /* it doubles at each power of two */
        table->rows = must(reallocarray(table->rows, used ? 2 * used : 1, sizeof(*table->rows)));
    table->rows[used] = (struct sample_row){
        .values = must(arena_array(&table->arena, table->columns.count, sizeof(double)))};
    return &table->rows[used];
}

static int take_row(const struct reader *reader, struct sample_table *table,
                    struct problem *problem)
{
    const char *status = cell_at(reader, reader->status_at);
    const char *output = cell_at(reader, reader->output_at);
    const char *time = cell_at(reader, reader->value_at[0]);
    struct sample_row *row = add_row(table);

    if (table->row_count * (table->columns.count + 10) > MOST_VALUES)
        return problem_set(problem, "there are too many rows");
    for (size_t i = reader->width; i < reader->cells.count; i++)
        if (*cell_at(reader, i))
            return problem_set(problem, "it has more cells than the header. A number with a "
                                        "decimal comma needs quotes, or semicolons between cells");
    row->sample = read_whole_number(reader, reader->sample_at);
    if (!(row->count = read_whole_number(reader, reader->count_at)))
        return problem_set(problem, "the count \"%s\" is not a whole number above zero",
                           text_excerpt(cell_at(reader, reader->count_at)).text);
    if (*status && strcasecmp(status, "ok") != 0) {
        row->failure = must(arena_string(&table->arena, status));
        row->output = *output ? must(arena_string(&table->arena, output)) : NULL;
    }
    for (size_t i = 0; i < table->columns.count; i++)
        if (read_number(reader, reader->value_at[i], &row->values[i], problem) < 0)
            return -1;
    if (!row->failure && !(row->values[0] > 0))
        return problem_set(problem, "the time \"%s\" is not a number of seconds above zero",
                           text_excerpt(time).text);
    if (strchr(time, '.') != strrchr(time, '.'))
        return problem_set(problem,
                           "the time \"%s\" has several points. A spreadsheet seems to have "
                           "taken its decimal point for a mark for thousands",
                           text_excerpt(time).text);
    return count_set_add(&table->counts, row->count, problem);
}

/* An empty row, a comment, or the header of a second file that was pasted below. */
static bool holds_no_run(const struct reader *reader)
{
    size_t filled = 0;

    for (size_t i = 0; i < reader->cells.count; i++)
        filled += *cell_at(reader, i) != '\0';
    return filled == 0 || *cell_at(reader, 0) == '#' ||
           (column_is_count(cell_at(reader, reader->count_at)) &&
            column_is_time(cell_at(reader, reader->value_at[0])));
}

/* A column of the user's own without any number is a remark, not a figure. */
static void drop_remarks(struct sample_table *table)
{
    struct string_list kept = {0};

    for (size_t column = 0; column < table->columns.count; column++) {
        const char *name = table->columns.items[column];
        bool is_figure = column == 0 || column_usage(name) != USAGE_COUNT;

        for (size_t i = 0; i < table->row_count; i++) {
            double *values = table->rows[i].values;

            is_figure = is_figure || !isnan(values[column]);
            values[kept.count] = values[column];
        }
        if (is_figure)
            string_list_add(&kept, name);
    }
    string_list_free(&table->columns);
    table->columns = kept;
}

static int read_rows(struct reader *reader, struct sample_table *table, struct problem *problem)
{
    if (!find_header(reader))
        return problem_set(problem, "no row names the columns \"count\" and \"seconds\"");
    if (take_header(reader, table, problem) < 0)
        return -1;
    find_decimal_mark(reader, table->columns.count);
    while (next_row(reader))
        if (!holds_no_run(reader) && take_row(reader, table, problem) < 0)
            return problem_set(problem, "line %zu: %s", line_number(reader), problem->text);
    drop_remarks(table);
    return 0;
}

int sample_table_parse(struct sample_table *table, const char *bytes, size_t length,
                       struct problem *problem)
{
    if (memchr(bytes, '\0', length))
        return problem_set(problem, "it is not UTF-8 text. Save it as \"CSV UTF-8\"");

    const char *text = must(arena_slice(&table->arena, (struct slice){bytes, length}));
    struct reader reader = {.start = text};
    if (ascii_starts_with(text, UTF8_BYTE_ORDER_MARK))
        reader.start += strlen(UTF8_BYTE_ORDER_MARK);

    const int result = read_rows(&reader, table, problem);
    string_list_free(&reader.cells);
    return result;
}

int sample_table_read(struct sample_table *table, const char *path, struct problem *problem)
{
    struct text content = {0};
    int result = file_read(path, MOST_BYTES, &content, problem);

    if (result == 0 &&
        (result = sample_table_parse(table, text_string(&content), content.length, problem)) < 0)
        problem_set(problem, "cannot use %s: %s", path, problem->text);
    text_free(&content);
    return result;
}

void sample_table_free(struct sample_table *table)
{
    arena_free(&table->arena);
    free(table->rows);
    string_list_free(&table->columns);
    *table = (struct sample_table){0};
}

#include "conduct/log/log_print.h"

#include <stdio.h>
#include <string.h>

#include "common/cli/terminal.h"

#define SUM_WIDTH 10

void log_print_time(time_t moment)
{
    char label[32] = "?";
    struct tm parts;

    if (localtime_r(&moment, &parts))
        strftime(label, sizeof(label), "%Y-%m-%d %H:%M", &parts);
    fputs(label, stdout);
}

static size_t sum_count(const struct log_table *table)
{
    size_t count = 0;

    while (count < TOTAL_SUMS && table->sums[count])
        count++;
    return count;
}

static void put_rows(json_object *list, const struct log_table *table, const struct total *rows,
                     size_t count)
{
    for (const struct total *row = rows; row < rows + count; row++) {
        json_object *item = json_put(list, NULL, json_object_new_object());

        json_put_text(item, table->first, row->first);
        json_put_text(item, table->second, row->second);
        for (size_t i = 0; i < sum_count(table); i++) {
            char digits[64];

            snprintf(digits, sizeof(digits), "%.*f", 2 * table->decimals, row->sums[i]);
            json_put(item, table->sums[i], json_object_new_double_s(row->sums[i], digits));
        }
    }
}

static int wider(int width, const char *name)
{
    const int length = (int)strlen(text_excerpt(name).text);

    return length > width ? length : width;
}

static void print_sums(const struct log_table *table, const double *sums)
{
    for (size_t i = 0; i < sum_count(table); i++)
        printf(" %*.*f", wider(SUM_WIDTH, table->sums[i]), table->decimals, sums[i]);
    putchar('\n');
}

static void print_text(const struct log_table *table, const struct total *rows, size_t count)
{
    int first = wider(wider(0, "total"), table->first);
    int second = wider(0, table->second);
    double all[TOTAL_SUMS] = {0};

    for (const struct total *row = rows; row < rows + count; row++) {
        first = wider(first, row->first);
        second = wider(second, row->second);
    }
    terminal_print(STYLE_DIM, "  %-*s  %-*s", first, table->first, second, table->second);
    for (size_t i = 0; i < sum_count(table); i++)
        terminal_print(STYLE_DIM, " %*s", SUM_WIDTH, table->sums[i]);
    putchar('\n');
    for (const struct total *row = rows; row < rows + count; row++) {
        printf("  %-*s  %-*s", first, text_excerpt(row->first).text, second,
               text_excerpt(row->second).text);
        print_sums(table, row->sums);
        for (size_t i = 0; i < TOTAL_SUMS; i++)
            all[i] += row->sums[i];
    }
    if (table->has_total && count > 1) {
        printf("  %-*s", first + 2 + second, "total");
        print_sums(table, all);
    }
}

int log_print_table(const struct log_table *table, struct totals *totals, json_object *json)
{
    const struct total *rows = totals_sorted(totals);

    if (totals->arena.failed)
        return -1;
    if (json) {
        put_rows(json_put(json, table->key, json_object_new_array()), table, rows, totals->count);
        return 0;
    }
    terminal_print(STYLE_BOLD, "%s\n", table->title);
    if (totals->count > 0)
        print_text(table, rows, totals->count);
    puts(totals->count > 0 ? "" : "  none\n");
    return 0;
}

#include "conduct/usage/usage_print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/cli/terminal.h"
#include "common/timestamp.h"
#include "conduct/log/log_print.h"
#include "conduct/usage/run_advice.h"

#define ROWS_MOST 20
#define ADVISED_MOST 5
#define SAMPLED_FEW 50 /* percent; a mean over less is marked */

static int64_t seconds_of(const struct usage_run *item)
{
    return item->end - item->run.start;
}

static struct run_advice advice_of(const struct usage *usage, const struct usage_run *item)
{
    return run_advice_of(&item->run, seconds_of(item), usage->cluster);
}

static void sum_up(const struct usage *usage, double sums[HOURS_SUMS])
{
    for (const struct usage_run *item = usage->runs; item < usage->runs + usage->count; item++)
        gpu_hours_add(sums, &item->run, item->run.gpu_count, seconds_of(item), true);
}

/* As squeue showed it. */
static struct units_label id_of(const struct logged_run *run)
{
    struct units_label label = {"?"};

    if (run->array_task != UNSET && run->family != UNSET)
        snprintf(label.text, sizeof(label.text), "%u_%u", (unsigned)run->family,
                 (unsigned)run->array_task);
    else if (run->job_id != UNSET)
        snprintf(label.text, sizeof(label.text), "%u", (unsigned)run->job_id);
    return label;
}

static struct units_label gib_label(int64_t mib)
{
    struct units_label label;

    snprintf(label.text, sizeof(label.text), mib < 10 * KIB && mib % KIB ? "%.1fG" : "%.0fG",
             (double)mib / KIB);
    return label;
}

static struct text_excerpt name_of(const struct logged_run *run)
{
    return text_excerpt(run->name ? run->name : "");
}

/* Prints the words in so many columns, and a blank. "~" marks a cut. */
static void print_cell(const char *words, int width)
{
    const char *end = words, *last = words;
    int used = 0;

    for (; *end && used < width; used++)
        for (last = end++; (*end & 0xC0) == 0x80;)
            end++;
    if (*end)
        printf("%.*s~ ", (int)(last - words), words);
    else
        printf("%s%*s ", words, width - used, "");
}

static void print_row(const struct usage_run *item, int id_width)
{
    const struct logged_run *run = &item->run;
    char cards[300], day[16] = "?", use[32] = "-", memory[72] = "-";
    struct tm parts;

    if (localtime_r(&item->end, &parts))
        strftime(day, sizeof(day), "%b %e", &parts);
    snprintf(cards, sizeof(cards), "%" PRId64 " %s", run->gpu_count,
             run->gpu_type_count == 1 ? text_excerpt(run->gpus->type).text : "mixed");
    if (run->gpu.use != UNSET)
        snprintf(use, sizeof(use), "%s%" PRId64 "%%", run->gpu.sampled < SAMPLED_FEW ? "~" : "",
                 run->gpu.use);
    if (run->gpu.memory != UNSET)
        snprintf(memory, sizeof(memory), "%s/%s", gib_label(run->gpu.memory).text,
                 gib_label(run->gpu.size).text);
    printf("%-*s ", id_width, id_of(run).text);
    print_cell(name_of(run).text, 26 - id_width);
    printf("%-7s ", day);
    print_cell(cards, 12);
    printf("%6s %7s %5s %10s\n", run->waited == UNSET ? "-" : log_span_label(run->waited).text,
           log_span_label(seconds_of(item)).text, use, memory);
}

static void print_advice(const struct run_advice *advice, const char *indent)
{
    for (size_t i = 0; i < advice->count; i++) {
        printf("%s%s\n", indent, advice->items[i].found);
        terminal_print(STYLE_GOOD, "%s%s", indent, advice->items[i].next);
        putchar('\n');
    }
}

/* Only the latest run of a name speaks: its owner may have mended the earlier ones. */
static void print_next_time(const struct usage *usage, size_t shown)
{
    size_t advised = 0;

    for (size_t i = 0; i < shown && advised < ADVISED_MOST; i++) {
        const struct logged_run *run = &usage->runs[i].run;
        const struct run_advice advice = advice_of(usage, &usage->runs[i]);
        size_t latest = 0;

        while (strcmp(name_of(&usage->runs[latest].run).text, name_of(run).text) != 0)
            latest++;
        if (advice.count == 0 || latest < i)
            continue;
        if (advised++ == 0)
            terminal_print(STYLE_BOLD, "\nNext time\n");
        printf("  %s %s\n", id_of(run).text, name_of(run).text);
        print_advice(&advice, "    ");
    }
}

void usage_print_list(const struct usage *usage)
{
    const size_t shown = usage->count < ROWS_MOST ? usage->count : ROWS_MOST;
    double sums[HOURS_SUMS] = {0};
    int id_width = 4;
    bool has_few_samples = false;

    sum_up(usage, sums);
    const struct hours_labels labels = gpu_hours_labels(sums);
    terminal_print(STYLE_BOLD, "%s", text_excerpt(usage->user).text);
    printf(": %s run%s with GPUs since ", usage->count ? labels.runs : "no",
           usage->count == 1 ? "" : "s");
    log_print_time(usage->since);
    puts(usage->count ? "" : ". A job appears once it has ended.");
    if (usage->count == 0)
        return;
    if (sums[HOURS_SAMPLED] > 0)
        printf("%s GPU-hours, with a mean use of %s in the %s that were sampled.\n\n", labels.held,
               labels.use, labels.sampled);
    else
        printf("%s GPU-hours. Their use is not known, for want of samples.\n\n", labels.held);

    for (size_t i = 0; i < shown; i++) {
        const struct logged_run *run = &usage->runs[i].run;
        const int width = (int)strlen(id_of(run).text) + 1;

        id_width = width > id_width ? width : id_width;
        has_few_samples |= run->gpu.use != UNSET && run->gpu.sampled < SAMPLED_FEW;
    }
    terminal_print(STYLE_DIM, "%-*s %-*s %-7s %-12s %6s %7s %5s %10s\n", id_width, "JOB",
                   26 - id_width, "NAME", "ENDED", "GPUS", "WAITED", "RAN", "USE", "PEAK");
    for (size_t i = 0; i < shown; i++)
        print_row(&usage->runs[i], id_width);
    if (usage->count > shown)
        terminal_print(STYLE_DIM, "And %zu more, which --json lists.\n", usage->count - shown);
    if (has_few_samples)
        terminal_print(STYLE_DIM, "A use with ~ is of less than half of the run.\n");
    print_next_time(usage, shown);
}

static void print_figures(const struct usage_run *item)
{
    const struct logged_run *run = &item->run;

    fputs("  GPUs    ", stdout);
    for (size_t i = 0; i < run->gpu_type_count; i++)
        printf("%" PRId64 " %s, ", run->gpus[i].count, text_excerpt(run->gpus[i].type).text);
    printf("%.1f GPU-hours\n", (double)run->gpu_count * (double)seconds_of(item) / HOUR);
    if (run->gpu.use == UNSET)
        puts("  Use     not known, for want of samples");
    else
        printf("  Use     %" PRId64 "%% on average, in the %" PRId64
               "%% of the run that was sampled\n",
               run->gpu.use, run->gpu.sampled);
    if (run->gpu.idle > 0)
        printf("  Idle    %s\n", log_span_label(run->gpu.idle * MINUTE).text);
    if (run->gpu.memory == UNSET)
        return;
    printf("  Memory  %s of %s at the peak", gib_label(run->gpu.memory).text,
           gib_label(run->gpu.size).text);
    if (run->gpumem != UNSET)
        printf("; it asked for gpumem=%s", units_mib_label(run->gpumem).text);
    putchar('\n');
}

void usage_print_runs(const struct usage *usage)
{
    for (const struct usage_run *item = usage->runs; item < usage->runs + usage->count; item++) {
        const struct logged_run *run = &item->run;
        const struct run_advice advice = advice_of(usage, item);

        terminal_print(STYLE_BOLD, "%sJob %s%s%s", item > usage->runs ? "\n" : "", id_of(run).text,
                       run->name ? " " : "", name_of(run).text);
        printf(", of %s\n  Ended   ", text_excerpt(item->user).text);
        log_print_time(item->end);
        printf(", %s\n  Ran     %s", text_excerpt(run->state ? run->state : "UNKNOWN").text,
               log_span_label(seconds_of(item)).text);
        if (run->waited != UNSET)
            printf(", after waiting %s", log_span_label(run->waited).text);
        putchar('\n');
        if (run->gpu_count > 0)
            print_figures(item);
        else
            puts("  GPUs    none");
        if (advice.count > 0)
            putchar('\n');
        print_advice(&advice, "  ");
    }
}

static void put_number(json_object *object, const char *key, int64_t number)
{
    if (number == UNSET)
        json_put_text(object, key, NULL);
    else
        json_put(object, key, json_object_new_int64(number));
}

static json_object *json_of(const struct usage *usage, const struct usage_run *item)
{
    const struct logged_run *run = &item->run;
    const struct run_advice advice = advice_of(usage, item);
    json_object *object = json_object_new_object();

    put_number(object, "job_id", run->job_id);
    put_number(object, "family", run->family);
    put_number(object, "array_task", run->array_task);
    json_put_text(object, "user", item->user);
    json_put_text(object, "name", run->name);
    json_put_text(object, "state", run->state);
    json_put_text(object, "start", timestamp_of(run->start).text);
    json_put_text(object, "end", timestamp_of(item->end).text);
    put_number(object, "waited", run->waited);
    json_object *gpus = json_put(object, "gpus", json_object_new_array());
    for (size_t i = 0; i < run->gpu_type_count; i++) {
        json_object *type = json_put(gpus, NULL, json_object_new_object());

        json_put_text(type, "type", run->gpus[i].type);
        put_number(type, "count", run->gpus[i].count);
    }
    log_put_decimal(object, "gpu_hours", (double)run->gpu_count * (double)seconds_of(item) / HOUR,
                    4);
    put_number(object, "gpumem", run->gpumem);
    put_number(object, "gpu_use", run->gpu.use);
    put_number(object, "gpu_sampled", run->gpu.sampled);
    put_number(object, "gpu_memory", run->gpu.memory);
    put_number(object, "gpu_size", run->gpu.size);
    put_number(object, "gpu_idle", run->gpu.idle);

    json_object *list = json_put(object, "advice", json_object_new_array());
    for (const struct advice *one = advice.items; one < advice.items + advice.count; one++) {
        json_object *entry = json_put(list, NULL, json_object_new_object());

        json_put_text(entry, "kind", one->kind);
        json_put_text(entry, "found", one->found);
        json_put_text(entry, "next", one->next);
        put_number(entry, "gpus", one->gpus);
        put_number(entry, "gpumem", one->gpumem);
    }
    return object;
}

json_object *usage_print_json(const struct usage *usage)
{
    json_object *rest = json_object_new_object();
    double sums[HOURS_SUMS] = {0};

    json_stream_begin("runs");
    for (size_t i = 0; i < usage->count; i++)
        json_stream_item(json_of(usage, &usage->runs[i]), i == 0);
    sum_up(usage, sums);
    json_put_text(rest, "user", usage->user);
    gpu_hours_put(json_put(rest, "total", json_object_new_object()), sums);
    return rest;
}

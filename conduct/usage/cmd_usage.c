#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "conduct/log/log_walk.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"
#include "conduct/usage/usage_print.h"
#include "joblog/snapshot.h"

static const char help[] =
    "Usage: conduct usage [--user NAME] [--since WHEN] [--json] [--config FILE] [JOB]\n"
    "\n"
    "Shows how your recent jobs used their GPUs, and what to ask for next time. A job appears\n"
    "once it has ended. JOB is an id as squeue shows it: 12, 12_3 or 12+1.\n"
    "Exits with 0, with 1 if the log has no run of JOB, and with 2 if it cannot tell.\n"
    "\n"
    "  --user NAME     this person's runs instead of yours\n"
    "  --since WHEN    a date (2025-03-01) or a time ago (7d); without JOB, 30d by default\n"
    "  --json          one JSON object\n"
    "  --config FILE   settings to use instead of conduct.conf\n"
    "\n"
    "Examples:\n"
    "  conduct usage\n"
    "  conduct usage 4711\n";

struct search {
    struct log_walk walk;
    const char *user; /* or NULL for anyone */
    int64_t job;      /* or UNSET for all that had GPUs */
    int64_t task, component;

    struct usage_run *found;
    size_t count;
    struct text snapshot; /* the latest */
    time_t snapshot_time;
    struct arena arena;
};

static bool parse_job(const char *word, struct search *search)
{
    const char *const digits = "0123456789";
    const char *rest = word + strspn(word, digits);
    const bool has_part =
        (*rest == '_' || *rest == '+') && rest[1] && !rest[1 + strspn(rest + 1, digits)];

    search->job = strtoll(word, NULL, 10);
    if (has_part)
        *(*rest == '_' ? &search->task : &search->component) = strtoll(rest + 1, NULL, 10);
    return rest > word && (!*rest || has_part);
}

static bool is_wanted(const struct search *search, const struct log_entry *entry)
{
    const struct logged_run *run = &entry->run;

    if (!period_has(search->walk.period, entry->time) ||
        (search->user && strcmp(search->user, entry->user) != 0))
        return false;
    if (search->job == UNSET)
        return run->gpu_count > 0;
    if (search->task != UNSET)
        return run->family == search->job && run->array_task == search->task;
    if (search->component != UNSET)
        return run->family == search->job && run->array_task == UNSET && run->job_id != UNSET &&
               run->job_id - run->family == search->component;
    return run->job_id == search->job || run->family == search->job;
}

static void keep_run(struct search *search, const struct log_entry *entry)
{
    struct arena *arena = &search->arena;
    struct usage_run *item = arena_array(arena, 1, sizeof(*item));
    struct gpu_count *gpus = arena_array(arena, entry->run.gpu_type_count, sizeof(*gpus));

    if (arena->failed)
        return;
    *item = (struct usage_run){entry->run, entry->time, arena_string(arena, entry->user),
                               search->found};
    for (size_t i = 0; i < entry->run.gpu_type_count; i++)
        gpus[i] = (struct gpu_count){arena_string(arena, entry->run.gpus[i].type),
                                     entry->run.gpus[i].count};
    item->run.gpus = gpus;
    item->run.name = arena_string(arena, entry->run.name);
    item->run.partition = arena_string(arena, entry->run.partition);
    item->run.state = arena_string(arena, entry->run.state);
    item->run.gpu_type = arena_string(arena, entry->run.gpu_type);
    search->found = item;
    search->count++;
}

static bool visit(const struct log_entry *entry, void *data)
{
    struct search *search = data;

    if (entry->type == ENTRY_RUN && is_wanted(search, entry))
        keep_run(search, entry);
    if (entry->type == ENTRY_CLUSTER && entry->snapshot && entry->time >= search->snapshot_time) {
        text_reset(&search->snapshot);
        text_add(&search->snapshot, entry->snapshot);
        search->snapshot_time = entry->time;
    }
    return !search->arena.failed && !search->snapshot.failed;
}

static int latest_first(const void *first, const void *second)
{
    const struct usage_run *a = first, *b = second;

    if (a->end != b->end)
        return a->end < b->end ? 1 : -1;
    return (a->run.job_id < b->run.job_id) - (a->run.job_id > b->run.job_id);
}

static int show(struct search *search, struct gpu_sizes sizes, const struct arguments *arguments)
{
    struct usage_run *runs = arena_array(&search->arena, search->count, sizeof(*runs));
    size_t count = 0;

    if (!runs)
        return terminal_complain("out of memory");
    for (const struct usage_run *item = search->found; item; item = item->next)
        runs[count++] = *item;
    qsort(runs, count, sizeof(*runs), latest_first);

    struct cluster *cluster = snapshot_parse(text_string(&search->snapshot), sizes, NULL);
    const struct usage usage = {search->user, search->walk.period.since, runs, count, cluster};
    json_object *json = arguments->json ? usage_print_json(&usage) : NULL;

    if (!json && search->job == UNSET)
        usage_print_list(&usage);
    else if (!json)
        usage_print_runs(&usage);
    log_walk_print_end(&search->walk, json);
    cluster_destroy(cluster);
    if (count > 0 || search->job == UNSET)
        return STATUS_YES;
    terminal_complain("the log has no run of job %s%s. For one that has not ended, see `conduct "
                      "status`.",
                      text_excerpt(arguments->operands[0]).text,
                      search->user ? " for that user" : "");
    return STATUS_NO;
}

int usage_main(int argc, char **argv)
{
    struct search search = {.job = UNSET, .task = UNSET, .component = UNSET};
    const struct flag flags[] = {{"--user", .value = &search.user},
                                 {"--since", .value = &search.walk.since}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags), 1};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);

    if (arguments.operand_count > 0 && !parse_job(arguments.operands[0], &search))
        return terminal_complain("%s is not a job's id, such as 12, 12_3 or 12+1. For a person's "
                                 "jobs, use --user.",
                                 text_excerpt(arguments.operands[0]).text);
    if (search.job == UNSET && !search.walk.since)
        search.walk.since = "30d";
    if (search.job == UNSET && !search.user) {
        const struct passwd *caller = getpwuid(getuid());

        search.user = caller ? arena_string(&search.arena, caller->pw_name)
                             : arena_printf(&search.arena, "%u", (unsigned)getuid());
    }

    /* Mistakes in the settings are for `conduct doctor` to tell. */
    struct problem_list problems = {0};
    bool is_published;
    struct conduct_config *config = site_log_config(&arguments, &is_published, &problems);
    int status = STATUS_TROUBLE;

    problem_list_clear(&problems);
    if (config && log_walk_prepare(&search.walk, &(struct arguments){0}, config->state_dir) == 0 &&
        log_walk_run(&search.walk, READ_RUNS, visit, &search) == 0)
        status = show(&search, config->gpu_sizes, &arguments);
    if (is_published && status != STATUS_TROUBLE && !arguments.json)
        site_print_published_note();
    log_walk_free(&search.walk);
    text_free(&search.snapshot);
    arena_free(&search.arena);
    conduct_config_destroy(config);
    return status;
}

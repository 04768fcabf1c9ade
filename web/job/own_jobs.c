#include "web/job/own_jobs.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/deadline.h"
#include "web/base/json_fields.h"
#include "web/base/slurm_rows.h"
#include "web/base/tool_run.h"
#include "web/job/job_folder.h"

#define CACHE_MS 2000
#define FINAL_STATES                                                                               \
    "COMPLETED,FAILED,CANCELLED,TIMEOUT,OUT_OF_MEMORY,NODE_FAIL,PREEMPTED,DEADLINE,BOOT_FAIL"

static const struct slurm_column columns[] = {
    {"ArrayJobID", "id"},       {"JobID", "run_id"},
    {"ArrayTaskID", "task"},    {"State", "state"},
    {"Reason", "reason"},       {"SubmitTime", "submitted"},
    {"TimeUsed", "time_used"},  {"TimeLimit", "time_limit"},
    {"Partition", "partition"}, {"NodeList", "nodes"},
    {"exit_code", "exit_code"}, {"WorkDir", "work_dir"},
    {"STDOUT", "stdout"},       {"STDERR", "stderr"},
    {"Name", "name"},           {0},
};

/* What a record keeps of the job. */
static const char *const lasting[] = {"id",     "name",   "submitted", "work_dir",
                                      "stdout", "stderr", "is_array"};

/* The list is kept as text, since no two threads may share a json_object. */
static struct {
    pthread_mutex_t lock;
    struct deadline expires;
    struct text jobs, trouble;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static int64_t number_in(const json_object *row, const char *key)
{
    return strtoll(fields_string(row, key), NULL, 10);
}

/* "" if the job names no file. Each Slurm version says that differently, and 22.05 guesses one. */
static const char *pattern_in(const json_object *row, const char *key)
{
    const char *pattern = fields_string(row, key);
    struct text guess = {0};

    text_printf(&guess, "%s/slurm-%s.out", fields_string(row, "work_dir"),
                fields_string(row, "run_id"));
    if (slice_listed(slice_of(pattern), "(null),N/A") || strcmp(pattern, text_string(&guess)) == 0)
        pattern = "";
    text_free(&guess);
    return pattern;
}

static json_object *job_of_row(const json_object *row)
{
    static const char *const copied[] = {"name",       "work_dir",  "time_used",
                                         "time_limit", "partition", "nodes"};
    json_object *job = fields_new_object();

    for (size_t i = 0; i < COUNT_OF(copied); i++)
        fields_set_string(job, copied[i], fields_string(row, copied[i]));
    fields_set_integer(job, "id", number_in(row, "id"));
    fields_set_integer(job, "submitted", number_in(row, "submitted"));
    fields_set_string(job, "stdout", pattern_in(row, "stdout"));
    fields_set_string(job, "stderr", pattern_in(row, "stderr"));
    fields_set(job, "is_array", json_object_new_boolean(strcmp(fields_string(row, "task"), "N/A")));
    fields_set(job, "in_queue", json_object_new_boolean(true));
    fields_set(job, "tasks", fields_new_object());
    return job;
}

/* `jobs` has each job under its id, and a job's `tasks` has the state of each. */
static void add_row(json_object *jobs, const json_object *row)
{
    const char *state = fields_string(row, "state");
    const int64_t status = number_in(row, "exit_code");
    json_object *job = json_object_object_get(jobs, fields_string(row, "id"));

    if (!job)
        job = fields_set(jobs, fields_string(row, "id"), job_of_row(row));
    fields_set_string(json_object_object_get(job, "tasks"), fields_string(row, "task"), state);
    if (number_in(row, "submitted") < fields_integer(job, "submitted"))
        fields_set_integer(job, "submitted", number_in(row, "submitted"));
    if (strcmp(state, "PENDING") == 0 && !*fields_string(job, "reason"))
        fields_set_string(job, "reason", fields_string(row, "reason"));

    /* 22.05 prints the status as wait() gives it, and later versions print CODE:SIGNAL. */
    if (strcmp(state, "FAILED") == 0)
        fields_set_integer(job, "exit_code",
                           strchr(fields_string(row, "exit_code"), ':') ? status : status >> 8);
}

static json_object *ask_slurm(const struct web_account *account, struct text *trouble)
{
    struct text format = {0};
    json_object *jobs = fields_new_object();

    slurm_rows_format(columns, &format);

    struct tool_run run = {TOOL_WORDS("squeue", "--me", "--all", "--array", "--states=all",
                                      "--noheader", "--sort=t,i", text_string(&format)),
                           .variable = "SLURM_TIME_FORMAT=%s"};
    if (tool_run(&run, account) == 0) {
        json_object *rows = slurm_rows_parse(columns, text_string(&run.output));

        for (size_t i = 0; i < fields_length(rows); i++)
            add_row(jobs, json_object_array_get_idx(rows, i));
        json_object_put(rows);
    } else {
        text_add(trouble, run.errors.length > 0 ? text_string(&run.errors) : "squeue failed");
    }
    tool_run_free(&run);
    text_free(&format);
    return jobs;
}

/* Notes in the record what Slurm says of its job now. True if there was something new. */
static bool update_record(json_object *record, const json_object *job)
{
    json_object *tasks = json_object_object_get(job, "tasks");
    json_object *ended = fields_get(record, "ended", json_type_object);
    bool is_new = !ended;

    if (!ended) {
        ended = fields_set(record, "ended", fields_new_object());
        for (size_t i = 0; i < COUNT_OF(lasting); i++)
            fields_set(record, lasting[i],
                       json_object_get(json_object_object_get(job, lasting[i])));
        fields_set_integer(record, "runs", json_object_object_length(tasks));
    }
    json_object_object_foreach(tasks, task, value)
    {
        const char *state = json_object_get_string(value);
        const char *final = slice_listed(slice_of(state), FINAL_STATES) ? state : "";

        if (strcmp(fields_string(ended, task), final) != 0) {
            fields_set_string(ended, task, final);
            is_new = true;
        }
    }
    return is_new;
}

static void join_record(json_object *jobs, json_object *record, const struct web_account *account)
{
    const char *id = json_object_get_string(json_object_object_get(record, "id"));
    json_object *job = json_object_object_get(jobs, id);
    json_object *ended = fields_get(record, "ended", json_type_object);
    struct job_folder folder;

    /* Slurm gives an id again after its state is lost. The newer job has it. */
    const bool is_elsewhere =
        strcmp(fields_string(job, "work_dir"), fields_string(record, "work_dir")) != 0;
    if (job && (*fields_string(job, "key") || (ended && is_elsewhere)))
        return;
    if (!job) {
        job = fields_set(jobs, id, fields_new_object());
        for (size_t i = 0; i < COUNT_OF(lasting); i++)
            fields_set(job, lasting[i],
                       json_object_get(json_object_object_get(record, lasting[i])));
        fields_set(job, "tasks", fields_new_object());
    } else if (update_record(record, job) &&
               job_folder_of(account, fields_string(record, "key"), &folder)) {
        job_folder_save(&folder, record, NULL);
    }
    fields_set_string(job, "key", fields_string(record, "key"));
    fields_set_integer(job, "runs", fields_integer(record, "runs"));
    if (!ended)
        return;

    json_object *tasks = json_object_object_get(job, "tasks");
    json_object_object_foreach(ended, task, state)
    {
        if (!json_object_object_get(tasks, task) && json_object_get_string_len(state) > 0)
            fields_set(tasks, task, json_object_get(state));
    }
}

/* Replaces `tasks` and `runs` with `states`. */
static void count_states(json_object *job, const char *unseen_state)
{
    json_object *tasks = json_object_object_get(job, "tasks");
    json_object *states = fields_set(job, "states", fields_new_object());
    const int64_t runs = fields_integer(job, "runs") > 0 ? fields_integer(job, "runs") : 1;

    json_object_object_foreach(tasks, task, value)
    {
        const char *state = json_object_get_string(value);

        (void)task;
        fields_set_integer(states, state, fields_integer(states, state) + 1);
    }
    if (runs > json_object_object_length(tasks))
        fields_set_integer(states, unseen_state, runs - json_object_object_length(tasks));
    json_object_object_del(job, "tasks");
    json_object_object_del(job, "runs");
}

static int newer_first(const void *a, const void *b)
{
    const int64_t first = fields_integer(*(json_object *const *)a, "id");
    const int64_t second = fields_integer(*(json_object *const *)b, "id");

    return (first < second) - (first > second);
}

static void fill_cache(const struct web_account *account)
{
    text_reset(&cache.jobs);
    text_reset(&cache.trouble);

    /* Records first: a job that is submitted in between must not look forgotten. */
    json_object *records = job_folder_records(account);
    json_object *jobs = ask_slurm(account, &cache.trouble);
    json_object *list = fields_new_array();

    for (size_t i = 0; i < fields_length(records); i++)
        join_record(jobs, json_object_array_get_idx(records, i), account);
    json_object_object_foreach(jobs, id, job)
    {
        (void)id;
        count_states(job, cache.trouble.length > 0 ? "UNKNOWN" : "ENDED");
        fields_append(list, json_object_get(job));
    }
    json_object_array_sort(list, newer_first);
    text_add(&cache.jobs, fields_print(list));
    cache.expires = deadline_in(CACHE_MS);
    json_object_put(list);
    json_object_put(jobs);
    json_object_put(records);
}

json_object *own_jobs_list(const struct web_account *account, struct text *trouble)
{
    pthread_mutex_lock(&cache.lock);
    if (deadline_left_ms(cache.expires) == 0)
        fill_cache(account);

    json_object *list = json_tokener_parse(text_string(&cache.jobs));
    text_add(trouble, list ? text_string(&cache.trouble) : "out of memory");
    pthread_mutex_unlock(&cache.lock);
    return list ? list : fields_new_array();
}

json_object *own_jobs_find(const struct web_account *account, int64_t id, struct text *trouble)
{
    json_object *list = own_jobs_list(account, trouble);
    json_object *job = NULL;

    for (size_t i = 0; i < fields_length(list) && !job; i++)
        if (fields_integer(json_object_array_get_idx(list, i), "id") == id)
            job = json_object_get(json_object_array_get_idx(list, i));
    json_object_put(list);
    return job;
}

void own_jobs_refresh(void)
{
    pthread_mutex_lock(&cache.lock);
    cache.expires = deadline_in(0);
    pthread_mutex_unlock(&cache.lock);
}

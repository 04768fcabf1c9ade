#include "conduct/test/example_run.h"

#include <string.h>

#include "conduct/check/job_check.h"
#include "conduct/test/expectation.h"
#include "conduct/test/sample_cluster.h"
#include "job_submit/engine/message.h"
#include "job_submit/engine/policy_run.h"
#include "job_submit/engine/purity.h"
#include "job_submit/tags/tags.h"

#define DEFAULT_SCRIPT "#!/bin/sh\n./run\n"
#define DEFAULT_USER "user"
#define DEFAULT_HOST "login"
#define DEFAULT_ID 1000

/* Of the problems, only those in the example's own lines count. */
static struct rulebook *load_rules(struct example_run *run)
{
    const char *path = run->file->path;
    struct problem_list problems = {0};
    struct rulebook *rulebook =
        rulebook_create(settings_copy(run->example->settings), run->policy_dir, NULL, &problems);

    for (size_t i = 0; i < problems.count; i++)
        if (strncmp(problems.items[i].text, path, strlen(path)) == 0)
            problem_list_add(&run->problems, "%s", problems.items[i].text);
    if (!rulebook)
        problem_list_add(&run->problems, "out of memory");
    problem_list_clear(&problems);
    return rulebook;
}

/* Loads the rule's policy again, with the example's lists in place of the files. */
static void replace_lists(struct example_run *run, struct rulebook *rulebook, struct rule *rule)
{
    const struct conduct_config *config = rulebook->config;
    const struct sandbox_budget budget = {config->time_budget, config->memory_budget};
    struct policy *old = rule->policy;
    struct sources files = {0};
    struct problem problem = {"out of memory"};

    for (const struct source *file = old->sources.files; file; file = file->next) {
        const struct example_list *list = run->example->lists;

        while (list && strcmp(list->name, file->name) != 0)
            list = list->next;
        sources_add(&files, file->name, list ? slice_of(list->lines) : file->content);
    }
    for (const struct example_list *list = run->example->lists; list; list = list->next)
        if (!sources_is_list(list->name) || !sources_find(&old->sources, list->name))
            settings_report(run->example->settings, list->line, &run->problems,
                            "%s does not read %s with conduct.lines", old->id,
                            text_excerpt(list->name).text);

    struct policy *policy =
        files.arena.failed || problem_list_total(&run->problems) > 0
            ? NULL
            : policy_create(config->policy_dir, old->id, files.files, budget, &problem);
    if (policy) {
        if (rule_init(rule, policy, config, &run->problems) < 0)
            problem_list_add(&run->problems, "out of memory");
        policy_destroy(old);
    } else if (problem_list_total(&run->problems) == 0) {
        settings_report(run->example->settings, run->example->line, &run->problems, "%s",
                        problem.text);
    }
    sources_free(&files);
}

static int switch_off_other_rules(const struct example_run *run, struct rulebook *rulebook,
                                  struct problem *problem)
{
    const char *other_rules = run->example->other_rules;
    const char *loaded = NULL;
    struct slice rest = slice_of(other_rules);
    struct slice id;

    for (struct rule *rule = rulebook->rules; rule < rulebook->rules + rulebook->rule_count;
         rule++) {
        loaded = arena_join(&rulebook->arena, loaded, rule->policy->id);
        if (strcmp(rule->policy->id, run->file->rule) != 0 &&
            !slice_listed(slice_of(rule->policy->id), other_rules))
            rule->mode = MODE_OFF;
    }
    while (slice_next(&rest, ",", &id))
        if (!slice_listed(id, loaded))
            return problem_set(problem, "there is no rule %.*s to run with", (int)id.length,
                               id.start);
    return 0;
}

static void assign(const struct assignment *assignment, struct request *job)
{
    for (; assignment; assignment = assignment->next) {
        if (field_is_text(assignment->field))
            field_set_text(assignment->field, job, assignment->text);
        else
            field_set_number(assignment->field, job, assignment->number);
    }
}

/* What the controller would fill in. */
static void complete_job(const struct example *example, struct request_capture *capture)
{
    const char *user = example->user ? example->user : DEFAULT_USER;
    const char *groups = example->groups ? example->groups : user;
    const char *group = arena_slice(&capture->arena, (struct slice){groups, strcspn(groups, ",")});

    for (struct request *job = capture->components; job < capture->components + capture->count;
         job++) {
        job->uid = job->gid = DEFAULT_ID;
        job->user = user;
        job->group = group;
        job->groups = groups;
        job->alloc_node = DEFAULT_HOST;
        for (const struct reservation *each = example->reservations; each; each = each->next) {
            if (!slice_is(slice_of(each->name), job->reservation))
                continue;
            job->reserved_nodes = each->nodes;
            if (!job->partitions && (job->partitions = each->partition))
                job->default_partition = 1;
        }
        assign(example->given, job);
    }
}

static const char *script_of(const struct example *example, struct arena *arena)
{
    const char *script = text_string(&example->script);

    if (!*script)
        return DEFAULT_SCRIPT;
    return strncmp(script, "#!", 2) == 0 ? script : arena_printf(arena, "#!/bin/sh\n%s", script);
}

/* The last component, as the rules let it in, gets the example's edit, or runs with its samples. */
static void judge_later(struct example_run *run, struct rulebook *rulebook, struct eval_input input,
                        const struct job_check *check)
{
    const struct example *example = run->example;
    struct request before = check->verdicts[check->count - 1].job;
    struct verdict verdict;

    if (!check->accepted) {
        text_add(&run->message, text_string(&check->message));
        settings_report(example->settings, example->command_line, &run->problems,
                        "the job was refused, so there is none to %s",
                        example->samples ? "watch" : "edit");
        return;
    }
    before.id = DEFAULT_ID;
    before.array = before.role = before.card = before.avoided = NULL;
    before.gpu_quota = before.gpu_ceiling = before.card_nodes = before.immediate = UNSET;
    before.env = NULL;
    before.env_count = 0;
    before.env_edits = NULL;

    struct request job = before;
    assign(example->edit, &job);
    if (job.partitions != before.partitions)
        job.default_partition = 0;
    if (job.comment != before.comment)
        job.tags = tags_keep(before.comment, before.tags, &rulebook->arena);
    input.event = example->samples ? EVENT_WATCH : EVENT_UPDATE;
    input.stage = example->samples ? STAGE_STARTED : STAGE_EDIT;
    input.job = &job;
    input.before = example->samples ? NULL : &before;
    input.samples = example->samples;
    if (evaluate(rulebook, &input, &verdict) < 0) {
        problem_list_add(&run->problems, "out of memory");
    } else {
        expectation_compare(run->file, example, &verdict, 1, &run->problems);
        message_for_verdict(&verdict, rulebook->catalog, &run->message);
    }
    verdict_free(&verdict);
    if (problem_list_total(&run->problems) == 0)
        purity_check(rulebook, run->file->rule, &input, &run->impurity);
}

static void judge_example(struct example_run *run, struct rulebook *rulebook,
                          struct eval_input input)
{
    const struct example *example = run->example;
    struct request_capture capture = {0};
    struct job_check check = {0};
    struct problem problem;
    const struct command_line line = {.words = example->words,
                                      .env = example->env,
                                      .input = slice_of(script_of(example, &capture.arena)).start,
                                      .cluster = input.cluster};
    int result = request_capture_run(&capture, &line, &problem);

    complete_job(example, &capture);
    if (result == 0)
        result = job_check_run(&check, rulebook, input, &capture, &problem);
    if (result == 0 && (example->edit || example->samples))
        judge_later(run, rulebook, input, &check);
    else if (result == 0)
        expectation_compare(run->file, example, check.verdicts, check.count, &run->problems);
    else
        settings_report(example->settings, example->command_line, &run->problems, "%s",
                        problem.text);
    if (result < 0 || !(example->edit || example->samples))
        text_add(&run->message,
                 result == 0 ? text_string(&check.message) : slice_of(capture.said).start);

    /* Not after a failure, which may be a loop without end. */
    for (size_t i = 0; i < check.count && problem_list_total(&run->problems) == 0; i++) {
        input.job = &capture.components[i];
        if (purity_check(rulebook, run->file->rule, &input, &run->impurity) < 0)
            break;
    }
    job_check_free(&check);
    request_capture_free(&capture);
}

void example_run_start(struct example_run *run)
{
    const struct example *example = run->example;
    struct rulebook *rulebook = load_rules(run);
    struct problem problem;

    for (size_t i = 0; rulebook && example->lists && i < rulebook->rule_count; i++)
        if (strcmp(rulebook->rules[i].policy->id, run->file->rule) == 0)
            replace_lists(run, rulebook, &rulebook->rules[i]);
    if (rulebook && problem_list_total(&run->problems) == 0) {
        struct cluster *cluster =
            sample_cluster(run->snapshot, rulebook->config->gpu_sizes, &problem);
        struct sample_load load = {cluster, example->busy, example->reservations};
        struct eval_input input = {.cluster = cluster, .now = time(NULL)};

        /* A site's rewording must not fail the examples that came with a policy. */
        if (!settings_find(settings_section(example->settings, "conduct"), "language")) {
            catalog_destroy(rulebook->catalog);
            rulebook->catalog = NULL;
        }
        if (cluster && sample_live(&load, &input.live, &problem) == 0 &&
            switch_off_other_rules(run, rulebook, &problem) == 0)
            judge_example(run, rulebook, input);
        else
            settings_report(example->settings, example->line, &run->problems, "%s", problem.text);
        cluster_destroy(cluster);
    }
    rulebook_destroy(rulebook);
}

int example_run_try_plain_job(const struct rulebook *rulebook, const char *rule,
                              const char *snapshot, struct problem *problem)
{
    struct cluster *cluster = sample_cluster(snapshot, rulebook->config->gpu_sizes, problem);

    if (!cluster)
        return -1;

    const struct partition *partition = cluster_default_partition(cluster);
    struct request job = request_blank();
    const struct eval_input input = {.job = &job, .cluster = cluster, .now = time(NULL)};

    job.uid = job.gid = DEFAULT_ID;
    job.user = job.group = job.groups = DEFAULT_USER;
    job.name = "run";
    job.partitions = partition ? partition->name : NULL;
    job.batch = job.cpus = 1;
    job.time_limit = 10;
    job.mem_per_node = 1024;
    job.tres_per_node = "gres:gpu:1";
    job.script = DEFAULT_SCRIPT;

    const int result = purity_check(rulebook, rule, &input, problem);
    cluster_destroy(cluster);
    return result;
}

void example_run_free(struct example_run *run)
{
    problem_list_clear(&run->problems);
    text_free(&run->message);
}

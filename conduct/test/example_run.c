#include "conduct/test/example_run.h"

#include <string.h>

#include "conduct/check/job_check.h"
#include "conduct/test/expectation.h"
#include "conduct/test/sample_cluster.h"
#include "job_submit/engine/purity.h"

#define DEFAULT_SCRIPT "#!/bin/sh\n./run\n"
#define DEFAULT_USER "user"
#define DEFAULT_ID 1000

static void report(struct rehearsal *rehearsal, int line, const struct problem *problem)
{
    settings_report(rehearsal->example->settings, line, &rehearsal->problems, "%s", problem->text);
}

/*
 * Other policies' faults are theirs: of the problems, only those in the example's own lines count.
 */
static struct rulebook *load_rules(struct rehearsal *rehearsal)
{
    const char *path = rehearsal->file->path;
    struct problem_list problems = {0};
    struct rulebook *rulebook = rulebook_create(settings_copy(rehearsal->example->settings),
                                                rehearsal->policy_dir, NULL, &problems);

    for (size_t i = 0; i < problems.count; i++)
        if (strncmp(problems.items[i].text, path, strlen(path)) == 0)
            problem_list_add(&rehearsal->problems, "%s", problems.items[i].text);
    if (!rulebook)
        problem_list_add(&rehearsal->problems, "out of memory");
    problem_list_clear(&problems);
    return rulebook;
}

static int silence_other_rules(const struct rehearsal *rehearsal, struct rulebook *rulebook,
                               struct problem *problem)
{
    const char *companions = rehearsal->example->companions;
    const char *loaded = NULL;
    struct slice rest = slice_of(companions);
    struct slice id;

    for (struct rule *rule = rulebook->rules; rule < rulebook->rules + rulebook->rule_count;
         rule++) {
        loaded = arena_join(&rulebook->arena, loaded, rule->policy->id);
        if (strcmp(rule->policy->id, rehearsal->file->rule) != 0 &&
            !slice_listed(slice_of(rule->policy->id), companions))
            rule->mode = MODE_OFF;
    }
    while (slice_next(&rest, ",", &id))
        if (!slice_listed(id, loaded))
            return problem_set(problem, "there is no rule %.*s to run with", (int)id.length,
                               id.start);
    return 0;
}

/* A site's rewording must not fail the examples that came with a policy. */
static void speak_plain_english(const struct example *example, struct rulebook *rulebook)
{
    if (settings_find(settings_section(example->settings, "conduct"), "language"))
        return;
    catalog_destroy(rulebook->catalog);
    rulebook->catalog = NULL;
}

static void give_owner(const struct example *example, struct capture *capture)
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
    }
}

static const char *script_of(const struct example *example, struct arena *arena)
{
    const char *script = text_string(&example->script);

    if (!*script)
        return DEFAULT_SCRIPT;
    return strncmp(script, "#!", 2) == 0 ? script : arena_printf(arena, "#!/bin/sh\n%s", script);
}

static void play(struct rehearsal *rehearsal, struct rulebook *rulebook, struct inquiry inquiry)
{
    const struct example *example = rehearsal->example;
    struct capture capture = {0};
    struct hearing hearing = {0};
    struct problem problem;
    const struct command_line line = {.words = example->words,
                                      .env = example->env,
                                      .input = slice_of(script_of(example, &capture.arena)).start,
                                      .cluster = inquiry.cluster};
    int result = capture_run(&capture, &line, &problem);

    give_owner(example, &capture);
    if (result == 0)
        result = hearing_hold(&hearing, rulebook, inquiry, &capture, &problem);
    if (result == 0)
        expectation_compare(rehearsal->file, example, hearing.verdicts, hearing.count,
                            &rehearsal->problems);
    else
        report(rehearsal, example->command_line, &problem);
    text_add(&rehearsal->heard,
             result == 0 ? text_string(&hearing.message) : slice_of(capture.said).start);

    /* Not after a failure, which may be a loop without end. */
    for (size_t i = 0; i < hearing.count && problem_list_total(&rehearsal->problems) == 0; i++) {
        inquiry.job = &capture.components[i];
        if (purity_check(rulebook, rehearsal->file->rule, &inquiry, &rehearsal->impurity) < 0)
            break;
    }
    hearing_free(&hearing);
    capture_free(&capture);
}

static void play_on_cluster(struct rehearsal *rehearsal, struct rulebook *rulebook)
{
    struct problem problem;
    struct cluster *cluster =
        sample_cluster(rehearsal->snapshot, rulebook->config->gpu_sizes, &problem);
    struct sample_load load = {cluster, rehearsal->example->busy};
    struct inquiry inquiry = {.cluster = cluster, .now = time(NULL)};

    if (cluster && sample_live(&load, &inquiry.live, &problem) == 0 &&
        silence_other_rules(rehearsal, rulebook, &problem) == 0)
        play(rehearsal, rulebook, inquiry);
    else
        report(rehearsal, rehearsal->example->line, &problem);
    cluster_destroy(cluster);
}

void rehearsal_run(struct rehearsal *rehearsal)
{
    struct rulebook *rulebook = load_rules(rehearsal);

    if (rulebook && problem_list_total(&rehearsal->problems) == 0) {
        speak_plain_english(rehearsal->example, rulebook);
        play_on_cluster(rehearsal, rulebook);
    }
    rulebook_destroy(rulebook);
}

int rehearsal_try_plain_job(const struct rulebook *rulebook, const char *rule, const char *snapshot,
                            struct problem *problem)
{
    struct cluster *cluster = sample_cluster(snapshot, rulebook->config->gpu_sizes, problem);

    if (!cluster)
        return -1;

    const struct partition *partition = cluster_default_partition(cluster);
    struct request job = request_blank();
    const struct inquiry inquiry = {.job = &job, .cluster = cluster, .now = time(NULL)};

    job.uid = job.gid = DEFAULT_ID;
    job.user = job.group = job.groups = DEFAULT_USER;
    job.name = "run";
    job.partitions = partition ? partition->name : NULL;
    job.batch = job.cpus = 1;
    job.time_limit = 10;
    job.mem_per_node = 1024;
    job.tres_per_node = "gres:gpu:1";
    job.script = DEFAULT_SCRIPT;

    const int result = purity_check(rulebook, rule, &inquiry, problem);
    cluster_destroy(cluster);
    return result;
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    problem_list_clear(&rehearsal->problems);
    text_free(&rehearsal->heard);
}

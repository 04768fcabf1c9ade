#include <stdio.h>

#include "common/cli/terminal.h"
#include "conduct/doctor/diagnosis.h"
#include "conduct/site.h"
#include "conduct/slurm_conf/slurm_cluster.h"
#include "conduct/subcommands.h"

static const struct syntax syntax = {
    .help =
        "Usage: conduct doctor [--json] [--config FILE] [--policies DIR]\n"
        "\n"
        "Finds what would stop slurmctld from starting, or a rule from working, and gives each\n"
        "fix. It reads the files on disk, so run it on the controller before a restart.\n"
        "Exits with 0 if there is at most advice, 1 on any problem, and 2 if it cannot tell.\n"
        "\n"
        "  --json          print one JSON object\n"
        "  --config FILE   settings to use instead of conduct.conf\n"
        "  --policies DIR  policies to use instead of those in force\n"
        "\n"
        "Example:\n"
        "  conduct doctor && systemctl restart slurmctld\n",
    .takes = TAKES_CONFIG | TAKES_POLICIES | TAKES_JSON,
};

static const struct part {
    const char *topic;
    void (*examine)(struct exam *exam);
} parts[] = {
    {"plugin", exam_plugin},
    {"seats", exam_seats},
    {"scheduler", exam_scheduler},
    {"job-age", exam_job_age},
    {"gpu-memory", exam_gpu_memory},
    {"weights", exam_weights},
    {"debug-partition", exam_debug_partition},
    {"idle-partition", exam_idle_partitions},
    {"benchmark", exam_benchmark},
    {"grants", exam_grants},
    {"access", exam_access},
    {"notify", exam_notify},
    {"health-check", exam_health_check},
};

static const char *const severity_names[] = {"problem", "advice"};

static size_t count_problems(const struct exam *exam)
{
    size_t count = 0;

    for (const struct diagnosis *found = exam->diagnoses; found; found = found->next)
        count += found->severity == SEVERITY_PROBLEM;
    return count;
}

static void print_plain(const struct exam *exam)
{
    const size_t problems = count_problems(exam);

    for (const struct diagnosis *found = exam->diagnoses; found; found = found->next) {
        terminal_print(found->severity == SEVERITY_PROBLEM ? STYLE_BAD : STYLE_WARNING, "%s",
                       severity_names[found->severity]);
        printf(": %s\n", found->topic);
        terminal_paragraph("  ", found->text);
        printf("  Fix: %s\n\n", found->fix);
    }
    if (problems == 0)
        terminal_print(STYLE_GOOD, "No problems");
    else
        terminal_print(STYLE_BAD, "%zu problem%s", problems, problems == 1 ? "" : "s");
    printf(" with %s and its %zu rules.\n", exam->slurm_conf, exam->rulebook->rule_count);
}

static void print_json(const struct exam *exam)
{
    printf("{\"version\":1,\"healthy\":%s,\"findings\":[",
           count_problems(exam) == 0 ? "true" : "false");
    for (const struct diagnosis *found = exam->diagnoses; found; found = found->next) {
        terminal_json("{\"severity\":", severity_names[found->severity]);
        terminal_json(",\"topic\":", found->topic);
        terminal_json(",\"text\":", found->text);
        terminal_json(",\"fix\":", found->fix);
        fputs(found->next ? "}," : "}", stdout);
    }
    fputs("]}\n", stdout);
}

static int examine(struct exam *exam, const struct problem_list *load_problems, bool as_json)
{
    const char *fix = exam->rulebook->stale_count > 0
                          ? "mend it: until then the controller goes by stale rules"
                          : "mend it, and the controller loads it within two seconds";

    exam->topic = "rules";
    for (size_t i = 0; i < load_problems->count; i++)
        exam_find(exam, SEVERITY_PROBLEM, fix, "%s", load_problems->items[i].text);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        exam->topic = parts[i].topic;
        parts[i].examine(exam);
    }
    if (exam->arena.failed)
        return terminal_complain("out of memory");
    (as_json ? print_json : print_plain)(exam);
    return count_problems(exam) == 0 ? STATUS_YES : STATUS_NO;
}

int doctor_main(int argc, char **argv)
{
    const struct invocation invocation = invocation_parse(argc, argv, &syntax);
    struct problem_list load_problems = {0};
    struct rulebook *rulebook = site_rulebook(&invocation, &load_problems);
    struct slurm_file slurm = {0};
    struct cluster *cluster = NULL;
    struct problem problem;

    if (!rulebook)
        return STATUS_TROUBLE;
    if (slurm_file_read(&slurm, site_slurm_conf(), &problem) == 0)
        cluster = slurm_cluster_create(&slurm, rulebook->config->gpu_sizes, &problem);

    struct exam exam = {site_slurm_conf(), &slurm, cluster, rulebook, .now = time(NULL)};
    const int status = cluster ? examine(&exam, &load_problems, invocation.json)
                               : terminal_complain("%s", problem.text);

    arena_free(&exam.arena);
    cluster_destroy(cluster);
    slurm_file_free(&slurm);
    problem_list_clear(&load_problems);
    rulebook_destroy(rulebook);
    return status;
}

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/json_output.h"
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
        "On a login node it looks only at whether the rules there are the controller's.\n"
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

static const struct {
    const char *topic;
    void (*run)(struct doctor *doctor);
} checks[] = {
    {"plugin", check_plugin},
    {"seats", check_seats},
    {"repeated-key", check_repeated_keys},
    {"qos", check_qos},
    {"scheduler", check_scheduler},
    {"job-age", check_job_age},
    {"gpu-memory", check_gpu_memory},
    {"weights", check_weights},
    {"scope", check_scopes},
    {"debug-partition", check_debug_partition},
    {"idle-partition", check_idle_partitions},
    {"benchmark", check_benchmark},
    {"grants", check_grants},
    {"grants", check_grant_accounts},
    {"access", check_access},
    {"notify", check_notify},
    {"health-check", check_health_check},
    {"mode", check_mode},
    {"restart", check_restart},
};

static const char *const severity_names[] = {"problem", "advice"};

static size_t count_problems(const struct doctor *doctor)
{
    size_t count = 0;

    for (const struct diagnosis *found = doctor->diagnoses; found; found = found->next)
        count += found->severity == SEVERITY_PROBLEM;
    return count;
}

static void print_plain(const struct doctor *doctor)
{
    const size_t problems = count_problems(doctor);

    for (const struct diagnosis *found = doctor->diagnoses; found; found = found->next) {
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
    printf(" with %s and its %zu rules.\n",
           doctor->is_login_node ? "this login node" : doctor->slurm_conf,
           doctor->rulebook->rule_count);
}

static void print_json(const struct doctor *doctor)
{
    json_object *root = json_output_create();

    json_put(root, "healthy", json_object_new_boolean(count_problems(doctor) == 0));
    json_object *findings = json_put(root, "findings", json_object_new_array());
    for (const struct diagnosis *found = doctor->diagnoses; found; found = found->next) {
        json_object *item = json_put(findings, NULL, json_object_new_object());

        json_put_text(item, "severity", severity_names[found->severity]);
        json_put_text(item, "topic", found->topic);
        json_put_text(item, "text", found->text);
        json_put_text(item, "fix", found->fix);
    }
    json_output_print(root);
}

static const char *fix_for_rules(const struct doctor *doctor)
{
    if (doctor->goes_by_published)
        return "see that publish_dir is the controller's, and that it is mounted here";
    if (doctor->is_login_node)
        return "copy the controller's files again, or use publish_dir";
    if (doctor->rulebook->stale_count > 0)
        return "mend it: until then the controller goes by stale rules";
    if (access(doctor->rulebook->config->policy_dir, F_OK) != 0)
        return "copy share/slurm-conduct/shipped/conduct.d there, or set policy_dir";
    return "mend it, and the controller loads it within two seconds";
}

static int run_checks(struct doctor *doctor, const struct problem_list *load_problems, bool as_json)
{
    const char *fix = fix_for_rules(doctor);

    doctor->topic = "rules";
    for (size_t i = 0; i < load_problems->count; i++)
        doctor_report(doctor, SEVERITY_PROBLEM, fix, "%s", load_problems->items[i].text);
    for (size_t i = 0; i < COUNT_OF(checks) && !doctor->is_login_node; i++) {
        doctor->topic = checks[i].topic;
        checks[i].run(doctor);
    }
    doctor->topic = "published";
    check_published(doctor);
    if (doctor->arena.failed)
        return terminal_complain("out of memory");
    (as_json ? print_json : print_plain)(doctor);
    return count_problems(doctor) == 0 ? STATUS_YES : STATUS_NO;
}

/* Whether slurm.conf names controllers, and this machine is none of them. */
static bool is_other_host(const struct slurm_file *slurm)
{
    char host[256] = "";
    bool has_any = false;

    gethostname(host, sizeof(host) - 1);
    for (const struct slurm_pair *pair = slurm->settings; pair; pair = pair->earlier) {
        const struct slice name = {pair->value, strcspn(pair->value, ".(")};

        if (!slurm_has_word("SlurmctldHost,ControlMachine,BackupController", pair->key))
            continue;
        if (slice_is(name, "localhost") || strchr(pair->value, ',') ||
            slice_equals(name, (struct slice){host, strcspn(host, ".")}))
            return false;
        has_any = true;
    }
    return has_any;
}

/* Reads slurm.conf, unless this is plainly a login node. The caller frees `cluster`. */
static int look_around(struct doctor *doctor, struct slurm_file *slurm, struct cluster **cluster,
                       struct problem *problem)
{
    const struct conduct_config *config = doctor->rulebook->config;

    if ((doctor->is_login_node = site_is_login_node(config)))
        return 0;
    if (slurm_file_read(slurm, doctor->slurm_conf, problem) < 0)
        return (doctor->is_login_node =
                    site_has_only_publish_dir(config) && access(doctor->slurm_conf, F_OK) != 0)
                   ? 0
                   : -1;
    doctor->slurm = slurm;
    doctor->cluster = *cluster = slurm_cluster_create(slurm, config->gpu_sizes, problem);
    doctor->is_login_node = is_other_host(slurm) && !doctor_plugin_path(doctor);
    return *cluster ? 0 : -1;
}

int doctor_main(int argc, char **argv)
{
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem_list load_problems = {0};
    struct rulebook *rulebook = site_own_rulebook(&arguments, &load_problems);
    struct slurm_file slurm = {0};
    struct cluster *cluster = NULL;
    struct problem problem;

    if (!rulebook)
        return STATUS_TROUBLE;

    struct doctor doctor = {.slurm_conf = site_slurm_conf(),
                            .rulebook = rulebook,
                            .now = time(NULL),
                            .is_candidate = arguments.config || arguments.policies};
    int status = look_around(&doctor, &slurm, &cluster, &problem) < 0
                     ? terminal_complain("%s", problem.text)
                     : STATUS_YES;

    doctor.goes_by_published = doctor.is_login_node && site_has_only_publish_dir(rulebook->config);
    if (doctor.goes_by_published) {
        problem_list_clear(&load_problems);
        rulebook_destroy(rulebook);
        doctor.rulebook = rulebook = site_rulebook(&arguments, &load_problems);
    }
    if (status == STATUS_YES)
        status = rulebook ? run_checks(&doctor, &load_problems, arguments.json) : STATUS_TROUBLE;
    arena_free(&doctor.arena);
    cluster_destroy(cluster);
    slurm_file_free(&slurm);
    problem_list_clear(&load_problems);
    rulebook_destroy(rulebook);
    return status;
}

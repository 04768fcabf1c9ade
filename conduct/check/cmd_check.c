#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "conduct/check/check_print.h"
#include "conduct/check/slurm_refusal.h"
#include "conduct/client/cluster_query.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"
#include "job_submit/model/name_cache.h"
#include "joblog/snapshot.h"

static const char help[] =
    "Usage: conduct check [OPTION...] [SBATCH OPTION...] [SCRIPT [ARGUMENT...]]\n"
    "\n"
    "Shows what the rules would do with a job, and submits nothing. sbatch itself reads the\n"
    "options, the SBATCH_ variables and the script, which is stdin if none is named.\n"
    "Exits with 0 if the job would be accepted, 1 if the rules or Slurm itself would refuse it,\n"
    "and 2 if it cannot tell.\n"
    "\n"
    "These options come first:\n"
    "  --config FILE    settings to use instead of conduct.conf\n"
    "  --policies DIR   policies to use instead of those in force\n"
    "  --snapshot FILE  a cluster saved by `conduct snapshot`, instead of the controller's\n"
    "  --json           print one JSON object\n"
    "\n"
    "Examples:\n"
    "  conduct check train.sh\n"
    "  conduct check --policies ./candidate --gpus=4 --time=60 --mem=8G --wrap=true\n";

struct check {
    const struct arguments *arguments;
    struct rulebook *rulebook;
    struct cluster_query *query; /* NULL with a snapshot */
    struct eval_input input;
    struct request_capture capture;
};

static int capture_job(struct check *check, struct problem *problem)
{
    const size_t count = check->arguments->operand_count;
    const char **words = arena_array(&check->capture.arena, count + 2, sizeof(*words));
    const char *slurm_conf = site_slurm_conf();

    if (!words)
        return problem_set(problem, "out of memory");
    words[0] = "sbatch";
    memcpy(words + 1, check->arguments->operands, count * sizeof(*words));

    const struct command_line line = {.words = words,
                                      .env = (const char *const *)environ,
                                      .slurm_conf =
                                          access(slurm_conf, R_OK) == 0 ? slurm_conf : NULL,
                                      .cluster = check->input.cluster};
    return request_capture_run(&check->capture, &line, problem);
}

static int fill_in_names(struct check *check, struct problem *problem)
{
    struct request_capture *capture = &check->capture;
    struct name_cache *name_cache = name_cache_create(problem);
    int result = name_cache ? 0 : -1;

    for (size_t i = 0; i < capture->count && result == 0; i++) {
        if (!name_cache_fill_within(name_cache, &capture->components[i], MINUTE * 1000,
                                    &capture->arena))
            result = problem_set(problem, "the name service does not say who you are");
        else if (check->query)
            result = cluster_query_complete(check->query, &capture->components[i], &capture->arena,
                                            problem);
    }
    name_cache_destroy(name_cache);
    return result;
}

/* Slurm looks at a job only after the rules have accepted all of it. */
static int ask_slurm(const struct check *check, const struct admission *admission,
                     struct job_check *job_check, struct problem *problem)
{
    for (size_t i = 0; i < job_check->count && job_check->accepted; i++) {
        struct verdict *verdict = &job_check->verdicts[i];

        slurm_refusal_add(verdict, check->input.cluster, admission);
        if (verdict->arena.failed)
            return problem_set(problem, "out of memory");
        job_check->accepted = verdict->accepted;
    }
    return 0;
}

static int judge_job(struct check *check)
{
    struct job_check job_check = {0};
    struct problem problem;
    int result = capture_job(check, &problem);

    fputs(slice_of(check->capture.said).start, stderr);
    for (char **word = check->arguments->operands; result < 0 && *word; word++) {
        const struct slice name = {*word, strcspn(*word, "=")};

        if (slice_listed(name, "--config,--policies,--snapshot,--json"))
            terminal_complain("if %.*s is meant for conduct, put it first", (int)name.length,
                              *word);
    }
    if (result == 0)
        result = fill_in_names(check, &problem);
    check->input.now = time(NULL);
    if (result == 0)
        result =
            job_check_run(&job_check, check->rulebook, check->input, &check->capture, &problem);

    const struct admission admission =
        check->query ? cluster_query_admission(check->query) : (struct admission){0};
    if (result == 0)
        result = ask_slurm(check, &admission, &job_check, &problem);
    if (result == 0 && check->arguments->json)
        check_print_json(&job_check);
    else if (result == 0)
        check_print(&job_check, check->rulebook, admission.other_plugins);

    const int status = result < 0           ? terminal_complain("%s", problem.text)
                       : job_check.accepted ? STATUS_YES
                                            : STATUS_NO;
    job_check_free(&job_check);
    request_capture_free(&check->capture);
    return status;
}

static int judge_on_cluster(struct check *check, const char *snapshot)
{
    const struct gpu_sizes sizes = check->rulebook->config->gpu_sizes;
    struct cluster *saved = NULL;
    struct problem problem;

    if (snapshot) {
        if (!(check->input.cluster = saved = snapshot_load(snapshot, sizes, &problem)))
            return terminal_complain("%s", problem.text);
    } else {
        check->query = cluster_query_create(site_slurm_conf(), sizes, STATUS_TROUBLE, &problem);
        if (!check->query)
            return terminal_complain("%s. With --snapshot FILE, no controller is needed.",
                                     problem.text);
        check->input.cluster = cluster_query_cluster(check->query);
        check->input.live = live_client(check->query);
    }
    const int status = judge_job(check);
    cluster_destroy(saved);
    if (check->query)
        cluster_query_destroy(check->query);
    return status;
}

int check_main(int argc, char **argv)
{
    const char *snapshot = NULL;
    const struct flag flags[] = {{"--snapshot", .value = &snapshot}};
    const struct syntax syntax = {
        help, TAKES_CONFIG | TAKES_POLICIES | TAKES_JSON | TAKES_FOREIGN_OPTIONS, flags,
        COUNT_OF(flags), SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem_list problems = {0};

    if (arguments.operand_count == 0 && isatty(STDIN_FILENO))
        return terminal_complain("name a job script, or give --wrap. See `conduct check --help`.");

    struct check check = {.arguments = &arguments,
                          .rulebook = site_rulebook(&arguments, &problems)};
    int status = STATUS_TROUBLE;

    site_complain(&problems);
    if (check.rulebook)
        status = judge_on_cluster(&check, snapshot);

    /* The controller may still hold a last good version of what does not load here. */
    if (status != STATUS_TROUBLE && problem_list_total(&problems) > 0)
        status = terminal_complain(
            "the settings or policies have mistakes, so this verdict may be wrong");
    problem_list_clear(&problems);
    rulebook_destroy(check.rulebook);
    return status;
}

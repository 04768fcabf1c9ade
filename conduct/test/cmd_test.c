#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"
#include "conduct/test/example_run.h"
#include "conduct/test/sample_cluster.h"

#define SUFFIX ".examples"

static const char help[] =
    "Usage: conduct test [--config FILE] [--policies DIR] [--snapshot FILE] [RULE...]\n"
    "\n"
    "Runs the examples in RULE.examples, beside each policy. Needs sbatch, but no cluster.\n"
    "A policy that says `pure = true` also fails if it keeps anything between jobs.\n"
    "Exits with 0 if all pass, 1 if any fails, and 2 on bad usage.\n"
    "\n"
    "  --policies DIR   the folder to test, instead of the one in force\n"
    "  --config FILE    settings to take that folder's name from, instead of conduct.conf\n"
    "  --snapshot FILE  a cluster saved by `conduct snapshot`, instead of the sample cluster\n"
    "\n"
    "An example has a title at the margin, and indented lines:\n"
    "\n"
    "  Four GPUs are too many\n"
    "      given max = 3                   a setting; or: given [SECTION] KEY = VALUE\n"
    "      user ana vision                 the owner and groups; also: with RULE..., busy NODES\n"
    "      sbatch --nodes=2 --gres=gpu:2   the job\n"
    "      | python train.py               its script\n"
    "      edit job.time_limit = 2h        optional: a later edit, which the next lines are about\n"
    "      refused: asks for 4 GPUs        or: accepted, warned, told, waived, audited\n"
    "      job.gpus = 4                    the job after the rewrites; or: unchanged\n"
    "\n"
    "An example may also have:\n"
    "\n"
    "      given job.alloc_node = login2   a field that no option sets\n"
    "      line projects.txt = climate     a line for conduct.lines, in place of the file's own\n"
    "      sample use=0 memory=2G idle=1h  a card of the running job, for a watch; or: unknown\n"
    "      reservation NAME start=1h end=3h partition=P nodes=N users=U accounts=A maintenance\n";

struct run {
    const char *policy_dir, *snapshot;
    size_t passed, failed;
    struct arena arena;
};

static void print_failure(const char *rule, const char *title, const struct problem_list *problems)
{
    terminal_print(STYLE_BAD, "FAIL");
    printf("  %s%s%s\n", rule, *rule && *title ? ": " : "", title);
    for (size_t i = 0; i < problems->count; i++)
        terminal_indented("      ", problems->items[i].text);
}

static void fail(struct run *run, const char *rule, const char *title,
                 struct problem_list *problems)
{
    print_failure(rule, title, problems);
    run->failed += problem_list_total(problems);
    problem_list_clear(problems);
}

static void run_example(struct run *run, const struct example_file *file,
                        const struct example *example, struct problem_list *impurity)
{
    struct example_run example_run = {
        .file = file, .example = example, .policy_dir = run->policy_dir, .snapshot = run->snapshot};

    example_run_start(&example_run);
    if (problem_list_total(&example_run.problems) == 0) {
        run->passed++;
    } else {
        run->failed++;
        print_failure(file->rule, example->title, &example_run.problems);
        terminal_indented("      | ", text_string(&example_run.message));
    }
    if (*example_run.impurity.text && problem_list_total(impurity) == 0)
        problem_list_add(impurity, "%s", example_run.impurity.text);
    example_run_free(&example_run);
}

static void run_rule(struct run *run, const struct rulebook *rulebook, const char *rule)
{
    const char *path = arena_printf(&run->arena, "%s/%s" SUFFIX, run->policy_dir, rule);
    const struct run before = *run;
    struct example_file file = {0};
    struct problem_list mistakes = {0}, impurity = {0};
    struct problem problem;

    if (path && access(path, F_OK) == 0)
        example_file_read(&file, path, rule, &mistakes);
    if (problem_list_total(&mistakes) > 0)
        fail(run, rule, "its examples have mistakes", &mistakes);
    for (const struct example *example = file.examples; example; example = example->next)
        if (!example->broken)
            run_example(run, &file, example, &impurity);
    if (!file.examples && example_run_try_plain_job(rulebook, rule, run->snapshot, &problem) < 0)
        problem_list_add(&impurity, "%s", problem.text);
    if (problem_list_total(&impurity) > 0)
        fail(run, rule, "it is marked pure, but is not", &impurity);

    const size_t passed = run->passed - before.passed;
    if (run->failed == before.failed && passed == 0) {
        terminal_print(STYLE_WARNING, "none");
        printf("  %s: write its examples in %s\n", rule, path);
    } else if (run->failed == before.failed) {
        terminal_print(STYLE_GOOD, "ok");
        printf("    %s: %zu example%s\n", rule, passed, passed == 1 ? "" : "s");
    }
    example_file_free(&file);
}

/* Examples whose policy was renamed would otherwise just stop running. */
static void find_examples_without_policy(struct run *run, struct problem_list *problems)
{
    const char *pattern = arena_printf(&run->arena, "%s/*" SUFFIX, run->policy_dir);
    glob_t found = {0};

    if (pattern)
        glob(pattern, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        const char *policy =
            arena_printf(&run->arena, "%.*s.lua", (int)(strlen(path) - strlen(SUFFIX)), path);

        if (policy && access(policy, F_OK) != 0)
            problem_list_add(problems, "%s: there is no %s", path, policy);
    }
    globfree(&found);
}

static int run_all(struct run *run, const struct rulebook *rulebook, char **wanted,
                   struct problem_list *problems)
{
    for (char **id = wanted; *id && problem_list_total(problems) == 0; id++)
        if (!rulebook_rule(rulebook, *id))
            return site_complain_of_rule(rulebook, *id);
    if (!*wanted)
        find_examples_without_policy(run, problems);
    if (problem_list_total(problems) > 0)
        fail(run, "", "the folder does not load whole", problems);

    for (size_t i = 0; i < rulebook->rule_count; i++) {
        const struct rule *rule = &rulebook->rules[i];
        bool is_wanted = !*wanted;

        for (char **id = wanted; *id; id++)
            is_wanted = is_wanted || rulebook_rule(rulebook, *id) == rule;
        if (is_wanted)
            run_rule(run, rulebook, rule->policy->id);
    }
    terminal_print(run->failed ? STYLE_BAD : STYLE_GOOD, "%zu passed, %zu failed", run->passed,
                   run->failed);
    putchar('\n');
    return run->failed > 0 || run->arena.failed ? STATUS_NO : STATUS_YES;
}

int test_main(int argc, char **argv)
{
    struct run run = {0};
    const struct flag flags[] = {{"--snapshot", .value = &run.snapshot}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_POLICIES, flags, COUNT_OF(flags),
                                  SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem_list problems = {0};
    struct problem problem;
    struct cluster *cluster = sample_cluster(run.snapshot, (struct gpu_sizes){0}, &problem);

    if (!cluster)
        return terminal_complain("%s", problem.text);
    cluster_destroy(cluster);

    /* The site's settings only say where the policies are: examples run with the defaults. */
    struct rulebook *site = site_rulebook(&arguments, &problems);
    problem_list_clear(&problems);
    if (!site)
        return STATUS_TROUBLE;
    run.policy_dir = site->config->policy_dir;

    struct rulebook *rulebook =
        rulebook_create(settings_create("defaults"), run.policy_dir, NULL, &problems);
    const int status = rulebook ? run_all(&run, rulebook, arguments.operands, &problems)
                                : terminal_complain("out of memory");
    rulebook_destroy(rulebook);
    rulebook_destroy(site);
    problem_list_clear(&problems);
    arena_free(&run.arena);
    return status;
}

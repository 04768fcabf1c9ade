#include "sweep/commands/run_options.h"

#include <stdio.h>
#include <string.h>

#include "common/cli/arguments.h"
#include "common/units.h"
#include "sweep/base/must.h"

static const char run_help[] =
    "Usage: conduct sweep run --name NAME [OPTION...] [SBATCH OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "\n"
    "Times a program at each count, on whole nodes, and writes the samples, the plots and a "
    "report\n"
    "into the new folder NAME. {count} in an argument stands for the count.\n"
    "\n"
    "  --name NAME          the new folder\n"
    "  --mode MODE          what is counted: the threads of openmp (the default) or of offload,\n"
    "                       which adds a GPU; or the ranks of mpi\n"
    "  --counts LIST        default: \"1 2 4 8\"\n"
    "  --samples N          runs of each count (10)\n"
    "  --batch N            samples of each count in one job (5)\n"
    "  --warmup N           untimed runs of each count, at the start of each job (0)\n"
    "  --local              run here and now, without Slurm\n"
    "  --wait               show the progress, then the report\n"
    "  --copy FILE          run among copies on the node's scratch disk; may be repeated\n"
    "  --metric NAME=REGEX  take a figure from the output, by the regex's first (group); may be\n"
    "                       repeated. One called seconds or time replaces the measured time\n"
    "  --header NAMES       take figures from a row that the program prints, such as \"N,Time\"\n"
    "  --mail ADDRESS       send the report when the sweep ends\n"
    "  --mpi TYPE           srun's --mpi, or with --local the mpiexec (default: what works)\n"
    "\n"
    "Examples:\n"
    "  conduct sweep run --name scaling --counts \"1 2 4 8 16\" --wait -- ./heat 4000\n"
    "  conduct sweep run --name strong --mode mpi --counts \"8 16 32\" --nodes=2 -t 60 -- ./ring\n";

static const char resume_help[] =
    "Usage: conduct sweep resume NAME [--wait] [SBATCH OPTION...]\n"
    "\n"
    "Takes the samples that are missing after a failure, a time-out or a cancellation. sbatch\n"
    "options, such as a longer --time, count for these jobs only.\n"
    "\n"
    "  --wait  show the progress, then the report; also of a sweep that is still running\n";

/* Has one of `given`, `string`, `number` and `list`. */
struct option {
    const char *name;
    bool *given;
    const char **string;
    int *number;
    int least;
    struct string_list *list;
};

struct parser {
    char **rest;
    const char *help;
    const struct option *options;
    size_t option_count;
    struct string_list *sbatch_options;
    const char **operand; /* where a first word that is no option goes, or NULL */
};

static int store(const struct option *option, const char *value, struct problem *problem)
{
    int64_t number;

    if (!value || !*value || strncmp(value, "--", 2) == 0)
        return problem_set(problem, "%s needs a value", option->name);
    if (option->list)
        string_list_add(option->list, value);
    if (option->string)
        *option->string = value;
    if (option->number) {
        if (units_parse_integer(value, &number, NULL) < 0 || number < option->least ||
            number > PLAN_MOST_SAMPLES)
            return problem_set(problem, "%s takes a whole number from %d to %d, not %s",
                               option->name, option->least, PLAN_MOST_SAMPLES,
                               text_excerpt(value).text);
        *option->number = (int)number;
    }
    return 0;
}

static const struct option *find_option(const struct parser *parser, const char *word)
{
    const size_t length = strcspn(word, "=");

    for (size_t i = 0; i < parser->option_count; i++)
        if (strncmp(parser->options[i].name, word, length) == 0 && !parser->options[i].name[length])
            return &parser->options[i];
    return NULL;
}

static int take_option(struct parser *parser, const struct option *option, const char *word,
                       struct problem *problem)
{
    const char *value = strchr(word, '=');

    if (!option->given)
        return store(option, value ? value + 1 : *parser->rest ? *parser->rest++ : NULL, problem);
    *option->given = true;
    return value ? problem_set(problem, "%s takes no value", option->name) : 0;
}

/* Reads up to the end or to "--". A word after one of sbatch's options may be its value. */
static int parse(struct parser *parser, struct problem *problem)
{
    bool value_may_follow = false;

    while (*parser->rest && strcmp(*parser->rest, "--") != 0) {
        const char *word = *parser->rest++;
        const struct option *option = find_option(parser, word);

        if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            fputs(parser->help, stdout);
            exit(terminal_finish(STATUS_YES));
        }
        if (option && take_option(parser, option, word, problem) < 0)
            return -1;
        if (!option && (*word == '-' || value_may_follow))
            string_list_add(parser->sbatch_options, word);
        else if (!option && parser->operand && !*parser->operand)
            *parser->operand = word;
        else if (!option)
            return problem_set(
                problem, "%s is one word too many.%s", text_excerpt(word).text,
                parser->operand ? "" : " Put -- before the program, and a list in quotes");
        value_may_follow =
            !option && *word == '-' && (word[1] == '-' ? !strchr(word, '=') : strlen(word) == 2);
    }
    return 0;
}

/* The length of the path without its final slashes. */
static size_t bare_length(const char *path)
{
    size_t length = strlen(path);

    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

static int check_choices(struct plan *plan, struct problem *problem)
{
    if (!plan->name)
        return problem_set(problem, "give the sweep a --name, which will be its folder");
    if (plan->command.count == 0)
        return problem_set(problem, "name the program after --, as in: -- ./heat 4000");
    if (plan->mpi && plan->mode != SWEEP_MPI)
        return problem_set(problem, "--mpi goes with --mode mpi");
    if (!plan->local && plan_batch_total(plan) > PLAN_MOST_BATCHES)
        return problem_set(problem, "that would be %d jobs, and the most is %d. Raise --batch",
                           plan_batch_total(plan), PLAN_MOST_BATCHES);
    plan->name =
        must(arena_slice(&plan->arena, (struct slice){plan->name, bare_length(plan->name)}));
    for (size_t i = 0; i < plan->copies.count; i++)
        plan->copies.items[i][bare_length(plan->copies.items[i])] = '\0';
    return 0;
}

int run_options_parse(char **argv, struct plan *plan, bool *wait, struct problem *problem)
{
    const char *mode = "openmp";
    const char *counts = "1 2 4 8";
    const struct option table[] = {
        {"--name", .string = &plan->name},
        {"--mode", .string = &mode},
        {"--counts", .string = &counts},
        {"--samples", .number = &plan->samples, .least = 1},
        {"--batch", .number = &plan->batch, .least = 1},
        {"--warmup", .number = &plan->warmup},
        {"--local", .given = &plan->local},
        {"--wait", .given = wait},
        {"--copy", .list = &plan->copies},
        {"--metric", .list = &plan->metrics},
        {"--header", .string = &plan->header},
        {"--mail", .string = &plan->mail},
        {"--mpi", .string = &plan->mpi},
    };
    struct parser parser = {argv + 1, run_help, table, COUNT_OF(table), &plan->sbatch_options,
                            NULL};

    plan->samples = 10;
    plan->batch = 5;
    if (parse(&parser, problem) < 0 || plan_set_mode(plan, mode, problem) < 0 ||
        count_set_parse(&plan->counts, counts, problem) < 0)
        return -1;
    if (*parser.rest)
        string_list_extend(&plan->command, parser.rest + 1);
    return check_choices(plan, problem);
}

int resume_options_parse(char **argv, const char **folder, struct string_list *sbatch_options,
                         bool *wait, struct problem *problem)
{
    const struct option table[] = {{"--wait", .given = wait}};
    struct parser parser = {argv + 1, resume_help, table, COUNT_OF(table), sbatch_options, folder};

    if (parse(&parser, problem) < 0)
        return -1;
    if (*parser.rest)
        return problem_set(problem, "a resumed sweep keeps its program, so it takes no --");
    return *folder ? 0 : problem_set(problem, "name the sweep to resume, before any option");
}

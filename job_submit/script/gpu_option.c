#include "job_submit/script/gpu_option.h"

#include <string.h>

#include "job_submit/script/launch.h"

#define PER_NODE "--gpus-per-n" /* Slurm takes any abbreviation that is clear */
#define HEADER_MOST (64 * KIB)

static bool mentions(struct slice text, const char *word)
{
    return memmem(text.start, text.length, word, strlen(word));
}

/* sbatch reads directives up to the first command. */
static bool is_in_header(const char *script)
{
    struct slice rest = {script, strnlen(script, HEADER_MOST)};

    for (struct slice line; slice_next(&rest, "\n", &line) && *line.start == '#';)
        if (slice_skip(&line, "#SBATCH") && mentions(line, PER_NODE))
            return true;
    return false;
}

bool gpu_option_is_per_node(const struct request *job)
{
    const struct slice command = launch_command(job);
    struct slice options = slice_of(job->command_line);

    if (command.length > 0 && command.start > options.start &&
        command.start < options.start + options.length)
        options.length = (size_t)(command.start - options.start);
    if (mentions(options, PER_NODE))
        return true;
    return !mentions(options, "--gres=gpu") && (request_getenv(job, "SBATCH_GPUS_PER_NODE") ||
                                                (job->script && is_in_header(job->script)));
}

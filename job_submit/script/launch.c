#include "job_submit/script/launch.h"

#include <string.h>

#define MOST_OPTIONS 200

/* The options of srun and salloc whose value, if they have one, is never the next word. */
static const char lone_options[] =
    "-E,-H,-I,-K,-O,-Q,-X,-Z,-k,-l,-s,-u,-v,--bell,--contiguous,--exact,--exclusive,--get-user-env,"
    "--hold,--immediate,--kill-command,--kill-on-bad-exit,--label,--multi-prog,--nice,--no-bell,"
    "--no-kill,--no-shell,--overcommit,--overlap,--oversubscribe,--preserve-env,--propagate,--pty,"
    "--quiet,--reboot,--spread-job,--unbuffered,--use-min-nodes,--verbose,--x11";

static bool takes_next_word(struct slice option)
{
    const bool is_long = option.length > 2 && option.start[1] == '-';

    return (is_long ? !memchr(option.start, '=', option.length) : option.length == 2) &&
           !slice_listed(option, lone_options);
}

/* Passes over a value. One with blanks in it can be known only if it is the comment or the name. */
static void skip_value(const struct request *job, struct slice *rest)
{
    const char *const spaced[] = {job->comment, job->name};
    struct slice word;

    for (size_t i = 0; i < COUNT_OF(spaced); i++)
        if (spaced[i] && strchr(spaced[i], ' ') && slice_skip(rest, spaced[i]))
            return;
    slice_next(rest, " ", &word);
}

static struct slice from(struct slice line, const char *start)
{
    return (struct slice){start, line.length - (size_t)(start - line.start)};
}

/* A newer salloc with no command gives the user's login shell as its program. */
static const char *typed_program(const struct request *job)
{
    if (!job->program || !job->command_line)
        return job->program;

    const char *slash = strrchr(job->program, '/');
    return strstr(job->command_line, slash ? slash + 1 : job->program) ? job->program : NULL;
}

struct slice launch_command(const struct request *job)
{
    const struct slice line = slice_of(job->batch == 1 ? NULL : job->command_line);
    struct slice rest = line;
    struct slice word;

    slice_next(&rest, " ", &word);
    for (int i = 0; i < MOST_OPTIONS && slice_next(&rest, " ", &word); i++) {
        const char *equals = memchr(word.start, '=', word.length);

        if (*word.start != '-' && !slice_is(word, ":"))
            return from(line, word.start);
        if (slice_is(word, "--") || slice_is(word, ":"))
            continue;
        if (takes_next_word(word)) {
            slice_skip(&rest, " ");
            skip_value(job, &rest);
        } else if (equals && equals + 1 < rest.start) {
            rest = from(line, equals + 1);
            skip_value(job, &rest);
        }
    }
    return slice_of(job->batch == 1 ? NULL : typed_program(job));
}

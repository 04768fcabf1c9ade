#include "common/cli/command_set.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/cli/arguments.h"
#include "common/cli/terminal.h"
#include "common/settings/settings.h"
#include "common/text.h"

static int print_help(const struct command_set *set, FILE *stream, int status)
{
    fprintf(stream, "Usage: conduct %sCOMMAND [OPTION...]\n\n%s\n\n", set->part, set->summary);
    for (size_t i = 0; i < set->count; i++)
        if (set->commands[i].summary)
            fprintf(stream, "  %-12s%s\n", set->commands[i].name, set->commands[i].summary);
    fprintf(stream, "\n`conduct %sCOMMAND --help` gives a command's options.\n%s", set->part,
            set->examples);
    return terminal_finish(status);
}

int command_set_run(const struct command_set *set, int argc, char **argv)
{
    static char title[32];
    const char *names[COMMAND_SET_MOST];
    size_t count = 0;

    /* A caller that ignores it passes that on, and no child's exit status could be read. */
    signal(SIGCHLD, SIG_DFL);

    if (argc < 2)
        return print_help(set, stderr, STATUS_TROUBLE);
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
        return print_help(set, stdout, STATUS_YES);
    for (const struct command *command = set->commands; command < set->commands + set->count;
         command++) {
        if (strcmp(argv[1], command->name) == 0) {
            (void)snprintf(title, sizeof(title), "%s%s", set->part, command->name);
            argv[1] = title;
            return terminal_finish(command->run(argc - 1, argv + 1));
        }
        if (command->summary && count < COUNT_OF(names))
            names[count++] = command->name;
    }

    const char *nearest = settings_nearest(argv[1], names, count);
    if (nearest)
        return terminal_complain("%s is not a command. Did you mean %s?",
                                 text_excerpt(argv[1]).text, nearest);
    return terminal_complain("%s is not a command. See `conduct %s--help`.",
                             text_excerpt(argv[1]).text, set->part);
}

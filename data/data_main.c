#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/cli/arguments.h"
#include "common/cli/terminal.h"
#include "common/settings/settings.h"
#include "common/text.h"
#include "data/command/data_commands.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"find", data_find_main, "Ask whether the lab has a dataset, by name, URL or content"},
    {"add", data_add_main, "Put a dataset in the lab's register"},
    {"list", data_list_main, "Print the register, and mark what has moved or changed"},
    {"update", data_update_main, "Record a dataset's new place, content or description"},
    {"remove", data_remove_main, "Take an entry out of the register; the data stays"},
    {"duplicates", data_duplicates_main, "Show the folders and files that are stored twice"},
};

static void print_help(FILE *stream)
{
    fputs("Usage: conduct data COMMAND [OPTION...]\n"
          "\n"
          "Keeps the lab from storing a dataset twice.\n"
          "\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-12s%s\n", commands[i].name, commands[i].summary);
    fputs("\n"
          "`conduct data COMMAND --help` gives a command's options.\n"
          "\n"
          "Examples:\n"
          "  conduct data find imagenet\n"
          "  conduct data add /data/imagenet --name ImageNet-1k\n"
          "  conduct data duplicates /data /scratch\n",
          stream);
}

static int run(int argc, char **argv)
{
    const char *names[COUNT_OF(commands)];
    char title[32];

    if (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0) {
        print_help(stdout);
        return STATUS_YES;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        names[i] = commands[i].name;
        if (strcmp(argv[0], names[i]) == 0) {
            snprintf(title, sizeof(title), "data %s", names[i]);
            argv[0] = title;
            return commands[i].run(argc, argv);
        }
    }

    const char *nearest = settings_nearest(argv[0], names, COUNT_OF(names));
    if (nearest)
        return terminal_complain("%s is not a command of data. Did you mean %s?",
                                 text_excerpt(argv[0]).text, nearest);
    return terminal_complain("%s is not a command of data. See `conduct data --help`.",
                             text_excerpt(argv[0]).text);
}

int main(int argc, char **argv)
{
    /* Under `ulimit -f`, a cache that cannot grow must not end the scan. */
    signal(SIGXFSZ, SIG_IGN);

    if (argc < 2) {
        print_help(stderr);
        return STATUS_TROUBLE;
    }
    return terminal_finish(run(argc - 1, argv + 1));
}

#include <signal.h>

#include "common/cli/command_set.h"
#include "common/problem.h"
#include "data/command/data_commands.h"

static const struct command commands[] = {
    {"find", data_find_main, "Ask whether the lab has a dataset, by name, URL or content"},
    {"add", data_add_main, "Put a dataset in the lab's register"},
    {"list", data_list_main, "Print the register, and mark what has moved or changed"},
    {"update", data_update_main, "Record a dataset's new place, content or description"},
    {"remove", data_remove_main, "Take an entry out of the register; the data stays"},
    {"duplicates", data_duplicates_main, "Show the folders and files that are stored twice"},
};

int main(int argc, char **argv)
{
    static const struct command_set set = {
        .part = "data ",
        .summary = "Keeps the lab from storing a dataset twice.",
        .examples = "\nExamples:\n"
                    "  conduct data find imagenet\n"
                    "  conduct data add /data/imagenet --name ImageNet-1k\n"
                    "  conduct data duplicates /data /scratch\n",
        .commands = commands,
        .count = COUNT_OF(commands),
    };

    /* Under `ulimit -f`, a cache that cannot grow must not end the scan. */
    signal(SIGXFSZ, SIG_IGN);
    return command_set_run(&set, argc, argv);
}

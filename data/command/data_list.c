#include <stdio.h>

#include "common/cli/terminal.h"
#include "common/units.h"
#include "data/command/data_commands.h"
#include "data/command/data_print.h"
#include "data/command/data_site.h"
#include "data/command/entry_print.h"

static const char HELP[] =
    "Usage: conduct data list [OPTION...]\n"
    "\n"
    "Prints the lab's register, and marks the datasets that have moved or changed.\n"
    "\n"
    "  --markdown      Print a table for a wiki\n"
    "  --json          Print one JSON object\n"
    "  --no-check      Do not look at the datasets, which takes a stat() of each file\n"
    "  --config FILE   Settings to use instead of conduct.conf\n";

static void print_row(const struct entry *entry, struct dataset_check check)
{
    const struct entry_label label = entry_label(entry);
    const struct entry_label state = entry_state_label(entry, check);
    const struct units_label size = units_size_label(entry->bytes);
    const struct label owner = user_label(entry->owner);
    const char *const cells[] = {label.text,  entry->path,   size.text,          owner.text,
                                 entry->date, entry->source, entry->description, state.text};

    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        fputs(i == 0 ? "| " : " | ", stdout);
        print_markdown(cells[i] ? cells[i] : "");
    }
    puts(" |");
}

int data_list_main(int argc, char **argv)
{
    bool markdown = false;
    bool no_check = false;
    const struct flag flags[] = {{"--markdown", .given = &markdown},
                                 {"--no-check", .given = &no_check}};
    const struct syntax syntax = {HELP, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags), 0};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);

    if (markdown && arguments.json)
        return terminal_complain("choose --markdown or --json, not both");

    struct data_register *shared = data_site_register(&arguments, true);
    if (!shared)
        return STATUS_TROUBLE;
    if (arguments.json)
        fputs("{\"version\": 1, \"datasets\": [", stdout);
    else if (markdown)
        puts("| Dataset | Path | Size | Owner | Registered | Source | Description | Note |\n"
             "|---|---|--:|---|---|---|---|---|");
    else if (shared->count == 0)
        puts("The register is empty. `conduct data add PATH --name NAME` adds a dataset.");
    for (size_t i = 0; i < shared->count; i++) {
        const struct entry *entry = &shared->entries[i];
        const struct dataset_check check =
            no_check ? (struct dataset_check){0} : dataset_check(entry);

        if (arguments.json)
            entry_print_json(i > 0 ? ",\n  " : "\n  ", entry, check);
        else if (markdown)
            print_row(entry, check);
        else
            entry_print(entry, check);
    }
    if (arguments.json)
        puts("]}");
    register_close(shared);
    return STATUS_YES;
}

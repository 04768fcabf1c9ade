/* The commands that change the register: add, update and remove. */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "data/base/allocate.h"
#include "data/command/data_commands.h"
#include "data/command/data_site.h"
#include "data/command/entry_print.h"

#define WORD_OPTIONS                                                                               \
    "  --name NAME          What people call it\n"                                                 \
    "  --version VERSION    Lets several releases share a name, as NAME@VERSION\n"                 \
    "  --source URL         Where it came from, so that `find URL` finds it\n"                     \
    "  --description TEXT   What it holds, its licence, how it was prepared\n"                     \
    "  --config FILE        Settings to use instead of conduct.conf\n"

static const char ADD_HELP[] =
    "Usage: conduct data add PATH --name NAME [OPTION...]\n"
    "\n"
    "Puts a folder or a file in the lab's register. It reads all of it once, for a fingerprint,\n"
    "and warns if the same content is already registered. The data stays where it is.\n"
    "\n" WORD_OPTIONS "\n"
    "Example:\n"
    "  conduct data add /data/coco --name COCO --version 2017 --source https://cocodataset.org\n";

static const char UPDATE_HELP[] =
    "Usage: conduct data update NAME[@VERSION] [PATH] [OPTION...]\n"
    "\n"
    "Changes your entry; root can change any. With a PATH, or with no option, it also records the\n"
    "data as it is now.\n"
    "\n" WORD_OPTIONS "\n"
    "Example:\n"
    "  conduct data update coco@2017 /archive/coco\n";

static const char REMOVE_HELP[] =
    "Usage: conduct data remove NAME[@VERSION] [OPTION...]\n"
    "\n"
    "Takes your entry out of the register; an admin can remove any. The data stays where it is.\n"
    "\n"
    "  --config FILE   Settings to use instead of conduct.conf\n";

static struct arguments parse_words(int argc, char **argv, const char *help, size_t most_operands,
                                    struct entry *words)
{
    const struct flag flags[] = {
        {"--name", .value = &words->name},
        {"--version", .value = &words->version},
        {"--source", .value = &words->source},
        {"--description", .value = &words->description},
    };
    const struct syntax syntax = {help, TAKES_CONFIG, flags, COUNT_OF(flags), most_operands};

    return arguments_parse(argc, argv, &syntax);
}

/* By its exact name, in any spelling. The version may be left out if there is only one. */
static const struct entry *choose_entry(const struct data_register *shared, const char *typed,
                                        struct problem *problem)
{
    const struct entry *chosen = NULL;
    const struct entry *rival = NULL;

    for (const struct entry *entry = shared->entries; entry < shared->entries + shared->count;
         entry++) {
        if (name_match(typed, entry->name, entry->version) != MATCH_EXACT)
            continue;
        if (strcasecmp(typed, entry_label(entry).text) == 0)
            return entry;
        rival = chosen;
        chosen = entry;
    }
    if (!chosen)
        problem_set(problem, "the register has no entry %s. See `conduct data list`",
                    text_excerpt(typed).text);
    else if (rival)
        problem_set(problem, "%s could be %s or %s; name one", text_excerpt(typed).text,
                    entry_label(rival).text, entry_label(chosen).text);
    return rival ? NULL : chosen;
}

static int measure(struct data_register *shared, const char *path, struct entry *entry,
                   struct problem *problem)
{
    struct tree *tree = dataset_list(path, problem);
    const time_t now = time(NULL);
    char date[32];

    if (!tree)
        return -1;

    struct hash_cache *cache = data_site_cache();
    const int result = dataset_measure(tree, cache, entry, &shared->arena, problem);
    hash_cache_close(cache);
    tree_destroy(tree);
    strftime(date, sizeof(date), "%F", localtime(&now));
    entry->date = allocated(arena_string(&shared->arena, date));
    return result;
}

static void warn_of_twins(const struct data_register *shared, const struct entry *entry,
                          const struct entry *old)
{
    for (const struct entry *other = shared->entries; other < shared->entries + shared->count;
         other++) {
        if (other == old || strcmp(other->fingerprint, entry->fingerprint) != 0)
            continue;
        terminal_complain(
            "warning: the same content is already registered as %s, at %s", entry_label(other).text,
            strcmp(other->path, entry->path) == 0 ? "this very path"
                                                  : tree_path_label(other->path).text);
    }
}

static void warn_if_private(const struct entry *entry)
{
    char path[PATH_MAX];
    struct stat status;
    mode_t needed = S_IRGRP | S_IROTH;

    snprintf(path, sizeof(path), "%s", entry->path);
    for (char *part = path; strcmp(part, "/") != 0; part = dirname(part)) {
        if (stat(part, &status) == 0 && !(status.st_mode & needed)) {
            terminal_complain("warning: others cannot use it, since %s is closed to them",
                              tree_path_label(part).text);
            return;
        }
        needed = S_IXGRP | S_IXOTH;
    }
}

/* `path` may be NULL in an update, which then leaves the record of the data alone. */
static int store(struct data_register *shared, struct entry *entry, const char *path,
                 const struct entry *old, struct problem *problem)
{
    if ((path && measure(shared, path, entry, problem) < 0) ||
        register_store(shared, entry, old, problem) < 0)
        return -1;
    fputs(old ? "Updated " : "Registered ", stdout);
    entry_print(entry, (struct dataset_check){0});
    warn_of_twins(shared, entry, old);
    warn_if_private(entry);
    if (register_lacks_sticky_bit(shared))
        terminal_complain("warning: anyone can delete any entry until an admin runs `chmod +t %s`",
                          shared->path);
    return 0;
}

static int finish(struct data_register *shared, bool succeeded, const struct problem *problem)
{
    register_close(shared);
    return succeeded ? STATUS_YES : terminal_complain("%s", problem->text);
}

int data_add_main(int argc, char **argv)
{
    struct entry entry = {.owner = geteuid()};
    const struct arguments arguments = parse_words(argc, argv, ADD_HELP, 1, &entry);
    struct problem problem;

    if (arguments.operand_count == 0 || !entry.name)
        return terminal_complain("give a path and a --name. See `conduct data add --help`.");

    struct data_register *shared = data_site_register(&arguments, true);
    if (!shared)
        return STATUS_TROUBLE;
    return finish(shared,
                  entry_check_words(&entry, &problem) == 0 &&
                      register_check_add(shared, &entry, &problem) == 0 &&
                      store(shared, &entry, arguments.operands[0], NULL, &problem) == 0,
                  &problem);
}

static int update(struct data_register *shared, const struct entry *old, const struct entry *words,
                  const char *path, struct problem *problem)
{
    const bool has_words = words->name || words->version || words->source || words->description;
    struct entry entry = *old;

    entry.name = words->name ? words->name : old->name;
    entry.version = words->version ? words->version : old->version;
    entry.source = words->source ? words->source : old->source;
    entry.description = words->description ? words->description : old->description;
    if (entry_check_words(&entry, problem) < 0 || register_check_change(shared, old, problem) < 0)
        return -1;
    return store(shared, &entry, path || has_words ? path : old->path, old, problem);
}

int data_update_main(int argc, char **argv)
{
    struct entry words = {0};
    const struct arguments arguments = parse_words(argc, argv, UPDATE_HELP, 2, &words);
    struct problem problem;

    if (arguments.operand_count == 0)
        return terminal_complain("name an entry. See `conduct data update --help`.");

    struct data_register *shared = data_site_register(&arguments, true);
    if (!shared)
        return STATUS_TROUBLE;

    const struct entry *old = choose_entry(shared, arguments.operands[0], &problem);
    return finish(shared, old && update(shared, old, &words, arguments.operands[1], &problem) == 0,
                  &problem);
}

int data_remove_main(int argc, char **argv)
{
    const struct syntax syntax = {REMOVE_HELP, TAKES_CONFIG, .most_operands = 1};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem problem;

    if (arguments.operand_count == 0)
        return terminal_complain("name an entry. See `conduct data remove --help`.");

    struct data_register *shared = data_site_register(&arguments, true);
    if (!shared)
        return STATUS_TROUBLE;

    const struct entry *old = choose_entry(shared, arguments.operands[0], &problem);
    const bool removed = old && register_remove(shared, old, &problem) == 0;
    if (removed)
        printf("Removed %s from the register. Its data is untouched.\n", entry_label(old).text);
    return finish(shared, removed, &problem);
}

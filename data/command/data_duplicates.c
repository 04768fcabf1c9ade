#include <stdlib.h>

#include "common/cli/terminal.h"
#include "common/units.h"
#include "data/base/allocate.h"
#include "data/command/data_commands.h"
#include "data/command/data_site.h"
#include "data/command/duplicates_print.h"
#include "data/command/entry_print.h"
#include "data/duplicates/extents.h"
#include "data/scan/content.h"
#include "data/scan/parallel.h"

static const char HELP[] =
    "Usage: conduct data duplicates [OPTION...] DIR...\n"
    "\n"
    "Shows the folders and files that are stored twice, who owns them, and how much would be\n"
    "freed. It deletes, links and changes nothing.\n"
    "\n"
    "  --all           List everything, not only the largest savings\n"
    "  --json          Print one JSON object, with everything\n"
    "  --no-cache      Neither use nor keep the hashes of earlier scans\n"
    "  --threads N     Read N files at once; 8 by default. Try 1 on a single spinning disk\n"
    "  --config FILE   Settings to use instead of conduct.conf, if any\n"
    "\n"
    "Example:\n"
    "  conduct data duplicates /data /scratch\n";

/* Adds where the entry's data lies in the tree: one node, or the roots that lie inside it. */
static size_t locate(const struct tree *tree, const struct entry *entry, struct arena *arena,
                     struct registered *found)
{
    const char *name = allocated(arena_string(arena, entry_label(entry).text));
    const struct node *node = tree_find(tree, entry->path);
    size_t count = 0;

    if (node)
        found[count++] = (struct registered){node, name, true};
    for (size_t i = 0; !node && i < tree->root_count; i++)
        if (tree_path_is_within(tree->roots[i].name, entry->path))
            found[count++] = (struct registered){&tree->roots[i], name, false};
    return count;
}

static void report(struct duplicates *found, const struct arguments *arguments, bool all)
{
    const struct tree *tree = found->tree;
    struct data_register *shared = data_site_register(arguments, false);
    const size_t entries = shared ? shared->count : 0;
    struct registered *registered = allocate(entries * tree->root_count, sizeof(*registered));
    size_t count = 0;

    for (size_t i = 0; i < entries; i++)
        count += locate(tree, &shared->entries[i], &shared->arena, registered + count);
    found->groups = groups_find(tree, registered, count);
    found->similar = similar_find(tree, &found->groups);
    if (arguments->json)
        duplicates_print_json(found);
    else
        duplicates_print(found, all);
    similar_free(&found->similar);
    groups_free(&found->groups);
    free(registered);
    register_close(shared);
}

int data_duplicates_main(int argc, char **argv)
{
    bool all = false;
    bool no_cache = false;
    const char *typed_threads = NULL;
    const struct flag flags[] = {{"--all", .given = &all},
                                 {"--no-cache", .given = &no_cache},
                                 {"--threads", .value = &typed_threads}};
    const struct syntax syntax = {HELP, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags),
                                  SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    int64_t threads = PARALLEL_THREADS_DEFAULT;
    struct problem problem;

    if (arguments.operand_count == 0)
        return terminal_complain("name a folder. See `conduct data duplicates --help`.");
    if (typed_threads && (units_parse_integer(typed_threads, &threads, NULL) < 0 || threads < 1 ||
                          threads > PARALLEL_THREADS_MOST))
        return terminal_complain("--threads takes a number from 1 to %d", PARALLEL_THREADS_MOST);

    struct tree *tree = tree_create((const char *const *)arguments.operands,
                                    arguments.operand_count, (size_t)threads, &problem);
    if (!tree)
        return terminal_complain("%s", problem.text);

    struct hash_cache *cache = no_cache ? NULL : data_site_cache();
    struct duplicates found = {tree, .bytes_read = content_compare(tree, cache)};
    hash_cache_close(cache);
    extents_discount_shared(tree);
    report(&found, &arguments, all);
    tree_destroy(tree);
    return STATUS_YES;
}

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "data/base/allocate.h"
#include "data/command/data_commands.h"
#include "data/command/data_print.h"
#include "data/command/data_site.h"
#include "data/command/entry_print.h"

static const char HELP[] =
    "Usage: conduct data find [OPTION...] NAME|URL|PATH\n"
    "\n"
    "Looks in the lab's register for a dataset with that name, from that source, or with the same\n"
    "content as that folder or file. Exits with 0 if the lab has it, 1 if not, and 2 if it could\n"
    "not tell.\n"
    "\n"
    "  --path          Print only the dataset's path, for a script\n"
    "  --json          Print one JSON object\n"
    "  --no-check      Do not look at the dataset, which takes a stat() of each file\n"
    "  --config FILE   Settings to use instead of conduct.conf\n"
    "\n"
    "Examples:\n"
    "  conduct data find imagenet || ./download-imagenet.sh\n"
    "  conduct data find ./downloads/images\n";

/* How one entry answers the question. */
struct answer {
    const struct entry *entry;
    enum match match;
    bool by_content;
    bool is_here;
    struct dataset_check check; /* unless it is only near */
};

struct search {
    const char *typed;
    struct answer *answers;
    size_t count;
    const struct answer *found; /* the first that is here, or NULL */
};

static enum match better(enum match a, enum match b)
{
    return a > b ? a : b;
}

static enum match match_words(const char *typed, const struct entry *entry)
{
    const char *last_slash = strrchr(typed, '/');
    const enum match match = better(name_match(typed, entry->name, entry->version),
                                    name_match_source(typed, entry->source));
    const bool is_hinted =
        name_is_mentioned(typed, entry->description) || name_is_mentioned(typed, entry->source) ||
        (last_slash && name_match(last_slash + 1, entry->name, entry->version) != MATCH_NONE);

    return better(match, is_hinted ? MATCH_NEAR : MATCH_NONE);
}

/* Reads the files only if some entry has their number and size. */
static int match_content(struct search *search, struct problem *problem)
{
    struct tree *tree = dataset_list(search->typed, problem);
    struct arena arena = {0};
    struct entry measured = {0};
    int result = tree ? 0 : -1;

    for (size_t i = 0; result == 0 && i < search->count; i++) {
        struct answer *answer = &search->answers[i];
        const struct entry *entry = answer->entry;

        if (strcmp(entry->path, tree->roots->name) == 0) {
            answer->match = MATCH_EXACT;
        } else if (entry->bytes == tree->roots->bytes && entry->files == tree->roots->files) {
            if (!measured.fingerprint) {
                struct hash_cache *cache = data_site_cache();

                result = dataset_measure(tree, cache, &measured, &arena, problem);
                hash_cache_close(cache);
            }
            answer->by_content =
                measured.fingerprint && strcmp(measured.fingerprint, entry->fingerprint) == 0;
            answer->match = answer->by_content ? MATCH_EXACT : answer->match;
        }
    }
    arena_free(&arena);
    tree_destroy(tree);
    return result;
}

/* A bare word is a name first, since the folder ./imagenet may be where a download is to go. */
static int match_entries(struct search *search, struct problem *problem)
{
    const bool exists = access(search->typed, F_OK) == 0;
    const bool is_path = strchr("./", search->typed[0]) || (exists && strchr(search->typed, '/'));
    enum match best = MATCH_NONE;

    for (size_t i = 0; !is_path && i < search->count; i++) {
        search->answers[i].match = match_words(search->typed, search->answers[i].entry);
        best = better(best, search->answers[i].match);
    }
    for (size_t i = 0; best == MATCH_EXACT && i < search->count; i++)
        if (search->answers[i].match == MATCH_VARIANT)
            search->answers[i].match = MATCH_NEAR;
    return is_path || (exists && best < MATCH_VARIANT) ? match_content(search, problem) : 0;
}

static void check_matches(struct search *search, bool no_check)
{
    for (size_t i = 0; i < search->count; i++) {
        struct answer *answer = &search->answers[i];

        if (answer->match < MATCH_VARIANT)
            continue;
        if (!no_check)
            answer->check = dataset_check(answer->entry);
        answer->is_here =
            answer->check.state < (answer->by_content ? DATASET_CHANGED : DATASET_SHRUNK);
        if (answer->is_here && !search->found)
            search->found = answer;
    }
}

/* A damaged entry is no reason to download its dataset again. */
static int refuse_if_skipped(const struct search *search, const struct data_register *shared,
                             struct problem *problem)
{
    for (const char **name = shared->skipped_names; !search->found && *name; name++)
        if (name_match(search->typed, *name, NULL) != MATCH_NONE)
            return problem_set(problem, "cannot tell, since the entry %s could not be read",
                               text_excerpt(*name).text);
    return 0;
}

static void print_text(const struct search *search)
{
    const char *lead = "Similar entries, which may be other data:\n";

    if (!search->found)
        printf("The lab's register has no usable copy of %s.\n",
               tree_path_label(search->typed).text);
    for (size_t i = 0; i < search->count; i++) {
        const struct answer *answer = &search->answers[i];

        if (answer->match >= MATCH_VARIANT)
            entry_print(answer->entry, answer->check);
        if (answer->is_here) {
            fputs(answer->by_content ? "  It has the same content. Link to it: ln -s "
                                     : "  Link to it: ln -s ",
                  stdout);
            print_path(answer->entry->path);
            puts(" .");
        }
    }
    for (size_t i = 0; !search->found && i < search->count; i++) {
        if (search->answers[i].match == MATCH_NEAR) {
            fputs(lead, stdout);
            entry_print(search->answers[i].entry, search->answers[i].check);
            lead = "";
        }
    }
}

static void print_json_list(const struct search *search, bool near)
{
    const char *lead = "\n  ";

    for (size_t i = 0; i < search->count; i++) {
        const struct answer *answer = &search->answers[i];

        if (near ? answer->match == MATCH_NEAR : answer->match >= MATCH_VARIANT) {
            entry_print_json(lead, answer->entry, answer->check);
            lead = ",\n  ";
        }
    }
}

static void print_json(const struct search *search)
{
    printf("{\"version\": 1, \"found\": %s, \"datasets\": [", search->found ? "true" : "false");
    print_json_list(search, false);
    fputs("], \"similar\": [", stdout);
    print_json_list(search, true);
    puts("]}");
}

/* A script must not get one of two versions by chance. */
static int print_only_path(const struct search *search)
{
    if (!search->found)
        return STATUS_NO;
    for (const struct answer *other = search->found; other < search->answers + search->count;
         other++)
        if (other->is_here &&
            strcmp(other->entry->fingerprint, search->found->entry->fingerprint) != 0)
            return terminal_complain(
                "%s could be %s or %s; name one", tree_path_label(search->typed).text,
                entry_label(search->found->entry).text, entry_label(other->entry).text);
    if (isatty(STDOUT_FILENO))
        print_path(search->found->entry->path);
    else
        fputs(search->found->entry->path, stdout);
    putchar('\n');
    return STATUS_YES;
}

int data_find_main(int argc, char **argv)
{
    bool only_path = false;
    bool no_check = false;
    const struct flag flags[] = {{"--path", .given = &only_path},
                                 {"--no-check", .given = &no_check}};
    const struct syntax syntax = {HELP, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags), 1};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);

    if (arguments.operand_count == 0 || !*arguments.operands[0])
        return terminal_complain("give a name, a URL or a path. See `conduct data find --help`.");
    if (only_path && arguments.json)
        return terminal_complain("choose --path or --json, not both");

    struct data_register *shared = data_site_register(&arguments, true);
    if (!shared)
        return STATUS_TROUBLE;

    struct search search = {arguments.operands[0], allocate(shared->count, sizeof(struct answer)),
                            shared->count, NULL};
    struct problem problem;
    int status;

    for (size_t i = 0; i < shared->count; i++)
        search.answers[i].entry = &shared->entries[i];

    const int result = match_entries(&search, &problem);
    if (result == 0)
        check_matches(&search, no_check);
    if (result < 0 || refuse_if_skipped(&search, shared, &problem) < 0) {
        status = terminal_complain("%s", problem.text);
    } else if (only_path) {
        status = print_only_path(&search);
    } else {
        (arguments.json ? print_json : print_text)(&search);
        status = search.found ? STATUS_YES : STATUS_NO;
    }
    free(search.answers);
    register_close(shared);
    return status;
}

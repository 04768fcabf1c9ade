#include <stdio.h>
#include <string.h>

#include "common/ascii.h"
#include "common/cli/terminal.h"
#include "conduct/grant/config_draft.h"
#include "conduct/grant/config_edit.h"
#include "conduct/grant/grant_people.h"
#include "conduct/grant/grant_print.h"
#include "conduct/site.h"
#include "conduct/slurm_conf/slurm_cluster.h"
#include "conduct/subcommands.h"

static const char help[] =
    "Usage: conduct grant [list] [--json]\n"
    "       conduct grant add NAME --user USERS --until WHEN [OPTION...] [RULE.KEY=VALUE...]\n"
    "       conduct grant end NAME\n"
    "\n"
    "A grant gives some people other settings of a rule, or an exemption, up to and including a\n"
    "day. add and end change conduct.conf, so run them on the controller's machine.\n"
    "\n"
    "  --user USERS        whom it is for; with several of these three, a job must match each\n"
    "  --group GROUPS      lists have commas\n"
    "  --account ACCOUNTS  alone, this needs AccountingStorageEnforce in slurm.conf\n"
    "  --until WHEN        its last day (2025-03-01), or a time from now (7d)\n"
    "  --exempt RULES      rules that do not apply to them\n"
    "  --json              for list: print one JSON object\n"
    "  --config FILE       settings to use instead of conduct.conf\n"
    "\n"
    "Examples:\n"
    "  conduct grant add deadline --user ana --until 7d gpu-limit.max=4\n"
    "  conduct grant end deadline\n";

/* The options that become keys of the same names, in this order. */
enum {
    USER,
    GROUP,
    ACCOUNT,
    UNTIL,
    EXEMPT,
    KEY_COUNT
};
static const char *const options[] = {"--user", "--group", "--account", "--until", "--exempt"};

/* For what is in no file yet. Not 0, which as the line of a mistake means that there is none. */
#define SOME_LINE 1

struct command {
    const char *values[KEY_COUNT];
    const char *name;
    char **settings; /* RULE.KEY=VALUE */
    const struct rulebook *rulebook;
    struct config_draft draft;
    struct text edited;
    struct arena arena;
    struct problem_list problems;
};

static const struct settings_section *find_grant(const struct settings_file *file, const char *name)
{
    for (size_t i = 0; file && i < file->count; i++)
        if (settings_same(file->sections[i].kind, "grant") &&
            settings_same(file->sections[i].name, name))
            return &file->sections[i];
    return NULL;
}

/* A date stays as it is. */
static const char *last_day(const char *when, struct arena *arena)
{
    const size_t length = strlen(when);
    int64_t milliseconds;
    char date[32];
    struct tm day;

    if (length == 0 || !ascii_is_letter(when[length - 1]) ||
        units_parse_duration(when, &milliseconds, NULL) < 0 || milliseconds > 36500 * DAY * 1000)
        return when;

    const time_t moment = time(NULL) + milliseconds / 1000;
    strftime(date, sizeof(date), "%Y-%m-%d", localtime_r(&moment, &day));
    return arena_string(arena, date);
}

static char *trimmed(struct slice words, struct arena *arena)
{
    struct slice item = slice_of("");

    slice_next(&words, "", &item);
    return arena_slice(arena, item);
}

static int describe(struct command *command, struct settings_section *section,
                    struct problem *problem)
{
    int result = 0;

    if (!*command->name || command->name[strspn(command->name, POLICY_NAME_BYTES ".")])
        return problem_set(problem, "a grant's name may have only letters, digits, and . - _");
    if (!command->values[UNTIL])
        return problem_set(problem, "a grant needs a last day: give --until DATE, or --until 7d");
    command->values[UNTIL] = last_day(command->values[UNTIL], &command->arena);
    for (size_t i = 0; i < KEY_COUNT && result == 0; i++) {
        const char *value = trimmed(slice_of(command->values[i]), &command->arena);

        if (value && command->values[i])
            result = settings_add_entry(section, options[i] + strlen("--"), value, SOME_LINE);
    }
    for (char **word = command->settings; *word && result == 0; word++) {
        const size_t length = strcspn(*word, "=");
        const char *key = trimmed((struct slice){*word, length}, &command->arena);

        if (!(*word)[length] || !memchr(*word, '.', length))
            return problem_set(problem, "%s is not RULE.KEY=VALUE, such as gpu-limit.max=4",
                               text_excerpt(*word).text);
        const char *value = trimmed(slice_of(*word + length + 1), &command->arena);
        if (key && settings_find(section, key))
            return problem_set(problem, "%s is given twice", text_excerpt(key).text);
        if (key && value)
            result = settings_add_entry(section, key, value, SOME_LINE);
    }
    return result < 0 || command->arena.failed ? problem_set(problem, "out of memory") : 0;
}

/* A line end in a value, for one, would make a setting of what follows it. */
static bool reads_back(const struct settings_section *wanted, const struct settings_section *read)
{
    bool is_same = read && read->count == wanted->count && !read->bad_line;

    for (size_t i = 0; is_same && i < wanted->count; i++)
        is_same = strcmp(wanted->entries[i].key, read->entries[i].key) == 0 &&
                  strcmp(wanted->entries[i].value, read->entries[i].value) == 0;
    return is_same;
}

static bool may_enforce_accounts(void)
{
    struct slurm_file slurm = {0};
    const bool may = slurm_file_read(&slurm, site_slurm_conf(), NULL) < 0 ||
                     slurm_cluster_enforces_accounts(&slurm);

    slurm_file_free(&slurm);
    return may;
}

/* Lists what is wrong with it, without the places in a file that does not exist yet. */
static void judge(struct command *command, const struct settings_section *section,
                  struct grant *grant)
{
    const struct rulebook *rulebook = command->rulebook;
    struct problem_list found = {0};

    if (grant_init(grant, &(struct settings_file){.path = ""}, section, rulebook->rules,
                   rulebook->rule_count, &command->arena, &found) < 0) {
        for (size_t i = 0; i + 1 < found.count; i++)
            problem_list_add(&command->problems, "%s", strstr(found.items[i].text, ": ") + 2);
        if (found.count <= 1)
            problem_list_add(&command->problems,
                             "a grant needs --user, --group or --account, and either "
                             "RULE.KEY=VALUE or --exempt");
        problem_list_clear(&found);
        return;
    }
    grant_people_check(grant, &command->problems);
    if (grant->lapses <= time(NULL))
        problem_list_add(&command->problems, "%s is past", grant->until);
    if (!grant->users && !grant->groups && !may_enforce_accounts())
        problem_list_add(&command->problems,
                         "here anyone can claim any account, so name a user or a group too");
}

static int add(struct command *command, struct problem *problem)
{
    struct settings_file *wanted = settings_create(""), *written = NULL;
    struct settings_section *section =
        wanted ? settings_add_section(wanted, "grant", command->name, SOME_LINE) : NULL;
    int result = section ? describe(command, section, problem) : -1;
    struct grant grant;

    if (result == 0 && find_grant(command->draft.old, command->name))
        result = problem_set(problem, "there is already a grant %s; end it, or choose another name",
                             command->name);
    if (result == 0) {
        judge(command, section, &grant);
        if (problem_list_total(&command->problems) > 0)
            result = problem_set(problem, "nothing was changed");
    }
    if (result == 0) {
        config_edit_append(
            (struct slice){text_string(&command->draft.content), command->draft.content.length},
            section, &command->edited);
        result =
            (written = config_draft_write(&command->draft, &command->edited, problem)) ? 0 : -1;
    }
    if (result == 0 && !reads_back(section, find_grant(written, command->name)))
        result = problem_set(problem, "conduct.conf cannot hold this: a value has a control "
                                      "character or both kinds of quote, or the file is full");
    if (result == 0 && (result = config_draft_commit(&command->draft, problem)) == 0) {
        fputs("Added ", stdout);
        grant_print(&grant, time(NULL));
    }
    settings_destroy(written);
    settings_destroy(wanted);
    return result;
}

static size_t count_entries(const struct settings_file *file)
{
    size_t count = file->count;

    for (size_t i = 0; i < file->count; i++)
        count += file->sections[i].count;
    return count;
}

static int end(struct command *command, struct problem *problem)
{
    struct config_draft *draft = &command->draft;
    const struct settings_section *section = find_grant(draft->old, command->name);

    if (!section)
        return problem_set(problem, "there is no grant %s in %s; `conduct grant` lists them",
                           text_excerpt(command->name).text, draft->target);
    config_edit_remove((struct slice){text_string(&draft->content), draft->content.length}, section,
                       &command->edited);

    struct settings_file *written = config_draft_write(draft, &command->edited, problem);
    int result = written ? 0 : -1;

    if (written && count_entries(written) + section->count + 1 != count_entries(draft->old))
        result = problem_set(problem,
                             "%s:%d: cannot tell which lines are this grant's; remove "
                             "them by hand",
                             draft->target, section->line);
    if (result == 0 && (result = config_draft_commit(draft, problem)) == 0)
        printf("Ended %s. Jobs that are running go on.\n", section->name);
    settings_destroy(written);
    return result;
}

/* The controller would keep its last good settings, and so not see the change. */
static void list_mistakes(const struct arguments *arguments, struct problem_list *mistakes)
{
    struct problem_list all = {0};
    struct rulebook *rulebook = site_own_rulebook(arguments, &all);
    const char *path = rulebook ? rulebook->config->file->path : "";

    for (size_t i = 0; rulebook && i < all.count; i++)
        if (strncmp(all.items[i].text, path, strlen(path)) == 0 &&
            all.items[i].text[strlen(path)] == ':')
            problem_list_add(mistakes, "%s", all.items[i].text);
    problem_list_clear(&all);
    rulebook_destroy(rulebook);
}

static int change(struct command *command, const struct arguments *arguments, bool adds)
{
    const struct conduct_config *config = command->rulebook->config;
    struct problem problem = {"out of memory"};

    if (site_is_login_node(config))
        return terminal_complain("the controller does not read %s. Run this on its machine.",
                                 config->file->path);
    int result = config_draft_begin(&command->draft, config->file->path, &problem);
    if (result == 0 && adds)
        list_mistakes(arguments, &command->problems);
    if (problem_list_total(&command->problems) > 0)
        result = problem_set(&problem, "mend that first; nothing was changed");
    if (result == 0)
        result = (adds ? add : end)(command, &problem);
    if (result == 0 && !adds)
        list_mistakes(arguments, &command->problems);
    config_draft_end(&command->draft);
    site_complain(&command->problems);
    if (result < 0)
        return terminal_complain("%s", problem.text);
    if (problem_list_total(&command->problems) == 0)
        return STATUS_YES;
    terminal_complain("until you mend that, the controller may keep the grant");
    return STATUS_NO;
}

/* On the controller's machine it shows a change at once, before that is published. */
static int list(const struct rulebook *own, struct problem_list *problems,
                const struct arguments *arguments)
{
    struct rulebook *published = NULL;

    if (site_is_login_node(own->config) || own->rule_count == 0 ||
        site_has_only_publish_dir(own->config)) {
        problem_list_clear(problems);
        if (!(published = site_rulebook(arguments, problems)))
            return STATUS_TROUBLE;
    }
    grant_print_all(published ? published : own, time(NULL), arguments->json);
    site_complain(problems);
    rulebook_destroy(published);
    return problem_list_total(problems) > 0 ? STATUS_NO : STATUS_YES;
}

/* The last of two would silently win. */
static const char *repeated_option(int argc, char **argv)
{
    for (size_t i = 0; i < KEY_COUNT; i++)
        for (int at = 1, count = 0; at < argc; at++)
            if (slice_is((struct slice){argv[at], strcspn(argv[at], "=")}, options[i]) && count++)
                return options[i];
    return NULL;
}

static bool is_well_formed(const char *verb, const struct arguments *arguments, bool has_keys)
{
    const size_t count = arguments->operand_count;

    if (strcmp(verb, "list") == 0)
        return count <= 1 && !has_keys;
    if (strcmp(verb, "add") == 0)
        return count >= 2 && !strchr(arguments->operands[1], '=') && !arguments->json;
    return strcmp(verb, "end") == 0 && count == 2 && !has_keys && !arguments->json;
}

int grant_main(int argc, char **argv)
{
    const char *repeated = repeated_option(argc, argv);
    struct command command = {0};
    struct flag flags[KEY_COUNT];

    for (size_t i = 0; i < KEY_COUNT; i++)
        flags[i] = (struct flag){options[i], .value = &command.values[i]};

    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_JSON, flags, KEY_COUNT, SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    const char *verb = arguments.operand_count > 0 ? arguments.operands[0] : "list";
    const bool adds = strcmp(verb, "add") == 0, lists = strcmp(verb, "list") == 0;
    bool has_keys = false;

    for (size_t i = 0; i < KEY_COUNT; i++)
        has_keys |= command.values[i] != NULL;
    if (repeated)
        return terminal_complain("%s is given twice; a list has commas", repeated);
    if (!is_well_formed(verb, &arguments, has_keys))
        return terminal_complain("give list, add NAME with its terms, or end NAME. See `conduct "
                                 "grant --help`.");

    struct problem_list problems = {0};
    struct rulebook *rulebook = site_own_rulebook(&arguments, &problems);
    int status = STATUS_TROUBLE;

    if (rulebook && lists) {
        status = list(rulebook, &problems, &arguments);
    } else if (rulebook) {
        command.rulebook = rulebook;
        command.name = arguments.operands[1];
        command.settings = arguments.operands + 2;
        status = change(&command, &arguments, adds);
    }
    problem_list_clear(&command.problems);
    problem_list_clear(&problems);
    text_free(&command.edited);
    arena_free(&command.arena);
    rulebook_destroy(rulebook);
    return status;
}

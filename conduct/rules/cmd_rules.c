#include <stdio.h>
#include <string.h>

#include "common/cli/json_output.h"
#include "common/cli/terminal.h"
#include "conduct/rules/rule_description.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"

static const char help[] =
    "Usage: conduct rules [--markdown | --json] [--config FILE] [--policies DIR] [RULE]\n"
    "\n"
    "Prints the rules in force, with their reasons, this site's settings and the grants.\n"
    "Exits with 1 if the settings or the policies have mistakes, which go to stderr.\n"
    "\n"
    "  --markdown      print a page for the lab's wiki\n"
    "  --json          print one JSON object\n"
    "  --config FILE   settings to use instead of conduct.conf\n"
    "  --policies DIR  policies to use instead of those in force\n"
    "\n"
    "Examples:\n"
    "  conduct rules gpu-limit\n"
    "  conduct rules --markdown >rules.md\n";

static const char *const mode_meanings[] = {
    [MODE_ENFORCE] = "Enforced",
    [MODE_WARN] = "Only warns",
    [MODE_AUDIT] = "Only logged",
    [MODE_OFF] = "Switched off",
};

static const char *mode_in_words(const struct rule *rule)
{
    return rule->waivable && rule->mode == MODE_ENFORCE
               ? "Enforced, unless the job has an exception"
               : mode_meanings[rule->mode];
}

static void print_plain(const struct rule_description *description, bool is_first)
{
    fputs(is_first ? "" : "\n", stdout);
    terminal_print(STYLE_BOLD, "[%s]", description->rule->policy->id);
    terminal_print(description->rule->mode == MODE_ENFORCE ? STYLE_DIM : STYLE_WARNING, " %s",
                   mode_in_words(description->rule));
    putchar('\n');
    terminal_paragraph("  ", description->summary);
    if (description->why)
        terminal_paragraph("  Why: ", description->why);
    for (size_t i = 0; i < description->rule->policy->option_count; i++)
        printf("  %s = %s\n", description->rule->policy->option_specs[i].name,
               description->values[i]);
    if (description->rule->link)
        printf("  More: %s\n", description->rule->link);
    for (size_t i = 0; i < description->grant_count; i++)
        terminal_paragraph("  Grant: ", description->grants[i].sentence);
}

/* So that "exception=<reason>" or "gpu_a*" shows as it was written. */
static void print_escaped(const char *lead, const char *words, const char *end)
{
    fputs(lead, stdout);
    for (; *words; words++)
        printf("%s%c", strchr("\\`*_[]<>|&", *words) ? "\\" : "", *words);
    fputs(end, stdout);
}

static void print_markdown(const struct rule_description *description, bool is_first)
{
    const struct policy *policy = description->rule->policy;

    print_escaped(is_first ? "## " : "\n## ", policy->id, "\n");
    print_escaped("\n**", description->summary, "**\n");
    if (description->why)
        print_escaped("\n", description->why, "\n");
    printf("\n%s.\n", mode_in_words(description->rule));
    if (policy->option_count > 0)
        fputs("\n| Setting | Value |\n|---|---|\n", stdout);
    for (size_t i = 0; i < policy->option_count; i++) {
        printf("| `%s` ", policy->option_specs[i].name);
        print_escaped("| ", description->values[i], " |\n");
    }
    for (size_t i = 0; i < description->grant_count; i++)
        print_escaped(i == 0 ? "\n- Grant: " : "- Grant: ", description->grants[i].sentence, "\n");
    if (description->rule->link)
        printf("\nMore: <%s>\n", description->rule->link);
}

static void put_rule(json_object *object, const struct rule_description *description)
{
    const struct rule *rule = description->rule;

    json_put_text(object, "id", rule->policy->id);
    json_put_text(object, "mode", mode_names[rule->mode]);
    json_put(object, "waivable", json_object_new_boolean(rule->waivable));
    json_put_text(object, "summary", description->summary);
    json_put_text(object, "why", description->why);
    json_put_text(object, "link", rule->link);

    json_object *settings = json_put(object, "settings", json_object_new_object());
    for (size_t i = 0; i < rule->policy->option_count; i++)
        json_put_text(settings, rule->policy->option_specs[i].name, description->values[i]);

    json_object *grants = json_put(object, "grants", json_object_new_array());
    for (size_t i = 0; i < description->grant_count; i++) {
        const struct grant *grant = description->grants[i].grant;
        json_object *item = json_put(grants, NULL, json_object_new_object());

        json_put_text(item, "name", grant->name);
        json_put_text(item, "user", grant->users);
        json_put_text(item, "group", grant->groups);
        json_put_text(item, "account", grant->accounts);
        json_put_text(item, "until", grant->until);
        json_put_text(item, "terms", description->grants[i].terms);
    }
}

static int print_rules(const struct rulebook *rulebook, const char *id, bool as_json,
                       bool as_markdown)
{
    const struct rule *only = id ? rulebook_rule(rulebook, id) : NULL;
    struct arena arena = {0};
    struct rule_description description;
    size_t printed = 0;

    if (id && !only)
        return site_complain_of_rule(rulebook, id);
    json_object *root = as_json ? json_output_create() : NULL;
    json_object *rules = as_json ? json_put(root, "rules", json_object_new_array()) : NULL;
    fputs(as_markdown ? "# Rules of this cluster\n\n" : "", stdout);
    for (size_t i = 0; i < rulebook->rule_count; i++) {
        const struct rule *rule = &rulebook->rules[i];

        if ((only ? rule != only : as_markdown && rule->mode == MODE_OFF) ||
            rule_description_fill(&description, rulebook, rule, time(NULL), &arena) < 0)
            continue;
        if (as_json)
            put_rule(json_put(rules, NULL, json_object_new_object()), &description);
        else
            (as_markdown ? print_markdown : print_plain)(&description, printed++ == 0);
    }
    if (as_json)
        json_output_print(root);

    const int status = arena.failed ? terminal_complain("out of memory") : STATUS_YES;
    arena_free(&arena);
    return status;
}

int rules_main(int argc, char **argv)
{
    bool as_markdown = false;
    const struct flag flags[] = {{"--markdown", .given = &as_markdown}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_POLICIES | TAKES_JSON, flags,
                                  COUNT_OF(flags), 1};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem_list problems = {0};

    if (as_markdown && arguments.json)
        return terminal_complain("choose one of --markdown and --json");

    struct rulebook *rulebook = site_rulebook(&arguments, &problems);
    int status = rulebook
                     ? print_rules(rulebook, arguments.operands[0], arguments.json, as_markdown)
                     : STATUS_TROUBLE;

    site_complain(&problems);
    if (status == STATUS_YES && problem_list_total(&problems) > 0)
        status = STATUS_NO;
    problem_list_clear(&problems);
    rulebook_destroy(rulebook);
    return status;
}

#include "job_submit/engine/grant.h"

#include <string.h>

struct reading {
    struct grant *grant;
    const struct settings_file *file;
    const struct rule *rules;
    size_t rule_count;
    struct arena *arena;
    struct problem_list *problems;
};

static const struct policy_setting names = {.type = POLICY_LIST, .fallback = {UNSET, ""}};

static int report_ignored(const struct reading *reading, int line, const char *sentence)
{
    settings_report(reading->file, line, reading->problems, "%s; [grant %s] is ignored", sentence,
                    text_excerpt(reading->grant->name).text);
    return -1;
}

static const char *read_names(const struct reading *reading, const struct setting *entry)
{
    struct policy_value value;

    policy_setting_parse(&names, entry->value, &value, reading->arena, NULL);
    return value.text;
}

static const struct rule *find_rule(const struct reading *reading, struct slice id, int line)
{
    const char *wanted = arena_slice(reading->arena, id);
    const char **known = arena_array(reading->arena, reading->rule_count, sizeof(*known));

    if (!wanted || !known)
        return NULL;
    for (size_t i = 0; i < reading->rule_count; i++) {
        known[i] = reading->rules[i].policy->id;
        if (settings_same(wanted, known[i]))
            return &reading->rules[i];
    }
    settings_report_unknown(reading->file, line, "rule", wanted, known, reading->rule_count,
                            reading->problems);
    return NULL;
}

static bool exempts_from(const struct grant *grant, const struct rule *rule)
{
    for (size_t i = 0; i < grant->term_count; i++)
        if (grant->terms[i].rule == rule && grant->terms[i].setting < 0)
            return true;
    return false;
}

static int read_exemptions(const struct reading *reading, const struct setting *entry)
{
    struct grant *grant = reading->grant;
    struct slice rest = slice_of(read_names(reading, entry));
    struct slice id;

    while (slice_next(&rest, ",", &id)) {
        const struct rule *rule = find_rule(reading, id, entry->line);

        if (!rule)
            return -1;
        if (!exempts_from(grant, rule))
            grant->terms[grant->term_count++] = (struct grant_term){.rule = rule, .setting = -1};
    }
    return 0;
}

/* "gpu-limit.max = 4" */
static int read_setting(const struct reading *reading, const struct setting *entry, const char *dot)
{
    struct grant_term *term = &reading->grant->terms[reading->grant->term_count];

    term->rule =
        find_rule(reading, (struct slice){entry->key, (size_t)(dot - entry->key)}, entry->line);
    if (!term->rule)
        return -1;
    term->setting = rule_parse_setting(term->rule, reading->file, entry, dot + 1, &term->value,
                                       reading->problems);
    reading->grant->term_count++;
    return term->setting < 0 ? -1 : 0;
}

/* "group = lab user = ana" would otherwise be four groups. */
static int read_people(const struct reading *reading, const struct setting *entry,
                       const char **list)
{
    *list = read_names(reading, entry);
    if (slice_of(*list).length > 0 && !strpbrk(*list, "=:"))
        return 0;
    settings_report(reading->file, entry->line, reading->problems, "%s",
                    slice_of(*list).length == 0
                        ? "the list is empty"
                        : "no name has '=' or ':'; give each key a line of its own");
    return -1;
}

static int read_entry(const struct reading *reading, const struct setting *entry)
{
    static const char *const keys[] = {"user", "group", "account", "until", "exempt"};
    struct grant *grant = reading->grant;
    const char **lists[] = {&grant->users, &grant->groups, &grant->accounts};
    const char *dot = strchr(entry->key, '.');

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (settings_same(entry->key, keys[i]))
            return read_people(reading, entry, lists[i]);
    if (settings_same(entry->key, "until")) {
        struct problem problem;
        time_t start;

        grant->until = entry->value;
        if (units_parse_date(entry->value, &start, &grant->lapses, &problem) == 0)
            return 0;
        settings_report(reading->file, entry->line, reading->problems, "%s", problem.text);
        return -1;
    }
    if (settings_same(entry->key, "exempt"))
        return read_exemptions(reading, entry);
    if (dot)
        return read_setting(reading, entry, dot);
    settings_report_unknown(reading->file, entry->line, "key", entry->key, keys, COUNT_OF(keys),
                            reading->problems);
    return -1;
}

int grant_init(struct grant *grant, const struct settings_file *file,
               const struct settings_section *section, const struct rule *rules, size_t rule_count,
               struct arena *arena, struct problem_list *problems)
{
    const struct reading reading = {grant, file, rules, rule_count, arena, problems};
    int bad_line = section->bad_line;

    *grant = (struct grant){
        .name = section->name,
        .line = section->line,
        .terms = arena_array(arena, section->count + rule_count, sizeof(struct grant_term)),
    };
    for (size_t i = 0; grant->terms && i < section->count; i++)
        if (read_entry(&reading, &section->entries[i]) < 0)
            bad_line = section->entries[i].line;

    if (arena->failed)
        return -1;
    if (bad_line)
        return report_ignored(&reading, bad_line, "this line has a mistake");
    if (!grant->users && !grant->groups && !grant->accounts)
        return report_ignored(&reading, section->line, "it names no user, group or account");
    if (!grant->until)
        return report_ignored(&reading, section->line,
                              "it has no last day: add until = YYYY-MM-DD");
    if (grant->term_count == 0)
        return report_ignored(&reading, section->line,
                              "it has neither exempt = RULE nor RULE.KEY = VALUE");
    return 0;
}

/* Slurm puts account names in lower case. */
static bool has_account(const char *accounts, const char *account)
{
    struct slice rest = slice_of(accounts);
    struct slice item;

    while (account && slice_next(&rest, ",", &item))
        if (slice_is_nocase(item, account))
            return true;
    return false;
}

static bool has_group(const char *groups, const struct request *job)
{
    struct slice rest = slice_of(groups);
    struct slice group;

    while (slice_next(&rest, ",", &group))
        if (slice_is(group, job->group) || slice_listed(group, job->groups))
            return true;
    return false;
}

bool grant_applies(const struct grant *grant, const struct request *job, time_t now,
                   bool accounts_enforced)
{
    return now < grant->lapses && (grant->users || grant->groups || accounts_enforced) &&
           (!grant->users || slice_listed(slice_of(job->user), grant->users)) &&
           (!grant->groups || has_group(grant->groups, job)) &&
           (!grant->accounts || has_account(grant->accounts, job->account));
}

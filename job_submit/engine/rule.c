#include "job_submit/engine/rule.h"

#include <string.h>

static const char *const on_error_names[] = {"skip", "reject", NULL};

#define KEY(member, kind) .key = #member, .type = (kind), .offset = offsetof(struct rule, member)

/* The keys that every rule has. */
static const struct setting_spec rule_keys[] = {
    {KEY(mode, SETTING_CHOICE), .choices = mode_names},
    {KEY(on_error, SETTING_CHOICE), .choices = on_error_names},
    {KEY(waivable, SETTING_BOOL)},
    {KEY(link, SETTING_TEXT)},
};

/* Every rule has these too, unless its policy declares a setting of that name. */
static const char *const scope_keys[] = {"only_partitions", "except_partitions"};

static const struct setting_spec *rule_key(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(rule_keys); i++)
        if (settings_same(key, rule_keys[i].key))
            return &rule_keys[i];
    return NULL;
}

bool rule_owns_key(const char *key)
{
    return rule_key(key) != NULL;
}

int rule_parse_setting(const struct rule *rule, const struct settings_file *file,
                       const struct setting *entry, const char *key, struct policy_value *value,
                       struct problem_list *problems)
{
    struct policy *policy = rule->policy;
    const char *known[POLICY_MOST_SETTINGS + COUNT_OF(rule_keys) + COUNT_OF(scope_keys)];
    size_t count = 0;
    struct problem problem;

    for (size_t i = 0; i < policy->setting_count; i++) {
        known[count++] = policy->settings[i].name;
        if (!settings_same(key, policy->settings[i].name))
            continue;
        if (policy_setting_parse(&policy->settings[i], entry->value, value, &policy->arena,
                                 &problem)) {
            problem_list_add(problems, "%s:%d: %s: %s", file->path, entry->line, entry->key,
                             problem.text);
            return -1;
        }
        return (int)i;
    }
    for (size_t i = 0; i < COUNT_OF(rule_keys) && !rule_key(key); i++)
        known[count++] = rule_keys[i].key;
    for (size_t i = 0; i < COUNT_OF(scope_keys); i++)
        if (!settings_same(key, scope_keys[i])) /* as in a grant, which cannot change it */
            known[count++] = scope_keys[i];
    settings_report_unknown(file, entry->line, "key", key, known, count, problems);
    return -1;
}

/* The list that the key sets, or NULL. */
static const char **scope_named(struct rule *rule, const char *key)
{
    for (size_t i = 0; i < rule->policy->setting_count; i++)
        if (settings_same(key, rule->policy->settings[i].name))
            return NULL;
    if (settings_same(key, scope_keys[0]))
        return &rule->only_partitions;
    return settings_same(key, scope_keys[1]) ? &rule->except_partitions : NULL;
}

static void read_entry(struct rule *rule, const struct settings_file *file,
                       const struct setting *entry, struct problem_list *problems)
{
    static const struct policy_setting list = {.type = POLICY_LIST, .fallback = {UNSET, ""}};
    const struct setting_spec *spec = rule_key(entry->key);
    const char **scope = scope_named(rule, entry->key);
    struct policy_value value;

    if (spec) {
        settings_bind_one(file, entry, spec, rule, problems);
    } else if (scope) {
        policy_setting_parse(&list, entry->value, &value, &rule->policy->arena, NULL);
        *scope = value.text && *value.text ? value.text : NULL;
    } else {
        const int setting = rule_parse_setting(rule, file, entry, entry->key, &value, problems);

        if (setting >= 0)
            rule->values[setting] = value;
    }
    if (rule->waivable && rule->policy->waiver == WAIVER_NEVER) {
        rule->waivable = false;
        problem_list_add(problems, "%s:%d: %s can never be waived: its policy says so", file->path,
                         entry->line, rule->policy->id);
    }
}

int rule_init(struct rule *rule, struct policy *policy, const struct conduct_config *config,
              struct problem_list *problems)
{
    const struct settings_file *file = config->file;
    const struct settings_section *section = settings_section(file, policy->id);

    *rule = (struct rule){
        .policy = policy,
        .waivable = policy->waiver == WAIVER_BY_DEFAULT,
        .values = arena_array(&policy->arena, policy->setting_count, sizeof(struct policy_value)),
    };
    if (!rule->values)
        return -1;
    for (size_t i = 0; i < policy->setting_count; i++)
        rule->values[i] = policy->settings[i].fallback;
    for (size_t i = 0; section && i < section->count; i++)
        read_entry(rule, file, &section->entries[i], problems);
    rule->own_mode = rule->mode;
    if (rule->mode < config->mode)
        rule->mode = config->mode;
    return policy->arena.failed ? -1 : 0;
}

bool rule_covers(const struct rule *rule, const char *partitions)
{
    if (!partitions || (!rule->only_partitions && !rule->except_partitions))
        return true;

    struct slice rest = slice_of(partitions);
    for (struct slice name; slice_next(&rest, ",", &name);)
        if ((!rule->only_partitions || slice_listed(name, rule->only_partitions)) &&
            !slice_listed(name, rule->except_partitions))
            return true;
    return false;
}

#include "job_submit/engine/rule.h"

#include <string.h>

const char *const mode_names[] = {"enforce", "warn", "audit", "off", NULL};
static const char *const on_error_names[] = {"skip", "reject", NULL};

#define KEY(member, kind) .key = #member, .type = (kind), .offset = offsetof(struct rule, member)

/* The keys that every rule has. */
static const struct setting_spec rule_keys[] = {
    {KEY(mode, SETTING_CHOICE), .choices = mode_names},
    {KEY(on_error, SETTING_CHOICE), .choices = on_error_names},
    {KEY(waivable, SETTING_BOOL)},
    {KEY(link, SETTING_TEXT)},
};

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
    const char *known[POLICY_MOST_SETTINGS + COUNT_OF(rule_keys)];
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
    settings_report_unknown(file, entry->line, "key", key, known, count, problems);
    return -1;
}

static void read_entry(struct rule *rule, const struct settings_file *file,
                       const struct setting *entry, struct problem_list *problems)
{
    const struct setting_spec *spec = rule_key(entry->key);
    struct policy_value value;

    if (spec) {
        settings_bind_one(file, entry, spec, rule, problems);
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

int rule_init(struct rule *rule, struct policy *policy, const struct settings_file *file,
              struct problem_list *problems)
{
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
    return policy->arena.failed ? -1 : 0;
}

/* From entries to the typed members of a struct. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/settings/settings.h"
#include "common/text.h"
#include "common/units.h"

static struct units_label integer_label(int64_t number)
{
    struct units_label label;
    snprintf(label.text, sizeof label.text, "%" PRId64, number);
    return label;
}

/* With its unit, since whoever meets a bound may have taken a bare number for seconds. */
static struct units_label milliseconds_label(int64_t milliseconds)
{
    static const struct {
        int64_t worth;
        const char *name;
    } units[] = {
        {1000 * DAY, "d"}, {1000 * HOUR, "h"}, {1000 * MINUTE, "m"}, {1000, "s"}, {1, "ms"},
    };
    if (milliseconds == UNLIMITED)
        return (struct units_label){"unlimited"};
    size_t i = 0;
    while (i + 1 < COUNT_OF(units) && (milliseconds == 0 || milliseconds % units[i].worth != 0))
        i++;
    struct units_label label;
    snprintf(label.text, sizeof label.text, "%" PRId64 "%s", milliseconds / units[i].worth,
             units[i].name);
    return label;
}

static const struct {
    int (*parse)(const char *string, int64_t *number, struct problem *problem);
    struct units_label (*label)(int64_t number);
} number_types[] = {
    [SETTING_INTEGER] = {units_parse_integer, integer_label},
    [SETTING_SIZE] = {units_parse_size, units_size_label},
    [SETTING_DURATION] = {units_parse_duration, milliseconds_label},
};

static int bind_number(const struct setting_spec *spec, const char *value, int64_t *member,
                       struct problem *problem)
{
    struct units_label (*label)(int64_t) = number_types[spec->type].label;
    int64_t number;
    if (number_types[spec->type].parse(value, &number, problem) < 0)
        return -1;
    if (number < spec->least)
        return problem_set(problem, "must be at least %s, not %s", label(spec->least).text,
                           label(number).text);
    if (spec->most != 0 && number > spec->most)
        return problem_set(problem, "must be at most %s, not %s", label(spec->most).text,
                           label(number).text);
    *member = number;
    return 0;
}

static int bind_choice(const char *const *choices, const char *value, int *member,
                       struct problem *problem)
{
    for (int i = 0; choices[i]; i++) {
        if (settings_same(value, choices[i])) {
            *member = i;
            return 0;
        }
    }
    struct problem list = {0};
    for (int i = 0; choices[i]; i++) {
        const char *separator = choices[i + 1] ? ", " : " or ";
        problem_set(&list, "%s%s%s", list.text, i == 0 ? "" : separator, choices[i]);
    }
    return problem_set(problem, "\"%s\" is not %s", text_excerpt(value).text, list.text);
}

static int bind_value(const struct settings_file *file, const struct setting_spec *spec,
                      const char *value, void *member, struct problem *problem)
{
    /* A webhook's URL under the wrong key must not be quoted, now or later as a path. */
    if (spec->type != SETTING_TEXT && spec->type != SETTING_CUSTOM && strstr(value, "://"))
        return problem_set(problem, "a URL does not belong here");
    switch (spec->type) {
    case SETTING_BOOL:
        return units_parse_bool(value, member, problem);
    case SETTING_CHOICE:
        return bind_choice(spec->choices, value, member, problem);
    case SETTING_TEXT:
        *(const char **)member = value;
        return 0;
    case SETTING_PATH:
        return settings_resolve_path(file, value, member, problem);
    case SETTING_CUSTOM:
        return spec->parse(value, member, problem);
    default:
        return bind_number(spec, value, member, problem);
    }
}

int settings_bind_one(const struct settings_file *file, const struct setting *entry,
                      const struct setting_spec *spec, void *target, struct problem_list *problems)
{
    struct problem problem = {"the value is not valid"};
    if (bind_value(file, spec, entry->value, (char *)target + spec->offset, &problem) == 0)
        return 0;
    settings_report(file, entry->line, problems, "%s: %s", text_excerpt(entry->key).text,
                    problem.text);
    return -1;
}

static void report_unknown_key(const struct settings_file *file, const struct setting *entry,
                               const struct setting_spec *specs, size_t spec_count,
                               struct problem_list *problems)
{
    const char **keys = calloc(spec_count + 1, sizeof *keys);
    for (size_t i = 0; keys && i < spec_count; i++)
        keys[i] = specs[i].key;
    settings_report_unknown(file, entry->line, "key", entry->key, keys, keys ? spec_count : 0,
                            problems);
    free(keys);
}

void settings_bind(const struct settings_file *file, const struct settings_section *section,
                   const struct setting_spec *specs, size_t spec_count, void *target,
                   struct problem_list *problems)
{
    for (size_t i = 0; section && i < section->count; i++) {
        const struct setting *entry = &section->entries[i];
        size_t known = 0;
        while (known < spec_count && !settings_same(specs[known].key, entry->key))
            known++;
        if (known < spec_count)
            settings_bind_one(file, entry, &specs[known], target, problems);
        else
            report_unknown_key(file, entry, specs, spec_count, problems);
    }
}

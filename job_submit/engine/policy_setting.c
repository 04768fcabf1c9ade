#include "job_submit/engine/policy_setting.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/slurm/tres.h"

static int parse_number(const struct policy_setting *setting, const char *text, int64_t *number,
                        struct problem *problem)
{
    const int64_t minute = MINUTE * 1000;
    int64_t exact; /* in milliseconds or bytes */
    bool flag;

    switch (setting->type) {
    case POLICY_FLAG:
        if (units_parse_bool(text, &flag, problem) < 0)
            return -1;
        *number = flag;
        return 0;
    case POLICY_MINUTES:
        if (units_parse_duration(text, &exact, problem) < 0)
            return -1;
        *number = exact == UNLIMITED ? UNLIMITED : exact / minute + (exact % minute > 0);
        return *number > 0 ? 0 : problem_set(problem, "a time must be more than zero");
    case POLICY_MIB:
        if (units_parse_size(text, &exact, problem) < 0)
            return -1;
        *number = exact / MIB + (exact % MIB > 0);
        return *number > 0 ? 0 : problem_set(problem, "a size must be more than zero");
    default:
        if (units_parse_integer(text, number, problem) < 0)
            return -1;
        if (*number < 0 && setting->fallback.number >= 0)
            return problem_set(problem, "it cannot be negative");
        return 0;
    }
}

static bool is_real(const char *text)
{
    char *end;
    const double real = strtod(text, &end);

    return end > text && !*end && isfinite(real);
}

static int parse_choice(const struct policy_setting *setting, const char *text, const char **choice,
                        struct arena *arena, struct problem *problem)
{
    struct slice rest = slice_of(setting->choices);
    struct slice item;

    while (slice_next(&rest, ",", &item)) {
        if (slice_is_nocase(item, text)) {
            *choice = arena_slice(arena, item);
            return 0;
        }
    }
    return problem_set(problem, "\"%s\" is not one of %s", text, setting->choices);
}

static const char *parse_list(const char *text, struct arena *arena)
{
    struct slice rest = slice_of(text);
    struct slice item;
    struct text list = {0};

    while (slice_next(&rest, POLICY_LIST_SEPARATORS, &item)) {
        text_add(&list, list.length > 0 ? "," : "");
        text_add_bytes(&list, item.start, item.length);
    }
    return arena_adopt(arena, &list);
}

int policy_setting_parse(const struct policy_setting *setting, const char *text,
                         struct policy_value *value, struct arena *arena, struct problem *problem)
{
    const bool may_lack_value = setting->fallback.number == UNSET && !setting->fallback.text;

    *value = (struct policy_value){UNSET, NULL};
    if (may_lack_value && (!*text || strcasecmp(text, "none") == 0))
        return 0;

    switch (setting->type) {
    case POLICY_CHOICE:
        return parse_choice(setting, text, &value->text, arena, problem);
    case POLICY_LIST:
        value->text = parse_list(text, arena);
        return 0;
    case POLICY_REAL:
    case POLICY_TEXT:
        if (setting->type == POLICY_REAL && !is_real(text))
            return problem_set(problem, "\"%s\" is not a number, such as 1.5", text);
        value->text = arena_string(arena, text);
        return 0;
    default:
        return parse_number(setting, text, &value->number, problem);
    }
}

void policy_setting_describe(const struct policy_setting *setting, struct policy_value value,
                             struct text *text)
{
    if (value.text)
        text_add(text, value.text);
    else if (value.number == UNSET)
        text_add(text, "none");
    else if (value.number == UNLIMITED)
        text_add(text, "unlimited");
    else if (setting->type == POLICY_FLAG)
        text_add(text, value.number ? "yes" : "no");
    else if (setting->type == POLICY_MINUTES)
        text_add(text, units_duration_label(value.number * MINUTE).text);
    else if (setting->type == POLICY_MIB)
        text_add(text, units_mib_label(value.number).text);
    else
        text_printf(text, "%" PRId64, value.number);
}

void policy_setting_describe_as(const struct policy_setting *setting, struct policy_value value,
                                struct slice style, struct text *text)
{
    const bool is_count =
        setting->type == POLICY_INTEGER && value.number >= 0 && value.number <= COUNT_MOST;
    struct policy_setting styled = *setting;

    if (is_count && slice_is(style, "time"))
        styled.type = POLICY_MINUTES;
    else if (is_count && slice_is(style, "size"))
        styled.type = POLICY_MIB;
    policy_setting_describe(&styled, value, text);
}

#include "job_submit/engine/policy_setting.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/slurm/tres.h"

static int parse_number(const struct option *option, const char *text, int64_t *number,
                        struct problem *problem)
{
    const int64_t minute = MINUTE * 1000;
    int64_t exact; /* in milliseconds or bytes */
    bool flag;

    switch (option->type) {
    case OPTION_FLAG:
        if (units_parse_bool(text, &flag, problem) < 0)
            return -1;
        *number = flag;
        return 0;
    case OPTION_MINUTES:
        if (units_parse_duration(text, &exact, problem) < 0)
            return -1;
        *number = exact == UNLIMITED ? UNLIMITED : exact / minute + (exact % minute > 0);
        return *number > 0 ? 0 : problem_set(problem, "a time must be more than zero");
    case OPTION_MIB:
        if (units_parse_size(text, &exact, problem) < 0)
            return -1;
        *number = exact / MIB + (exact % MIB > 0);
        return *number > 0 ? 0 : problem_set(problem, "a size must be more than zero");
    default:
        if (units_parse_integer(text, number, problem) < 0)
            return -1;
        if (*number < 0 && option->fallback.number >= 0)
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

static int parse_choice(const struct option *option, const char *text, const char **choice,
                        struct arena *arena, struct problem *problem)
{
    struct slice rest = slice_of(option->choices);
    struct slice item;

    while (slice_next(&rest, ",", &item)) {
        if (slice_is_nocase(item, text)) {
            *choice = arena_slice(arena, item);
            return 0;
        }
    }
    return problem_set(problem, "\"%s\" is not one of %s", text, option->choices);
}

static const char *parse_list(const char *text, struct arena *arena)
{
    struct slice rest = slice_of(text);
    struct slice item;
    struct text list = {0};

    while (slice_next(&rest, OPTION_LIST_SEPARATORS, &item)) {
        text_add(&list, list.length > 0 ? "," : "");
        text_add_bytes(&list, item.start, item.length);
    }
    return arena_adopt(arena, &list);
}

int option_parse(const struct option *option, const char *text, struct option_value *value,
                 struct arena *arena, struct problem *problem)
{
    const bool may_lack_value = option->fallback.number == UNSET && !option->fallback.text;

    *value = (struct option_value){UNSET, NULL};
    if (may_lack_value && (!*text || strcasecmp(text, "none") == 0))
        return 0;

    switch (option->type) {
    case OPTION_CHOICE:
        return parse_choice(option, text, &value->text, arena, problem);
    case OPTION_LIST:
        value->text = parse_list(text, arena);
        return 0;
    case OPTION_REAL:
    case OPTION_TEXT:
        if (option->type == OPTION_REAL && !is_real(text))
            return problem_set(problem, "\"%s\" is not a number, such as 1.5", text);
        value->text = arena_string(arena, text);
        return 0;
    default:
        return parse_number(option, text, &value->number, problem);
    }
}

void option_describe(const struct option *option, struct option_value value, struct text *text)
{
    if (value.text)
        text_add(text, value.text);
    else if (value.number == UNSET)
        text_add(text, "none");
    else if (value.number == UNLIMITED)
        text_add(text, "unlimited");
    else if (option->type == OPTION_FLAG)
        text_add(text, value.number ? "yes" : "no");
    else if (option->type == OPTION_MINUTES)
        text_add(text, units_duration_label(value.number * MINUTE).text);
    else if (option->type == OPTION_MIB)
        text_add(text, units_mib_label(value.number).text);
    else
        text_printf(text, "%" PRId64, value.number);
}

void option_describe_as(const struct option *option, struct option_value value, struct slice style,
                        struct text *text)
{
    const bool is_count =
        option->type == OPTION_INTEGER && value.number >= 0 && value.number <= COUNT_MOST;
    struct option styled = *option;

    if (is_count && slice_is(style, "time"))
        styled.type = OPTION_MINUTES;
    else if (is_count && slice_is(style, "size"))
        styled.type = OPTION_MIB;
    option_describe(&styled, value, text);
}

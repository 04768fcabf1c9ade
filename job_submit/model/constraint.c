#include "job_submit/model/constraint.h"

#include <stdlib.h>
#include <string.h>

#define DEEPEST 3 /* the whole, brackets, parentheses: Slurm takes no more */

/* What has been read of the whole expression, or of what is between a pair of brackets. */
struct group {
    uint64_t *kinds;
    bool or_next, has_or;
};

struct reading {
    const struct features *features;
    struct group groups[DEEPEST];
    size_t depth;
    bool after_operand;
    bool is_binding;
};

bool constraint_has_count(const char *constraint)
{
    return constraint && strchr(constraint, '*');
}

bool constraint_has_choice(const char *constraint)
{
    return constraint && strchr(constraint, '[');
}

int64_t constraint_nodes(const char *constraint, int64_t least)
{
    int64_t nodes = 0;

    for (const char *star = constraint; star && (star = strchr(star, '*')); star++) {
        const long long count = strtoll(star + 1, NULL, 10);

        nodes += count < least ? least : count < INT32_MAX ? count : INT32_MAX;
    }
    return nodes;
}

/* NULL `kinds` is the empty set. */
static void combine(const struct group *group, const uint64_t *kinds, size_t words)
{
    for (size_t i = 0; i < words; i++) {
        const uint64_t word = kinds ? kinds[i] : 0;

        group->kinds[i] = group->or_next ? group->kinds[i] | word : group->kinds[i] & word;
    }
}

static void start_group(struct reading *reading)
{
    struct group *group = &reading->groups[reading->depth];

    group->or_next = group->has_or = false;
    memset(group->kinds, 0xFF, reading->features->set_words * sizeof(uint64_t));
}

/* Slurm 22.05 reads "(a)b" as "(a)". */
static void read_operand(struct reading *reading, const uint64_t *kinds)
{
    reading->is_binding &= !reading->after_operand;
    reading->after_operand = true;
    combine(&reading->groups[reading->depth], kinds, reading->features->set_words);
}

/* AND and OR bind equally, from the left; but AND can bind more for features that can change. */
static void read_operator(struct reading *reading, bool is_or)
{
    struct group *group = &reading->groups[reading->depth];

    reading->is_binding &= is_or || !group->has_or;
    reading->after_operand = false;
    group->or_next = is_or;
    group->has_or |= is_or;
}

/* In "x&[(a&b)|(c&d)]", Slurm 22.05 asks for x only with the first choice. */
static bool open_group(struct reading *reading)
{
    reading->is_binding &= reading->depth == 0 && !reading->after_operand;
    if (++reading->depth == DEEPEST)
        return false;
    start_group(reading);
    return true;
}

static bool close_group(struct reading *reading)
{
    if (reading->depth == 0)
        return false;
    reading->after_operand = false;
    read_operand(reading, reading->groups[reading->depth--].kinds);
    return true;
}

/* False if the brackets do not pair up, or are too deep. */
static bool read_expression(struct reading *reading, const char *at)
{
    bool is_sound = true;

    start_group(reading);
    while (is_sound && *at) {
        const struct slice name = {at, strcspn(at, "&,|()[]")};

        if (name.length > 0)
            read_operand(reading, features_kinds(reading->features, name));
        else if (*at == '(' || *at == '[')
            is_sound = open_group(reading);
        else if (*at == ')' || *at == ']')
            is_sound = close_group(reading);
        else
            read_operator(reading, *at == '|');
        at += name.length > 0 ? name.length : 1;
    }
    return is_sound && reading->depth == 0;
}

struct constraint_match constraint_match(const char *constraint, const struct features *features,
                                         struct arena *arena)
{
    const struct constraint_match all = {NULL, false};
    const size_t words = features->set_words;
    uint64_t *sets = constraint ? arena_array(arena, DEEPEST * words, sizeof(*sets)) : NULL;

    if (!sets)
        return all;
    if (constraint_has_count(constraint)) {
        const struct group any = {sets, .or_next = true};

        for (struct slice name, rest = slice_of(constraint); slice_next(&rest, "&,|()[]*", &name);)
            combine(&any, features_kinds(features, name), words);
        return (struct constraint_match){sets, false};
    }

    struct reading reading = {.features = features, .is_binding = true};
    for (size_t i = 0; i < DEEPEST; i++)
        reading.groups[i].kinds = sets + i * words;
    return read_expression(&reading, constraint)
               ? (struct constraint_match){sets, reading.is_binding}
               : all;
}

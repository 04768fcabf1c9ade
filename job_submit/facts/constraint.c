#include "job_submit/facts/constraint.h"

#include <stdlib.h>
#include <string.h>

#include "job_submit/facts/slice.h"

#define DEEPEST 8

bool constraint_is_plain(const char *constraint)
{
    return !constraint || !strchr(constraint, '*');
}

int64_t constraint_nodes(const char *constraint)
{
    int64_t nodes = 0;

    for (const char *star = constraint; star && (star = strchr(star, '*')); star++) {
        const long long count = strtoll(star + 1, NULL, 10);

        nodes += count < 0 ? 0 : count < INT32_MAX ? count : INT32_MAX;
    }
    return nodes;
}

static bool has_any(const char *constraint, const char *features)
{
    struct slice rest = slice_of(constraint);
    struct slice name;

    while (slice_next(&rest, "&,|()[]*", &name))
        if (slice_listed(name, features))
            return true;
    return false;
}

/* As in Slurm, AND and OR bind equally, from left to right. */
bool constraint_matches(const char *constraint, const char *features)
{
    struct group {
        bool value, or_next;
    } groups[DEEPEST] = {{true, false}};
    struct group *group = groups;

    if (!constraint_is_plain(constraint))
        return has_any(constraint, features);

    for (const char *at = constraint; at && *at;) {
        const size_t length = strcspn(at, "&,|()[]");
        bool operand = length > 0 && slice_listed((struct slice){at, length}, features);
        bool is_operand = length > 0;

        if (*at == '(' || *at == '[') {
            if (group == &groups[DEEPEST - 1])
                return true;
            *++group = (struct group){true, false};
        } else if ((*at == ')' || *at == ']') && group > groups) {
            operand = group->value;
            group--;
            is_operand = true;
        } else if (!is_operand) {
            group->or_next = *at == '|';
        }
        if (is_operand)
            group->value = group->or_next ? group->value || operand : group->value && operand;
        at += length > 0 ? length : 1;
    }
    return group > groups || group->value;
}

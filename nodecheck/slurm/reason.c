#include "nodecheck/slurm/reason.h"

#include "nodecheck/base/fixed_string.h"

#define PREFIX "nodecheck:"
#define SEPARATOR "; "

/* What the controller appends to a reason. In 22.05 it does so only for reboots. */
static const char *const SLURMS_NOTES[] = {
    " : reboot issued",  " : reboot complete",       " : reboot timed out",
    " : Not responding", " : ResumeTimeout reached", NULL,
};

struct reason reason_from_findings(const struct node_findings *findings)
{
    struct reason reason = {PREFIX};

    for (size_t i = 0; i < findings->count; i++) {
        const struct node_finding *finding = &findings->items[i];
        const char *separator = strcmp(reason.text, PREFIX) == 0 ? " " : SEPARATOR;

        if (finding->verdict == VERDICT_DRAIN && !reason_names(&reason, finding->cause))
            fixed_append(reason.text, sizeof reason.text, separator, finding->cause);
    }
    return reason;
}

struct reason reason_from_slurm(const char *text)
{
    struct reason reason;
    const char *note;

    FIXED_PRINTF(reason.text, "%s", text ? text : "");
    while ((note = string_find_last(reason.text, " : ")) && string_is_any(note, SLURMS_NOTES))
        reason.text[note - reason.text] = '\0';
    return reason;
}

bool reason_equals(const struct reason *a, const struct reason *b)
{
    return strcmp(a->text, b->text) == 0;
}

bool reason_has_our_prefix(const struct reason *reason)
{
    return string_starts_with(reason->text, PREFIX);
}

bool reason_is_kill_task(const struct reason *reason)
{
    const char *rest = reason->text;

    if (!string_skip(&rest, CAUSE_KILL_TASK))
        return false;
    /* From 25.05: " (JobId=42 StepId=0)" */
    return !*rest || (string_skip(&rest, " (JobId=") && strcmp(strchrnul(rest, ')'), ")") == 0);
}

bool reason_next_cause(const struct reason *reason, const char **cursor, char cause[CAUSE_MAX])
{
    const char *separator = *cursor ? SEPARATOR : PREFIX " ";

    if (!*cursor)
        *cursor = reason->text;
    if (!string_skip(cursor, separator))
        return false;

    const char *end = strstr(*cursor, SEPARATOR);
    size_t length = end ? (size_t)(end - *cursor) : strlen(*cursor);

    fixed_printf(cause, CAUSE_MAX, "%.*s", (int)length, *cursor);
    *cursor += length;
    return true;
}

bool reason_names(const struct reason *reason, const char *cause)
{
    char named[CAUSE_MAX];

    for (const char *cursor = NULL; reason_next_cause(reason, &cursor, named);)
        if (strcmp(named, cause) == 0)
            return true;
    return false;
}

bool reason_stands_for(const struct reason *reason, const char *cause)
{
    struct reason longer = *reason;

    return reason_names(reason, cause) ||
           !fixed_append(longer.text, sizeof longer.text, SEPARATOR, cause);
}

#include "nodecheck/base/node_finding.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "nodecheck/base/fixed_string.h"

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {"ok", "warn", "unknown", "drain"};

    return names[verdict];
}

struct culprit_label culprit_label(const struct culprit *culprit)
{
    struct culprit_label label;
    char job[32] = "";

    if (culprit->job)
        FIELD_SET(job, ", job %" PRId64, culprit->job);
    FIELD_SET(label.text, "\"%s\" (pid %" PRId64 "%s%s%s)", culprit->name, culprit->pid,
              *culprit->user ? ", user " : "", culprit->user, job);
    return label;
}

bool culprit_next_frame(const char **stack, char frame[STACK_MAX])
{
    size_t length = strcspn(*stack, "\n");

    if (!**stack)
        return false;
    field_set(frame, STACK_MAX, "%.*s", (int)length, *stack);
    field_make_printable(frame, STACK_MAX);
    *stack += length;
    field_skip(stack, "\n");
    return true;
}

static struct finding *make_room(struct findings *findings, enum verdict verdict)
{
    if (findings->count < FINDINGS_MAX)
        return &findings->items[findings->count++];

    struct finding *mildest = &findings->items[FINDINGS_MAX];

    mildest->verdict = verdict;
    for (size_t i = 0; i < FINDINGS_MAX; i++)
        if (findings->items[i].verdict < mildest->verdict)
            mildest = &findings->items[i];
    return mildest;
}

struct finding *findings_add(struct findings *findings, const char *check, enum verdict verdict,
                             const char *cause, const char *format, ...)
{
    struct finding *finding = make_room(findings, verdict);
    va_list arguments;

    *finding = (struct finding){.verdict = verdict};
    FIELD_SET(finding->check, "%s", check);
    FIELD_SET(finding->cause, "%s", cause);
    va_start(arguments, format);
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
    va_end(arguments);
    field_make_printable(finding->cause, sizeof finding->cause);
    field_make_printable(finding->message, sizeof finding->message);
    return finding;
}

enum verdict findings_verdict(const struct findings *findings, const char *check)
{
    enum verdict worst = VERDICT_OK;

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->verdict > worst && (!check || strcmp(finding->check, check) == 0))
            worst = finding->verdict;
    }
    return worst;
}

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

struct process_label process_label(const struct process_info *process)
{
    struct process_label label;
    char job[32] = "";

    if (process->job)
        FIXED_PRINTF(job, ", job %" PRId64, process->job);
    FIXED_PRINTF(label.text, "\"%s\" (pid %" PRId64 "%s%s%s)", process->name, process->pid,
                 *process->user ? ", user " : "", process->user, job);
    return label;
}

bool process_next_frame(const char **stack, char frame[STACK_MAX])
{
    size_t length = strcspn(*stack, "\n");

    if (!**stack)
        return false;
    fixed_printf(frame, STACK_MAX, "%.*s", (int)length, *stack);
    fixed_make_printable(frame, STACK_MAX);
    *stack += length;
    string_skip(stack, "\n");
    return true;
}

static struct node_finding *make_room(struct node_findings *findings, enum verdict verdict)
{
    if (findings->count < FINDINGS_MAX)
        return &findings->items[findings->count++];

    struct node_finding *mildest = &findings->items[FINDINGS_MAX];

    mildest->verdict = verdict;
    for (size_t i = 0; i < FINDINGS_MAX; i++)
        if (findings->items[i].verdict < mildest->verdict)
            mildest = &findings->items[i];
    return mildest;
}

struct node_finding *findings_add(struct node_findings *findings, const char *check,
                                  enum verdict verdict, const char *cause, const char *format, ...)
{
    struct node_finding *finding = make_room(findings, verdict);
    va_list arguments;

    *finding = (struct node_finding){.verdict = verdict};
    FIXED_PRINTF(finding->check, "%s", check);
    FIXED_PRINTF(finding->cause, "%s", cause);
    va_start(arguments, format);
    vsnprintf(finding->message, sizeof finding->message, format, arguments);
    va_end(arguments);
    fixed_make_printable(finding->cause, sizeof finding->cause);
    fixed_make_printable(finding->message, sizeof finding->message);
    return finding;
}

enum verdict findings_verdict(const struct node_findings *findings, const char *check)
{
    enum verdict worst = VERDICT_OK;

    for (size_t i = 0; i < findings->count; i++) {
        const struct node_finding *finding = &findings->items[i];

        if (finding->verdict > worst && (!check || strcmp(finding->check, check) == 0))
            worst = finding->verdict;
    }
    return worst;
}

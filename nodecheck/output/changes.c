#include "nodecheck/output/changes.h"

#include "nodecheck/base/fixed_string.h"

void changes_add_action(const struct node_report *report, struct text *lines)
{
    if (report->action == ACTION_DRAIN)
        text_printf(lines, "Drained, with the reason \"%s\"\n", report->reason.text);
    else if (report->action == ACTION_UNDRAIN)
        text_add(lines, "Undrained: its checks are clean again\n");
    else if (report->action == ACTION_REBOOT)
        text_add(lines, "Asked Slurm to reboot it once its jobs have ended\n");
}

static bool is_about(const struct reported_finding *reported, const struct node_finding *finding)
{
    return strcmp(reported->check, finding->check) == 0 &&
           strcmp(reported->cause, finding->cause) == 0;
}

static bool was_reported(const struct reported_list *reported, const struct node_finding *finding)
{
    for (size_t i = 0; i < reported->count; i++)
        if (is_about(&reported->items[i], finding) &&
            strcmp(reported->items[i].verdict, verdict_name(finding->verdict)) == 0)
            return true;
    return false;
}

static bool is_found(const struct node_findings *findings, const struct reported_finding *reported)
{
    for (size_t i = 0; i < findings->count; i++)
        if (is_about(reported, &findings->items[i]))
            return true;
    return false;
}

/* A check that could not tell has not cleared anything, other than its own earlier doubt. */
static bool is_in_doubt(const struct node_findings *findings,
                        const struct reported_finding *reported)
{
    if (strcmp(reported->verdict, verdict_name(VERDICT_UNKNOWN)) == 0)
        return false;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict == VERDICT_UNKNOWN &&
            strcmp(findings->items[i].check, reported->check) == 0)
            return true;
    return false;
}

static void add_finding(const struct node_finding *finding, struct text *lines)
{
    const char *separator = "  stack: ";
    char frame[STACK_MAX];

    text_printf(lines, "%s [%s] %s\n", verdict_name(finding->verdict), finding->check,
                finding->message);
    for (const char *stack = finding->process.stack; process_next_frame(&stack, frame);
         separator = " < ")
        text_printf(lines, "%s%s", separator, frame);
    if (*finding->process.stack)
        text_add(lines, "\n");
}

void changes_add_findings(const struct node_findings *findings,
                          const struct reported_list *reported, struct text *lines)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict != VERDICT_OK &&
            !was_reported(reported, &findings->items[i]))
            add_finding(&findings->items[i], lines);
    for (size_t i = 0; i < reported->count; i++) {
        const struct reported_finding *old = &reported->items[i];

        if (!old->momentary && !is_found(findings, old) && !is_in_doubt(findings, old))
            text_printf(lines, "cleared [%s] %s\n", old->check, old->cause);
    }
}

void changes_note_reported(const struct node_findings *findings, const struct reported_list *before,
                           struct reported_list *now)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct node_finding *finding = &findings->items[i];
        struct reported_finding reported = {.momentary = finding->momentary};

        FIXED_PRINTF(reported.check, "%s", finding->check);
        FIXED_PRINTF(reported.verdict, "%s", verdict_name(finding->verdict));
        FIXED_PRINTF(reported.cause, "%s", finding->cause);
        if (finding->verdict != VERDICT_OK && !was_reported(now, finding))
            now->items[now->count++] = reported;
    }
    for (size_t i = 0; i < before->count && now->count < FINDINGS_MAX; i++)
        if (!is_found(findings, &before->items[i]) && is_in_doubt(findings, &before->items[i]))
            now->items[now->count++] = before->items[i];
}

#include "nodecheck/output/changes.h"

#include "nodecheck/base/fixed_string.h"

void news_add_action(const struct report *report, struct text *lines)
{
    if (report->action == ACTION_DRAIN)
        text_printf(lines, "Drained, with the reason \"%s\"\n", report->reason.text);
    else if (report->action == ACTION_UNDRAIN)
        text_add(lines, "Undrained: its checks are clean again\n");
    else if (report->action == ACTION_REBOOT)
        text_add(lines, "Asked Slurm to reboot it once its jobs have ended\n");
}

static bool is_about(const struct told *told, const struct finding *finding)
{
    return strcmp(told->check, finding->check) == 0 && strcmp(told->cause, finding->cause) == 0;
}

static bool was_told(const struct told_list *told, const struct finding *finding)
{
    for (size_t i = 0; i < told->count; i++)
        if (is_about(&told->items[i], finding) &&
            strcmp(told->items[i].verdict, verdict_name(finding->verdict)) == 0)
            return true;
    return false;
}

static bool is_found(const struct findings *findings, const struct told *told)
{
    for (size_t i = 0; i < findings->count; i++)
        if (is_about(told, &findings->items[i]))
            return true;
    return false;
}

/* A check that could not tell has not cleared anything, other than its own earlier doubt. */
static bool is_in_doubt(const struct findings *findings, const struct told *told)
{
    if (strcmp(told->verdict, verdict_name(VERDICT_UNKNOWN)) == 0)
        return false;
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict == VERDICT_UNKNOWN &&
            strcmp(findings->items[i].check, told->check) == 0)
            return true;
    return false;
}

static void add_finding(const struct finding *finding, struct text *lines)
{
    const char *separator = "  stack: ";
    char frame[STACK_MAX];

    text_printf(lines, "%s [%s] %s\n", verdict_name(finding->verdict), finding->check,
                finding->message);
    for (const char *stack = finding->culprit.stack; culprit_next_frame(&stack, frame);
         separator = " < ")
        text_printf(lines, "%s%s", separator, frame);
    if (*finding->culprit.stack)
        text_add(lines, "\n");
}

void news_add_changes(const struct findings *findings, const struct told_list *told,
                      struct text *lines)
{
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict != VERDICT_OK && !was_told(told, &findings->items[i]))
            add_finding(&findings->items[i], lines);
    for (size_t i = 0; i < told->count; i++) {
        const struct told *old = &told->items[i];

        if (!old->momentary && !is_found(findings, old) && !is_in_doubt(findings, old))
            text_printf(lines, "cleared [%s] %s\n", old->check, old->cause);
    }
}

void news_remember(const struct findings *findings, const struct told_list *before,
                   struct told_list *now)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        struct told told = {.momentary = finding->momentary};

        FIELD_SET(told.check, "%s", finding->check);
        FIELD_SET(told.verdict, "%s", verdict_name(finding->verdict));
        FIELD_SET(told.cause, "%s", finding->cause);
        if (finding->verdict != VERDICT_OK && !was_told(now, finding))
            now->items[now->count++] = told;
    }
    for (size_t i = 0; i < before->count && now->count < FINDINGS_MAX; i++)
        if (!is_found(findings, &before->items[i]) && is_in_doubt(findings, &before->items[i]))
            now->items[now->count++] = before->items[i];
}

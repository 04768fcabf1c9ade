#include "nodecheck/output/node_report.h"

#include <inttypes.h>
#include <stdio.h>

const char *action_name(enum action action)
{
    static const char *const names[ACTION_COUNT] = {"none", "drain", "undrain", "reboot"};

    return names[action];
}

static void add_row(struct text *table, const char *check, const char *verdict, const char *details)
{
    text_printf(table, "%-17s %-8s %s\n", check, verdict, details);
}

static void add_table(const struct node_report *report, struct text *table)
{
    const struct node_findings *findings = &report->findings;
    char frame[STACK_MAX];

    add_row(table, "CHECK", "VERDICT", "DETAILS");
    for (size_t i = 0; i < findings->count; i++) {
        const struct node_finding *finding = &findings->items[i];

        add_row(table, finding->check, verdict_name(finding->verdict), finding->message);
        for (const char *stack = finding->process.stack; process_next_frame(&stack, frame);)
            text_printf(table, "%28s %s\n", "", frame);
    }
    text_printf(table, "\nVerdict: %s%s\n", verdict_name(findings_verdict(findings, NULL)),
                report->dry_run ? " (a dry run: nothing was changed)" : "");
}

/* After the first member of an object. An empty string is left out. */
static void add_member(struct text *json, const char *name, const char *value)
{
    if (!*value)
        return;
    text_printf(json, ", \"%s\": ", name);
    text_add_json(json, value);
}

static void add_process(struct text *json, const struct process_info *process)
{
    const char *separator = ", \"stack\": [";
    char frame[STACK_MAX];

    if (process->pid)
        text_printf(json, ", \"pid\": %" PRId64 ", \"tid\": %" PRId64, process->pid, process->tid);
    add_member(json, "process", process->name);
    add_member(json, "user", process->user);
    if (process->job)
        text_printf(json, ", \"job\": %" PRId64, process->job);
    for (const char *stack = process->stack; process_next_frame(&stack, frame); separator = ", ") {
        text_add(json, separator);
        text_add_json(json, frame);
    }
    if (*process->stack)
        text_add(json, "]");
}

static void add_finding(struct text *json, const struct node_finding *finding)
{
    text_add(json, "{\"check\": ");
    text_add_json(json, finding->check);
    add_member(json, "verdict", verdict_name(finding->verdict));
    add_member(json, "message", finding->message);
    add_member(json, "cause", finding->cause);
    add_process(json, &finding->process);
    text_add(json, "}");
}

static void add_json(const struct node_report *report, struct text *json)
{
    const struct node_findings *findings = &report->findings;

    text_printf(json, "{\"verdict\": \"%s\"", verdict_name(findings_verdict(findings, NULL)));
    if (*report->node) {
        add_member(json, "node", report->node);
        text_printf(json, ", \"dry_run\": %s", report->dry_run ? "true" : "false");
        add_member(json, "action", action_name(report->action));
        add_member(json, "reason", report->reason.text);
    }
    text_add(json, ", \"findings\": [");
    for (size_t i = 0; i < findings->count; i++) {
        text_add(json, i ? ", " : "");
        add_finding(json, &findings->items[i]);
    }
    text_add(json, "]}\n");
}

enum exit_code node_report_print_text(struct text *text, enum exit_code code)
{
    bool printed = !text->failed && fputs(text_string(text), stdout) >= 0 && fflush(stdout) == 0;

    text_free(text);
    if (printed)
        return code;
    perror("nodecheck: cannot print the result");
    return code == EXIT_HEALTHY ? EXIT_UNKNOWN : code;
}

enum exit_code node_report_print(const struct node_report *report, bool as_json)
{
    static const enum exit_code codes[VERDICT_COUNT] = {
        [VERDICT_UNKNOWN] = EXIT_UNKNOWN,
        [VERDICT_DRAIN] = EXIT_DRAIN,
    };
    struct text text = {0};

    (as_json ? add_json : add_table)(report, &text);
    return node_report_print_text(&text, codes[findings_verdict(&report->findings, NULL)]);
}

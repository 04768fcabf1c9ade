#include "nodecheck/output/node_report.h"

#include <stdio.h>

#include "nodecheck/base/node_json.h"

#define ROW "%-17s %-8s %s\n"

static void add_table(const struct node_report *report, struct text *table)
{
    const struct node_findings *findings = &report->findings;
    char frame[STACK_MAX];

    text_printf(table, ROW, "CHECK", "VERDICT", "DETAILS");
    for (size_t i = 0; i < findings->count; i++) {
        const struct node_finding *finding = &findings->items[i];

        text_printf(table, ROW, finding->check, verdict_name(finding->verdict), finding->message);
        for (const char *stack = finding->process.stack; process_next_frame(&stack, frame);)
            text_printf(table, "%28s %s\n", "", frame);
    }
    text_printf(table, "\nVerdict: %s%s\n", verdict_name(findings_verdict(findings, NULL)),
                report->dry_run ? " (a dry run: nothing was changed)" : "");
}

static void put_unless_empty(json_object *object, const char *name, const char *value)
{
    if (*value)
        node_json_put(object, name, node_json_string(value));
}

static void put_finding(json_object *object, const struct node_finding *finding)
{
    const struct process_info *process = &finding->process;
    char frame[STACK_MAX];

    put_unless_empty(object, "check", finding->check);
    put_unless_empty(object, "verdict", verdict_name(finding->verdict));
    put_unless_empty(object, "message", finding->message);
    put_unless_empty(object, "cause", finding->cause);
    if (process->pid) {
        node_json_put(object, "pid", json_object_new_int64(process->pid));
        node_json_put(object, "tid", json_object_new_int64(process->tid));
    }
    put_unless_empty(object, "process", process->name);
    put_unless_empty(object, "user", process->user);
    if (process->job)
        node_json_put(object, "job", json_object_new_int64(process->job));
    if (*process->stack) {
        json_object *frames = node_json_put(object, "stack", json_object_new_array());

        for (const char *stack = process->stack; process_next_frame(&stack, frame);)
            node_json_append(frames, node_json_string(frame));
    }
}

static void add_json(const struct node_report *report, struct text *json)
{
    const struct node_findings *findings = &report->findings;
    json_object *root = node_json_start(OUTPUT_VERSION);

    put_unless_empty(root, "verdict", verdict_name(findings_verdict(findings, NULL)));
    if (*report->node) {
        put_unless_empty(root, "node", report->node);
        node_json_put(root, "dry_run", json_object_new_boolean(report->dry_run));
        put_unless_empty(root, "action", action_name(report->action));
        put_unless_empty(root, "reason", report->reason.text);
    }

    json_object *list = node_json_put(root, "findings", json_object_new_array());

    for (size_t i = 0; i < findings->count; i++)
        put_finding(node_json_append(list, json_object_new_object()), &findings->items[i]);
    node_json_finish(root, json);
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

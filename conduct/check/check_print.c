#include "conduct/check/check_print.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/cli/json_output.h"
#include "common/cli/terminal.h"

/* The owner's message comes below, so only the findings that it leaves out show their words. */
static const struct {
    const char *label;
    enum style style;
    bool shows_text;
} outcomes[OUTCOME_COUNT] = {
    [OUTCOME_REFUSED] = {"refuses it", STYLE_BAD, false},
    [OUTCOME_WARNED] = {"warns", STYLE_WARNING, false},
    [OUTCOME_TOLD] = {"tells its owner", STYLE_PLAIN, false},
    [OUTCOME_AUDITED] = {"only logs", STYLE_WARNING, true},
    [OUTCOME_WAIVED] = {"is waived by the exception", STYLE_WARNING, false},
    [OUTCOME_TOLERATED] = {"tolerates it", STYLE_PLAIN, true},
    [OUTCOME_FAILED] = {"fails", STYLE_BAD, true},
    [OUTCOME_SET_ASIDE] = {"is set aside", STYLE_BAD, true},
    [OUTCOME_LOGGED] = {"logs", STYLE_PLAIN, true},
};

/* The lines of one rule, of which only the first names it. */
struct row {
    const char *id;
    int width;
    size_t lines;
};

static void start_line(struct row *row)
{
    printf("  %-*s  ", row->width, row->lines++ == 0 ? row->id : "");
}

/* A policy's variables are its own words, and the user asked, so here their values show. */
static const char *value_of(const struct change *change, const struct verdict *verdict)
{
    struct slice name = slice_of(change->field);
    const char *value = change->applied && slice_skip(&name, "env.")
                            ? request_getenv(&verdict->job, name.start)
                            : NULL;

    return value ? value : change->value;
}

static void print_rule(const struct rule *rule, const struct verdict *verdict, int width)
{
    struct row row = {rule->policy->id, width, 0};
    const struct finding *last = NULL;

    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        const bool shows_text = outcomes[finding->outcome].shows_text && finding->text;

        if (strcmp(finding->rule, row.id) != 0 ||
            (finding->outcome == OUTCOME_TOLD && !verdict->accepted) ||
            (last && last->outcome == finding->outcome && !shows_text))
            continue;
        start_line(&row);
        terminal_print(outcomes[finding->outcome].style, "%s", outcomes[finding->outcome].label);
        printf("%s%s\n", shows_text ? ": " : "", shows_text ? finding->text : "");
        last = finding;
    }
    for (const struct change *change = verdict->changes; change; change = change->next) {
        if (strcmp(change->rule, row.id) != 0)
            continue;
        start_line(&row);
        printf("%s %s = ", change->applied && verdict->accepted ? "sets" : "would set",
               change->field);
        terminal_words(value_of(change, verdict), TERMINAL_VALUE_MOST);
        putchar('\n');
    }
    if (row.lines == 0) {
        start_line(&row);
        terminal_print(STYLE_DIM, "%s", rule->mode == MODE_OFF ? "off" : "ok");
        putchar('\n');
    }
}

static const struct finding *finding_of_slurm(const struct verdict *verdict)
{
    const struct finding *first = verdict->findings;

    return first && strcmp(first->rule, RULE_OF_SLURM) == 0 ? first : NULL;
}

/* False if Slurm has nothing against the job. */
static bool print_slurms_answer(const struct job_check *check, const char *other_plugins)
{
    bool has_answer = false;

    for (size_t i = 0; i < check->count; i++) {
        const struct finding *finding = finding_of_slurm(&check->verdicts[i]);

        if (!finding)
            continue;
        if (!has_answer)
            terminal_print(
                check->accepted ? STYLE_WARNING : STYLE_BAD, "%s\n",
                check->accepted
                    ? "The rules accept this job, but Slurm may refuse it or never start it."
                    : "Slurm would refuse this job, though it keeps the rules.");
        has_answer = true;
        if (check->count > 1)
            printf("  Component %zu:\n", i);
        printf("  %s\n  Fix: %s\n", finding->text, finding->fix);
    }
    if (has_answer && other_plugins)
        printf("  That is unless another job_submit plugin (%s) changes the job.\n", other_plugins);
    return has_answer;
}

void check_print(const struct job_check *check, const struct rulebook *rulebook,
                 const char *other_plugins)
{
    const int64_t gpus = check->verdicts[check->count - 1].gpus;
    size_t width = 0;

    for (size_t i = 0; i < rulebook->rule_count; i++)
        if (strlen(rulebook->rules[i].policy->id) > width)
            width = strlen(rulebook->rules[i].policy->id);

    if (!print_slurms_answer(check, other_plugins)) {
        terminal_print(check->accepted ? STYLE_GOOD : STYLE_BAD, "The rules %s this job.",
                       check->accepted ? "accept" : "refuse");
        if (gpus > 0)
            printf(" It could get %" PRId64 " GPU%s.", gpus, gpus == 1 ? "" : "s");
        putchar('\n');
    }
    for (size_t i = 0; i < check->count; i++) {
        putchar('\n');
        if (check->verdicts[i].job.component != UNSET)
            printf("Component %zu:\n", i);
        for (size_t j = 0; j < rulebook->rule_count; j++)
            print_rule(&rulebook->rules[j], &check->verdicts[i], (int)width);
    }
    if (check->message.length > 0) {
        fputs("\nIts owner reads:\n\n", stdout);
        terminal_indented("  ", text_string(&check->message));
    }
}

static void put_component(json_object *component, const struct verdict *verdict)
{
    json_object *findings = json_put(component, "findings", json_object_new_array());
    json_object *changes = json_put(component, "changes", json_object_new_array());

    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        json_object *item = json_put(findings, NULL, json_object_new_object());

        json_put_text(item, "rule", finding->rule);
        json_put_text(item, "outcome", outcome_names[finding->outcome]);
        json_put_text(item, "text", finding->text);
        json_put_text(item, "why", finding->why);
        json_put_text(item, "fix", finding->fix);
        json_put_text(item, "link", finding->link);
    }
    for (const struct change *change = verdict->changes; change; change = change->next) {
        json_object *item = json_put(changes, NULL, json_object_new_object());

        json_put_text(item, "rule", change->rule);
        json_put_text(item, "field", change->field);
        json_put_text(item, "value", value_of(change, verdict));
        json_put(item, "applied", json_object_new_boolean(change->applied && verdict->accepted));
    }
}

void check_print_json(const struct job_check *check)
{
    json_object *root = json_output_create();

    json_put(root, "accepted", json_object_new_boolean(check->accepted));
    json_put(root, "gpus", json_object_new_int64(check->verdicts[check->count - 1].gpus));
    json_put_text(root, "message", text_string(&check->message));
    json_object *components = json_put(root, "components", json_object_new_array());
    for (size_t i = 0; i < check->count; i++)
        put_component(json_put(components, NULL, json_object_new_object()), &check->verdicts[i]);
    json_output_print(root);
}

#include "joblog/decision.h"

#include <stdalign.h>
#include <string.h>

#include "joblog/log_line.h"

const char *const withheld_names[] = {"script", "command_line", "program", "env"};

const char *const stage_names[] = {
    [STAGE_NEVER] = "never",     [STAGE_SUBMIT] = "submit",   [STAGE_EDIT] = "edit",
    [STAGE_PENDING] = "pending", [STAGE_STARTED] = "started",
};

void *spool_take(struct spool *spool, size_t size)
{
    void *taken = spool->next;

    size = (size + alignof(int64_t) - 1) & ~(alignof(int64_t) - 1);
    if (size >= (size_t)(spool->end - spool->next)) {
        spool->next = spool->end;
        return NULL;
    }
    spool->next += size;
    return taken;
}

static const char *copy_text(struct decision *decision, const char *text, struct spool *spool)
{
    if (!text)
        return NULL;
    const size_t length = strnlen(text, DECISION_TEXT_MOST);
    char *copy = spool_take(spool, length + 1);

    if (copy)
        *(char *)mempcpy(copy, text, length) = '\0';
    decision->is_cut |= text[length] != '\0';
    return copy;
}

static const struct request *copy_request(struct decision *decision, const struct request *request,
                                          struct spool *spool)
{
    struct request *copy = request ? spool_take(spool, sizeof(*copy)) : NULL;

    if (!copy)
        return NULL;
    *copy = *request;
    copy->env = NULL;
    copy->env_count = 0;
    copy->env_edits = NULL;
    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];
        const char *text = field_is_text(field) ? field_text(field, request) : NULL;

        if (text)
            field_set_text(field, copy,
                           field->flags & FIELD_PRIVATE ? NULL : copy_text(decision, text, spool));
    }
    return copy;
}

bool decision_has(const struct decision *decision, const char *rule, enum outcome outcome)
{
    for (size_t i = 0; i < decision->rule_outcome_count; i++)
        if (decision->rule_outcomes[i].outcome == outcome &&
            strcmp(decision->rule_outcomes[i].rule, rule) == 0)
            return true;
    return false;
}

static void copy_rule_outcomes(struct decision *decision, const struct finding *findings,
                               struct spool *spool)
{
    size_t count = 0;

    for (const struct finding *finding = findings; finding; finding = finding->next)
        count++;
    struct rule_outcome *outcomes = spool_take(spool, count * sizeof(*outcomes));
    decision->rule_outcomes = outcomes;
    for (const struct finding *finding = findings; outcomes && finding; finding = finding->next) {
        if (finding->outcome == OUTCOME_LOGGED ||
            decision_has(decision, finding->rule, finding->outcome))
            continue;
        const char *rule = copy_text(decision, finding->rule, spool);
        if (rule)
            outcomes[decision->rule_outcome_count++] =
                (struct rule_outcome){rule, finding->outcome};
    }
}

static void copy_changes(struct decision *decision, const struct change *change,
                         struct spool *spool)
{
    struct change *last = NULL;

    for (struct change *copy; change && (copy = spool_take(spool, sizeof(*copy)));
         change = change->next) {
        *copy = (struct change){.rule = copy_text(decision, change->rule, spool),
                                .field = copy_text(decision, change->field, spool),
                                .value = copy_text(decision, change->value, spool),
                                .applied = change->applied};
        if (last)
            last->next = copy;
        else
            decision->changes = copy;
        last = copy;
    }
}

bool decision_copy(struct decision *decision, const struct eval_input *input,
                   const struct verdict *verdict, struct spool *spool)
{
    const struct request *job = input->job;

    *decision = (struct decision){
        .time = input->now,
        .event = input->event,
        .stage = input->stage,
        .accepted = verdict->accepted,
        .predates_rules = input->predates_rules,
        .withheld = {[WITHHELD_SCRIPT] = job->script || (input->before && job->batch == 1),
                     [WITHHELD_COMMAND_LINE] = job->command_line != NULL,
                     [WITHHELD_PROGRAM] = job->program != NULL,
                     [WITHHELD_ENV] = job->env_count > 0},
        .gpus = verdict->gpus,
    };
    decision->exception = copy_text(decision, verdict->exception, spool);
    decision->job = copy_request(decision, job, spool);
    decision->before = copy_request(decision, input->before, spool);
    copy_rule_outcomes(decision, verdict->findings, spool);
    copy_changes(decision, verdict->changes, spool);
    return spool->next != spool->end;
}

static void write_request(const char *key, const struct request *request, struct text *line)
{
    json_open(line, key, "{");
    for (const struct field *field = request_fields; field < request_fields + request_field_count;
         field++) {
        if (field_is_text(field))
            json_add_text(line, field->name, field_text(field, request));
        else if (field->type != FIELD_FLAG)
            json_add_number(line, field->name, field_number(field, request));
        else if (field_number(field, request) != UNSET)
            json_add_flag(line, field->name, field_number(field, request));
    }
    text_add(line, "}");
}

/* What a report needs comes before "changes", so that it can leave the rest unparsed. */
void decision_write(const struct decision *decision, struct text *line)
{
    log_line_begin(line, LINE_START("decision"), decision->time);
    json_add_text(line, "event", event_names[decision->event]);
    json_add_text(line, "user", decision->job->user ? decision->job->user : "");
    json_add_flag(line, "accepted", decision->accepted);

    json_open(line, "findings", "[");
    for (size_t i = 0; i < decision->rule_outcome_count; i++) {
        json_open(line, NULL, "{");
        json_add_text(line, "rule", decision->rule_outcomes[i].rule);
        json_add_text(line, "outcome", outcome_names[decision->rule_outcomes[i].outcome]);
        text_add(line, "}");
    }
    text_add(line, "]");

    json_open(line, "changes", "[");
    for (const struct change *change = decision->changes; change; change = change->next) {
        json_open(line, NULL, "{");
        json_add_text(line, "rule", change->rule);
        json_add_text(line, "field", change->field);
        json_add_text(line, "value", change->value);
        json_add_flag(line, "applied", change->applied);
        text_add(line, "}");
    }
    text_add(line, "]");

    json_add_number(line, "gpus", decision->gpus);
    json_add_text(line, "exception", decision->exception);
    json_open(line, "withheld", "[");
    for (size_t i = 0; i < WITHHELD_COUNT; i++)
        json_add_text(line, NULL, decision->withheld[i] ? withheld_names[i] : NULL);
    text_add(line, "]");
    if (decision->is_cut)
        json_add_flag(line, "cut", true);
    write_request("job", decision->job, line);
    if (decision->before) {
        json_add_text(line, "stage", stage_names[decision->stage]);
        if (decision->predates_rules)
            json_add_flag(line, "predates_rules", true);
        write_request("before", decision->before, line);
    }
    log_line_end(line);
}

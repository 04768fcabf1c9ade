#include "job_submit/engine/eval_state.h"

#include <string.h>

#include "job_submit/engine/message.h"
#include "job_submit/tags/tags.h"

const char *const event_names[] = {"submit", "update", "wait", "watch"};

void eval_state_restore(struct eval_state *eval, const struct request *job)
{
    *eval->job = *job;
    eval->placed = false;
    eval->gpus = UNSET;
}

void eval_state_reset(struct eval_state *eval)
{
    eval_state_restore(eval, eval->input->job);
    eval->verdict->findings = NULL;
    eval->verdict->changes = NULL;
    eval->verdict->exception = NULL;
}

/* It zeroes little: most of the state is the placement, which is large. */
void eval_state_init(struct eval_state *eval, const struct conduct_config *config,
                     const struct catalog *catalog, const struct eval_input *input,
                     struct verdict *verdict)
{
    *verdict = (struct verdict){0};
    eval->config = config;
    eval->catalog = catalog;
    eval->input = input;
    eval->verdict = verdict;
    eval->job = &verdict->job;
    eval->arena = &verdict->arena;
    eval->script.start = NULL;
    eval->placement.job = NULL;
    eval->draft = NULL;
    eval->submitted = eval->before = NULL;
    eval->is_new_to_rule = false;
    eval_state_reset(eval);
}

const struct request *eval_state_job(const struct eval_state *eval, enum view view)
{
    const struct eval_input *input = eval->input;
    const struct request *other = view == VIEW_BEFORE ? input->before : input->submitted;

    return view == VIEW_JOB ? eval->job : other ? other : input->job;
}

struct eval_state *eval_state_view(struct eval_state *eval, enum view view)
{
    struct eval_state **state = view == VIEW_BEFORE ? &eval->before : &eval->submitted;
    struct {
        struct eval_state eval;
        struct eval_input input;
        struct verdict verdict;
    } * made;

    if (view == VIEW_JOB)
        return eval;
    if (*state || !(made = arena_array(eval->arena, 1, sizeof(*made))))
        return *state;
    made->input = *eval->input;
    made->input.job = eval_state_job(eval, view);
    eval_state_init(&made->eval, eval->config, eval->catalog, &made->input, &made->verdict);
    made->eval.arena = eval->arena;
    return *state = &made->eval;
}

const struct placement *eval_state_placement(struct eval_state *eval)
{
    struct placement *placement = &eval->placement;

    if (!eval->placed && placement->job)
        eval->placed = placement_update(placement, eval->arena) == 0;
    else if (!eval->placed)
        eval->placed = placement_init(placement, eval->job, eval->input->cluster, eval->arena) == 0;
    return eval->placed ? placement : NULL;
}

int64_t eval_state_gpus(struct eval_state *eval)
{
    if (eval->gpus == UNSET && eval_state_placement(eval))
        eval->gpus = given_or(eval->job->gpus_elsewhere, 0) +
                     placement_gpus(&eval->placement, eval->config->count_shared_gpus);
    return given_or(eval->gpus, 0);
}

/* A later value replaces the rule's earlier one for the same field. */
static void note_change(struct eval_state *eval, const char *field, const char *value)
{
    const char *rule = eval->rule->policy->id;
    struct change **link = &eval->verdict->changes;

    eval->wrote = true;
    if (!field || !value)
        return;
    while (*link && !((*link)->rule == rule && strcmp((*link)->field, field) == 0))
        link = &(*link)->next;
    if (!*link)
        *link = arena_array(eval->arena, 1, sizeof(struct change));
    if (*link)
        **link = (struct change){rule, field, value, eval->rule->own_mode == MODE_ENFORCE,
                                 (*link)->next};
}

static void changed(struct eval_state *eval, const struct field *field)
{
    /* What can be set on a started job has no bearing on where it runs. */
    if (field->writable != STAGE_STARTED) {
        eval->placed = false;
        eval->gpus = UNSET;
    }
    note_change(eval, field->name, field_label(field, eval->job, eval->arena));
}

void eval_state_read_private(const struct eval_state *eval, const char *field)
{
    const struct live *live = &eval->input->live;

    if (live->reads_private)
        live->reads_private(live->data, field);
}

bool eval_state_may_set(const struct eval_state *eval, const struct field *field)
{
    return eval->input->stage <= field->writable;
}

bool eval_state_set_number(struct eval_state *eval, const struct field *field, int64_t number)
{
    if (!eval_state_may_set(eval, field) || field_number(field, eval->job) == number)
        return false;
    field_set_number(field, eval->job, number);
    changed(eval, field);
    return true;
}

bool eval_state_set_text(struct eval_state *eval, const struct field *field, const char *text)
{
    const char *old = field_text(field, eval->job);

    if (!eval_state_may_set(eval, field) || old == text || (old && text && strcmp(old, text) == 0))
        return false;
    field_set_text(field, eval->job, text);
    changed(eval, field);
    return true;
}

void eval_state_set_env(struct eval_state *eval, const char *name, const char *value)
{
    if (eval->input->stage != STAGE_SUBMIT || !eval->job->env)
        return;

    struct env_edit *edit = arena_array(eval->arena, 1, sizeof(*edit));
    if (!edit)
        return;
    *edit = (struct env_edit){name, value, eval->job->env_edits};
    eval->job->env_edits = edit;
    note_change(eval, arena_printf(eval->arena, "env.%s", name), value ? "set" : "none");
}

const char *eval_state_exception(struct eval_state *eval)
{
    const struct slice value = tags_value(eval->job->comment, eval->job->tags, "exception");
    const char *reason = value.start ? arena_slice(eval->arena, value) : NULL;

    /* A site's own translation may have a placeholder that the tags know nothing of. */
    if (reason && *reason == '<' &&
        strstr(catalog_translate(eval->catalog, "--comment=\"exception=<reason>\""), reason))
        return "";
    return reason;
}

static void append(struct eval_state *eval, struct finding finding)
{
    struct finding **link = &eval->verdict->findings;

    while (*link)
        link = &(*link)->next;
    *link = finding.text ? arena_array(eval->arena, 1, sizeof(finding)) : NULL;
    if (*link)
        **link = finding;
}

bool eval_state_excuse(struct eval_state *eval)
{
    const char *rule = eval->rule->policy->id;
    const char *reason = eval->rule->waivable ? eval_state_exception(eval) : NULL;

    if (!reason || !*reason)
        return false;
    if (eval->rule->own_mode == MODE_ENFORCE && !verdict_has(eval->verdict, rule, OUTCOME_WAIVED)) {
        eval->verdict->exception = reason;
        append(eval, (struct finding){.rule = rule,
                                      .outcome = OUTCOME_WAIVED,
                                      .text = eval_state_printable(eval, slice_of(reason), KIB),
                                      .degree = UNSET});
    }
    return true;
}

const char *eval_state_printable(struct eval_state *eval, struct slice text, size_t most)
{
    struct text printable = {0};
    size_t plain = 0;

    while (plain < text.length && text.start[plain] >= ' ' && text.start[plain] <= '~')
        plain++;
    if (plain == text.length && plain <= most) /* as most are, and copying is many times faster */
        return arena_slice(eval->arena, text);
    text_add_printable(&printable, text.start, text.length, most);
    return arena_adopt(eval->arena, &printable);
}

static void explain(struct eval_state *eval, struct finding *finding)
{
    const struct rule *rule = eval->rule;
    struct text why = {0};

    finding->link = rule->link && *rule->link ? rule->link : NULL;
    if (!rule->policy->why || !finding->sentence)
        return;
    message_about_rule(rule->policy, eval->values, eval->catalog, rule->policy->why, &why);
    finding->why = eval_state_printable(eval, slice_of(arena_adopt(eval->arena, &why)), KIB);
}

void eval_state_find(struct eval_state *eval, struct finding finding)
{
    const struct rule *rule = eval->rule;

    finding.rule = rule->policy->id;
    if (finding.outcome == OUTCOME_TOLD && rule->own_mode != MODE_ENFORCE)
        return;
    if (finding.outcome == OUTCOME_REFUSED && finding.excusable && !eval->asked_for_excuse &&
        eval_state_excuse(eval))
        return;

    if (finding.outcome == OUTCOME_REFUSED || finding.outcome == OUTCOME_WARNED) {
        explain(eval, &finding);
        finding.excusable &= rule->waivable && !eval_state_exception(eval);
        if (rule->own_mode != MODE_ENFORCE) {
            finding.was_refusal = finding.outcome == OUTCOME_REFUSED;
            finding.outcome = rule->own_mode == MODE_WARN ? OUTCOME_WARNED : OUTCOME_AUDITED;
        }
    }
    append(eval, finding);
}

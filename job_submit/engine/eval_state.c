#include "job_submit/engine/eval_state.h"

#include <string.h>

#include "job_submit/engine/message.h"
#include "job_submit/tags/tags.h"

void trial_restore(struct trial *trial, const struct request *job)
{
    *trial->job = *job;
    trial->placed = false;
    trial->gpus = UNSET;
}

void trial_reset(struct trial *trial)
{
    trial_restore(trial, trial->inquiry->job);
    trial->verdict->findings = NULL;
    trial->verdict->changes = NULL;
    trial->verdict->exception = NULL;
}

/* It zeroes little: most of a trial is the placement, which is large. */
void trial_init(struct trial *trial, const struct rulebook *rulebook, const struct inquiry *inquiry,
                struct verdict *verdict)
{
    *verdict = (struct verdict){0};
    trial->rulebook = rulebook;
    trial->inquiry = inquiry;
    trial->verdict = verdict;
    trial->job = &verdict->job;
    trial->arena = &verdict->arena;
    trial->script.start = NULL;
    trial->placement.job = NULL;
    trial->draft = NULL;
    trial_reset(trial);
}

const struct placement *trial_placement(struct trial *trial)
{
    struct placement *placement = &trial->placement;

    if (!trial->placed && placement->job)
        trial->placed = placement_update(placement, trial->arena) == 0;
    else if (!trial->placed)
        trial->placed =
            placement_init(placement, trial->job, trial->inquiry->cluster, trial->arena) == 0;
    return trial->placed ? placement : NULL;
}

int64_t trial_gpus(struct trial *trial)
{
    if (trial->gpus == UNSET && trial_placement(trial))
        trial->gpus = given_or(trial->job->gpus_elsewhere, 0) +
                      placement_gpus(&trial->placement, trial->rulebook->config->count_shared_gpus);
    return given_or(trial->gpus, 0);
}

/* A later value replaces the rule's earlier one for the same field. */
static void note_change(struct trial *trial, const char *field, const char *value)
{
    const char *rule = trial->rule->policy->id;
    struct change **link = &trial->verdict->changes;

    trial->wrote = true;
    if (!field || !value)
        return;
    while (*link && !((*link)->rule == rule && strcmp((*link)->field, field) == 0))
        link = &(*link)->next;
    if (!*link)
        *link = arena_array(trial->arena, 1, sizeof(struct change));
    if (*link)
        **link =
            (struct change){rule, field, value, trial->rule->mode == MODE_ENFORCE, (*link)->next};
}

static void changed(struct trial *trial, const struct field *field)
{
    /* What can be set on a started job has no bearing on where it runs. */
    if (field->writable != STAGE_STARTED) {
        trial->placed = false;
        trial->gpus = UNSET;
    }
    note_change(trial, field->name, field_label(field, trial->job, trial->arena));
}

void trial_read_private(const struct trial *trial, const char *field)
{
    const struct live *live = &trial->inquiry->live;

    if (live->reads_private)
        live->reads_private(live->data, field);
}

bool trial_may_set(const struct trial *trial, const struct field *field)
{
    return trial->inquiry->stage <= field->writable;
}

bool trial_set_number(struct trial *trial, const struct field *field, int64_t number)
{
    if (!trial_may_set(trial, field) || field_number(field, trial->job) == number)
        return false;
    field_set_number(field, trial->job, number);
    changed(trial, field);
    return true;
}

bool trial_set_text(struct trial *trial, const struct field *field, const char *text)
{
    const char *old = field_text(field, trial->job);

    if (!trial_may_set(trial, field) || old == text || (old && text && strcmp(old, text) == 0))
        return false;
    field_set_text(field, trial->job, text);
    changed(trial, field);
    return true;
}

void trial_set_env(struct trial *trial, const char *name, const char *value)
{
    if (trial->inquiry->stage != STAGE_SUBMIT || !trial->job->env)
        return;

    struct env_edit *edit = arena_array(trial->arena, 1, sizeof(*edit));
    if (!edit)
        return;
    *edit = (struct env_edit){name, value, trial->job->env_edits};
    trial->job->env_edits = edit;
    note_change(trial, arena_printf(trial->arena, "env.%s", name), value ? "set" : "none");
}

/* A site's own translation may have a placeholder that the tags know nothing of. */
static bool is_sites_placeholder(const struct trial *trial, const char *reason)
{
    return *reason == '<' &&
           strstr(catalog_translate(trial->rulebook->catalog, "--comment=\"exception=<reason>\""),
                  reason);
}

const char *trial_exception(struct trial *trial)
{
    const struct slice value = tags_value(trial->job->comment, trial->job->tags, "exception");
    const char *reason = value.start ? arena_slice(trial->arena, value) : NULL;

    return reason && is_sites_placeholder(trial, reason) ? "" : reason;
}

static void append(struct trial *trial, struct finding finding)
{
    struct finding **link = &trial->verdict->findings;

    while (*link)
        link = &(*link)->next;
    *link = finding.text ? arena_array(trial->arena, 1, sizeof(finding)) : NULL;
    if (*link)
        **link = finding;
}

bool trial_excuse(struct trial *trial)
{
    const char *rule = trial->rule->policy->id;
    const char *reason = trial->rule->waivable ? trial_exception(trial) : NULL;

    if (!reason || !*reason)
        return false;
    if (trial->rule->mode == MODE_ENFORCE && !verdict_has(trial->verdict, rule, OUTCOME_WAIVED)) {
        trial->verdict->exception = reason;
        append(trial, (struct finding){.rule = rule,
                                       .outcome = OUTCOME_WAIVED,
                                       .text = trial_printable(trial, slice_of(reason), KIB),
                                       .degree = UNSET});
    }
    return true;
}

const char *trial_printable(struct trial *trial, struct slice text, size_t most)
{
    struct text printable = {0};

    text_add_printable(&printable, text.start, text.length, most);
    return arena_adopt(trial->arena, &printable);
}

static void explain(struct trial *trial, struct finding *finding)
{
    const struct rule *rule = trial->rule;
    struct text why = {0};

    finding->link = rule->link && *rule->link ? rule->link : NULL;
    if (!rule->policy->why || !finding->sentence)
        return;
    message_about_rule(rule->policy, trial->values, trial->rulebook->catalog, rule->policy->why,
                       &why);
    finding->why = trial_printable(trial, slice_of(arena_adopt(trial->arena, &why)), KIB);
}

void trial_find(struct trial *trial, struct finding finding)
{
    const struct rule *rule = trial->rule;

    finding.rule = rule->policy->id;
    if (finding.outcome == OUTCOME_TOLD && rule->mode != MODE_ENFORCE)
        return;
    if (finding.outcome == OUTCOME_REFUSED && finding.excusable && !trial->minds_excuse &&
        trial_excuse(trial))
        return;

    if (finding.outcome == OUTCOME_REFUSED || finding.outcome == OUTCOME_WARNED) {
        explain(trial, &finding);
        finding.excusable &= rule->waivable && !trial_exception(trial);
        if (rule->mode != MODE_ENFORCE)
            finding.outcome = rule->mode == MODE_WARN ? OUTCOME_WARNED : OUTCOME_AUDITED;
    }
    append(trial, finding);
}

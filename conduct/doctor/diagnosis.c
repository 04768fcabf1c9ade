#include "conduct/doctor/diagnosis.h"

void exam_find(struct exam *exam, enum severity severity, const char *fix, const char *format, ...)
{
    struct diagnosis **end = &exam->diagnoses;
    struct text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    const char *sentence = arena_adopt(&exam->arena, &text);
    struct diagnosis *diagnosis = arena_array(&exam->arena, 1, sizeof(*diagnosis));
    if (exam->arena.failed)
        return;
    *diagnosis = (struct diagnosis){severity, exam->topic, sentence, fix, NULL};
    while (*end)
        end = &(*end)->next;
    *end = diagnosis;
}

const char *exam_setting(const struct exam *exam, const char *key)
{
    return slurm_value(exam->slurm->settings, key);
}

bool exam_has_rule(const struct exam *exam, const char *id)
{
    const struct rule *rule = rulebook_rule(exam->rulebook, id);

    return rule && rule->mode != MODE_OFF;
}

const char *exam_option(const struct exam *exam, const char *id, const char *name)
{
    if (!exam_has_rule(exam, id))
        return NULL;

    const struct rule *rule = rulebook_rule(exam->rulebook, id);
    const struct option *option = policy_option(rule->policy, slice_of(name));
    return option ? rule->values[option - rule->policy->option_specs].text : NULL;
}

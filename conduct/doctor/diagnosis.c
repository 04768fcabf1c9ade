#include "conduct/doctor/diagnosis.h"

void doctor_report(struct doctor *doctor, enum severity severity, const char *fix,
                   const char *format, ...)
{
    struct diagnosis **end = &doctor->diagnoses;
    struct text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    const char *sentence = arena_adopt(&doctor->arena, &text);
    struct diagnosis *diagnosis = arena_array(&doctor->arena, 1, sizeof(*diagnosis));
    if (doctor->arena.failed)
        return;
    *diagnosis = (struct diagnosis){severity, doctor->topic, sentence, fix, NULL};
    while (*end)
        end = &(*end)->next;
    *end = diagnosis;
}

const char *doctor_setting(const struct doctor *doctor, const char *key)
{
    return slurm_value(doctor->slurm->settings, key);
}

bool doctor_has_rule(const struct doctor *doctor, const char *id)
{
    const struct rule *rule = rulebook_rule(doctor->rulebook, id);

    return rule && rule->mode != MODE_OFF;
}

#include "web/job/site_programs.h"

#include <stddef.h>
#include <stdio.h>

#include "common/text.h"
#include "common/units.h"
#include "web/base/json_fields.h"

struct program {
    const char *command, *setup, *description, *arguments, *partition, *features;
    int64_t time, memory, gpu_memory, cpus, gpus;
};

#define KEY(member, type) #member, SETTING_##type, offsetof(struct program, member)

static const struct setting_spec keys[] = {
    {KEY(command, TEXT), .least = 0},      {KEY(setup, TEXT), .least = 0},
    {KEY(description, TEXT), .least = 0},  {KEY(arguments, TEXT), .least = 0},
    {KEY(partition, TEXT), .least = 0},    {KEY(features, TEXT), .least = 0},
    {KEY(time, DURATION), .least = 1000},  {KEY(memory, SIZE), .least = MIB},
    {KEY(gpu_memory, SIZE), .least = MIB}, {KEY(cpus, INTEGER), .least = 1},
    {KEY(gpus, INTEGER), .least = 0},
};

static void describe_key(const struct setting_spec *key, const struct program *program,
                         json_object *description)
{
    const void *member = (const char *)program + key->offset;
    struct units_label label;

    if (key->type == SETTING_TEXT) {
        if (*(const char *const *)member)
            fields_set_string(description, key->key, *(const char *const *)member);
        return;
    }

    const int64_t number = *(const int64_t *)member;
    if (number == UNSET)
        return;
    if (key->type == SETTING_DURATION)
        label = units_duration_label(number == UNLIMITED ? number : number / 1000);
    else if (key->type == SETTING_SIZE)
        label = units_mib_label(number / MIB);
    else
        snprintf(label.text, sizeof(label.text), "%lld", (long long)number);
    fields_set_string(description, key->key, label.text);
}

json_object *site_programs(const struct settings_file *file, struct problem_list *problems)
{
    json_object *programs = fields_new_array();

    for (size_t i = 0; i < file->count; i++) {
        const struct settings_section *section = &file->sections[i];
        const size_t problems_before = problem_list_total(problems);
        struct program program = {
            .time = UNSET, .memory = UNSET, .gpu_memory = UNSET, .cpus = UNSET, .gpus = UNSET};

        if (!settings_same(section->kind, "program") || !*section->name)
            continue;
        settings_bind(file, section, keys, COUNT_OF(keys), &program, problems);
        if (section->bad_line > 0)
            settings_report(file, section->bad_line, problems,
                            "this line of [program %s] is unclear",
                            text_excerpt(section->name).text);
        else if (!program.command || !*program.command)
            settings_report(file, section->line, problems, "[program %s] needs a command",
                            text_excerpt(section->name).text);
        if (problem_list_total(problems) > problems_before)
            continue;

        json_object *description = fields_append(programs, fields_new_object());
        fields_set_string(description, "name", section->name);
        for (size_t key = 0; key < COUNT_OF(keys); key++)
            describe_key(&keys[key], &program, description);
    }
    return programs;
}

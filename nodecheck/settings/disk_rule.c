#include "nodecheck/settings/disk_rule.h"

#include "nodecheck/base/fixed_string.h"

#define AT(member) .offset = offsetof(struct disk_rule, member)

static const struct thresholds USUAL = {{THRESHOLD_PERCENT_USED, 85}, {THRESHOLD_PERCENT_USED, 95}};

static const char *const GROUP_NAMES[DISK_ONE_PATH] = {"system", "local", "shared"};

static const struct setting_spec KEYS[] = {
    {"path", SETTING_PATH, AT(path)},
    {"nodes", SETTING_TEXT, AT(nodes)},
    {"mode", SETTING_CHOICE, AT(mode), .choices = MODE_NAMES},
    {"mounted", SETTING_BOOL, AT(mounted)},
    {"type", SETTING_TEXT, AT(type)},
    {"writable", SETTING_BOOL, AT(writable)},
    {"warn", SETTING_CUSTOM, AT(space.warn), .parse = threshold_parse_space},
    {"drain", SETTING_CUSTOM, AT(space.drain), .parse = threshold_parse_space},
    {"inodes_warn", SETTING_CUSTOM, AT(inodes.warn), .parse = threshold_parse_inodes},
    {"inodes_drain", SETTING_CUSTOM, AT(inodes.drain), .parse = threshold_parse_inodes},
};

void disk_rule_defaults(struct disk_rule rules[DISK_DEFAULT_RULES])
{
    for (enum disk_group group = 0; group < DISK_DEFAULT_RULES; group++) {
        rules[group] = (struct disk_rule){
            .group = group,
            .mode = MODE_UNSET,
            .writable = true,
            .space = USUAL,
            .inodes = USUAL,
        };
    }
    /* A data disk that is full stops only the jobs that write there. */
    rules[DISK_LOCAL].space.drain = rules[DISK_LOCAL].inodes.drain =
        (struct threshold){THRESHOLD_NEVER, 0};
}

/* The mount table spells each path in one way only. */
static void drop_spare_slashes(char *path)
{
    char *kept = path;

    for (const char *next = path; *next; next++)
        if (*next != '/' || (next[1] != '/' && (next[1] != '\0' || kept == path)))
            *kept++ = *next;
    *kept = '\0';
}

/* Inodes follow the thresholds of space, unless those are sizes. */
static struct thresholds usual_for_inodes(const struct thresholds *space)
{
    if (space->drain.kind == THRESHOLD_AMOUNT_FREE)
        return USUAL;
    if (space->warn.kind != THRESHOLD_AMOUNT_FREE)
        return *space;

    struct thresholds usual = {.drain = space->drain};

    thresholds_complete(&usual, &USUAL);
    return usual;
}

static const char *complete(struct disk_rule *rule)
{
    if (thresholds_complete(&rule->space, &USUAL) < 0)
        return "warn must be reached before drain";

    const struct thresholds usual = usual_for_inodes(&rule->space);

    if (thresholds_complete(&rule->inodes, &usual) < 0)
        return "inodes_warn must be reached before inodes_drain";
    if (rule->mounted && rule->group != DISK_ONE_PATH)
        return "mounted = yes needs the path of one mount point";
    if (rule->type && !rule->mounted)
        return "type goes with mounted = yes";
    return NULL;
}

void disk_rule_read(const struct settings_file *file, const struct settings_section *section,
                    struct disk_rule *rule, struct problem_list *problems)
{
    const struct setting *path = settings_find(section, "path");

    *rule = (struct disk_rule){.group = DISK_ONE_PATH, .mode = MODE_UNSET, .writable = true};
    for (enum disk_group group = 0; path && group < DISK_ONE_PATH; group++)
        if (settings_same(path->value, GROUP_NAMES[group]))
            rule->group = group;
    settings_bind(file, section, KEYS, COUNT_OF(KEYS), rule, problems);
    drop_spare_slashes(rule->path);

    const char *mistake = complete(rule);

    if (!path || !*path->value)
        mistake = "a path is needed: a folder, or system, local or shared";
    if (mistake)
        settings_report(file, section->line, problems, "[disk %s]: %s", section->name, mistake);
}

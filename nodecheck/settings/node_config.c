#include "nodecheck/settings/node_config.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/text.h"
#include "common/units.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/base/fixed_string.h"

#define AT(member) .offset = offsetof(struct node_config, member)
#define MODE_OF(check) "mode", SETTING_CHOICE, AT(modes[check]), .choices = MODE_NAMES
#define KEYS(array) array, COUNT_OF(array)

/* With more, a run could not promise to end within 15 s. */
#define TIMEOUT_MOST_MS (5 * SECOND_MS)

static const struct setting_spec GENERAL_KEYS[] = {
    {"slurm_conf", SETTING_PATH, AT(slurm_conf)},
    {"state_dir", SETTING_PATH, AT(state_dir)},
    {"proc_root", SETTING_PATH, AT(proc_root)},
    {"kernel_log", SETTING_PATH, AT(kernel_log)},
    {"metrics_file", SETTING_PATH, AT(metrics_file)},
    {"timeout", SETTING_DURATION, AT(timeout_ms), .least = SECOND_MS, .most = TIMEOUT_MOST_MS},
    {"clean_runs", SETTING_INTEGER, AT(clean_runs), .least = 1},
    {"reboot", SETTING_BOOL, AT(reboot)},
    {"scontrol", SETTING_PATH, AT(scontrol)},
};

static const struct setting_spec KILL_TASK_KEYS[] = {
    {MODE_OF(CHECK_KILL_TASK)},
    {"repeats", SETTING_INTEGER, AT(kill_repeats), .least = 1, .most = REPEATS_MOST},
    {"within", SETTING_DURATION, AT(kill_within_ms)},
};

static const struct setting_spec HUNG_TASK_KEYS[] = {
    {MODE_OF(CHECK_HUNG_TASK)},
    {"after", SETTING_DURATION, AT(hung_after_ms)},
};

static const struct setting_spec KERNEL_LOG_KEYS[] = {{MODE_OF(CHECK_KERNEL_LOG)}};

static const struct setting_spec GPU_KEYS[] = {
    {MODE_OF(CHECK_GPU)},
    {"expect", SETTING_INTEGER, AT(gpus_expected)},
};

static const struct setting_spec DISK_KEYS[] = {{MODE_OF(CHECK_DISK)}};

static const struct setting_spec STRAY_KEYS[] = {
    {MODE_OF(CHECK_STRAY)},
    {"min_uid", SETTING_INTEGER, AT(stray.least_uid)},
    {"cpu_time", SETTING_DURATION, AT(stray.cpu_ms)},
    {"gpu_time", SETTING_DURATION, AT(stray.gpu_ms)},
    {"ignore", SETTING_TEXT, AT(stray.ignore)},
};

enum {
    SECTION_GENERAL = CHECK_COUNT,
    SECTION_XID,
    SECTION_NOTIFY,
    SECTION_COUNT
};

static const struct {
    const char *name;
    const struct setting_spec *keys; /* NULL for a section with a reader of its own */
    size_t key_count;
} SECTIONS[SECTION_COUNT] = {
    [CHECK_KILL_TASK] = {"kill-task-failed", KEYS(KILL_TASK_KEYS)},
    [CHECK_HUNG_TASK] = {"hung-task", KEYS(HUNG_TASK_KEYS)},
    [CHECK_KERNEL_LOG] = {"kernel-log", KEYS(KERNEL_LOG_KEYS)},
    [CHECK_GPU] = {"gpu", KEYS(GPU_KEYS)},
    [CHECK_DISK] = {"disk", KEYS(DISK_KEYS)},
    [CHECK_STRAY] = {"stray", KEYS(STRAY_KEYS)},
    [SECTION_GENERAL] = {"nodecheck", KEYS(GENERAL_KEYS)},
    [SECTION_XID] = {"xid", NULL, 0},
    [SECTION_NOTIFY] = {"notify", NULL, 0},
};

const char *check_name(enum check_id check)
{
    return SECTIONS[check].name;
}

static const struct node_config DEFAULTS = {
    .state_dir = "/run/nodecheck",
    .proc_root = "/proc",
    .kernel_log = "/dev/kmsg",
    .scontrol = "/usr/bin/scontrol",
    .timeout_ms = TIMEOUT_MOST_MS,
    .clean_runs = 3,
    .modes[CHECK_STRAY] = MODE_WARN,
    .hung_after_ms = 2 * MINUTE * SECOND_MS,
    .kill_repeats = 3,
    .kill_within_ms = 7 * DAY * SECOND_MS,
    .gpus_expected = -1,
    .stray = {1000, 30 * MINUTE *SECOND_MS, MINUTE *SECOND_MS,
              "nvidia-smi, nvtop, nvitop, gpustat"},
};

static void read_xid(struct node_config *config, const struct setting *entry,
                     struct problem_list *problems)
{
    static const char *const names[] = {"ok", "warn", "drain", NULL};
    static const enum verdict verdicts[] = {VERDICT_OK, VERDICT_WARN, VERDICT_DRAIN};
    static const struct setting_spec spec = {.type = SETTING_CHOICE, .choices = names};
    int64_t code;
    int choice;

    if (units_parse_integer(entry->key, &code, NULL) < 0 || code < 0 || code > XID_MOST) {
        settings_report(config->file, entry->line, problems,
                        "\"%s\" is not an Xid code; write one on each line, as in 94 = drain",
                        text_excerpt(entry->key).text);
    } else if (settings_bind_one(config->file, entry, &spec, &choice, problems) == 0) {
        config->klog.xids.codes[code].set = true;
        config->klog.xids.codes[code].verdict = verdicts[choice];
    }
}

static size_t find_section(const struct node_config *config, const struct settings_section *section,
                           struct problem_list *problems)
{
    const char *names[SECTION_COUNT];

    for (size_t i = 0; i < SECTION_COUNT; i++) {
        names[i] = SECTIONS[i].name;
        if (settings_same(section->kind, names[i]))
            return i;
    }
    settings_report_unknown(config->file, section->line, "section", section->kind, names,
                            SECTION_COUNT, problems);
    return SECTION_COUNT;
}

static void read_section(struct node_config *config, const struct settings_section *section,
                         struct problem_list *problems)
{
    const size_t known = find_section(config, section, problems);

    if (known == SECTION_COUNT)
        return;
    if (known == CHECK_DISK && *section->name)
        disk_rule_read(config->file, section, &config->disks[config->disk_count++], problems);
    else if (known == CHECK_DISK && settings_find(section, "path"))
        settings_report(config->file, section->line, problems,
                        "a [disk] with a path needs a name, as in [disk scratch]");
    else if (*section->name)
        settings_report(config->file, section->line, problems, "[%s] takes no name", section->kind);
    else if (SECTIONS[known].keys)
        settings_bind(config->file, section, SECTIONS[known].keys, SECTIONS[known].key_count,
                      config, problems);
    else if (known == SECTION_XID)
        for (size_t i = 0; i < section->count; i++)
            read_xid(config, &section->entries[i], problems);
}

static void read_sections(struct node_config *config, struct problem_list *problems)
{
    for (size_t i = 0; i < config->file->count; i++)
        read_section(config, &config->file->sections[i], problems);
    notify_read_settings(config->file, &config->notify, problems);
    if (config->disk_count == 0) {
        disk_rule_defaults(config->disks);
        config->disk_count = DISK_DEFAULT_RULES;
    }
    if (!*config->metrics_file)
        FIXED_PRINTF(config->metrics_file, "%s/nodecheck.prom", config->state_dir);
}

/* Absolute, because the paths in the file are compared with the mount table. */
static struct settings_file *read_file(const char *given, struct problem_list *problems)
{
    const char *slurm_conf = getenv("SLURM_CONF");
    char path[PATH_MAX] = SLURM_SYSCONFDIR "/nodecheck.conf";
    char absolute[PATH_MAX];

    if (given) {
        FIXED_PRINTF(path, "%s", given);
    } else if (slurm_conf && *slurm_conf) {
        const char *slash = strrchr(slurm_conf, '/');

        FIXED_PRINTF(path, "%.*snodecheck.conf", slash ? (int)(slash + 1 - slurm_conf) : 0,
                     slurm_conf);
    }
    if (*path != '/' && getcwd(absolute, sizeof absolute) &&
        fixed_append(absolute, sizeof absolute, "/", path))
        return settings_read(absolute, problems);
    return settings_read(path, problems);
}

struct node_config *node_config_read(const char *path, struct problem_list *problems)
{
    const size_t problems_before = problem_list_total(problems);
    struct node_config *config = malloc(sizeof *config);

    if (config)
        *config = DEFAULTS;
    if (!config || !(config->file = read_file(path, problems)) ||
        !(config->disks = calloc(config->file->count + DISK_DEFAULT_RULES, sizeof *config->disks)))
        problem_list_add(problems, "out of memory for the settings");
    else if (path && config->file->missing)
        problem_list_add(problems, "%s: there is no such file", path);
    else
        read_sections(config, problems);
    if (problem_list_total(problems) == problems_before)
        return config;
    node_config_destroy(config);
    return NULL;
}

struct node_config *node_config_read_or_complain(const char *path)
{
    struct problem_list problems = {0};
    struct node_config *config = node_config_read(path, &problems);

    for (size_t i = 0; i < problems.count; i++)
        fprintf(stderr, "%s\n", problems.items[i].text);
    problem_list_clear(&problems);
    return config;
}

void node_config_destroy(struct node_config *config)
{
    if (!config)
        return;
    settings_destroy(config->file);
    free(config->disks);
    free(config);
}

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
#define NODES_OF(check) "nodes", SETTING_TEXT, AT(nodes[check])
#define KEYS(array) array, COUNT_OF(array)

#define USUAL_STATE_DIR "/run/nodecheck"

/* The history must outlive a reboot, which the usual state folder does not. */
#define USUAL_HISTORY_DIR "/var/lib/nodecheck"

static const struct setting_spec GENERAL_KEYS[] = {
    {"slurm_conf", SETTING_PATH, AT(slurm_conf)},
    {"state_dir", SETTING_PATH, AT(state_dir)},
    {"proc_root", SETTING_PATH, AT(proc_root)},
    {"sys_root", SETTING_PATH, AT(sys_root)},
    {"kernel_log", SETTING_PATH, AT(kernel_log)},
    {"history_file", SETTING_PATH, AT(history_file)},
    {"metrics_file", SETTING_PATH, AT(metrics_file)},
    {"timeout", SETTING_DURATION, AT(timeout_ms), .least = SECOND_MS, .most = TIMEOUT_MOST_MS},
    {"clean_runs", SETTING_INTEGER, AT(clean_runs), .least = 1},
    {"reboot", SETTING_BOOL, AT(reboot)},
    {"scontrol", SETTING_PATH, AT(scontrol)},
};

static const struct setting_spec KILL_TASK_KEYS[] = {
    {MODE_OF(CHECK_KILL_TASK)},
    {NODES_OF(CHECK_KILL_TASK)},
    {"repeats", SETTING_INTEGER, AT(kill_repeats), .least = 1, .most = REPEATS_MOST},
    {"within", SETTING_DURATION, AT(kill_within_ms)},
};

static const struct setting_spec HUNG_TASK_KEYS[] = {
    {MODE_OF(CHECK_HUNG_TASK)},
    {NODES_OF(CHECK_HUNG_TASK)},
    {"after", SETTING_DURATION, AT(hung_after_ms)},
};

static const struct setting_spec KERNEL_LOG_KEYS[] = {{MODE_OF(CHECK_KERNEL_LOG)},
                                                      {NODES_OF(CHECK_KERNEL_LOG)}};

static const struct setting_spec GPU_KEYS[] = {
    {MODE_OF(CHECK_GPU)},
    {NODES_OF(CHECK_GPU)},
    {"expect", SETTING_INTEGER, AT(gpus_expected)},
    {"nvml_library", SETTING_PATH, AT(nvml_library)},
    {"publish_use", SETTING_BOOL, AT(publishes_gpu_use)},
};

static const struct setting_spec DISK_KEYS[] = {{MODE_OF(CHECK_DISK)}, {NODES_OF(CHECK_DISK)}};

static const struct setting_spec STRAY_KEYS[] = {
    {MODE_OF(CHECK_STRAY)},
    {NODES_OF(CHECK_STRAY)},
    {"min_uid", SETTING_INTEGER, AT(stray.least_uid)},
    {"cpu_time", SETTING_DURATION, AT(stray.cpu_ms)},
    {"gpu_time", SETTING_DURATION, AT(stray.gpu_ms)},
    {"ignore", SETTING_TEXT, AT(stray.ignore)},
};

enum {
    SECTION_GENERAL = CHECK_COUNT,
    SECTION_LOG,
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
    [CHECK_HARDWARE] = {"hardware", NULL, 0},
    [CHECK_LINK] = {"link", NULL, 0},
    [CHECK_DAEMON] = {"daemon", NULL, 0},
    [CHECK_SCRIPT] = {"script", NULL, 0},
    [CHECK_STRAY] = {"stray", KEYS(STRAY_KEYS)},
    [SECTION_GENERAL] = {"nodecheck", KEYS(GENERAL_KEYS)},
    [SECTION_LOG] = {"log", NULL, 0},
    [SECTION_XID] = {"xid", NULL, 0},
    [SECTION_NOTIFY] = {"notify", NULL, 0},
};

const char *check_name(enum check_id check)
{
    return SECTIONS[check].name;
}

static const struct node_config DEFAULTS = {
    .state_dir = USUAL_STATE_DIR,
    .sys_root = "/sys",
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
    .nvml_library = USUAL_NVML_LIBRARY,
    .publishes_gpu_use = true,
    .stray = {1000, 30 * MINUTE *SECOND_MS, MINUTE *SECOND_MS,
              "nvidia-smi, nvtop, nvitop, gpustat"},
};

static void read_xid(struct node_config *config, const struct setting *entry,
                     struct problem_list *problems)
{
    static const struct setting_spec spec = {.type = SETTING_CHOICE, .choices = VERDICT_CHOICES};
    int64_t code;
    int choice;

    if (units_parse_integer(entry->key, &code, NULL) < 0 || code < 0 || code > XID_MOST) {
        settings_report(config->file, entry->line, problems,
                        "\"%s\" is not an Xid code; write one on each line, as in 94 = drain",
                        text_excerpt(entry->key).text);
    } else if (settings_bind_one(config->file, entry, &spec, &choice, problems) == 0) {
        config->klog.xids.codes[code].set = true;
        config->klog.xids.codes[code].verdict = CHOSEN_VERDICTS[choice];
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
    const bool is_sites = known == SECTION_LOG || (known < CHECK_COUNT && !SECTIONS[known].keys);

    if (known == SECTION_COUNT)
        return;

    const struct setting *nodes = settings_find(section, "nodes");

    if (nodes && !*nodes->value)
        settings_report(config->file, nodes->line, problems,
                        "nodes is empty; leave it out to mean every node");
    if (is_sites && config->site_count == SITE_CHECKS_MAX)
        settings_report(config->file, section->line, problems,
                        "there may be %d script, log, daemon, link and hardware sections in all",
                        SITE_CHECKS_MAX);
    else if (is_sites)
        site_check_read(config->file, section,
                        known == SECTION_LOG ? CHECK_KERNEL_LOG : (enum check_id)known,
                        &config->sites[config->site_count++], problems);
    else if (known == CHECK_DISK && *section->name)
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

const struct site_check *node_config_next_site(const struct node_config *config, enum check_id kind,
                                               const struct site_check *site)
{
    for (site = site ? site + 1 : config->sites; site < config->sites + config->site_count; site++)
        if (site->kind == kind && site->mode != MODE_OFF)
            return site;
    return NULL;
}

void node_config_sum_up_sites(struct node_config *config)
{
    const struct site_check *site = NULL;

    for (enum check_id kind = 0; kind < CHECK_COUNT; kind++)
        if (!SECTIONS[kind].keys)
            config->modes[kind] =
                node_config_next_site(config, kind, NULL) ? MODE_ENFORCE : MODE_OFF;
    config->klog.pattern_count = 0;
    while ((site = node_config_next_site(config, CHECK_KERNEL_LOG, site)))
        config->klog.patterns[config->klog.pattern_count++] = &site->log.pattern;
    config->overtime_ms = 0;
    while ((site = node_config_next_site(config, CHECK_SCRIPT, site)))
        if (site->script.timeout_ms - TIMEOUT_MOST_MS > config->overtime_ms)
            config->overtime_ms = site->script.timeout_ms - TIMEOUT_MOST_MS;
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
    node_config_sum_up_sites(config);

    /* A bare name is for the loader to find, not a file beside the settings. */
    const struct setting *library =
        settings_find(settings_section(config->file, "gpu"), "nvml_library");

    if (library && !strchr(library->value, '/')) {
        memset(config->nvml_library, 0, sizeof config->nvml_library);
        if (!settings_same(library->value, "none"))
            FIXED_PRINTF(config->nvml_library, "%s", library->value);
    }
    if (!*config->history_file)
        FIXED_PRINTF(config->history_file, "%s/history.jsonl",
                     strcmp(config->state_dir, USUAL_STATE_DIR) == 0 ? USUAL_HISTORY_DIR
                                                                     : config->state_dir);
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
        !(config->sites = calloc(SITE_CHECKS_MAX, sizeof *config->sites)) ||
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
    for (size_t i = 0; i < config->site_count; i++)
        site_check_free(&config->sites[i]);
    free(config->sites);
    settings_destroy(config->file);
    free(config->disks);
    free(config);
}

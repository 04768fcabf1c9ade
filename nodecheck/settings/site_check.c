#include "nodecheck/settings/site_check.h"

#include <string.h>

#define AT(member) .offset = offsetof(struct site_check, member)
#define MODE_KEY "mode", SETTING_CHOICE, AT(mode), .choices = MODE_NAMES
#define NODES_KEY "nodes", SETTING_TEXT, AT(nodes)

/* A run then ends within 40 s, and Slurm allows it 60. */
#define SCRIPT_MOST_MS (30 * SECOND_MS)

/* The name goes into a reason, where it must not pass for anything else. */
#define NAME_LENGTH_MOST 64
#define NOT_IN_NAMES ";:()"

static const struct setting_spec SCRIPT_KEYS[] = {
    {MODE_KEY},
    {NODES_KEY},
    {"command", SETTING_TEXT, AT(script.command)},
    {"timeout", SETTING_DURATION, AT(script.timeout_ms), .least = 1, .most = SCRIPT_MOST_MS},
    {"drain_on_failure", SETTING_BOOL, AT(script.drain_on_failure)},
};

static const struct setting_spec LOG_KEYS[] = {
    {MODE_KEY},
    {NODES_KEY},
    {"match", SETTING_TEXT, AT(log.match)},
    {"verdict", SETTING_CHOICE, AT(log.choice), .choices = VERDICT_CHOICES},
};

static const struct setting_spec DAEMON_KEYS[] = {
    {MODE_KEY},
    {NODES_KEY},
    {"process", SETTING_TEXT, AT(daemon.process)},
    {"user", SETTING_TEXT, AT(daemon.user)},
};

static const struct setting_spec LINK_KEYS[] = {
    {MODE_KEY},
    {NODES_KEY},
    {"device", SETTING_TEXT, AT(link.device)},
    {"rate", SETTING_INTEGER, AT(link.gbps), .least = 1},
};

static const struct setting_spec HARDWARE_KEYS[] = {
    {MODE_KEY},
    {NODES_KEY},
    {"cpus", SETTING_INTEGER, AT(hardware.cpus), .least = 1},
    {"memory", SETTING_SIZE, AT(hardware.bytes), .least = 1},
};

static const struct {
    const struct setting_spec *specs;
    size_t count;
} KEYS[CHECK_COUNT] = {
    [CHECK_SCRIPT] = {SCRIPT_KEYS, COUNT_OF(SCRIPT_KEYS)},
    [CHECK_KERNEL_LOG] = {LOG_KEYS, COUNT_OF(LOG_KEYS)},
    [CHECK_DAEMON] = {DAEMON_KEYS, COUNT_OF(DAEMON_KEYS)},
    [CHECK_LINK] = {LINK_KEYS, COUNT_OF(LINK_KEYS)},
    [CHECK_HARDWARE] = {HARDWARE_KEYS, COUNT_OF(HARDWARE_KEYS)},
};

static int compile_pattern(struct site_check *site, struct problem *problem)
{
    struct klog_pattern *pattern = &site->log.pattern;
    char why[128];

    if (!site->log.match || !*site->log.match)
        return problem_set(problem, "match is needed: an extended regular expression");

    const int error = regcomp(&pattern->regex, site->log.match, REG_EXTENDED | REG_NOSUB);

    if (error) {
        regerror(error, &pattern->regex, why, sizeof why);
        return problem_set(problem, "match is no extended regular expression: %s", why);
    }
    site->log.is_compiled = true;
    pattern->name = site->name;
    pattern->verdict = check_mode_limit(site->mode, CHOSEN_VERDICTS[site->log.choice]);
    return 0;
}

static int complete(struct site_check *site, struct problem *problem)
{
    if (!*site->name && site->kind != CHECK_HARDWARE)
        return problem_set(problem, "the section needs a name after its kind");
    if (strlen(site->name) > NAME_LENGTH_MOST || strpbrk(site->name, NOT_IN_NAMES))
        return problem_set(problem, "a name has at most %d bytes, and none of " NOT_IN_NAMES,
                           NAME_LENGTH_MOST);
    if (site->kind == CHECK_SCRIPT && (!site->script.command || !*site->script.command))
        return problem_set(problem, "a command is needed");
    if (site->kind == CHECK_DAEMON && (!*site->daemon.process || site->daemon.process[0] == '/'))
        return problem_set(problem, "process is a name as `ps -e` shows it, without a folder");
    if (site->kind == CHECK_LINK && (!*site->link.device || strpbrk(site->link.device, "/*?[ ,")))
        return problem_set(problem, "device is one name, such as eth0, mlx5_0:1 or infiniband");
    return site->kind == CHECK_KERNEL_LOG ? compile_pattern(site, problem) : 0;
}

void site_check_read(const struct settings_file *file, const struct settings_section *section,
                     enum check_id kind, struct site_check *site, struct problem_list *problems)
{
    struct problem problem;

    *site = (struct site_check){
        .kind = kind,
        .name = section->name,
        .script.timeout_ms = TIMEOUT_MOST_MS,
        .log.choice = 1, /* warn */
        .daemon.process = section->name,
        .link.device = section->name,
    };
    settings_bind(file, section, KEYS[kind].specs, KEYS[kind].count, site, problems);
    if (complete(site, &problem) < 0)
        settings_report(file, section->line, problems, "[%s%s%s]: %s", section->kind,
                        *site->name ? " " : "", site->name, problem.text);
}

void site_check_free(struct site_check *site)
{
    if (site->log.is_compiled)
        regfree(&site->log.pattern.regex);
}

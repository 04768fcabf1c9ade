/* The verdict on a saved kernel log. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "nodecheck/commands/node_commands.h"
#include "nodecheck/klog/klog_source.h"
#include "nodecheck/settings/node_config.h"

/* The site's own Xid table counts only if its file is named. */
static int read_overrides(const char *path, struct xid_overrides *overrides)
{
    struct problem_list problems = {0};
    struct node_config *config = node_config_read(path, &problems);
    int status = config ? 0 : -1;

    if (config)
        *overrides = config->xids;
    for (size_t i = 0; i < problems.count; i++)
        fprintf(stderr, "%s\n", problems.items[i].text);
    problem_list_clear(&problems);
    node_config_destroy(config);
    return status;
}

static void judge(const struct klog_reading *reading, struct node_findings *findings)
{
    const char *check = check_name(CHECK_KERNEL_LOG);

    for (size_t i = 0; i < reading->events.count; i++)
        klog_event_report(&reading->events.items[i], check, findings);
    if (reading->unreadable_line)
        findings_add(findings, check, VERDICT_UNKNOWN, "unknown log format",
                     "line %" PRId64 " has an Xid, but not as dmesg, journalctl or syslog write "
                     "it; remove what was put before the lines",
                     reading->unreadable_line);
    if (findings->count == 0)
        findings_add(findings, check, VERDICT_OK, "", "nothing of note in %" PRId64 " lines",
                     reading->messages);
}

enum exit_code command_scan_log(const struct node_options *options)
{
    static struct xid_overrides overrides;
    static struct klog_reading reading;
    static struct node_report report;
    struct problem problem;

    if (options->config && read_overrides(options->config, &overrides) < 0)
        return EXIT_USAGE;

    int fd = strcmp(options->log, "-") == 0 ? STDIN_FILENO : open(options->log, O_RDONLY);

    reading.events.overrides = &overrides;
    if (fd < 0) {
        problem_set_errno(&problem, "cannot read %s", options->log);
    } else if (klog_source_read(fd, options->log, &reading, &problem) == 0) {
        judge(&reading, &report.findings);
        return node_report_print(&report, options->json);
    }
    fprintf(stderr, "nodecheck: %s\n", problem.text);
    return EXIT_USAGE;
}

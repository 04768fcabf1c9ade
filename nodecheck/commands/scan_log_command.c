/* The verdict on a saved kernel log. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "nodecheck/commands/node_commands.h"
#include "nodecheck/klog/klog_source.h"
#include "nodecheck/settings/node_config.h"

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
    else if (!reading->is_kernel_log && findings_verdict(findings, NULL) == VERDICT_OK)
        findings_add(findings, check, VERDICT_UNKNOWN, "no kernel log",
                     "found no kernel log in %" PRId64
                     " lines; give the output of dmesg or journalctl -k, with its times",
                     reading->messages);
    if (findings->count == 0)
        findings_add(findings, check, VERDICT_OK, "", "nothing of note in %" PRId64 " lines",
                     reading->messages);
}

enum exit_code command_scan_log(const struct node_options *options)
{
    static const struct klog_rules built_in;
    static struct klog_reading reading;
    static struct node_report report;
    static const struct node_config *config;
    struct problem problem;

    /* The site's own Xids and patterns count only if its file is named. */
    if (options->config && !(config = node_config_read_or_complain(options->config)))
        return EXIT_USAGE;

    int fd = strcmp(options->log, "-") == 0 ? STDIN_FILENO : open(options->log, O_RDONLY);

    reading.events.rules = config ? &config->klog : &built_in;
    if (fd < 0) {
        problem_set_errno(&problem, "cannot read %s", options->log);
    } else if (klog_source_read(fd, options->log, &reading, &problem) == 0) {
        judge(&reading, &report.findings);
        return node_report_print(&report, options->json);
    }
    fprintf(stderr, "nodecheck: %s\n", problem.text);
    return EXIT_USAGE;
}

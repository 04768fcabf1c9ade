/* The processes that [daemon NAME] sections ask for are running. */
#include <inttypes.h>

#include "nodecheck/checks/node_check.h"

static void judge(struct check_context *context, const void *started)
{
    const struct task_scan *scan = check_task_scan(context, CHECK_DAEMON);
    size_t index = 0;

    (void)started;
    if (!scan)
        return;
    for (const struct site_check *site = NULL;
         (site = node_config_next_site(context->config, CHECK_DAEMON, site));) {
        const struct found_daemon *found = &scan->daemons[index++];
        const char *user = site->daemon.user;

        if (found->pid)
            check_report_site(context, site, VERDICT_OK, "", "running as pid %" PRId64, found->pid);
        else if (found->is_user_unknown)
            check_report_site(context, site, VERDICT_UNKNOWN, "not checked",
                              "there is no user \"%s\"", user);
        else
            check_report_site(context, site, VERDICT_DRAIN, "not running",
                              "no process \"%s\" is running%s%s", site->daemon.process,
                              user ? " as " : "", user ? user : "");
    }
}

const struct node_check DAEMON_CHECK = {check_start_task_scan, judge};

/* The sections that add a check of the site's own: [script], [log], [daemon], [link], [hardware].
 */
#ifndef NODECHECK_SETTINGS_SITE_CHECK_H
#define NODECHECK_SETTINGS_SITE_CHECK_H

#include <stdbool.h>
#include <stdint.h>

#include "common/settings/settings.h"
#include "nodecheck/base/boot_clock.h"
#include "nodecheck/klog/klog_events.h"
#include "nodecheck/settings/check_mode.h"

#define SITE_CHECKS_MAX KLOG_PATTERNS_MAX

/* With more, a run could not promise to end within 15 s. Only a script may ask for more. */
#define TIMEOUT_MOST_MS (5 * SECOND_MS)

/* Its strings live as long as the file. */
struct site_check {
    enum check_id kind; /* CHECK_KERNEL_LOG for [log] */
    const char *name;
    const char *nodes; /* NULL for all */
    enum check_mode mode;
    struct {
        const char *command;
        int64_t timeout_ms;
        bool drain_on_failure;
    } script;
    struct {
        const char *match;
        int choice;
        bool is_compiled;
        struct klog_pattern pattern;
    } log;
    struct {
        const char *process;
        const char *user; /* NULL for any */
    } daemon;
    struct {
        const char *device;
        int64_t gbps;
    } link;
    struct {
        int64_t cpus; /* 0 to ask Slurm, for both */
        int64_t bytes;
    } hardware;
};

/* The words of the settings for a verdict, and what each means. */
static const char *const VERDICT_CHOICES[] = {"ok", "warn", "drain", NULL};
static const enum verdict CHOSEN_VERDICTS[] = {VERDICT_OK, VERDICT_WARN, VERDICT_DRAIN};

/* `kind` is that of the section. Whatever the problems, site_check_free() must follow. */
void site_check_read(const struct settings_file *file, const struct settings_section *section,
                     enum check_id kind, struct site_check *site, struct problem_list *problems);

void site_check_free(struct site_check *site);

#endif

/* A [disk NAME] section. */
#ifndef NODECHECK_SETTINGS_DISK_RULE_H
#define NODECHECK_SETTINGS_DISK_RULE_H

#include <limits.h>
#include <stdbool.h>

#include "common/settings/settings.h"
#include "nodecheck/settings/check_mode.h"
#include "nodecheck/settings/threshold.h"

enum disk_group {
    DISK_SYSTEM, /* whatever holds /, /tmp and /var */
    DISK_LOCAL,
    DISK_SHARED,
    DISK_ONE_PATH,
};

struct disk_rule {
    enum disk_group group;
    char path[PATH_MAX];
    const char *nodes;    /* NULL for all; lives as long as the file */
    enum check_mode mode; /* unset, it enforces on a local filesystem and warns on a shared one */
    bool mounted;
    const char *type; /* that it must be mounted with; NULL for any */
    bool writable;
    struct thresholds space;
    struct thresholds inodes;
};

#define DISK_DEFAULT_RULES 3

/* What is checked where there is no [disk NAME] section. */
void disk_rule_defaults(struct disk_rule rules[DISK_DEFAULT_RULES]);

void disk_rule_read(const struct settings_file *file, const struct settings_section *section,
                    struct disk_rule *rule, struct problem_list *problems);

#endif

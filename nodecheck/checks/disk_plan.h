/* Which paths the [disk NAME] sections mean on this node. Nothing here touches a path. */
#ifndef NODECHECK_CHECKS_DISK_PLAN_H
#define NODECHECK_CHECKS_DISK_PLAN_H

#include "nodecheck/checks/check_context.h"

#define SYSTEM_FOLDER_COUNT 3

struct disk_target {
    const struct disk_rule *rule;
    const char *path;
    const struct mount *mount; /* by the letters of the path, which may yet be a link */
    const struct worker *worker;
};

struct disk_plan {
    const struct mounts *mounts;
    const struct mount *system_mounts[SYSTEM_FOLDER_COUNT];
    size_t left_out;
    size_t count;
    struct disk_target targets[DISK_TARGETS_MAX];
};

/*
 * A filesystem belongs to the sections that name its mount point, or else to the first group that
 * has it. NULL without a mount table. The caller frees it.
 */
struct disk_plan *disk_plan_create(const struct check_context *context);

/* Notes the mounts that groups have taken, which stay in them if they are remounted read-only. */
void disk_plan_remember(const struct disk_plan *plan, struct mount_keys *writable);

#endif

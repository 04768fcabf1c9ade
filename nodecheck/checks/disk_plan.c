#include "nodecheck/checks/disk_plan.h"

#include <stdlib.h>
#include <string.h>

#include "nodecheck/slurm/controller.h"

static const char *const SYSTEM_FOLDERS[SYSTEM_FOLDER_COUNT] = {"/", "/tmp", "/var"};

static bool is_for_node(struct disk_plan *plan, const struct disk_rule *rule, const char *node)
{
    int listed = rule->nodes ? controller_list_has(rule->nodes, node) : 1;

    if (listed < 0)
        plan->bad_nodes = rule->nodes;
    return listed > 0;
}

static void add(struct disk_plan *plan, const struct disk_rule *rule, const char *path)
{
    if (plan->count == DISK_TARGETS_MAX)
        plan->left_out++;
    else
        plan->targets[plan->count++] =
            (struct disk_target){rule, path, mounts_holding(plan->mounts, path), NULL};
}

/* A shared filesystem that a section gives to other nodes is theirs to report. */
static bool is_claimed(struct disk_plan *plan, const struct node_config *config,
                       const struct mount *mount, const char *node)
{
    for (size_t i = 0; i < config->disk_count; i++) {
        const struct disk_rule *rule = &config->disks[i];

        if (rule->group == DISK_ONE_PATH && strcmp(rule->path, mount->point) == 0 &&
            (mount->kind == MOUNT_SHARED || is_for_node(plan, rule, node)))
            return true;
    }
    for (size_t i = 0; i < plan->count; i++) {
        const struct disk_target *target = &plan->targets[i];

        if (strcmp(target->mount->device, mount->device) == 0 &&
            strcmp(target->mount->point, target->path) == 0)
            return true;
    }
    return false;
}

static bool is_in_group(const struct disk_plan *plan, const struct mount *mount,
                        enum disk_group group)
{
    if (mount->read_only || mount->kind == MOUNT_USERS || mount->kind == MOUNT_ON_DEMAND)
        return false;
    if (group != DISK_SYSTEM)
        return mount->kind == (group == DISK_LOCAL ? MOUNT_LOCAL : MOUNT_SHARED);
    for (size_t i = 0; i < SYSTEM_FOLDER_COUNT; i++)
        if (mount == plan->system_mounts[i])
            return true;
    return false;
}

static void add_group(struct disk_plan *plan, const struct node_config *config,
                      const struct disk_rule *rule, const char *node)
{
    for (size_t i = 0; i < plan->mounts->count; i++) {
        const struct mount *mount = &plan->mounts->items[i];

        /* Whether it is hidden takes the whole table, which can be very long: ask that last. */
        if (is_in_group(plan, mount, rule->group) && !is_claimed(plan, config, mount, node) &&
            mount == mounts_holding(plan->mounts, mount->point))
            add(plan, rule, mount->point);
    }
}

struct disk_plan *disk_plan_create(const struct node_config *config, const struct mounts *mounts,
                                   const char *node)
{
    const struct disk_rule *const end = config->disks + config->disk_count;
    struct disk_plan *plan = mounts ? calloc(1, sizeof *plan) : NULL;

    if (!plan)
        return NULL;
    plan->mounts = mounts;
    for (size_t i = 0; i < SYSTEM_FOLDER_COUNT; i++)
        plan->system_mounts[i] = mounts_holding(plan->mounts, SYSTEM_FOLDERS[i]);
    for (const struct disk_rule *rule = config->disks; rule < end; rule++)
        if (rule->group == DISK_ONE_PATH && rule->mode != MODE_OFF && is_for_node(plan, rule, node))
            add(plan, rule, rule->path);
    for (const struct disk_rule *rule = config->disks; rule < end; rule++)
        if (rule->group != DISK_ONE_PATH && rule->mode != MODE_OFF && is_for_node(plan, rule, node))
            add_group(plan, config, rule, node);
    return plan;
}

#include "nodecheck/checks/disk_plan.h"

#include <stdlib.h>
#include <string.h>

#include "nodecheck/base/fixed_string.h"

static const char *const SYSTEM_FOLDERS[SYSTEM_FOLDER_COUNT] = {"/", "/tmp", "/var"};

static int64_t key_of(const struct mount *mount)
{
    return string_hash(mount->device, strlen(mount->device)) ^
           string_hash(mount->point, strlen(mount->point));
}

/* A mount that has been read-only whenever it was seen is meant to be. */
static bool is_meant_for_writing(const struct mount *mount, const struct mount_keys *writable)
{
    for (size_t i = 0; mount->read_only && i < writable->count; i++)
        if (writable->items[i].key == key_of(mount))
            return true;
    return !mount->read_only;
}

void disk_plan_remember(const struct disk_plan *plan, struct mount_keys *writable)
{
    writable->count = 0;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->targets[i].rule->group != DISK_ONE_PATH && plan->targets[i].rule->writable)
            writable->items[writable->count++].key = key_of(plan->targets[i].mount);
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
static bool is_claimed(const struct disk_plan *plan, const struct check_context *context,
                       const struct mount *mount)
{
    const struct node_config *config = context->config;

    for (size_t i = 0; i < config->disk_count; i++) {
        const struct disk_rule *rule = &config->disks[i];

        if (rule->group == DISK_ONE_PATH && strcmp(rule->path, mount->point) == 0 &&
            (mount->kind == MOUNT_SHARED || !rule->nodes ||
             controller_list_has(rule->nodes, context->node_name) > 0))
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
    if (mount->kind == MOUNT_USERS || mount->kind == MOUNT_ON_DEMAND)
        return false;
    if (group != DISK_SYSTEM)
        return mount->kind == (group == DISK_LOCAL ? MOUNT_LOCAL : MOUNT_SHARED);
    for (size_t i = 0; i < SYSTEM_FOLDER_COUNT; i++)
        if (mount == plan->system_mounts[i])
            return true;
    return false;
}

static void add_group(struct disk_plan *plan, const struct check_context *context,
                      const struct disk_rule *rule)
{
    for (size_t i = 0; i < plan->mounts->count; i++) {
        const struct mount *mount = &plan->mounts->items[i];

        /* Whether it is hidden takes the whole table, which can be very long: ask that last. */
        if (is_in_group(plan, mount, rule->group) &&
            is_meant_for_writing(mount, &context->state->writable) &&
            !is_claimed(plan, context, mount) &&
            mount == mounts_holding(plan->mounts, mount->point))
            add(plan, rule, mount->point);
    }
}

struct disk_plan *disk_plan_create(const struct check_context *context)
{
    const struct node_config *config = context->config;
    const struct disk_rule *const end = config->disks + config->disk_count;
    struct disk_plan *plan = context->mounts ? calloc(1, sizeof *plan) : NULL;

    if (!plan)
        return NULL;
    plan->mounts = context->mounts;
    for (size_t i = 0; i < SYSTEM_FOLDER_COUNT; i++)
        plan->system_mounts[i] = mounts_holding(plan->mounts, SYSTEM_FOLDERS[i]);
    for (const struct disk_rule *rule = config->disks; rule < end; rule++)
        if (rule->group == DISK_ONE_PATH && rule->mode != MODE_OFF &&
            check_is_for_node(context, CHECK_DISK, rule->nodes))
            add(plan, rule, rule->path);
    for (const struct disk_rule *rule = config->disks; rule < end; rule++)
        if (rule->group != DISK_ONE_PATH && rule->mode != MODE_OFF &&
            check_is_for_node(context, CHECK_DISK, rule->nodes))
            add_group(plan, context, rule);
    return plan;
}

/* Filesystems that are full, missing, read-only, stale or silent. */
#include <errno.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include "common/units.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/disk_plan.h"
#include "nodecheck/checks/node_check.h"

/* So that a long path leaves room in the cause for what is wrong with it. */
#define PATH_IN_CAUSE_MOST 100

struct answer {
    bool has_asked;
    int error;
    bool read_only;
    struct fill space;
    struct fill inodes;
    char real_path[PATH_MAX]; /* up to the part that is missing; "" if even that is not known */
};

/* One target while it is judged. */
struct disk {
    struct check_context *context;
    const struct disk_target *target;
    const struct mount *mount;
    bool is_mount_certain; /* else the path may be a link that leads to a shared filesystem */
    enum check_mode mode;
};

struct cause {
    char text[CAUSE_MAX];
};

static int ask(const void *path, void *result, struct problem *problem)
{
    struct answer *answer = result;
    struct statvfs status;

    (void)problem;
    answer->has_asked = true;
    if (!realpath(path, answer->real_path) || statvfs(path, &status) < 0) {
        answer->error = errno;
        return 0;
    }
    /* A filesystem that has shut down still answers statvfs(), from memory, but refuses this. */
    if (getxattr(path, "user.nodecheck", NULL, 0) < 0 &&
        (errno == EIO || errno == ESTALE || errno == ENOTCONN || errno == EUCLEAN))
        answer->error = errno;
    answer->read_only = status.f_flag & ST_RDONLY;
    answer->space.used =
        ((double)status.f_blocks - (double)status.f_bfree) * (double)status.f_frsize;
    answer->space.free = (double)status.f_bavail * (double)status.f_frsize;
    if (status.f_files > 0)
        answer->inodes =
            (struct fill){(double)status.f_files - (double)status.f_ffree, (double)status.f_ffree};
    return 0;
}

/* Sections with one path share a worker, which would otherwise find itself still running. */
static const struct worker *worker_for(struct worker_set *workers, const struct disk_plan *plan,
                                       size_t index)
{
    const char *path = plan->targets[index].path;
    char name[sizeof workers->items->name];

    for (size_t i = 0; i < index; i++)
        if (strcmp(plan->targets[i].path, path) == 0)
            return plan->targets[i].worker;
    FIXED_PRINTF(name, "the probe of %s", path);
    return workers_add(workers, IN_SHARED_PROCESS, name, ask, path, sizeof(struct answer));
}

static const void *start(struct check_context *context)
{
    struct disk_plan *plan = disk_plan_create(context);

    for (size_t i = 0; plan && i < plan->count; i++)
        plan->targets[i].worker = worker_for(context->workers, plan, i);
    return plan;
}

static struct cause cause_of(const struct disk *disk, const char *fault)
{
    struct cause cause;

    FIXED_PRINTF(cause.text, "disk %.*s %s", PATH_IN_CAUSE_MOST, disk->target->path, fault);
    fixed_make_printable(cause.text, sizeof cause.text);
    /* In a reason, a semicolon starts the next cause. */
    for (char *semicolon = cause.text; (semicolon = strchr(semicolon, ';'));)
        *semicolon = ',';
    return cause;
}

static void report(const struct disk *disk, enum verdict verdict, const char *fault,
                   const char *details)
{
    const bool is_spared = verdict == VERDICT_DRAIN && disk->mode == MODE_WARN &&
                           disk->target->rule->mode == MODE_UNSET;

    findings_add(disk->context->findings, check_name(CHECK_DISK),
                 check_mode_limit(disk->mode, verdict), cause_of(disk, fault).text,
                 "%s is %s: %s%s", disk->target->path, fault, details,
                 is_spared ? " (a shared filesystem only warns)" : "");
}

/* Every node sees a shared filesystem's fault at once, and all of them would drain. */
static void place_on(struct disk *disk, const struct mount *mount, bool is_certain)
{
    const bool is_own = mount->kind == MOUNT_LOCAL || mount->kind == MOUNT_OTHER;

    disk->mount = mount;
    disk->is_mount_certain = is_certain;
    disk->mode = disk->target->rule->mode;
    if (disk->mode == MODE_UNSET)
        disk->mode = is_own ? MODE_ENFORCE : MODE_WARN;
}

/* A guess that the filesystem is local must not drain the node. */
static enum verdict verdict_when_unreachable(const struct disk *disk)
{
    const bool is_guess = !disk->is_mount_certain && disk->target->rule->mode == MODE_UNSET;

    return is_guess && disk->mode == MODE_ENFORCE ? VERDICT_UNKNOWN : VERDICT_DRAIN;
}

static void report_error(const struct disk *disk, int error)
{
    if (error == ENOENT || error == ENOTDIR)
        report(disk, VERDICT_DRAIN, "missing", strerror(error));
    else if (error == EACCES || error == EPERM || error == ENOMEM)
        report(disk, VERDICT_UNKNOWN, "not checked", strerror(error));
    else
        report(disk, verdict_when_unreachable(disk),
               error == EIO || error == EUCLEAN ? "failing" : "stale", strerror(error));
}

/* A disk that has drained the node does so until it is back under the warning. */
static bool judge_fill(const struct disk *disk, const struct thresholds *thresholds,
                       struct fill fill, const char *fault, const char *details)
{
    char more[MESSAGE_MAX];

    FIXED_PRINTF(more, "%s; the node stays drained until the warning clears", details);
    if (threshold_is_reached(thresholds->drain, fill))
        report(disk, VERDICT_DRAIN, fault, details);
    else if (!threshold_is_reached(thresholds->warn, fill))
        return false;
    else if (thresholds->drain.kind != THRESHOLD_NEVER &&
             check_drained_for(disk->context, cause_of(disk, fault).text))
        report(disk, VERDICT_DRAIN, fault, more);
    else
        report(disk, VERDICT_WARN, fault, details);
    return true;
}

static void judge_space(const struct disk *disk, const struct answer *answer)
{
    const struct disk_rule *rule = disk->target->rule;
    const int64_t free_bytes =
        answer->space.free < (double)INT64_MAX ? (int64_t)answer->space.free : INT64_MAX;
    char advice[MESSAGE_MAX];
    char space[64];
    char inodes[64];

    FIXED_PRINTF(space, "%d%% used, %s free", (int)fill_percent(answer->space),
                 units_size_label(free_bytes).text);
    FIXED_PRINTF(inodes, "%d%% used, %.0f free", (int)fill_percent(answer->inodes),
                 answer->inodes.free);
    FIXED_PRINTF(advice,
                 "%s; `nodecheck usage %s` shows whose it is, and `conduct data duplicates %s` "
                 "what is stored twice",
                 space, disk->target->path, disk->target->path);

    bool reported = judge_fill(disk, &rule->space, answer->space, "nearly full", advice);

    reported |= judge_fill(disk, &rule->inodes, answer->inodes, "nearly out of inodes", inodes);
    if (!reported)
        findings_add(disk->context->findings, check_name(CHECK_DISK), VERDICT_OK, "", "%s: %s",
                     disk->target->path, space);
}

static void judge_filesystem(const struct disk *disk, const struct answer *answer)
{
    const struct disk_rule *rule = disk->target->rule;

    /* The table was read before the probe, which may have made autofs mount the path. */
    if (rule->mounted && disk->mount->kind != MOUNT_ON_DEMAND &&
        strcmp(disk->mount->point, answer->real_path) != 0)
        report(disk, VERDICT_DRAIN, "not mounted", "the mount table does not have it");
    else if (rule->type && disk->mount->kind != MOUNT_ON_DEMAND &&
             !mount_has_type(disk->mount, rule->type))
        report(disk, VERDICT_DRAIN, "of another type", disk->mount->type);
    else if (rule->writable && disk->mount->forced_read_only)
        report(disk, VERDICT_DRAIN, "read-only", "it was mounted for writing; see the kernel log");
    else if (rule->writable && answer->read_only && rule->group != DISK_ONE_PATH)
        report(disk, VERDICT_DRAIN, "read-only",
               "it was writable before; if this is meant, give it a section with writable = no");
    else if (rule->writable && answer->read_only)
        report(disk, VERDICT_DRAIN, "read-only", "if it should be, set writable = no");
    else
        judge_space(disk, answer);
}

static void judge_target(struct check_context *context, const struct disk_target *target,
                         const struct mounts *mounts)
{
    const struct worker *worker = target->worker;
    const struct answer *answer = worker->result;
    struct disk disk = {.context = context, .target = target};

    if (worker->state == WORKER_DONE && *answer->real_path)
        place_on(&disk, mounts_holding(mounts, answer->real_path), true);
    else
        place_on(&disk, target->mount, strcmp(target->mount->point, target->path) == 0);
    /* A worker that a thrashing node never got round to says nothing about the disk. */
    if (worker->state == WORKER_SILENT && (!answer || answer->has_asked))
        report(&disk, verdict_when_unreachable(&disk), "silent", worker->problem.text);
    else if (worker->state != WORKER_DONE)
        report(&disk, VERDICT_UNKNOWN, "not checked", worker->problem.text);
    else if (answer->error)
        report_error(&disk, answer->error);
    else
        judge_filesystem(&disk, answer);
}

static void judge(struct check_context *context, const void *started)
{
    struct disk_plan *plan = (struct disk_plan *)started;
    struct node_findings *findings = context->findings;
    const char *check = check_name(CHECK_DISK);

    if (!plan) {
        findings_add(findings, check, VERDICT_UNKNOWN, CAUSE_CANNOT_TELL,
                     "cannot read the mount table");
        return;
    }
    for (size_t i = 0; i < plan->count; i++)
        judge_target(context, &plan->targets[i], plan->mounts);
    disk_plan_remember(plan, &context->state->writable);
    if (plan->left_out)
        findings_add(findings, check, VERDICT_WARN, "too many filesystems",
                     "%zu filesystems beyond the first %d are left out", plan->left_out,
                     DISK_TARGETS_MAX);
    if (plan->count == 0)
        findings_add(findings, check, VERDICT_OK, "", "no section is for this node");
    free(plan);
}

const struct node_check DISK_CHECK = {start, judge};

#include "nodecheck/kernel/mounts.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/kernel/procfs.h"

/* The columns of mountinfo, and those that follow its " - ". */
enum {
    COLUMN_DEVICE = 2,
    COLUMN_POINT = 4,
    COLUMN_OPTIONS,
    HEAD_COLUMNS
};
enum {
    COLUMN_TYPE,
    COLUMN_SOURCE,
    COLUMN_SUPER_OPTIONS,
    TAIL_COLUMNS
};

static const char *const LOCAL_TYPES[] = {"ext", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", NULL};
static const char *const SHARED_TYPES[] = {"nfs4",   "cifs", "smb3",     "lustre", "gpfs",
                                           "beegfs", "ceph", "panfs",    "wekafs", "afs",
                                           "gfs2",   "9p",   "virtiofs", "ocfs2",  NULL};
static const char *const REMOVABLE_FOLDERS[] = {"/media/", "/run/media/", NULL};

static bool has_option(const char *options, const char *option)
{
    for (const char *cursor = options; cursor; cursor = strchr(cursor, ',')) {
        string_skip(&cursor, ",");
        if (string_skip(&cursor, option) && (*cursor == ',' || *cursor == '\0'))
            return true;
    }
    return false;
}

static enum mount_kind kind_of(const struct mount *mount, char *const *tail)
{
    const char *type = mount->type;

    if (string_starts_with(type, "fuse") && strcmp(type, "fusectl") != 0)
        return has_option(tail[COLUMN_SUPER_OPTIONS], "user_id=0") ? MOUNT_SHARED : MOUNT_USERS;
    if (strcmp(type, "nfs") == 0 || string_starts_with_any(type, SHARED_TYPES))
        return MOUNT_SHARED;
    if (strcmp(type, "autofs") == 0)
        return MOUNT_ON_DEMAND;
    /* A desktop lets users mount their own images and sticks. */
    if (string_starts_with(tail[COLUMN_SOURCE], "/dev/loop") ||
        string_starts_with_any(mount->point, REMOVABLE_FOLDERS))
        return MOUNT_OTHER;
    return string_starts_with_any(type, LOCAL_TYPES) ? MOUNT_LOCAL : MOUNT_OTHER;
}

/* Blanks and backslashes are written as in "\040". */
static const char *unescape(char *path)
{
    char *kept = path;

    for (const char *next = path; *next; kept++) {
        if (*next == '\\' && strspn(next + 1, "01234567") >= 3) {
            *kept = (char)((next[1] - '0') << 6 | (next[2] - '0') << 3 | (next[3] - '0'));
            next += 4;
        } else {
            *kept = *next++;
        }
    }
    *kept = '\0';
    return path;
}

static bool split(char *line, char **columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(columns[i] = strsep(&line, " ")))
            return false;
    return true;
}

static bool parse_line(char *line, struct mount *mount)
{
    char *dash = strstr(line, " - ");
    char *head[HEAD_COLUMNS];
    char *tail[TAIL_COLUMNS];

    if (!dash)
        return false;
    *dash = '\0';
    if (!split(line, head, HEAD_COLUMNS) || !split(dash + strlen(" - "), tail, TAIL_COLUMNS))
        return false;
    *mount = (struct mount){
        .device = head[COLUMN_DEVICE],
        .point = unescape(head[COLUMN_POINT]),
        .type = tail[COLUMN_TYPE],
        .read_only = has_option(head[COLUMN_OPTIONS], "ro"),
    };
    mount->kind = kind_of(mount, tail);
    mount->forced_read_only =
        !mount->read_only && (has_option(tail[COLUMN_SUPER_OPTIONS], "ro") ||
                              has_option(tail[COLUMN_SUPER_OPTIONS], "emergency_ro"));
    return true;
}

struct mounts *mounts_parse(const char *mountinfo)
{
    struct mounts *mounts = calloc(1, sizeof *mounts);
    size_t lines = 1;

    for (const char *end = mountinfo; (end = strchr(end, '\n')); end++)
        lines++;
    if (!mounts || !(mounts->content = strdup(mountinfo)) ||
        !(mounts->items = calloc(lines, sizeof *mounts->items))) {
        mounts_destroy(mounts);
        return NULL;
    }
    for (char *rest = mounts->content; rest;)
        if (parse_line(strsep(&rest, "\n"), &mounts->items[mounts->count]))
            mounts->count++;
    return mounts;
}

struct mounts *mounts_read(const char *proc_root)
{
    struct text content = {0};
    struct mounts *mounts = NULL;

    /* Another proc_root need not know this process, whose mounts are the ones that count. */
    if (procfs_read_system(proc_root, "self/mountinfo", &content) ||
        procfs_read_system("/proc", "self/mountinfo", &content))
        mounts = mounts_parse(text_string(&content));
    text_free(&content);
    return mounts;
}

void mounts_destroy(struct mounts *mounts)
{
    if (!mounts)
        return;
    free(mounts->content);
    free(mounts->items);
    free(mounts);
}

static bool is_under(const char *path, const char *folder)
{
    return strcmp(folder, "/") == 0 || (string_skip(&path, folder) && (!*path || *path == '/'));
}

const struct mount *mounts_holding(const struct mounts *mounts, const char *path)
{
    static const struct mount unlisted_root = {.device = "", .point = "/", .type = ""};
    const struct mount *holder = &unlisted_root;

    /* Of two mounts on one point, the later hides the earlier. */
    for (size_t i = 0; i < mounts->count; i++) {
        const struct mount *mount = &mounts->items[i];

        if (is_under(path, mount->point) && strlen(mount->point) >= strlen(holder->point))
            holder = mount;
    }
    return holder;
}

bool mount_has_type(const struct mount *mount, const char *type)
{
    return strcasecmp(mount->type, type) == 0 ||
           (strcasecmp(type, "nfs") == 0 && strcmp(mount->type, "nfs4") == 0);
}

bool mounts_in_memory(const struct mounts *mounts, const char *path)
{
    const struct mount *holder = mounts_holding(mounts, path);
    char part[PATH_MAX];
    struct stat status;

    if (strcmp(holder->type, "tmpfs") != 0 || strstr(path, "/.") || strstr(path, "//"))
        return false;
    /* A mount on a folder above it, made later, hides it. */
    for (const struct mount *later = holder + 1; later < mounts->items + mounts->count; later++)
        if (is_under(path, later->point))
            return false;
    for (const char *end = path + strlen(holder->point); *end;) {
        end = strchrnul(end + 1, '/');
        FIXED_PRINTF(part, "%.*s", (int)(end - path), path);
        if (lstat(part, &status) == 0 && S_ISLNK(status.st_mode))
            return false;
    }
    return true;
}

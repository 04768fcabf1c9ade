#include "job_submit/model/name_lookup.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>

#include "common/units.h"

/* A group's entry lists all its members. */
#define ENTRY_MOST_BYTES (16 * MIB)
#define GROUPS_MOST 1024

struct buffer {
    char *bytes;
    size_t size;
    bool has_failed; /* a look-up that used it */
};

static bool grow(struct buffer *buffer)
{
    const size_t size = buffer->size ? 4 * buffer->size : 4 * KIB;
    char *bytes = size <= ENTRY_MOST_BYTES ? realloc(buffer->bytes, size) : NULL;

    if (bytes)
        *buffer = (struct buffer){bytes, size, buffer->has_failed};
    return bytes != NULL;
}

/* Services give many other errors for a name that does not exist. */
static bool is_temporary(int error)
{
    return error == EAGAIN || error == EIO || error == ETIMEDOUT || error == EINTR ||
           error == ENOMEM || error == EMFILE || error == ENFILE;
}

/* Both names last until the buffer is used again. */
static const char *user_name(uid_t uid, struct buffer *buffer)
{
    struct passwd entry, *found = NULL;
    int error;

    do
        error = getpwuid_r(uid, &entry, buffer->bytes, buffer->size, &found);
    while (error == ERANGE && grow(buffer));
    buffer->has_failed |= is_temporary(error);
    return found ? found->pw_name : NULL;
}

static const char *group_name(gid_t gid, struct buffer *buffer)
{
    struct group entry, *found = NULL;
    int error;

    do
        error = getgrgid_r(gid, &entry, buffer->bytes, buffer->size, &found);
    while (error == ERANGE && grow(buffer));
    buffer->has_failed |= is_temporary(error);
    return found ? found->gr_name : NULL;
}

static const char *group_list(const char *user, gid_t gid, struct buffer *buffer,
                              struct arena *arena)
{
    gid_t gids[GROUPS_MOST] = {gid};
    int count = GROUPS_MOST;
    struct text list = {0};

    getgrouplist(user, gid, gids, &count);
    for (int i = 0; i < count && i < GROUPS_MOST; i++) {
        const char *name = group_name(gids[i], buffer);

        text_add(&list, i > 0 ? "," : "");
        if (name)
            text_add(&list, name);
        else
            text_printf(&list, "%u", gids[i]);
    }
    return arena_adopt(arena, &list);
}

struct names name_lookup(int64_t uid, int64_t gid, struct arena *arena)
{
    struct names names = {0};
    struct buffer buffer = {0};

    if (!grow(&buffer))
        return (struct names){.failed = true};
    names.user = arena_string(arena, user_name((uid_t)uid, &buffer));
    names.group = arena_string(arena, group_name((gid_t)gid, &buffer));
    if (names.user)
        names.groups = group_list(names.user, (gid_t)gid, &buffer, arena);
    names.failed = buffer.has_failed;
    free(buffer.bytes);
    return names;
}

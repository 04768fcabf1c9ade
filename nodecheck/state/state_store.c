#include "nodecheck/state/state_store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"
#include "nodecheck/base/fixed_string.h"

/* A metrics collector may look inside. A user who could open the lock could stop every run. */
#define FOLDER_MODE 0755
#define FILE_MODE 0600

#define STATE_BYTES_MOST MIB

void state_store_locate(struct state_store *store, const char *folder)
{
    store->folder = folder;
    FIXED_PRINTF(store->lock_path, "%s/lock", folder);
    FIXED_PRINTF(store->state_path, "%s/state.json", folder);
}

int state_store_prepare(const struct state_store *store, struct problem *problem)
{
    if (file_make_folder(store->folder, FOLDER_MODE, problem) < 0)
        return -1;

    int fd = open(store->lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK, FILE_MODE);

    if (fd < 0)
        return problem_set_errno(problem, "cannot write %s", store->lock_path);
    return close(fd);
}

int state_store_read(const struct state_store *store, struct text *json, struct problem *problem)
{
    if (file_read(store->state_path, STATE_BYTES_MOST, json, problem) == 0)
        return 0;
    return errno == ENOENT || errno == EACCES ? 0 : -1;
}

/* Needs no new block, unless the state has outgrown its last one. */
static bool overwrite(const char *path, const struct text *json)
{
    int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);

    if (fd < 0)
        return false;

    bool written = pwrite(fd, json->data, json->length, 0) == (ssize_t)json->length &&
                   ftruncate(fd, (off_t)json->length) == 0;

    return close(fd) == 0 && written;
}

int state_store_write(const struct state_store *store, const struct text *json,
                      struct problem *problem)
{
    if (json->failed)
        problem_set(problem, "out of memory for the state");
    else if (file_replace(store->state_path, json->data, json->length, FILE_MODE, problem) == 0 ||
             overwrite(store->state_path, json))
        return 0;
    remove(store->state_path);
    return -1;
}

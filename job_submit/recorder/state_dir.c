#include "job_submit/recorder/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "joblog/log_line.h"

#define LOCK_MODE 0600

void state_dir_set(struct state_dir *dir, const char *path)
{
    state_dir_release(dir);
    (void)snprintf(dir->path, sizeof(dir->path), "%s", path);
    (void)snprintf(dir->log, sizeof(dir->log), "%s/" LOG_NAME, dir->path);
    (void)snprintf(dir->tracker, sizeof(dir->tracker), "%s/ledger", dir->path);
}

int state_dir_make(const struct state_dir *dir, struct problem *problem)
{
    return file_make_folder(dir->path, STATE_DIR_MODE, problem);
}

/* A POSIX lock, because a forked child does not inherit one. */
bool state_dir_claim(struct state_dir *dir)
{
    char path[STATE_PATH_MAX];
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

    (void)snprintf(path, sizeof(path), "%s/lock", dir->path);
    if (dir->lock < 0 && state_dir_make(dir, NULL) == 0)
        dir->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, LOCK_MODE);
    return dir->lock < 0 || fcntl(dir->lock, F_SETLK, &whole) == 0 ||
           (errno != EAGAIN && errno != EACCES);
}

void state_dir_release(struct state_dir *dir)
{
    if (dir->lock >= 0)
        close(dir->lock);
    dir->lock = -1;
}

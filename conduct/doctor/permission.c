#include "conduct/doctor/permission.h"

#include <grp.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

static enum permission own_permission(const char *path, int mode)
{
    return access(path, mode) == 0 ? PERMISSION_YES : PERMISSION_NO;
}

/* Only the kernel knows of ACLs and read-only mounts, so a child becomes the user and asks it. */
enum permission permission_of(const struct passwd *user, const char *path, int mode)
{
    int status;

    if (getuid() == user->pw_uid)
        return own_permission(path, mode);

    const pid_t child = fork();
    if (child == 0) {
        const bool changed = initgroups(user->pw_name, user->pw_gid) == 0 &&
                             setgid(user->pw_gid) == 0 && setuid(user->pw_uid) == 0;

        _exit(changed ? (int)own_permission(path, mode) : PERMISSION_UNKNOWN);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
        return PERMISSION_UNKNOWN;
    return (enum permission)WEXITSTATUS(status);
}

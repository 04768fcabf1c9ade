/*
 * A slow name service, to preload into slurmctld. Group lists take 150 ms when the plugin asks.
 * While the file $NAMES_HANG exists, neither they nor hosts in .invalid get an answer, and
 * $NAMES_HANG.asked appears. Like many a library, it does not survive its own exit handler.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static atomic_int questions;

static void tear_down(void)
{
    if (questions > 0)
        abort();
}

static void take_time(void)
{
    const char *hang = getenv("NAMES_HANG");
    char asked[PATH_MAX];

    if (!hang || atexit(tear_down) != 0)
        abort();
    questions++;
    usleep(150000);
    (void)snprintf(asked, sizeof(asked), "%s.asked", hang);
    if (access(hang, F_OK) == 0)
        close(open(asked, O_CREAT | O_WRONLY | O_CLOEXEC, 0644));
    while (access(hang, F_OK) == 0)
        usleep(10000);
    questions--;
}

int getgrouplist(const char *user, gid_t group, gid_t *groups, int *ngroups)
{
    __typeof__(getgrouplist) *next = dlsym(RTLD_NEXT, "getgrouplist");
    char thread[16] = "";

    prctl(PR_GET_NAME, thread);
    if (strcmp(thread, "conduct-names") == 0)
        take_time();
    return next(user, group, groups, ngroups);
}

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    __typeof__(getaddrinfo) *next = dlsym(RTLD_NEXT, "getaddrinfo");

    if (!name || !strstr(name, ".invalid"))
        return next(name, service, req, pai);
    take_time();
    return EAI_NONAME;
}

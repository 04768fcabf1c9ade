#include "nodecheck/kernel/task_job.h"

#include <unistd.h>

#include "nodecheck/base/fixed_string.h"

#define ANCESTORS_MOST 64

/* "/slurm/uid_1000/job_42/step_0" or "/system.slice/slurmstepd.scope/job_42/step_0/user" */
static void read_cgroup(const char *path, struct task_job *job)
{
    /* Users name the cgroups under user.slice as they please. */
    if (strstr(path, "/user.slice/") || !strstr(path, "slurm"))
        return;

    const char *id = strstr(path, "/job_");

    if (id && string_skip(&id, "/job_"))
        string_number(&id, &job->id);
    /* Newer versions do not name the job's folder after its id. */
    job->in_job |= job->id || (strstr(path, "slurmstepd.scope/") && strstr(path, "/step_"));
}

/* Anybody can take the name, but only Slurm's user runs the real one. */
static bool is_stepd(struct proc_thread process, const struct thread_stat *stat)
{
    struct thread_status status;

    return strcmp(stat->name, "slurmstepd") == 0 && procfs_status(process, &status) &&
           (status.uid == 0 || status.uid == geteuid());
}

static int64_t find_stepd(int root, int64_t pid)
{
    for (int i = 0; i < ANCESTORS_MOST && pid > 1; i++) {
        const struct proc_thread leader = {root, pid, pid};
        struct thread_stat stat;

        if (!procfs_stat(leader, &stat))
            break;
        if (is_stepd(leader, &stat))
            return pid;
        pid = stat.parent;
    }
    return 0;
}

struct task_job task_job_find(struct proc_thread thread)
{
    struct task_job job = {0};
    char content[4096];
    char *rest = content;

    if (!procfs_read(thread, "cgroup", content, sizeof content))
        procfs_read((struct proc_thread){thread.root, thread.pid, 0}, "cgroup", content,
                    sizeof content);
    while (rest && !job.id)
        read_cgroup(strsep(&rest, "\n"), &job);
    if (!job.id)
        job.stepd = find_stepd(thread.root, thread.pid);
    job.in_job |= job.stepd != 0;
    return job;
}

/* "slurmstepd: [42.batch]" */
int64_t task_job_of_stepd(int root, int64_t stepd)
{
    char title[128];
    const char *cursor = title;
    int64_t id = 0;

    procfs_read((struct proc_thread){root, stepd, 0}, "cmdline", title, sizeof title);
    if (string_skip(&cursor, "slurmstepd: ["))
        string_number(&cursor, &id);
    return id;
}

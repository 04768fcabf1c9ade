#include "nodecheck/kernel/nvidia_proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/kernel/procfs.h"

/* Each line has the bus address, then vendor and device. NVIDIA also makes bridges and USB. */
static bool has_cards(const char *proc_root)
{
    struct text devices = {0};

    procfs_read_system(proc_root, "bus/pci/devices", &devices);

    bool found = strstr(text_string(&devices), "\t10de") != NULL;

    text_free(&devices);
    return found;
}

/* Slurm counts the compute instances of a split GPU. */
static int64_t count_instances(const char *proc_root, const char *information)
{
    const char *value = string_after(information, "Device Minor:");
    char pattern[PATH_MAX];
    int64_t minor;
    glob_t instances = {0};

    if (!string_number(&value, &minor))
        return 1;
    FIXED_PRINTF(pattern, "%s/driver/nvidia/capabilities/gpu%" PRId64 "/mig/gi*/ci*", proc_root,
                 minor);

    int64_t count = glob(pattern, GLOB_NOSORT, NULL, &instances) ? 1 : (int64_t)instances.gl_pathc;

    globfree(&instances);
    return count;
}

static int ask(const char *proc_root, struct nvidia_proc *driver, struct problem *problem)
{
    char path[PATH_MAX];
    char information[4096] = "";

    FIXED_PRINTF(path, "%s/driver/nvidia/gpus/%s/information", proc_root, driver->asking);

    int fd = open(path, O_RDONLY | O_CLOEXEC);

    /* Being refused says nothing about the GPU. Any other failure leaves it uncounted. */
    if (fd < 0 && (errno == EACCES || errno == EPERM || errno == ENOMEM || errno == ENFILE))
        return problem_set_errno(problem, "cannot open %s", path);
    if (fd < 0)
        return 0;
    if (read(fd, information, sizeof information - 1) >= 0 &&
        !string_starts_with(string_after(information, "GPU Excluded:"), "Yes")) {
        driver->whole_gpus++;
        driver->gpus += count_instances(proc_root, information);
        driver->has_stopped_gpu |= *string_after(information, "Video BIOS:") == '?';
    }
    close(fd);
    return 0;
}

bool nvidia_proc_has_driver(const char *proc_root)
{
    char path[PATH_MAX];

    FIXED_PRINTF(path, "%s/driver/nvidia", proc_root);
    return access(path, F_OK) == 0;
}

int nvidia_proc_read(const char *proc_root, struct nvidia_proc *driver, struct problem *problem)
{
    char path[PATH_MAX];
    int status = 0;

    driver->has_driver = nvidia_proc_has_driver(proc_root);
    if (!driver->has_driver) {
        driver->has_cards = has_cards(proc_root);
        return 0;
    }
    FIXED_PRINTF(path, "%s/driver/nvidia/gpus", proc_root);

    DIR *folder = opendir(path);

    if (!folder)
        return errno == ENOENT ? 0 : problem_set_errno(problem, "cannot list %s", path);
    for (const struct dirent *entry; status == 0 && (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        FIXED_PRINTF(driver->asking, "%s", entry->d_name);
        status = ask(proc_root, driver, problem);
    }
    closedir(folder);
    *driver->asking = '\0';
    return status;
}

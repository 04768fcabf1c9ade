/* nodecheck.conf. */
#ifndef NODECHECK_SETTINGS_NODE_CONFIG_H
#define NODECHECK_SETTINGS_NODE_CONFIG_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/notify/notify.h"
#include "common/settings/settings.h"
#include "nodecheck/klog/klog_events.h"
#include "nodecheck/settings/check_mode.h"
#include "nodecheck/settings/disk_rule.h"
#include "nodecheck/settings/site_check.h"

/* Slurm's configuration folder, for when there is no SLURM_CONF. */
#ifndef SLURM_SYSCONFDIR
#define SLURM_SYSCONFDIR "/etc/slurm"
#endif

#define REPEATS_MOST 16
#define USUAL_NVML_LIBRARY "libnvidia-ml.so.1"

/* Also the name of its section. */
const char *check_name(enum check_id check);

struct node_config {
    struct settings_file *file;

    char slurm_conf[PATH_MAX]; /* "" to look for it */
    char state_dir[PATH_MAX];
    char proc_root[PATH_MAX];
    char sys_root[PATH_MAX];
    char kernel_log[PATH_MAX];
    char history_file[PATH_MAX];
    char metrics_file[PATH_MAX];
    char scontrol[PATH_MAX];
    int64_t timeout_ms;
    int64_t clean_runs;
    bool reboot;

    enum check_mode modes[CHECK_COUNT];
    int64_t hung_after_ms;
    int64_t kill_repeats;
    int64_t kill_within_ms;
    int64_t gpus_expected;       /* -1 to ask Slurm */
    char nvml_library[PATH_MAX]; /* "" for none */
    bool publishes_gpu_use;
    struct {
        int64_t least_uid;
        int64_t cpu_ms;
        int64_t gpu_ms;
        const char *ignore;
    } stray;
    const char *nodes[CHECK_COUNT]; /* NULL for all */
    struct klog_rules klog;
    struct site_check *sites;
    size_t site_count;
    int64_t overtime_ms; /* by which the slowest script may prolong a run */
    struct disk_rule *disks;
    size_t disk_count;
    struct notify_settings notify;
};

/*
 * `path` must exist; NULL means the usual place, where there need be no file. Returns NULL after
 * adding every problem to the list.
 */
struct node_config *node_config_read(const char *path, struct problem_list *problems);

/* The same, with the problems printed to stderr. */
struct node_config *node_config_read_or_complain(const char *path);

/* Brings `modes`, `klog` and `overtime_ms` into line with the sections that are not off. */
void node_config_sum_up_sites(struct node_config *config);

/* Steps through the sections of that kind that are not off. `site` starts as NULL. */
const struct site_check *node_config_next_site(const struct node_config *config, enum check_id kind,
                                               const struct site_check *site);

void node_config_destroy(struct node_config *config);

#endif

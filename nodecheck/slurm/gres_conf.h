/* Which device is Slurm's GPU number N on this node, worked out as slurmd does from gres.conf. */
#ifndef NODECHECK_SLURM_GRES_CONF_H
#define NODECHECK_SLURM_GRES_CONF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"
#include "common/slurm/gpu_use.h"

#define NO_DEVICE (-1)

enum autodetect {
    AUTODETECT_OFF,    /* by type as in the node's Gres, and then as gres.conf lists them */
    AUTODETECT_NVML,   /* in NVML's order */
    AUTODETECT_NVIDIA, /* by device number */
    AUTODETECT_OTHER,  /* one of those two */
};

struct gres_file {
    char type[64];
    int64_t device; /* N of /dev/nvidiaN; NO_DEVICE for any other file, or a MIG instance's */
};

/* Starts as {0}. */
struct gres_conf {
    enum autodetect autodetect;
    bool confines_jobs; /* to their devices, by cgroup.conf */
    size_t count;
    struct gres_file files[GPU_USE_CARDS_MAX];
};

struct device_list {
    size_t count;
    int64_t devices[GPU_USE_CARDS_MAX];
};

/* Reads gres.conf and cgroup.conf, which lie beside slurm.conf. This can block. */
int gres_conf_read(const char *slurm_conf, const char *node, struct gres_conf *conf,
                   struct problem *problem);

/* Adds what the text of either file says of that node. */
void gres_conf_parse(const char *text, const char *node, struct gres_conf *conf);

/*
 * The devices by Slurm's index, given the node's Gres and the devices in NVML's order, where a card
 * that MIG has split is NO_DEVICE. Fails where the order cannot be told.
 */
int gres_conf_order(const struct gres_conf *conf, const char *gres, const struct device_list *found,
                    struct device_list *ordered, struct problem *problem);

/* Its place in the list, or the list's count. NO_DEVICE is in no list. */
size_t device_list_find(const struct device_list *list, int64_t device);

#endif

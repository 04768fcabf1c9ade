/*
 * What the NVIDIA driver says of its GPUs in /proc. That needs no library, and shows how MIG has
 * split them. Before version 590 it takes the driver's lock, and so hangs when the driver does.
 */
#ifndef NODECHECK_KERNEL_NVIDIA_PROC_H
#define NODECHECK_KERNEL_NVIDIA_PROC_H

#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"

struct nvidia_proc {
    bool has_driver;
    bool has_cards;       /* on the PCI bus; looked for only where there is no driver */
    bool has_stopped_gpu; /* that nothing keeps open, and that takes seconds to start */
    int64_t whole_gpus;
    int64_t gpus;    /* that answered; one that is split by MIG counts as its instances */
    char asking[32]; /* the address of the GPU that has yet to answer */
};

/* Never waits for the driver. */
bool nvidia_proc_has_driver(const char *proc_root);

/* `driver` starts as zeros. */
int nvidia_proc_read(const char *proc_root, struct nvidia_proc *driver, struct problem *problem);

#endif

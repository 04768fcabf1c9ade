/*
 * Asks the NVIDIA driver about its GPUs, through /proc. That takes the driver's lock, so it hangs
 * when the driver does, but unlike NVML it starts no GPU and needs no library.
 */
#ifndef NODECHECK_KERNEL_NVIDIA_PROC_H
#define NODECHECK_KERNEL_NVIDIA_PROC_H

#include <stdbool.h>
#include <stdint.h>

#include "common/problem.h"

struct nvidia_proc {
    bool has_driver;
    bool has_cards;  /* on the PCI bus; looked for only where there is no driver */
    int64_t gpus;    /* that answered; one that is split by MIG counts as its instances */
    char asking[32]; /* the address of the GPU that has yet to answer */
};

/* `driver` starts as zeros. */
int nvidia_proc_read(const char *proc_root, struct nvidia_proc *driver, struct problem *problem);

#endif

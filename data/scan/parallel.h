/* Does one thing to each of a list of nodes, in several threads. */
#ifndef DATA_SCAN_PARALLEL_H
#define DATA_SCAN_PARALLEL_H

#include "data/scan/node.h"

#define PARALLEL_THREADS_DEFAULT 8
#define PARALLEL_THREADS_MOST 256

struct parallel_task {
    /* Called in any thread, with the node's parent folder open. It may change only that node. */
    void (*visit)(int parent, struct node *node, void *context);
    /* Called in the caller's thread, several times a second and at the end. */
    void (*tick)(size_t nodes_taken, void *context);
    void *context;
};

/* Quickest if siblings stand together. A node whose parent cannot be opened gets that fault. */
void parallel_run(const struct parallel_task *task, struct node_list nodes, size_t threads);

#endif

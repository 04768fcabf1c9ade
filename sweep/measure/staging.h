/* The copies that --copy makes on each node's scratch disk, among which the program then runs. */
#ifndef SWEEP_MEASURE_STAGING_H
#define SWEEP_MEASURE_STAGING_H

#include "sweep/plan/sweep_plan.h"

/* Fails if a file cannot be read, or if two copies would have one name. */
int staging_check(const struct plan *plan, struct problem *problem);

/*
 * Copies the files to every node. Sets `root`, which stays NULL if there is nothing to copy. Pass
 * it to staging_remove even after a failure.
 */
int staging_create(const struct plan *plan, struct arena *arena, const char **root,
                   struct problem *problem);

/* Makes this node's folder under `root` the current one. */
int staging_enter(const char *root, struct problem *problem);

/* Rewrites the words that name files, so that they name the copy, or still reach the original. */
void staging_adjust(const struct plan *plan, struct string_list *command);

int staging_remove(const struct plan *plan, const char *root, struct problem *problem);

#endif

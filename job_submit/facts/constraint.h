/* Feature expressions, as in --constraint and --prefer. */
#ifndef FACTS_CONSTRAINT_H
#define FACTS_CONSTRAINT_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Whether it says the same of every node. One with a count, "gpu*2", speaks of some of the job's
 * nodes and leaves the others free.
 */
bool constraint_is_plain(const char *constraint);

/* The nodes that its counts add up to, which Slurm allocates however few the job asks for. */
int64_t constraint_nodes(const char *constraint);

/* For one that is not plain: whether the node has any feature that it names. NULL matches all. */
bool constraint_matches(const char *constraint, const char *features);

#endif

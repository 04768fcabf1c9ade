/*
 * A slurm.conf as it is on disk, with its Include files. libslurm's own reader exits on any fault,
 * hides what it has read, and asks DNS when there is no file, so this one follows its grammar.
 */
#ifndef CONDUCT_SLURM_CONF_SLURM_FILE_H
#define CONDUCT_SLURM_CONF_SLURM_FILE_H

#include "common/arena.h"
#include "common/problem.h"

struct slurm_pair {
    const char *key, *value;
    const struct slurm_pair *earlier;
    const char *path;
    int line;
};

/* A line that describes one thing: NodeName=, PartitionName=, NodeSet= and the like. */
struct slurm_record {
    const char *kind, *name;
    const struct slurm_pair *pairs; /* its own, then those of the DEFAULT lines above it */
    struct slurm_record *next;
};

/* Starts as {0}. */
struct slurm_file {
    const struct slurm_pair *settings;
    struct slurm_record *records, *last_record;
    const struct slurm_pair *node_defaults, *partition_defaults;
    struct arena arena;
};

int slurm_file_read(struct slurm_file *file, const char *path, struct problem *problem);

/* The same from memory. `path` is for problems, and for finding Include files. */
int slurm_file_parse(struct slurm_file *file, const char *path, const char *content,
                     struct problem *problem);

void slurm_file_free(struct slurm_file *file);

/* The last pair or value of a key, in any letter case, or NULL. */
const struct slurm_pair *slurm_pair(const struct slurm_pair *pairs, const char *key);
const char *slurm_value(const struct slurm_pair *pairs, const char *key);

/* That value as a whole number, or `otherwise` if it is missing or no number. */
int64_t slurm_number(const struct slurm_pair *pairs, const char *key, int64_t otherwise);

/* Whether a list such as SchedulerParameters, or NULL, has `word` or "word=...", in any case. */
bool slurm_has_word(const char *list, const char *word);

/* The first record of that kind from `from` on, or NULL. */
const struct slurm_record *slurm_record(const struct slurm_record *from, const char *kind);

#endif

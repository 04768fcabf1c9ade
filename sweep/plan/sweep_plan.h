/* What a sweep is to run. Its folder keeps this as sweep.json, which never changes. */
#ifndef SWEEP_PLAN_SWEEP_PLAN_H
#define SWEEP_PLAN_SWEEP_PLAN_H

#include <stdbool.h>
#include <stddef.h>

#include "common/arena.h"
#include "common/problem.h"
#include "sweep/base/count_set.h"
#include "sweep/base/string_list.h"

#define PLAN_FILE "sweep.json"
#define PLAN_MOST_SAMPLES 10000
#define PLAN_MOST_BATCHES 100

enum sweep_mode {
    SWEEP_OPENMP,
    SWEEP_MPI,
    SWEEP_OFFLOAD,
};

/* Starts as {0}. Its strings are in the arena, or in argv. */
struct plan {
    const char *folder; /* absolute; not saved, so that a finished sweep can be moved */
    const char *name;
    const char *directory; /* where the program runs */
    enum sweep_mode mode;
    bool local;
    struct count_set counts;
    int samples;
    int batch;
    int warmup;
    const char *mpi; /* these three may be NULL */
    const char *header;
    const char *mail;
    struct string_list command;
    struct string_list copies;
    struct string_list metrics; /* NAME=REGEX */
    struct string_list sbatch_options;
    struct string_list variables; /* NAME=VALUE */
    struct string_list checksums; /* as sha256sum prints them */
    struct arena arena;
};

const char *plan_mode_name(enum sweep_mode mode);
int plan_set_mode(struct plan *plan, const char *name, struct problem *problem);

int plan_batch_total(const struct plan *plan);

/* Adds the command to `words`, with the count in place of each {count}. */
void plan_command(const struct plan *plan, int count, struct string_list *words);

/* The value of a saved variable, or NULL. */
const char *plan_variable(const struct plan *plan, const char *name);

/* The path of a file in the sweep's folder. */
struct plan_path {
    char text[4096];
};
struct plan_path plan_path(const struct plan *plan, const char *file);

int plan_save(const struct plan *plan, struct problem *problem);

/* Free the plan even after a failure. */
int plan_parse(struct plan *plan, const char *text, struct problem *problem);
int plan_load(struct plan *plan, const char *folder, struct problem *problem);

void plan_free(struct plan *plan);

/* Replaces a file in one step, with the permissions that the umask gives. */
int plan_write_file(const char *path, const struct text *content, struct problem *problem);

#endif

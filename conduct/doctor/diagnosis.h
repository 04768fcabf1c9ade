/* What `conduct doctor` looks at, and what it finds. */
#ifndef CONDUCT_DOCTOR_DIAGNOSIS_H
#define CONDUCT_DOCTOR_DIAGNOSIS_H

#include "conduct/slurm_conf/slurm_file.h"
#include "job_submit/engine/rulebook.h"

enum severity {
    SEVERITY_PROBLEM, /* a restart fails, or a rule does not do what it says */
    SEVERITY_ADVICE,
};

struct diagnosis {
    enum severity severity;
    const char *topic, *text, *fix;
    struct diagnosis *next;
};

struct exam {
    const char *slurm_conf; /* its path */
    const struct slurm_file *slurm;
    const struct cluster *cluster;
    const struct rulebook *rulebook;
    time_t now;

    const char *topic; /* of the part that is running */
    struct diagnosis *diagnoses;
    struct arena arena;
};

/* Adds a diagnosis under the present topic. `fix` must last as long as the exam. */
void exam_find(struct exam *exam, enum severity severity, const char *fix, const char *format, ...)
    PRINTF_LIKE(4);

/* A setting of slurm.conf, or NULL. */
const char *exam_setting(const struct exam *exam, const char *key);

/* Whether that rule is there and not off. */
bool exam_has_rule(const struct exam *exam, const char *id);

/* The text or list that a rule's setting has, or NULL, also if the rule is absent or off. */
const char *exam_option(const struct exam *exam, const char *id, const char *name);

/* The file that slurmctld would load as our plugin, or NULL. */
const char *exam_plugin_path(struct exam *exam);

/* check_slurm.c: what slurm.conf must have. */
void exam_plugin(struct exam *exam);
void exam_seats(struct exam *exam);
void exam_scheduler(struct exam *exam);
void exam_job_age(struct exam *exam);
void exam_health_check(struct exam *exam);
void exam_benchmark(struct exam *exam);

/* check_cluster.c: the nodes and partitions. */
void exam_gpu_memory(struct exam *exam);
void exam_weights(struct exam *exam);
void exam_debug_partition(struct exam *exam);
void exam_idle_partitions(struct exam *exam);

/* check_settings.c: what conduct.conf names. */
void exam_grants(struct exam *exam);
void exam_notify(struct exam *exam);

/* check_access.c: what SlurmUser must be able to read and write. */
void exam_access(struct exam *exam);

#endif

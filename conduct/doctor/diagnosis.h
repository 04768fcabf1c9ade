/* The checks of `conduct doctor`. Each only reads, and adds a diagnosis for every fault it finds.
 */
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

struct doctor {
    const char *slurm_conf; /* its path */
    const struct slurm_file *slurm;
    const struct cluster *cluster;
    const struct rulebook *rulebook;
    time_t now;
    bool is_login_node;     /* then `slurm` and `cluster` may be NULL */
    bool is_candidate;      /* --config or --policies */
    bool goes_by_published; /* the rulebook is not of this machine's files */

    const char *topic; /* of the check that is running */
    struct diagnosis *diagnoses;
    struct arena arena;
};

/* Adds a diagnosis under the present topic. `fix` must last as long as the doctor. */
void doctor_report(struct doctor *doctor, enum severity severity, const char *fix,
                   const char *format, ...) PRINTF_LIKE(4);

/* A setting of slurm.conf, or NULL. */
const char *doctor_setting(const struct doctor *doctor, const char *key);

/* Whether that rule is there and not off. */
bool doctor_has_rule(const struct doctor *doctor, const char *id);

/* The file that slurmctld would load as our plugin, or NULL. */
const char *doctor_plugin_path(struct doctor *doctor);

/* check_slurm.c: what slurm.conf must have. */
void check_plugin(struct doctor *doctor);
void check_seats(struct doctor *doctor);
void check_repeated_keys(struct doctor *doctor);
void check_restart(struct doctor *doctor);
void check_scheduler(struct doctor *doctor);
void check_job_age(struct doctor *doctor);
void check_health_check(struct doctor *doctor);
void check_benchmark(struct doctor *doctor);

/* check_cluster.c: the nodes and partitions. */
void check_gpu_memory(struct doctor *doctor);
void check_weights(struct doctor *doctor);
void check_scopes(struct doctor *doctor);
void check_debug_partition(struct doctor *doctor);
void check_idle_partitions(struct doctor *doctor);

/* check_settings.c: what conduct.conf names. */
void check_mode(struct doctor *doctor);
void check_grants(struct doctor *doctor);
void check_notify(struct doctor *doctor);

/* check_access.c: what SlurmUser must be able to read and write. */
void check_access(struct doctor *doctor);

/* Gives whether SlurmUser can write in publish_dir and users can enter it, or else reports. */
bool doctor_check_publishing(struct doctor *doctor);

/* check_accounting.c: what slurmdbd must have. */
void check_qos(struct doctor *doctor);
void check_grant_accounts(struct doctor *doctor);

/* check_published.c: publish_dir, and whether the rules here are those in force. */
void check_published(struct doctor *doctor);

#endif

/*
 * A hearing is one judgement of one job, whether it is a submission or exists already. All of it
 * needs the plugin's mutex, and slurmctld's job, node and partition locks.
 */
#ifndef CONTROLLER_HEARING_H
#define CONTROLLER_HEARING_H

#include "job_submit/adapter/controller/slurmctld.h"
#include "job_submit/engine/judge.h"
#include "job_submit/facts/seat.h"

struct plugin;

struct hearing {
    struct plugin *plugin;
    const job_record_t *record; /* NULL for a submission */
    struct request job;
    struct inquiry inquiry;
    struct verdict verdict;
    struct arena arena;
};

/* Brings the facts up to date. Fails for want of memory; hearing_close() follows either way. */
int hearing_open(struct hearing *hearing, struct plugin *plugin, enum event event,
                 enum stage stage);

/* Fills in what Slurm will only add later: names, defaults, alternate partitions. */
void hearing_complete(struct hearing *hearing, struct request *job);

/* A job that exists, complete, and with its other components counted. */
struct request hearing_read_record(struct hearing *hearing, job_record_t *record);

/* Judges hearing->job into hearing->verdict. Fails for want of memory. */
int hearing_judge(struct hearing *hearing);

/* Logs and records the verdict. */
void hearing_publish(struct hearing *hearing);

/*
 * The user's own licences with their seat added, at that charge. With no seat to be had it says so
 * loudly, and gives just their own.
 */
const char *hearing_licenses(struct hearing *hearing, const char *own, struct charge charge);

/* Refuses licences that a seat cannot be added to, or that reach into one. Gives Slurm's code. */
int hearing_check_licenses(const struct hearing *hearing, const char *own, const char *per_task,
                           char **message);

void hearing_close(struct hearing *hearing);

#endif

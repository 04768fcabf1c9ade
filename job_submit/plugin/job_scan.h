/* The one walk over all jobs, from which the seats, the nodes' use and the record are all kept. */
#ifndef JOB_SUBMIT_PLUGIN_JOB_SCAN_H
#define JOB_SUBMIT_PLUGIN_JOB_SCAN_H

#include <stdbool.h>
#include <time.h>

struct plugin;

/* For the hooks: checks the cluster, and walks the jobs only if it or the seats have changed. */
void job_scan_refresh(struct plugin *plugin, time_t now);

/* Walks the jobs, and sets the counts of the seats' licences by them. Needs the job write lock. */
void job_scan_recount(struct plugin *plugin, time_t now);

/*
 * The scan thread's walk, which also fills the queue, under the job write lock. A full one checks
 * the cluster cache and shows the jobs to the recorder too. False if there was no memory for the
 * cluster.
 */
bool job_scan_take(struct plugin *plugin, time_t now, bool is_full);

#endif

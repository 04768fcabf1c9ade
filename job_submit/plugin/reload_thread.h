/*
 * Loads the rulebook, and from a thread of its own loads it again whenever its files change. While
 * the controller is in control, that thread also keeps saying what is stale, saves what the next
 * controller starts from, and keeps a publisher running.
 */
#ifndef JOB_SUBMIT_PLUGIN_RELOAD_THREAD_H
#define JOB_SUBMIT_PLUGIN_RELOAD_THREAD_H

#include <stdbool.h>

#include "common/problem.h"

struct plugin;
struct reload_thread;

/* Gives the plugin, which is not running yet, its first rulebook. */
struct reload_thread *reload_thread_create(struct plugin *plugin, const char *slurm_conf_path,
                                           struct problem *problem);

/* False if the thread is stuck on a disk. It may then still read the plugin's rulebook. */
bool reload_thread_destroy(struct reload_thread *reload_thread);

#endif

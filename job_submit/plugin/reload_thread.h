/*
 * Loads the rulebook, and from a thread of its own loads it again whenever its files change. While
 * the controller is in control, that thread also keeps saying what is stale, and saves what the
 * next controller starts from.
 */
#ifndef JOB_SUBMIT_PLUGIN_RELOAD_THREAD_H
#define JOB_SUBMIT_PLUGIN_RELOAD_THREAD_H

#include <stdbool.h>

#include "common/problem.h"

struct plugin;
struct reloader;

/* Gives the plugin, which is not running yet, its first rulebook. */
struct reloader *reloader_create(struct plugin *plugin, const char *slurm_conf_path,
                                 struct problem *problem);

/* False if the thread is stuck on a disk. It may then still read the plugin's rulebook. */
bool reloader_destroy(struct reloader *reloader);

#endif

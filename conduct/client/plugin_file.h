/* Slurm's plugins as files, which are read and never run. */
#ifndef CONDUCT_CLIENT_PLUGIN_FILE_H
#define CONDUCT_CLIENT_PLUGIN_FILE_H

#include <stdint.h>

#include "common/arena.h"
#include "common/problem.h"

/* The folder of Slurm's own plugins, which is PluginDir's default. NULL if it is not found. */
const char *plugin_file_default_folder(struct arena *arena);

/* The path of the first file of that name in a colon-separated list of folders, or NULL. */
const char *plugin_file_find(const char *folders, const char *name, struct arena *arena);

/* The Slurm that the plugin was built for, such as "22.05.8". */
const char *plugin_file_version(const char *path, struct arena *arena, struct problem *problem);

#endif

/* Reads back what the controller has published. For commands; it needs no Lua. */
#ifndef JOB_SUBMIT_PUBLISH_PUBLISHED_SOURCES_H
#define JOB_SUBMIT_PUBLISH_PUBLISHED_SOURCES_H

#include "job_submit/engine/rulebook_sources.h"

/*
 * The settings get `config_path` as their path. Sets errno: ENOENT if nothing is published,
 * ETIMEDOUT if the folder has been silent for a few seconds, EPERM if any user may have written the
 * file, and EINVAL if it is damaged or newer.
 */
int published_sources_load(struct sources *sources, const char *publish_dir,
                           const char *config_path, struct problem *problem);

/*
 * If `file` names a publish_dir, adds from there the sections that it lacks, and the keys of
 * [conduct]. After a failure it is still fit for use.
 */
int published_settings_add(struct settings_file *file, struct problem *problem);

#endif

/* Reads back what the controller has published. For commands; it needs no Lua. */
#ifndef JOB_SUBMIT_PUBLISH_PUBLISHED_SOURCES_H
#define JOB_SUBMIT_PUBLISH_PUBLISHED_SOURCES_H

#include "job_submit/engine/rulebook_sources.h"

/*
 * The settings get `config_path` as their path. Sets errno: ENOENT if nothing is published, and
 * ETIMEDOUT if the folder has not answered within a few seconds.
 */
int published_sources_load(struct sources *sources, const char *publish_dir,
                           const char *config_path, struct problem *problem);

#endif

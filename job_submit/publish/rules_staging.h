/* The part of a rulebook that everybody may read. */
#ifndef JOB_SUBMIT_PUBLISH_RULES_STAGING_H
#define JOB_SUBMIT_PUBLISH_RULES_STAGING_H

#include "job_submit/engine/rulebook.h"

/*
 * Its settings without [notify], the controller's own paths, and whatever the rulebook ignored: a
 * webhook's URL under a misspelt header is a secret too. NULL for want of memory.
 */
struct settings_file *rules_public_settings(const struct rulebook *rulebook);

/* Saves those and all its files in the staging folder. */
int rules_stage(const struct rulebook *rulebook, struct problem *problem);

#endif

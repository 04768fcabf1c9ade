/* The part of a rulebook that everybody may read. */
#ifndef JOB_SUBMIT_PUBLISH_RULES_STAGING_H
#define JOB_SUBMIT_PUBLISH_RULES_STAGING_H

#include "job_submit/engine/rulebook.h"

/*
 * Its files in force, and its settings without [notify], the controller's own paths, the sections
 * that it ignored and stray URLs: a webhook's under a misspelt header or key is a secret too. -1
 * for want of memory. The caller frees `sources` either way.
 */
int rules_public_sources(struct sources *sources, const struct rulebook *rulebook);

/* Saves those in the staging folder. */
int rules_stage(const struct rulebook *rulebook, struct problem *problem);

#endif

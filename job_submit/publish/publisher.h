/* Keeps publish_dir up to date from a thread of its own, which shares nothing with the others. */
#ifndef JOB_SUBMIT_PUBLISH_PUBLISHER_H
#define JOB_SUBMIT_PUBLISH_PUBLISHER_H

#include "job_submit/engine/conduct_config.h"
#include "job_submit/publish/publish_layout.h"

struct publisher;

/* The rules must have been staged. `complain` is called from any thread. */
struct publisher *publisher_create(const struct conduct_config *config, struct visibility visible,
                                   void (*complain)(const char *line), struct problem *problem);

/* Whether it was created for the same folders and visibility. */
bool publisher_suits(const struct publisher *publisher, const struct conduct_config *config,
                     struct visibility visible);

/* Call it often, from one thread. Complains once if publish_dir has stopped answering. */
void publisher_watch(struct publisher *publisher);

/* Waits for a tenth of a second at most. A thread that is still busy ends by itself. */
void publisher_destroy(struct publisher *publisher);

#endif

/* What `conduct check` prints of a job check. */
#ifndef CONDUCT_CHECK_CHECK_PRINT_H
#define CONDUCT_CHECK_CHECK_PRINT_H

#include "conduct/check/job_check.h"

/* `other_plugins` names the job_submit plugins that were not run, or is NULL. */
void check_print(const struct job_check *check, const struct rulebook *rulebook,
                 const char *other_plugins);
void check_print_json(const struct job_check *check);

#endif

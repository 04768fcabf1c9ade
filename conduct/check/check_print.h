/* What `conduct check` prints of a hearing. */
#ifndef CONDUCT_CHECK_CHECK_PRINT_H
#define CONDUCT_CHECK_CHECK_PRINT_H

#include "conduct/check/job_check.h"

void check_print(const struct hearing *hearing, const struct rulebook *rulebook);
void check_print_json(const struct hearing *hearing);

#endif

/* What `conduct check` prints of a hearing. */
#ifndef COMMAND_CHECK_PRINT_H
#define COMMAND_CHECK_PRINT_H

#include "job_submit/command/hearing.h"

void check_print(const struct hearing *hearing, const struct rulebook *rulebook);
void check_print_json(const struct hearing *hearing);

#endif

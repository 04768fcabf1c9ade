/* Grants as `conduct grant` shows them. */
#ifndef CONDUCT_GRANT_GRANT_PRINT_H
#define CONDUCT_GRANT_GRANT_PRINT_H

#include "job_submit/engine/rulebook.h"

void grant_print(const struct grant *grant, time_t now);
void grant_print_all(const struct rulebook *rulebook, time_t now, bool as_json);

#endif

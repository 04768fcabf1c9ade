/* Whether the people that a grant names exist. */
#ifndef CONDUCT_GRANT_GRANT_PEOPLE_H
#define CONDUCT_GRANT_GRANT_PEOPLE_H

#include "job_submit/engine/grant.h"

/* Adds "there is no user ana" and the like, for each name that this machine does not know. */
void grant_people_check(const struct grant *grant, struct problem_list *problems);

#endif

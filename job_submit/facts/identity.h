/*
 * User and group names from a cache. A thread of its own asks the name service, so a dead LDAP
 * server costs a caller one short wait for each new user, and never more. Thread-safe.
 */
#ifndef FACTS_IDENTITY_H
#define FACTS_IDENTITY_H

#include "job_submit/facts/request.h"

struct identities;

struct identities *identities_create(struct problem *problem);

/* Returns at once, even while a look-up hangs. */
void identities_destroy(struct identities *identities);

/* Sets user, group and groups from uid and gid. An id with no known name stands as its number. */
void identities_fill(struct identities *identities, struct request *request, struct arena *arena);

#endif

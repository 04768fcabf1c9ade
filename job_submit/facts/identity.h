/*
 * User and group names from a cache. A thread of its own asks the name service, so a dead LDAP
 * server costs a caller one short wait for each new user, and never more. Thread-safe.
 */
#ifndef FACTS_IDENTITY_H
#define FACTS_IDENTITY_H

#include "job_submit/facts/names.h"
#include "job_submit/facts/request.h"

struct identities;

struct identities *identities_create(struct problem *problem);

/* Where the names come from, and how many milliseconds they are good for. */
struct name_source {
    struct names (*look_up)(int64_t uid, int64_t gid, struct arena *arena);
    int64_t known_ms, unknown_ms;
};

struct identities *identities_create_from(struct name_source source, struct problem *problem);

/* For a second owner. Each calls identities_destroy(). */
struct identities *identities_share(struct identities *identities);

/* Returns at once. While a look-up hangs, the memory is left to its thread. */
void identities_destroy(struct identities *identities);

/* Sets user, group and groups from uid and gid. An id with no known name stands as its number. */
void identities_fill(struct identities *identities, struct request *request, struct arena *arena);

#endif

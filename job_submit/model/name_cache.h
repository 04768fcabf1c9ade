/*
 * User and group names from a cache, which a file carries across restarts. A thread of its own
 * asks the name service, and asks again every few minutes. Thread-safe.
 */
#ifndef JOB_SUBMIT_MODEL_NAME_CACHE_H
#define JOB_SUBMIT_MODEL_NAME_CACHE_H

#include "job_submit/model/name_lookup.h"
#include "job_submit/model/request.h"

struct name_cache;

struct name_cache *name_cache_create(struct problem *problem);

/* Where the names come from, and how many milliseconds they are good for. */
struct name_source {
    struct names (*look_up)(int64_t uid, int64_t gid, struct arena *arena);
    int64_t known_ms, unknown_ms;
};

struct name_cache *name_cache_create_from(struct name_source source, struct problem *problem);

/* For a second owner. Each calls name_cache_destroy(). */
struct name_cache *name_cache_share(struct name_cache *name_cache);

/* Returns at once. While a look-up hangs, the memory is left to its thread. */
void name_cache_destroy(struct name_cache *name_cache);

/*
 * These set user, group and groups from uid and gid. An id with no name stands as its number. They
 * give false if that is because the name service has yet to answer. It is then being asked.
 *
 * The first never waits. The second waits up to 100 ms, unless the service has shown itself to be
 * slower than that. The third waits up to `most_ms`, and so is for callers that hold no lock.
 */
bool name_cache_fill_now(struct name_cache *name_cache, struct request *request,
                         struct arena *arena);
bool name_cache_fill(struct name_cache *name_cache, struct request *request, struct arena *arena);
bool name_cache_fill_within(struct name_cache *name_cache, struct request *request, int64_t most_ms,
                            struct arena *arena);

/* Grows when somebody's names first come, and whenever they or their groups change. */
uint64_t name_cache_changes(struct name_cache *name_cache);

/* Adds every known name to `stored`. */
void name_cache_store(struct name_cache *name_cache, struct text *stored);

/* Adds the people whom the cache lacks, to be asked about again. -1 if a line is unreadable. */
int name_cache_restore(struct name_cache *name_cache, char *stored);

#endif

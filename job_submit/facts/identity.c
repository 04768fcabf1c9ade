#include "job_submit/facts/identity.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "job_submit/facts/worker.h"

#define PATIENCE_MS 100
#define PARTING_MS 20

/* A uid has its place in one set, where it pushes out whoever was used longest ago. */
#define SETS 1024
#define WAYS 8
#define ENTRIES (SETS * WAYS)

struct entry {
    int64_t uid, gid;
    uint64_t last_use; /* 0 while the entry is free */
    bool is_wanted;    /* it has not been looked up yet */
    struct deadline stale;
    struct names names;
    struct arena arena;
};

struct identities {
    struct worker worker;
    struct name_source source;
    atomic_int owners;
    atomic_int parties; /* the owners together, and the thread; the last to go frees it */
    uint64_t uses;
    bool is_asking;
    struct deadline stuck; /* when the look-up in progress counts as hanging */
    struct entry entries[ENTRIES];
};

static struct entry *set_of(struct identities *identities, int64_t uid)
{
    return &identities->entries[(uint64_t)uid % SETS * WAYS];
}

static struct entry *find(struct identities *identities, int64_t uid, int64_t gid)
{
    struct entry *set = set_of(identities, uid);

    for (struct entry *entry = set; entry < set + WAYS; entry++)
        if (entry->uid == uid && entry->gid == gid && entry->last_use)
            return entry;
    return NULL;
}

/* Someone may be waiting for a wanted entry, so those come before the stale ones. */
static const struct entry *next_to_look_up(const struct identities *identities)
{
    const struct deadline now = deadline_in(0);
    const struct entry *stalest = NULL;

    for (const struct entry *entry = identities->entries; entry < identities->entries + ENTRIES;
         entry++) {
        if (entry->is_wanted)
            return entry;
        if (entry->last_use && entry->stale.at_ms <= (stalest ? stalest->stale : now).at_ms)
            stalest = entry;
    }
    return stalest;
}

/* A service that is down often says "no such user", so names are never given up for none. */
static void store(struct entry *entry, struct names names, struct arena *arena,
                  const struct name_source *source)
{
    const bool is_known = names.user && !arena->failed;

    if (is_known || (!entry->names.user && !arena->failed)) {
        arena_free(&entry->arena);
        entry->names = names;
        entry->arena = *arena;
        *arena = (struct arena){0};
    }
    entry->is_wanted = false;
    entry->stale = deadline_in(is_known ? source->known_ms : source->unknown_ms);
}

/* Lets go of the lock meanwhile. */
static void look_up(struct identities *identities, int64_t uid, int64_t gid)
{
    struct arena arena = {0};

    identities->is_asking = true;
    identities->stuck = deadline_in(PATIENCE_MS);
    worker_unlock(&identities->worker);
    const struct names names = identities->source.look_up(uid, gid, &arena);
    worker_lock(&identities->worker);
    identities->is_asking = false;

    struct entry *entry = find(identities, uid, gid);
    if (entry)
        store(entry, names, &arena, &identities->source);
    arena_free(&arena);
    worker_wake(&identities->worker);
}

static void release(struct identities *identities)
{
    if (--identities->parties > 0)
        return;
    for (size_t i = 0; i < ENTRIES; i++)
        arena_free(&identities->entries[i].arena);
    free(identities);
}

static void *serve(void *data)
{
    struct identities *identities = data;

    worker_lock(&identities->worker);
    while (!identities->worker.stopping) {
        const struct entry *entry = next_to_look_up(identities);

        if (entry)
            look_up(identities, entry->uid, entry->gid);
        else
            worker_wait(&identities->worker, deadline_in(identities->source.unknown_ms));
    }
    worker_unlock(&identities->worker);
    release(identities);
    return NULL;
}

static void want(struct identities *identities, int64_t uid, int64_t gid)
{
    struct entry *set = set_of(identities, uid);
    struct entry *oldest = set;

    for (struct entry *entry = set; entry < set + WAYS; entry++)
        if (entry->last_use < oldest->last_use)
            oldest = entry;
    arena_free(&oldest->arena);
    *oldest =
        (struct entry){.uid = uid, .gid = gid, .last_use = ++identities->uses, .is_wanted = true};
    worker_wake(&identities->worker);
}

/* NULL if it was pushed out meanwhile. */
static struct entry *await(struct identities *identities, int64_t uid, int64_t gid)
{
    const bool is_stuck = identities->is_asking && deadline_left_ms(identities->stuck) == 0;
    const struct deadline deadline = deadline_in(is_stuck ? 0 : PATIENCE_MS);
    struct entry *entry;

    want(identities, uid, gid);
    while ((entry = find(identities, uid, gid)) && entry->is_wanted && deadline_left_ms(deadline))
        worker_wait(&identities->worker, deadline);
    return entry;
}

static const char *name_or_number(const char *name, int64_t id, struct arena *arena)
{
    return name ? arena_string(arena, name) : arena_printf(arena, "%" PRId64, id);
}

void identities_fill(struct identities *identities, struct request *request, struct arena *arena)
{
    struct names names = {0};

    worker_lock(&identities->worker);
    struct entry *entry = find(identities, request->uid, request->gid);
    if (entry || (entry = await(identities, request->uid, request->gid))) {
        entry->last_use = ++identities->uses;
        names = entry->names;
    }
    request->user = name_or_number(names.user, request->uid, arena);
    request->group = name_or_number(names.group, request->gid, arena);
    request->groups = names.groups ? arena_string(arena, names.groups) : request->group;
    worker_unlock(&identities->worker);
}

struct identities *identities_create_from(struct name_source source, struct problem *problem)
{
    struct identities *identities = calloc(1, sizeof(*identities));

    if (!identities) {
        problem_set(problem, "out of memory for the names of users");
        return NULL;
    }
    identities->source = source;
    identities->owners = 1;
    identities->parties = 2;
    if (worker_start(&identities->worker, "conduct-names", serve, identities, problem) == 0)
        return identities;
    free(identities);
    return NULL;
}

struct identities *identities_create(struct problem *problem)
{
    const struct name_source system = {names_look_up, 5 * MINUTE * 1000, 30 * 1000};

    return identities_create_from(system, problem);
}

struct identities *identities_share(struct identities *identities)
{
    identities->owners++;
    return identities;
}

void identities_destroy(struct identities *identities)
{
    if (!identities || --identities->owners > 0)
        return;
    worker_stop(&identities->worker, deadline_in(PARTING_MS));
    release(identities);
}

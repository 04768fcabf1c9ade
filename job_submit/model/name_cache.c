#include "job_submit/model/name_cache.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/thread.h"
#include "common/units.h"

#define PATIENCE_MS 100
#define PARTING_MS 20
#define RETRY_MS 1000

/* Stored, this line comes first. Each person has one of UID, GID, USER, GROUP and GROUPS, by tabs.
 */
#define HEADING "names/1"

/* A uid has its place in one set, where it pushes out whoever was used longest ago. */
#define SETS 1024
#define WAYS 8
#define ENTRIES (SETS * WAYS)

struct entry {
    int64_t uid, gid;
    uint64_t last_use; /* 0 while the entry is free */
    bool is_wanted;    /* it has not been looked up yet */
    bool is_answered;  /* the names are the service's answer, which may be that there are none */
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
    atomic_uint_least64_t changes;
    bool is_asking;
    bool is_slow;          /* going by the latest look-up of a new person */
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
    const struct entry *stalest = NULL;

    for (const struct entry *entry = identities->entries; entry < identities->entries + ENTRIES;
         entry++) {
        if (entry->is_wanted)
            return entry;
        if (entry->last_use && (!stalest || entry->stale.at_ms < stalest->stale.at_ms))
            stalest = entry;
    }
    return stalest;
}

static bool are_same(struct names a, struct names b)
{
    return slice_equals(slice_of(a.user), slice_of(b.user)) &&
           slice_equals(slice_of(a.group), slice_of(b.group)) &&
           slice_equals(slice_of(a.groups), slice_of(b.groups));
}

/* A service that is down often says "no such user", so names are never given up for none. */
static void store(struct identities *identities, struct entry *entry, struct names names,
                  struct arena *arena)
{
    const bool is_answer = !names.failed && !arena->failed;
    const bool is_known = is_answer && names.user;

    if (is_known || (is_answer && !entry->names.user)) {
        identities->changes += !entry->is_answered || !are_same(entry->names, names);
        arena_free(&entry->arena);
        entry->names = names;
        entry->arena = *arena;
        entry->is_answered = true;
        *arena = (struct arena){0};
    }
    entry->is_wanted = false;
    entry->stale = deadline_in(is_known             ? identities->source.known_ms
                               : entry->is_answered ? identities->source.unknown_ms
                                                    : RETRY_MS);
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
    if (entry && entry->is_wanted)
        identities->is_slow = deadline_left_ms(identities->stuck) == 0;
    if (entry)
        store(identities, entry, names, &arena);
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

        if (entry && (entry->is_wanted || deadline_left_ms(entry->stale) == 0))
            look_up(identities, entry->uid, entry->gid);
        else
            worker_wait(&identities->worker,
                        entry ? entry->stale : deadline_in(identities->source.unknown_ms));
    }
    worker_unlock(&identities->worker);
    release(identities);
    return NULL;
}

static struct entry *want(struct identities *identities, int64_t uid, int64_t gid)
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
    return oldest;
}

static const char *name_or_number(const char *name, int64_t id, struct arena *arena)
{
    return name ? arena_string(arena, name) : arena_printf(arena, "%" PRId64, id);
}

/* Needs the lock. During a wait the entry may be pushed out. */
static bool fill(struct identities *identities, struct request *request, int64_t most_ms,
                 struct arena *arena)
{
    struct entry *entry = find(identities, request->uid, request->gid);

    if (!entry)
        entry = want(identities, request->uid, request->gid);
    if (entry->is_wanted) {
        const struct deadline deadline = deadline_in(most_ms);

        while (entry && entry->is_wanted && deadline_left_ms(deadline) > 0) {
            worker_wait(&identities->worker, deadline);
            entry = find(identities, request->uid, request->gid);
        }
    }
    const struct names names = entry ? entry->names : (struct names){0};

    if (entry)
        entry->last_use = ++identities->uses;
    request->user = name_or_number(names.user, request->uid, arena);
    request->group = name_or_number(names.group, request->gid, arena);
    request->groups = names.groups ? arena_string(arena, names.groups) : request->group;
    return entry && entry->is_answered;
}

bool identities_fill_within(struct identities *identities, struct request *request, int64_t most_ms,
                            struct arena *arena)
{
    worker_lock(&identities->worker);
    const bool is_known = fill(identities, request, most_ms, arena);
    worker_unlock(&identities->worker);
    return is_known;
}

bool identities_fill_now(struct identities *identities, struct request *request,
                         struct arena *arena)
{
    return identities_fill_within(identities, request, 0, arena);
}

bool identities_fill(struct identities *identities, struct request *request, struct arena *arena)
{
    worker_lock(&identities->worker);
    const bool is_slow =
        identities->is_slow || (identities->is_asking && deadline_left_ms(identities->stuck) == 0);
    const bool is_known = fill(identities, request, is_slow ? 0 : PATIENCE_MS, arena);
    worker_unlock(&identities->worker);
    return is_known;
}

uint64_t identities_changes(struct identities *identities)
{
    return identities->changes;
}

static bool is_storable(const char *name)
{
    return !name || !strpbrk(name, "\t\n");
}

/* The lock is taken for each set, so that no hook waits for the whole. */
void identities_store(struct identities *identities, struct text *stored)
{
    text_add(stored, HEADING "\n");
    for (int64_t i = 0; i < SETS; i++) {
        const struct entry *set = set_of(identities, i);

        worker_lock(&identities->worker);
        for (const struct entry *entry = set; entry < set + WAYS; entry++) {
            const struct names *names = &entry->names;

            if (names->user && names->groups && is_storable(names->user) &&
                is_storable(names->group) && is_storable(names->groups))
                text_printf(stored, "%" PRId64 "\t%" PRId64 "\t%s\t%s\t%s\n", entry->uid,
                            entry->gid, names->user, names->group ? names->group : "",
                            names->groups);
        }
        worker_unlock(&identities->worker);
    }
}

static bool restore_line(struct identities *identities, char *line)
{
    const char *fields[5];
    int64_t uid, gid;

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(fields[i] = strsep(&line, "\t")))
            return false;
    if (units_parse_integer(fields[0], &uid, NULL) < 0 ||
        units_parse_integer(fields[1], &gid, NULL) < 0 || !*fields[2])
        return false;

    struct arena arena = {0};
    const struct names names = {.user = arena_string(&arena, fields[2]),
                                .group = *fields[3] ? arena_string(&arena, fields[3]) : NULL,
                                .groups = arena_string(&arena, fields[4])};

    worker_lock(&identities->worker);
    struct entry *entry = find(identities, uid, gid);
    if (!entry)
        entry = want(identities, uid, gid);
    if (!entry->is_answered) {
        store(identities, entry, names, &arena);
        entry->stale = deadline_in(0);
    }
    worker_unlock(&identities->worker);
    arena_free(&arena);
    return true;
}

int identities_restore(struct identities *identities, char *stored)
{
    bool is_sound = true;

    if (!stored || strcmp(strsep(&stored, "\n"), HEADING) != 0)
        return -1;
    for (char *line; (line = strsep(&stored, "\n"));)
        is_sound &= !*line || restore_line(identities, line);
    return is_sound ? 0 : -1;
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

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

struct name_cache {
    struct thread thread;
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

static struct entry *set_of(struct name_cache *name_cache, int64_t uid)
{
    return &name_cache->entries[(uint64_t)uid % SETS * WAYS];
}

static struct entry *find(struct name_cache *name_cache, int64_t uid, int64_t gid)
{
    struct entry *set = set_of(name_cache, uid);

    for (struct entry *entry = set; entry < set + WAYS; entry++)
        if (entry->uid == uid && entry->gid == gid && entry->last_use)
            return entry;
    return NULL;
}

/* Someone may be waiting for a wanted entry, so those come before the stale ones. */
static const struct entry *next_to_look_up(const struct name_cache *name_cache)
{
    const struct entry *stalest = NULL;

    for (const struct entry *entry = name_cache->entries; entry < name_cache->entries + ENTRIES;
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
static void store(struct name_cache *name_cache, struct entry *entry, struct names names,
                  struct arena *arena)
{
    const bool is_answer = !names.failed && !arena->failed;
    const bool is_known = is_answer && names.user;

    if (is_known || (is_answer && !entry->names.user)) {
        name_cache->changes += !entry->is_answered || !are_same(entry->names, names);
        arena_free(&entry->arena);
        entry->names = names;
        entry->arena = *arena;
        entry->is_answered = true;
        *arena = (struct arena){0};
    }
    entry->is_wanted = false;
    entry->stale = deadline_in(is_known             ? name_cache->source.known_ms
                               : entry->is_answered ? name_cache->source.unknown_ms
                                                    : RETRY_MS);
}

/* Lets go of the lock meanwhile. */
static void look_up(struct name_cache *name_cache, int64_t uid, int64_t gid)
{
    struct arena arena = {0};

    name_cache->is_asking = true;
    name_cache->stuck = deadline_in(PATIENCE_MS);
    thread_unlock(&name_cache->thread);
    const struct names names = name_cache->source.look_up(uid, gid, &arena);
    thread_lock(&name_cache->thread);
    name_cache->is_asking = false;

    struct entry *entry = find(name_cache, uid, gid);
    if (entry && entry->is_wanted)
        name_cache->is_slow = deadline_left_ms(name_cache->stuck) == 0;
    if (entry)
        store(name_cache, entry, names, &arena);
    arena_free(&arena);
    thread_wake(&name_cache->thread);
}

static void release(struct name_cache *name_cache)
{
    if (--name_cache->parties > 0)
        return;
    for (size_t i = 0; i < ENTRIES; i++)
        arena_free(&name_cache->entries[i].arena);
    free(name_cache);
}

static void *serve(void *data)
{
    struct name_cache *name_cache = data;

    thread_lock(&name_cache->thread);
    while (!name_cache->thread.stopping) {
        const struct entry *entry = next_to_look_up(name_cache);

        if (entry && (entry->is_wanted || deadline_left_ms(entry->stale) == 0))
            look_up(name_cache, entry->uid, entry->gid);
        else
            thread_wait(&name_cache->thread,
                        entry ? entry->stale : deadline_in(name_cache->source.unknown_ms));
    }
    thread_unlock(&name_cache->thread);
    release(name_cache);
    return NULL;
}

static struct entry *want(struct name_cache *name_cache, int64_t uid, int64_t gid)
{
    struct entry *set = set_of(name_cache, uid);
    struct entry *oldest = set;

    for (struct entry *entry = set; entry < set + WAYS; entry++)
        if (entry->last_use < oldest->last_use)
            oldest = entry;
    arena_free(&oldest->arena);
    *oldest =
        (struct entry){.uid = uid, .gid = gid, .last_use = ++name_cache->uses, .is_wanted = true};
    thread_wake(&name_cache->thread);
    return oldest;
}

static const char *name_or_number(const char *name, int64_t id, struct arena *arena)
{
    return name ? arena_string(arena, name) : arena_printf(arena, "%" PRId64, id);
}

/* Needs the lock. During a wait the entry may be pushed out. */
static bool fill(struct name_cache *name_cache, struct request *request, int64_t most_ms,
                 struct arena *arena)
{
    struct entry *entry = find(name_cache, request->uid, request->gid);

    if (!entry)
        entry = want(name_cache, request->uid, request->gid);
    if (entry->is_wanted) {
        const struct deadline deadline = deadline_in(most_ms);

        while (entry && entry->is_wanted && deadline_left_ms(deadline) > 0) {
            thread_wait(&name_cache->thread, deadline);
            entry = find(name_cache, request->uid, request->gid);
        }
    }
    const struct names names = entry ? entry->names : (struct names){0};

    if (entry)
        entry->last_use = ++name_cache->uses;
    request->user = name_or_number(names.user, request->uid, arena);
    request->group = name_or_number(names.group, request->gid, arena);
    request->groups = names.groups ? arena_string(arena, names.groups) : request->group;
    return entry && entry->is_answered;
}

bool name_cache_fill_within(struct name_cache *name_cache, struct request *request, int64_t most_ms,
                            struct arena *arena)
{
    thread_lock(&name_cache->thread);
    const bool is_known = fill(name_cache, request, most_ms, arena);
    thread_unlock(&name_cache->thread);
    return is_known;
}

bool name_cache_fill_now(struct name_cache *name_cache, struct request *request,
                         struct arena *arena)
{
    return name_cache_fill_within(name_cache, request, 0, arena);
}

bool name_cache_fill(struct name_cache *name_cache, struct request *request, struct arena *arena)
{
    thread_lock(&name_cache->thread);
    const bool is_slow =
        name_cache->is_slow || (name_cache->is_asking && deadline_left_ms(name_cache->stuck) == 0);
    const bool is_known = fill(name_cache, request, is_slow ? 0 : PATIENCE_MS, arena);
    thread_unlock(&name_cache->thread);
    return is_known;
}

uint64_t name_cache_changes(struct name_cache *name_cache)
{
    return name_cache->changes;
}

static bool is_storable(const char *name)
{
    return !name || !strpbrk(name, "\t\n");
}

/* The lock is taken for each set, so that no hook waits for the whole. */
void name_cache_store(struct name_cache *name_cache, struct text *stored)
{
    text_add(stored, HEADING "\n");
    for (int64_t i = 0; i < SETS; i++) {
        const struct entry *set = set_of(name_cache, i);

        thread_lock(&name_cache->thread);
        for (const struct entry *entry = set; entry < set + WAYS; entry++) {
            const struct names *names = &entry->names;

            if (names->user && names->groups && is_storable(names->user) &&
                is_storable(names->group) && is_storable(names->groups))
                text_printf(stored, "%" PRId64 "\t%" PRId64 "\t%s\t%s\t%s\n", entry->uid,
                            entry->gid, names->user, names->group ? names->group : "",
                            names->groups);
        }
        thread_unlock(&name_cache->thread);
    }
}

static bool restore_line(struct name_cache *name_cache, char *line)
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

    thread_lock(&name_cache->thread);
    struct entry *entry = find(name_cache, uid, gid);
    if (!entry)
        entry = want(name_cache, uid, gid);
    if (!entry->is_answered) {
        store(name_cache, entry, names, &arena);
        entry->stale = deadline_in(0);
    }
    thread_unlock(&name_cache->thread);
    arena_free(&arena);
    return true;
}

int name_cache_restore(struct name_cache *name_cache, char *stored)
{
    bool is_sound = true;

    if (!stored || strcmp(strsep(&stored, "\n"), HEADING) != 0)
        return -1;
    for (char *line; (line = strsep(&stored, "\n"));)
        is_sound &= !*line || restore_line(name_cache, line);
    return is_sound ? 0 : -1;
}

struct name_cache *name_cache_create_from(struct name_source source, struct problem *problem)
{
    struct name_cache *name_cache = calloc(1, sizeof(*name_cache));

    if (!name_cache) {
        problem_set(problem, "out of memory for the names of users");
        return NULL;
    }
    name_cache->source = source;
    name_cache->owners = 1;
    name_cache->parties = 2;
    if (thread_start(&name_cache->thread, "conduct-names", serve, name_cache, problem) == 0)
        return name_cache;
    free(name_cache);
    return NULL;
}

struct name_cache *name_cache_create(struct problem *problem)
{
    const struct name_source system = {name_lookup, 5 * MINUTE * 1000, 30 * 1000};

    return name_cache_create_from(system, problem);
}

struct name_cache *name_cache_share(struct name_cache *name_cache)
{
    name_cache->owners++;
    return name_cache;
}

void name_cache_destroy(struct name_cache *name_cache)
{
    if (!name_cache || --name_cache->owners > 0)
        return;
    thread_stop(&name_cache->thread, deadline_in(PARTING_MS));
    release(name_cache);
}

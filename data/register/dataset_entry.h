/* What the register knows of one dataset, and its stored form: a JSON object. */
#ifndef DATA_REGISTER_DATASET_ENTRY_H
#define DATA_REGISTER_DATASET_ENTRY_H

#include <stdint.h>
#include <sys/types.h>

#include "common/arena.h"
#include "common/problem.h"
#include "data/register/dataset_name.h"

#define ENTRY_STORED_MOST (64 * 1024)

struct entry {
    const char *name;
    const char *version;     /* or NULL */
    const char *source;      /* or NULL */
    const char *description; /* or NULL */
    const char *path;        /* absolute */
    const char *host;        /* where it was registered, in case the path is a local disk's */
    const char *date;        /* YYYY-MM-DD */
    const char *fingerprint; /* of the files' contents */
    const char *listing;     /* a digest of their names, sizes and modification times */
    int64_t bytes;
    int64_t files;
    uid_t owner; /* not stored: it is the owner of the entry's file, which nobody can forge */
};

struct entry_file_name {
    char text[2 * sizeof(struct name_key) + sizeof(".json")];
};

/* "coco@2017.json". The same for every spelling, so that a name can be taken only once. */
struct entry_file_name entry_file_name(const struct entry *entry);

/* Checks what a person supplies: the name, version, source and description. */
int entry_check_words(const struct entry *entry, struct problem *problem);

/* The caller frees it. */
char *entry_format(const struct entry *entry);

/* The strings go into the arena. Leaves `owner` alone. */
int entry_parse(const char *stored, struct entry *entry, struct arena *arena,
                struct problem *problem);

#endif

/* The keys of a snapshot, which its writer and its reader share. */
#ifndef JOBLOG_SNAPSHOT_KEYS_H
#define JOBLOG_SNAPSHOT_KEYS_H

#include <stddef.h>
#include <stdint.h>

enum key_type {
    KEY_TEXT,  /* const char * */
    KEY_FLAG,  /* bool */
    KEY_COUNT, /* int64_t, as are the following */
    KEY_MINUTES,
    KEY_MIB,
    KEY_NESTED, /* has no member: the caller sees to it */
};

struct key {
    const char *name; /* NULL ends a table */
    enum key_type type;
    size_t offset;
    int64_t fallback; /* of a number that is left out */
};

extern const struct key cluster_keys[];   /* of struct cluster_spec */
extern const struct key partition_keys[]; /* of struct partition */
extern const struct key node_keys[];      /* of struct node_spec */

#endif

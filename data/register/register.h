/*
 * The lab's register: a shared folder with one file for each entry. An entry appears whole or not
 * at all, and of two people who take one name at once, one is refused. That needs no lock, only
 * link() and rename(), which NFS does in one step. With the folder's sticky bit, the kernel lets
 * only an entry's owner, the folder's owner and root replace or remove it; so does this module.
 */
#ifndef DATA_REGISTER_REGISTER_H
#define DATA_REGISTER_REGISTER_H

#include "common/problem.h"
#include "data/register/dataset_entry.h"

struct data_register {
    const char *path;
    int folder;
    struct entry *entries; /* in the order of their files' names */
    size_t count;
    struct problem_list skipped; /* files that are no sound entries */
    const char **skipped_names;  /* the names that they would have, until a NULL */
    struct arena arena;
};

struct data_register *register_open(const char *path, struct problem *problem);
void register_close(struct data_register *shared);

/* Whether this user could add the entry now, which is worth asking before reading a dataset. */
int register_check_add(const struct data_register *shared, const struct entry *entry,
                       struct problem *problem);

/* The same for replacing or removing an entry. */
int register_check_change(const struct data_register *shared, const struct entry *entry,
                          struct problem *problem);

/* Whether users can replace each other's files there by other means. */
bool register_lacks_sticky_bit(const struct data_register *shared);

/* Adds an entry, or replaces `old`, whose owner it then keeps. `entries` stays as it was. */
int register_store(const struct data_register *shared, const struct entry *entry,
                   const struct entry *old, struct problem *problem);

int register_remove(const struct data_register *shared, const struct entry *entry,
                    struct problem *problem);

#endif

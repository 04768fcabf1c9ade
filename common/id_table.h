/* Items of one size, found by a job id in constant time. */
#ifndef COMMON_ID_TABLE_H
#define COMMON_ID_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * Starts as {.item_size = ...}. An item's first member is its int64_t id, which is above 0.
 * Adding and removing move the other items.
 */
struct id_table {
    size_t item_size;
    size_t count, capacity;
    char *items;
};

void *id_table_find(const struct id_table *table, int64_t id);

/* The item of that id, zeroed if it is new. NULL for want of memory, or for an id below 1. */
void *id_table_add(struct id_table *table, int64_t id);

void id_table_remove(struct id_table *table, void *item);

/* The item after `item`, or the first after NULL, in no particular order. */
void *id_table_next(const struct id_table *table, const void *item);

/* Removes the items for which `keep` says no. It may be asked twice about one that it keeps. */
void id_table_filter(struct id_table *table, bool (*keep)(void *item, void *data), void *data);

void id_table_free(struct id_table *table);

#endif

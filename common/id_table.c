#include "common/id_table.h"

#include <stdlib.h>
#include <string.h>

/* Open addressing. The capacity is a power of two, of which at most half is used. */
#define LEAST_CAPACITY 64

static void *item_at(const struct id_table *table, size_t index)
{
    return table->items + (index & (table->capacity - 1)) * table->item_size;
}

static size_t index_of(const struct id_table *table, const void *item)
{
    return (size_t)((const char *)item - table->items) / table->item_size;
}

static int64_t id_of(const void *item)
{
    return *(const int64_t *)item;
}

/* Jobs come in the order of their ids, so four neighbours share their part of the cache. */
static size_t home_of(int64_t id)
{
    const uint64_t scattered = ((uint64_t)id / 4 * UINT64_C(0x9e3779b97f4a7c15)) >> 36;

    return (size_t)(scattered * 4 + (uint64_t)id % 4);
}

/* The item of that id, or the free place where it would be. */
static void *place_of(const struct id_table *table, int64_t id)
{
    for (size_t index = home_of(id);; index++) {
        void *item = item_at(table, index);

        if (id_of(item) == id || id_of(item) == 0)
            return item;
    }
}

void *id_table_find(const struct id_table *table, int64_t id)
{
    void *item = table->count > 0 ? place_of(table, id) : NULL;

    return item && id_of(item) ? item : NULL;
}

void *id_table_next(const struct id_table *table, const void *item)
{
    for (size_t index = item ? index_of(table, item) + 1 : 0; index < table->capacity; index++)
        if (id_of(item_at(table, index)))
            return item_at(table, index);
    return NULL;
}

static bool resize(struct id_table *table, size_t capacity)
{
    const struct id_table resized = {table->item_size, table->count, capacity,
                                     calloc(capacity, table->item_size)};

    if (!resized.items)
        return false;
    for (const void *item = NULL; (item = id_table_next(table, item));)
        memcpy(place_of(&resized, id_of(item)), item, table->item_size);
    free(table->items);
    table->items = resized.items;
    table->capacity = capacity;
    return true;
}

void *id_table_add(struct id_table *table, int64_t id)
{
    int64_t *item = id_table_find(table, id);

    if (item || id < 1)
        return item;
    if (2 * table->count >= table->capacity &&
        !resize(table, table->capacity ? 2 * table->capacity : LEAST_CAPACITY))
        return NULL;
    item = place_of(table, id);
    *item = id;
    table->count++;
    return item;
}

/* Moves up the items that had to step over this one, so that no search ends early. */
static void erase(struct id_table *table, void *item)
{
    const size_t mask = table->capacity - 1;
    size_t hole = index_of(table, item);

    for (size_t index = hole + 1; id_of(item_at(table, index)); index++) {
        const size_t from_home = (index - home_of(id_of(item_at(table, index)))) & mask;

        if (from_home >= index - hole) {
            memcpy(item_at(table, hole), item_at(table, index), table->item_size);
            hole = index;
        }
    }
    memset(item_at(table, hole), 0, table->item_size);
    table->count--;
}

/* So that one burst of jobs does not cost its memory for good. */
static void shrink(struct id_table *table)
{
    size_t capacity = table->capacity;

    while (capacity > LEAST_CAPACITY && table->count < capacity / 8)
        capacity /= 2;
    if (capacity < table->capacity)
        resize(table, capacity);
}

void id_table_remove(struct id_table *table, void *item)
{
    erase(table, item);
    shrink(table);
}

void id_table_filter(struct id_table *table, bool (*keep)(void *item, void *data), void *data)
{
    for (size_t index = 0; index < table->capacity; index++)
        while (id_of(item_at(table, index)) && !keep(item_at(table, index), data))
            erase(table, item_at(table, index));
    shrink(table);
}

void id_table_free(struct id_table *table)
{
    free(table->items);
    *table = (struct id_table){.item_size = table->item_size};
}

#include "data/scan/digest.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/problem.h"
#include "data/base/allocate.h"

/* Keeps these digests apart from that of a file which holds the same bytes. */
#define NUMBERS_SEED 1

struct digest_slot {
    XXH128_hash_t key;
    size_t number;
};

XXH128_hash_t digest_of_numbers(const uint64_t numbers[6])
{
    uint64_t stored[6];

    for (size_t i = 0; i < COUNT_OF(stored); i++)
        stored[i] = htole64(numbers[i]);
    return XXH3_128bits_withSeed(stored, sizeof(stored), NUMBERS_SEED);
}

void digest_add(XXH128_hash_t *sum, XXH128_hash_t member)
{
    sum->low64 += member.low64;
    sum->high64 += member.high64 + (sum->low64 < member.low64);
}

struct digest_hex digest_hex(XXH128_hash_t digest)
{
    struct digest_hex hex;

    snprintf(hex.text, sizeof(hex.text), "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
    return hex;
}

struct digest_table digest_table_create(size_t most)
{
    const size_t size = most + most / 2 + 1;

    return (struct digest_table){allocate(size, sizeof(struct digest_slot)), size};
}

void digest_table_destroy(struct digest_table *table)
{
    free(table->slots);
}

static struct digest_slot *find_slot(const struct digest_table *table, XXH128_hash_t key)
{
    size_t at = key.low64 % table->size;

    while (table->slots[at].number != 0 && !XXH128_isEqual(table->slots[at].key, key))
        at = at + 1 < table->size ? at + 1 : 0;
    return &table->slots[at];
}

size_t digest_table_get(const struct digest_table *table, XXH128_hash_t key)
{
    return find_slot(table, key)->number;
}

size_t *digest_table_put(struct digest_table *table, XXH128_hash_t key)
{
    struct digest_slot *slot = find_slot(table, key);

    slot->key = key;
    return &slot->number;
}

/* 128-bit xxHash values, and a table with them as keys. */
#ifndef DATA_SCAN_DIGEST_H
#define DATA_SCAN_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <xxhash.h>
#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h> /* the same results, with the widest vectors that this CPU has */
#endif

/* The digest of up to six numbers, the same on every kind of machine. */
#define digest_of(...) digest_of_numbers((const uint64_t[6]){__VA_ARGS__})
XXH128_hash_t digest_of_numbers(const uint64_t numbers[6]);

/* The digest of a collection is the sum of its members': order is lost, and repeats count. */
void digest_add(XXH128_hash_t *sum, XXH128_hash_t member);

struct digest_hex {
    char text[33];
};

/* As xxh128sum prints it. */
struct digest_hex digest_hex(XXH128_hash_t digest);

/* Maps digests to numbers. A digest that it lacks has the number 0. */
struct digest_table {
    struct digest_slot *slots;
    size_t size;
};

/* For at most `most` digests. */
struct digest_table digest_table_create(size_t most);
void digest_table_destroy(struct digest_table *table);

size_t digest_table_get(const struct digest_table *table, XXH128_hash_t key);

/* Adds the key if need be. The caller must not leave its number at 0. */
size_t *digest_table_put(struct digest_table *table, XXH128_hash_t key);

#endif

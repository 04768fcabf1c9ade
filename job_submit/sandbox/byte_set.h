/* A set of bytes, as written in a Lua pattern. Classes are ASCII, whatever the host's locale. */
#ifndef JOB_SUBMIT_SANDBOX_BYTE_SET_H
#define JOB_SUBMIT_SANDBOX_BYTE_SET_H

#include <stdbool.h>
#include <stdint.h>

struct byte_set {
    uint64_t words[4];
};

static inline bool byte_set_has(const struct byte_set *set, char byte)
{
    unsigned char value = (unsigned char)byte;
    return set->words[value / 64] >> (value % 64) & 1;
}

bool byte_set_is_full(const struct byte_set *set);

/* Reads "x", ".", "%a" or "[...]" at `text` (before `end`). Returns what follows, or NULL. */
const char *byte_set_parse(struct byte_set *set, const char *text, const char *end);

/* Whether "%" and `letter` is a class, rather than the letter itself. */
bool byte_set_is_class(char letter);

#endif

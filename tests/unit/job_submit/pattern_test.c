/* The sandbox's find, match, gmatch and gsub give the same answers as Lua's own. */
#include <stdlib.h>

#include "tests/fuzz/pattern_oracle.h"
#include "tests/unit/support/lua_jumps.h"
#include "tests/unit/support/testing.h"

enum {
    ROUNDS = 6000
};

struct sample {
    char bytes[512];
    size_t length;
};

static uint64_t seed = 20240229;

static size_t below(size_t limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % limit;
}

/* Joins up to `most` of the pieces. An empty piece stands for a zero byte. */
static struct sample draw(const char *const *pieces, size_t count, size_t most)
{
    struct sample sample = {0};
    for (size_t left = below(most + 1); left > 0; left--) {
        const char *piece = pieces[below(count)];
        size_t length = *piece ? strlen(piece) : 1;
        memcpy(sample.bytes + sample.length, piece, length);
        sample.length += length;
    }
    return sample;
}

static void assert_agreed(struct oracle *oracle, const struct question *question)
{
    if (!oracle_agrees(oracle, question))
        fail_msg("pattern \"%s\", subject \"%.60s\", replacement \"%s\", number %d",
                 question->pattern.bytes, question->subject.bytes, question->replacement.bytes,
                 question->number);
}

static void compare(struct oracle *oracle, const char *subject, size_t length, const char *pattern)
{
    assert_agreed(oracle,
                  &(struct question){{subject, length}, {pattern, strlen(pattern)}, {"%1", 2}, 2});
}

static void compare_at_random(struct oracle *oracle, const char *const *parts, size_t part_count,
                              const char *const *letters, size_t letter_count)
{
    static const char *const REPLACEMENTS[] = {"x", "y", "%0", "%1", "%1", "%2", "%%", "%", ""};
    for (int round = 0; round < ROUNDS; round++) {
        struct sample subject = draw(letters, letter_count, 12);
        struct sample pattern = draw(parts, part_count, 6);
        struct sample replacement = draw(REPLACEMENTS, COUNT_OF(REPLACEMENTS), 3);
        assert_agreed(oracle, &(struct question){{subject.bytes, subject.length},
                                                 {pattern.bytes, pattern.length},
                                                 {replacement.bytes, replacement.length},
                                                 (int)below(31) - 15});
    }
}

static void random_patterns_that_backtrack_agree(void **state)
{
    static const char *const PARTS[] = {
        "a",     "b",    "ab",   "a*",     "a+",    "a-",    "a?",      "b*",    "b+",
        ".",     ".*",   ".-",   ".+",     ".?",    "(a*)",  "(.-)",    "(.)",   "(.*)",
        "(%a+)", "()",   "%1",   "%2",     "[ab]*", "[^a]-", "%s*",     "%f[a]", "%f[^a]",
        "%bab",  "%baa", "%b()", "%f[%z]", "^",     "$",     "((a?)b)", "%(",    "c"};
    static const char *const LETTERS[] = {"a", "a", "a", "b", "b", "c", " ", "(", ")"};
    compare_at_random(*state, PARTS, COUNT_OF(PARTS), LETTERS, COUNT_OF(LETTERS));
}

static void random_punctuation_agrees_even_when_malformed(void **state)
{
    static const char *const PARTS[] = {"a", "b", "f", "0", "1",   "%",  "%",  "[",   "[",
                                        "]", "]", "^", "$", "(",   ")",  "*",  "+",   "-",
                                        "-", "?", ".", "",  "[a-", "[^", "%]", "%f[", "\xff"};
    static const char *const LETTERS[] = {"a", "b", "f", "1", "%", "[", "]", "^",
                                          "$", "(", ")", "*", "-", ".", "",  "\xff"};
    compare_at_random(*state, PARTS, COUNT_OF(PARTS), LETTERS, COUNT_OF(LETTERS));
}

static void every_escape_and_range_agrees_on_every_byte(void **state)
{
    char bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)i;
    for (size_t i = 1; i < sizeof bytes; i++) {
        char other = bytes[1 + below(255)];
        compare(*state, bytes, sizeof bytes, (char[]){'%', bytes[i], '+', 0});
        compare(*state, bytes, sizeof bytes, (char[]){'[', '^', '%', bytes[i], ']', '+', 0});
        compare(*state, bytes, sizeof bytes, (char[]){'[', bytes[i], '-', other, ']', '+', 0});
    }
}

static void long_patterns_agree_up_to_and_past_the_limit_on_captures(void **state)
{
    static const char SUBJECT[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    char pattern[128] = "";
    for (size_t captures = 0; captures < 34; captures++) {
        memcpy(pattern + 3 * captures, "(.)", 4);
        compare(*state, SUBJECT, strlen(SUBJECT), pattern);
    }
}

static void text_is_found_across_the_edges_of_search_windows(void **state)
{
    static char subject[8300];
    for (size_t edge = 4096; edge <= 8192; edge += 4096) {
        for (size_t at = edge - 8; at < edge + 8; at++) {
            memset(subject, 'n', sizeof subject);
            memcpy(subject + at, "needle", sizeof "needle");
            compare(*state, subject, sizeof subject, "needle");
            compare(*state, subject, at + strlen("needle"), "needle$");
        }
    }
}

static int open_oracle(void **state)
{
    static struct oracle oracle;
    *state = &oracle;
    return oracle_open(&oracle) ? 0 : -1;
}

static int close_oracle(void **state)
{
    struct oracle *oracle = *state;
    sandbox_destroy(oracle->ours);
    lua_close(oracle->theirs);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_patterns_that_backtrack_agree),
        cmocka_unit_test(random_punctuation_agrees_even_when_malformed),
        cmocka_unit_test(every_escape_and_range_agrees_on_every_byte),
        cmocka_unit_test(long_patterns_agree_up_to_and_past_the_limit_on_captures),
        cmocka_unit_test(text_is_found_across_the_edges_of_search_windows),
    };
    return cmocka_run_group_tests(tests, open_oracle, close_oracle);
}

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/units.h"
#include "data/scan/content.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define QUARTER (90 * DAY)

static struct tree *list(const char *name)
{
    const char *path = scratch_path(name);
    struct tree *tree = tree_create(&path, 1, 2, NULL);

    assert_non_null(tree);
    return tree;
}

static struct node *node_at(const struct tree *tree, const char *name)
{
    struct node *node = tree_find(tree, scratch_path(name));

    assert_non_null(node);
    return node;
}

static bool are_equal(const struct tree *tree, const char *a, const char *b)
{
    return node_at(tree, a)->faults == 0 && node_at(tree, b)->faults == 0 &&
           XXH128_isEqual(node_at(tree, a)->key, node_at(tree, b)->key);
}

static void write_filled(const char *name, char filling, size_t size)
{
    char *bytes = memset(malloc(size), filling, size);

    scratch_write_bytes(name, bytes, size);
    free(bytes);
}

static void only_what_may_be_a_copy_is_read(void **state)
{
    (void)state;
    write_filled("t/size-of-its-own", 'a', 50000);
    write_filled("t/linked", 'a', 60000);
    assert_int_equal(link(scratch_path("t/linked"), scratch_path("t/link")), 0);
    write_filled("t/unlike-1", 'a', 70000);
    write_filled("t/unlike-2", 'b', 70000);
    write_filled("t/copy-1", 'a', 100);
    write_filled("t/copy-2", 'a', 100);

    struct tree *tree = list("t");
    assert_int_equal(content_compare(tree, NULL), 2 * 4096 + 2 * 100);
    assert_true(are_equal(tree, "t/linked", "t/link"));
    assert_true(are_equal(tree, "t/copy-1", "t/copy-2"));
    assert_false(are_equal(tree, "t/unlike-1", "t/unlike-2"));
    tree_destroy(tree);
}

static void what_changes_after_the_listing_equals_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        enum node_fault fault;
    } cases[] = {
        {"t/sound/f", NODE_SOUND},    {"t/gone/f", NODE_VANISHED}, {"t/grown/f", NODE_CHANGED},
        {"t/cut/f", NODE_CHANGED},    {"t/link/f", NODE_CHANGED},  {"t/fifo/f", NODE_CHANGED},
        {"t/way/in/f", NODE_CHANGED},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        scratch_write(cases[i].name, "same");

    struct tree *tree = list("t");
    scratch_write("t/grown/f", "same and more");
    scratch_write("t/cut/f", "sa");
    scratch_write("elsewhere/in/f", "same");
    assert_int_equal(unlink(scratch_path("t/gone/f")) | unlink(scratch_path("t/link/f")) |
                         unlink(scratch_path("t/fifo/f")),
                     0);
    assert_int_equal(symlink("../sound/f", scratch_path("t/link/f")), 0);
    assert_int_equal(mkfifo(scratch_path("t/fifo/f"), 0600), 0);
    assert_int_equal(rename(scratch_path("t/way"), scratch_path("moved")), 0);
    assert_int_equal(symlink("../elsewhere", scratch_path("t/way")), 0);

    content_compare(tree, NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(node_at(tree, cases[i].name)->fault, cases[i].fault);
        assert_int_equal(node_at(tree, cases[i].name)->parent->faults, i > 0);
    }
    tree_destroy(tree);
}

/* Registers store it, so it must never change. The file's value is xxh128sum's. */
static void the_fingerprint_is_fixed_and_ignores_names(void **state)
{
    (void)state;
    scratch_write("t/a/one", "1\n");
    scratch_write("t/a/deep/two", "22\n");
    scratch_write("t/a/empty", "");
    assert_int_equal(symlink("one", scratch_path("t/a/link")), 0);
    scratch_write("t/b/x", "22\n");
    scratch_write("t/b/y", "1\n");
    scratch_write("t/b/z", "");
    assert_int_equal(symlink("one", scratch_path("t/b/w")), 0);

    struct tree *tree = list("t");
    content_fingerprint(tree, NULL);
    assert_true(are_equal(tree, "t/a", "t/b"));
    assert_string_equal(digest_hex(node_at(tree, "t/a/one")->key).text,
                        "be573118fb47cf582ef3a1a12238c2e5");
    assert_string_equal(digest_hex(node_at(tree, "t/a")->key).text,
                        "34ed256e63436efc7877624b15fe84a3");
    tree_destroy(tree);
}

/* Whether the cache knows the file at that time. It is told of it first, if `learns`. */
static bool cache_knows(struct node *file, time_t now, bool learns)
{
    const XXH128_hash_t key = digest_of(42);
    struct hash_cache *cache = hash_cache_open(scratch_path("cache"), now, NULL);

    assert_non_null(cache);
    file->key = key;
    if (learns)
        hash_cache_add(cache, file, HASH_WHOLE, (struct timespec){.tv_sec = 1000});
    file->key = digest_of(0);

    const struct node_list unknown =
        hash_cache_recall(cache, (struct node_list){&file, 1}, HASH_WHOLE);
    hash_cache_close(cache);
    free(unknown.items);
    assert_int_equal(XXH128_isEqual(file->key, key), unknown.count == 0);
    return unknown.count == 0;
}

static void the_cache_knows_a_file_only_while_nothing_about_it_changes(void **state)
{
    (void)state;
    struct node others[] = {
        {.path_hash = 1}, {.inode = 1}, {.size = 1}, {.mtime = 1}, {.ctime = 1}};

    assert_true(cache_knows(&(struct node){0}, 0, true));
    assert_true(cache_knows(&(struct node){.device = 1}, 0, false));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(cache_knows(&others[i], 0, false));
}

static void a_file_written_just_before_it_was_read_is_not_cached(void **state)
{
    (void)state;
    assert_false(cache_knows(&(struct node){.ctime = 1000 * NANOSECONDS - 1000}, 0, true));
    assert_false(cache_knows(&(struct node){.ctime = 999 * NANOSECONDS}, 0, true));
    assert_true(cache_knows(&(struct node){.ctime = 999 * NANOSECONDS + 1}, 0, true));
}

static void the_cache_forgets_what_a_whole_period_has_not_used(void **state)
{
    (void)state;
    struct node used = {.inode = 1};
    struct node unused = {.inode = 2};

    assert_true(cache_knows(&used, 0, true) && cache_knows(&unused, 0, true));
    assert_true(cache_knows(&used, QUARTER, false));
    assert_true(cache_knows(&used, 2 * QUARTER, false));
    assert_false(cache_knows(&unused, 2 * QUARTER, false));
    assert_null(scratch_read("cache/data-hashes-1.0"));
}

static void a_damaged_cache_is_a_miss_and_mends_itself(void **state)
{
    (void)state;
    struct node file = {.inode = 1};

    for (off_t at = 0; at <= 32; at++) {
        unlink(scratch_path("cache/data-hashes-1.0"));
        assert_true(cache_knows(&file, 0, true));

        const int fd = open(scratch_path("cache/data-hashes-1.0"), O_RDWR);
        char byte = 0;
        assert_int_equal(pread(fd, &byte, 1, at), at < 32);
        byte ^= 1;
        assert_int_equal(pwrite(fd, &byte, 1, at), 1);
        close(fd);
        assert_false(cache_knows(&file, 0, false));
        assert_true(cache_knows(&file, 0, true));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(only_what_may_be_a_copy_is_read),
        scratch_test(what_changes_after_the_listing_equals_nothing),
        scratch_test(the_fingerprint_is_fixed_and_ignores_names),
        scratch_test(the_cache_knows_a_file_only_while_nothing_about_it_changes),
        scratch_test(a_file_written_just_before_it_was_read_is_not_cached),
        scratch_test(the_cache_forgets_what_a_whole_period_has_not_used),
        scratch_test(a_damaged_cache_is_a_miss_and_mends_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

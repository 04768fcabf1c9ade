/* On seeded random trees, the groups are checked against a comparison of every byte. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/duplicates/similar.h"
#include "data/scan/content.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define FILES_MOST 120
#define PATH_BYTES 256

/* What the test wrote, which is all that the check relies on. */
static struct file {
    char path[PATH_BYTES];
    char *bytes;
    size_t size;
    size_t inode;   /* the index of its first name */
    size_t content; /* the index of the first file with the same bytes */
    bool is_deleted;
} files[FILES_MOST];
static size_t file_count;
static unsigned seed;

static size_t chance(size_t choices)
{
    return (size_t)rand_r(&seed) % choices;
}

/* `link_to` may be NULL. */
static void add_file(const char *path, char *bytes, size_t size, const struct file *link_to)
{
    struct file *file = &files[file_count];

    *file = (struct file){.bytes = bytes, .size = size, .inode = file_count};
    snprintf(file->path, sizeof(file->path), "%s", path);
    while (files[file->content].size != size ||
           memcmp(files[file->content].bytes, bytes, size) != 0)
        file->content++;
    scratch_write_bytes(path + strlen(scratch_folder()), bytes, size);
    if (link_to) {
        assert_int_equal(unlink(path), 0);
        assert_int_equal(link(link_to->path, path), 0);
        file->inode = link_to->inode;
    }
    file_count++;
}

/* Few sizes and few fillings, so that many files are equal or differ in only one byte. */
static void add_random_file(const char *folder)
{
    static const size_t sizes[] = {0, 1, 100, 100, 4096, 16384, 16385, 16385, 140000};
    const size_t size = sizes[chance(COUNT_OF(sizes))];
    char *bytes = memset(malloc(size + 1), 'a' + (int)chance(3), size);
    char path[PATH_BYTES];

    if (size > 0 && chance(2))
        bytes[chance(2) ? size - 1 : chance(size)] = '!';
    snprintf(path, sizeof(path), "%s/F%zu", folder, file_count);
    add_file(path, bytes, size, NULL);
}

/* A copy may be renamed inside, made of hard links, or have one byte changed. */
static void copy_folder(const char *from, const char *to)
{
    const size_t count = file_count;
    const bool renames = chance(4) == 0;
    const size_t linked_in_four = chance(3) == 0 ? 1 + 3 * chance(2) : 0;
    bool spoils = chance(3) == 0;
    char path[2 * PATH_BYTES];

    for (size_t i = 0; i < count && file_count < FILES_MOST; i++) {
        const struct file *file = &files[i];
        const bool is_linked = chance(4) < linked_in_four;

        if (!tree_path_is_within(file->path, from))
            continue;

        char *bytes = memcpy(malloc(file->size + 1), file->bytes, file->size);
        if (spoils && !is_linked && file->size > 0) {
            bytes[chance(file->size)] ^= 1;
            spoils = false;
        }
        snprintf(path, sizeof(path), "%s%s%s", to, file->path + strlen(from), renames ? "~" : "");
        add_file(path, bytes, file->size, is_linked ? file : NULL);
    }
}

static void write_random_tree(const char *top)
{
    char folders[16][PATH_BYTES];

    snprintf(folders[0], PATH_BYTES, "%s", top);
    add_random_file(top);
    for (size_t count = 1; count < COUNT_OF(folders); count++) {
        char path[PATH_BYTES];

        snprintf(path, sizeof(path), "%.200s/%c%zu", folders[chance(count)], 'a' + (int)chance(26),
                 count);
        memcpy(folders[count], path, sizeof(path));
        if (count > 4 && chance(2))
            copy_folder(folders[1 + chance(count - 1)], path);
        else
            for (size_t left = chance(4); left > 0 && file_count < FILES_MOST; left--)
                add_random_file(path);
    }
}

/* How often each content occurs at or beneath the path. */
struct census {
    size_t counts[FILES_MOST];
    int64_t bytes;
};

static struct census census_of(const struct node *node)
{
    struct census census = {0};
    char *path = node_path(node);

    for (size_t i = 0; i < file_count; i++) {
        if (tree_path_is_within(files[i].path, path)) {
            census.counts[files[i].content]++;
            census.bytes += (int64_t)files[i].size;
        }
    }
    free(path);
    return census;
}

static bool are_equal(const struct node *a, const struct node *b)
{
    return memcmp(census_of(a).counts, census_of(b).counts, sizeof(size_t[FILES_MOST])) == 0;
}

static void pretend_to_delete(const struct node *node)
{
    char *path = node_path(node);

    for (size_t i = 0; i < file_count; i++) {
        if (tree_path_is_within(files[i].path, path)) {
            assert_false(files[i].is_deleted);
            files[i].is_deleted = true;
        }
    }
    free(path);
}

/* Deleting the spare copies must free what was promised, and leave each content exactly once. */
static void check_the_outcome(int64_t promised)
{
    bool inode_stays[FILES_MOST] = {false};
    size_t inodes_with_content[FILES_MOST] = {0};
    int64_t freed = 0;

    for (size_t i = 0; i < file_count; i++)
        inode_stays[files[i].inode] |= !files[i].is_deleted;
    for (size_t i = 0; i < file_count; i++) {
        inodes_with_content[files[i].content] += inode_stays[i];
        freed += files[i].inode == i && !inode_stays[i] ? (int64_t)files[i].size : 0;
    }
    assert_int_equal(promised, freed);
    for (size_t i = 0; i < file_count; i++)
        if (files[i].size > 0)
            assert_int_equal(inodes_with_content[files[i].content], 1);
}

static void check_group(const struct group *group)
{
    const struct node *kept = group->copies[0].node;

    assert_int_equal(kept->bytes, census_of(kept).bytes);
    for (size_t i = 1; i < group->count; i++) {
        assert_true(are_equal(kept, group->copies[i].node));
        pretend_to_delete(group->copies[i].node);
    }
}

/* The deepest folder that still holds all of this one's files. */
static const struct node *innermost(const struct node *folder)
{
    for (size_t i = 0; i < folder->child_count; i++)
        if (folder->children[i].files == folder->files)
            return innermost(&folder->children[i]);
    return folder;
}

static bool lies_in_a_spare_copy(const struct group_list *groups, const struct node *node)
{
    for (const struct group *group = groups->items; group < groups->items + groups->count; group++)
        for (size_t i = 1; i < group->count; i++)
            if (node_contains(group->copies[i].node, node))
                return true;
    return false;
}

/* Of two equal folders that take up space, one goes whole, and not piece by piece. */
static void check_copies_are_topmost(const struct tree *tree, const struct group_list *groups)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct node *a = tree->nodes.items[i];

        for (size_t j = a->end; a->files > 1 && j < tree->nodes.count; j++) {
            const struct node *b = tree->nodes.items[j];

            if (a->freeable > 0 && a->freeable == b->freeable && are_equal(a, b))
                assert_true(lies_in_a_spare_copy(groups, innermost(a)) ||
                            lies_in_a_spare_copy(groups, innermost(b)));
        }
    }
}

static void check_pair(const struct similar_pair *pair)
{
    const struct census kept = census_of(pair->kept);
    const struct census other = census_of(pair->other);
    int64_t shared = 0;

    for (size_t i = 0; i < file_count; i++)
        shared += (int64_t)(files[i].size *
                            (kept.counts[i] < other.counts[i] ? kept.counts[i] : other.counts[i]));
    assert_int_equal(pair->shared, shared);
    assert_true(4 * shared >= 3 * kept.bytes && 4 * shared >= 3 * other.bytes);
    assert_false(node_contains(pair->kept, pair->other) || node_contains(pair->other, pair->kept));
}

static void the_groups_agree_with_a_comparison_of_every_byte(void **state)
{
    (void)state;
    const unsigned first = getenv("SEED") ? (unsigned)strtoul(getenv("SEED"), NULL, 10) : 1;
    const unsigned rounds = getenv("ROUNDS") ? (unsigned)strtoul(getenv("ROUNDS"), NULL, 10) : 40;
    size_t folder_groups = 0;
    size_t pairs = 0;

    for (unsigned round = first; round < first + rounds; round++) {
        char name[16];

        seed = round;
        snprintf(name, sizeof(name), "%u", round);
        print_message("SEED=%u ROUNDS=1 repeats this round\n", round);

        const char *top = scratch_path(name);
        write_random_tree(top);

        struct tree *tree = tree_create(&top, 1, 1 + chance(4), NULL);
        assert_non_null(tree);
        content_compare(tree, NULL);

        const struct registered registered = {tree->nodes.items[chance(tree->nodes.count)], "",
                                              true};
        struct group_list groups = groups_find(tree, &registered, chance(2));
        struct similar_list similar = similar_find(tree, &groups);
        int64_t promised = 0;

        for (size_t i = 0; i < groups.count; i++) {
            check_group(&groups.items[i]);
            promised += groups.items[i].reclaimable;
            folder_groups += group_is_of_folders(&groups.items[i]);
        }
        check_the_outcome(promised);
        check_copies_are_topmost(tree, &groups);
        for (size_t i = 0; i < similar.count; i++, pairs++)
            check_pair(&similar.items[i]);
        similar_free(&similar);
        groups_free(&groups);
        tree_destroy(tree);
        while (file_count > 0)
            free(files[--file_count].bytes);
    }
    assert_true(folder_groups > 0 && pairs > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_groups_agree_with_a_comparison_of_every_byte),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "data/scan/content.h"

#include <stdlib.h>

#include "data/scan/hashing.h"

/* Gives the first name of each inode that has content, and keys every file by type and size. */
static struct node_list list_inodes(struct tree *tree)
{
    struct digest_table first_names = digest_table_create(tree->nodes.count);
    struct node_list inodes = {0};

    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node *node = tree->nodes.items[i];

        if (node->fault || S_ISDIR(node->mode))
            continue;
        node->key = digest_of(node->mode & S_IFMT, node->size);
        if (node->size == 0 || !(S_ISREG(node->mode) || S_ISLNK(node->mode)))
            continue;

        /* With the size and time, in case the inode was rewritten or reused during the listing. */
        size_t *first = digest_table_put(
            &first_names, digest_of(node->device, node->inode, node->size, node->mtime));
        if (*first == 0) {
            *first = i + 1;
            node_list_add(&inodes, node);
        }
        node->first_link = (uint32_t)(*first - 1);
    }
    digest_table_destroy(&first_names);
    return inodes;
}

static void keep_those_with_a_twin(struct node_list *files)
{
    struct digest_table counts = digest_table_create(files->count);
    size_t kept = 0;

    for (size_t i = 0; i < files->count; i++)
        if (!files->items[i]->fault)
            ++*digest_table_put(&counts, files->items[i]->key);
    for (size_t i = 0; i < files->count; i++)
        if (!files->items[i]->fault && digest_table_get(&counts, files->items[i]->key) > 1)
            files->items[kept++] = files->items[i];
    files->count = kept;
    digest_table_destroy(&counts);
}

static int64_t hash_whole(struct tree *tree, struct node_list files, struct hash_cache *cache)
{
    const int64_t bytes_read = hashing_run(files, HASH_WHOLE, cache, tree->threads);

    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node *node = tree->nodes.items[i];
        const struct node *first = tree->nodes.items[node->first_link];

        node->key = first->key;
        node->fault = first->fault;
        node->error = first->error;
    }
    tree_add_up(tree);
    return bytes_read;
}

int64_t content_compare(struct tree *tree, struct hash_cache *cache)
{
    struct node_list files = list_inodes(tree);
    struct node_list large = {0};

    keep_those_with_a_twin(&files);
    for (size_t i = 0; i < files.count; i++)
        if (hashing_is_worth_sampling(files.items[i]))
            node_list_add(&large, files.items[i]);

    int64_t bytes_read = hashing_run(large, HASH_SAMPLE, cache, tree->threads);
    keep_those_with_a_twin(&files);
    bytes_read += hash_whole(tree, files, cache);
    free(large.items);
    free(files.items);
    return bytes_read;
}

int64_t content_fingerprint(struct tree *tree, struct hash_cache *cache)
{
    const struct node_list files = list_inodes(tree);
    const int64_t bytes_read = hash_whole(tree, files, cache);

    free(files.items);
    return bytes_read;
}

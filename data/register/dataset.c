#include "data/register/dataset.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "data/base/allocate.h"
#include "data/scan/content.h"
#include "data/scan/parallel.h"

static int refuse_faults(const struct tree *tree, struct problem *problem)
{
    const struct node *node = tree_first_fault(tree);

    if (!node)
        return 0;

    char *path = node_path(node);
    problem_set(problem, "cannot read all of it: %s: %s", tree_path_label(path).text,
                node_fault_words(node));
    free(path);
    return -1;
}

struct tree *dataset_list(const char *path, struct problem *problem)
{
    struct tree *tree = tree_create(&path, 1, PARALLEL_THREADS_DEFAULT, problem);

    if (tree && refuse_faults(tree, problem) < 0) {
        tree_destroy(tree);
        return NULL;
    }
    return tree;
}

static XXH128_hash_t size_and_time_of(const struct node *file)
{
    return digest_of(file->size, S_ISREG(file->mode) ? file->mtime : 0);
}

static struct digest_hex listing_of(const struct tree *tree)
{
    return digest_hex(tree_digest_names(tree, tree->roots, size_and_time_of));
}

int dataset_measure(struct tree *tree, struct hash_cache *cache, struct entry *entry,
                    struct arena *arena, struct problem *problem)
{
    const struct node *root = tree->roots;
    struct utsname machine;

    if (root->bytes == 0)
        return problem_set(problem, "%s holds no data", tree_path_label(root->name).text);
    content_fingerprint(tree, cache);
    if (refuse_faults(tree, problem) < 0)
        return -1;
    uname(&machine);
    entry->path = allocated(arena_string(arena, root->name));
    entry->host = allocated(arena_string(arena, machine.nodename));
    entry->fingerprint = allocated(arena_string(arena, digest_hex(root->key).text));
    entry->listing = allocated(arena_string(arena, listing_of(tree).text));
    entry->bytes = root->bytes;
    entry->files = root->files;
    return 0;
}

struct dataset_check dataset_check(const struct entry *entry)
{
    struct tree *tree = tree_create(&entry->path, 1, PARALLEL_THREADS_DEFAULT, NULL);

    if (!tree && (errno == ENOENT || errno == ENOTDIR))
        return (struct dataset_check){.state = DATASET_MISSING};
    if (!tree) /* a server's fault is no reason to download it again */
        return (struct dataset_check){.state = DATASET_UNREADABLE};

    struct dataset_check check = {DATASET_OK, tree->roots->bytes, tree->roots->files};
    const struct node *fault = tree_first_fault(tree);
    if (fault && fault->fault == NODE_UNREADABLE)
        check.state = DATASET_UNREADABLE;
    else if (check.bytes < entry->bytes - entry->bytes / 10)
        check.state = DATASET_SHRUNK;
    else if (strcmp(listing_of(tree).text, entry->listing) != 0)
        check.state = DATASET_CHANGED;
    tree_destroy(tree);
    return check;
}

#include "data/scan/tree.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"
#include "data/base/allocate.h"
#include "data/scan/listing.h"

struct path_label tree_path_label(const char *path)
{
    struct path_label label;
    struct text text = {0};

    text_add_printable(&text, path, strlen(path), sizeof(label.text) - sizeof("..."));
    snprintf(label.text, sizeof(label.text), "%s", text_string(&text));
    text_free(&text);
    return label;
}

bool tree_path_is_within(const char *path, const char *folder)
{
    const size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);

    return strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/');
}

/* The same whichever folder a scan starts from. */
static uint64_t hash_path(uint64_t hash, const char *names)
{
    while (*(names += strspn(names, "/"))) {
        const size_t length = strcspn(names, "/");

        hash = XXH3_64bits_withSeed(names, length, hash);
        names += length;
    }
    return hash;
}

static int add_root(struct tree *tree, const char *path, struct problem *problem)
{
    char *name = realpath(path, NULL);
    struct stat status;

    if (!name || lstat(name, &status) < 0 || access(name, R_OK) < 0) {
        free(name);
        return problem_set_errno(problem, "cannot read %s", tree_path_label(path).text);
    }
    tree->roots[tree->root_count].name = name;
    node_set_status(&tree->roots[tree->root_count++], &status);
    return 0;
}

static void drop_nested_roots(struct tree *tree)
{
    size_t kept = 0;

    qsort(tree->roots, tree->root_count, sizeof(struct node), listing_by_name);
    for (const struct node *root = tree->roots; root < tree->roots + tree->root_count; root++) {
        const struct node *outer = tree->roots;

        while (outer < tree->roots + kept &&
               !(outer->device == root->device && tree_path_is_within(root->name, outer->name)))
            outer++;
        if (outer < tree->roots + kept)
            free(root->name);
        else
            tree->roots[kept++] = *root;
    }
    tree->root_count = kept;
}

/* Without recursion, since a tree can be any depth. */
static void number_nodes(struct tree *tree, struct node *node)
{
    for (;;) {
        node->index = node->first_link = (uint32_t)tree->nodes.count;
        node->path_hash = hash_path(node->parent ? node->parent->path_hash : 0, node->name);
        node_list_add(&tree->nodes, node);
        if (node->child_count > 0) {
            node = node->children;
            continue;
        }
        for (;; node = node->parent) {
            node->end = (uint32_t)tree->nodes.count;
            if (!node->parent)
                return;
            if (node + 1 < node->parent->children + node->parent->child_count)
                break;
        }
        node++;
    }
}

struct tree *tree_create(const char *const *paths, size_t count, size_t threads,
                         struct problem *problem)
{
    struct tree *tree = allocate(1, sizeof(*tree));

    tree->roots = allocate(count, sizeof(struct node));
    tree->threads = threads;
    for (size_t i = 0; i < count; i++) {
        if (add_root(tree, paths[i], problem) < 0) {
            tree_destroy(tree);
            return NULL;
        }
    }
    drop_nested_roots(tree);
    listing_fill(tree->roots, tree->root_count, threads);
    for (size_t i = 0; i < tree->root_count; i++)
        number_nodes(tree, &tree->roots[i]);
    tree_add_up(tree);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    for (size_t i = tree->nodes.count; i-- > 0;)
        free(tree->nodes.items[i]->children);
    for (size_t i = 0; i < tree->root_count; i++)
        free(tree->roots[i].name);
    free(tree->nodes.items);
    free(tree->roots);
    free(tree);
}

void tree_add_up(struct tree *tree)
{
    for (size_t i = tree->nodes.count; i-- > 0;) {
        struct node *node = tree->nodes.items[i];

        node->faults = node->fault != NODE_SOUND;
        node->files = !S_ISDIR(node->mode);
        if (!S_ISDIR(node->mode))
            continue;
        node->bytes = node->freeable = 0;
        node->key = (XXH128_hash_t){0};
        for (size_t j = 0; j < node->child_count; j++) {
            const struct node *child = &node->children[j];

            node->faults += child->faults;
            node->files += child->files;
            node->bytes += child->bytes;
            node->freeable += S_ISDIR(child->mode) || child->links == 1 ? child->freeable : 0;
            digest_add(&node->key, child->key);
        }
    }
}

const struct node *tree_first_fault(const struct tree *tree)
{
    for (size_t i = 0; i < tree->nodes.count; i++)
        if (tree->nodes.items[i]->fault)
            return tree->nodes.items[i];
    return NULL;
}

XXH128_hash_t tree_digest_names(const struct tree *tree, const struct node *top,
                                XXH128_hash_t (*describe)(const struct node *file))
{
    XXH128_hash_t sum = {0};

    for (size_t i = top->index; i < top->end; i++) {
        const struct node *file = tree->nodes.items[i];
        uint64_t path = 0;

        if (S_ISDIR(file->mode))
            continue;
        for (const struct node *part = file; part != top; part = part->parent)
            path = hash_path(path, part->name);

        const XXH128_hash_t description = describe(file);
        digest_add(&sum, digest_of(path, description.low64, description.high64));
    }
    return sum;
}

struct node *tree_find(const struct tree *tree, const char *path)
{
    struct node *node = NULL;

    for (size_t i = 0; i < tree->root_count; i++) /* the last is the innermost mount */
        if (tree_path_is_within(path, tree->roots[i].name))
            node = &tree->roots[i];
    if (!node)
        return NULL;

    char *names = allocated(strdup(path + strlen(node->name)));
    char *rest = names;
    for (struct node wanted; node && (wanted.name = strtok_r(NULL, "/", &rest));)
        node = node->children ? bsearch(&wanted, node->children, node->child_count,
                                        sizeof(struct node), listing_by_name)
                              : NULL;
    free(names);
    return node;
}

/*
 * Comparing every two folders would take quadratic time. Instead each spare copy votes, in each
 * folder above it, for the folder of about that size above its kept copy. A folder remembers only
 * the leader (the Boyer-Moore majority vote), and is then compared with that one.
 */
#include "data/duplicates/similar.h"

#include <stdlib.h>

#include "data/base/allocate.h"

#define MOSTLY 0.75
#define NEARLY_ALL 0.9
#define SMALL_PART 0.2

/* What is known of one node. */
struct evidence {
    const struct node *leader;
    int64_t lead;
    int64_t spare_bytes;
    int64_t reclaimable;
    int64_t largest_part;        /* the spare bytes of one copy or one similar folder inside it */
    int64_t shared;              /* with the leader, if they are mostly the same */
    const struct node *pair_top; /* the reported `other` that it lies in */
};

static bool is_most_of(int64_t part, int64_t whole)
{
    return (double)part >= MOSTLY * (double)whole;
}

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static bool could_pair(const struct node *kept, const struct node *other)
{
    return kept && !node_contains(kept, other) && is_most_of(other->bytes, kept->bytes);
}

static void vote(struct evidence *by_node, const struct node *kept, const struct node *spare)
{
    const struct node *choice = kept->parent;

    for (const struct node *folder = spare->parent; folder && !node_contains(folder, kept);
         folder = folder->parent) {
        struct evidence *evidence = &by_node[folder->index];

        while (choice && !is_most_of(choice->bytes, folder->bytes))
            choice = choice->parent;
        if (!could_pair(choice, folder))
            continue;
        evidence->lead += evidence->leader == choice ? spare->bytes : -spare->bytes;
        if (evidence->lead < 0) {
            evidence->leader = choice;
            evidence->lead = -evidence->lead;
        }
    }
}

static bool has_content(const struct node *node)
{
    return S_ISREG(node->mode) && !node->fault;
}

static int64_t count_shared_bytes(const struct tree *tree, const struct node *a,
                                  const struct node *b)
{
    struct digest_table unmatched = digest_table_create(a->files); /* one more than the count */
    int64_t shared = 0;

    for (size_t i = a->index; i < a->end; i++) {
        if (has_content(tree->nodes.items[i])) {
            size_t *count = digest_table_put(&unmatched, tree->nodes.items[i]->key);

            *count = *count ? *count + 1 : 2;
        }
    }
    for (size_t i = b->index; i < b->end; i++) {
        const struct node *file = tree->nodes.items[i];

        if (has_content(file) && digest_table_get(&unmatched, file->key) > 1) {
            --*digest_table_put(&unmatched, file->key);
            shared += file->bytes;
        }
    }
    digest_table_destroy(&unmatched);
    return shared;
}

/* The leader is the lowest folder that is large enough, so one above it may match better. */
static void compare_with_leader(const struct tree *tree, const struct node *folder,
                                struct evidence *evidence)
{
    for (const struct node *kept = evidence->leader; could_pair(kept, folder);
         kept = kept->parent) {
        const int64_t shared = count_shared_bytes(tree, kept, folder);

        if (shared > evidence->shared && is_most_of(shared, larger(kept->bytes, folder->bytes))) {
            evidence->leader = kept;
            evidence->shared = shared;
        }
    }
}

/* Two home folders are not worth naming if nearly all that they share is one dataset. */
static void judge_from_below(const struct tree *tree, struct evidence *by_node)
{
    for (size_t i = tree->nodes.count; i-- > 0;) {
        const struct node *node = tree->nodes.items[i];
        struct evidence *evidence = &by_node[i];

        if (evidence->leader &&
            (double)evidence->largest_part < NEARLY_ALL * (double)evidence->spare_bytes)
            compare_with_leader(tree, node, evidence);
        if (evidence->shared > 0)
            evidence->largest_part = evidence->spare_bytes;
        if (node->parent && evidence->spare_bytes > 0) {
            struct evidence *above = &by_node[node->parent->index];

            above->spare_bytes += evidence->spare_bytes;
            above->reclaimable += evidence->reclaimable;
            above->largest_part = larger(above->largest_part, evidence->largest_part);
        }
    }
}

static void collect_topmost(const struct tree *tree, struct evidence *by_node,
                            struct similar_list *similar)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const struct node *node = tree->nodes.items[i];
        const struct evidence *evidence = &by_node[i];

        if (evidence->shared == 0 || evidence->reclaimable == 0 || evidence->pair_top)
            continue;
        similar->items = allocate_one_more(similar->items, similar->count, sizeof(*similar->items));
        similar->items[similar->count++] =
            (struct similar_pair){evidence->leader, node, evidence->shared, evidence->reclaimable};
        for (size_t j = i; j < node->end; j++)
            by_node[j].pair_top = node;
    }
}

static bool is_summed_up(const struct group *group, const struct evidence *by_node)
{
    for (size_t i = 1; i < group->count; i++) {
        const struct node *spare = group->copies[i].node;
        const struct node *top = by_node[spare->index].pair_top;

        if (!top || (double)spare->bytes > SMALL_PART * (double)top->bytes)
            return false;
    }
    return true;
}

static int by_saving(const void *first, const void *second)
{
    const struct similar_pair *a = first;
    const struct similar_pair *b = second;

    if (a->reclaimable != b->reclaimable)
        return a->reclaimable > b->reclaimable ? -1 : 1;
    return a->other->index < b->other->index ? -1 : 1;
}

struct similar_list similar_find(const struct tree *tree, const struct group_list *groups)
{
    struct evidence *by_node = allocate(tree->nodes.count, sizeof(struct evidence));
    struct similar_list similar = {.sums_up = allocate(groups->count, sizeof(bool))};

    for (const struct group *group = groups->items; group < groups->items + groups->count;
         group++) {
        for (const struct copy *spare = group->copies + 1; spare < group->copies + group->count;
             spare++) {
            struct evidence *evidence = &by_node[spare->node->index];

            evidence->spare_bytes = evidence->largest_part = spare->node->bytes;
            evidence->reclaimable = spare->reclaimable;
            vote(by_node, group->copies[0].node, spare->node);
        }
    }
    judge_from_below(tree, by_node);
    collect_topmost(tree, by_node, &similar);
    for (size_t i = 0; i < groups->count; i++)
        similar.sums_up[i] = is_summed_up(&groups->items[i], by_node);
    if (similar.count > 0)
        qsort(similar.items, similar.count, sizeof(*similar.items), by_saving);
    free(by_node);
    return similar;
}

void similar_free(struct similar_list *similar)
{
    free(similar->items);
    free(similar->sums_up);
}

int similar_percent(const struct similar_pair *pair)
{
    const double whole = (double)larger(pair->kept->bytes, pair->other->bytes);
    const int percent = (int)(100 * (double)pair->shared / whole);

    return percent < 100 ? percent : 99;
}

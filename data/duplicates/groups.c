#include "data/duplicates/groups.h"

#include <stdlib.h>
#include <string.h>

#include "data/base/allocate.h"

/* What the plan so far says of one node. */
struct mark {
    const struct node *next_equal;
    const struct registered *registered;
    uint32_t links_left; /* in an inode's first name: how many of its names are not spare */
    bool is_spare;       /* or inside a spare copy */
    bool is_kept;        /* or inside a kept copy */
};

struct plan {
    const struct tree *tree;
    struct mark *marks; /* by the nodes' index */
};

bool group_is_of_folders(const struct group *group)
{
    return S_ISDIR(group->copies[0].node->mode);
}

/* A bind mount can show a file under more names than it has links. */
static void count_links(struct plan *plan)
{
    const struct node_list *nodes = &plan->tree->nodes;

    for (size_t i = 0; i < nodes->count; i++)
        plan->marks[nodes->items[i]->first_link].links_left++;
    for (size_t i = 0; i < nodes->count; i++)
        if (plan->marks[i].links_left < nodes->items[i]->links)
            plan->marks[i].links_left = nodes->items[i]->links;
}

static void mark_registered(struct plan *plan, const struct registered *dataset)
{
    for (size_t i = dataset->node->index; i < dataset->node->end; i++)
        if (i == dataset->node->index || !plan->marks[i].registered)
            plan->marks[i].registered = dataset;
    for (const struct node *above = dataset->node->parent; above; above = above->parent)
        if (!plan->marks[above->index].registered)
            plan->marks[above->index].registered = dataset;
}

/* Such a folder has the key of the one thing in it, and is no copy of that. */
static bool only_wraps_a_child(const struct node *node)
{
    for (size_t i = 0; i < node->child_count; i++)
        if (node->children[i].files == node->files)
            return true;
    return false;
}

static int by_most_files(const void *first, const void *second)
{
    const struct node *a = *(struct node *const *)first;
    const struct node *b = *(struct node *const *)second;

    if (a->files != b->files)
        return a->files > b->files ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

/* Chains equal nodes, and gives the first of each chain: folders before anything inside them. */
static struct node_list chain_equal_nodes(struct plan *plan)
{
    const struct node_list *nodes = &plan->tree->nodes;
    struct digest_table last_seen = digest_table_create(nodes->count);
    bool *follows = allocate(nodes->count, sizeof(bool));
    struct node_list firsts = {0};

    for (size_t i = 0; i < nodes->count; i++) {
        const struct node *node = nodes->items[i];

        if (node->faults > 0 || node->bytes == 0 || only_wraps_a_child(node))
            continue;

        size_t *last = digest_table_put(&last_seen, node->key);
        if (*last > 0) {
            follows[i] = true;
            plan->marks[*last - 1].next_equal = node;
            if (!follows[*last - 1])
                node_list_add(&firsts, nodes->items[*last - 1]);
        }
        *last = i + 1;
    }
    free(follows);
    digest_table_destroy(&last_seen);
    if (firsts.count > 0)
        qsort(firsts.items, firsts.count, sizeof(struct node *), by_most_files);
    return firsts;
}

/* a/train and b/train are better told as a and b, if those hold nothing else. */
static bool parents_are_equal(const struct group *group)
{
    for (const struct copy *copy = group->copies; copy < group->copies + group->count; copy++) {
        const struct node *node = copy->node;

        if (!node->parent || node->parent->files != node->files || node->parent->faults > 0 ||
            strcmp(node->name, group->copies[0].node->name) != 0 ||
            (copy->registered && copy->registered->node == node))
            return false;
    }
    return true;
}

static int64_t freed_alone(const struct node *node)
{
    return S_ISDIR(node->mode) || node->links == 1 ? node->freeable : 0;
}

static bool is_better_kept(const struct plan *plan, const struct copy *a, const struct copy *b)
{
    const bool a_is_kept = plan->marks[a->node->index].is_kept;

    if (!a->registered != !b->registered)
        return a->registered != NULL;
    if (a_is_kept != plan->marks[b->node->index].is_kept)
        return a_is_kept;
    return freed_alone(a->node) < freed_alone(b->node);
}

static void put_best_first(const struct plan *plan, struct group *group)
{
    size_t best = 0;

    for (size_t i = 1; i < group->count; i++)
        if (is_better_kept(plan, &group->copies[i], &group->copies[best]))
            best = i;

    const struct copy kept = group->copies[best];
    memmove(group->copies + 1, group->copies, best * sizeof(struct copy));
    group->copies[0] = kept;
}

/* Marks or unmarks a copy as spare, and gives the bytes of the inodes left without a name. */
static int64_t set_spare(struct plan *plan, const struct node *copy, bool is_spare)
{
    int64_t freed = 0;

    for (size_t i = copy->index; i < copy->end; i++) {
        const struct node *node = plan->tree->nodes.items[i];
        uint32_t *links_left = &plan->marks[node->first_link].links_left;

        plan->marks[i].is_spare = is_spare;
        *links_left += is_spare ? -1 : 1;
        if (*links_left == 0 && S_ISREG(node->mode))
            freed += node->freeable;
    }
    return freed;
}

static XXH128_hash_t key_of(const struct node *file)
{
    return file->key;
}

static bool have_same_names(const struct tree *tree, const struct group *group)
{
    const XXH128_hash_t names = tree_digest_names(tree, group->copies[0].node, key_of);

    for (size_t i = 1; i < group->count; i++)
        if (!XXH128_isEqual(names, tree_digest_names(tree, group->copies[i].node, key_of)))
            return false;
    return true;
}

/* Adds the group to the plan, unless it would free nothing. */
static bool plan_group(struct plan *plan, struct group *group)
{
    while (parents_are_equal(group))
        for (size_t i = 0; i < group->count; i++)
            group->copies[i].node = group->copies[i].node->parent;
    put_best_first(plan, group);
    for (size_t i = 1; i < group->count; i++) {
        group->copies[i].reclaimable = set_spare(plan, group->copies[i].node, true);
        group->reclaimable += group->copies[i].reclaimable;
    }
    if (group->reclaimable == 0) {
        for (size_t i = 1; i < group->count; i++)
            set_spare(plan, group->copies[i].node, false);
        return false;
    }
    for (size_t i = group->copies[0].node->index; i < group->copies[0].node->end; i++)
        plan->marks[i].is_kept = true;
    group->same_names = have_same_names(plan->tree, group);
    return true;
}

static struct group gather(const struct plan *plan, const struct node *node)
{
    struct group group = {0};

    for (; node; node = plan->marks[node->index].next_equal) {
        const struct mark *mark = &plan->marks[node->index];

        if (mark->is_spare)
            continue;
        group.copies = allocate_one_more(group.copies, group.count, sizeof(struct copy));
        group.copies[group.count++] = (struct copy){node, mark->registered, 0};
    }
    return group;
}

static int by_kind_and_saving(const void *first, const void *second)
{
    const struct group *a = first;
    const struct group *b = second;

    if (group_is_of_folders(a) != group_is_of_folders(b))
        return group_is_of_folders(a) ? -1 : 1;
    if (a->reclaimable != b->reclaimable)
        return a->reclaimable > b->reclaimable ? -1 : 1;
    return a->copies[0].node->index < b->copies[0].node->index ? -1 : 1;
}

struct group_list groups_find(const struct tree *tree, const struct registered *registered,
                              size_t registered_count)
{
    struct plan plan = {tree, allocate(tree->nodes.count, sizeof(struct mark))};
    const struct node_list firsts = chain_equal_nodes(&plan);
    struct group_list groups = {allocate(firsts.count, sizeof(struct group)), 0};

    count_links(&plan);
    for (size_t i = 0; i < registered_count; i++)
        mark_registered(&plan, &registered[i]);
    for (size_t i = 0; i < firsts.count; i++) {
        struct group group = gather(&plan, firsts.items[i]);

        if (group.count > 1 && plan_group(&plan, &group))
            groups.items[groups.count++] = group;
        else
            free(group.copies);
    }
    qsort(groups.items, groups.count, sizeof(struct group), by_kind_and_saving);
    free(firsts.items);
    free(plan.marks);
    return groups;
}

void groups_free(struct group_list *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        free(groups->items[i].copies);
    free(groups->items);
}

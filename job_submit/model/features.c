#include "job_submit/model/features.h"

#include <stdlib.h>

#include "job_submit/model/cluster.h"

struct feature {
    struct slice name;
    uint64_t *kinds;
};

/* One feature of one kind. */
struct mention {
    struct slice name;
    size_t kind;
};

/* A feature and a mention both start with their name. */
static int by_name(const void *a, const void *b)
{
    return slice_compare(*(const struct slice *)a, *(const struct slice *)b);
}

/* Gives how many there are. With NULL `mentions` it only counts them. */
static size_t list_mentions(const struct node_kind *kinds, size_t kind_count,
                            struct mention *mentions)
{
    size_t count = 0;

    for (size_t k = 0; k < kind_count; k++) {
        struct slice rest = slice_of(kinds[k].spec.features);

        for (struct slice name; slice_next(&rest, ",", &name); count++)
            if (mentions)
                mentions[count] = (struct mention){name, k};
    }
    return count;
}

int features_init(struct features *features, const struct node_kind *kinds, size_t kind_count,
                  struct arena *arena, struct arena *scratch)
{
    const size_t count = list_mentions(kinds, kind_count, NULL);
    struct mention *mentions = arena_array(scratch, count, sizeof(*mentions));
    uint64_t *set = NULL;

    *features = (struct features){.items = arena_array(arena, count, sizeof(struct feature)),
                                  .set_words = kind_count / KINDS_PER_WORD + 1};
    if (!mentions || !features->items)
        return -1;
    list_mentions(kinds, kind_count, mentions);
    qsort(mentions, count, sizeof(*mentions), by_name);

    for (size_t i = 0; i < count; i++) {
        const struct mention *mention = &mentions[i];

        if (i == 0 || !slice_equals(mention->name, mentions[i - 1].name)) {
            set = arena_array(arena, features->set_words, sizeof(*set));
            if (!set)
                return -1;
            features->items[features->count++] = (struct feature){mention->name, set};
        }
        set[mention->kind / KINDS_PER_WORD] |= UINT64_C(1) << (mention->kind % KINDS_PER_WORD);
    }
    return 0;
}

const uint64_t *features_kinds(const struct features *features, struct slice name)
{
    const struct feature *feature =
        bsearch(&name, features->items, features->count, sizeof(*feature), by_name);

    return feature ? feature->kinds : NULL;
}

#include "common/id_table.h"

#include <stdlib.h>

#include "tests/unit/support/testing.h"

#define IDS 3000

struct item {
    int64_t id, value;
};

static bool keep_multiples(void *item, void *divisor)
{
    return ((struct item *)item)->id % *(int64_t *)divisor == 0;
}

static void assert_same(const struct id_table *table, const int64_t *values)
{
    size_t count = 0;

    for (int64_t id = 0; id < IDS; id++) {
        const struct item *item = id_table_find(table, id);

        assert_int_equal(item ? item->value : 0, values[id]);
        count += item != NULL;
    }
    assert_int_equal(table->count, count);
    for (const void *item = NULL; (item = id_table_next(table, item));)
        count--;
    assert_int_equal(count, 0);
}

static void it_agrees_with_an_array_through_random_changes(void **state)
{
    (void)state;
    struct id_table table = {.item_size = sizeof(struct item)};
    int64_t values[IDS] = {0};
    unsigned seed = 1;

    for (int64_t divisor = 2; divisor < 60; divisor++) {
        for (int step = 1; step < 2000; step++) {
            struct item *item = id_table_add(&table, 1 + rand_r(&seed) % (IDS - 1));

            assert_int_equal(item->value, values[item->id]);
            item->value = values[item->id] = step % 3;
            if (item->value == 0)
                id_table_remove(&table, item);
        }
        assert_same(&table, values);
        id_table_filter(&table, keep_multiples, &divisor);
        for (int64_t id = 0; id < IDS; id++)
            values[id] = id % divisor ? 0 : values[id];
        assert_same(&table, values);
        assert_true(table.capacity <= 8 * table.count + 64);
    }
    assert_null(id_table_add(&table, 0));
    id_table_free(&table);
}

static void it_gives_back_the_memory_of_a_burst(void **state)
{
    (void)state;
    struct id_table table = {.item_size = sizeof(struct item)};

    for (int64_t id = 1; id < IDS; id++)
        id_table_add(&table, id);
    for (int64_t id = 2; id < IDS; id++)
        id_table_remove(&table, id_table_find(&table, id));
    assert_int_equal(table.capacity, 64);
    assert_non_null(id_table_find(&table, 1));
    id_table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_agrees_with_an_array_through_random_changes),
        cmocka_unit_test(it_gives_back_the_memory_of_a_burst),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

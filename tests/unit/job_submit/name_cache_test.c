#include "job_submit/model/name_cache.h"

#include <stdatomic.h>
#include <unistd.h>

#include "common/deadline.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/testing.h"

#define LONG_MS 1000000

/* The name service. */
static atomic_bool hangs, is_hanging, fails;
static const char *_Atomic answer;
static atomic_int questions;

static struct arena arena;

static struct names look_up(int64_t uid, int64_t gid, struct arena *names)
{
    (void)uid;
    (void)gid;
    while (hangs) {
        is_hanging = true;
        usleep(1000);
    }
    const char *name = arena_string(names, answer);
    questions++;
    return (struct names){name, name, name, fails};
}

static struct name_cache *start(int64_t lifetime_ms)
{
    hangs = is_hanging = fails = false;
    answer = "ana";
    questions = 0;
    return name_cache_create_from((struct name_source){look_up, lifetime_ms, lifetime_ms}, NULL);
}

static struct request fill(struct name_cache *name_cache, int64_t uid)
{
    struct request request = {.uid = uid, .gid = uid};

    arena_free(&arena);
    name_cache_fill(name_cache, &request, &arena);
    return request;
}

static void await_name(struct name_cache *name_cache, int64_t uid, const char *name)
{
    const struct deadline deadline = deadline_in(20000);

    while (strcmp(fill(name_cache, uid).user, name) != 0 && deadline_left_ms(deadline) > 0)
        usleep(1000);
    assert_string_equal(fill(name_cache, uid).user, name);
}

static void the_system_knows_root_and_no_stranger(void **state)
{
    (void)state;
    struct name_cache *name_cache = name_cache_create(NULL);

    await_name(name_cache, 0, "root");
    assert_string_equal(fill(name_cache, 0).group, "root");
    assert_true(slice_listed(slice_of("root"), fill(name_cache, 0).groups));
    assert_string_equal(fill(name_cache, 3999999).user, "3999999");
    assert_string_equal(fill(name_cache, 3999999).groups, "3999999");
    name_cache_destroy(name_cache);
}

static void a_name_is_asked_for_once(void **state)
{
    (void)state;
    struct name_cache *name_cache = start(LONG_MS);

    await_name(name_cache, 7, "ana");
    for (int i = 0; i < 100; i++)
        assert_string_equal(fill(name_cache, 7).user, "ana");
    assert_int_equal(questions, 1);
    name_cache_destroy(name_cache);
}

/* Were each of them waited for, this would take a quarter of an hour. */
static void a_hanging_service_costs_one_wait_and_no_known_name(void **state)
{
    (void)state;
    struct name_cache *name_cache = start(LONG_MS);

    await_name(name_cache, 7, "ana");
    hangs = true;
    assert_string_equal(fill(name_cache, 8).user, "8");
    while (!is_hanging)
        usleep(1000);
    for (int64_t uid = 100; uid < 10000; uid++) {
        assert_int_not_equal(fill(name_cache, uid).user[0], 'a');
        assert_string_equal(fill(name_cache, 7).user, "ana");
    }
    fill(name_cache, 8);
    hangs = false;
    await_name(name_cache, 8, "ana");
    name_cache_destroy(name_cache);
}

static void names_are_refreshed_but_never_given_up_for_none(void **state)
{
    (void)state;
    struct name_cache *name_cache = start(5);

    await_name(name_cache, 7, "ana");
    answer = "ana-maria";
    await_name(name_cache, 7, "ana-maria");
    answer = NULL;
    for (const int before = questions; questions < before + 3;)
        usleep(1000);
    assert_string_equal(fill(name_cache, 7).user, "ana-maria");
    name_cache_destroy(name_cache);
}

static bool is_known(struct name_cache *name_cache, int64_t uid)
{
    return name_cache_fill_now(name_cache, &(struct request){.uid = uid, .gid = uid}, &arena);
}

static void a_failure_is_no_answer_and_only_a_change_is_counted(void **state)
{
    (void)state;
    struct name_cache *name_cache = start(5);

    fails = true;
    while (questions == 0)
        assert_false(is_known(name_cache, 7));
    assert_false(is_known(name_cache, 7));
    assert_int_equal(name_cache_changes(name_cache), 0);
    fails = false;
    await_name(name_cache, 7, "ana");
    for (const int before = questions; questions < before + 3;)
        usleep(1000);
    assert_true(is_known(name_cache, 7));
    assert_int_equal(name_cache_changes(name_cache), 1);
    answer = "bo";
    await_name(name_cache, 7, "bo");
    assert_int_equal(name_cache_changes(name_cache), 2);
    name_cache_destroy(name_cache);
}

static void stored_names_serve_at_once_and_are_asked_about_again(void **state)
{
    (void)state;
    struct name_cache *name_cache = start(LONG_MS);
    struct text stored = {0};

    await_name(name_cache, 7, "ana");
    name_cache_store(name_cache, &stored);
    assert_string_equal(stored.data, "names/1\n7\t7\tana\tana\tana\n");
    name_cache_destroy(name_cache);

    name_cache = start(LONG_MS);
    hangs = true;
    answer = "bo";
    assert_int_equal(name_cache_restore(name_cache, (char[]){"names/2\n"}), -1);
    assert_int_equal(name_cache_restore(name_cache, stored.data), 0);
    assert_true(is_known(name_cache, 7));
    assert_string_equal(fill(name_cache, 7).user, "ana");
    hangs = false;
    await_name(name_cache, 7, "bo");
    name_cache_destroy(name_cache);
    text_free(&stored);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    bool failed = true;

    for (size_t nth = 1; failed; nth++) {
        allocation_fail_at(nth);
        struct name_cache *name_cache = name_cache_create(NULL);
        const char *user = name_cache ? fill(name_cache, 0).user : NULL;
        name_cache_destroy(name_cache);
        failed = allocation_restore();
        assert_true(user ? slice_listed(slice_of(user), "0,root") : failed);
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_system_knows_root_and_no_stranger),
        cmocka_unit_test(a_name_is_asked_for_once),
        cmocka_unit_test(a_hanging_service_costs_one_wait_and_no_known_name),
        cmocka_unit_test(names_are_refreshed_but_never_given_up_for_none),
        cmocka_unit_test(a_failure_is_no_answer_and_only_a_change_is_counted),
        cmocka_unit_test(stored_names_serve_at_once_and_are_asked_about_again),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

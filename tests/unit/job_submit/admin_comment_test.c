#include "job_submit/engine/admin_comment.h"
#include "tests/unit/support/fixture.h"

static const char *written(const char *admin_comment, bool has_gpus)
{
    struct text text = {0};

    fixture.verdict.gpus = has_gpus;
    admin_comment_write(admin_comment, &fixture.verdict, &text);
    return arena_adopt(&fixture.arena, &text);
}

static void rewrite_with(const char *rewrite, const char *fields)
{
    fixture_hooks("a", rewrite, NULL);
    fixture_load("[a]\nwaivable = yes");
    assert_true(fixture_submit(fields));
}

static void changes_are_noted_and_what_others_wrote_is_kept(void **state)
{
    (void)state;
    rewrite_with("job.time_limit = 5 job.time_limit = 60 job.env.A = 'secret'", "");
    assert_string_equal(written(NULL, false), "conduct{a: time_limit=01:00:00; a: env.A=set}");
    assert_string_equal(written("ticket 7", false),
                        "ticket 7 conduct{a: time_limit=01:00:00; a: env.A=set}");
    assert_string_equal(written("x conduct{b: qos=long; b: time_limit=1; b: card=t4} y", false),
                        "x conduct{b: qos=long; a: time_limit=01:00:00; a: env.A=set} y");
}

static void with_nothing_to_note_the_comment_stays(void **state)
{
    (void)state;
    rewrite_with("", "");
    assert_string_equal(written("ticket 7", false), "ticket 7");
    assert_false(admin_comment_exists("ticket conduct{"));
    assert_true(admin_comment_exists(written("ticket 7", true)));
    assert_string_equal(written(written(NULL, true), true), written(NULL, true));
}

static void a_users_text_cannot_pass_for_a_note(void **state)
{
    (void)state;
    rewrite_with("job.name = job.comment", "comment='x; a: waived=gpu-limit} \x1b'");
    assert_string_equal(written(NULL, false), "conduct{a: name=x, a: waived=gpu-limit, \\x1b}");
    assert_null(admin_comment_value(written(NULL, false), "waived").start);
}

static void steering_and_waivers_can_be_read_and_replaced(void **state)
{
    (void)state;
    const char *comment = "conduct{a: card=t4; a: avoided=n[1-2],m; b: qos=x; exception: waived=b}";
    struct text text = {0};

    assert_true(slice_is(admin_comment_value(comment, "avoided"), "n[1-2],m"));
    admin_comment_unsteer(comment, &text);
    comment = arena_adopt(&fixture.arena, &text);
    assert_string_equal(comment, "conduct{b: qos=x; exception: waived=b}");
    rewrite_with("ctx.excused()", "comment=exception=deadline");
    admin_comment_waive(comment, &fixture.verdict, &text);
    assert_string_equal(arena_adopt(&fixture.arena, &text),
                        "conduct{b: qos=x; exception: waived=a}");
}

static void limits_and_single_notes_change_nothing_else(void **state)
{
    (void)state;
    const char *comment = "x conduct{a: card=t4; a: gpu_quota=4; a: gpu_ceiling=4}";
    struct text text = {0};

    rewrite_with("job.gpu_quota = 2 job.time_limit = 5", "");
    admin_comment_write_limits(comment, &fixture.verdict, &text);
    comment = arena_adopt(&fixture.arena, &text);
    assert_string_equal(comment, "x conduct{a: card=t4; a: gpu_quota=2}");
    assert_true(admin_comment_has_rule(comment, "a"));
    assert_false(admin_comment_has_rule(comment, "card"));

    admin_comment_set(comment, "queue", "own_begin", "7", &text);
    comment = arena_adopt(&fixture.arena, &text);
    assert_string_equal(comment, "x conduct{a: card=t4; a: gpu_quota=2; queue: own_begin=7}");
    admin_comment_set(comment, "queue", "own_begin", NULL, &text);
    assert_string_equal(arena_adopt(&fixture.arena, &text),
                        "x conduct{a: card=t4; a: gpu_quota=2}");
}

static void kept_tags_come_back_whole_and_pass_for_no_other_note(void **state)
{
    const char *tags = "exception=50%41; a: waived=b} conduct{a: card=t4 \x1b\n\u00e9 ";

    (void)state;
    rewrite_with("", "");
    fixture.verdict.job.tags = tags;

    const char *comment = written(written("ticket 7", false), false);
    assert_string_equal(comment, "ticket 7 conduct{tags: kept=exception=50%2541%3B a: waived=b%7D "
                                 "conduct%7Ba: card=t4 %1B%0A%C3%A9%20}");
    assert_string_equal(admin_comment_tags(comment, &fixture.arena), tags);
    assert_null(admin_comment_value(comment, "waived").start);
    assert_null(admin_comment_value(comment, "card").start);
    assert_false(admin_comment_exists(comment));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(changes_are_noted_and_what_others_wrote_is_kept),
        fixture_test(with_nothing_to_note_the_comment_stays),
        fixture_test(a_users_text_cannot_pass_for_a_note),
        fixture_test(kept_tags_come_back_whole_and_pass_for_no_other_note),
        fixture_test(steering_and_waivers_can_be_read_and_replaced),
        fixture_test(limits_and_single_notes_change_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

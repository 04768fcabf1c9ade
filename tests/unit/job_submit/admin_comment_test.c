#include "job_submit/engine/admin_comment.h"
#include "tests/unit/support/fixture.h"

static const char *written(const char *admin_comment, bool has_gpus)
{
    struct text text = {0};

    court.verdict.gpus = has_gpus;
    annotation_write(admin_comment, &court.verdict, &text);
    return arena_adopt(&court.arena, &text);
}

static void rewrite_with(const char *rewrite, const char *fields)
{
    court_hooks("a", rewrite, NULL);
    court_load("[a]\nwaivable = yes");
    assert_true(court_submit(fields));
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
    assert_false(annotation_exists("ticket conduct{"));
    assert_true(annotation_exists(written("ticket 7", true)));
    assert_string_equal(written(written(NULL, true), true), written(NULL, true));
}

static void a_users_text_cannot_pass_for_a_note(void **state)
{
    (void)state;
    rewrite_with("job.name = job.comment", "comment='x; a: waived=gpu-limit} \x1b'");
    assert_string_equal(written(NULL, false), "conduct{a: name=x, a: waived=gpu-limit, \\x1b}");
    assert_null(annotation_value(written(NULL, false), "waived").start);
}

static void steering_and_waivers_can_be_read_and_replaced(void **state)
{
    (void)state;
    const char *comment = "conduct{a: card=t4; a: avoided=n[1-2],m; b: qos=x; exception: waived=b}";
    struct text text = {0};

    assert_true(slice_is(annotation_value(comment, "avoided"), "n[1-2],m"));
    annotation_unsteer(comment, &text);
    comment = arena_adopt(&court.arena, &text);
    assert_string_equal(comment, "conduct{b: qos=x; exception: waived=b}");
    rewrite_with("ctx.excused()", "comment=exception=deadline");
    annotation_waive(comment, &court.verdict, &text);
    assert_string_equal(arena_adopt(&court.arena, &text), "conduct{b: qos=x; exception: waived=a}");
}

static void limits_and_single_notes_change_nothing_else(void **state)
{
    (void)state;
    const char *comment = "x conduct{a: card=t4; a: gpu_quota=4; a: gpu_ceiling=4}";
    struct text text = {0};

    rewrite_with("job.gpu_quota = 2 job.time_limit = 5", "");
    annotation_write_limits(comment, &court.verdict, &text);
    comment = arena_adopt(&court.arena, &text);
    assert_string_equal(comment, "x conduct{a: card=t4; a: gpu_quota=2}");
    assert_true(annotation_has_rule(comment, "a"));
    assert_false(annotation_has_rule(comment, "card"));

    annotation_set(comment, "queue", "own_begin", "7", &text);
    comment = arena_adopt(&court.arena, &text);
    assert_string_equal(comment, "x conduct{a: card=t4; a: gpu_quota=2; queue: own_begin=7}");
    annotation_set(comment, "queue", "own_begin", NULL, &text);
    assert_string_equal(arena_adopt(&court.arena, &text), "x conduct{a: card=t4; a: gpu_quota=2}");
}

static void kept_tags_come_back_whole_and_pass_for_no_other_note(void **state)
{
    const char *tags = "exception=50%41; a: waived=b} conduct{a: card=t4 \x1b\n\u00e9 ";

    (void)state;
    rewrite_with("", "");
    court.verdict.job.tags = tags;

    const char *comment = written(written("ticket 7", false), false);
    assert_string_equal(comment, "ticket 7 conduct{tags: kept=exception=50%2541%3B a: waived=b%7D "
                                 "conduct%7Ba: card=t4 %1B%0A%C3%A9%20}");
    assert_string_equal(annotation_tags(comment, &court.arena), tags);
    assert_null(annotation_value(comment, "waived").start);
    assert_null(annotation_value(comment, "card").start);
    assert_false(annotation_exists(comment));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        court_test(changes_are_noted_and_what_others_wrote_is_kept),
        court_test(with_nothing_to_note_the_comment_stays),
        court_test(a_users_text_cannot_pass_for_a_note),
        court_test(kept_tags_come_back_whole_and_pass_for_no_other_note),
        court_test(steering_and_waivers_can_be_read_and_replaced),
        court_test(limits_and_single_notes_change_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

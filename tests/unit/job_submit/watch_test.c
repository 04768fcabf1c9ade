/* The watch hook, and what a running job's owner is told when. */
#include "job_submit/engine/admin_comment.h"
#include "job_submit/engine/message.h"
#include "job_submit/engine/watch_notes.h"
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

#define START 1767225600

static struct watch_notes notes;

static void start(const char *settings)
{
    fixture_load_shipped(settings);
    assert_string_equal(fixture.problems, "");
    notes = (struct watch_notes){.started = START, .running_since = START};
}

/* Gives what the owner reads, that many minutes into the run. */
static const char *watch(int64_t minute, int64_t idle, const char *fields)
{
    const struct card_sample card = {"n", "gpu", 0, 0, 500, 81920, idle, NULL};
    struct text message = {0};

    fixture.input.event = EVENT_WATCH;
    fixture.input.stage = STAGE_STARTED;
    fixture.input.samples = &card;
    fixture_judge(
        fixture_job(arena_printf(&fixture.arena, "id=7 tres_per_job=gres:gpu:1 %s", fields)));
    notes.now = notes.sampled = START + minute * MINUTE;
    notes.cancellation = NULL;
    watch_notes_settle(&notes, fixture.rulebook, &fixture.verdict);
    notes.admin_comment = arena_string(&fixture.arena, notes.admin_comment);
    message_for_verdict(&fixture.verdict, NULL, &message);
    return slice_of(arena_adopt(&fixture.arena, &message)).start;
}

static void an_owner_is_warned_once_in_each_run(void **state)
{
    (void)state;
    start("");
    notes.admin_comment = "the site's own";
    assert_string_equal(watch(29, 29, ""), "");
    assert_contains(watch(30, 30, ""), "[idle-gpu] Warning: This job has done nothing");
    assert_string_equal(notes.admin_comment,
                        "the site's own conduct{while running: warned.idle-gpu=1767227400}");
    assert_false(admin_comment_exists(notes.admin_comment));
    assert_string_equal(watch(35, 35, ""), "");
    assert_string_equal(watch(40, UNSET, ""), "");
    assert_string_equal(watch(9000, 8000, ""), "");
    assert_null(notes.cancellation);

    notes.started = notes.running_since = START + 10000 * MINUTE;
    assert_contains(watch(10030, 30, ""), "Warning:");
}

static void a_cancellation_follows_a_whole_notice_however_long_the_job_was_idle(void **state)
{
    (void)state;
    start("[idle-gpu]\ncancel_after = 2h");
    assert_contains(watch(600, 600, ""), "cancelled in 01:30:00");
    assert_string_equal(watch(689, 689, ""), "");
    assert_null(fixture.verdict.findings);
    assert_null(notes.cancellation);
    assert_contains(watch(690, 690, ""), "It is cancelled");
    assert_non_null(notes.cancellation);
}

static void a_warning_from_before_cancelling_was_switched_on_is_no_notice(void **state)
{
    (void)state;
    start("");
    assert_contains(watch(30, 30, ""), "Warning:");
    fixture_load_shipped("[idle-gpu]\ncancel_after = 1h");
    assert_contains(watch(500, 500, ""), "cancelled in 00:30:00");
    assert_null(notes.cancellation);
}

static void work_or_an_unknown_card_or_a_suspension_withdraws_the_notice(void **state)
{
    (void)state;
    start("[idle-gpu]\ncancel_after = 1h");
    assert_contains(watch(30, 30, ""), "Unless that changes");
    assert_string_equal(watch(40, UNSET, ""), "");
    assert_contains(watch(70, 30, ""), "Unless that changes");
    notes.running_since = START + 80 * MINUTE;
    assert_contains(watch(110, 30, ""), "Unless that changes");
    assert_null(notes.cancellation);
}

static void work_that_the_controller_missed_withdraws_it_too(void **state)
{
    (void)state;
    start("[idle-gpu]\ncancel_after = 2h");
    assert_contains(watch(30, 30, ""), "Unless that changes");
    assert_contains(watch(130, 35, ""), "Unless that changes");
    assert_null(notes.cancellation);
    assert_contains(watch(220, 125, ""), "It is cancelled");
}

static void new_settings_may_lengthen_a_notice_but_not_shorten_it(void **state)
{
    (void)state;
    start("[idle-gpu]\ncancel_after = 1h");
    watch(30, 30, "");
    fixture_load_shipped("[idle-gpu]\ncancel_after = 10m");
    assert_string_equal(watch(59, 59, ""), "");
    fixture_load_shipped("[idle-gpu]\ncancel_after = 3h");
    assert_string_equal(watch(179, 179, ""), "");
    assert_contains(watch(180, 180, ""), "It is cancelled");
}

static void an_exception_given_after_the_notice_saves_the_job_and_is_noted(void **state)
{
    (void)state;
    start("[idle-gpu]\ncancel_after = 1h");
    notes.admin_comment = "conduct{exception: waived=gpu-limit}";
    assert_contains(watch(30, 30, ""), "scontrol update JobId=7 Comment=\"exception=<reason>\"");
    for (int minute = 60; minute < 62; minute++) {
        assert_string_equal(watch(minute, minute, "comment=exception=demo"), "");
        assert_true(
            slice_is(admin_comment_value(notes.admin_comment, "waived"), "gpu-limit,idle-gpu"));
    }
    assert_contains(watch(62, 62, ""), "Unless that changes");
}

static void a_job_from_before_the_rules_can_take_the_exception_and_stays_uncounted(void **state)
{
    const char *job = "id=7 tres_per_job=gres:gpu:6";

    (void)state;
    start("[idle-gpu]\ncancel_after = 1h");
    assert_false(fixture_edit(job, "comment=exception=demo")); /* while it waits */
    fixture.input.stage = STAGE_STARTED;
    assert_true(fixture_edit(job, "comment=exception=demo"));
    assert_false(fixture_edit(job, "comment=exception=demo tres_per_job=gres:gpu:7"));
    watch(30, 30, "comment=exception=demo");
    assert_string_equal(notes.admin_comment, "conduct{exception: waived=idle-gpu}");
    assert_false(admin_comment_exists(notes.admin_comment));
}

static void a_warned_job_that_no_rule_counts_stays_known_to_the_queue(void **state)
{
    struct text text = {0};

    (void)state;
    start("");
    notes.admin_comment = "conduct{queue: counted=no}";
    assert_contains(watch(30, 30, ""), "Warning:");
    admin_comment_write_limits(notes.admin_comment, &fixture.verdict, &text);
    assert_true(admin_comment_exists(arena_adopt(&fixture.arena, &text)));
}

static void mild_modes_cancel_nothing_and_an_audit_leaves_no_trace(void **state)
{
    static const char *const AUDITS[] = {"mode = audit\n[idle-gpu]", "[idle-gpu]\nmode = audit"};
    static const char *const WARNINGS[] = {"mode = warn\n[idle-gpu]", "[idle-gpu]\nmode = warn"};

    (void)state;
    for (size_t i = 0; i < 2; i++) {
        start(arena_printf(&fixture.arena, "%s\ncancel_after = 1h", AUDITS[i]));
        assert_string_equal(watch(30, 30, ""), "");
        assert_non_null(fixture_finding(OUTCOME_AUDITED));
        assert_null(notes.admin_comment);

        start(arena_printf(&fixture.arena, "%s\ncancel_after = 1h", WARNINGS[i]));
        assert_null(strstr(watch(30, 30, ""), "cancel"));
        assert_non_null(fixture_finding(OUTCOME_WARNED));
        assert_string_equal(watch(900, 900, ""), "");
    }
}

static void a_watch_that_fails_has_said_nothing(void **state)
{
    (void)state;
    fixture_policy("a", "return { watch = function(job, ctx) ctx.reject('no') job.nice = 1 end }");
    fixture_policy("b", "return { check = error, watch = function(_, ctx) "
                        "ctx.warn(ctx.event .. ctx.samples[1].size) end }");
    fixture_policy("c", "return { check = error, rewrite = error }");
    fixture_load("[a]\non_error = reject");
    notes = (struct watch_notes){.started = START, .running_since = START};
    assert_string_equal(watch(1, 1, ""), "[b] Warning: watch81920");
    assert_contains(fixture_finding(OUTCOME_FAILED), "a watch cannot change the job");
    assert_false(verdict_has(&fixture.verdict, "c", OUTCOME_FAILED));
    assert_null(strstr(notes.admin_comment, "notice"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(an_owner_is_warned_once_in_each_run),
        fixture_test(a_cancellation_follows_a_whole_notice_however_long_the_job_was_idle),
        fixture_test(a_warning_from_before_cancelling_was_switched_on_is_no_notice),
        fixture_test(work_or_an_unknown_card_or_a_suspension_withdraws_the_notice),
        fixture_test(work_that_the_controller_missed_withdraws_it_too),
        fixture_test(new_settings_may_lengthen_a_notice_but_not_shorten_it),
        fixture_test(an_exception_given_after_the_notice_saves_the_job_and_is_noted),
        fixture_test(a_job_from_before_the_rules_can_take_the_exception_and_stays_uncounted),
        fixture_test(a_warned_job_that_no_rule_counts_stays_known_to_the_queue),
        fixture_test(mild_modes_cancel_nothing_and_an_audit_leaves_no_trace),
        fixture_test(a_watch_that_fails_has_said_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

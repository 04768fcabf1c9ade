#include "nodecheck/base/fixed_string.h"
#include "nodecheck/state/drain_policy.h"
#include "nodecheck/state/hold.h"
#include "nodecheck/state/node_state_json.h"
#include "tests/unit/support/testing.h"

static struct node_state saved;
static struct node_state loaded;
static struct node_findings findings;
static const struct node_config CONFIG = {.clean_runs = 1, .reboot = true};

static int start_afresh(void **state)
{
    (void)state;
    memset(&saved, 0, sizeof saved);
    memset(&loaded, 0, sizeof loaded);
    findings.count = 0;
    node_state_note_boot(&saved, "a-boot");
    return 0;
}

static void a_state_comes_back_as_it_was_saved(void **state)
{
    const struct task task = {.tid = 7, .started_ms = 8, .progress = 9, .dying = true};
    struct text json = {0};

    (void)state;
    saved.cursor = (struct klog_cursor){1, 2, string_hash("a", 1)};
    saved.kill_failure.history = (struct drain_times){2, {{3}, {4}}};
    FIXED_PRINTF(saved.kill_failure.process.name, "\"a\"\n\\");
    hold_add(&saved, CHECK_KERNEL_LOG, "Xid 79", "why");
    while (task_histories_add(&saved.blocked, &task, 10))
        saved.reported.count++;
    node_state_to_json(&saved, &json);
    assert_int_equal(node_state_from_json(text_string(&json), &loaded, NULL), 0);
    assert_memory_equal(&saved, &loaded, offsetof(struct node_state, blocked));
    assert_int_equal(loaded.blocked.count, TASK_LIST_MAX);
    assert_int_equal(loaded.reported.count, TASK_LIST_MAX);
    assert_int_equal(task_histories_find(&loaded.blocked, &task)->since_ms, 10);
    text_free(&json);
}

static void a_damaged_state_gives_nothing_at_all(void **state)
{
    static const char *const damaged[] = {
        "",
        "[]",
        "{\"version\":1,\"node\":\"a\"",
        "{\"version\":2,\"node\":\"a\"}",
        "{\"version\":1,\"node\":\"a\",\"clean_runs\":-1}",
        "{\"version\":1,\"node\":\"a\",\"clean_runs\":9223372036854775807}",
        "{\"version\":1,\"node\":\"a\",\"holds\":[null]}",
        "{\"version\":1,\"node\":\"a\",\"cursor\":[]}",
        ("{\"version\":1,\"node\":\"a\",\"incident\":{\"history\":"
         "[{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}]}}"),
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        assert_int_equal(node_state_from_json(damaged[i], &loaded, NULL), -1);
        assert_string_equal(loaded.node, "");
    }
}

static enum drain_owner standing_with(const char *reason)
{
    const struct node_record node = {.drained = true, .reason = reason_from_slurm(reason)};

    return drain_policy_owner(&node, &saved, &CONFIG);
}

static void only_our_own_words_and_slurms_make_a_drain_ours(void **state)
{
    (void)state;
    assert_int_equal(standing_with(NULL), OWNER_OTHER);
    assert_int_equal(standing_with("see nodecheck: a"), OWNER_OTHER);
    assert_int_equal(standing_with("nodecheck: b"), OWNER_US);
    assert_int_equal(standing_with("Kill task failed (JobId=1 StepId=0)"), OWNER_US);
    assert_int_equal(standing_with("Kill task failed (JobId=1) (mine)"), OWNER_OTHER);
    saved.reason = (struct reason){"nodecheck: a"};
    saved.asked = (struct reason){"nodecheck: a; c"};
    assert_int_equal(standing_with("nodecheck: a"), OWNER_US);
    assert_int_equal(standing_with("nodecheck: a; c"), OWNER_US);
    assert_int_equal(standing_with("nodecheck: b"), OWNER_OTHER);
}

static void what_slurm_appends_leaves_a_drain_ours_and_what_an_admin_appends_does_not(void **state)
{
    (void)state;
    saved.reason = (struct reason){"nodecheck: a"};
    assert_int_equal(standing_with("nodecheck: a : reboot issued"), OWNER_US);
    assert_int_equal(standing_with("nodecheck: a : Not responding"), OWNER_US);
    assert_int_equal(standing_with("nodecheck: a : reboot issued : reboot timed out"), OWNER_US);
    assert_int_equal(standing_with("Kill task failed : Not responding"), OWNER_US);
    assert_int_equal(standing_with("nodecheck: a : leave it"), OWNER_OTHER);
    assert_int_equal(standing_with("nodecheck: a : reboot it on Monday"), OWNER_OTHER);
    assert_int_equal(standing_with("nodecheck: a : reboot issued : leave it"), OWNER_OTHER);
}

static void nothing_is_done_to_a_node_that_is_unread_foreign_or_restarting(void **state)
{
    const struct node_record restarting = {.drained = true, .restarting = true};
    const struct node_record drained = {.drained = true};

    (void)state;
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        findings_add(&findings, "gpu", verdict, "a", "b");
        assert_int_equal(drain_policy_action(OWNER_UNKNOWN, &drained, &findings, &CONFIG, &saved),
                         0);
        assert_int_equal(drain_policy_action(OWNER_OTHER, &drained, &findings, &CONFIG, &saved), 0);
        assert_int_equal(drain_policy_action(OWNER_US, &restarting, &findings, &CONFIG, &saved), 0);
    }
}

static void a_hold_is_recovered_from_the_reason_in_its_own_boot_only(void **state)
{
    (void)state;
    hold_add(&saved, CHECK_KERNEL_LOG, "Xid 79", "why");
    findings_add(&findings, "gpu", VERDICT_DRAIN, "GPUs missing", "b");
    holds_report(&saved, CHECK_KERNEL_LOG, MODE_ENFORCE, &findings);

    const struct reason reason = reason_from_findings(&findings);

    node_state_note_boot(&loaded, "another-boot");
    holds_recover(&loaded, &reason);
    assert_int_equal(loaded.holds.count, 0);
    node_state_note_boot(&loaded, "a-boot");
    holds_recover(&loaded, &reason);
    assert_int_equal(loaded.holds.count, 1);
    assert_string_equal(loaded.holds.items[0].cause, saved.holds.items[0].cause);
}

/* Eight GPUs that fail together have more causes than a reason can name. */
static void an_undrain_acknowledges_the_holds_that_did_not_fit_the_reason(void **state)
{
    char cause[CAUSE_MAX];

    (void)state;
    for (int i = 0; i < HOLDS_MAX; i++) {
        FIXED_PRINTF(cause, "Xid 79 on GPU 0000:%02x:00", i);
        hold_add(&saved, CHECK_KERNEL_LOG, cause, "why");
    }
    holds_report(&saved, CHECK_KERNEL_LOG, MODE_ENFORCE, &findings);

    const struct reason reason = reason_from_findings(&findings);

    assert_false(reason_names(&reason, saved.holds.items[HOLDS_MAX - 1].cause));
    node_state_note_drained(&saved, &reason);
    node_state_note_in_service(&saved);
    assert_int_equal(saved.holds.count, 0);
}

static void gpus_are_counted_in_every_form_of_gres(void **state)
{
    (void)state;
    assert_int_equal(controller_count_gpus(""), 0);
    assert_int_equal(controller_count_gpus("gpu"), 1);
    assert_int_equal(controller_count_gpus("gpu:2080ti"), 1);
    assert_int_equal(controller_count_gpus("gpu:a100:4(S:0,1),shard:8(S:0),gpu:1g.5gb:7"), 11);
    assert_int_equal(controller_count_gpus("gpumem:80,mps:100,gpu:no_consume:2"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_state_comes_back_as_it_was_saved, start_afresh),
        cmocka_unit_test_setup(a_damaged_state_gives_nothing_at_all, start_afresh),
        cmocka_unit_test_setup(only_our_own_words_and_slurms_make_a_drain_ours, start_afresh),
        cmocka_unit_test_setup(
            what_slurm_appends_leaves_a_drain_ours_and_what_an_admin_appends_does_not,
            start_afresh),
        cmocka_unit_test_setup(nothing_is_done_to_a_node_that_is_unread_foreign_or_restarting,
                               start_afresh),
        cmocka_unit_test_setup(a_hold_is_recovered_from_the_reason_in_its_own_boot_only,
                               start_afresh),
        cmocka_unit_test_setup(an_undrain_acknowledges_the_holds_that_did_not_fit_the_reason,
                               start_afresh),
        cmocka_unit_test(gpus_are_counted_in_every_form_of_gres),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Decisions on their way from the engine into a line, back, and through the engine again. */
#include "conduct/replay/replay_request.h"

#include <stdio.h>
#include <stdlib.h>

#include "joblog/read/log_entry.h"
#include "joblog/snapshot.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define NOON_ON_1_MARCH_2025 1740830400

#define CHECK(body) "check = function(job, ctx) " body " end,"
#define REWRITE(body) "rewrite = function(job, ctx) " body " end,"
#define REFUSE_IF(condition) "if " condition " then ctx.reject('No.', 'none') end"
#define NOTHING CHECK("")

static struct cluster *cluster;

/* The rule "a", then the rule "b", which wants a time limit. */
static struct rulebook *rules(const char *hooks, const char *settings)
{
    struct problem_list problems = {0};
    char source[1024];

    (void)snprintf(source, sizeof(source), "return { summary = 'A', %s }", hooks);
    scratch_write("conduct.d/a.lua", source);
    scratch_write("conduct.d/b.lua",
                  "return { summary = 'B', " CHECK(REFUSE_IF("not job.time_limit")) "}");
    struct rulebook *rulebook =
        rulebook_load(scratch_write("conduct.conf", settings), NULL, NULL, &problems);
    assert_string_equal(problems.count ? problems.items[0].text : "", "");
    return rulebook;
}

static struct request batch_job(void)
{
    static const char *const env[] = {"PROJECT=x", "THREADS=8"};
    struct request job = request_blank();

    job.user = job.group = job.groups = "ana";
    job.name = "train";
    job.partitions = "lab";
    job.batch = 1;
    job.time_limit = 60;
    job.tres_per_node = "gres:gpu:1";
    job.script = "#!/bin/sh\njupyter lab\n";
    job.command_line = "sbatch train.sh";
    job.env = env;
    job.env_count = COUNT_OF(env);
    return job;
}

static bool nothing_is_free(void *data, const struct request *job, int64_t gpus)
{
    return !data && !job && !gpus;
}

static void log_decision(struct rulebook *rulebook, const struct request *job,
                         const struct request *before, struct text *line)
{
    static _Alignas(int64_t) char memory[64 * KIB];
    const struct eval_input input = {.event = before ? EVENT_UPDATE : EVENT_SUBMIT,
                                     .stage = before ? STAGE_EDIT : STAGE_SUBMIT,
                                     .job = job,
                                     .before = before,
                                     .cluster = cluster,
                                     .live.within_quota = nothing_is_free,
                                     .now = NOON_ON_1_MARCH_2025};
    struct spool spool = {memory, memory + sizeof(memory)};
    struct verdict verdict;
    struct decision decision;

    assert_int_equal(evaluate(rulebook, &input, &verdict), 0);
    assert_false(verdict_has(&verdict, NULL, OUTCOME_FAILED));
    assert_true(decision_copy(&decision, &input, &verdict, &spool));
    verdict_free(&verdict);
    rulebook_destroy(rulebook);
    decision_write(&decision, line);
}

/* "refused; a: - > refused; a lacks script, may differ" */
static void describe(const struct replay_result *replayed, struct text *text)
{
    text_add(text, replayed->accepted ? "accepted" : "refused");
    for (const struct difference *each = replayed->differences; each; each = each->next)
        text_printf(text, "; %s%s%s: %s > %s", each->rule, each->field ? " " : "",
                    each->field ? each->field : "", each->logged ? each->logged : "-",
                    each->now ? each->now : "-");
    for (const struct uncertainty *uncertainty = replayed->uncertainties; uncertainty;
         uncertainty = uncertainty->next)
        for (size_t missing_input = 0; missing_input < MISSING_INPUT_COUNT; missing_input++)
            if (uncertainty->missing_inputs[missing_input])
                text_printf(text, "; %s lacks %s%s", uncertainty->rule,
                            missing_input_names[missing_input],
                            uncertainty->hides_difference ? ", may differ" : "");
}

static void assert_replay(struct text *line, struct rulebook *candidate, const char *expected)
{
    struct entry_parser parser = {.depth = READ_ALL};
    const struct log_entry entry = entry_parse(&parser, line->data, line->length - 1);
    struct replay_result replayed;
    struct text found = {0};

    assert_int_equal(entry.type, ENTRY_DECISION);
    assert_int_equal(replay_run(&replayed, candidate, cluster, &entry.decision), 0);
    describe(&replayed, &found);
    assert_string_equal(found.data, expected);
    replay_free(&replayed);
    entry_parser_free(&parser);
    rulebook_destroy(candidate);
    text_free(&found);
    text_free(line);
}

/* A NULL candidate is the same policy again. */
static void replay(struct request job, const char *then, const char *now, const char *expected)
{
    struct text line = {0};

    log_decision(rules(then, ""), &job, NULL, &line);
    assert_replay(&line, rules(now ? now : then, ""), expected);
}

static void real_differences_are_found(void **state)
{
    (void)state;
    const char *strict = CHECK(REFUSE_IF("job.gpus > 0"));

    replay(batch_job(), strict, NULL, "refused");
    replay(batch_job(), NOTHING, strict, "refused; a: - > refused");
    replay(batch_job(), strict, NOTHING, "accepted; a: refused > -");
    replay(batch_job(), strict, CHECK("ctx.warn('Hm.')"), "accepted; a: refused > warned");
    replay(batch_job(), NOTHING, CHECK("error('oops')"), "accepted; a: - > failed");
    replay(batch_job(), REWRITE("job.nice = 5"), REWRITE("job.nice = 6; job.env.X = 'y'"),
           "accepted; a nice: 5 > 6; a env.X: - > set");
}

static void the_choice_of_a_card_is_no_difference(void **state)
{
    (void)state;
    replay(batch_job(), REWRITE("if ctx.can_start() then ctx.use_card(ctx.cards[1]) end"), NULL,
           "accepted; a lacks live");
    replay(batch_job(),
           REWRITE("if ctx.can_start(ctx.cards[2]) then ctx.use_card(ctx.cards[2]) end")
               CHECK(REFUSE_IF("job.least_gpu_mem < 20000")),
           NULL, "refused; a lacks live");
}

static void a_rule_that_reads_what_the_log_lacks_keeps_its_outcome(void **state)
{
    (void)state;
    struct request shell = batch_job();

    shell.batch = 0;
    shell.script = NULL;
    shell.command_line = "srun bash";
    replay(batch_job(), CHECK(REFUSE_IF("#ctx.commands('jupyter') > 0")), NULL,
           "refused; a lacks script, may differ");
    replay(batch_job(), CHECK(REFUSE_IF("not job.script:find('jupyter')")), NULL,
           "accepted; a lacks script, may differ");
    replay(batch_job(), CHECK(REFUSE_IF("not job.env.PROJECT")), NULL,
           "accepted; a lacks env, may differ");
    replay(batch_job(), REWRITE(REFUSE_IF("not job.env.PROJECT")) NOTHING, NULL,
           "accepted; a lacks env, may differ");
    replay(batch_job(), CHECK(REFUSE_IF("job.command_line == nil")), NULL,
           "accepted; a lacks command_line, may differ");
    replay(shell, CHECK(REFUSE_IF("job.command == 'bash'")), NULL,
           "refused; a lacks command_line, may differ");
    replay(batch_job(), CHECK(REFUSE_IF("ctx.can_start()")), NULL,
           "accepted; a lacks live, may differ");
    replay(shell, NOTHING, CHECK(REFUSE_IF("not job.script")), "refused; a: - > refused");
}

static void a_doubtful_rewrite_puts_no_blame_on_other_rules(void **state)
{
    (void)state;
    struct request job = batch_job();

    job.time_limit = UNSET;
    replay(job, REWRITE("if job.script then job.time_limit = 5 end"), NULL,
           "accepted; a lacks script, may differ");
}

static void filling_in_variables_leaves_the_rest_of_a_rule_beyond_uncertainty(void **state)
{
    (void)state;
#define FILL "job.env.THREADS = job.env.THREADS or 1"
    replay(batch_job(), REWRITE("job.nice = 1;" FILL) NOTHING,
           REWRITE("job.nice = 2;" FILL) CHECK("ctx.warn('Hm.')"),
           "accepted; a: - > warned; a nice: 1 > 2; a lacks env");
}

static void grants_lapse_by_the_time_of_the_record(void **state)
{
    (void)state;
    const struct request job = batch_job();
    const char *strict = CHECK(REFUSE_IF("true"));
    struct text line = {0};

    log_decision(rules(NOTHING, ""), &job, NULL, &line);
    assert_replay(&line, rules(strict, "[grant g]\nuser = ana\nuntil = 2025-03-05\nexempt = a\n"),
                  "accepted");
    log_decision(rules(NOTHING, ""), &job, NULL, &line);
    assert_replay(&line, rules(strict, "[grant g]\nuser = ana\nuntil = 2025-02-25\nexempt = a\n"),
                  "refused; a: - > refused");
}

static void an_edit_is_weighed_against_the_job_before_it(void **state)
{
    (void)state;
    const struct request before = batch_job();
    struct request job = before;
    struct text line = {0};

    job.name = "renamed";
    log_decision(rules(NOTHING, ""), &job, &before, &line);
    assert_replay(&line, rules(CHECK(REFUSE_IF("job.gpus > 0")), ""), "accepted; a: - > tolerated");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(real_differences_are_found),
        scratch_test(the_choice_of_a_card_is_no_difference),
        scratch_test(a_rule_that_reads_what_the_log_lacks_keeps_its_outcome),
        scratch_test(a_doubtful_rewrite_puts_no_blame_on_other_rules),
        scratch_test(filling_in_variables_leaves_the_rest_of_a_rule_beyond_uncertainty),
        scratch_test(grants_lapse_by_the_time_of_the_record),
        scratch_test(an_edit_is_weighed_against_the_job_before_it),
    };

    cluster = snapshot_parse("{\"version\":1, \"partitions\":[{\"name\":\"lab\"}], \"nodes\":"
                             "[{\"names\":\"n\", \"cpus\":8, \"gres\":\"gpu:t4:2,gpu:a40:1\"}]}",
                             (struct gpu_sizes){0}, NULL);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    cluster_destroy(cluster);
    return failures;
}

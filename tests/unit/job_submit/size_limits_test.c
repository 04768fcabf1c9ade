/* No request makes a shipped rule fail, and one that is too large is refused. */
#include "tests/unit/support/fixture.h"

/* Of processor time. It is there to catch work that grows out of all proportion, not to time it. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define BUDGET "time_budget = 5s\n"
#else
#define BUDGET "time_budget = 250ms\n"
#endif

#define SETTINGS                                                                                   \
    BUDGET "[benchmark]\ncpu_partitions = debug whole lab\ngpu_partitions = debug whole lab"

enum {
    NODES = 5000,
    KINDS = 100
};

/* Between them they reach the dear parts of every rule. */
static const char *const JOBS[] = {
    "tres_per_node=gres:gpu:1 time_limit=1000 comment=gpumem=5G array=0-9",
    "tres_per_node=gres:gpu:2 tasks=64 exclusive=1 time_limit=1000",
    "tres_per_job=gres:gpu:1 comment=purpose=benchmark",
};

static void judge_soundly(struct request job)
{
    fixture_judge(job);
    if (fixture_finding(OUTCOME_FAILED))
        fail_msg("a rule failed: %s", fixture_finding(OUTCOME_FAILED));
    assert_lacks(fixture.message, "too large");
    assert_lacks(fixture.message, "\x1b");
    assert_lacks(fixture.message, "\xff");
}

static void judge_each_with(const char *fields)
{
    for (size_t i = 0; i < COUNT_OF(JOBS); i++)
        judge_soundly(fixture_job(arena_printf(&fixture.arena, "%s %s", JOBS[i], fields)));
}

static const char *filled(const char *head, const char *piece, int64_t bytes, const char *tail)
{
    return fixture_repeat(head, piece,
                          ((size_t)bytes - strlen(head) - strlen(tail)) / strlen(piece), tail);
}

static void no_script_is_too_much(void **state)
{
    (void)state;
    const char *const pieces[] = {
        "a;",
        "\n",
        "$(",
        "'",
        "<<a\n",
        "\\\n",
        "jupyterx/",
        "server ",
        "CUDA_VISIBLE_DEVICES",
        "cat <<jupyter;",
        fixture_repeat("env ", "a/a/a/a/a/a/a/a/a/a/a ", 45, "jupyter\n"),
        fixture_repeat("env ", "CUDA_VISIBLE_DEVICES=0,", 43, "x\n"),
        fixture_repeat("CUDA_VISIBLE_DEVICES=", "0", 970, "x\n"),
    };
    struct request job = fixture_job(JOBS[0]);

    fixture_load_shipped(SETTINGS);
    for (size_t i = 0; i < COUNT_OF(pieces); i++) {
        job.script = filled("#!/bin/sh\n", pieces[i], MIB, "\njupyter CUDA_VISIBLE_DEVICES\n");
        judge_soundly(job);
    }
    job.script = filled("jupyter lab\nCUDA_VISIBLE_DEVICES=0 x\n", "a b\n", 16 * MIB, "");
    judge_soundly(job);
    assert_contains(fixture.message, "[notebook-time]");
    assert_contains(fixture.message, "[gpu-index]");
}

static void no_command_line_is_too_much(void **state)
{
    (void)state;
    static const char *const PIECES[] = {"-v ", "--a=b ", "-- ",     " ",
                                         "x",   "\t",     "server;", "--pty"};
    struct request job = fixture_job(JOBS[0]);

    fixture_load_shipped(SETTINGS);
    job.batch = 0;
    job.script = NULL;
    for (size_t i = 0; i < COUNT_OF(PIECES); i++) {
        job.command_line = filled("srun ", PIECES[i], MIB, " bash");
        judge_soundly(job);
    }
}

static void fill_environment(struct request *job, const char *entry, size_t count)
{
    const char **env = arena_array(&fixture.arena, count, sizeof(*env));

    for (size_t i = 0; i < count; i++)
        env[i] = entry;
    job->env = env;
    job->env_count = count;
}

static void no_environment_is_too_much(void **state)
{
    (void)state;
    struct request job = fixture_job(JOBS[2]);

    fixture_load_shipped(SETTINGS);
    fill_environment(&job, "OMP_PROC_BINDS=1", 100000);
    judge_soundly(job);
    fill_environment(&job, filled("OMP_TARGET_OFFLOAD=", "x", 6 * MIB, ""), 1);
    judge_soundly(job);
    assert_contains(fixture_finding(OUTCOME_TOLD), "This benchmark gets");
}

static void any_text_stays_text(void **state)
{
    (void)state;
    static const char *const PIECES[] = {
        "%n%s debug \x1b[2J\xff\xc3{max}", ",", "(1,", "1,", "gpu:", "a|", "[", "exception=\x1b"};

    fixture_load_shipped(SETTINGS);
    for (size_t f = 0; f < request_field_count; f++) {
        const struct field *field = &request_fields[f];

        for (size_t i = 0; field_is_text(field) && field->most >= KIB && i < COUNT_OF(PIECES);
             i++) {
            struct request job = fixture_job(JOBS[(f + i) % COUNT_OF(JOBS)]);

            field_set_text(field, &job, filled("", PIECES[i], KIB, ""));
            judge_soundly(job);
        }
    }
    assert_false(fixture_submit("tres_per_node=gres:gpu:1 name='debug %n \x1b[2J\xff {max}'"));
    assert_contains(fixture.message, "debug %n \\x1b[2J\\xff {max}");
}

static void no_count_overflows(void **state)
{
    (void)state;
    static const char *const COUNTS[] = {
        "tres_per_node=gres:gpu:18446744073709551617",
        "tres_per_task=gres:gpu:9p tasks=4294967293",
        "tres_per_socket=gres:gpu:4294967296 sockets_per_node=65533 min_nodes=4294967293",
        "tres_per_node=gres:gpu:1 min_nodes=3000000000 max_nodes=4294967293 partitions=unknown",
        "tasks_per_gpu=1 tasks=4294967293 cpus_per_task=65533 cpus=4294967293",
    };

    fixture_load_shipped(SETTINGS "\n[require-limits]\ndefault_time = 1h");
    for (size_t i = 0; i < COUNT_OF(COUNTS); i++) {
        judge_each_with(COUNTS[i]);
        fixture_submit(COUNTS[i]);
        if (!verdict_has(&fixture.verdict, "gpu-limit", OUTCOME_REFUSED))
            fail_msg("%s comes to %lld GPUs", COUNTS[i], (long long)fixture.verdict.gpus);
    }
    judge_each_with("time_limit=none time_min=4294967293");
    judge_each_with("array=0-99999999999999999999 comment=gpumem=1M");
    judge_each_with("comment=gpumem=8000000T");
}

static void a_cluster_needs_no_default_partition(void **state)
{
    (void)state;
    fixture_load_shipped(SETTINGS);
    judge_each_with("partitions=none min_nodes=99");
}

static size_t busy_rooms(void *data, size_t k, struct node_free *rooms)
{
    const struct node_kind *kind = &fixture.cluster->kinds[k];
    const size_t count = kind->count < ROOMS_MOST ? kind->count : ROOMS_MOST;

    (void)data;
    for (size_t i = 0; i < count; i++)
        rooms[i] = (struct node_free){kind->members[i], 1 + (int64_t)i % 4, 8000, {1}, false};
    return count;
}

static void use_large_cluster(void)
{
    struct cluster_spec spec = lab_spec();
    struct node_spec *nodes = arena_array(&fixture.arena, NODES, sizeof(*nodes));

    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = spec.nodes[i % KINDS % spec.node_count];
        nodes[i].name = arena_printf(&fixture.arena, "node%04zu", i + 1);
        nodes[i].memory += (int64_t)(i % KINDS);
    }
    spec.nodes = nodes;
    spec.node_count = NODES;
    fixture_use_cluster(spec);
    fixture.input.live.rooms = busy_rooms;
}

static void no_list_of_nodes_is_too_much_on_a_large_cluster(void **state)
{
    (void)state;
    const char *features = filled("", "a|", KIB, "amd|intel");

    use_large_cluster();
    fixture_load_shipped(SETTINGS);
    judge_each_with("nodelist=node[0001-5000,0001-1000] exclude=node[0001-6000]");
    judge_each_with("nodelist=node[0001-2500] exclude=node[2501-5000]");
    judge_each_with(arena_printf(&fixture.arena, "exclude=%s",
                                 fixture_repeat("", "node[0001-0002],", 3000, "")));
    judge_each_with(arena_printf(&fixture.arena, "constraint=%s prefer=%s", features, features));
    judge_each_with("partitions=lab,idle min_nodes=1500");
    judge_each_with("partitions=lab,idle,debug,whole min_nodes=4000");
    judge_each_with("partitions=lab,idle tasks=9000");
}

static void assert_too_large(struct request job, const char *limit)
{
    assert_false(fixture_judge(job));
    assert_contains(fixture.message, "[conduct] This request is too large to be judged:");
    assert_contains(fixture_finding(OUTCOME_REFUSED), limit);
}

static void past_a_limit_the_refusal_names_it(void **state)
{
    (void)state;
    struct request job = lab_job();

    fixture_hooks("any", NULL, "error('it must not run')");
    fixture_load("");
    job.script = filled("", "x", 16 * MIB + 1, "");
    assert_too_large(job, "script > 16777216 bytes.");
    assert_null(fixture_finding(OUTCOME_FAILED));
    job = lab_job();
    fill_environment(&job, "A=1", 100001);
    assert_too_large(job, "environment > 100000 variables.");
    fill_environment(&job, filled("A=", "x", MIB, ""), 7);
    assert_too_large(job, "environment > 6291456 bytes.");
    assert_too_large(fixture_job("exclude=n[1-1007]"), "exclude > 1006 nodes.");
    assert_too_large(fixture_job("nodelist=n[1-9999999999]"), "nodelist > 1006 nodes.");
    assert_too_large(fixture_job("nodelist=a[1-999]b[1-999]"), "nodelist > 1006 nodes.");
    assert_true(fixture_submit("exclude=n[1-")); /* Slurm has a better word for it */
}

static void a_job_that_is_already_too_large_is_still_judged(void **state)
{
    (void)state;
    const char *job = "tres_per_node=gres:gpu:2 max_nodes=1 exclude=n[1-2000]";

    fixture_load_shipped("");
    assert_true(fixture_edit(job, "name=other"));
    assert_false(fixture_edit(job, "min_nodes=2 max_nodes=2"));
    assert_contains(fixture.message, "[gpu-limit]");
    assert_false(fixture_edit(job, "exclude=n[1-2001]"));
    assert_contains(fixture.message, "too large");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(no_script_is_too_much),
        fixture_test(no_command_line_is_too_much),
        fixture_test(no_environment_is_too_much),
        fixture_test(any_text_stays_text),
        fixture_test(no_count_overflows),
        fixture_test(a_cluster_needs_no_default_partition),
        fixture_test(no_list_of_nodes_is_too_much_on_a_large_cluster),
        fixture_test(past_a_limit_the_refusal_names_it),
        fixture_test(a_job_that_is_already_too_large_is_still_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Every field and function that a policy sees, rightly and wrongly used. */
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/lua_jumps.h"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long Lua sources span lines */

struct example {
    const char *fields, *lua, *wanted;
};

static const char SHOW[] =
    "local function show(value)"
    "  if type(value) ~= 'table' then return tostring(value) end"
    "  local items = {} for i, item in ipairs(value) do items[i] = show(item) end"
    "  return '[' .. table.concat(items, ' ') .. ']' end ";

/* Runs `lua` as a rewrite. Gives its error, or what it returns: "1 nil [a b]". */
static const char *run(const char *fields, const char *lua)
{
    fixture_policy(
        "a",
        arena_printf(
            &fixture.arena,
            "%s return { settings = { max = 2 }, rewrite = function(job, ctx)"
            "  local got = table.pack((function() %s end)())"
            "  for i = 1, got.n do got[i] = show(got[i]) end ctx.log(table.concat(got, ' ')) end }",
            SHOW, lua));
    fixture_load("");
    assert_string_equal(fixture.problems, "");
    fixture_submit(fields);
    return fixture_finding(fixture_finding(OUTCOME_FAILED) ? OUTCOME_FAILED : OUTCOME_LOGGED);
}

static void assert_examples(const struct example *examples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_string_equal(run(examples[i].fields, examples[i].lua), examples[i].wanted);
}

static void assert_errors(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        assert_contains(run("", cases[i][0]), cases[i][1]);
        assert_contains(fixture_finding(OUTCOME_FAILED), "a.lua:1: ");
    }
}

static void each_stored_field_reads_as_a_plain_value(void **state)
{
    (void)state;
    static const char *const SHOWN[] = {
        [FIELD_TEXT] = "1",    [FIELD_LIST] = "[1]", [FIELD_COUNT] = "1",
        [FIELD_MINUTES] = "1", [FIELD_MIB] = "1",    [FIELD_FLAG] = "true"};

    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];
        const char *read = arena_printf(&fixture.arena, "return job.%s", field->name);
        const char *got = run(arena_printf(&fixture.arena, "%s=1", field->name), read);

        if (field->flags & FIELD_INTERNAL) {
            assert_contains(got, "job has no field");
            continue;
        }
        assert_string_equal(got, SHOWN[field->type]);
        got = run(arena_printf(&fixture.arena, "%s=none", field->name), read);
        assert_string_equal(got, field->type == FIELD_LIST ? "[]" : "nil");
    }
}

static void each_stored_field_is_writable_or_says_that_it_is_not(void **state)
{
    (void)state;
    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];
        const char *word = strcmp(field->name, "mail_type") == 0 ? "END"
                           : strcmp(field->name, "sharing") == 0 ? "user"
                                                                 : "ondemand";
        const char *value = field->type == FIELD_FLAG ? "true"
                            : field_is_text(field)    ? arena_printf(&fixture.arena, "'%s'", word)
                                                      : "7";

        if (field->flags & FIELD_INTERNAL)
            continue;
        const char *got = run("", arena_printf(&fixture.arena, "job.%s = %s return job.%s",
                                               field->name, value, field->name));
        if (field->writable == STAGE_NEVER) {
            assert_contains(got, arena_printf(&fixture.arena, "job.%s is read-only", field->name));
            continue;
        }
        assert_contains(got, field_is_text(field) ? word : value);
        assert_string_equal(fixture.verdict.changes->field, field->name);
        assert_contains(run("", arena_printf(&fixture.arena, "job.%s = error", field->name)),
                        field->name);
        assert_non_null(fixture_finding(OUTCOME_FAILED));
    }
}

static void facts_are_worked_out_from_the_request(void **state)
{
    (void)state;
    static const struct example EXAMPLES[] = {
        {"", "return job.gpus, job.gpus_asked, job.gpu_type, job.gpu_mem, job.least_gpu_mem",
         "0 0 nil nil nil"},
        {"tres_per_job=gpu:1 exclusive=1", "return job.gpus, job.gpus_asked, job.whole_nodes",
         "4 1 true"},
        {"tres_per_job=gpu:1 gpus_elsewhere=2", "return job.gpus, job.gpus_asked", "3 1"},
        {"tres_per_job=gpu:4 tres_per_node=gpu:3 tres_per_socket=gpu:2 tres_per_task=gpu:1",
         "return job.gpus_per_job, job.gpus_per_node, job.gpus_per_socket, job.gpus_per_task",
         "4 3 2 1"},
        {"tres_per_node=gpu:titanrtx,gpu:2080ti", "return job.gpu_type, job.least_gpu_mem",
         "titanrtx,2080ti 11264"},
        {"tres_per_node=gres:shard:3,gpu:1", "return job.shares_gpu, job.gres.shard, job.gres.gpu",
         "true 3 nil"},
        {"qos=a,b", "return job.qos, job.qos_list", "a,b [a b]"},
        {"min_nodes=2 max_nodes=3", "return job.least_nodes, job.nodes", "2 3"},
        {"partitions=debug time_limit=all", "return job.max_time, job.time_limit", "30 inf"},
        {"array=1-4", "return job.array_tasks, job.interactive, job.command", "4 false nil"},
        {"batch=0 command_line='srun -n1 a b'", "return job.interactive, job.command", "true a b"},
        {"comment='purpose=debug gpumem=2G k=v exception=a b'",
         "return job.purpose, job.gpu_mem, job.exception, ctx.tag('k'), (ctx.tag('x'))",
         "debug 2048 a b v nil"},
        {"", "return ctx.event, ctx.now, ctx.waited_for, ctx.excused()",
         "submit 1900000000 nil false"},
    };
    assert_examples(EXAMPLES, COUNT_OF(EXAMPLES));
}

static void a_change_carries_with_it_what_hangs_on_it(void **state)
{
    (void)state;
    static const struct example EXAMPLES[] = {
        {"", "job.mem_per_cpu = 1.5 return job.mem_per_cpu, job.mem_per_node", "2 nil"},
        {"tasks=3", "job.cpus_per_task = 2 return job.cpus", "6"},
        {"",
         "local before = job.gpus job.partitions = { 'lab', 'whole' } "
         "return before, job.gpus, job.default_partition",
         "0 4 false"},
        {"",
         "job.name = nil job.time_limit = math.huge job.nice = -5 return job.name, job.time_limit, "
         "job.nice",
         "nil inf -5"},
        {"tres_per_node=gpu:2,fpga:1 mem_per_node=none mem_per_gpu=100 cpus_per_gpu=2",
         "job.gpus = 0 return job.gpus, job.mem_per_node, job.cpus_per_gpu, job.gres.fpga",
         "0 200 nil 1"},
        {"tres_per_node=gpu:1", "job.gpu_type = 'titanrtx' return job.gpu_type, job.least_gpu_mem",
         "titanrtx 24576"},
        {"tres_per_node=gpu:t4:1", "job.gpu_type = nil return job.gpu_type", "nil"},
        {"", "job.gpu_type = 't4' return job.gpu_type", "nil"},
        {"tres_per_node=gpu:a:1,gpu:b:1", "job.gpu_type = 't4' return job.gpu_type", "a,b"},
        {"tres_per_socket=gres/gpu:t4=1 tres_per_node=fpga:1",
         "job.gpus_per_node = 2 return job.gpus_per_node, job.gpu_type, job.gres.fpga", "2 t4 1"},
        {"", "job.gpu_quota = 5000 return job.gpu_quota", "nil"},
    };
    assert_examples(EXAMPLES, COUNT_OF(EXAMPLES));
}

static void a_change_that_comes_too_late_is_ignored(void **state)
{
    (void)state;
    const char *lua = "job.exclusive = true job.qos = 'q' job.role = 'r' job.env.A = 1 "
                      "return job.exclusive, job.qos, job.role, job.env.A";

    fixture.input.stage = STAGE_EDIT;
    assert_string_equal(run("", lua), "nil q r nil");
    fixture.input.stage = STAGE_STARTED;
    assert_string_equal(run("", lua), "nil nil r nil");
}

static void a_check_changes_nothing(void **state)
{
    (void)state;
    static const char *const CHECKS[] = {"job.nice = 1", "job.env.A = 1", "ctx.keep_to({})",
                                         "ctx.use_card(ctx.cards[1])"};

    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        fixture_hooks("a", NULL, CHECKS[i]);
        fixture_load("");
        fixture_submit("tres_per_job=gpu:1");
        assert_contains(fixture_finding(OUTCOME_FAILED), "a check cannot change the job");
    }
}

static void the_environment_can_be_read_changed_and_listed(void **state)
{
    (void)state;
    assert_string_equal(run("", "job.env.A = 1 job.env.PATH = nil local all = {} "
                                "for k, v in pairs(job.env) do all[#all + 1] = k .. '=' .. v end "
                                "table.sort(all) return all, job.env.A, job.env.PATH"),
                        "[A=1 HOME=/home/ana] 1 nil");
    run("", "job.env.HOME = job.env.HOME job.name = job.name");
    assert_null(fixture.verdict.changes);
}

static void the_cluster_can_be_read(void **state)
{
    (void)state;
    static const struct example EXAMPLES[] = {
        {"", "local c = ctx.cards return #c, c[1].type, c[1].memory", "3 2080ti 11264"},
        {"",
         "local k = ctx.kinds[4] return k.nodes, k.count, k.cpus, k.sockets, k.threads_per_core, "
         "k.memory, k.weight, k.hardware, k.features, k.partitions[1]",
         "big[1-2] 2 32 2 2 128000 40 4 [amd nvlink] lab"},
        {"",
         "local k = ctx.kinds return k[3].gpus, k[3].gpu_types.titanrtx, k[3].least_gpu_mem, "
         "k[1].least_gpu_mem",
         "4 2 11264 nil"},
        {"",
         "local p = ctx.partitions.lab return p.name, p.max_time, p.default_time, p.min_nodes, "
         "p.max_nodes, p.tier, p.gpus, p.default",
         "lab inf nil 0 inf 10 14 true"},
        {"", "local p = ctx.partitions return p.whole.exclusive, p.idle.preemptible, p.other",
         "true true nil"},
        {"tres_per_job=gpu:4",
         "return ctx.fits(), ctx.fits(ctx.cards[1]), ctx.fits({ ctx.kinds[2] }), "
         "ctx.can_start(), #ctx.candidates(), ctx.nodes_up(ctx.kinds)",
         "1 2 nil true 3 6"},
        {"exclusive=1 min_nodes=2", "return ctx.fits({ ctx.kinds[2], ctx.kinds[3] })", "2 6"},
        {"held=1", "return ctx.can_start()", "false"},
        {"tres_per_node=gpu:a100_80gb:1",
         "table.sort(ctx.kinds, function(a, b) return a.weight > b.weight end) "
         "return ctx.candidates()[1].nodes",
         "big[1-2]"},
    };
    assert_examples(EXAMPLES, COUNT_OF(EXAMPLES));
}

static void a_new_cluster_replaces_the_one_that_a_policy_saw(void **state)
{
    (void)state;
    struct cluster_spec spec = lab_spec();

    assert_string_equal(run("", "return #ctx.kinds"), "4");
    spec.node_count = 3;
    fixture_use_cluster(spec);
    fixture_submit("");
    assert_string_equal(fixture_finding(OUTCOME_LOGGED), "2");
}

static void a_job_can_be_steered(void **state)
{
    (void)state;
    run("exclude=big1", "ctx.keep_to({ ctx.kinds[1] }, true)");
    assert_string_equal(fixture.verdict.job.exclude, "big1,small1,mixed1,big2");
    run("", "ctx.keep_to({ ctx.kinds[1], ctx.kinds[4] })");
    assert_string_equal(fixture.verdict.job.avoided, "small1,mixed1");
    assert_string_equal(
        run("tres_per_job=gpu:1", "ctx.use_card(ctx.cards[2]) return job.least_gpu_mem"), "24576");
    assert_string_equal(fixture.verdict.job.card, "titanrtx");
}

static const struct other_job *other_jobs(void *data, const struct request *job,
                                          struct arena *arena)
{
    static const struct other_job WAITING = {.id = 8, .time_limit = UNSET};
    static const struct other_job RUNNING = {
        7,         "x",       "a,b",           "acc", "q", .running = true, .time_limit = 5,
        .cpus = 4, .gpus = 2, .next = &WAITING};

    (void)data;
    (void)job;
    (void)arena;
    return &RUNNING;
}

static const char *stored_script(void *data, struct arena *arena)
{
    (void)data;
    return arena_string(arena, "true # b\n\nb -x 'c d'; e");
}

static void other_jobs_and_a_stored_script_come_on_wanted(void **state)
{
    (void)state;
    assert_string_equal(run("script=none", "return ctx.jobs(), job.script, ctx.commands('a')"),
                        "[] nil []");
    fixture.input.live = (struct live){.jobs = other_jobs, .script = stored_script};
    assert_string_equal(
        run("",
            "local j, k = table.unpack(ctx.jobs()) return j.id, j.name, j.partitions, j.account, "
            "j.qos, j.running, j.time_limit, j.cpus, j.gpus, k.name, k.time_limit, k.interactive"),
        "7 x [a b] acc q true 5 4 2 nil nil false");
    assert_contains(run("", "return ctx.jobs()[1].state"), "another job has no field 'state'");
    assert_string_equal(
        run("script=none",
            "local c = ctx.commands('b', 'z') return #c, c[1].line, c[1].text, #c[1].words"),
        "1 3 b -x 'c d' 3");
}

static void values_go_into_sentences_as_text(void **state)
{
    (void)state;
    static const struct example EXAMPLES[] = {
        {"",
         "return ctx.text('{t:time} {m:size} {l} {b} {max}', { t = 90, m = 1536, l = { 'a', 1 }, b "
         "= false })",
         "01:30:00 1536M a, 1 false 2"},
        {"name={max}%n", "return ctx.text('{n}', { n = job.name }), ctx.text(job.name)",
         "{max}%n {max}%n"},
        {"", "return #ctx.text('{s}', { s = ('x'):rep(999) })", "203"},
        {"", "ctx.warn('{n:size} {n:time}', nil, { n = 1e300, degree = math.maxinteger }) return 1",
         "1"},
        {"", "ctx.log('{type}', ctx.cards[1])", "2080ti"},
        {"", "return ctx.text('{account}', { account = job.account })", "none"},
        {"", "return ctx.text('{max:time} {max:size}', {})", "00:02:00 2M"},
    };
    assert_examples(EXAMPLES, COUNT_OF(EXAMPLES));
}

static void the_helpers_search_lists(void **state)
{
    (void)state;
    assert_string_equal(
        run("", "return conduct.listed('a', { 'a' }), conduct.listed({ 'x', 'b' }, { 'a', 'b' }), "
                "conduct.listed(nil, { 'a' }), (conduct.listed({}, {})), "
                "conduct.filter({ 1, 2, 3 }, function(n) return n ~= 2 end)"),
        "a b nil nil [1 3]");
}

static void settings_take_the_type_of_their_defaults(void **state)
{
    (void)state;
    fixture_policy(
        "a", arena_printf(&fixture.arena, "%s %s", SHOW,
                          "return { settings = { b = true, i = -1, r = 0.5, s = 'x', l = { 'a' }, "
                          "t = conduct.duration('1h'), "
                          "m = conduct.size(), c = conduct.choice('p', 'q'), x = conduct.text() }, "
                          "check = function(_, ctx) local all = {} "
                          "for k, v in pairs(ctx.settings) do all[#all + 1] = k .. '=' .. show(v) "
                          "end table.sort(all) "
                          "ctx.log(table.concat(all, ' ') .. ctx.text(' {b} {t} {m}', {})) end }"));
    fixture_load("");
    fixture_submit("");
    assert_string_equal(fixture_finding(OUTCOME_LOGGED),
                        "b=true c=p i=-1 l=[a] r=0.5 s=x t=60 yes 01:00:00 none");
    fixture_load(
        "[a]\nb = no\ni = -7\nr = 2.25\ns = 12\nl = u, v w\nt = 61s\nm = 2G\nc = Q\nx = y");
    fixture_submit("");
    assert_string_equal(fixture_finding(OUTCOME_LOGGED),
                        "b=false c=q i=-7 l=[u v w] m=2048 r=2.25 s=12 t=2 x=y no 00:02:00 2G");
    fixture_load("[a]\nb = 2\ni = 1.5\nr = nan\nt = 0\nm = big\nc = z");
    for (int line = 4; line <= 9; line++)
        assert_contains(fixture.problems, arena_printf(&fixture.arena, "conduct.conf:%d: ", line));
}

static void an_unknown_field_is_an_error_that_names_it(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"return job.gpu", "job has no field 'gpu'"},
        {"job.tiem_limit = 1", "job has no field 'tiem_limit'"},
        {"return job[1]", "job has no field '1'"},
        {"ctx.refuse('x')", "ctx has no field 'refuse'"},
        {"return ctx.settings.min", "ctx.settings has no field 'min'"},
        {"return ctx.cards[1].size", "a card has no field 'size'"},
        {"return ctx.kinds[1].name", "a kind of node has no field 'name'"},
        {"return ctx.partitions.lab.time", "a partition has no field 'time'"},
        {"return conduct.list", "conduct has no field 'list'"},
        {"return job.partition", "job has no field 'partition'; did you mean 'partitions'?"},
        {"ctx.rejcet('x')", "did you mean 'reject'?"},
        {"return ctx.kind", "did you mean 'kinds'?"},
        {"return ctx.settings.mx", "did you mean 'max'?"},
        {"return ctx.kinds[1].least_gpu_memory", "did you mean 'least_gpu_mem'?"},
    };
    assert_errors(CASES, COUNT_OF(CASES));
}

static void a_wrong_value_is_an_error_that_says_what_is_right(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"job.time_limit = '1h'", "time_limit must be a number, not a string"},
        {"job.time_limit = 0", "job.time_limit must be from 1 to"},
        {"job.time_limit = 0/0", "time_limit is out of range"},
        {"job.time_limit = -math.huge", "job.time_limit must be from 1 to"},
        {"job.max_nodes = math.huge", "job.max_nodes must be from 1 to"},
        {"job.cpus_per_task = 65534", "must be from 1 to 65000"},
        {"job.requeue = 1", "job.requeue must be true or false"},
        {"job.name = ('x'):rep(1025)", "job.name takes up to 1024 bytes"},
        {"job.name = 'a\\0b'", "job.name takes up to 1024 bytes of text"},
        {"job.partitions = {}", "job.partitions cannot be empty"},
        {"job.partitions = { {} }", "partitions must be text, not a table"},
        {"job.cpu_governor = 'fast'", "must be one of conservative,"},
        {"job.gpus = 1", "job.gpus can only be set to 0"},
        {"job.gpus_per_node = 0", "job.gpus_per_node must be at least 1"},
        {"job.gpu_type = 't4,a100'", "job.gpu_type takes one type"},
        {"return 5 > conduct.duration('8h')", "put it in settings"},
        {"return conduct.size('4G') <= 5", "put it in settings"},
        {"job.nodes = 1", "job.nodes is read-only"},
        {"job.env['A=B'] = 1", "job.env cannot take that name"},
        {"job.env.A = ('x'):rep(1 << 17)", "so long a value"},
        {"job.env.A = true", "A must be text, not a boolean"},
        {"ctx.settings.max = 3", "ctx.settings is read-only"},
    };
    assert_errors(CASES, COUNT_OF(CASES));
}

static void a_wrong_argument_is_an_error_that_names_the_function(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"ctx.reject()", "#1 to 'reject'"},
        {"ctx.warn('a', {})", "#2 to 'warn'"},
        {"ctx.reject('a', 'b', 'c')", "#3 to 'reject'"},
        {"ctx.reject('a', nil, { code = 'x' })", "code must be policy,"},
        {"ctx.reject('a', nil, { degree = 'x' })", "degree must be a number"},
        {"ctx.tell('a', 'b')", "#2 to 'tell'"},
        {"ctx.log({})", "#1 to 'log'"},
        {"ctx.text('{a}', job)", "#2 to 'text'"},
        {"ctx.tag()", "#1 to 'tag'"},
        {"ctx.commands({})", "#1 to 'commands'"},
        {"ctx.commands(1, 2, 3, 4, 5, 6, 7, 8, 9)", "too many words"},
        {"ctx.fits(1)", "#1 to 'fits'"},
        {"ctx.fits(ctx.kinds[1])", "a list of kinds expected"},
        {"ctx.can_start(ctx.cards)", "its items must come from ctx.kinds"},
        {"ctx.nodes_up()", "#1 to 'nodes_up'"},
        {"ctx.keep_to({ 1 })", "its items must come from ctx.kinds"},
        {"ctx.use_card()", "one of ctx.cards expected"},
        {"ctx.use_card(ctx.cards[1])", "asks for GPUs of no type"},
        {"conduct.listed('a', 'b')", "#2 to 'listed'"},
        {"conduct.filter({})", "#2 to 'filter'"},
        {"conduct.choice()", "#1 to 'choice'"},
        {"conduct.size({})", "#1 to 'size'"},
    };
    assert_errors(CASES, COUNT_OF(CASES));
}

/* NOLINTEND(bugprone-suspicious-missing-comma) */

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(each_stored_field_reads_as_a_plain_value),
        fixture_test(each_stored_field_is_writable_or_says_that_it_is_not),
        fixture_test(facts_are_worked_out_from_the_request),
        fixture_test(a_change_carries_with_it_what_hangs_on_it),
        fixture_test(a_change_that_comes_too_late_is_ignored),
        fixture_test(a_check_changes_nothing),
        fixture_test(the_environment_can_be_read_changed_and_listed),
        fixture_test(the_cluster_can_be_read),
        fixture_test(a_new_cluster_replaces_the_one_that_a_policy_saw),
        fixture_test(a_job_can_be_steered),
        fixture_test(other_jobs_and_a_stored_script_come_on_wanted),
        fixture_test(values_go_into_sentences_as_text),
        fixture_test(the_helpers_search_lists),
        fixture_test(settings_take_the_type_of_their_defaults),
        fixture_test(an_unknown_field_is_an_error_that_names_it),
        fixture_test(a_wrong_value_is_an_error_that_says_what_is_right),
        fixture_test(a_wrong_argument_is_an_error_that_names_the_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/*
 * The call cache never changes a verdict. Two rulebooks, one without it, judge the same generated
 * jobs while the users, settings, grants, cluster and load change. SEED and ROUNDS try others.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "tests/unit/support/fixture.h"

#define SOME_DAY 1900000000 /* 2030-03-17 */
#define MOST_CHOICES 12
#define MOST_NODES 6

/* Each row gives a job one of its choices. The first is the commonest. */
static const char *const JOB_CHOICES[][MOST_CHOICES] = {
    {"tres_per_node=gres:gpu:1", "", "tres_per_node=gres:gpu:2", "tres_per_job=gres:gpu:3",
     "tres_per_job=gres:gpu:5", "tres_per_job=gres:gpu:a100_80gb:1", "tres_per_task=gres:gpu:1",
     "tres_per_node=gres:shard:2", "tres_per_socket=gres:gpu:1 sockets_per_node=2"},
    {"", "tasks=2 cpus=2", "tasks=40 cpus=40", "min_nodes=1 max_nodes=3", "exclusive=1"},
    {"", "partitions=idle", "partitions=debug", "partitions=whole", "partitions=lab,idle"},
    {"", "comment=gpumem=20G", "comment=gpumem=30G", "comment=gpumem=5G", "comment=benchmark",
     "comment=exception=x", "comment=exception=", "comment=purpose=debug", "comment=step=1",
     "comment=step=2", "comment=step="},
    {"", "user=bruno group=audio groups=audio", "user=carla", "account=physics"},
    {"", "name=debug", "name=other", "name=none", "qos=debug"},
    {"", "time_limit=900", "time_limit=none", "time_limit=all", "held=1", "array=1-8"},
    {"", "mem_per_node=none", "mem_per_node=all", "mem_per_node=100000"},
    {"", "constraint=intel", "nodelist=big1", "exclude=small1", "prefer=amd"},
    {"", "mail_type=END", "begin_time=1900100000", "admin_comment=site", "container=/image"},
    {"", "script='jupyter lab'", "script=CUDA_VISIBLE_DEVICES=0",
     "batch=0 script=none command_line='srun --pty bash' program=bash"},
};

/* Likewise for conduct.conf. The grants lapse within the days that the test goes through. */
static const char *const SETTING_CHOICES[][MOST_CHOICES] = {
    {"", "count_shared_gpus = no", "mode = audit", "mode = warn"},
    {"", "[gpu-limit]\nmax = 1", "[gpu-limit]\nmode = warn", "[gpu-limit]\nwaivable = no"},
    {"", "[small-gpu-first]\nstrict = yes", "[small-gpu-first]\nmode = audit"},
    {"", "[debug-no-gpu]\naction = strip", "[debug-no-gpu]\nmode = off"},
    {"", "[require-limits]\ndefault_time = 1h\ndefault_mem = 4G"},
    {"", "[notebook-time]\nexcept_partitions = lab", "[gpu-index]\nonly_partitions = idle,whole"},
    {"", "[benchmark]\npartitions = whole\ngpu_partitions = lab"},
    {"[grant a]\nuser = bruno\nuntil = 2030-03-19\ngpu-limit.max = 3",
     "[grant a]\nuser = bruno\nuntil = 2030-03-19\nnotebook-time.max_time = 1d", ""},
    {"[grant b]\nuser = carla\nuntil = 2030-03-18\ngpu-limit.max = 5\nexempt = debug-no-gpu",
     "[grant b]\ngroup = audio\nuntil = 2030-03-18\nsmall-gpu-first.strict = yes",
     "[grant b]\naccount = physics\nuntil = 2030-03-19\nrequire-limits.default_time = 2h"},
};

/*
 * What the shipped policies seldom do: change the job and only then find that it is unlike the
 * last, read a field again after changing it, ask more than the cache can note, tell nil from "",
 * go by the time or a variable, and fail.
 */
static const char SITE_POLICY[] =
    "return { pure = true, waivable = true, order = 40,\n"
    "  rewrite = function(job, ctx)\n"
    "    job.nice = (job.nice or 0) + 1\n"
    "    local nodes = job.nodes\n"
    "    job.min_nodes = job.gpus_asked == 0 and 2 or nil\n"
    "    if job.nodes > nodes then job.tmp_disk = job.nodes end\n"
    "    for i = 1, job.name == 'debug' and 50 or 1 do ctx.tag('t' .. i) end\n"
    "    local step = ctx.tag('step')\n"
    "    if step == '' then job.wckey = 'empty' end\n"
    "    if step == '1' then job.wckey = ctx.now end\n"
    "    if step == '2' then job.wckey = job.env.HOME end\n"
    "    if job.name == 'other' then job.mail_user = ctx.cards[1].type end\n"
    "  end,\n"
    "  check = function(job, ctx)\n"
    "    if job.qos then ctx.reject('No QOS.') end\n"
    "    if job.time_limit == 900 and not ctx.excused() then job.no_such_field() end\n"
    "  end }\n";

/* It reads the same fields and facts of all three states of the job, and says nothing of them. */
static const char VIEWS_POLICY[] =
    "local listed = conduct.lines('names.txt')\n"
    "return { pure = true, order = 45,\n"
    "  rewrite = function(job, ctx)\n"
    "    local sent, before = ctx.submitted, ctx.before\n"
    "    job.time_min = job.nice - (sent.nice or 0) + sent.nodes + (before and before.gpus or 9)\n"
    "    if before and before.name ~= job.name then job.mail_type = { 'FAIL' } end\n"
    "    if ctx.event == 'submit' then job.tmp_disk = #sent.mail_type + 1 end\n"
    "    if conduct.listed(job.name, listed) then job.begin_time = job.begin_time or 1 end\n"
    "    if job.admin_comment then job.admin_comment = job.argv[1] end\n"
    "    if job.container then job.site_factor = ctx.reservations().course and 1 or 2 end\n"
    "  end }\n";

/* All that a verdict may depend on. Each round changes a little, so that calls often repeat. */
static struct world {
    uint64_t seed;
    size_t job[COUNT_OF(JOB_CHOICES)];
    size_t moment;       /* in MOMENTS */
    unsigned busy, down; /* a bit for each node */
    bool is_over_quota, has_other_home;
    time_t now;
} world;

static const struct moment {
    enum event event;
    enum stage stage;
    const char *waited_for;
} MOMENTS[] = {
    {EVENT_SUBMIT, STAGE_SUBMIT, NULL},    {EVENT_SUBMIT, STAGE_SUBMIT, NULL},
    {EVENT_SUBMIT, STAGE_SUBMIT, NULL},    {EVENT_UPDATE, STAGE_EDIT, NULL},
    {EVENT_UPDATE, STAGE_PENDING, NULL},   {EVENT_UPDATE, STAGE_STARTED, NULL},
    {EVENT_WAIT, STAGE_PENDING, "2080ti"}, {EVENT_WAIT, STAGE_PENDING, "titanrtx"},
};

static struct rulebook *uncached;

static size_t draw(size_t below)
{
    world.seed = world.seed * UINT64_C(6364136223846793005) + 1;
    return (size_t)(world.seed >> 33) % below;
}

static size_t draw_choice(const char *const *row)
{
    size_t count = 1;

    while (count < MOST_CHOICES && row[count])
        count++;
    return draw(2) ? 0 : draw(count);
}

static size_t list_rooms(void *data, size_t kind_index, struct node_free *rooms)
{
    const struct node_kind *kind = &fixture.cluster->kinds[kind_index];
    size_t count = 0;

    (void)data;
    for (const size_t *node = kind->members; node < kind->members + kind->count; node++) {
        if ((world.busy | world.down) & (1U << *node))
            continue;
        rooms[count] = (struct node_free){*node, kind->spec.cpus, kind->spec.memory, .idle = true};
        for (size_t slot = 0; slot < kind->slot_count; slot++)
            rooms[count].gpus[slot] = kind->slots[slot].count;
        count++;
    }
    return count;
}

static int64_t count_nodes_up(void *data, size_t kind_index)
{
    const struct node_kind *kind = &fixture.cluster->kinds[kind_index];
    int64_t up = 0;

    (void)data;
    for (size_t i = 0; i < kind->count; i++)
        up += !(world.down & (1U << kind->members[i]));
    return up;
}

static bool is_within_quota(void *data, const struct request *job, int64_t gpus)
{
    (void)data;
    (void)job;
    (void)gpus;
    return !world.is_over_quota;
}

static const struct reservation *list_reservations(void *data, struct arena *arena)
{
    static const struct reservation course = {.name = "course"};

    (void)data;
    (void)arena;
    return world.busy & 1 ? &course : NULL;
}

static void change_cluster(void)
{
    static const char *const CARDS[] = {"gpu:2080ti:2,shard:8", "gpu:a100_80gb:2", "gpu:t4:1",
                                        NULL};
    struct cluster_spec spec = lab_spec();
    struct node_spec nodes[MOST_NODES];
    struct partition partitions[4];

    assert_int_equal(spec.node_count, COUNT_OF(nodes));
    assert_int_equal(spec.partition_count, COUNT_OF(partitions));
    spec.nodes = memcpy(nodes, spec.nodes, sizeof(nodes));
    spec.partitions = memcpy(partitions, spec.partitions, sizeof(partitions));
    nodes[2].gres = CARDS[draw(COUNT_OF(CARDS))];
    spec.node_count -= draw(3);
    spec.accounts_enforced = draw(2);
    partitions[0].max_time = draw(2) ? UNLIMITED : 600;
    partitions[3].yields = draw(2);
    fixture_use_cluster(spec);
}

static struct rulebook *load_rulebook(const char *settings, bool is_shipped)
{
    if (is_shipped)
        fixture_load_shipped(settings);
    else
        fixture_load(strstr(settings, "idle,whole") ? "[views]\nonly_partitions = lab" : "");
    assert_string_equal(fixture.problems, "");

    struct rulebook *rulebook = fixture.rulebook;
    fixture.rulebook = NULL;
    return rulebook;
}

static void change_settings(bool is_shipped)
{
    const char *settings = "";

    for (size_t i = 0; i < COUNT_OF(SETTING_CHOICES); i++)
        settings = arena_printf(&fixture.arena, "%s\n%s", settings,
                                SETTING_CHOICES[i][draw_choice(SETTING_CHOICES[i])]);
    rulebook_destroy(uncached);
    uncached = load_rulebook(settings, is_shipped);
    fixture.rulebook = load_rulebook(settings, is_shipped);
    for (size_t i = 0; i < uncached->rule_count; i++) {
        assert_non_null(fixture.rulebook->rules[i].policy->caches[HOOK_CHECK]);
        for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
            uncached->rules[i].policy->caches[hook] = NULL;
    }
}

static void change_a_little(void)
{
    const size_t row = draw(COUNT_OF(JOB_CHOICES));

    world.job[row] = draw_choice(JOB_CHOICES[row]);
    if (draw(3) == 0) /* or jobs would grow so odd that few calls could be cached */
        world.job[draw(COUNT_OF(JOB_CHOICES))] = 0;
    if (draw(4) == 0)
        world.moment = draw(COUNT_OF(MOMENTS));
    if (draw(4) == 0) {
        world.busy = (unsigned)draw(1U << MOST_NODES);
        world.down = draw(3) ? 0 : 1U << draw(MOST_NODES);
        world.is_over_quota = draw(4) == 0;
        world.has_other_home = draw(2);
        world.now = SOME_DAY + (time_t)draw(4) * DAY;
    }
    if (draw(25) == 0)
        change_cluster();
}

static const char *job_fields(void)
{
    const char *fields = "";

    for (size_t i = 0; i < COUNT_OF(JOB_CHOICES); i++)
        fields = arena_printf(&fixture.arena, "%s %s", fields, JOB_CHOICES[i][world.job[i]]);
    return fields;
}

/* Every part of the verdict, as text for the caller to free. */
static char *verdict_of(struct rulebook *rulebook, const struct eval_input *input)
{
    struct verdict verdict;
    struct text text = {0};

    assert_int_equal(evaluate(rulebook, input, &verdict), 0);
    text_printf(&text, "accepted=%d code=%d gpus=%" PRId64 " exception=%s\n", verdict.accepted,
                verdict.code, verdict.gpus, slice_of(verdict.exception).start);
    for (const struct finding *found = verdict.findings; found; found = found->next)
        text_printf(&text, "[%s] %s %d %" PRId64 " %s %s\n", found->rule,
                    outcome_names[found->outcome], found->excusable, found->degree, found->text,
                    slice_of(found->fix).start);
    for (const struct change *change = verdict.changes; change; change = change->next)
        text_printf(&text, "[%s] %s=%s %d\n", change->rule, change->field, change->value,
                    change->applied);
    for (const struct env_edit *edit = verdict.job.env_edits; edit; edit = edit->older)
        text_printf(&text, "%s=%s\n", edit->name, slice_of(edit->value).start);
    for (const struct field *field = request_fields; field < request_fields + request_field_count;
         field++)
        if (!field_equal(field, &verdict.job, input->job))
            text_printf(&text, "%s=%s ", field->name,
                        field_label(field, &verdict.job, &verdict.arena));
    verdict_free(&verdict);
    return text_take(&text);
}

static void compare_verdicts(uint64_t round, const char *fields, const char *earlier_fields)
{
    static const char *const OTHER_ENV[] = {"HOME=/scratch", "OMP_PLACES=threads"};
    const struct moment *moment = &MOMENTS[world.moment];
    struct request job = fixture_job(fields);
    const struct request before = fixture_job(earlier_fields);
    const struct eval_input input = {
        .event = moment->event,
        .stage = moment->stage,
        .job = &job,
        .cluster = fixture.cluster,
        .live = {.rooms = list_rooms,
                 .nodes_up = count_nodes_up,
                 .within_quota = is_within_quota,
                 .reservations = list_reservations},
        .now = world.now,
        .before = moment->event == EVENT_SUBMIT ? NULL : &before,
        .waited_for = moment->waited_for,
    };

    if (world.has_other_home) {
        job.env = job.argv = OTHER_ENV;
        job.env_count = job.argc = COUNT_OF(OTHER_ENV);
    }

    char *with = verdict_of(fixture.rulebook, &input);
    char *without = verdict_of(uncached, &input);
    if (strcmp(with, without) != 0)
        fail_msg("round %" PRIu64 ", %s of%s\nwith the cache: %s\nwithout: %s", round,
                 event_names[moment->event], fields, with, without);
    free(with);
    free(without);
}

static uint64_t number_from_environment(const char *name, uint64_t fallback)
{
    const char *value = getenv(name);

    return value ? strtoull(value, NULL, 10) : fallback;
}

static void compare_over_rounds(bool is_shipped)
{
    const uint64_t rounds = number_from_environment("ROUNDS", 6000);
    const char *earlier_fields = "";

    world = (struct world){.seed = number_from_environment("SEED", 1), .now = SOME_DAY};
    for (uint64_t round = 0; round < rounds; round++) {
        if (round % 300 == 0)
            change_settings(is_shipped);
        change_a_little();

        const char *fields = job_fields();
        compare_verdicts(round, fields, earlier_fields);
        earlier_fields = fields;
    }
    rulebook_destroy(uncached);
    uncached = NULL;
}

static void the_shipped_rules_decide_the_same_with_the_cache_as_without(void **state)
{
    (void)state;
    compare_over_rounds(true);
}

static void so_does_a_rule_that_mixes_its_changes_with_its_questions(void **state)
{
    (void)state;
    fixture_policy("site", SITE_POLICY);
    fixture_policy("views", VIEWS_POLICY);
    scratch_write("conduct.d/names.txt", "other\n");
    compare_over_rounds(false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(the_shipped_rules_decide_the_same_with_the_cache_as_without),
        fixture_test(so_does_a_rule_that_mixes_its_changes_with_its_questions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

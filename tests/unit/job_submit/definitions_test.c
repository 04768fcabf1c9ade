/*
 * etc/conduct.def.lua and etc/conduct.conf say what the engine does. Run from the repository's
 * root.
 */
#include "common/file.h"
#include "job_submit/engine/api.h"
#include "tests/unit/support/fixture.h"
#include "tests/unit/support/testing.h"

#define DEFINITIONS "etc/conduct.def.lua"

static const char *content_of(const char *path)
{
    struct text content = {0};

    assert_int_equal(file_read(path, MIB, &content, NULL), 0);
    return arena_adopt(&fixture.arena, &content);
}

/* The lines of a class, up to the blank line that ends it. */
static struct slice lines_of(const char *class)
{
    const char *start =
        strstr(content_of(DEFINITIONS), arena_printf(&fixture.arena, "---@class %s\n", class));

    assert_non_null(start);
    const char *end = strstr(start, "\n\n");
    return end ? (struct slice){start, (size_t)(end - start)} : slice_of(start);
}

/* Leaves the field's type and description in `about`. */
static bool next_field(struct slice *lines, struct slice *name, struct slice *about)
{
    while (slice_next(lines, "\n", about))
        if (slice_skip(about, "---@field "))
            return slice_next(about, "? ", name);
    return false;
}

/* Comma-separated. */
static const char *fields_of(const char *class)
{
    struct slice lines = lines_of(class);
    struct slice name;
    struct slice about;
    const char *fields = NULL;

    while (next_field(&lines, &name, &about))
        fields = arena_join(&fixture.arena, fields, arena_slice(&fixture.arena, name));
    assert_non_null(fields);
    return fields;
}

static const char *about_job_field(const char *wanted)
{
    struct slice lines = lines_of("conduct.Job");
    struct slice name;
    struct slice about;

    while (next_field(&lines, &name, &about))
        if (slice_is(name, wanted))
            return arena_slice(&fixture.arena, about);
    fail_msg(DEFINITIONS " lacks job.%s", wanted);
    return NULL;
}

static void assert_marked(const char *field, enum stage writable)
{
    static const char *const marks[] = {[STAGE_SUBMIT] = "[submit]",
                                        [STAGE_EDIT] = "[edit]",
                                        [STAGE_PENDING] = "[pending]",
                                        [STAGE_STARTED] = "[always]"};
    const char *about = about_job_field(field);

    for (enum stage stage = STAGE_SUBMIT; stage <= STAGE_STARTED; stage++)
        if ((strstr(about, marks[stage]) != NULL) != (stage == writable))
            fail_msg(DEFINITIONS " is wrong about %s for job.%s", marks[stage], field);
}

static const struct other_job *one_other_job(void *data, const struct request *job,
                                             struct arena *arena)
{
    static const struct other_job other = {7,     "old", "lab", "physics", "normal", true,
                                           false, 5,     1,     1,         NULL};

    (void)data, (void)job, (void)arena;
    return &other;
}

/* Runs Lua code in a check, with the class's fields as the keys of `defined`. */
static void assert_holds(const char *class, const char *code)
{
    fixture_hooks("probe", NULL,
                  arena_printf(&fixture.arena,
                               "local defined = {} "
                               "for key in ('%s'):gmatch('[^,]+') do defined[key] = true end "
                               "%s ctx.warn('done')",
                               fields_of(class), code));
    fixture_load("");
    assert_string_equal(fixture.problems, "");
    fixture.input.live.jobs = one_other_job;
    fixture_submit("");
    if (fixture_finding(OUTCOME_FAILED))
        fail_msg("%s: %s", class, fixture_finding(OUTCOME_FAILED));
    assert_string_equal(fixture_finding(OUTCOME_WARNED), "done");
}

static void every_field_of_job_is_defined_with_when_it_can_be_written(void **state)
{
    (void)state;
    for (size_t i = 0; i < request_field_count; i++)
        if (!(request_fields[i].flags & FIELD_INTERNAL))
            assert_marked(request_fields[i].name, request_fields[i].writable);
    for (size_t i = 0; i < job_fact_count; i++)
        assert_marked(job_facts[i].name, job_facts[i].set ? STAGE_SUBMIT : STAGE_NEVER);
}

static void every_defined_field_of_job_exists(void **state)
{
    (void)state;
    assert_holds("conduct.Job", "for key in pairs(defined) do local _ = job[key] end");
}

static void each_table_has_just_the_defined_fields(void **state)
{
    static const struct {
        const char *class, *example;
    } tables[] = {
        {"conduct.Context", "ctx"},
        {"conduct.Library", "conduct"},
        {"conduct.Kind", "ctx.kinds[#ctx.kinds]"},
        {"conduct.Card", "ctx.cards[1]"},
        {"conduct.Partition", "ctx.partitions.lab"},
        {"conduct.OtherJob", "ctx.jobs()[1]"},
        {"conduct.Command", "ctx.commands('train')[1]"},
    };

    /* A table that hides its metatable raises for a key that it does not know. */
    static const char code[] =
        "for key in pairs(it) do assert(defined[key], key .. ' is not defined') end "
        "for key in pairs(defined) do assert(it[key] ~= nil or getmetatable(it) == false, key) end";

    (void)state;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_holds(tables[i].class,
                     arena_printf(&fixture.arena, "local it = %s %s", tables[i].example, code));
}

/* pairs() does not list them, so this tries each word in the code that supplies them. */
static void the_fields_that_ctx_looks_up_on_demand_are_defined(void **state)
{
    (void)state;
    assert_holds("conduct.Context",
                 arena_printf(&fixture.arena,
                              "for key in ([==[%s]==]):gmatch('[%%w_]+') do "
                              "  local exists = pcall(function() return ctx[key] end) "
                              "  assert(defined[key] or not exists, key .. ' is not defined') "
                              "end",
                              content_of("job_submit/engine/api_context.c")));
}

static void a_policy_has_just_the_defined_keys(void **state)
{
    (void)state;
    fixture_policy("probe", "return { unheard_of = true }");
    fixture_load("");
    assert_contains(fixture.problems,
                    arena_printf(&fixture.arena, "a policy has %s;", fields_of("conduct.Policy")));
}

/* Everything that settings can change, as text. */
static const char *settings_in_force(void)
{
    const struct conduct_config *config = fixture.rulebook->config;
    struct text text = {0};

    text_printf(&text, "%s %s %s %s %d %d %d %d %d %zu %zu\n", config->policy_dir,
                config->state_dir, config->metrics_file, config->language, (int)config->seats,
                config->count_shared_gpus, config->judge_admins, (int)config->time_budget,
                (int)(config->memory_budget / MIB), config->gpu_sizes.count,
                fixture.rulebook->grant_count);
    for (size_t r = 0; r < fixture.rulebook->rule_count; r++) {
        const struct rule *rule = &fixture.rulebook->rules[r];

        text_printf(&text, "\n%s %d %d %d", rule->policy->id, rule->mode, rule->on_error,
                    rule->waivable);
        for (size_t i = 0; i < rule->policy->setting_count; i++) {
            text_add(&text, " ");
            policy_setting_describe(&rule->policy->settings[i], rule->values[i], &text);
        }
    }
    return arena_adopt(&fixture.arena, &text);
}

static const char *with_defaults_uncommented(const char *sample)
{
    struct slice rest = slice_of(sample);
    struct slice line;
    struct text text = {0};

    while (slice_next(&rest, "\n", &line)) {
        if (line.length > 1 && line.start[1] != ' ')
            slice_skip(&line, ";");
        text_printf(&text, "%.*s\n", (int)line.length, line.start);
    }
    return arena_adopt(&fixture.arena, &text);
}

static void the_sample_settings_are_the_defaults_and_show_them_rightly(void **state)
{
    const char *sample = content_of("etc/conduct.conf");

    (void)state;
    fixture_load_shipped("; Naming time_budget keeps the fixture from raising it.");
    const char *defaults = settings_in_force();

    fixture_load_shipped(sample);
    assert_string_equal(settings_in_force(), defaults);
    fixture_load_shipped(with_defaults_uncommented(sample));
    assert_string_equal(settings_in_force(), defaults);
}

static void the_sample_settings_show_every_setting_of_every_shipped_rule(void **state)
{
    const char *sample = content_of("etc/conduct.conf");

    (void)state;
    fixture_load_shipped("");
    for (size_t r = 0; r < fixture.rulebook->rule_count; r++) {
        const struct policy *policy = fixture.rulebook->rules[r].policy;
        const char *header = arena_printf(&fixture.arena, "\n[%s]\n", policy->id);

        assert_contains(sample, header);
        char *section = arena_string(&fixture.arena, strstr(sample, header) + 2);
        section[strcspn(section, "[")] = '\0';
        for (size_t i = 0; i < policy->setting_count; i++)
            assert_contains(section,
                            arena_printf(&fixture.arena, "%s =", policy->settings[i].name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        fixture_test(every_field_of_job_is_defined_with_when_it_can_be_written),
        fixture_test(every_defined_field_of_job_exists),
        fixture_test(each_table_has_just_the_defined_fields),
        fixture_test(the_fields_that_ctx_looks_up_on_demand_are_defined),
        fixture_test(a_policy_has_just_the_defined_keys),
        fixture_test(the_sample_settings_are_the_defaults_and_show_them_rightly),
        fixture_test(the_sample_settings_show_every_setting_of_every_shipped_rule),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

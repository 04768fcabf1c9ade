#include "tests/unit/support/fixture.h"

#include <stdlib.h>

#include "job_submit/engine/message.h"

#define SOME_DAY 1900000000 /* in March 2030 */

struct fixture fixture;

int fixture_setup(void **state)
{
    fixture = (struct fixture){.input = {.stage = STAGE_SUBMIT, .now = SOME_DAY}};
    fixture_use_cluster(lab_spec());
    return scratch_setup(state);
}

int fixture_teardown(void **state)
{
    verdict_free(&fixture.verdict);
    rulebook_destroy(fixture.rulebook);
    cluster_destroy(fixture.cluster);
    arena_free(&fixture.arena);
    return scratch_teardown(state);
}

void fixture_use_cluster(struct cluster_spec spec)
{
    cluster_destroy(fixture.cluster);
    fixture.input.cluster = fixture.cluster = cluster_create(&spec, (struct gpu_sizes){0}, NULL);
    assert_non_null(fixture.cluster);
}

static void set_field(struct request *job, const char *name, struct slice value)
{
    const struct field *field = field_named(name);
    const char *text = slice_is(value, "none") ? NULL : arena_slice(&fixture.arena, value);

    if (!field)
        fail_msg("a request has no field %s", name);
    else if (field_is_text(field))
        field_set_text(field, job, text);
    else if (!text)
        field_set_number(field, job, UNSET);
    else
        field_set_number(field, job, slice_is(value, "all") ? UNLIMITED : strtoll(text, NULL, 10));
}

struct request fixture_job(const char *fields)
{
    struct request job = lab_job();
    struct slice rest = slice_of(fields);
    struct slice name;
    struct slice value;

    while (slice_next(&rest, "=", &name)) {
        slice_skip(&rest, "=");
        slice_next(&rest, *rest.start == '\'' ? "'" : " ", &value);
        slice_skip(&rest, "'");
        set_field(&job, arena_slice(&fixture.arena, name), value);
    }
    return job;
}

const struct placement *fixture_place(const char *fields)
{
    static struct request job;
    static struct placement placement;

    job = fixture_job(fields);
    assert_int_equal(placement_init(&placement, &job, fixture.cluster, &fixture.arena), 0);
    return &placement;
}

void fixture_policy(const char *id, const char *source)
{
    scratch_write(arena_printf(&fixture.arena, "conduct.d/%s.lua", id), source);
}

static const char *hook(const char *name, const char *body)
{
    return body ? arena_printf(&fixture.arena, "%s = function(job, ctx) %s end,", name, body) : "";
}

void fixture_hooks(const char *id, const char *rewrite, const char *check)
{
    fixture_policy(id, arena_printf(&fixture.arena, "return { settings = { max = 2 }, %s %s }",
                                    hook("rewrite", rewrite), hook("check", check)));
}

static void load(const char *settings, const char *policy_dir)
{
    const char *budget = strstr(settings, "time_budget") ? "" : "time_budget = 5s";
    const char *path = scratch_write(
        "conduct.conf", arena_printf(&fixture.arena, "[conduct]\n%s\n%s\n", budget, settings));
    struct problem_list problems = {0};
    struct rulebook *rulebook = rulebook_load(path, policy_dir, fixture.rulebook, &problems);
    struct text lines = {0};

    for (size_t i = 0; i < problems.count; i++)
        text_printf(&lines, "%s\n", problems.items[i].text);
    problem_list_clear(&problems);
    fixture.problems = arena_adopt(&fixture.arena, &lines);
    rulebook_destroy(fixture.rulebook);
    fixture.rulebook = rulebook;
    assert_non_null(rulebook);
}

void fixture_load(const char *settings)
{
    load(settings, NULL);
}

void fixture_load_shipped(const char *settings)
{
    load(settings, "policies");
    assert_string_equal(fixture.problems, "");
}

static bool evaluate_input(struct eval_input input)
{
    struct text message = {0};

    verdict_free(&fixture.verdict);
    assert_int_equal(evaluate(fixture.rulebook, &input, &fixture.verdict), 0);
    message_for_verdict(&fixture.verdict, fixture.rulebook->catalog, &message);
    fixture.message = arena_adopt(&fixture.arena, &message);
    return fixture.verdict.accepted;
}

bool fixture_judge(struct request job)
{
    struct eval_input input = fixture.input;

    input.job = &job;
    return evaluate_input(input);
}

bool fixture_submit(const char *fields)
{
    return fixture_judge(fixture_job(fields));
}

bool fixture_edit(const char *before, const char *edit)
{
    const struct request old = fixture_job(before);
    const struct request job = fixture_job(arena_printf(&fixture.arena, "%s %s", before, edit));
    struct eval_input input = fixture.input;

    input.event = EVENT_UPDATE;
    input.stage = input.stage == STAGE_SUBMIT ? STAGE_EDIT : input.stage;
    input.job = &job;
    input.before = &old;
    return evaluate_input(input);
}

const char *fixture_finding(enum outcome outcome)
{
    for (const struct finding *finding = fixture.verdict.findings; finding; finding = finding->next)
        if (finding->outcome == outcome)
            return finding->text;
    return NULL;
}

const char *fixture_repeat(const char *head, const char *piece, size_t count, const char *tail)
{
    const size_t bytes = strlen(piece) * count;
    char *whole = arena_array(&fixture.arena, strlen(head) + bytes + strlen(tail) + 1, 1);
    char *pieces = stpcpy(whole, head);

    stpcpy(pieces, count > 0 ? piece : "");
    for (size_t done = strlen(piece); done < bytes; done *= 2)
        memcpy(pieces + done, pieces, done < bytes - done ? done : bytes - done);
    stpcpy(pieces + bytes, tail);
    return whole;
}

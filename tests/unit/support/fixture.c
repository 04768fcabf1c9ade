#include "tests/unit/support/fixture.h"

#include <stdlib.h>

#include "job_submit/engine/message.h"

#define SOME_DAY 1900000000 /* in March 2030 */

struct court court;

int court_setup(void **state)
{
    court = (struct court){.inquiry = {.stage = STAGE_SUBMIT, .now = SOME_DAY}};
    court_use_cluster(lab_spec());
    return scratch_setup(state);
}

int court_teardown(void **state)
{
    verdict_free(&court.verdict);
    rulebook_destroy(court.rulebook);
    cluster_destroy(court.cluster);
    arena_free(&court.arena);
    return scratch_teardown(state);
}

void court_use_cluster(struct cluster_spec spec)
{
    cluster_destroy(court.cluster);
    court.inquiry.cluster = court.cluster = cluster_create(&spec, (struct gpu_sizes){0}, NULL);
    assert_non_null(court.cluster);
}

static void set_field(struct request *job, const char *name, struct slice value)
{
    const struct field *field = field_named(name);
    const char *text = slice_is(value, "none") ? NULL : arena_slice(&court.arena, value);

    if (!field)
        fail_msg("a request has no field %s", name);
    else if (field_is_text(field))
        field_set_text(field, job, text);
    else if (!text)
        field_set_number(field, job, UNSET);
    else
        field_set_number(field, job, slice_is(value, "all") ? UNLIMITED : strtoll(text, NULL, 10));
}

struct request court_job(const char *fields)
{
    struct request job = lab_job();
    struct slice rest = slice_of(fields);
    struct slice name;
    struct slice value;

    while (slice_next(&rest, "=", &name)) {
        slice_skip(&rest, "=");
        slice_next(&rest, *rest.start == '\'' ? "'" : " ", &value);
        slice_skip(&rest, "'");
        set_field(&job, arena_slice(&court.arena, name), value);
    }
    return job;
}

const struct placement *court_place(const char *fields)
{
    static struct request job;
    static struct placement placement;

    job = court_job(fields);
    assert_int_equal(placement_init(&placement, &job, court.cluster, &court.arena), 0);
    return &placement;
}

void court_policy(const char *id, const char *source)
{
    scratch_write(arena_printf(&court.arena, "conduct.d/%s.lua", id), source);
}

static const char *hook(const char *name, const char *body)
{
    return body ? arena_printf(&court.arena, "%s = function(job, ctx) %s end,", name, body) : "";
}

void court_hooks(const char *id, const char *rewrite, const char *check)
{
    court_policy(id, arena_printf(&court.arena, "return { settings = { max = 2 }, %s %s }",
                                  hook("rewrite", rewrite), hook("check", check)));
}

static void load(const char *settings, const char *policy_dir)
{
    const char *budget = strstr(settings, "time_budget") ? "" : "time_budget = 5s";
    const char *path = scratch_write(
        "conduct.conf", arena_printf(&court.arena, "[conduct]\n%s\n%s\n", budget, settings));
    struct problem_list problems = {0};
    struct rulebook *rulebook = rulebook_load(path, policy_dir, court.rulebook, &problems);
    struct text lines = {0};

    for (size_t i = 0; i < problems.count; i++)
        text_printf(&lines, "%s\n", problems.items[i].text);
    problem_list_clear(&problems);
    court.problems = arena_adopt(&court.arena, &lines);
    rulebook_destroy(court.rulebook);
    court.rulebook = rulebook;
    assert_non_null(rulebook);
}

void court_load(const char *settings)
{
    load(settings, NULL);
}

void court_load_shipped(const char *settings)
{
    load(settings, "policies");
    assert_string_equal(court.problems, "");
}

static bool inquire(struct inquiry inquiry)
{
    struct text message = {0};

    verdict_free(&court.verdict);
    assert_int_equal(judge(court.rulebook, &inquiry, &court.verdict), 0);
    message_for_verdict(&court.verdict, court.rulebook->catalog, &message);
    court.message = arena_adopt(&court.arena, &message);
    return court.verdict.accepted;
}

bool court_judge(struct request job)
{
    struct inquiry inquiry = court.inquiry;

    inquiry.job = &job;
    return inquire(inquiry);
}

bool court_submit(const char *fields)
{
    return court_judge(court_job(fields));
}

bool court_edit(const char *before, const char *edit)
{
    const struct request old = court_job(before);
    const struct request job = court_job(arena_printf(&court.arena, "%s %s", before, edit));
    struct inquiry inquiry = court.inquiry;

    inquiry.event = EVENT_UPDATE;
    inquiry.stage = inquiry.stage == STAGE_SUBMIT ? STAGE_EDIT : inquiry.stage;
    inquiry.job = &job;
    inquiry.before = &old;
    return inquire(inquiry);
}

const char *court_finding(enum outcome outcome)
{
    for (const struct finding *finding = court.verdict.findings; finding; finding = finding->next)
        if (finding->outcome == outcome)
            return finding->text;
    return NULL;
}

const char *court_repeat(const char *head, const char *piece, size_t count, const char *tail)
{
    const size_t bytes = strlen(piece) * count;
    char *whole = arena_array(&court.arena, strlen(head) + bytes + strlen(tail) + 1, 1);
    char *pieces = stpcpy(whole, head);

    stpcpy(pieces, count > 0 ? piece : "");
    for (size_t done = strlen(piece); done < bytes; done *= 2)
        memcpy(pieces + done, pieces, done < bytes - done ? done : bytes - done);
    stpcpy(pieces + bytes, tail);
    return whole;
}

/*
 * Whole requests through the shipped policies. An input is lines of FIELD=VALUE. A line "--" ends a
 * submission, and the rest is an edit of that job. Run from the repository's root.
 */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/utf8.h"
#include "job_submit/engine/evaluate.h"
#include "job_submit/engine/message.h"
#include "job_submit/model/placement.h"
#include "tests/unit/support/lab.h"

#define LARGEST_FROM_SLURM INT64_C(4294967293)

/* What the adapter or a policy fills in, and a user cannot. */
static const char NOT_THE_USERS[] = "role,gpu_quota,gpu_ceiling,card,avoided";

/* The first rulebook has only the first of these, and the second all. */
static const char *const SETTINGS[][3] = {
    {"conduct", "time_budget", "5s"},
    {"benchmark", "gpu_partitions", "whole lab"},
    {"benchmark", "cpu_partitions", "debug lab"},
    {"debug-no-gpu", "action", "strip"},
    {"require-limits", "default_time", "1h"},
    {"require-limits", "default_mem", "1G"},
    {"small-gpu-first", "strict", "yes"},
};

static struct rulebook *rulebooks[2];
static struct cluster *cluster;

static struct rulebook *load(size_t setting_count)
{
    struct settings_file *file = settings_create("conduct.conf");
    struct settings_section *section = NULL;
    struct problem_list problems = {0};

    for (size_t i = 0; i < setting_count; i++) {
        if (!section || strcmp(section->kind, SETTINGS[i][0]) != 0)
            section = settings_add_section(file, SETTINGS[i][0], "", 1);
        settings_add_entry(section, SETTINGS[i][1], SETTINGS[i][2], 1);
    }
    struct rulebook *rulebook = rulebook_create(file, "policies", NULL, &problems);
    assert(rulebook && problem_list_total(&problems) == 0);
    return rulebook;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const struct cluster_spec spec = lab_spec();

    (void)argc;
    (void)argv;
    cluster = cluster_create(&spec, (struct gpu_sizes){0}, NULL);
    rulebooks[0] = load(1);
    rulebooks[1] = load(COUNT_OF(SETTINGS));
    return 0;
}

/* Within what the adapter can make of Slurm's fields. */
static int64_t number_for(const struct field *field, const char *text)
{
    const uint64_t number = strtoull(text, NULL, 10);

    if (!*text)
        return UNSET;
    if (field->type == FIELD_FLAG)
        return number != 0;
    if (field->type == FIELD_COUNT)
        return given_or((int64_t)(number % (LARGEST_FROM_SLURM + 1)), UNSET);
    return number == 0 || number > (uint64_t)field->most ? UNLIMITED : (int64_t)number;
}

static void read_lines(struct slice *rest, struct request *job, struct arena *arena)
{
    struct slice line;
    struct slice name;

    while (slice_next(rest, "\n", &line) && !slice_is(line, "--")) {
        slice_next(&line, "=", &name);
        slice_skip(&line, "=");

        const struct field *field = field_named(arena_slice(arena, name));
        const char *value = arena_slice(arena, line);
        if (!field || slice_listed(slice_of(field->name), NOT_THE_USERS))
            continue;
        if (field_is_text(field))
            field_set_text(field, job, *value ? value : NULL);
        else
            field_set_number(field, job, number_for(field, value));
    }
}

static void check_message(const struct verdict *verdict)
{
    struct text message = {0};

    message_for_verdict(verdict, NULL, &message);
    assert(verdict->accepted || message.length > 0);
    assert(utf8_is_valid(text_string(&message), message.length));
    for (size_t i = 0; i < message.length; i++)
        assert(message.data[i] == '\n' ||
               ((unsigned char)message.data[i] >= ' ' && message.data[i] != 0x7f));
    text_free(&message);
}

/* Afresh, for the engine keeps what it can from one rewrite to the next. */
static int64_t gpus_of(struct verdict *verdict)
{
    struct placement placement;

    if (placement_init(&placement, &verdict->job, cluster, &verdict->arena) < 0)
        abort();
    return placement_gpus(&placement, true) + given_or(verdict->job.gpus_elsewhere, 0);
}

static void check(struct verdict *verdict)
{
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        if (finding->outcome == OUTCOME_FAILED) {
            (void)fprintf(stderr, "%s failed: %s\n", finding->rule, finding->text);
            abort();
        }
    }
    check_message(verdict);
    assert(!verdict->accepted || verdict->gpus == gpus_of(verdict));
    if (verdict->accepted && !verdict->job.role && !verdict_has(verdict, NULL, OUTCOME_TOLERATED))
        assert(verdict->gpus <= (verdict->exception ? 4 : 2));
}

static void hear(const struct eval_input *input)
{
    for (size_t i = 0; i < COUNT_OF(rulebooks); i++) {
        struct verdict verdict;

        if (evaluate(rulebooks[i], input, &verdict) < 0)
            abort();
        check(&verdict);
        verdict_free(&verdict);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct slice rest = slice_of(arena_slice(&arena, (struct slice){(const char *)data, size}));
    struct request job = lab_job();
    struct eval_input input = {.stage = STAGE_SUBMIT, .job = &job, .cluster = cluster};

    read_lines(&rest, &job, &arena);
    if (rest.length == 0) {
        hear(&input);
    } else {
        const struct request before = job;

        read_lines(&rest, &job, &arena);
        input.event = EVENT_UPDATE;
        input.before = &before;
        for (input.stage = STAGE_EDIT; input.stage <= STAGE_STARTED; input.stage++)
            hear(&input);
    }
    arena_free(&arena);
    return 0;
}

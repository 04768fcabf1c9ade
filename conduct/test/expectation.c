#include "conduct/test/expectation.h"

#include <inttypes.h>
#include <string.h>

#include "job_submit/tags/tags.h"

struct comparison {
    const char *rule;
    const struct example *example;
    const struct verdict *verdicts;
    size_t count;
    struct problem_list *problems;
    struct arena arena;
};

#define MISMATCH(comparison, line, ...)                                                            \
    settings_report((comparison)->example->settings, line, (comparison)->problems, __VA_ARGS__)

static const char *words_of(const struct finding *finding, struct arena *arena)
{
    const char *words = arena_printf(arena, "%s%s%s%s%s", slice_of(finding->text).start,
                                     finding->why ? " " : "", slice_of(finding->why).start,
                                     finding->fix ? " Fix: " : "", slice_of(finding->fix).start);
    return words ? words : "";
}

static bool is_ours(const struct comparison *comparison, const char *rule)
{
    return strcmp(rule, comparison->rule) == 0;
}

static bool has_outcome(struct comparison *comparison, enum outcome outcome, const char *words)
{
    for (size_t i = 0; i < comparison->count; i++)
        for (const struct finding *found = comparison->verdicts[i].findings; found;
             found = found->next)
            if (is_ours(comparison, found->rule) && found->outcome == outcome &&
                strstr(words_of(found, &comparison->arena), words))
                return true;
    return false;
}

static const char *value_of(const struct verdict *verdict, const char *name, struct arena *arena)
{
    const struct field *field = field_named(name);

    if (field)
        return field_label(field, &verdict->job, arena);
    if (strcmp(name, "gpus") == 0)
        return arena_printf(arena, "%" PRId64, verdict->gpus);

    const char *value = strcmp(name, "purpose") == 0
                            ? tags_purpose(verdict->job.comment, verdict->job.tags)
                            : request_getenv(&verdict->job, name + strlen("env."));
    return value ? value : "none";
}

/* 20m and 00:20:00 are the same time, and 4096 and 4G the same memory. */
static bool is_same_amount(const struct expectation *expected, const struct request *job)
{
    const struct field *field = field_named(expected->field);
    int64_t amount;

    if (field && field->type == FIELD_MINUTES &&
        units_parse_duration(expected->text, &amount, NULL) == 0)
        return amount % (MINUTE * 1000) == 0 &&
               amount / (MINUTE * 1000) == field_number(field, job);
    if (field && field->type == FIELD_MIB && units_parse_size(expected->text, &amount, NULL) == 0)
        return amount / MIB == field_number(field, job);
    return false;
}

/* Slurm's releases write "gres:gpu:2" and "gres/gpu:2", and an example may leave that out. */
static bool is_same_text(const char *expected, const char *actual)
{
    struct slice bare = slice_of(actual);

    if (!slice_skip(&bare, "gres:"))
        slice_skip(&bare, "gres/");
    return slice_is(bare, expected) || slice_is(slice_of(actual), expected);
}

static bool is_expected(const struct example *example, enum outcome outcome)
{
    for (const struct expectation *expected = example->expectations; expected;
         expected = expected->next)
        if (expected->kind == EXPECT_OUTCOME && expected->outcome == outcome)
            return true;
    return false;
}

static void report_unexpected(struct comparison *comparison, const struct verdict *verdict)
{
    const struct example *example = comparison->example;

    for (const struct finding *found = verdict->findings; found; found = found->next) {
        const bool is_shown = found->outcome == OUTCOME_REFUSED ||
                              found->outcome == OUTCOME_WARNED ||
                              (found->outcome == OUTCOME_TOLD && verdict->accepted);

        if (found->outcome == OUTCOME_FAILED)
            MISMATCH(comparison, example->command_line, "%s failed: %s", found->rule, found->text);
        else if (is_shown && is_ours(comparison, found->rule) &&
                 !is_expected(example, found->outcome))
            MISMATCH(comparison, example->command_line,
                     "the job was %s, which the example does not expect",
                     outcome_names[found->outcome]);
    }
}

void expectation_compare(const struct example_file *file, const struct example *example,
                         const struct verdict *verdicts, size_t count,
                         struct problem_list *problems)
{
    struct comparison comparison = {file->rule, example, verdicts, count, problems, {0}};

    for (const struct expectation *expected = example->expectations; expected;
         expected = expected->next) {
        if (expected->kind == EXPECT_VALUE) {
            const struct verdict *last = &verdicts[count - 1];
            const char *actual = value_of(last, expected->field, &comparison.arena);

            if (!is_same_text(expected->text, actual) && !is_same_amount(expected, &last->job))
                MISMATCH(&comparison, expected->line, "job.%s is %s, not %s", expected->field,
                         text_excerpt(slice_of(actual).start).text, expected->text);
        } else if (expected->kind == EXPECT_UNCHANGED) {
            for (size_t i = 0; i < count; i++)
                for (const struct change *change = verdicts[i].changes; change;
                     change = change->next)
                    if (change->applied && is_ours(&comparison, change->rule))
                        MISMATCH(&comparison, expected->line, "job.%s was set to %s", change->field,
                                 text_excerpt(change->value).text);
        } else if (expected->kind == EXPECT_ACCEPTED) {
            if (!verdicts[count - 1].accepted)
                MISMATCH(&comparison, expected->line, "the job was not accepted");
        } else if (!has_outcome(&comparison, expected->outcome, "")) {
            MISMATCH(&comparison, expected->line, "the job was not %s",
                     outcome_names[expected->outcome]);
        } else if (expected->text && !has_outcome(&comparison, expected->outcome, expected->text)) {
            MISMATCH(&comparison, expected->line, "the message lacks \"%s\"", expected->text);
        }
    }
    for (size_t i = 0; i < count; i++)
        report_unexpected(&comparison, &verdicts[i]);
    arena_free(&comparison.arena);
}

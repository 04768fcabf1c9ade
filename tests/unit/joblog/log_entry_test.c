#include "joblog/read/log_entry.h"

#include <stdlib.h>

#include "joblog/log_line.h"
#include "joblog/read/log_input.h"
#include "joblog/read/period.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define AT "2025-03-01T12:00:00Z\""
#define NOON 1740830400

static enum entry_type type_of(const char *line, size_t length, enum entry_depth depth)
{
    struct entry_parser parser = {.depth = depth};
    char *copy = strndup(line, length);
    const enum entry_type type = entry_parse(&parser, copy, length).type;

    entry_parser_free(&parser);
    free(copy);
    return type;
}

/* Gives each stored field a value of its own. */
static struct request full_request(void)
{
    struct request request = request_blank();

    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];

        if (!field_is_text(field))
            field_set_number(field, &request, field->type == FIELD_FLAG ? i % 2 : 100 + i);
        else if (!(field->flags & FIELD_PRIVATE))
            field_set_text(field, &request, field->name);
    }
    request.nice = -5;
    request.time_limit = UNLIMITED;
    request.user = "ñ\"],\"changes\":[\t";
    return request;
}

static void write_update(struct text *line)
{
    const struct request job = full_request(), before = request_blank();

    decision_write(
        &(struct decision){.time = NOON,
                           .event = EVENT_UPDATE,
                           .stage = STAGE_STARTED,
                           .predates_rules = true,
                           .rule_outcomes = &(struct rule_outcome){"a", OUTCOME_AUDITED, true},
                           .rule_outcome_count = 1,
                           .job = &job,
                           .before = &before},
        line);
    text_truncate(line, line->length - 1);
}

static void every_field_of_a_decision_comes_back(void **state)
{
    (void)state;
    const struct request job = full_request(), before = request_blank();
    struct entry_parser parser = {.depth = READ_ALL};
    struct text line = {0};

    write_update(&line);
    struct log_entry entry = entry_parse(&parser, line.data, line.length);
    assert_int_equal(entry.time, NOON);
    assert_true(request_equal(entry.decision.job, &job));
    assert_true(request_equal(entry.decision.before, &before));
    assert_true(entry.decision.stage == STAGE_STARTED && entry.decision.predates_rules);

    parser.depth = READ_OUTCOMES;
    entry = entry_parse(&parser, line.data, line.length);
    assert_string_equal(entry.user, job.user);
    assert_true(decision_has(&entry.decision, "a", OUTCOME_AUDITED));
    assert_true(entry.decision.rule_outcomes[0].would_refuse);
    entry_parser_free(&parser);
    text_free(&line);
}

static void a_line_torn_anywhere_is_damaged(void **state)
{
    (void)state;
    struct text line = {0};

    write_update(&line);
    for (size_t length = 1; length < line.length; length++) {
        assert_int_equal(type_of(line.data, length, READ_ALL), ENTRY_DAMAGED);
        assert_int_equal(type_of(line.data, length, READ_OUTCOMES), ENTRY_DAMAGED);
    }
    text_free(&line);
}

static void lines_are_told_apart(void **state)
{
    (void)state;
#define RUN LINE_START("run") AT ",\"user\":\"a\",\"start\":\"" AT
    static const struct {
        const char *line;
        enum entry_type type;
    } cases[] = {
        {RUN ",\"gpus\":{\"t4\":1},\"added\":1}", ENTRY_RUN},
        {RUN ",\"gpus\":{}}\r", ENTRY_RUN},
        {RUN ",\"gpus\":{\"t4\":-1}}", ENTRY_DAMAGED},
        {RUN ",\"gpus\":{}}{}", ENTRY_DAMAGED},
        {RUN "}", ENTRY_DAMAGED},
        {LINE_START("cluster") AT ",\"cluster\":{}}", ENTRY_CLUSTER},
        {LINE_START("cluster") "yesterday\",\"cluster\":{}}", ENTRY_DAMAGED},
        {LINE_START("exception") AT "}", ENTRY_DAMAGED},
        {LINE_START("weather") AT "}", ENTRY_NEWER},
        {"{\"version\":2}", ENTRY_NEWER},
        {"[1]", ENTRY_DAMAGED},
        {"null ", ENTRY_DAMAGED},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(type_of(cases[i].line, strlen(cases[i].line), READ_ALL), cases[i].type);
}

static void an_endless_line_spoils_no_other(void **state)
{
    (void)state;
    const size_t size = LOG_LINE_MOST + MIB;
    char *bytes = calloc(1, size);
    size_t length;

    memcpy(bytes + size - 8, "\n\nab\ncd", 8);
    struct log_input *input = log_input_open(scratch_write_bytes("log", bytes, size - 1), NULL);
    assert_non_null(log_input_next(input, &length));
    assert_in_range(length, 1, LOG_LINE_MOST);
    assert_memory_equal(log_input_next(input, &length), "ab", 2);
    assert_memory_equal(log_input_next(input, &length), "cd", 2);
    assert_int_equal(length, 2);
    assert_null(log_input_next(input, &length));
    assert_int_equal(log_input_close(input, NULL), 0);
    free(bytes);
}

static void a_period_is_read_and_clips_runs(void **state)
{
    (void)state;
    static const char *const bad[] = {"2025-03", "7", "2025-02-30T00:00:00Z", "soon", "1/3/2025"};
    struct period period;
    struct problem problem;

    assert_int_equal(period_parse("2025-03-01", "2025-03-01", 0, &period, NULL), 0);
    assert_int_equal(period.until - period.since, DAY);
    assert_int_equal(period_parse("2h", "2025-03-01T12:00:00Z", NOON, &period, NULL), 0);
    assert_int_equal(period_overlap(period, NOON - DAY, NOON - HOUR), HOUR);
    assert_int_equal(period_overlap(period, NOON - DAY, NOON + DAY), 2 * HOUR);
    assert_int_equal(period_overlap(period, NOON + 1, NOON + DAY), 0);
    assert_true(period_has(period, NOON - 2 * HOUR) && !period_has(period, NOON));
    assert_int_equal(period_parse("1d", "2d", NOON, &period, &problem), -1);
    assert_contains(problem.text, "not before");
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_int_equal(period_parse(NULL, bad[i], NOON, &period, &problem), -1);
        assert_contains(problem.text, "--until");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_of_a_decision_comes_back),
        cmocka_unit_test(a_line_torn_anywhere_is_damaged),
        cmocka_unit_test(lines_are_told_apart),
        scratch_test(an_endless_line_spoils_no_other),
        cmocka_unit_test(a_period_is_read_and_clips_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

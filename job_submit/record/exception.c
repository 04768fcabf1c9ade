#include "job_submit/record/exception.h"

#include <inttypes.h>
#include <string.h>

#include "job_submit/engine/annotation.h"
#include "job_submit/facts/tags.h"
#include "job_submit/record/line.h"

#define REASON_MOST 1024

struct exception exception_of(const struct sighting *sighting, const char *user, time_t now,
                              struct arena *arena)
{
    const struct slice reason =
        tags_value(sighting->comment, annotation_tags(sighting->admin_comment, arena), "exception");

    return (struct exception){now, sighting->family, user,
                              reason.start ? arena_slice(arena, reason) : "",
                              arena_slice(arena, sighting->waived)};
}

void exception_write(const struct exception *exception, struct text *line)
{
    line_begin(line, LINE_START("exception"), exception->time);
    line_add_number(line, "job_id", exception->job_id);
    line_add_text(line, "user", exception->user);
    line_add_text(line, "rules", exception->rules);
    line_add_text(line, "reason", exception->reason);
    line_end(line);
}

static void describe(const struct exception *exception, struct text *message)
{
    struct slice rest = slice_of(exception->rules);

    text_printf(message, "%s uses an exception to", text_excerpt(exception->user).text);
    for (struct slice rule; slice_next(&rest, ",", &rule);)
        text_printf(message, " [%.*s]", (int)rule.length, rule.start);
    text_printf(message, " for job %" PRId64, exception->job_id);
    text_add(message, *exception->reason ? ": " : ". Its comment no longer gives the reason.");
    text_add_printable(message, exception->reason, strlen(exception->reason), REASON_MOST);
}

bool exception_announce(const struct exception *exception, struct announcer *announcer)
{
    const struct notice_field fields[] = {
        {"job_id", .integer = exception->job_id},
        {"user", .string = exception->user},
        {"rules", .string = exception->rules},
        {"reason", .string = exception->reason},
    };
    struct text text = {0};

    describe(exception, &text);
    const bool is_described = !text.failed;
    if (is_described)
        announcer_tell(announcer, &(struct notice){"exception", text.data, exception->time, fields,
                                                   COUNT_OF(fields)});
    text_free(&text);
    return is_described;
}

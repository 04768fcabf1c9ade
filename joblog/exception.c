#include "joblog/exception.h"

#include "job_submit/engine/admin_comment.h"
#include "job_submit/tags/tags.h"
#include "joblog/log_line.h"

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

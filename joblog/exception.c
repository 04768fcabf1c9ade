#include "joblog/exception.h"

#include "job_submit/engine/admin_comment.h"
#include "job_submit/tags/tags.h"
#include "joblog/log_line.h"

struct exception exception_of(const struct job_sample *sample, const char *user, time_t now,
                              struct arena *arena)
{
    const struct slice reason =
        tags_value(sample->comment, admin_comment_tags(sample->admin_comment, arena), "exception");

    return (struct exception){now, sample->family, user,
                              reason.start ? arena_slice(arena, reason) : "",
                              arena_slice(arena, sample->waived)};
}

void exception_write(const struct exception *exception, struct text *line)
{
    log_line_begin(line, LINE_START("exception"), exception->time);
    json_add_number(line, "job_id", exception->job_id);
    json_add_text(line, "user", exception->user);
    json_add_text(line, "rules", exception->rules);
    json_add_text(line, "reason", exception->reason);
    log_line_end(line);
}

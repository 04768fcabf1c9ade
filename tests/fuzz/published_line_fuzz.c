/* Whatever a line of the log holds, at most one line is published, and never a request. */
#include <assert.h>
#include <string.h>

#include "job_submit/publish/recent_jobs.h"
#include "joblog/log_line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct segment segment = {0};
    struct text line = {0};

    text_add_bytes(&line, (const char *)data, size);
    text_truncate(&line, strcspn(text_string(&line), "\n"));
    text_add(&line, "\n");
    segment_add_line(&segment, line.data);

    const char *published = text_string(&segment.lines);
    assert(!*published || strchr(published, '\n') == published + segment.lines.length - 1);
    if (strstr(published, LINE_START("decision")) == published)
        assert(!strstr(published, "],\"changes\":["));
    text_free(&segment.lines);
    text_free(&line);
    return 0;
}

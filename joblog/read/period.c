#include "joblog/read/period.h"

#include <string.h>

#include "common/ascii.h"
#include "common/text.h"
#include "common/timestamp.h"
#include "common/units.h"

/* A time ago must end in its unit, or "2025-03" would be 2025 days and 3 hours. */
static int parse_moment(const char *option, const char *text, time_t now, time_t *start,
                        time_t *end, struct problem *problem)
{
    int64_t ago;

    if (units_parse_date(text, start, end, NULL) == 0)
        return 0;
    if (timestamp_parse(text, start) && strcmp(timestamp_of(*start).text, text) == 0) {
        *end = *start;
        return 0;
    }
    if (*text && ascii_is_letter(text[strlen(text) - 1]) &&
        units_parse_duration(text, &ago, NULL) == 0) {
        *start = *end = now - ago / 1000;
        return 0;
    }
    return problem_set(problem,
                       "%s %s is no date (2025-03-01), moment (2025-03-01T09:30:00Z) or time "
                       "ago (7d)",
                       option, text_excerpt(text).text);
}

int period_parse(const char *since, const char *until, time_t now, struct period *period,
                 struct problem *problem)
{
    time_t other;

    *period = (struct period){0, INT64_MAX};
    if (since && parse_moment("--since", since, now, &period->since, &other, problem) < 0)
        return -1;
    if (until && parse_moment("--until", until, now, &other, &period->until, problem) < 0)
        return -1;
    return period->since < period->until ? 0
                                         : problem_set(problem, "--since is not before --until");
}

bool period_has(struct period period, time_t moment)
{
    return moment >= period.since && moment < period.until;
}

int64_t period_overlap(struct period period, time_t start, time_t end)
{
    start = start > period.since ? start : period.since;
    end = end < period.until ? end : period.until;
    return end > start ? end - start : 0;
}

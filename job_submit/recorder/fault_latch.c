#include "job_submit/recorder/fault_latch.h"

#include <stdio.h>

void fault_latch_note(struct fault_latch *latch, int result, const struct problem *problem)
{
    char line[2 * sizeof(problem->text)];

    if (latch->is_open == (result < 0))
        return;
    latch->is_open = result < 0;
    if (result < 0)
        (void)snprintf(line, sizeof(line), "%s; %s", problem->text, latch->consequence);
    latch->complain(result < 0 ? line : latch->recovery);
}

#include "job_submit/recorder/fault_latch.h"

#include <stdio.h>

void grievance_note(struct grievance *grievance, int result, const struct problem *problem)
{
    char line[2 * sizeof(problem->text)];

    if (grievance->is_open == (result < 0))
        return;
    grievance->is_open = result < 0;
    if (result < 0)
        (void)snprintf(line, sizeof(line), "%s; %s", problem->text, grievance->consequence);
    grievance->complain(result < 0 ? line : grievance->relief);
}

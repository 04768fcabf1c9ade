/* Any sweep.json that is accepted has batches, and a command for each count. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "sweep/plan/sweep_plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    struct string_list command = {0};
    struct plan plan = {0};
    struct problem problem;

    if (plan_parse(&plan, text, &problem) == 0) {
        plan_command(&plan, count_set_largest(&plan.counts), &command);
        assert(plan_batch_total(&plan) > 0 && command.count > 0);
    }
    string_list_free(&command);
    plan_free(&plan);
    free(text);
    return 0;
}

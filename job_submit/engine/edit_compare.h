/* An edit is never refused for what was wrong with the job before it. */
#ifndef JOB_SUBMIT_ENGINE_EDIT_COMPARE_H
#define JOB_SUBMIT_ENGINE_EDIT_COMPARE_H

#include "job_submit/engine/conduct_config.h"
#include "job_submit/engine/eval_input.h"
#include "job_submit/engine/verdict.h"

/* Marks as tolerated each finding that is no worse than one `before` the edit. */
void edit_compare(struct verdict *verdict, const struct verdict *before,
                  const struct eval_input *input, const struct conduct_config *config);

#endif

/* An edit is not held to account for what was wrong with the job before it. */
#ifndef JOB_SUBMIT_ENGINE_EDIT_COMPARE_H
#define JOB_SUBMIT_ENGINE_EDIT_COMPARE_H

#include "job_submit/engine/evaluate.h"

/* Softens the verdict on an edited job by the one on the job as it was. */
void edit_compare(struct verdict *verdict, const struct verdict *before,
                  const struct eval_input *input, const struct conduct_config *config);

#endif

/* Whether a job can be judged although the name service has not yet said who its owner is. */
#ifndef JOB_SUBMIT_ENGINE_NAME_DEPENDENCE_H
#define JOB_SUBMIT_ENGINE_NAME_DEPENDENCE_H

#include "job_submit/engine/evaluate.h"

/*
 * `verdict` is that of `input`, whose job has numbers for names. True if a policy has read them,
 * or if a grant that might be the owner's would change anything for this job. To learn that, it
 * judges the job again under each such grant; with more than a few it just gives true.
 */
bool verdict_depends_on_names(struct rulebook *rulebook, const struct eval_input *input,
                              const struct verdict *verdict);

#endif

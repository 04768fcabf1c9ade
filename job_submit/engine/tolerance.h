/* An edit is not held to account for what was wrong with the job before it. */
#ifndef ENGINE_TOLERANCE_H
#define ENGINE_TOLERANCE_H

#include "job_submit/engine/judge.h"

/* Softens the verdict on an edited job by the one on the job as it was. */
void tolerance_apply(struct verdict *verdict, const struct verdict *before,
                     const struct inquiry *inquiry, const struct config *config);

#endif

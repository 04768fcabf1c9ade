/* What an example expects of its rule, held against what the rule did. */
#ifndef COMMAND_EXPECTATION_H
#define COMMAND_EXPECTATION_H

#include "job_submit/command/example.h"

/* Adds a problem for each difference. Of a heterogeneous job, the last component has the values. */
void expectation_compare(const struct example_file *file, const struct example *example,
                         const struct verdict *verdicts, size_t count,
                         struct problem_list *problems);

#endif

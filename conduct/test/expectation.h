/* What an example expects of its rule, compared with what the rule did. */
#ifndef CONDUCT_TEST_EXPECTATION_H
#define CONDUCT_TEST_EXPECTATION_H

#include "conduct/test/example.h"

/* Adds a problem for each difference. Of a heterogeneous job, the last component has the values. */
void expectation_compare(const struct example_file *file, const struct example *example,
                         const struct verdict *verdicts, size_t count,
                         struct problem_list *problems);

#endif

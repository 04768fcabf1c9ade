/* Our tags as people write them from memory: gpu_mem=40G, purpose:benchmark, a bare "debug". */
#ifndef JOB_SUBMIT_TAGS_NEAR_MISS_H
#define JOB_SUBMIT_TAGS_NEAR_MISS_H

#include <stdint.h>

#include "common/slice.h"

/* Values as they were written. The start of one that is not spoken of is NULL. */
struct tag_values {
    struct slice gpumem, purpose, exception;
};

/*
 * Sorts what a text seems to say into what is clear, and what can only be asked about. A loose
 * form, such as "GPU memory: 40G", counts only in a text that holds nothing but tags, so prose and
 * JSON say nothing.
 */
void near_miss_read(const char *text, struct tag_values *clear, struct tag_values *unclear);

/* In MiB. 0 unless it is a size with a unit: a bare "20" hardly means 20 MiB. */
int64_t near_miss_size(struct slice value);

#endif

/* The words that people write when they mean one of ours, in English, Spanish and Portuguese. */
#ifndef JOB_SUBMIT_TAGS_SPELLING_H
#define JOB_SUBMIT_TAGS_SPELLING_H

#include "common/slice.h"

enum meaning {
    MEANS_OTHER,
    MEANS_GPUMEM,
    MEANS_PURPOSE,
    MEANS_EXCEPTION,
    MEANS_DEBUG,
    MEANS_BENCHMARK,
    MEANS_TIMING, /* perhaps a benchmark */
    MEANS_NONE,
    MEANS_YES,
    MEANS_PLACEHOLDER, /* stands where a reason should */
};

/* Letter case and punctuation make no difference, nor does one slip in the name of a tag. */
enum meaning spelling_meaning(struct slice word);

/* Whether a name such as "Debug_run2" has the word, other than as in "no-debug" or "debug=0". */
bool spelling_affirms(const char *name, const char *word);

#endif

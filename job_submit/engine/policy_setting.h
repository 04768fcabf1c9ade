/* A setting that a policy declares. Its default says what type it has. */
#ifndef JOB_SUBMIT_ENGINE_POLICY_SETTING_H
#define JOB_SUBMIT_ENGINE_POLICY_SETTING_H

#include "job_submit/model/request.h"

/* People part the items of a list with commas, blanks or both, and may quote them. */
#define OPTION_LIST_SEPARATORS ", \t\"'"

enum option_type {
    OPTION_FLAG,
    OPTION_INTEGER,
    OPTION_MINUTES,
    OPTION_MIB,
    OPTION_REAL, /* this and the following are kept as text */
    OPTION_TEXT,
    OPTION_LIST,
    OPTION_CHOICE,
};

/* UNSET and NULL mean that it has no value. */
struct option_value {
    int64_t number;
    const char *text;
};

struct option {
    const char *name;
    enum option_type type;
    const char *choices; /* comma-separated */
    struct option_value fallback;
};

/* Reads a value as conduct.conf spells it. */
int option_parse(const struct option *option, const char *text, struct option_value *value,
                 struct arena *arena, struct problem *problem);

/* Adds the value as conduct.conf would spell it. */
void option_describe(const struct option *option, struct option_value value, struct text *text);

/* The same for a placeholder, whose style "time" or "size" gives a whole number its unit. */
void option_describe_as(const struct option *option, struct option_value value, struct slice style,
                        struct text *text);

#endif

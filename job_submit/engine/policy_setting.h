/* A setting that a policy declares. Its default says what type it has. */
#ifndef JOB_SUBMIT_ENGINE_POLICY_SETTING_H
#define JOB_SUBMIT_ENGINE_POLICY_SETTING_H

#include "job_submit/model/request.h"

/* People part the items of a list with commas, blanks or both, and may quote them. */
#define POLICY_LIST_SEPARATORS ", \t\"'"

enum policy_value_type {
    POLICY_FLAG,
    POLICY_INTEGER,
    POLICY_MINUTES,
    POLICY_MIB,
    POLICY_REAL, /* this and the following are kept as text */
    POLICY_TEXT,
    POLICY_LIST,
    POLICY_CHOICE,
};

/* UNSET and NULL mean that it has no value. */
struct policy_value {
    int64_t number;
    const char *text;
};

struct policy_setting {
    const char *name;
    enum policy_value_type type;
    const char *choices; /* comma-separated */
    struct policy_value fallback;
};

/* Reads a value as conduct.conf spells it. */
int policy_setting_parse(const struct policy_setting *setting, const char *text,
                         struct policy_value *value, struct arena *arena, struct problem *problem);

/* Adds the value as conduct.conf would spell it. */
void policy_setting_describe(const struct policy_setting *setting, struct policy_value value,
                             struct text *text);

/* The same for a placeholder, whose style "time" or "size" gives a whole number its unit. */
void policy_setting_describe_as(const struct policy_setting *setting, struct policy_value value,
                                struct slice style, struct text *text);

#endif

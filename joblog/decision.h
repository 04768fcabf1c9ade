/* All that is kept of one judgement: nothing private, and none of the findings' texts. */
#ifndef JOBLOG_DECISION_H
#define JOBLOG_DECISION_H

#include "job_submit/engine/evaluate.h"

/* Longer texts are cut, so that nobody can flood the log with one request. */
#define DECISION_TEXT_MOST (16 * KIB)

/* Submissions and edits. Steering a waiting job again is nobody's request. */
#define RECORDED_EVENTS (EVENT_UPDATE + 1)

/* A rule has one for each of its outcomes, however many findings it made. */
struct rule_outcome {
    const char *rule;
    enum outcome outcome;
    bool would_refuse; /* it only audited or warned, for the sake of its mode */
};

/* What the request had that is not kept. */
enum withheld {
    WITHHELD_SCRIPT,
    WITHHELD_COMMAND_LINE,
    WITHHELD_PROGRAM,
    WITHHELD_ENV,
    WITHHELD_COUNT,
};
extern const char *const withheld_names[];

extern const char *const stage_names[];

struct decision {
    time_t time;
    enum event event;
    enum stage stage;
    bool accepted, predates_rules;
    bool is_cut;
    bool withheld[WITHHELD_COUNT];
    int64_t gpus;
    const char *exception;
    const struct rule_outcome *rule_outcomes;
    size_t rule_outcome_count;
    const struct change *changes;
    const struct request *job, *before;
};

/* Memory that someone else owns, handed out from the front. */
struct spool {
    char *next, *end;
};

/* Aligned for any of our types. NULL, and the spool is then used up, if there is no room. */
void *spool_take(struct spool *spool, size_t size);

/* Makes no system call. False if the spool is too small, which uses it up. */
bool decision_copy(struct decision *decision, const struct eval_input *input,
                   const struct verdict *verdict, struct spool *spool);

bool decision_has(const struct decision *decision, const char *rule, enum outcome outcome);

void decision_write(const struct decision *decision, struct text *line);

#endif

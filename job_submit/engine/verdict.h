/* What the rules made of one request. */
#ifndef JOB_SUBMIT_ENGINE_VERDICT_H
#define JOB_SUBMIT_ENGINE_VERDICT_H

#include "job_submit/model/request.h"

enum outcome {
    OUTCOME_REFUSED,
    OUTCOME_WARNED,
    OUTCOME_TOLD,      /* a rewrite that the user hears of */
    OUTCOME_AUDITED,   /* it would have been refused or warned, were the rule not in audit mode */
    OUTCOME_WAIVED,    /* the job's exception was used on this rule */
    OUTCOME_TOLERATED, /* an edited job breaks the rule, but no more than it did before */
    OUTCOME_FAILED,    /* the policy crashed or ran out of budget; the text is for admins */
    OUTCOME_SET_ASIDE, /* it fails on any job, and will rest for a while; likewise */
    OUTCOME_LOGGED,    /* ctx.log(); likewise */
    OUTCOME_COUNT,
};
extern const char *const outcome_names[];

/* Chooses the error with which Slurm ends a refusal. */
enum refusal_code {
    CODE_POLICY,
    CODE_GPUS,
    CODE_TIME,
    CODE_CPUS,
    CODE_NODES,
    CODE_PARTITION,
    CODE_QOS,
    CODE_ACCOUNT,
};
extern const char *const refusal_code_names[]; /* ends with NULL */

/* Texts are translated, printable and of one line. They may quote the script: never store them. */
struct finding {
    const char *rule;
    enum outcome outcome;
    const char *text;
    const char *why, *fix, *link; /* or NULL */
    enum refusal_code code;
    bool excusable;       /* an exception would let the job in */
    bool was_refusal;     /* before it was tolerated, or its rule's mode made less of it */
    const char *sentence; /* the sentence before its values went in */
    int64_t degree;       /* how badly the rule is broken, or UNSET */
    int64_t grace;        /* of a running job's refusal: minutes from notice to cancellation */
    int64_t lasted;       /* and the minutes for which its fault has lasted */
    struct finding *next;
};

struct change {
    const char *rule;
    const char *field; /* a field's name, or "env.NAME" */
    const char *value; /* as field_label() gives it; for a variable "set" or "none" */
    bool applied;      /* not if the rule only warns or audits */
    struct change *next;
};

struct verdict {
    bool accepted;
    enum refusal_code code;
    struct request job; /* rewritten; it borrows from the request that was judged */
    int64_t gpus;       /* the most that Slurm could allocate to it */
    struct finding *findings;
    struct change *changes;
    const char *exception; /* the user's reason, if a rule was waived; else NULL */
    bool has_read_names;   /* a rule that acts has read the owner's name or groups */
    struct arena arena;
};

void verdict_free(struct verdict *verdict);

/* In place of a rule's name: what was refused was refused for Slurm's sake, or by Slurm. */
#define RULE_OF_SLURM "slurm"

/* Refuses a job that the rules have accepted. The text is not copied. */
void verdict_overrule(struct verdict *verdict, const char *text);

/* Copies into the verdict's arena what the decision log needs of it. */
void verdict_detach(struct verdict *verdict);

/* Whether that rule, or with NULL any rule, has a finding with that outcome. */
bool verdict_has(const struct verdict *verdict, const char *rule, enum outcome outcome);

#endif

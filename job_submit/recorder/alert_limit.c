#include "job_submit/recorder/alert_limit.h"

#include <string.h>

/* Whether the message may be sent now. If so, it is remembered for an hour. */
static bool is_new(struct recent_alerts *recent, const struct problem *message)
{
    size_t unused = ALERTS_AN_HOUR;

    for (size_t i = 0; i < ALERTS_AN_HOUR; i++) {
        if (deadline_left_ms(recent->items[i].expires) == 0)
            unused = i;
        else if (strcmp(recent->items[i].message.text, message->text) == 0)
            return false;
    }
    if (unused == ALERTS_AN_HOUR)
        return false;
    recent->items[unused].message = *message;
    recent->items[unused].expires = deadline_in(HOUR * 1000);
    return true;
}

/* The error itself is left out, because it may quote the job's script. */
void alerts_of_decision(struct alert_limit *alerts, const struct decision *decision)
{
    static const struct {
        const char *event, *what;
    } alerts_by_outcome[OUTCOME_COUNT] = {
        [OUTCOME_FAILED] = {"policy_failed", "failed on a job"},
        [OUTCOME_SET_ASIDE] = {"policy_set_aside", "keeps failing, and is set aside for a while"},
    };

    for (size_t i = 0; i < decision->rule_outcome_count; i++) {
        const struct rule_outcome *found = &decision->rule_outcomes[i];
        const struct notice_field field = {"rule", .string = found->rule};
        const char *event = alerts_by_outcome[found->outcome].event;
        struct problem message;

        if (!event)
            continue;
        problem_set(&message, "The policy [%s] %s. The controller's log has the error.",
                    found->rule, alerts_by_outcome[found->outcome].what);
        if (is_new(&alerts->policies, &message))
            notifier_tell(alerts->notifier,
                          &(struct notice){event, message.text, decision->time, &field, 1});
    }
}

void alerts_of_fault(struct alert_limit *alerts, enum fault_kind fault, const char *sentence)
{
    struct problem message;

    problem_set(&message, "%s", sentence);
    if (is_new(&alerts->faults[fault], &message))
        notifier_tell(alerts->notifier,
                      &(struct notice){fault_names[fault], sentence, time(NULL), NULL, 0});
}

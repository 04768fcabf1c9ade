#include "job_submit/recorder/alert_limit.h"

#include <string.h>

static bool is_news(struct recent_alarms *recent, const struct problem *message)
{
    size_t unused = ALARMS_AN_HOUR;

    for (size_t i = 0; i < ALARMS_AN_HOUR; i++) {
        if (deadline_left_ms(recent->items[i].forgotten) == 0)
            unused = i;
        else if (strcmp(recent->items[i].message.text, message->text) == 0)
            return false;
    }
    if (unused == ALARMS_AN_HOUR)
        return false;
    recent->items[unused].message = *message;
    recent->items[unused].forgotten = deadline_in(HOUR * 1000);
    return true;
}

/* The error itself is left out, because it may quote the job's script. */
void alarms_of_decision(struct alarms *alarms, const struct decision *decision)
{
    static const struct {
        const char *event, *what;
    } alarming[OUTCOME_COUNT] = {
        [OUTCOME_FAILED] = {"policy_failed", "failed on a job"},
        [OUTCOME_SET_ASIDE] = {"policy_set_aside", "keeps failing, and is set aside for a while"},
    };

    for (size_t i = 0; i < decision->ruling_count; i++) {
        const struct ruling *ruling = &decision->rulings[i];
        const struct notice_field field = {"rule", .string = ruling->rule};
        const char *event = alarming[ruling->outcome].event;
        struct problem message;

        if (!event)
            continue;
        problem_set(&message, "The policy [%s] %s. The controller's log has the error.",
                    ruling->rule, alarming[ruling->outcome].what);
        if (is_news(&alarms->policies, &message))
            announcer_tell(alarms->announcer,
                           &(struct notice){event, message.text, decision->time, &field, 1});
    }
}

void alarms_of_trouble(struct alarms *alarms, enum trouble trouble, const char *sentence)
{
    struct problem message;

    problem_set(&message, "%s", sentence);
    if (is_news(&alarms->troubles[trouble], &message))
        announcer_tell(alarms->announcer,
                       &(struct notice){trouble_names[trouble], sentence, time(NULL), NULL, 0});
}

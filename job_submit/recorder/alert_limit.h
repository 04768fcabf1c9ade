/* Tells the lab of faults, without repeating itself or flooding the chat. For one thread. */
#ifndef JOB_SUBMIT_RECORDER_ALERT_LIMIT_H
#define JOB_SUBMIT_RECORDER_ALERT_LIMIT_H

#include "job_submit/recorder/fault_kind.h"
#include "job_submit/recorder/notifier.h"
#include "joblog/decision.h"

/* In any hour each message is sent once, and of each kind this many different ones. */
#define ALARMS_AN_HOUR 8

struct recent_alarms {
    struct {
        struct problem message;
        struct deadline forgotten;
    } items[ALARMS_AN_HOUR];
};

/* Starts as {.announcer = ...}. */
struct alarms {
    struct announcer *announcer;
    struct recent_alarms policies, troubles[TROUBLE_COUNT];
};

/* About the policies that failed in it, if any did. */
void alarms_of_decision(struct alarms *alarms, const struct decision *decision);

void alarms_of_trouble(struct alarms *alarms, enum trouble trouble, const char *sentence);

#endif

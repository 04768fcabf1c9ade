/* Tells the lab of faults, without repeating itself or flooding the chat. For one thread. */
#ifndef JOB_SUBMIT_RECORDER_ALERT_LIMIT_H
#define JOB_SUBMIT_RECORDER_ALERT_LIMIT_H

#include "job_submit/recorder/fault_kind.h"
#include "job_submit/recorder/notifier.h"
#include "joblog/decision.h"

/* In any hour each message is sent once, and of each kind this many different ones. */
#define ALERTS_AN_HOUR 8

struct recent_alerts {
    struct {
        struct problem message;
        struct deadline expires;
    } items[ALERTS_AN_HOUR];
};

/* Starts as {.notifier = ...}. */
struct alert_limit {
    struct notifier *notifier;
    struct recent_alerts policies, faults[FAULT_COUNT];
};

/* About the policies that failed in it, if any did. */
void alerts_of_decision(struct alert_limit *alerts, const struct decision *decision);

void alerts_of_fault(struct alert_limit *alerts, enum fault_kind fault, const char *sentence);

#endif

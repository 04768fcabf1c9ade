/* What has changed since the admins were last told. */
#ifndef NODECHECK_OUTPUT_CHANGES_H
#define NODECHECK_OUTPUT_CHANGES_H

#include "common/text.h"
#include "nodecheck/output/node_report.h"
#include "nodecheck/state/node_state.h"

/* A line for the action, if one was taken. */
void changes_add_action(const struct node_report *report, struct text *lines);

/*
 * A line for each finding that is new or has another verdict, and for each that has cleared.
 * Findings that share a cause, such as a second hung task, are one change.
 */
void changes_add_findings(const struct node_findings *findings,
                          const struct reported_list *reported, struct text *lines);

/* What will have been told after that. `now` starts empty. */
void changes_note_reported(const struct node_findings *findings, const struct reported_list *before,
                           struct reported_list *now);

#endif

/* What has changed since the admins were last told. */
#ifndef NODECHECK_OUTPUT_CHANGES_H
#define NODECHECK_OUTPUT_CHANGES_H

#include "common/text.h"
#include "nodecheck/output/node_report.h"
#include "nodecheck/state/node_state.h"

/* A line for the action, if one was taken. */
void news_add_action(const struct report *report, struct text *lines);

/*
 * A line for each finding that is new or has another verdict, and for each that has cleared.
 * Findings that share a cause, such as a second hung task, are one piece of news.
 */
void news_add_changes(const struct findings *findings, const struct told_list *told,
                      struct text *lines);

/* What will have been told after that. `now` starts empty. */
void news_remember(const struct findings *findings, const struct told_list *before,
                   struct told_list *now);

#endif

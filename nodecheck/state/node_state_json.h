/* The state and the events as they are stored. */
#ifndef NODECHECK_STATE_NODE_STATE_JSON_H
#define NODECHECK_STATE_NODE_STATE_JSON_H

#include "common/problem.h"
#include "common/text.h"
#include "nodecheck/base/node_json.h"
#include "nodecheck/state/node_state.h"

#define STATE_VERSION 1
#define EVENT_VERSION 1

void node_state_to_json(const struct node_state *state, struct text *json);

/* `state` starts as zeros, and is all zeros again after a failure. Unknown members are ignored. */
int node_state_from_json(const char *json, struct node_state *state, struct problem *problem);

/* Adds the event's members to `object`. */
void node_event_to_json(const struct node_event *event, json_object *object);

/* From a line of the history file. False if it is damaged or of another version. */
bool node_event_from_json(const char *json, struct node_event *event);

#endif

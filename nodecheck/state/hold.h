/*
 * Holds: causes that last until a reboot or an admin's undrain. Each ends in a mark of its boot,
 * so that the node's reason alone tells whether the machine has rebooted since.
 */
#ifndef NODECHECK_STATE_HOLD_H
#define NODECHECK_STATE_HOLD_H

#include "nodecheck/state/node_state.h"

/* Does nothing if the cause is held already. */
void hold_add(struct node_state *state, enum check_id check, const char *cause,
              const char *message);

/* Takes back the holds of this boot that the reason names and the state has lost. */
void holds_recover(struct node_state *state, const struct reason *reason);

/* Adds a finding for each of the check's holds. `mode` is the check's. */
void holds_report(const struct node_state *state, enum check_id check, enum check_mode mode,
                  struct node_findings *findings);

#endif

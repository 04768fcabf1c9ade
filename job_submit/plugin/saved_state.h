/* What a controller leaves in state_dir for the next: the last good rules, and the known names. */
#ifndef JOB_SUBMIT_PLUGIN_SAVED_STATE_H
#define JOB_SUBMIT_PLUGIN_SAVED_STATE_H

#include "common/deadline.h"
#include "job_submit/engine/rulebook.h"
#include "job_submit/model/name_cache.h"
#include "job_submit/recorder/fault_latch.h"

/* For one thread, which holds no lock. */
struct carryover {
    bool are_rules_saved; /* clear it when the rulebook changes */

    struct identities *identities;
    char link[PATH_MAX]; /* to state_dir, for when a mistake in conduct.conf hides that */
    bool has_started, has_control;
    uint64_t saved_changes; /* of the identities */
    struct deadline next_try;
    struct grievance saving;
};

void carryover_init(struct carryover *carryover, struct identities *identities,
                    const char *state_save_location);
void carryover_free(struct carryover *carryover);

/* `config` is what conduct.conf says now. False if nothing was saved, or it cannot be read. */
bool carryover_load_rules(const struct carryover *carryover, const struct config *config,
                          struct sources *last_good);

/*
 * Call the first often while in control, and the second otherwise. The first saves what has
 * changed. The second saves only if control has just ended. Names are read at the first call of
 * either, and at a takeover.
 */
void carryover_save(struct carryover *carryover, const struct rulebook *rulebook);
void carryover_stand_by(struct carryover *carryover, const struct rulebook *rulebook);

#endif

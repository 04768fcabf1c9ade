/*
 * What a controller leaves in state_dir for the next: the last good rules, and the known names. It
 * also stages the rules there for publish_dir.
 */
#ifndef JOB_SUBMIT_PLUGIN_SAVED_STATE_H
#define JOB_SUBMIT_PLUGIN_SAVED_STATE_H

#include "common/deadline.h"
#include "job_submit/engine/rulebook.h"
#include "job_submit/model/name_cache.h"
#include "job_submit/recorder/fault_latch.h"

/* For one thread, which holds no lock. */
struct saved_state {
    bool are_rules_saved; /* clear it when the rulebook changes */

    struct name_cache *name_cache;
    char link[PATH_MAX]; /* to state_dir, for when a mistake in conduct.conf hides that */
    bool has_started, has_control;
    uint64_t saved_changes; /* of the name cache */
    struct deadline next_try;
    struct fault_latch saving;
};

void saved_state_init(struct saved_state *saved, struct name_cache *name_cache,
                      const char *state_save_location);
void saved_state_free(struct saved_state *saved);

/* `config` is what conduct.conf says now. False if nothing was saved, or it cannot be read. */
bool saved_state_load_rules(const struct saved_state *saved, const struct conduct_config *config,
                            struct sources *last_good);

/*
 * Call the first often while in control, and the second otherwise. The first saves what has
 * changed. The second saves only if control has just ended. Names are read at the first call of
 * either, and at a takeover.
 */
void saved_state_save(struct saved_state *saved, const struct rulebook *rulebook);
void saved_state_stand_by(struct saved_state *saved, const struct rulebook *rulebook);

#endif

#include "job_submit/plugin/saved_state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/recorder/state_dir.h"

#define NAMES_MOST_BYTES (256 * MIB)
#define RETRY_MS 10000

void carryover_init(struct carryover *carryover, struct identities *identities,
                    const char *state_save_location)
{
    *carryover = (struct carryover){
        .identities = identities_share(identities),
        .saving = {logbook_error, "a restart would forget the last good rules or the known names",
                   "the last good rules and the known names are being saved again", false}};
    (void)snprintf(carryover->link, PATH_MAX, "%s/conduct-state-dir", state_save_location);
}

void carryover_free(struct carryover *carryover)
{
    identities_destroy(carryover->identities);
}

bool carryover_load_rules(const struct carryover *carryover, const struct config *config,
                          struct sources *last_good)
{
    const char *const folders[] = {carryover->link, config->state_dir};
    struct problem problem;

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (sources_load(last_good, folders[i], config->file->path, &problem) == 0)
            return true;
        if (errno != ENOENT && errno != ENOTDIR && i == COUNT_OF(folders) - 1)
            logbook_error(problem.text);
    }
    return false;
}

/* What cannot be read is asked for anew, so no failure is worth a word. */
static void load_names(struct carryover *carryover, const char *state_dir)
{
    char path[STATE_PATH_MAX];
    struct text stored = {0};

    (void)snprintf(path, sizeof(path), "%s/names", state_dir);
    if (file_read(path, NAMES_MOST_BYTES, &stored, NULL) == 0)
        identities_restore(carryover->identities, stored.data);
    text_free(&stored);
}

static int save_names(struct carryover *carryover, const char *state_dir, struct problem *problem)
{
    char path[STATE_PATH_MAX];
    struct text stored = {0};

    (void)snprintf(path, sizeof(path), "%s/names", state_dir);
    identities_store(carryover->identities, &stored);
    const int result = stored.failed
                           ? problem_set(problem, "out of memory for %s", path)
                           : file_replace(path, stored.data, stored.length, 0600, problem);
    text_free(&stored);
    return result;
}

static int link_to(const char *link, const char *state_dir, struct problem *problem)
{
    char target[PATH_MAX] = "";

    if (readlink(link, target, sizeof(target) - 1) > 0 && strcmp(target, state_dir) == 0)
        return 0;
    unlink(link);
    return symlink(state_dir, link) == 0 ? 0 : problem_set_errno(problem, "cannot make %s", link);
}

static void save(struct carryover *carryover, const struct rulebook *rulebook)
{
    const struct config *config = rulebook->config;
    const uint64_t changes = identities_changes(carryover->identities);
    struct problem problem;

    if (carryover->are_rules_saved && changes == carryover->saved_changes)
        return;
    int result = file_make_folder(config->state_dir, STATE_DIR_MODE, &problem);
    if (result == 0 && !carryover->are_rules_saved)
        result = sources_save(&rulebook->sources, config->policy_dir, config->state_dir, &problem);
    if (result == 0)
        result = save_names(carryover, config->state_dir, &problem);
    if (result == 0)
        result = link_to(carryover->link, config->state_dir, &problem);
    grievance_note(&carryover->saving, result, &problem);

    carryover->are_rules_saved = result == 0;
    carryover->saved_changes = changes;
    carryover->next_try = deadline_in(result == 0 ? 0 : RETRY_MS);
}

void carryover_save(struct carryover *carryover, const struct rulebook *rulebook)
{
    if (!carryover->has_control)
        load_names(carryover, rulebook->config->state_dir);
    carryover->has_started = carryover->has_control = true;
    if (deadline_left_ms(carryover->next_try) == 0)
        save(carryover, rulebook);
}

void carryover_stand_by(struct carryover *carryover, const struct rulebook *rulebook)
{
    if (!carryover->has_started)
        load_names(carryover, rulebook->config->state_dir);
    if (carryover->has_control)
        save(carryover, rulebook);
    carryover->has_started = true;
    carryover->has_control = carryover->are_rules_saved = false;
}

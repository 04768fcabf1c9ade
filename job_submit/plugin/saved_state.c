#include "job_submit/plugin/saved_state.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/publish/rules_staging.h"
#include "job_submit/recorder/state_dir.h"

#define NAMES_MOST_BYTES (256 * MIB)
#define RETRY_MS 10000

void saved_state_init(struct saved_state *saved, struct name_cache *name_cache,
                      const char *state_save_location)
{
    *saved = (struct saved_state){
        .name_cache = name_cache_share(name_cache),
        .saving = {controller_log_error,
                   "a restart would forget the last good rules or the known names",
                   "the last good rules and the known names are being saved again", false}};
    (void)snprintf(saved->link, PATH_MAX, "%s/conduct-state-dir", state_save_location);
}

void saved_state_free(struct saved_state *saved)
{
    name_cache_destroy(saved->name_cache);
}

bool saved_state_load_rules(const struct saved_state *saved, const struct conduct_config *config,
                            struct sources *last_good)
{
    const char *const folders[] = {saved->link, config->state_dir};
    struct problem problem;

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (sources_load(last_good, folders[i], config->file->path, &problem) == 0)
            return true;
        if (errno != ENOENT && errno != ENOTDIR && i == COUNT_OF(folders) - 1)
            controller_log_error(problem.text);
    }
    return false;
}

/* What cannot be read is asked for anew, so no failure is worth a word. */
static void load_names(struct saved_state *saved, const char *state_dir)
{
    char path[STATE_PATH_MAX];
    struct text stored = {0};

    (void)snprintf(path, sizeof(path), "%s/names", state_dir);
    if (file_read(path, NAMES_MOST_BYTES, &stored, NULL) == 0)
        name_cache_restore(saved->name_cache, stored.data);
    text_free(&stored);
}

static int save_names(struct saved_state *saved, const char *state_dir, struct problem *problem)
{
    char path[STATE_PATH_MAX];
    struct text stored = {0};

    (void)snprintf(path, sizeof(path), "%s/names", state_dir);
    name_cache_store(saved->name_cache, &stored);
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

static void save(struct saved_state *saved, const struct rulebook *rulebook)
{
    const struct conduct_config *config = rulebook->config;
    const uint64_t changes = name_cache_changes(saved->name_cache);
    struct problem problem;

    if (saved->are_rules_saved && changes == saved->saved_changes)
        return;
    int result = file_make_folder(config->state_dir, STATE_DIR_MODE, &problem);
    if (result == 0 && !saved->are_rules_saved)
        result = sources_save(&rulebook->sources, config->policy_dir, config->state_dir, &problem);
    if (result == 0)
        result = save_names(saved, config->state_dir, &problem);
    if (result == 0)
        result = link_to(saved->link, config->state_dir, &problem);
    if (result == 0 && !saved->are_rules_saved && *config->publish_dir)
        result = rules_stage(rulebook, &problem);
    fault_latch_note(&saved->saving, result, &problem);

    saved->are_rules_saved = result == 0;
    saved->saved_changes = changes;
    saved->next_try = deadline_in(result == 0 ? 0 : RETRY_MS);
}

void saved_state_save(struct saved_state *saved, const struct rulebook *rulebook)
{
    if (!saved->has_control)
        load_names(saved, rulebook->config->state_dir);
    saved->has_started = saved->has_control = true;
    if (deadline_left_ms(saved->next_try) == 0)
        save(saved, rulebook);
}

void saved_state_stand_by(struct saved_state *saved, const struct rulebook *rulebook)
{
    if (!saved->has_started)
        load_names(saved, rulebook->config->state_dir);
    if (saved->has_control)
        save(saved, rulebook);
    saved->has_started = true;
    saved->has_control = saved->are_rules_saved = false;
}

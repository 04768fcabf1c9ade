#include "job_submit/plugin/reload_thread.h"

#include <stdlib.h>

#include "common/thread.h"
#include "job_submit/engine/rulebook_stamp.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/plugin/saved_state.h"

#define POLL_MS 400
#define STOP_MS 500
#define REMINDER_MS (10 * MINUTE * 1000)

struct reloader {
    struct worker worker;
    char config_path[PATH_MAX];
    const struct rulebook *rulebook; /* the plugin's, which only this thread replaces */
    uint64_t loaded, seen;           /* stamps */
    struct problem_list problems;    /* of the rulebook */
    bool are_problems_told;          /* to the recorder */
    struct deadline reminder;
    struct carryover carryover;
};

static uint64_t stamp(const struct reloader *reloader)
{
    return stamp_of_rulebook(reloader->config_path, reloader->rulebook->config->policy_dir);
}

static void log_problems(const struct problem_list *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        logbook_error(problems->items[i].text);
}

static void log_rules(const struct rulebook *rulebook, const struct problem_list *problems)
{
    struct text rules = {0};

    log_problems(problems);
    for (size_t i = 0; i < rulebook->rule_count; i++) {
        const struct rule *rule = &rulebook->rules[i];

        text_printf(&rules, "%s%s", i > 0 ? ", " : "", rule->policy->id);
        if (rule->mode != MODE_ENFORCE)
            text_printf(&rules, " (%s)", mode_names[rule->mode]);
    }
    info("conduct: loaded %zu rules from %s: %s", rulebook->rule_count,
         rulebook->config->policy_dir, text_string(&rules));
    text_free(&rules);
}

/* Gives the rulebook that it replaces. */
static struct rulebook *install(struct plugin *plugin, struct rulebook *rulebook)
{
    struct rulebook *old = plugin->rulebook;

    plugin->rulebook = rulebook;
    layout_expire(&plugin->layout); /* [gpu-memory] may have changed */
    recorder_configure(plugin->recorder, rulebook->config);
    recorder_stale_files(plugin->recorder, rulebook->stale_count);
    return old;
}

static bool is_stopping(struct reloader *reloader)
{
    worker_lock(&reloader->worker);
    const bool stopping = reloader->worker.stopping;
    worker_unlock(&reloader->worker);
    return stopping;
}

static void reload(struct reloader *reloader)
{
    struct problem_list problems = {0};
    struct rulebook *rulebook =
        rulebook_load(reloader->config_path, NULL, reloader->rulebook, &problems);
    struct plugin *plugin = rulebook ? plugin_enter() : NULL;
    struct rulebook *spare = rulebook;

    if (plugin && !is_stopping(reloader)) {
        spare = install(plugin, rulebook);
        reloader->rulebook = rulebook;
        reloader->loaded = reloader->seen;
    }
    if (plugin)
        plugin_leave();
    if (spare != rulebook) {
        log_rules(rulebook, &problems);
        problem_list_clear(&reloader->problems);
        reloader->problems = problems;
        reloader->are_problems_told = reloader->carryover.are_rules_saved = false;
    } else {
        problem_list_clear(&problems);
    }
    rulebook_destroy(spare);
}

static void tell_problems(struct reloader *reloader)
{
    const struct problem_list *problems = &reloader->problems;

    if (reloader->are_problems_told) {
        if (reloader->rulebook->stale_count == 0 || deadline_left_ms(reloader->reminder) > 0)
            return;
        log_problems(problems);
    }
    struct plugin *plugin = plugin_enter();
    if (!plugin)
        return;
    for (size_t i = 0; i < problems->count; i++)
        recorder_trouble(plugin->recorder, TROUBLE_RULEBOOK, problems->items[i].text);
    plugin_leave();
    reloader->are_problems_told = true;
    reloader->reminder = deadline_in(REMINDER_MS);
}

/* An edit counts once the files have been still for one poll, so a half-saved one does not. */
static void *run(void *data)
{
    struct reloader *reloader = data;

    for (;;) {
        worker_lock(&reloader->worker);
        if (!reloader->worker.stopping)
            worker_wait(&reloader->worker, deadline_in(POLL_MS));
        worker_unlock(&reloader->worker);
        if (is_stopping(reloader)) {
            carryover_stand_by(&reloader->carryover, reloader->rulebook);
            return NULL;
        }

        const uint64_t now = stamp(reloader);
        if (now == reloader->seen && now != reloader->loaded)
            reload(reloader);
        reloader->seen = now;
        if (is_in_control()) {
            tell_problems(reloader);
            carryover_save(&reloader->carryover, reloader->rulebook);
        } else {
            reloader->are_problems_told = false;
            carryover_stand_by(&reloader->carryover, reloader->rulebook);
        }
    }
}

static int load_first(struct reloader *reloader, struct plugin *plugin, struct problem *problem)
{
    const char *path = reloader->config_path;
    struct config *config = config_create(settings_read(path, NULL), NULL);
    struct sources last_good = {0};
    bool has_last_good = false;

    /* The stamp comes first, so that an edit made while the files are read is not missed. */
    if (config) {
        reloader->loaded = stamp_of_rulebook(path, config->policy_dir);
        has_last_good = carryover_load_rules(&reloader->carryover, config, &last_good);
    }
    config_destroy(config);

    struct rulebook *rulebook =
        rulebook_resume(path, NULL, has_last_good ? &last_good : NULL, &reloader->problems);
    sources_free(&last_good);
    if (!rulebook)
        return problem_set(problem, "out of memory for the rules");
    install(plugin, rulebook);
    log_rules(rulebook, &reloader->problems);
    reloader->rulebook = rulebook;
    carryover_stand_by(&reloader->carryover, rulebook);
    return 0;
}

static void release(struct reloader *reloader)
{
    problem_list_clear(&reloader->problems);
    carryover_free(&reloader->carryover);
    free(reloader);
}

struct reloader *reloader_create(struct plugin *plugin, const char *slurm_conf_path,
                                 struct problem *problem)
{
    struct reloader *reloader = calloc(1, sizeof(*reloader));

    if (!reloader)
        return NULL;
    config_path_beside(slurm_conf_path, reloader->config_path);
    carryover_init(&reloader->carryover, plugin->identities, slurm_conf.state_save_location);
    if (load_first(reloader, plugin, problem) < 0 ||
        worker_start(&reloader->worker, "conduct-reload", run, reloader, problem) < 0) {
        release(reloader);
        return NULL;
    }
    return reloader;
}

bool reloader_destroy(struct reloader *reloader)
{
    if (!reloader)
        return true;
    if (!worker_stop(&reloader->worker, deadline_in(STOP_MS)))
        return false;
    release(reloader);
    return true;
}

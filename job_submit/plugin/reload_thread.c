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

struct reload_thread {
    struct thread thread;
    char config_path[PATH_MAX];
    const struct rulebook *rulebook; /* the plugin's, which only this thread replaces */
    uint64_t loaded, seen;           /* stamps */
    struct problem_list problems;    /* of the rulebook */
    bool are_problems_told;          /* to the recorder */
    struct deadline reminder;
    struct saved_state saved_state;
};

static uint64_t stamp(const struct reload_thread *reload_thread)
{
    return rulebook_stamp(reload_thread->config_path, reload_thread->rulebook->config->policy_dir);
}

static void log_problems(const struct problem_list *problems)
{
    for (size_t i = 0; i < problems->count; i++)
        controller_log_error(problems->items[i].text);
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
    cluster_cache_expire(&plugin->cluster_cache); /* [gpu-memory] may have changed */
    recorder_configure(plugin->recorder, rulebook->config);
    recorder_stale_files(plugin->recorder, rulebook->stale_count);
    return old;
}

static bool is_stopping(struct reload_thread *reload_thread)
{
    thread_lock(&reload_thread->thread);
    const bool stopping = reload_thread->thread.stopping;
    thread_unlock(&reload_thread->thread);
    return stopping;
}

static void reload(struct reload_thread *reload_thread)
{
    struct problem_list problems = {0};
    struct rulebook *rulebook =
        rulebook_load(reload_thread->config_path, NULL, reload_thread->rulebook, &problems);
    struct plugin *plugin = rulebook ? plugin_enter() : NULL;
    struct rulebook *spare = rulebook;

    if (plugin && !is_stopping(reload_thread)) {
        spare = install(plugin, rulebook);
        reload_thread->rulebook = rulebook;
        reload_thread->loaded = reload_thread->seen;
    }
    if (plugin)
        plugin_leave();
    if (spare != rulebook) {
        log_rules(rulebook, &problems);
        problem_list_clear(&reload_thread->problems);
        reload_thread->problems = problems;
        reload_thread->are_problems_told = reload_thread->saved_state.are_rules_saved = false;
    } else {
        problem_list_clear(&problems);
    }
    rulebook_destroy(spare);
}

static void tell_problems(struct reload_thread *reload_thread)
{
    const struct problem_list *problems = &reload_thread->problems;

    if (reload_thread->are_problems_told) {
        if (reload_thread->rulebook->stale_count == 0 ||
            deadline_left_ms(reload_thread->reminder) > 0)
            return;
        log_problems(problems);
    }
    struct plugin *plugin = plugin_enter();
    if (!plugin)
        return;
    for (size_t i = 0; i < problems->count; i++)
        recorder_fault(plugin->recorder, FAULT_RULEBOOK, problems->items[i].text);
    plugin_leave();
    reload_thread->are_problems_told = true;
    reload_thread->reminder = deadline_in(REMINDER_MS);
}

/* An edit counts once the files have been still for one poll, so a half-saved one does not. */
static void *run(void *data)
{
    struct reload_thread *reload_thread = data;

    for (;;) {
        thread_lock(&reload_thread->thread);
        if (!reload_thread->thread.stopping)
            thread_wait(&reload_thread->thread, deadline_in(POLL_MS));
        thread_unlock(&reload_thread->thread);
        if (is_stopping(reload_thread)) {
            saved_state_stand_by(&reload_thread->saved_state, reload_thread->rulebook);
            return NULL;
        }

        const uint64_t now = stamp(reload_thread);
        if (now == reload_thread->seen && now != reload_thread->loaded)
            reload(reload_thread);
        reload_thread->seen = now;
        if (is_in_control()) {
            tell_problems(reload_thread);
            saved_state_save(&reload_thread->saved_state, reload_thread->rulebook);
        } else {
            reload_thread->are_problems_told = false;
            saved_state_stand_by(&reload_thread->saved_state, reload_thread->rulebook);
        }
    }
}

static int load_first(struct reload_thread *reload_thread, struct plugin *plugin,
                      struct problem *problem)
{
    const char *path = reload_thread->config_path;
    struct conduct_config *config = conduct_config_create(settings_read(path, NULL), NULL);
    struct sources last_good = {0};
    bool has_last_good = false;

    /* The stamp comes first, so that an edit made while the files are read is not missed. */
    if (config) {
        reload_thread->loaded = rulebook_stamp(path, config->policy_dir);
        has_last_good = saved_state_load_rules(&reload_thread->saved_state, config, &last_good);
    }
    conduct_config_destroy(config);

    struct rulebook *rulebook =
        rulebook_resume(path, NULL, has_last_good ? &last_good : NULL, &reload_thread->problems);
    sources_free(&last_good);
    if (!rulebook)
        return problem_set(problem, "out of memory for the rules");
    install(plugin, rulebook);
    log_rules(rulebook, &reload_thread->problems);
    reload_thread->rulebook = rulebook;
    saved_state_stand_by(&reload_thread->saved_state, rulebook);
    return 0;
}

static void release(struct reload_thread *reload_thread)
{
    problem_list_clear(&reload_thread->problems);
    saved_state_free(&reload_thread->saved_state);
    free(reload_thread);
}

struct reload_thread *reload_thread_create(struct plugin *plugin, const char *slurm_conf_path,
                                           struct problem *problem)
{
    struct reload_thread *reload_thread = calloc(1, sizeof(*reload_thread));

    if (!reload_thread)
        return NULL;
    conduct_config_path_beside(slurm_conf_path, reload_thread->config_path);
    saved_state_init(&reload_thread->saved_state, plugin->name_cache,
                     slurm_conf.state_save_location);
    if (load_first(reload_thread, plugin, problem) < 0 ||
        thread_start(&reload_thread->thread, "conduct-reload", run, reload_thread, problem) < 0) {
        release(reload_thread);
        return NULL;
    }
    return reload_thread;
}

bool reload_thread_destroy(struct reload_thread *reload_thread)
{
    if (!reload_thread)
        return true;
    if (!thread_stop(&reload_thread->thread, deadline_in(STOP_MS)))
        return false;
    release(reload_thread);
    return true;
}

#include "job_submit/plugin/reload_thread.h"

#include <stdlib.h>

#include "common/settings/site_paths.h"
#include "common/thread.h"
#include "job_submit/engine/rulebook_stamp.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/plugin.h"
#include "job_submit/plugin/saved_state.h"
#include "job_submit/publish/publisher.h"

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
    struct publisher *publisher; /* or NULL */
    struct fault_latch publisher_start;
};

static uint64_t stamp(const struct reload_thread *reloader)
{
    return rulebook_stamp(reloader->config_path, reloader->rulebook->config->policy_dir);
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

static bool is_stopping(struct reload_thread *reloader)
{
    thread_lock(&reloader->thread);
    const bool stopping = reloader->thread.stopping;
    thread_unlock(&reloader->thread);
    return stopping;
}

static void reload(struct reload_thread *reloader)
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
        reloader->are_problems_told = reloader->saved_state.are_rules_saved = false;
    } else {
        problem_list_clear(&problems);
    }
    rulebook_destroy(spare);
}

static void tell_problems(struct reload_thread *reloader)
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
        recorder_fault(plugin->recorder, FAULT_RULEBOOK, problems->items[i].text);
    plugin_leave();
    reloader->are_problems_told = true;
    reloader->reminder = deadline_in(REMINDER_MS);
}

static void stop_publishing(struct reload_thread *reloader)
{
    publisher_destroy(reloader->publisher);
    reloader->publisher = NULL;
}

/* A reconfigure clears PrivateData while it reads slurm.conf again, under this lock. */
static struct visibility visibility_now(void)
{
    const uint16_t hidden = slurm_conf_lock()->private_data;

    slurm_conf_unlock();
    return (struct visibility){.jobs = !(hidden & (PRIVATE_DATA_JOBS | PRIVATE_DATA_USAGE)),
                               .nodes = !(hidden & (PRIVATE_DATA_NODES | PRIVATE_DATA_PARTITIONS))};
}

static void keep_publishing(struct reload_thread *reloader)
{
    const struct conduct_config *config = reloader->rulebook->config;
    struct problem problem;

    if (!*config->publish_dir) {
        stop_publishing(reloader);
        return;
    }
    const struct visibility visible = visibility_now();
    if (reloader->publisher && !publisher_suits(reloader->publisher, config, visible))
        stop_publishing(reloader);
    if (reloader->publisher) {
        publisher_watch(reloader->publisher);
    } else if (reloader->saved_state.are_rules_saved) {
        reloader->publisher = publisher_create(config, visible, controller_log_error, &problem);
        fault_latch_note(&reloader->publisher_start, reloader->publisher ? 0 : -1, &problem);
    }
}

/* An edit counts once the files have been still for one poll, so a half-saved one does not. */
static void *run(void *data)
{
    struct reload_thread *reloader = data;

    for (;;) {
        thread_lock(&reloader->thread);
        if (!reloader->thread.stopping)
            thread_wait(&reloader->thread, deadline_in(POLL_MS));
        thread_unlock(&reloader->thread);
        if (is_stopping(reloader)) {
            saved_state_stand_by(&reloader->saved_state, reloader->rulebook);
            stop_publishing(reloader);
            return NULL;
        }

        const uint64_t now = stamp(reloader);
        if (now == reloader->seen && now != reloader->loaded)
            reload(reloader);
        reloader->seen = now;
        if (is_in_control()) {
            tell_problems(reloader);
            saved_state_save(&reloader->saved_state, reloader->rulebook);
            keep_publishing(reloader);
        } else {
            stop_publishing(reloader);
            reloader->are_problems_told = false;
            saved_state_stand_by(&reloader->saved_state, reloader->rulebook);
        }
    }
}

static int load_first(struct reload_thread *reloader, struct plugin *plugin,
                      struct problem *problem)
{
    const char *path = reloader->config_path;
    struct conduct_config *config = conduct_config_create(settings_read(path, NULL), NULL);
    struct sources last_good = {0};
    bool has_last_good = false;

    /* The stamp comes first, so that an edit made while the files are read is not missed. */
    if (config) {
        reloader->loaded = rulebook_stamp(path, config->policy_dir);
        has_last_good = saved_state_load_rules(&reloader->saved_state, config, &last_good);
    }
    conduct_config_destroy(config);

    struct rulebook *rulebook =
        rulebook_resume(path, NULL, has_last_good ? &last_good : NULL, &reloader->problems);
    sources_free(&last_good);
    if (!rulebook)
        return problem_set(problem, "out of memory for the rules");
    install(plugin, rulebook);
    log_rules(rulebook, &reloader->problems);
    reloader->rulebook = rulebook;
    saved_state_stand_by(&reloader->saved_state, rulebook);
    return 0;
}

static void release(struct reload_thread *reloader)
{
    problem_list_clear(&reloader->problems);
    saved_state_free(&reloader->saved_state);
    free(reloader);
}

struct reload_thread *reload_thread_create(struct plugin *plugin, const char *slurm_conf_path,
                                           struct problem *problem)
{
    struct reload_thread *reloader = calloc(1, sizeof(*reloader));

    if (!reloader)
        return NULL;
    reloader->publisher_start = (struct fault_latch){controller_log_error, "nothing is published",
                                                     "publishing has started", false};
    site_conduct_conf_beside(slurm_conf_path, reloader->config_path);
    saved_state_init(&reloader->saved_state, plugin->name_cache, slurm_conf.state_save_location);
    if (load_first(reloader, plugin, problem) < 0 ||
        thread_start(&reloader->thread, "conduct-reload", run, reloader, problem) < 0) {
        release(reloader);
        return NULL;
    }
    return reloader;
}

bool reload_thread_destroy(struct reload_thread *reloader)
{
    if (!reloader)
        return true;
    if (!thread_stop(&reloader->thread, deadline_in(STOP_MS)))
        return false;
    release(reloader);
    return true;
}

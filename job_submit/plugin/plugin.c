/* Slurm's entry points, and the life of the plugin's state. */
#include "job_submit/plugin/plugin.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/deadline.h"
#include "common/notify/webhook.h"
#include "common/thread.h"
#include "job_submit/plugin/controller_log.h"
#include "job_submit/plugin/edit.h"
#include "job_submit/plugin/reload_thread.h"
#include "job_submit/plugin/scan_thread.h"
#include "job_submit/plugin/submission.h"

#define STOP_SECONDS 2

#define EXPORTED __attribute__((visibility("default")))

EXPORTED const char plugin_name[] = "Code of conduct job submit plugin";
EXPORTED const char plugin_type[] = "job_submit/conduct";
EXPORTED const uint32_t plugin_version = SLURM_VERSION_NUMBER;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct plugin *running;
static pid_t running_in;

struct plugin *plugin_enter(void)
{
    pthread_mutex_lock(&mutex);
    if (!running) {
        pthread_mutex_unlock(&mutex);
        return NULL;
    }
    return running;
}

void plugin_leave(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Its threads find it through plugin_enter(), so they are done with it even if they are stuck. */
static void destroy(struct plugin *plugin)
{
    if (!plugin)
        return;
    scan_thread_destroy(plugin->scan_thread);
    if (reload_thread_destroy(plugin->reload_thread))
        rulebook_destroy(plugin->rulebook);
    recorder_destroy(plugin->recorder);
    name_cache_destroy(plugin->name_cache);
    cluster_cache_free(&plugin->cluster_cache);
    node_usage_free(&plugin->usage);
    job_gpu_use_free(&plugin->gpu_use);
    job_watch_free(&plugin->watch);
    seat_table_free(&plugin->seat_table);
    queue_free(&plugin->queue);
    edit_recheck_free(&plugin->recheck);
    free(plugin);
}

static int start(struct plugin *plugin, struct problem *problem)
{
    plugin->queue = queue_blank();
    if (!(plugin->name_cache = name_cache_create(problem)) ||
        !(plugin->recorder =
              recorder_create(plugin->name_cache, controller_log_error, is_in_control, problem)) ||
        !(plugin->reload_thread = reload_thread_create(plugin, slurm_conf.slurm_conf, problem)) ||
        !(plugin->scan_thread = scan_thread_create(problem)))
        return -1;
    return 0;
}

/* False if the plugin runs on: this is a forked child, or a fatal() in a thread with the mutex. */
static bool stop(void)
{
    const struct timespec deadline = {.tv_sec = time(NULL) + STOP_SECONDS};

    if (running_in != getpid() || pthread_mutex_timedlock(&mutex, &deadline) != 0)
        return false;
    struct plugin *plugin = running;
    running = NULL;
    pthread_mutex_unlock(&mutex);
    destroy(plugin);
    return true;
}

/*
 * slurmctld calls fini() only when a reconfigure removes the plugin. A thread that does not stop
 * may be inside any library, so the libraries then get no chance to tear themselves down under it.
 */
static void stop_at_exit(int status, void *unused)
{
    (void)unused;
    if (stop() && !thread_any_left_behind() && !webhook_left_lookup_behind())
        return;
    (void)fflush(stdout);
    _exit(status);
}

static void register_exit_handler(void *unused)
{
    on_exit(stop_at_exit, unused);
}

/*
 * Exit handlers run newest first, and libcurl or the name service may load a library with one at
 * any time. But exit() begins with its own thread's destructors, so one of those registers ours
 * anew. The first registration is for an exit() from another thread.
 */
static void be_first_at_exit(void)
{
    /* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc's name */
    extern int __cxa_thread_atexit_impl(void (*destructor)(void *), void *data, void *in_library);

    register_exit_handler(NULL);
    __cxa_thread_atexit_impl(register_exit_handler, NULL, &mutex);
}

/* It never fails, for slurmctld would then not start. */
EXPORTED int init(void)
{
    struct problem problem = {"out of memory"};
    struct plugin *plugin = calloc(1, sizeof(*plugin));

    running_in = getpid();
    be_first_at_exit();
    if (!plugin || start(plugin, &problem) < 0) {
        error("conduct: %s; NO rule is enforced until slurmctld is restarted", problem.text);
        destroy(plugin);
        return SLURM_SUCCESS;
    }
    pthread_mutex_lock(&mutex);
    running = plugin;
    pthread_mutex_unlock(&mutex);
    return SLURM_SUCCESS;
}

EXPORTED FINI_RESULT fini(void)
{
    stop();
    return FINI_SUCCESS;
}

/* errno is cleared because, without slurmdbd, Slurm takes it for the result of a partition edit. */
static int leave_hook(struct plugin *plugin, int64_t entered, int result)
{
    recorder_hook_time(plugin->recorder, monotonic_ns() - entered);
    plugin_leave();
    errno = 0;
    return result;
}

EXPORTED int job_submit(job_desc_msg_t *descriptor, uint32_t submit_uid, char **message)
{
    const int64_t entered = monotonic_ns();
    struct plugin *plugin = plugin_enter();

    (void)submit_uid; /* root may submit for another user, whose job it then is */
    if (!plugin)
        return SLURM_SUCCESS;
    return leave_hook(plugin, entered, submission_judge(plugin, descriptor, message));
}

EXPORTED int job_modify(job_desc_msg_t *descriptor, job_record_t *job,
                        uint32_t editor MODIFY_MESSAGE_PARAMETER)
{
    const int64_t entered = monotonic_ns();
    struct plugin *plugin = plugin_enter();

    if (!plugin)
        return SLURM_SUCCESS;
    return leave_hook(plugin, entered, edit_judge(plugin, descriptor, job, editor, MODIFY_MESSAGE));
}

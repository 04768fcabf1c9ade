#include "job_submit/publish/publisher.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/hash.h"
#include "common/thread.h"
#include "job_submit/publish/publish_copy.h"
#include "job_submit/publish/recent_jobs.h"
#include "job_submit/recorder/fault_latch.h"

#define POLL_MS 1000
#define STOP_MS 100
#define REPAIR_MS 10000 /* between two copies while nothing new is staged */
#define SILENCE_MS 60000

#define CONSEQUENCE "login nodes go by what was published before"

struct publisher {
    struct thread thread;
    atomic_int owners; /* the thread, and whoever created it */
    char state_dir[PATH_MAX], publish_dir[PATH_MAX], staging[PATH_MAX + NAME_MAX];
    struct visibility visible;
    struct deadline overdue; /* for the thread's next round; under its lock */
    struct fault_latch silence;

    /* The thread's own. */
    struct recent_jobs recent;
    struct publish_copy copy;
    uint64_t copied; /* a stamp */
    struct deadline repair;
    struct fault_latch following, copying;
};

static void release(struct publisher *publisher)
{
    if (atomic_fetch_sub(&publisher->owners, 1) > 1)
        return;
    recent_jobs_free(&publisher->recent);
    free(publisher);
}

/* Files are staged by renaming, which changes their folder. */
static uint64_t stamp(const struct publisher *publisher)
{
    const char *const folders[] = {publisher->staging, publisher->recent.folder};
    uint64_t hash = HASH_START;
    struct stat status;

    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (stat(folders[i], &status) == 0)
            hash = hash_number(hash_number(hash, (uint64_t)status.st_mtim.tv_sec),
                               (uint64_t)status.st_mtim.tv_nsec);
    return hash;
}

/* Gives whether more lines wait. */
static bool publish(struct publisher *publisher)
{
    struct problem problem;
    const int followed = recent_jobs_follow(&publisher->recent, &problem);
    const time_t now = time(NULL);

    fault_latch_note(&publisher->following, followed, &problem);
    if (stamp(publisher) == publisher->copied && deadline_left_ms(publisher->repair) > 0)
        return followed > 0;
    recent_jobs_prune(&publisher->recent, now);
    publisher->copied = stamp(publisher);

    const int result = publish_copy_run_apart(&publisher->copy, &problem);
    if (publisher->copy.is_cancelled)
        return false;
    fault_latch_note(&publisher->copying, result, &problem);
    if (result == 0)
        publisher->copy.since = now - 1;
    publisher->repair = deadline_in(REPAIR_MS);
    return followed > 0;
}

static void *run(void *data)
{
    struct publisher *publisher = data;

    thread_lock(&publisher->thread);
    while (!publisher->thread.stopping) {
        publisher->overdue = deadline_in(SILENCE_MS);
        thread_unlock(&publisher->thread);
        const bool has_more = publish(publisher);
        thread_lock(&publisher->thread);
        if (!has_more && !publisher->thread.stopping)
            thread_wait(&publisher->thread, deadline_in(POLL_MS));
    }
    thread_unlock(&publisher->thread);
    release(publisher);
    return NULL;
}

struct publisher *publisher_create(const struct conduct_config *config, struct visibility visible,
                                   void (*complain)(const char *line), struct problem *problem)
{
    struct publisher *publisher = malloc(sizeof(*publisher));

    if (!publisher) {
        problem_set(problem, "out of memory for publishing");
        return NULL;
    }
    *publisher = (struct publisher){
        .owners = 2,
        .visible = visible,
        .overdue = deadline_in(SILENCE_MS),
        .silence = {complain, CONSEQUENCE, "publish_dir answers again", false},
        .recent = {.state_dir = publisher->state_dir, .visible = visible},
        .copy = {.staging = publisher->staging,
                 .publish_dir = publisher->publish_dir,
                 .shows_jobs = visible.jobs,
                 .since = time(NULL) - MINUTE},
        .following = {complain, "no new jobs are published", "jobs are published again", false},
        .copying = {complain, CONSEQUENCE, "publish_dir is up to date again", false},
    };
    memcpy(publisher->state_dir, config->state_dir, PATH_MAX);
    memcpy(publisher->publish_dir, config->publish_dir, PATH_MAX);
    (void)snprintf(publisher->staging, sizeof(publisher->staging), "%s/" STAGING_FOLDER,
                   config->state_dir);
    if (thread_start(&publisher->thread, "conduct-publish", run, publisher, problem) == 0)
        return publisher;
    free(publisher);
    return NULL;
}

bool publisher_suits(const struct publisher *publisher, const struct conduct_config *config,
                     struct visibility visible)
{
    return strcmp(publisher->publish_dir, config->publish_dir) == 0 &&
           strcmp(publisher->state_dir, config->state_dir) == 0 &&
           publisher->visible.jobs == visible.jobs && publisher->visible.nodes == visible.nodes;
}

void publisher_watch(struct publisher *publisher)
{
    struct problem problem;

    thread_lock(&publisher->thread);
    const bool is_overdue = deadline_left_ms(publisher->overdue) == 0;
    thread_unlock(&publisher->thread);
    fault_latch_note(
        &publisher->silence,
        is_overdue ? problem_set(&problem, "%s does not answer", publisher->publish_dir) : 0,
        &problem);
}

void publisher_destroy(struct publisher *publisher)
{
    if (!publisher)
        return;
    publisher->copy.is_cancelled = true;
    thread_stop(&publisher->thread, deadline_in(STOP_MS));
    release(publisher);
}

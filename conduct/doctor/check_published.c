#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/deadline.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "conduct/doctor/diagnosis.h"
#include "conduct/site.h"
#include "job_submit/publish/published_sources.h"
#include "job_submit/publish/rules_staging.h"

/* How long a running controller is given to load and publish an edit. */
#define CATCH_UP_MS 10000

/* A controller sets the date of publish_dir every ten seconds. Clocks and NFS caches differ. */
#define ABANDONED_AFTER (10 * MINUTE)

/* The first setting of `file` that `other` lacks or has otherwise, or NULL. */
static const char *setting_apart(const struct settings_file *file,
                                 const struct settings_file *other, struct arena *arena)
{
    for (const struct settings_section *section = file->sections;
         section < file->sections + file->count; section++) {
        const struct settings_section *twin = NULL;

        for (size_t i = 0; i < other->count; i++)
            if (settings_same(section->kind, other->sections[i].kind) &&
                settings_same(section->name, other->sections[i].name))
                twin = &other->sections[i];
        for (size_t i = 0; i < section->count && site_is_rules_section(section); i++) {
            const struct setting *entry = settings_find(twin, section->entries[i].key);

            if (!entry || strcmp(entry->value, section->entries[i].value) != 0)
                return arena_printf(arena, "%s under [%s%s%s]", section->entries[i].key,
                                    section->kind, *section->name ? " " : "", section->name);
        }
    }
    return NULL;
}

/* Two policies may each have their own version of one module. */
static const char *file_apart(const struct sources *sources, const struct sources *other,
                              struct arena *arena)
{
    for (const struct source *file = sources->files; file; file = file->next) {
        const struct source *twin = other->files;

        while (twin &&
               (strcmp(twin->name, file->name) != 0 || !slice_equals(twin->content, file->content)))
            twin = twin->next;
        if (!twin)
            return arena_string(arena, file->name);
    }
    return NULL;
}

static const char *first_apart(const struct sources *sources, const struct sources *other,
                               struct arena *arena)
{
    const char *setting = setting_apart(sources->settings, other->settings, arena);

    return setting ? setting : file_apart(sources, other, arena);
}

/* The first setting or file in which the rules here differ from the stored ones, or NULL. */
static const char *difference_from(struct doctor *doctor, const struct sources *stored)
{
    struct rulebook *theirs = site_stored_rulebook(stored, "/dev/null", NULL);
    struct sources here = {0}, there = {0};
    const char *found = NULL;

    if (!theirs || rules_public_sources(&here, doctor->rulebook) < 0 ||
        rules_public_sources(&there, theirs) < 0)
        doctor->arena.failed = true;
    else if (!(found = first_apart(&here, &there, &doctor->arena)))
        found = first_apart(&there, &here, &doctor->arena);
    sources_free(&there);
    sources_free(&here);
    rulebook_destroy(theirs);
    return found;
}

enum controller {
    CONTROLLER_RUNS,    /* with this state_dir */
    CONTROLLER_RESTS,   /* it has used this state_dir, and is stopped or cannot be seen */
    CONTROLLER_UNKNOWN, /* none has */
};

static enum controller controller_of(struct doctor *doctor)
{
    const char *path = arena_printf(&doctor->arena, "%s/lock", doctor->rulebook->config->state_dir);
    const int fd = path ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    struct flock lock = {.l_type = F_RDLCK};

    if (fd < 0)
        return errno == EACCES ? CONTROLLER_RESTS : CONTROLLER_UNKNOWN;

    const bool is_held = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_held ? CONTROLLER_RUNS : CONTROLLER_RESTS;
}

struct comparison {
    int error; /* of loading the controller's rules, or 0 */
    struct problem problem;
    const char *difference;
};

static struct comparison compare(struct doctor *doctor, bool waits)
{
    const struct conduct_config *config = doctor->rulebook->config;
    const struct deadline deadline = deadline_in(waits ? CATCH_UP_MS : 0);

    for (;; usleep(250000)) {
        struct comparison result = {0};
        struct sources stored = {0};

        if ((*config->publish_dir
                 ? published_sources_load(&stored, config->publish_dir, "", &result.problem)
                 : sources_load(&stored, config->state_dir, "", &result.problem)) < 0)
            result.error = errno;
        else
            result.difference = difference_from(doctor, &stored);
        sources_free(&stored);
        if ((!result.difference && result.error != ENOENT) || deadline_left_ms(deadline) == 0)
            return result;
    }
}

static void report_unreadable(struct doctor *doctor, int error, const struct problem *problem)
{
    doctor_report(doctor, SEVERITY_PROBLEM,
                  error == ETIMEDOUT ? "mend the mount; jobs are judged meanwhile"
                  : error == EINVAL  ? "install the controller's version of slurm-conduct here"
                  : error == EPERM   ? "let nobody but SlurmUser write in publish_dir"
                  : error == EACCES  ? "let everybody enter publish_dir and the folders above it"
                                     : "mount it here, give the controller the same publish_dir, "
                                       "and run conduct doctor there",
                  "Login nodes cannot tell the rules: %s.", problem->text);
}

/* Gives whether it has found nothing. */
static bool check_folder(struct doctor *doctor)
{
    const char *folder = doctor->rulebook->config->publish_dir;
    struct sources published = {0};
    struct problem problem;
    struct stat status;
    const int error = published_sources_load(&published, folder, "", &problem) < 0 ? errno : 0;
    const bool exists = error != ETIMEDOUT && stat(folder, &status) == 0 && S_ISDIR(status.st_mode);

    sources_free(&published);
    if (error == ETIMEDOUT && !doctor->goes_by_published)
        report_unreadable(doctor, error, &problem);
    else if (exists && status.st_mode & S_IWOTH)
        doctor_report(doctor, SEVERITY_PROBLEM,
                      arena_printf(&doctor->arena, "chmod o-w %s", folder),
                      "Every user can write in %s, and so spoil what others are shown.", folder);
    else if (exists && !error && doctor->is_login_node &&
             status.st_mtime < doctor->now - ABANDONED_AFTER)
        doctor_report(
            doctor, SEVERITY_PROBLEM, "see that the controller runs, and run conduct doctor there",
            "No controller has published in %s since %s, so its rules may be out of date.", folder,
            timestamp_of(status.st_mtime).text);
    else
        return doctor->is_login_node || doctor_check_publishing(doctor);
    return false;
}

void check_published(struct doctor *doctor)
{
    const struct conduct_config *config = doctor->rulebook->config;
    const enum controller controller = controller_of(doctor);

    if ((*config->publish_dir && !check_folder(doctor)) || doctor->goes_by_published ||
        doctor->is_candidate || (controller == CONTROLLER_RESTS && !doctor->is_login_node))
        return;

    const struct comparison found = compare(doctor, controller == CONTROLLER_RUNS);
    if (found.difference)
        doctor_report(doctor, SEVERITY_PROBLEM,
                      !doctor->is_login_node && controller == CONTROLLER_RUNS
                          ? "see that the controller reads this file, and what its log says"
                      : *config->publish_dir
                          ? "make changes on the controller, and leave only publish_dir in "
                            "conduct.conf here"
                          : "copy the controller's conduct.conf and conduct.d, or use publish_dir",
                      "The rules of %s differ from those in force at the controller, first in %s.",
                      config->file->path, found.difference);
    else if (found.error && *config->publish_dir &&
             (found.error != ENOENT || doctor->is_login_node || controller == CONTROLLER_RUNS))
        report_unreadable(doctor, found.error, &found.problem);
    else if (found.error && doctor->is_login_node)
        doctor_report(doctor, SEVERITY_ADVICE,
                      "set publish_dir on the controller, and the same here",
                      "Nothing here shows whether these are the controller's rules.");
}

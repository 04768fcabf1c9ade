#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/deadline.h"
#include "conduct/doctor/diagnosis.h"
#include "conduct/site.h"
#include "job_submit/publish/published_sources.h"
#include "job_submit/publish/rules_staging.h"

/* How long a running controller is given to load and publish an edit. */
#define CATCH_UP_MS 10000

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
        for (size_t i = 0; i < section->count; i++) {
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

/* The first setting or file in which the rules here differ from the stored ones, or NULL. */
static const char *difference_from(struct doctor *doctor, const struct sources *stored)
{
    struct rulebook *theirs = site_stored_rulebook(stored, "/dev/null", NULL);
    struct settings_file *here = rules_public_settings(doctor->rulebook);
    struct settings_file *there = theirs ? rules_public_settings(theirs) : NULL;
    const char *found = NULL;

    doctor->arena.failed |= !here || !there;
    if (here && there && !(found = setting_apart(here, there, &doctor->arena)) &&
        !(found = setting_apart(there, here, &doctor->arena)) &&
        !(found = file_apart(&doctor->rulebook->sources, stored, &doctor->arena)))
        found = file_apart(stored, &doctor->rulebook->sources, &doctor->arena);
    settings_destroy(there);
    settings_destroy(here);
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

    if (published_sources_load(&published, folder, "", &problem) < 0 && errno == ETIMEDOUT) {
        report_unreadable(doctor, ETIMEDOUT, &problem);
        return false;
    }
    sources_free(&published);
    if (stat(folder, &status) == 0 && S_ISDIR(status.st_mode) && (status.st_mode & S_IWOTH)) {
        doctor_report(
            doctor, SEVERITY_PROBLEM, arena_printf(&doctor->arena, "chmod o-w %s", folder),
            "Every user can write in %s, and so make up the rules that others are shown.", folder);
        return false;
    }
    return doctor->is_login_node || doctor_check_publishing(doctor);
}

void check_published(struct doctor *doctor)
{
    const struct conduct_config *config = doctor->rulebook->config;
    const enum controller controller = controller_of(doctor);

    if (doctor->goes_by_published || (*config->publish_dir && !check_folder(doctor)) ||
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

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/notify/notify.h"
#include "conduct/doctor/diagnosis.h"
#include "conduct/grant/grant_people.h"

void check_mode(struct doctor *doctor)
{
    const struct setting *mode =
        settings_find(settings_section(doctor->rulebook->config->file, "conduct"), "mode");

    if (mode && (settings_same(mode->value, "audit") || settings_same(mode->value, "warn")))
        doctor_report(doctor, SEVERITY_ADVICE,
                      "when `conduct report` shows what you expect, remove that line",
                      "%s:%d: with mode = %s, no job is refused or limited.",
                      doctor->rulebook->config->file->path, mode->line, mode->value);
}

static void check_people(struct doctor *doctor, const struct grant *grant)
{
    struct problem_list unknown = {0};

    grant_people_check(grant, &unknown);
    for (size_t i = 0; i < unknown.count; i++)
        doctor_report(doctor, SEVERITY_PROBLEM, "correct the name, or end the grant",
                      "%s:%d: [grant %s]: %s.", doctor->rulebook->config->file->path, grant->line,
                      grant->name, unknown.items[i].text);
    problem_list_clear(&unknown);
}

void check_grants(struct doctor *doctor)
{
    const struct rulebook *rulebook = doctor->rulebook;
    const char *path = rulebook->config->file->path;

    for (const struct grant *grant = rulebook->grants;
         grant < rulebook->grants + rulebook->grant_count; grant++) {
        if (doctor->now >= grant->lapses)
            doctor_report(doctor, SEVERITY_ADVICE, "remove it, or give it a later date",
                          "%s:%d: [grant %s] lapsed after %s.", path, grant->line, grant->name,
                          grant->until);
        else if (!grant->users && !grant->groups && !doctor->cluster->accounts_enforced)
            doctor_report(
                doctor, SEVERITY_PROBLEM,
                "name a user or a group in it, or set AccountingStorageEnforce=associations",
                "%s:%d: [grant %s] has no effect: it names only an account, and here anyone "
                "can claim any account.",
                path, grant->line, grant->name);
        else
            check_people(doctor, grant);
    }
}

static void require_secret(struct doctor *doctor, const char *path, const char *fix)
{
    struct stat status;

    if (stat(path, &status) == 0 && (status.st_mode & S_IROTH))
        doctor_report(doctor, SEVERITY_PROBLEM, fix,
                      "The webhook's URL is in %s, where every user can read it and so post to the "
                      "lab's chat.",
                      path);
}

void check_notify(struct doctor *doctor)
{
    const struct settings_file *file = doctor->rulebook->config->file;
    struct notify_settings notify;
    struct problem problem;

    notify_read_settings(file, &notify, NULL);
    if (!notify_is_on(&notify))
        return;
    if (*notify.url)
        require_secret(
            doctor, file->path,
            "move it to a file that only SlurmUser can read, and name that with url_file");
    if (*notify.url_file)
        require_secret(doctor, notify.url_file,
                       arena_printf(&doctor->arena, "chmod o-r %s", notify.url_file));

    /* It is right that an ordinary user cannot read it. */
    if (*notify.url_file && access(notify.url_file, R_OK) != 0 && errno == EACCES)
        return;
    if (notify_check(&notify, &problem) < 0)
        doctor_report(doctor, SEVERITY_PROBLEM, "mend that, or remove [notify] from conduct.conf",
                      "Nothing can be announced: %s.", problem.text);
}

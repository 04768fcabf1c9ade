/* Whom the server acts as, and where it keeps their jobs. Set at the start, and then only read. */
#ifndef WEB_BASE_WEB_ACCOUNT_H
#define WEB_BASE_WEB_ACCOUNT_H

#include <stdint.h>

#include "common/arena.h"
#include "common/settings/settings.h"

struct web_account {
    const char *user;
    const char *home;
    const char *jobs_folder; /* absolute; holds a folder for each job */
    const char *settings;    /* conduct.conf */
    const char *conduct;     /* the command that is installed beside this program */
    int64_t upload_most;     /* bytes in one file */

    /* All that tools, and so jobs, get: what a login starts with, and where Slurm is. */
    const char *env[10];
};

/* Fills all but `upload_most`, sets PATH, and makes the jobs folder: for NULL, the default one. */
int web_account_load(struct web_account *account, const char *jobs_folder, struct arena *arena,
                     struct problem *problem);

/* conduct.conf as it is now, with what the controller has published. NULL for want of memory. */
struct settings_file *web_account_settings(const struct web_account *account,
                                           struct problem_list *problems);

#endif

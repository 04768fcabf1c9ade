/* A new version of conduct.conf beside the old, which can be read and judged before it counts. */
#ifndef CONDUCT_GRANT_CONFIG_DRAFT_H
#define CONDUCT_GRANT_CONFIG_DRAFT_H

#include <limits.h>

#include "common/settings/settings.h"
#include "common/text.h"

struct config_draft {
    char target[PATH_MAX]; /* where any link leads */
    char path[PATH_MAX + sizeof(".XXXXXX")];
    int lock;
    bool is_new;               /* the target is an empty file that was made to be locked */
    struct text content;       /* of the target */
    struct settings_file *old; /* the same, read as settings */
};

/* Waits until no other command has a draft of that file. End it even after a failure. */
int config_draft_begin(struct config_draft *draft, const char *config_path,
                       struct problem *problem);

/* Writes it with the target's owner, mode and ACL, and reads it back. */
struct settings_file *config_draft_write(struct config_draft *draft, const struct text *edited,
                                         struct problem *problem);

/* Puts it in the target's place, in one step. */
int config_draft_commit(struct config_draft *draft, struct problem *problem);

void config_draft_end(struct config_draft *draft);

#endif

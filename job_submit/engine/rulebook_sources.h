/*
 * The files that a rulebook was made from, each in its last good version, and the copy of them
 * that outlives the controller.
 */
#ifndef JOB_SUBMIT_ENGINE_RULEBOOK_SOURCES_H
#define JOB_SUBMIT_ENGINE_RULEBOOK_SOURCES_H

#include "common/arena.h"
#include "common/settings/settings.h"

#define SOURCES_FILE "last-good.json" /* in state_dir */
#define MODULE_FOLDER "lib"           /* these two in the policy folder */
#define MESSAGE_FOLDER "messages"

struct source {
    const char
        *name; /* from the policy folder: "gpu-limit.lua", "lib/cards.lua", "messages/es.po" */
    struct slice content;
    struct source *next;
};

/* Starts as {0}. `arena.failed` says that a part is missing for want of memory. */
struct sources {
    struct settings_file *settings;
    struct source *files; /* in the order in which they were added */
    struct arena arena;
};

/* Copies both. The copy of the content ends with a zero byte. */
void sources_add(struct sources *sources, const char *name, struct slice content);

/*
 * Copies a policy's file and the modules that follow it. Each policy is followed by all that it
 * requires, so that its last good version keeps the versions of them with which it last loaded.
 */
void sources_add_policy(struct sources *sources, const struct source *file);

/* The first of that name, or NULL. `sources` may be NULL. */
const struct source *sources_find(const struct sources *sources, const char *name);

/* Everybody may read the copy only if everybody may read the originals, and they hold no URL. */
int sources_save(const struct sources *sources, const char *policy_dir, const char *state_dir,
                 struct problem *problem);

/*
 * Fills `sources` from the stored form. Its settings get `config_path` as their path. After a
 * failure it is empty. Loading sets errno, which is ENOENT if nothing was ever saved.
 */
int sources_parse(struct sources *sources, const char *stored, const char *config_path);
int sources_load(struct sources *sources, const char *state_dir, const char *config_path,
                 struct problem *problem);

void sources_free(struct sources *sources);

#endif

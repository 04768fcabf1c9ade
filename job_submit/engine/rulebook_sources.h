/*
 * The files that a rulebook was made from, each in its last good version, and the copy of them
 * that outlives the controller.
 */
#ifndef JOB_SUBMIT_ENGINE_RULEBOOK_SOURCES_H
#define JOB_SUBMIT_ENGINE_RULEBOOK_SOURCES_H

#include "common/arena.h"
#include "common/settings/settings.h"

#define SOURCES_FILE "last-good.json" /* in state_dir */

struct source {
    const char *name; /* from the policy folder: "gpu-limit.lua", "messages/es.po" */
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

/* NULL if there is none of that name. `sources` may be NULL. */
const struct source *sources_find(const struct sources *sources, const char *name);

/* Everybody may read the copy only if everybody may read the originals, and they hold no URL. */
int sources_save(const struct sources *sources, const char *policy_dir, const char *state_dir,
                 struct problem *problem);

/*
 * Fills `sources` from the stored form. The settings then pass for those at `config_path`. After a
 * failure it is empty. Loading sets errno, which is ENOENT if nothing was ever saved.
 */
int sources_parse(struct sources *sources, const char *stored, const char *config_path);
int sources_load(struct sources *sources, const char *state_dir, const char *config_path,
                 struct problem *problem);

void sources_free(struct sources *sources);

#endif

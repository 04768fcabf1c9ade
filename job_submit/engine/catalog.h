/* Translations and rewordings of what users read, from gettext's PO files. */
#ifndef JOB_SUBMIT_ENGINE_CATALOG_H
#define JOB_SUBMIT_ENGINE_CATALOG_H

#include "common/problem.h"
#include "job_submit/engine/rulebook_sources.h"

struct catalog;

/*
 * Reads FOLDER/LANGUAGE.po, then FOLDER/site.po over it. Only English needs no file, and site.po
 * is optional. Reports, with file and line, what it cannot parse and any entry whose msgstr has a
 * {placeholder} that its msgid lacks; keeps the other entries. NULL only when memory ran out.
 * `language` is in any letter case; pt_BR reads pt.po, then pt_BR.po, and needs one of them. One
 * that has no file is reported with those that have. Of two entries for a sentence the later wins.
 */
struct catalog *catalog_load(const char *folder, const char *language,
                             struct problem_list *problems);

struct catalog_versions {
    const struct sources *last_good; /* or NULL */
    struct sources *good;            /* gets the latest good version of each file that is read */
    bool lacks_folder;               /* so the last good versions are all that there is */
    size_t stale_count;              /* gets the number of them that were needed */
};

/* The same, but a file with a mistake goes over its last good version, and so loses no entry. */
struct catalog *catalog_reload(const char *folder, const char *language,
                               struct catalog_versions *versions, struct problem_list *problems);

void catalog_destroy(struct catalog *catalog);

/* The sentence to show for an English one: itself, if there is no entry. `catalog` may be NULL. */
const char *catalog_translate(const struct catalog *catalog, const char *english);

#endif

/* Translations and rewordings of what users read, from gettext's PO files. */
#ifndef ENGINE_CATALOG_H
#define ENGINE_CATALOG_H

#include "common/problem.h"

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
void catalog_destroy(struct catalog *catalog);

/* The sentence to show for an English one: itself, if there is no entry. `catalog` may be NULL. */
const char *catalog_translate(const struct catalog *catalog, const char *english);

#endif

/* Edits of conduct.conf's bytes that leave every other line, and all line ends, as they were. */
#ifndef CONDUCT_GRANT_CONFIG_EDIT_H
#define CONDUCT_GRANT_CONFIG_EDIT_H

#include "common/settings/settings.h"
#include "common/slice.h"
#include "common/text.h"

/* Each adds to `edited` the whole of `content`, with that section at its end, or without it. */
void config_edit_append(struct slice content, const struct settings_section *section,
                        struct text *edited);

/*
 * `section` was read from `content`. A line of it that has a comment becomes one. A repeat of its
 * header with no entry under it stays.
 */
void config_edit_remove(struct slice content, const struct settings_section *section,
                        struct text *edited);

#endif

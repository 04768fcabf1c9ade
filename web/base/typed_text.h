/* What people type, and the ways in which it goes into a script and stays text. */
#ifndef WEB_BASE_TYPED_TEXT_H
#define WEB_BASE_TYPED_TEXT_H

#include <stdbool.h>

#include "common/text.h"

/* UTF-8 without a control character. */
bool typed_is_line(const char *string);

/* A line that names a file in a folder, and no hidden one. */
bool typed_is_file_name(const char *string);

/* Adds one word for bash, quoted if it has to be. */
void typed_add_shell_word(struct text *script, const char *word);

/* Adds "#SBATCH OPTION=VALUE", quoted as sbatch reads it. A value that is no line fails the text.
 */
void typed_add_directive(struct text *script, const char *option, const char *value);

#endif

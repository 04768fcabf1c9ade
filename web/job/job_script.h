/*
 * The form's fields as a batch script. Only a typed command, a pasted script and the site's own
 * settings are shell code: every other field stays text. No rule is judged here.
 */
#ifndef WEB_JOB_JOB_SCRIPT_H
#define WEB_JOB_JOB_SCRIPT_H

#include <json.h>

#include "common/text.h"

/*
 * Adds the script, which runs in `own_folder` unless the form names another. A field that cannot
 * be used is left out of it. Gives an object with the name of each such field and a word for its
 * mistake, which the page translates.
 */
json_object *job_script_write(const json_object *form, const json_object *programs,
                              const char *own_folder, const char *home, struct text *script);

/* Adds the folder that the form names, with "~" spelt out. False if it names none. */
bool job_script_chosen_folder(const json_object *form, const char *home, struct text *folder);

#endif

/* The [program NAME] sections of conduct.conf: what the site offers in the form. */
#ifndef WEB_JOB_SITE_PROGRAMS_H
#define WEB_JOB_SITE_PROGRAMS_H

#include <json.h>

#include "common/settings/settings.h"

/*
 * An array of objects, each with `name` and the keys of its section, spelt as the form spells
 * them. A section with a mistake is reported and left out.
 */
json_object *site_programs(const struct settings_file *file, struct problem_list *problems);

#endif

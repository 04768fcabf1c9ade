/* What squeue and sinfo print, as objects. Control characters part the cells, so text stays whole.
 */
#ifndef WEB_BASE_SLURM_ROWS_H
#define WEB_BASE_SLURM_ROWS_H

#include <json.h>

#include "common/text.h"

struct slurm_column {
    const char *field; /* as --Format spells it */
    const char *key;
};

/* Adds the --Format option for the columns, which end with {0}. */
void slurm_rows_format(const struct slurm_column *columns, struct text *option);

/* An array of objects of strings. A row with too few or too many cells is left out. */
json_object *slurm_rows_parse(const struct slurm_column *columns, const char *output);

#endif

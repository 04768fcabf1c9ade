/* The status as one JSON object. docs/status.md has its fields. */
#ifndef CONDUCT_STATUS_STATUS_JSON_H
#define CONDUCT_STATUS_STATUS_JSON_H

#include <stdio.h>

#include "conduct/status/lab_status.h"

/* Fails only for want of memory, and may then have written a part. */
int status_json_write(const struct lab_status *status, FILE *stream);

#endif

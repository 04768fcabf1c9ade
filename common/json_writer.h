/*
 * Writes compact JSON into a text, for code that may run inside slurmctld, where json-c would crash
 * for want of memory. The caller adds the outermost "{" and each closing bracket. Every function
 * here first adds a comma, unless the text ends in an opening bracket.
 */
#ifndef COMMON_JSON_WRITER_H
#define COMMON_JSON_WRITER_H

#include "common/text.h"

/* The key and a colon, for a value that the caller adds. In a list, `key` is NULL. */
void json_add_key(struct text *json, const char *key);

/* Starts an object or a list: `bracket` is "{" or "[". */
void json_open(struct text *json, const char *key, const char *bracket);

/* NULL and UNSET add nothing. UNLIMITED is the string "unlimited". */
void json_add_text(struct text *json, const char *key, const char *value);
void json_add_number(struct text *json, const char *key, int64_t value);
void json_add_flag(struct text *json, const char *key, bool value);

#endif

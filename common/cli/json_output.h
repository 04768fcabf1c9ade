/* What a command prints for --json, built with json-c. Exits if memory runs out. */
#ifndef COMMON_CLI_JSON_OUTPUT_H
#define COMMON_CLI_JSON_OUTPUT_H

#include <json-c/json.h>
#include <stdbool.h>

/* An object that has "version": 1. */
json_object *json_output_create(void);

/* Adds what a json_object_new_*() gave to an object, or with a NULL key to a list. Returns it. */
json_object *json_put(json_object *parent, const char *key, json_object *value);

/* NULL is null. Any bytes are printed as text_add_json() has them: valid, and safe on a terminal.
 */
void json_put_text(json_object *parent, const char *key, const char *value);

/* Prints the object as one line, and frees it. */
void json_output_print(json_object *object);

/*
 * For an object that starts with a list too long to hold in memory. Prints the version and `key`,
 * then each item, then the members of `rest`, which has at least one. Frees the items and `rest`.
 */
void json_stream_begin(const char *key);
void json_stream_item(json_object *item, bool is_first);
void json_stream_end(json_object *rest);

#endif

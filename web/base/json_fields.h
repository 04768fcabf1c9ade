/* The few ways in which the server reads and builds JSON. Building exits when memory runs out. */
#ifndef WEB_BASE_JSON_FIELDS_H
#define WEB_BASE_JSON_FIELDS_H

#include <json.h>
#include <stddef.h>
#include <stdint.h>

/* NULL unless the bytes are one object, with no NUL in any string. */
json_object *fields_parse(const char *bytes, size_t length);

/* A member of that type, or NULL. `object` may be NULL. */
json_object *fields_get(const json_object *object, const char *key, json_type type);

/* "" and 0 stand for a member that is missing or of another type. */
const char *fields_string(const json_object *object, const char *key);
int64_t fields_integer(const json_object *object, const char *key);

/* 0 for what is no array. */
size_t fields_length(const json_object *array);

json_object *fields_new_object(void);
json_object *fields_new_array(void);

/* These two take the value over, and return it. */
json_object *fields_set(json_object *object, const char *key, json_object *value);
json_object *fields_append(json_object *array, json_object *value);

/* A NULL string gives null. */
void fields_set_string(json_object *object, const char *key, const char *value);
void fields_set_integer(json_object *object, const char *key, int64_t value);

/* Lives until the object changes. */
const char *fields_print(json_object *object);

#endif

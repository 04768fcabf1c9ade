#include "web/base/json_fields.h"

#include <json_visit.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/cli/terminal.h"

static void need(bool succeeded)
{
    if (!succeeded)
        exit(terminal_complain("out of memory"));
}

static json_object *made(json_object *value)
{
    need(value != NULL);
    return value;
}

static int stop_at_nul(json_object *value, int flags, json_object *parent, const char *key,
                       size_t *index, void *data)
{
    (void)flags, (void)parent, (void)key, (void)index, (void)data;
    if (json_object_is_type(value, json_type_string) &&
        strlen(json_object_get_string(value)) != (size_t)json_object_get_string_len(value))
        return JSON_C_VISIT_RETURN_ERROR;
    return JSON_C_VISIT_RETURN_CONTINUE;
}

json_object *fields_parse(const char *bytes, size_t length)
{
    json_tokener *tokener = json_tokener_new();

    need(tokener != NULL);

    /* Not JSON_TOKENER_STRICT, under which json-c 0.18 refuses all text beyond ASCII. */
    json_object *object =
        length < INT_MAX ? json_tokener_parse_ex(tokener, bytes, (int)length) : NULL;
    const bool is_whole = json_tokener_get_parse_end(tokener) == length;

    json_tokener_free(tokener);
    if (is_whole && json_object_is_type(object, json_type_object) &&
        json_c_visit(object, 0, stop_at_nul, NULL) == 0)
        return object;
    json_object_put(object);
    return NULL;
}

json_object *fields_get(const json_object *object, const char *key, json_type type)
{
    json_object *member = json_object_object_get(object, key);

    return json_object_is_type(member, type) ? member : NULL;
}

const char *fields_string(const json_object *object, const char *key)
{
    json_object *member = fields_get(object, key, json_type_string);

    return member ? json_object_get_string(member) : "";
}

int64_t fields_integer(const json_object *object, const char *key)
{
    return json_object_get_int64(fields_get(object, key, json_type_int));
}

size_t fields_length(const json_object *array)
{
    return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

json_object *fields_new_object(void)
{
    return made(json_object_new_object());
}

json_object *fields_new_array(void)
{
    return made(json_object_new_array());
}

json_object *fields_set(json_object *object, const char *key, json_object *value)
{
    need(json_object_object_add(object, key, value) == 0);
    return value;
}

json_object *fields_append(json_object *array, json_object *value)
{
    need(json_object_array_add(array, value) == 0);
    return value;
}

void fields_set_string(json_object *object, const char *key, const char *value)
{
    fields_set(object, key, value ? made(json_object_new_string(value)) : NULL);
}

void fields_set_integer(json_object *object, const char *key, int64_t value)
{
    fields_set(object, key, made(json_object_new_int64(value)));
}

const char *fields_print(json_object *object)
{
    const char *printed = json_object_to_json_string_ext(
        object, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

    need(printed != NULL);
    return printed;
}

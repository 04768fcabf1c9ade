#include "nodecheck/base/node_json.h"

#include <err.h>

#include "nodecheck/base/node_finding.h"

static void require_memory(bool has_memory)
{
    if (!has_memory)
        errx(EXIT_UNKNOWN, "out of memory");
}

/* json-c itself would pass on bytes that are not UTF-8. */
json_object *node_json_string(const char *string)
{
    json_object *object = json_object_new_string(string);
    struct text quoted = {0};

    text_add_json(&quoted, string);
    require_memory(object && !quoted.failed);
    json_object_set_serializer(object, json_object_userdata_to_json_string, text_take(&quoted),
                               json_object_free_userdata);
    return object;
}

json_object *node_json_put(json_object *object, const char *name, json_object *value)
{
    require_memory(object && value && json_object_object_add(object, name, value) == 0);
    return value;
}

json_object *node_json_append(json_object *array, json_object *value)
{
    require_memory(array && value && json_object_array_add(array, value) == 0);
    return value;
}

json_object *node_json_start(int version)
{
    json_object *root = json_object_new_object();

    node_json_put(root, "version", json_object_new_int(version));
    return root;
}

void node_json_finish(json_object *root, struct text *text)
{
    const char *json = json_object_to_json_string_ext(root, JSON_C_TO_STRING_SPACED);

    require_memory(json);
    text_printf(text, "%s\n", json);
    json_object_put(root);
}

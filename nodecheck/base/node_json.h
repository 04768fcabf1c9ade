/* Building JSON with json-c. Running out of memory ends the process, with the verdict unknown. */
#ifndef NODECHECK_BASE_NODE_JSON_H
#define NODECHECK_BASE_NODE_JSON_H

#include <json.h>

#include "common/text.h"

/* An object whose first member is "version". */
json_object *node_json_start(int version);

/* Written as valid UTF-8 that no terminal acts on, whatever bytes it has. */
json_object *node_json_string(const char *string);

/* Both take over `value`, and return it. */
json_object *node_json_put(json_object *object, const char *name, json_object *value);
json_object *node_json_append(json_object *array, json_object *value);

/* Adds one line to `text`, and frees `root`. */
void node_json_finish(json_object *root, struct text *text);

#endif

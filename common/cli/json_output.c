#include "common/cli/json_output.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/cli/terminal.h"
#include "common/text.h"

static void require_memory(bool has_memory)
{
    if (!has_memory)
        exit(terminal_complain("out of memory"));
}

json_object *json_output_create(void)
{
    json_object *root = json_object_new_object();

    json_put(root, "version", json_object_new_int(1));
    return root;
}

json_object *json_put(json_object *parent, const char *key, json_object *value)
{
    require_memory(parent && value);
    require_memory((key ? json_object_object_add(parent, key, value)
                        : json_object_array_add(parent, value)) == 0);
    return value;
}

/* json-c's own spelling of a string would let invalid UTF-8 and C1 controls through. */
void json_put_text(json_object *parent, const char *key, const char *value)
{
    struct text spelt = {0};

    text_add_json(&spelt, value);
    require_memory(!spelt.failed);
    json_object_set_serializer(json_put(parent, key, json_object_new_string(value ? value : "")),
                               json_object_userdata_to_json_string, spelt.data,
                               json_object_free_userdata);
}

static void print_and_free(const char *before, json_object *object, size_t skipped,
                           const char *after)
{
    const char *json = json_object_to_json_string_ext(object, JSON_C_TO_STRING_PLAIN);

    require_memory(object && json);
    printf("%s%s%s", before, json + skipped, after);
    json_object_put(object);
}

void json_output_print(json_object *object)
{
    print_and_free("", object, 0, "\n");
}

void json_stream_begin(const char *key)
{
    printf("{\"version\":1,\"%s\":[", key);
}

void json_stream_item(json_object *item, bool is_first)
{
    print_and_free(is_first ? "\n" : ",\n", item, 0, "");
}

void json_stream_end(json_object *rest)
{
    print_and_free("],\n", rest, sizeof "{" - 1, "\n");
}

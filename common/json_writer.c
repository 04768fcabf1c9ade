#include "common/json_writer.h"

#include "common/units.h"

void json_add_key(struct text *json, const char *key)
{
    const char *last = json->length > 0 ? &json->data[json->length - 1] : "";

    if (*last != '{' && *last != '[')
        text_add(json, ",");
    if (key) {
        text_add_json(json, key);
        text_add(json, ":");
    }
}

void json_open(struct text *json, const char *key, const char *bracket)
{
    json_add_key(json, key);
    text_add(json, bracket);
}

void json_add_text(struct text *json, const char *key, const char *value)
{
    if (!value)
        return;
    json_add_key(json, key);
    text_add_json(json, value);
}

void json_add_number(struct text *json, const char *key, int64_t value)
{
    if (value == UNSET)
        return;
    json_add_key(json, key);
    if (value == UNLIMITED)
        text_add_json(json, "unlimited");
    else
        text_add_number(json, value);
}

void json_add_flag(struct text *json, const char *key, bool value)
{
    json_add_key(json, key);
    text_add(json, value ? "true" : "false");
}

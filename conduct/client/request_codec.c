#include "conduct/client/request_codec.h"

#include <string.h>

/*
 * After the mark come the fields in the table's order, and then the arguments and the variables,
 * each list after its length.
 */
static const char mark[] = "\0conduct request";

static void add_number(struct text *encoded, int64_t number)
{
    text_add_bytes(encoded, (const char *)&number, sizeof(number));
}

/* Its size, which is 0 for NULL, and then the text with its terminator. */
static void add_text(struct text *encoded, const char *text)
{
    const size_t size = text ? strlen(text) + 1 : 0;

    add_number(encoded, (int64_t)size);
    text_add_bytes(encoded, text ? text : "", size);
}

static void add_texts(struct text *encoded, const char *const *texts, size_t count)
{
    add_number(encoded, (int64_t)count);
    for (size_t i = 0; i < count; i++)
        add_text(encoded, texts[i]);
}

void request_encode(struct text *encoded, const struct request *request)
{
    text_add_bytes(encoded, mark, sizeof(mark));
    for (size_t i = 0; i < request_field_count; i++) {
        if (field_is_text(&request_fields[i]))
            add_text(encoded, field_text(&request_fields[i], request));
        else
            add_number(encoded, field_number(&request_fields[i], request));
    }
    add_texts(encoded, request->argv, request->argc);
    add_texts(encoded, request->env, request->env_count);
}

/* Reading past the end leaves `rest` without a start, for good. */
static const char *take(struct slice *rest, size_t size)
{
    const char *taken = size <= rest->length ? rest->start : NULL;

    *rest = taken ? (struct slice){taken + size, rest->length - size} : (struct slice){NULL, 0};
    return taken;
}

static int64_t take_number(struct slice *rest)
{
    const char *bytes = take(rest, sizeof(int64_t));
    int64_t number = 0;

    if (bytes)
        memcpy(&number, bytes, sizeof(number));
    return number;
}

static const char *take_text(struct slice *rest)
{
    const size_t size = (size_t)take_number(rest);

    return size > 0 ? take(rest, size) : NULL;
}

static const char *const *take_texts(struct slice *rest, size_t *count, struct arena *arena)
{
    *count = (size_t)take_number(rest);

    const char **texts = arena_array(arena, *count, sizeof(*texts));
    for (size_t i = 0; texts && i < *count; i++)
        texts[i] = take_text(rest);
    return texts;
}

bool request_decode(struct slice *rest, struct request *request, struct arena *arena)
{
    const char *start = rest->start ? memmem(rest->start, rest->length, mark, sizeof(mark)) : NULL;

    if (!start)
        return false;
    take(rest, (size_t)(start - rest->start) + sizeof(mark));
    *request = request_blank();
    for (size_t i = 0; i < request_field_count; i++) {
        if (field_is_text(&request_fields[i]))
            field_set_text(&request_fields[i], request, take_text(rest));
        else
            field_set_number(&request_fields[i], request, take_number(rest));
    }
    request->argv = take_texts(rest, &request->argc, arena);
    request->env = take_texts(rest, &request->env_count, arena);
    return request->argv && request->env && rest->start;
}

#include "common/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Small enough for malloc's per-thread cache, and enough for an ordinary submission. */
#define BLOCK_SIZE 1000

struct arena_block {
    struct arena_block *older;
    alignas(int64_t) char bytes[];
};

static void *fail(struct arena *arena)
{
    arena->failed = true;
    return NULL;
}

static void *take(struct arena *arena, size_t size)
{
    size = (size + alignof(int64_t)) & ~(alignof(int64_t) - 1);
    if (size > arena->left) {
        const size_t room = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct arena_block *block = malloc(sizeof(*block) + room);

        if (!block)
            return fail(arena);
        block->older = arena->blocks;
        arena->blocks = block;
        arena->next = block->bytes;
        arena->left = room;
        arena->size += room;
    }
    void *taken = arena->next;
    arena->next += size;
    arena->left -= size;
    return taken;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    if (size > 0 && count > SIZE_MAX / 2 / size)
        return fail(arena);
    void *array = take(arena, count * size);
    return array ? memset(array, 0, count * size) : NULL;
}

char *arena_slice(struct arena *arena, struct slice slice)
{
    char *copy = take(arena, slice.length + 1);

    if (!copy)
        return NULL;
    if (slice.length > 0)
        memcpy(copy, slice.start, slice.length);
    copy[slice.length] = '\0';
    return copy;
}

char *arena_string(struct arena *arena, const char *string)
{
    return string ? arena_slice(arena, slice_of(string)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *string = length < 0 ? fail(arena) : take(arena, (size_t)length + 1);
    if (!string)
        return NULL;
    va_start(arguments, format);
    (void)vsnprintf(string, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return string;
}

char *arena_adopt(struct arena *arena, struct text *text)
{
    const struct slice content = {text_string(text), text->length};
    char *copy = text->failed ? fail(arena) : arena_slice(arena, content);

    text_free(text);
    return copy;
}

const char *arena_join(struct arena *arena, const char *first, const char *second)
{
    if (!first || !*first)
        return second;
    if (!second || !*second)
        return first;

    char *joined = take(arena, strlen(first) + strlen(second) + 2);
    if (joined)
        stpcpy(stpcpy(stpcpy(joined, first), ","), second);
    return joined;
}

void arena_free(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}

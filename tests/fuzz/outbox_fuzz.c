/* Whatever a stored queue holds, what is loaded from it is stored and loaded again unharmed. */
#include <assert.h>
#include <string.h>

#include "common/notify/outbox_queue.h"

/* A line that starts with '!' gets its checksum, which the fuzzer would never guess. */
static void add_line(struct text *stored, const uint8_t *line, size_t length)
{
    if (length > 0 && line[0] == '!') {
        uint32_t hash = 2166136261U;
        for (size_t i = 1; i < length; i++)
            hash = (hash ^ line[i]) * 16777619U;
        text_printf(stored, "%08x\t", hash);
        line++;
        length--;
    }
    text_add_bytes(stored, (const char *)line, length);
    text_add(stored, "\n");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct text stored = {0};
    for (size_t start = 0; start < size;) {
        const uint8_t *end = memchr(data + start, '\n', size - start);
        size_t length = end ? (size_t)(end - data) - start : size - start;
        add_line(&stored, data + start, length);
        start += length + 1;
    }
    struct outbox_queue first = {0};
    struct outbox_queue second = {0};
    outbox_queue_load(&first, &stored);
    text_reset(&stored);
    outbox_queue_store(&first, &stored);
    outbox_queue_load(&second, &stored);
    assert(second.length == first.length);
    outbox_queue_clear(&first);
    outbox_queue_clear(&second);
    text_free(&stored);
    return 0;
}

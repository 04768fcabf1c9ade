#include "common/notify/outbox_queue.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/units.h"

#define STATE_KIND "state/1"
#define NOTICE_KIND "notice/1"
#define CHECKSUM_LENGTH (sizeof "01234567\t" - 1)

/* Far beyond any real count or time, and far from overflowing. */
#define COUNT_MAX (INT64_MAX / 4)

enum line_result {
    LINE_LOADED,
    LINE_DAMAGED,
    LINE_OUT_OF_MEMORY,
};

static void free_entry(struct outbox_entry *entry)
{
    for (size_t i = 0; i < NOTICE_FORMAT_COUNT; i++)
        free(entry->bodies[i]);
}

void outbox_queue_pop(struct outbox_queue *queue)
{
    free_entry(&queue->entries[0]);
    queue->length--;
    memmove(queue->entries, queue->entries + 1, queue->length * sizeof queue->entries[0]);
    queue->counts.rejections = 0;
}

void outbox_queue_clear(struct outbox_queue *queue)
{
    while (queue->length > 0)
        free_entry(&queue->entries[--queue->length]);
}

/* Takes the entry over. -1 if a body is missing. */
static int append(struct outbox_queue *queue, struct outbox_entry entry)
{
    for (size_t i = 0; i < NOTICE_FORMAT_COUNT; i++) {
        if (!entry.bodies[i]) {
            free_entry(&entry);
            return -1;
        }
    }
    if (queue->length == OUTBOX_CAPACITY) {
        outbox_queue_pop(queue);
        queue->counts.dropped++;
    }
    queue->entries[queue->length++] = entry;
    return 0;
}

int outbox_queue_push(struct outbox_queue *queue, const struct notice *notice,
                      struct problem *problem)
{
    struct outbox_entry entry = {0};
    const char *cause = "out of memory";
    for (enum notice_format format = 0; format < NOTICE_FORMAT_COUNT; format++) {
        struct text body = {0};
        notice_render(notice, format, &body);
        if (body.length > OUTBOX_BODY_MAX) {
            body.failed = true;
            cause = "it is too large";
        }
        entry.bodies[format] = text_take(&body);
    }
    if (append(queue, entry) == 0)
        return 0;
    queue->counts.dropped++;
    return problem_set(problem, "a notification was dropped: %s", cause);
}

struct checksum {
    char text[CHECKSUM_LENGTH + 1];
};

static struct checksum checksum_of(const char *bytes, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * 16777619U;
    struct checksum checksum;
    snprintf(checksum.text, sizeof checksum.text, "%08" PRIx32 "\t", hash);
    return checksum;
}

/* Moves `line` to the end of `stored`. */
static void store_line(struct text *stored, struct text *line)
{
    text_printf(stored, "%s%s\n", checksum_of(line->data, line->length).text, text_string(line));
    stored->failed |= line->failed;
    text_reset(line);
}

void outbox_queue_store(const struct outbox_queue *queue, struct text *stored)
{
    const struct outbox_counts *counts = &queue->counts;
    const int64_t numbers[] = {counts->retry_at, counts->streak, counts->rejections,
                               counts->sent,     counts->failed, counts->dropped};
    struct text line = {0};
    text_add(&line, STATE_KIND);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        text_printf(&line, "\t%" PRId64, numbers[i]);
    store_line(stored, &line);

    for (size_t i = 0; i < queue->length; i++) {
        text_add(&line, NOTICE_KIND);
        for (size_t format = 0; format < NOTICE_FORMAT_COUNT; format++)
            text_printf(&line, "\t%s", queue->entries[i].bodies[format]);
        store_line(stored, &line);
    }
    text_free(&line);
}

static enum line_result load_state(struct outbox_queue *queue, char *fields)
{
    struct outbox_counts counts;
    int64_t *const numbers[] = {&counts.retry_at, &counts.streak, &counts.rejections,
                                &counts.sent,     &counts.failed, &counts.dropped};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        const char *field = strsep(&fields, "\t");
        if (!field || units_parse_integer(field, numbers[i], NULL) < 0 || *numbers[i] < 0 ||
            *numbers[i] > COUNT_MAX)
            return LINE_DAMAGED;
    }
    queue->counts = counts;
    return LINE_LOADED;
}

static enum line_result load_notice(struct outbox_queue *queue, char *fields)
{
    const char *bodies[NOTICE_FORMAT_COUNT];
    for (size_t i = 0; i < NOTICE_FORMAT_COUNT; i++)
        if (!(bodies[i] = strsep(&fields, "\t")))
            return LINE_DAMAGED;
    struct outbox_entry entry;
    for (size_t i = 0; i < NOTICE_FORMAT_COUNT; i++)
        entry.bodies[i] = strdup(bodies[i]);
    return append(queue, entry) == 0 ? LINE_LOADED : LINE_OUT_OF_MEMORY;
}

static enum line_result load_line(struct outbox_queue *queue, char *line, size_t length)
{
    if (length < CHECKSUM_LENGTH)
        return LINE_DAMAGED;
    char *fields = line + CHECKSUM_LENGTH;
    if (memcmp(line, checksum_of(fields, length - CHECKSUM_LENGTH).text, CHECKSUM_LENGTH) != 0)
        return LINE_DAMAGED;
    line[length] = '\0';
    const char *kind = strsep(&fields, "\t");
    if (strcmp(kind, STATE_KIND) == 0)
        return load_state(queue, fields);
    return strcmp(kind, NOTICE_KIND) == 0 ? load_notice(queue, fields) : LINE_DAMAGED;
}

int64_t outbox_queue_load(struct outbox_queue *queue, struct text *stored)
{
    int64_t damaged = 0;
    for (size_t start = 0; start < stored->length;) {
        char *line = stored->data + start;
        const char *end = memchr(line, '\n', stored->length - start);
        size_t length = end ? (size_t)(end - line) : stored->length - start;
        enum line_result result = length > 0 ? load_line(queue, line, length) : LINE_LOADED;
        if (result == LINE_OUT_OF_MEMORY)
            return -1;
        damaged += result == LINE_DAMAGED;
        start += length + 1;
    }
    queue->counts.dropped += damaged;
    return damaged;
}

#include "nodecheck/kernel/log_text.h"

#include "common/ascii.h"
#include "nodecheck/base/field.h"
#include "nodecheck/kernel/log_line.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void log_text_flush(struct log_text *text)
{
    if (*text->message)
        log_events_read(text->events, text->message);
    *text->message = '\0';
}

/*
 * dmesg and journalctl indent the further lines of a message, and give them no time. Such a line
 * may be the rest of a file's name, made to look like a message, so it never starts one.
 */
static bool continues_message(const struct log_text *text, const struct log_line *line,
                              size_t indent)
{
    return text->stamped && (indent > text->indent || !line->stamped);
}

static void read_line(struct log_text *text, const char *string)
{
    if (text->lines++ == 0)
        field_skip(&string, BYTE_ORDER_MARK);

    const struct log_line line = log_line_parse(string);
    const size_t indent = (size_t)(ascii_skip_space(string) - string);

    if (!line.stamped && indent <= text->indent && !text->unreadable_line &&
        (text->stamped || !field_starts_with(line.message, "NVRM: ")) &&
        log_events_mentions_xid(line.message))
        text->unreadable_line = text->lines;
    if (continues_message(text, &line, indent)) {
        if (*text->message)
            field_append(text->message, sizeof text->message, "\n", string + indent);
        return;
    }
    log_text_flush(text);
    if (line.stamped) {
        text->stamped = true;
        text->indent = indent;
    }
    if (!line.from_user_space)
        FIELD_SET(text->message, "%s", line.message);
}

/* What dmesg --color=always and journalctl add. */
static void remove_colours(char *line)
{
    char *kept = strchr(line, '\033');

    for (const char *next = kept; next;) {
        size_t length = field_starts_with(next, "\033[") ? 2 + strspn(next + 2, "0123456789;") : 0;

        if (length && next[length] == 'm')
            next += length + 1;
        else if ((*kept++ = *next++) == '\0')
            break;
    }
}

static void end_line(struct log_text *text)
{
    while (text->length > 0 && ascii_is_space(text->line[text->length - 1]))
        text->length--;
    text->line[text->length] = '\0';
    remove_colours(text->line);
    read_line(text, text->line);
    text->length = 0;
    text->unfinished = 0;
}

void log_text_add(struct log_text *text, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        text->unfinished++;
        if (bytes[i] == '\n')
            end_line(text);
        else if (bytes[i] != '\0' && text->length < sizeof text->line - 1)
            text->line[text->length++] = bytes[i]; /* A crash leaves runs of NUL in a log file. */
    }
}

void log_text_finish(struct log_text *text)
{
    if (text->unfinished > 0)
        end_line(text);
    log_text_flush(text);
    log_events_finish(text->events);
}

const char *log_text_other_format(const char *bytes, size_t length)
{
    static const struct {
        const char *magic;
        const char *what;
    } formats[] = {
        {"\x1f\x8b", "compressed with gzip"},
        {"\xfd\x37zXZ", "compressed with xz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
        {"BZh", "compressed with bzip2"},
        {"PK\x03\x04", "a zip archive"},
        {"LPKSHHRH", "a binary journal"},
        {"__CURSOR=", "an exported journal"},
        {"{", "JSON"},
        {"\xff\xfe", "UTF-16"},
        {"\xfe\xff", "UTF-16"},
    };

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t magic_length = strlen(formats[i].magic);

        if (length >= magic_length && memcmp(bytes, formats[i].magic, magic_length) == 0)
            return formats[i].what;
    }
    return NULL;
}

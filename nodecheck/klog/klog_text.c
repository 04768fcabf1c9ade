#include "nodecheck/klog/klog_text.h"

#include "common/ascii.h"
#include "common/utf8.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/klog/klog_line.h"

#define NO_BREAK_SPACE "\xc2\xa0"

static void flush(struct klog_text *text)
{
    if (*text->message)
        klog_events_read(text->events, text->message);
    *text->message = '\0';
}

static void read_line(struct klog_text *text, const char *string)
{
    if (text->lines++ == 0)
        string_skip(&string, UTF8_BYTE_ORDER_MARK);

    const struct klog_line line = klog_line_parse(string);
    const size_t indent = (size_t)(ascii_skip_space(string) - string);

    if (!line.stamped && indent <= text->indent && !text->unreadable_line &&
        (text->stamped || !string_starts_with(line.message, "NVRM: ")) &&
        klog_events_mentions_xid(line.message))
        text->unreadable_line = text->lines;
    /*
     * dmesg and journalctl indent the further lines of a message, and give them no time. Such a
     * line may be the rest of a file's name, made to look like a message, so it never starts one.
     */
    if (text->stamped && (indent > text->indent || !line.stamped)) {
        if (*text->message)
            fixed_append(text->message, sizeof text->message, "\n", string + indent);
        return;
    }
    flush(text);
    if (line.stamped) {
        text->stamped = true;
        text->indent = indent;
    }
    if (!line.from_user_space)
        FIXED_PRINTF(text->message, "%s", line.message);
}

static size_t colour_length(const char *text)
{
    const char *end = text;

    if (!string_skip(&end, "\033["))
        return 0;
    end += strspn(end, "0123456789;");
    return *end == 'm' ? (size_t)(end + 1 - text) : 0;
}

/* Undoes dmesg --color=always, and a trip through a web page. */
static void make_plain(char *line)
{
    char *kept = strpbrk(line, "\033\xc2");

    for (const char *next = kept; next;) {
        if (colour_length(next))
            next += colour_length(next);
        else if (string_skip(&next, NO_BREAK_SPACE))
            *kept++ = ' ';
        else if ((*kept++ = *next++) == '\0')
            break;
    }
}

static void end_line(struct klog_text *text)
{
    while (text->length > 0 && ascii_is_space(text->line[text->length - 1]))
        text->length--;
    text->line[text->length] = '\0';
    make_plain(text->line);
    read_line(text, text->line);
    text->length = 0;
    text->unfinished = 0;
}

void klog_text_add(struct klog_text *text, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        text->unfinished++;
        if (bytes[i] == '\n')
            end_line(text);
        else if (bytes[i] != '\0' && text->length < sizeof text->line - 1)
            text->line[text->length++] = bytes[i]; /* A crash leaves runs of NUL in a log file. */
    }
}

size_t klog_text_finish(struct klog_text *text)
{
    const size_t unfinished = text->unfinished;

    if (unfinished > 0)
        end_line(text);

    const int64_t events_before = text->events->total;

    flush(text);
    klog_events_finish(text->events);
    return text->events->total == events_before ? unfinished : 0;
}

const char *klog_text_other_format(const char *bytes, size_t length)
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
    if (length > 1 && memchr(bytes, '\r', length - 1) && !memchr(bytes, '\n', length))
        return "text whose lines end in a bare carriage return";
    return NULL;
}

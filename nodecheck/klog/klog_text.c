#include "nodecheck/klog/klog_text.h"

#include "common/ascii.h"
#include "common/utf8.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/klog/klog_line.h"

#define NO_BREAK_SPACE "\xc2\xa0"

static void flush(struct klog_text *text)
{
    if (*text->message && klog_events_read(text->events, text->message) && !text->stamped)
        text->kernel_lines++;
    *text->message = '\0';
}

/* Sets the trace that is being read aside, and takes up the one of `host`. */
static void switch_host(struct klog_text *text, const char *host)
{
    struct klog_events *events = text->events;
    struct klog_paused_trace *const end = text->paused + KLOG_PAUSED_MAX;

    if (strcmp(events->host, host) == 0)
        return;
    flush(text);
    for (struct klog_paused_trace *paused = text->paused;
         paused < end && events->trace.kind != TRACE_NONE; paused++) {
        if (paused->trace.kind == TRACE_NONE) {
            FIXED_PRINTF(paused->host, "%s", events->host);
            paused->trace = events->trace;
            events->trace.kind = TRACE_NONE;
        }
    }
    klog_events_finish(events);
    FIXED_PRINTF(events->host, "%s", host);
    *events->last_gpu = '\0';
    for (struct klog_paused_trace *paused = text->paused; paused < end; paused++) {
        if (paused->trace.kind != TRACE_NONE && strcmp(paused->host, host) == 0) {
            events->trace = paused->trace;
            paused->trace.kind = TRACE_NONE;
        }
    }
}

/*
 * In a log without times, "eth0: link up" looks like a host's line too. A trace goes on past such a
 * line, as it is taken up again by the next one that has no host.
 */
static const char *skip_host(struct klog_text *text, const char *string)
{
    const size_t length = text->is_one_hosts ? 0 : klog_line_host_length(string);
    char host[KLOG_HOST_MAX];

    FIXED_PRINTF(host, "%.*s", (int)length, string);
    switch_host(text, host);
    if (length == 0)
        return string;
    string += length + 1;
    string_skip(&string, " ");
    return string;
}

static void read_line(struct klog_text *text, const char *string)
{
    if (text->lines++ == 0)
        string_skip(&string, UTF8_BYTE_ORDER_MARK);
    string = skip_host(text, string);

    const struct klog_line line = klog_line_parse(string);
    const size_t indent = (size_t)(ascii_skip_space(string) - string);

    text->kernel_lines += line.is_kernels;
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
        text->is_one_hosts |= !*text->events->host;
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
    return *end == 'm' || *end == 'K' ? (size_t)(end + 1 - text) : 0;
}

/* Undoes the colours of dmesg and grep, and a trip through a web page. */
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
    text->binary_lines += !utf8_is_valid(text->line, strlen(text->line));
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
    for (size_t i = 0; i < KLOG_PAUSED_MAX; i++) {
        if (text->paused[i].trace.kind != TRACE_NONE)
            switch_host(text, text->paused[i].host);
        klog_events_finish(text->events);
    }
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
        {"{\"", "JSON"},
        {"{ \"", "JSON"},
        {"{\n", "JSON"},
        {"\xff\xfe", "UTF-16"},
        {"\xfe\xff", "UTF-16"},
    };

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        size_t magic_length = strlen(formats[i].magic);

        if (length >= magic_length && memcmp(bytes, formats[i].magic, magic_length) == 0)
            return formats[i].what;
    }
    if (length > 1 && memchr(bytes, '\r', length - 1) && !memchr(bytes, '\n', length) &&
        utf8_is_valid(bytes, utf8_cut(bytes, length, length - 1)))
        return "text whose lines end in a bare carriage return";
    return NULL;
}

#include "nodecheck/klog/klog_line.h"

#include "common/ascii.h"
#include "nodecheck/base/fixed_string.h"

/* A priority is a facility times 8 plus a level, and the kernel's facility is 0. */
#define KERNEL_PRIORITY_MOST 7

#define BRACKETS_LENGTH_MOST 64
#define WORDS_BEFORE_TIME_MOST 4 /* "Tue Mar 3 2026" */
#define WORDS_BEFORE_TAG_MOST 4  /* "PM CET 2026 gpu07" */
#define EPOCH_DIGITS_LEAST 9

static size_t word_length(const char *word)
{
    return strcspn(word, " \t");
}

static const char *next_word(const char *word)
{
    return ascii_skip_space(word + word_length(word));
}

/* A tag such as "sshd[12]:" ends the prefix, and so does the end of the line. */
static bool ends_prefix(const char *word)
{
    const size_t length = word_length(word);

    return length == 0 || word[length - 1] == ':';
}

/* "4,2102,99340112,-;" */
static bool read_kmsg_header(const char *cursor, struct klog_line *line)
{
    int64_t priority;
    int64_t sequence;

    if (!string_number(&cursor, &priority) || !string_skip(&cursor, ",") ||
        !string_number(&cursor, &sequence) || !string_skip(&cursor, ",") ||
        !string_number(&cursor, NULL) || !(cursor = strchr(cursor, ';')))
        return false;
    *line = (struct klog_line){.message = cursor + 1,
                               .stamped = true,
                               .from_user_space = priority > KERNEL_PRIORITY_MOST,
                               .is_kernels = priority <= KERNEL_PRIORITY_MOST,
                               .sequence = sequence};
    return true;
}

/* "<4>" from dmesg --raw and from syslog's wire formats. */
static void read_priority(struct klog_line *line)
{
    const char *cursor = line->message;
    int64_t priority;

    if (string_skip(&cursor, "<") && string_number(&cursor, &priority) &&
        string_skip(&cursor, ">")) {
        line->message = ascii_skip_space(cursor);
        line->from_user_space = priority > KERNEL_PRIORITY_MOST;
    }
}

/* "kern  :warn  : " from dmesg --decode: two columns of six. */
static void read_facility(struct klog_line *line)
{
    static const char shape[] = "......:......: ";
    const char *start = line->message;

    for (size_t i = 0; shape[i]; i++) {
        bool is_name = ascii_is_letter(start[i]) || ascii_is_digit(start[i]) || start[i] == ' ';

        if (shape[i] == '.' ? !is_name : start[i] != shape[i])
            return;
    }
    line->message = ascii_skip_space(start + strlen(shape));
    line->from_user_space |= !string_starts_with(start, "kern ");
}

/* Times in brackets and the caller's "[ T123]", but not a frame's "[<address>]". */
static const char *skip_brackets(const char *cursor)
{
    while (cursor[0] == '[') {
        size_t length = strcspn(cursor, "]");
        bool is_address = cursor[1] == '<' && !memchr(cursor, '.', length);

        if (!cursor[length] || length > BRACKETS_LENGTH_MOST || is_address ||
            strcspn(cursor, "0123456789") > length)
            break;
        cursor = ascii_skip_space(cursor + length + 1);
    }
    return cursor;
}

/* A word with "9:41:07" in it, or seconds since 1970. */
static bool is_time(const char *word)
{
    const char *colon = memchr(word, ':', word_length(word));

    if (strspn(word, "0123456789") >= EPOCH_DIGITS_LEAST)
        return true;
    return colon && colon > word && ascii_is_digit(colon[-1]) && ascii_is_digit(colon[1]) &&
           ascii_is_digit(colon[2]) && colon[3] == ':' && ascii_is_digit(colon[4]);
}

static const char *skip_date(const char *start)
{
    const char *word = start;

    for (int i = 0; i <= WORDS_BEFORE_TIME_MOST && !ends_prefix(word); i++) {
        if (is_time(word))
            return next_word(word);
        word = next_word(word);
    }
    return start;
}

static const char *skip_kernel_tag(const char *start, int words_before)
{
    const char *word = start;

    for (int i = 0; i <= words_before; i++) {
        if (string_skip(&word, "kernel:") || string_skip(&word, "kernel - - - "))
            return skip_brackets(ascii_skip_space(word));
        if (ends_prefix(word))
            break;
        word = next_word(word);
    }
    return start;
}

struct klog_line klog_line_parse(const char *text)
{
    const char *start = ascii_skip_space(text);
    struct klog_line line = {.message = start, .sequence = -1};

    if (read_kmsg_header(start, &line))
        return line;
    read_priority(&line);
    read_facility(&line);

    const char *after_brackets = skip_brackets(line.message);
    const bool has_brackets = after_brackets != line.message;
    const char *after_time = has_brackets ? after_brackets : skip_date(line.message);
    /* Of those who write a bare date, only dmesg puts a comma in it. */
    const bool is_dmesg =
        has_brackets || line.message != start || memchr(start, ',', after_time - start);

    line.message = skip_kernel_tag(after_time, has_brackets ? 1 : WORDS_BEFORE_TAG_MOST);
    line.stamped = line.message != start;
    line.is_kernels = !line.from_user_space && (is_dmesg || line.message != after_time);
    return line;
}

size_t klog_line_host_length(const char *text)
{
    static const char *const kernels_tags[] = {
        "NVRM:", "INFO:", "BUG:",      "BTRFS:",  "CPU:",    "RIP:",
        "Oops:", "rcu:",  "watchdog:", "nvidia-", "kernel:", NULL};
    size_t length = 0;

    while (ascii_is_letter(text[length]) || ascii_is_digit(text[length]) ||
           (text[length] && strchr("-_./", text[length])))
        length++;
    if (text[length] != ':' || !strchr(" [", text[length + 1]) ||
        string_starts_with_any(text, kernels_tags))
        return 0;
    return length;
}

#include "common/slurm/nodelist.h"

#include <stdint.h>
#include <string.h>

#include "common/ascii.h"

#define LONGEST_NAME 255
#define LONGEST_NUMBER 19 /* so many digits always fit a uint64_t */
#define MOST_BRACKETS 16

/* "01-04" or "7". The numbers are padded with zeros to the width of the first. */
struct range {
    uint64_t low, high;
    size_t width;
    const char *end; /* the ',' or ']' after it */
};

/* The text before a pair of brackets, and the number that they stand for at present. */
struct bracket {
    const char *prefix;
    const char *open, *close;
    struct range range;
    uint64_t number;
};

/* One item of a list, such as "rack[1-2]n[1-3]-ib". */
struct pattern {
    struct bracket brackets[MOST_BRACKETS];
    size_t bracket_count;
    const char *suffix, *end;
    uint64_t name_count;
};

static bool is_separator(char byte)
{
    return byte == ',' || byte == ' ' || byte == '\t' || byte == '\n';
}

static size_t padded_length(uint64_t number, size_t width)
{
    size_t digits = 1;

    for (; number >= 10; number /= 10)
        digits++;
    return digits > width ? digits : width;
}

/* Slurm lets blanks and a '+' lead a number, and counts them as padding. Returns the end. */
static const char *read_number(const char *start, uint64_t *number)
{
    const char *at = start;

    while (*at == ' ' || *at == '\t')
        at++;
    if (*at == '+')
        at++;
    if (!ascii_is_digit(*at))
        return NULL;
    for (*number = 0; ascii_is_digit(*at); at++) {
        if (at - start >= LONGEST_NUMBER)
            return NULL;
        *number = *number * 10 + (uint64_t)(*at - '0');
    }
    return at;
}

/* Slurm reads "7-" as "7". */
static bool read_range(const char *start, struct range *range)
{
    const char *at = read_number(start, &range->low);

    if (!at)
        return false;
    range->width = (size_t)(at - start);
    range->high = range->low;
    if (*at == '-' && *++at != ',' && *at != ']')
        at = read_number(at, &range->high);
    range->end = at;
    return at && (*at == ',' || *at == ']') && range->low <= range->high;
}

/* Finds `close`, how many numbers there are, and the length of the longest. */
static bool measure_bracket(struct bracket *bracket, uint64_t *count, size_t *longest)
{
    struct range range = {.end = bracket->open};

    do {
        if (!read_range(range.end + 1, &range))
            return false;
        *count += range.high - range.low + 1;
        if (*count > NODELIST_MOST) {
            *count = NODELIST_MOST + 1;
            break;
        }
        if (padded_length(range.high, range.width) > *longest)
            *longest = padded_length(range.high, range.width);
    } while (*range.end == ',');
    bracket->close = range.end;
    return true;
}

/* Adds the brackets at the pattern's end to it, and the most that they spell to `length`. */
static bool read_bracket(struct pattern *pattern, size_t *length)
{
    struct bracket bracket = {.prefix = pattern->suffix, .open = pattern->end};
    uint64_t count = 0;
    size_t longest = 0;

    if (pattern->bracket_count == MOST_BRACKETS || !measure_bracket(&bracket, &count, &longest))
        return false;
    pattern->brackets[pattern->bracket_count++] = bracket;
    pattern->suffix = pattern->end = bracket.close + 1;
    pattern->name_count *= count;
    *length += longest;
    return pattern->name_count <= NODELIST_MOST;
}

/* Moves *cursor past the next item. Returns 1, or 0 at the end, or -1 if the item is invalid. */
static int next_pattern(const char **cursor, struct pattern *pattern)
{
    size_t length = 0;

    while (is_separator(**cursor))
        ++*cursor;
    pattern->bracket_count = 0;
    pattern->name_count = 1;
    pattern->suffix = pattern->end = *cursor;
    while (*pattern->end != '\0' && !is_separator(*pattern->end)) {
        if (*pattern->end != '[' && *pattern->end != ']') {
            pattern->end++;
            length++;
        } else if (*pattern->end == ']' || !read_bracket(pattern, &length)) {
            return -1;
        }
    }
    *cursor = pattern->end;
    return length > LONGEST_NAME ? -1 : length > 0;
}

int64_t nodelist_count(const char *list)
{
    struct pattern pattern;
    int64_t count = 0;
    int found = 0;

    while (list && count <= NODELIST_MOST && (found = next_pattern(&list, &pattern)) != 0) {
        if (found < 0 && pattern.name_count <= NODELIST_MOST)
            return -1;
        count += (int64_t)pattern.name_count;
    }
    return count;
}

bool nodelist_has_function(const char *list)
{
    return list && strchr(list, '{');
}

bool nodelist_is_valid(const char *list)
{
    const int64_t count = nodelist_count(list);

    return count >= 0 && count <= NODELIST_MOST;
}

static void enter_range(struct bracket *bracket, const char *start)
{
    read_range(start, &bracket->range);
    bracket->number = bracket->range.low;
}

/* Returns false when the bracket has come round to its first number again. */
static bool turn(struct bracket *bracket)
{
    if (bracket->number < bracket->range.high) {
        bracket->number++;
        return true;
    }

    const bool more = bracket->range.end != bracket->close;

    enter_range(bracket, (more ? bracket->range.end : bracket->open) + 1);
    return more;
}

/* In Slurm's order: the last bracket turns fastest, then the first, the second and so on. */
static bool next_name(struct pattern *pattern)
{
    const size_t count = pattern->bracket_count;

    for (size_t i = 0; i < count; i++)
        if (turn(&pattern->brackets[(i + count - 1) % count]))
            return true;
    return false;
}

static void spell_name(const struct pattern *pattern, char *name)
{
    for (size_t i = 0; i < pattern->bracket_count; i++) {
        const struct bracket *bracket = &pattern->brackets[i];
        const size_t length = padded_length(bracket->number, bracket->range.width);
        uint64_t number = bracket->number;

        name = mempcpy(name, bracket->prefix, (size_t)(bracket->open - bracket->prefix));
        for (size_t digit = length; digit > 0; digit--, number /= 10)
            name[digit - 1] = (char)('0' + number % 10);
        name += length;
    }
    name = mempcpy(name, pattern->suffix, (size_t)(pattern->end - pattern->suffix));
    *name = '\0';
}

int nodelist_each(const char *list, bool (*visit)(const char *name, void *data), void *data)
{
    struct pattern pattern;
    char name[LONGEST_NAME + 1];

    if (!list)
        return 0;
    if (!nodelist_is_valid(list))
        return -1;
    while (next_pattern(&list, &pattern) > 0) {
        for (size_t i = 0; i < pattern.bracket_count; i++)
            enter_range(&pattern.brackets[i], pattern.brackets[i].open + 1);
        do {
            spell_name(&pattern, name);
            if (!visit(name, data))
                return 0;
        } while (next_name(&pattern));
    }
    return 0;
}

/* Sets ends[n] for each n at which a number of the bracket that starts at name[start] can end. */
static void match_bracket(const struct bracket *bracket, const char *name, size_t start, bool *ends)
{
    struct range range = {.end = bracket->open};

    while (range.end != bracket->close && read_range(range.end + 1, &range)) {
        uint64_t number = 0;

        for (size_t n = 1; n <= LONGEST_NUMBER && ascii_is_digit(name[start + n - 1]); n++) {
            number = number * 10 + (uint64_t)(name[start + n - 1] - '0');
            if (number >= range.low && number <= range.high &&
                n == padded_length(number, range.width))
                ends[start + n] = true;
        }
    }
}

/* "a[1-11][1-11]" can spell a111 in two ways, so this follows every place that it may be at. */
static bool matches(const struct pattern *pattern, const char *name, size_t length)
{
    const size_t suffix = (size_t)(pattern->end - pattern->suffix);
    bool places[LONGEST_NAME + 1] = {true};

    for (size_t i = 0; i < pattern->bracket_count; i++) {
        const struct bracket *bracket = &pattern->brackets[i];
        const size_t prefix = (size_t)(bracket->open - bracket->prefix);
        bool ends[LONGEST_NAME + 1] = {false};

        for (size_t at = 0; at + prefix < length; at++)
            if (places[at] && memcmp(name + at, bracket->prefix, prefix) == 0)
                match_bracket(bracket, name, at + prefix, ends);
        memcpy(places, ends, sizeof(places));
    }
    return suffix <= length && places[length - suffix] &&
           memcmp(name + length - suffix, pattern->suffix, suffix) == 0;
}

bool nodelist_contains(const char *list, const char *name)
{
    struct pattern pattern;

    if (!list || !name || strlen(name) > LONGEST_NAME || !nodelist_is_valid(list))
        return false;
    while (next_pattern(&list, &pattern) > 0)
        if (matches(&pattern, name, strlen(name)))
            return true;
    return false;
}

/* "gpu07": a stem of 3 bytes, then 7 in 2 digits. A name that ends otherwise has no digits. */
struct numbered {
    const char *name;
    size_t stem, digits;
    uint64_t number;
};

static struct numbered split_name(const char *name)
{
    struct numbered split = {.name = name, .stem = strlen(name)};

    for (; split.stem > 0 && ascii_is_digit(name[split.stem - 1]) && split.digits < LONGEST_NUMBER;
         split.stem--)
        split.digits++;
    read_number(name + split.stem, &split.number);
    return split;
}

static bool same_stem(struct numbered a, struct numbered b)
{
    return a.digits > 0 && b.digits > 0 && a.stem == b.stem && memcmp(a.name, b.name, a.stem) == 0;
}

/* Adds "01-03" for the first names, as far as they count up. Returns how many those are. */
static size_t add_range(const char *const *names, size_t count, struct text *list)
{
    const struct numbered first = split_name(names[0]);
    size_t used = 1;

    for (; used < count; used++) {
        const struct numbered next = split_name(names[used]);

        if (!same_stem(first, next) || next.number != first.number + used ||
            next.digits != padded_length(next.number, first.digits))
            break;
    }
    text_add(list, names[0] + first.stem);
    if (used > 1)
        text_printf(list, "-%s", names[used - 1] + first.stem);
    return used;
}

/* Adds the first names as one item, as far as they share a stem. Returns how many those are. */
static size_t add_pattern(const char *const *names, size_t count, struct text *list)
{
    const struct numbered first = split_name(names[0]);
    size_t alike = 1;

    while (alike < count && same_stem(first, split_name(names[alike])))
        alike++;
    if (alike == 1) {
        text_add(list, names[0]);
        return 1;
    }
    text_add_bytes(list, names[0], first.stem);
    for (size_t done = 0; done < alike;) {
        text_add(list, done == 0 ? "[" : ",");
        done += add_range(names + done, alike - done, list);
    }
    text_add(list, "]");
    return alike;
}

void nodelist_compress(const char *const *names, size_t count, struct text *list)
{
    for (size_t done = 0; done < count;) {
        if (done > 0)
            text_add(list, ",");
        done += add_pattern(names + done, count - done, list);
    }
}

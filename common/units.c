#include "common/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/ascii.h"
#include "common/text.h"

#define TIB (1024 * GIB)

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (MINUTE * SECOND_MS)
#define HOUR_MS (HOUR * SECOND_MS)
#define DAY_MS (DAY * SECOND_MS)

/* A place in the input. After a mistake the reading goes on, harmlessly: test the flags once. */
struct scanner {
    const char *at;
    bool malformed;
    bool overflowed;
};

struct decimal {
    int64_t whole;
    double fraction;
    bool has_point;
};

struct unit {
    const char *names; /* between spaces */
    int64_t worth;
};

static const struct unit size_units[] = {
    {"b byte bytes", 1},
    {"k kb ki kib", KIB},
    {"m mb mi mib", MIB},
    {"g gb gi gib", GIB},
    {"t tb ti tib", TIB},
    {"p pb pi pib", 1024 * TIB},
    {NULL, 0},
};

static const struct unit time_units[] = {
    {"ms msec millisecond milliseconds", 1},
    {"s sec secs second seconds", SECOND_MS},
    {"m min mins minute minutes", MINUTE_MS},
    {"h hr hrs hour hours", HOUR_MS},
    {"d day days", DAY_MS},
    {"w week weeks", 7 * DAY_MS},
    {NULL, 0},
};

static struct scanner scan(const char *string)
{
    return (struct scanner){.at = ascii_skip_space(string)};
}

static bool is_at_end(const struct scanner *scanner)
{
    return *ascii_skip_space(scanner->at) == '\0';
}

static bool take(struct scanner *scanner, char wanted)
{
    if (*scanner->at != wanted)
        return false;
    scanner->at++;
    return true;
}

/* a * b + c */
static int64_t multiply_add(struct scanner *scanner, int64_t a, int64_t b, int64_t c)
{
    int64_t result;
    if (!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result))
        return result;
    scanner->overflowed = true;
    return 0;
}

static int64_t take_digits(struct scanner *scanner, int sign)
{
    int64_t value = 0;
    scanner->malformed |= !ascii_is_digit(*scanner->at);
    for (; ascii_is_digit(*scanner->at); scanner->at++)
        value = multiply_add(scanner, value, 10, (int64_t)sign * (*scanner->at - '0'));
    return value;
}

static struct decimal take_decimal(struct scanner *scanner)
{
    struct decimal number = {.whole = *scanner->at == '.' ? 0 : take_digits(scanner, 1)};
    number.has_point = take(scanner, '.');
    if (!number.has_point)
        return number;
    scanner->malformed |= !ascii_is_digit(*scanner->at);
    for (double place = 1; ascii_is_digit(*scanner->at); scanner->at++) {
        place /= 10;
        number.fraction += (*scanner->at - '0') * place;
    }
    return number;
}

static bool is_among(const char *word, size_t length, const char *names)
{
    while (*names) {
        size_t name_length = strcspn(names, " ");
        size_t same = 0;
        while (same < length && same < name_length && ascii_lower(word[same]) == names[same])
            same++;
        if (same == length && same == name_length)
            return true;
        names = ascii_skip_space(names + name_length);
    }
    return false;
}

static bool is_one_of(const char *string, const char *names)
{
    const char *word = ascii_skip_space(string);
    size_t length = strlen(word);
    while (length > 0 && ascii_is_space(word[length - 1]))
        length--;
    return is_among(word, length, names);
}

static int64_t take_unit(struct scanner *scanner, const struct unit *units)
{
    const char *word = ascii_skip_space(scanner->at);
    for (scanner->at = word; ascii_is_letter(*scanner->at);)
        scanner->at++;
    for (const struct unit *unit = units; unit->names; unit++)
        if (is_among(word, (size_t)(scanner->at - word), unit->names))
            return unit->worth;
    scanner->malformed = true;
    return 0;
}

static int64_t scale(struct scanner *scanner, struct decimal number, int64_t worth)
{
    double part = number.fraction * (double)worth + 0.5;
    return multiply_add(scanner, number.whole, worth, (int64_t)part);
}

static int check_end(const struct scanner *scanner, const char *string, const char *expected,
                     struct problem *problem)
{
    if (scanner->malformed || !is_at_end(scanner))
        return problem_set(problem, "\"%s\" is not %s", text_excerpt(string).text, expected);
    if (scanner->overflowed)
        return problem_set(problem, "\"%s\" is too large", text_excerpt(string).text);
    return 0;
}

int units_parse_size(const char *string, int64_t *bytes, struct problem *problem)
{
    struct scanner scanner = scan(string);
    struct decimal number = take_decimal(&scanner);
    /* A fraction needs its unit: to many, a bare 16.000 means sixteen thousand. */
    bool is_bare = is_at_end(&scanner) && !number.has_point;
    int64_t size = scale(&scanner, number, is_bare ? MIB : take_unit(&scanner, size_units));
    if (check_end(&scanner, string, "a size such as 512M, 20G or 1.5T", problem) < 0)
        return -1;
    *bytes = size;
    return 0;
}

/* Slurm's forms. Which units the fields have depends on their number and on the days. */
static int64_t take_clock(struct scanner *scanner)
{
    static const int64_t worths[] = {HOUR_MS, MINUTE_MS, SECOND_MS};
    int64_t fields[COUNT_OF(worths)] = {take_digits(scanner, 1)};
    int64_t total = 0;
    bool has_days = take(scanner, '-');
    if (has_days) {
        total = multiply_add(scanner, fields[0], DAY_MS, 0);
        fields[0] = take_digits(scanner, 1);
    }
    size_t count = 1;
    while (count < COUNT_OF(fields) && take(scanner, ':'))
        fields[count++] = take_digits(scanner, 1);

    size_t first = has_days || count == COUNT_OF(fields) ? 0 : 1;
    for (size_t i = 0; i < count; i++)
        total = multiply_add(scanner, fields[i], worths[first + i], total);
    return total;
}

/* 1h30m. The units must get smaller, so that the "m" of "1m 2d" is not taken for a month. */
static int64_t take_spans(struct scanner *scanner)
{
    int64_t total = 0;
    int64_t previous = INT64_MAX;
    do {
        scanner->at = ascii_skip_space(scanner->at);
        struct decimal number = take_decimal(scanner);
        int64_t worth = take_unit(scanner, time_units);
        scanner->malformed |= worth >= previous;
        previous = worth;
        total = multiply_add(scanner, scale(scanner, number, worth), 1, total);
    } while (!scanner->malformed && !is_at_end(scanner));
    return total;
}

int units_parse_duration(const char *string, int64_t *milliseconds, struct problem *problem)
{
    if (is_one_of(string, "unlimited infinite")) {
        *milliseconds = UNLIMITED;
        return 0;
    }
    struct scanner scanner = scan(string);
    int64_t total = take_clock(&scanner);
    if (scanner.malformed || !is_at_end(&scanner)) {
        scanner = scan(string);
        total = take_spans(&scanner);
    }
    scanner.overflowed |= total == UNLIMITED;
    if (check_end(&scanner, string, "a time such as 30s, 90m, 8h or 1-00:00:00", problem) < 0)
        return -1;
    *milliseconds = total;
    return 0;
}

int units_parse_integer(const char *string, int64_t *value, struct problem *problem)
{
    struct scanner scanner = scan(string);
    bool is_negative = !take(&scanner, '+') && take(&scanner, '-');
    int64_t number = take_digits(&scanner, is_negative ? -1 : 1);
    if (check_end(&scanner, string, "a whole number in plain digits", problem) < 0)
        return -1;
    *value = number;
    return 0;
}

int units_parse_bool(const char *string, bool *value, struct problem *problem)
{
    bool is_yes = is_one_of(string, "yes true on 1");
    if (!is_yes && !is_one_of(string, "no false off 0"))
        return problem_set(problem, "\"%s\" is not yes or no", text_excerpt(string).text);
    *value = is_yes;
    return 0;
}

static int take_date_field(struct scanner *scanner, long least_digits, long most_digits)
{
    const char *start = scanner->at;
    int64_t value = take_digits(scanner, 1);
    scanner->malformed |= scanner->at - start < least_digits || scanner->at - start > most_digits;
    return scanner->malformed ? 0 : (int)value;
}

static time_t local_midnight(struct tm date, int days_later)
{
    date.tm_mday += days_later;
    date.tm_isdst = -1;
    return mktime(&date);
}

int units_parse_date(const char *string, time_t *start, time_t *end, struct problem *problem)
{
    struct scanner scanner = scan(string);
    struct tm date = {.tm_year = take_date_field(&scanner, 4, 4) - 1900};
    scanner.malformed |= !take(&scanner, '-');
    date.tm_mon = take_date_field(&scanner, 1, 2) - 1;
    scanner.malformed |= !take(&scanner, '-');
    date.tm_mday = take_date_field(&scanner, 1, 2);
    if (check_end(&scanner, string, "a date in the form YYYY-MM-DD", problem) < 0)
        return -1;
    struct tm normal = date;
    timegm(&normal);
    if (normal.tm_mon != date.tm_mon || normal.tm_mday != date.tm_mday)
        return problem_set(problem, "\"%s\" is not in the calendar: the form is YYYY-MM-DD",
                           text_excerpt(string).text);
    *start = local_midnight(date, 0);
    *end = local_midnight(date, 1);
    return 0;
}

static uint64_t rounded_tenths(uint64_t amount, uint64_t worth)
{
    return amount / worth * 10 + (amount % worth * 10 + worth / 2) / worth;
}

struct units_label units_size_label(int64_t bytes)
{
    uint64_t amount = bytes < 0 ? -(uint64_t)bytes : (uint64_t)bytes;
    const char *suffix = "BKMGTP";
    uint64_t worth = 1;
    for (; suffix[1] && (amount / worth >= KIB || rounded_tenths(amount, worth) >= 10 * KIB);
         suffix++)
        worth *= KIB;

    uint64_t tenths = rounded_tenths(amount, worth);
    const char decimal[] = {'.', (char)('0' + tenths % 10), '\0'};
    struct units_label label;
    snprintf(label.text, sizeof label.text, "%s%" PRIu64 "%s%c", bytes < 0 ? "-" : "", tenths / 10,
             tenths % 10 ? decimal : "", *suffix);
    return label;
}

struct units_label units_mib_label(int64_t mib)
{
    const char *suffix = "MGT";
    struct units_label label;

    if (mib == UNLIMITED)
        return (struct units_label){"UNLIMITED"};
    for (; suffix[1] && mib != 0 && mib % KIB == 0; suffix++)
        mib /= KIB;
    snprintf(label.text, sizeof label.text, "%" PRId64 "%c", mib, *suffix);
    return label;
}

struct units_label units_duration_label(int64_t seconds)
{
    /* Callers divide milliseconds by 1000, whether or not they are UNLIMITED. */
    if (seconds >= UNLIMITED / SECOND_MS)
        return (struct units_label){"UNLIMITED"};
    uint64_t span = seconds < 0 ? 0 : (uint64_t)seconds;
    char days[20] = "";
    if (span >= DAY)
        snprintf(days, sizeof days, "%" PRIu64 "-", span / DAY);
    struct units_label label;
    snprintf(label.text, sizeof label.text, "%s%02d:%02d:%02d", days, (int)(span % DAY / HOUR),
             (int)(span % HOUR / MINUTE), (int)(span % MINUTE));
    return label;
}

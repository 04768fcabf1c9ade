#include "data/register/dataset_name.h"

#include <string.h>

#include "common/ascii.h"
#include "common/settings/settings.h"
#include "common/slice.h"
#include "common/utf8.h"

#define DIGITS "0123456789"
#define SHORTEST_HINT 3

/* The Latin letters from U+00C0 to U+00FF, without their accents. */
static const char UNACCENTED[] = "aaaaaaaceeeeiiiidnooooo ouuuuyts"
                                 "aaaaaaaceeeeiiiidnooooo ouuuuyty";

/* Signs, loose accents, and the dashes, quotes and spaces that come with a name from a paper. */
static bool is_wide_punctuation(uint32_t code)
{
    return (code >= 0x80 && code < 0xc0) || (code >= 0x300 && code < 0x370) ||
           (code >= 0x2000 && code < 0x2070) || code == 0x2212 || code == 0xfeff;
}

struct name_key name_key_of(const char *words)
{
    const char *const end = words + strlen(words);
    struct name_key key = {""};
    size_t length = 0;

    for (const char *at = words; at < end;) {
        const struct utf8_character next = utf8_decode(at, (size_t)(end - at));
        const char plain =
            *(next.code >= 0xc0 && next.code <= 0xff ? &UNACCENTED[next.code - 0xc0] : at);
        const bool is_decimal_point =
            *at == '.' && at > words && ascii_is_digit(at[-1]) && ascii_is_digit(at[1]);

        if (length + next.length >= sizeof(key.text))
            break;
        if (ascii_is_letter(plain) || ascii_is_digit(plain) || plain == '@' || is_decimal_point) {
            key.text[length++] = ascii_lower(plain);
        } else if ((plain & 0x80) && !is_wide_punctuation(next.code)) {
            memcpy(key.text + length, at, next.length);
            length += next.length;
        }
        at += next.length;
    }
    return key;
}

static bool is_number(const char *key)
{
    return *key && !key[strspn(key, DIGITS ".")];
}

/* "v2" and "2" are one version. */
static const char *without_v(const char *key)
{
    return key + (key[0] == 'v' && ascii_is_digit(key[1]));
}

/* What follows `stem` in `key`, or NULL if `key` starts otherwise or that would split a number. */
static const char *after_stem(const char *key, const char *stem)
{
    const size_t length = strlen(stem);

    if (length == 0 || strncmp(key, stem, length) != 0 ||
        (ascii_is_digit(stem[length - 1]) && ascii_is_digit(key[length])))
        return NULL;
    return key + length;
}

static bool is_near(const char *typed, const char *name)
{
    const size_t stem = strcspn(typed, DIGITS);

    return (strlen(typed) >= SHORTEST_HINT && strstr(name, typed)) ||
           (strlen(name) >= SHORTEST_HINT && strstr(typed, name)) ||
           (stem >= SHORTEST_HINT && strncmp(typed, name, stem) == 0) ||
           settings_nearest(typed, &name, 1);
}

enum match name_match(const char *typed, const char *name, const char *version)
{
    const struct name_key wanted = name_key_of(typed);
    const struct name_key known = name_key_of(name);
    const struct name_key version_key = name_key_of(version ? version : "");
    const char *known_version = without_v(version_key.text);
    const char *more = after_stem(wanted.text, known.text);
    const char *less = after_stem(known.text, wanted.text);

    if (!*wanted.text)
        return MATCH_NONE;
    if (more && (!*more || strcmp(without_v(more + (*more == '@')), known_version) == 0))
        return MATCH_EXACT;
    if (less && ascii_is_digit(*less))
        return MATCH_VARIANT;

    /* coco-2014 is not coco of version 2017, but imagenet-1k may be imagenet of version 2012. */
    if (more && ascii_is_digit(*more) &&
        (!version || (is_number(known_version) && !is_number(more))))
        return MATCH_VARIANT;
    return is_near(wanted.text, known.text) ? MATCH_NEAR : MATCH_NONE;
}

bool name_is_mentioned(const char *typed, const char *text)
{
    return text && strlen(typed) >= SHORTEST_HINT && strcasestr(text, typed);
}

static struct slice bare_address(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *start = ascii_skip_space(scheme_end ? scheme_end + strlen("://") : url);

    start += ascii_starts_with(start, "www.") ? strlen("www.") : 0;

    size_t length = strcspn(start, "#");
    while (length > 0 && (start[length - 1] == '/' || ascii_is_space(start[length - 1])))
        length--;
    if (length > strlen(".git") && ascii_starts_with(start + length - strlen(".git"), ".git"))
        length -= strlen(".git");
    return (struct slice){start, length};
}

enum match name_match_source(const char *typed, const char *source)
{
    const struct slice a = bare_address(typed);
    const struct slice b = bare_address(source ? source : "");
    const size_t common = a.length < b.length ? a.length : b.length;

    if (common == 0 || strncasecmp(a.start, b.start, common) != 0)
        return MATCH_NONE;
    if (a.length == b.length)
        return MATCH_EXACT;

    /* A file of the dataset's page, or the same file with other parameters. */
    const char next = a.length > common ? a.start[common] : b.start[common];
    return next == '/' || next == '?' ? MATCH_NEAR : MATCH_NONE;
}

bool name_has_password(const char *source)
{
    const char *start = bare_address(source).start;
    const char *at = memchr(start, '@', strcspn(start, "/?#"));

    return at && memchr(start, ':', (size_t)(at - start));
}

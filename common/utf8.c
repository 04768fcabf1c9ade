#include "common/utf8.h"

struct utf8_character utf8_decode(const char *bytes, size_t length)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const struct utf8_character invalid = {UTF8_INVALID, 1};
    const unsigned char *unit = (const unsigned char *)bytes;
    if (unit[0] < 0x80)
        return (struct utf8_character){unit[0], 1};

    size_t count = unit[0] < 0xe0 ? 2 : unit[0] < 0xf0 ? 3 : 4;
    if (unit[0] < 0xc0 || unit[0] >= 0xf8 || count > length)
        return invalid;
    uint32_t code = unit[0] & (0x7fU >> count);
    for (size_t i = 1; i < count; i++) {
        if ((unit[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (unit[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < least[count] || code > 0x10ffff || is_surrogate)
        return invalid;
    return (struct utf8_character){code, count};
}

bool utf8_is_valid(const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        struct utf8_character character = utf8_decode(bytes + at, length - at);
        if (character.code == UTF8_INVALID)
            return false;
        at += character.length;
    }
    return true;
}

size_t utf8_cut(const char *bytes, size_t length, size_t most)
{
    if (length <= most)
        return length;
    for (size_t back = 1; back <= 3 && back <= most; back++) {
        size_t start = most - back;
        if (utf8_decode(bytes + start, length - start).length > back)
            return start;
    }
    return most;
}

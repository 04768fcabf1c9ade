#include "job_submit/sandbox/pattern.h"

#include <lauxlib.h>
#include <limits.h>
#include <string.h>

#include "common/problem.h"
#include "job_submit/sandbox/budget_meter.h"

enum {
    UNFINISHED = -1
};

struct parser {
    struct pattern *pattern;
    const char *at;
    const char *end;
};

static bool is_quantifier(char byte)
{
    return byte == '*' || byte == '+' || byte == '-' || byte == '?';
}

static bool is_special(char byte)
{
    return is_quantifier(byte) || byte == '^' || byte == '$' || byte == '.' || byte == '(' ||
           byte == '[' || byte == '%';
}

bool pattern_is_plain(const char *source, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (is_special(source[i]))
            return false;
    return true;
}

static bool comes(const struct parser *parser, ptrdiff_t ahead, char byte)
{
    return parser->end - parser->at > ahead && parser->at[ahead] == byte;
}

static bool quantifier_comes(const struct parser *parser, ptrdiff_t ahead)
{
    return parser->end - parser->at > ahead && is_quantifier(parser->at[ahead]);
}

static struct item fault(const char *message)
{
    return (struct item){.kind = ITEM_FAULT, .fault = message};
}

static struct item parse_capture_start(struct parser *parser)
{
    struct pattern *pattern = parser->pattern;
    if (pattern->capture_count == PATTERN_MAX_CAPTURES)
        return fault("too many captures");
    int here = pattern->item_count;
    bool is_position = comes(parser, 1, ')');
    pattern->captures[pattern->capture_count++] =
        (struct capture){.open = here, .close = is_position ? here : UNFINISHED};
    parser->at += is_position ? 2 : 1;
    return (struct item){.kind = ITEM_MARK};
}

static struct item parse_capture_end(struct parser *parser)
{
    struct pattern *pattern = parser->pattern;
    for (int i = pattern->capture_count - 1; i >= 0; i--) {
        if (capture_is_finished(&pattern->captures[i]))
            continue;
        pattern->captures[i].close = pattern->item_count;
        parser->at++;
        return (struct item){.kind = ITEM_MARK};
    }
    return fault("invalid pattern capture");
}

static struct item parse_reference(struct parser *parser)
{
    struct pattern *pattern = parser->pattern;
    int index = parser->at[1] - '1';
    if (index < 0 || index >= pattern->capture_count ||
        !capture_is_finished(&pattern->captures[index]))
        return fault("invalid capture index in pattern");
    pattern->has_references = true;
    parser->at += 2;
    return (struct item){.kind = ITEM_REFERENCE, .capture = index};
}

static struct item parse_balanced(struct parser *parser)
{
    if (parser->end - parser->at < 4)
        return fault("malformed pattern (missing arguments to '%b')");
    parser->at += 4;
    return (struct item){.kind = ITEM_BALANCED, .text = parser->at - 2, .length = 2};
}

static struct item parse_set(struct parser *parser, enum item_kind kind)
{
    struct item item = {.kind = kind};
    const char *next = byte_set_parse(&item.set, parser->at, parser->end);
    if (!next)
        return fault(*parser->at == '%' ? "malformed pattern (ends with '%')"
                                        : "malformed pattern (missing ']')");
    parser->at = next;
    return item;
}

static struct item parse_frontier(struct parser *parser)
{
    if (!comes(parser, 2, '['))
        return fault("missing '[' after '%f' in pattern");
    parser->at += 2;
    return parse_set(parser, ITEM_FRONTIER);
}

static struct item parse_repetition(struct parser *parser)
{
    static const char QUANTIFIERS[] = "?*+-";
    static const enum item_kind KINDS[] = {ITEM_OPTIONAL, ITEM_ANY, ITEM_SOME, ITEM_FEWEST};
    struct item item = parse_set(parser, ITEM_ONE);
    if (item.kind == ITEM_ONE && quantifier_comes(parser, 0))
        item.kind = KINDS[strchr(QUANTIFIERS, *parser->at++) - QUANTIFIERS];
    return item;
}

static bool ordinary_byte_comes(const struct parser *parser)
{
    return parser->at < parser->end && !is_special(*parser->at) && *parser->at != ')' &&
           !quantifier_comes(parser, 1);
}

/* The first byte is known to stand for itself. */
static struct item parse_text(struct parser *parser)
{
    const char *text = parser->at++;
    while (ordinary_byte_comes(parser))
        parser->at++;
    return (struct item){.kind = ITEM_TEXT, .text = text, .length = (size_t)(parser->at - text)};
}

static struct item parse_escape(struct parser *parser)
{
    if (parser->at + 1 == parser->end)
        return parse_repetition(parser);
    char letter = parser->at[1];
    if (letter == 'b')
        return parse_balanced(parser);
    if (letter == 'f')
        return parse_frontier(parser);
    if (letter >= '0' && letter <= '9')
        return parse_reference(parser);
    if (byte_set_is_class(letter) || quantifier_comes(parser, 2))
        return parse_repetition(parser);
    parser->at++;
    return parse_text(parser);
}

static struct item parse_item(struct parser *parser)
{
    if (parser->at == parser->end)
        return (struct item){.kind = ITEM_DONE};
    switch (*parser->at) {
    case '(':
        return parse_capture_start(parser);
    case ')':
        return parse_capture_end(parser);
    case '%':
        return parse_escape(parser);
    case '$':
        if (parser->at + 1 < parser->end)
            return parse_repetition(parser);
        parser->at++;
        return (struct item){.kind = ITEM_END};
    default:
        return ordinary_byte_comes(parser) ? parse_text(parser) : parse_repetition(parser);
    }
}

/* Counts all the items, and stores those that there is room for. */
static void parse_all(lua_State *lua, struct parser parser, int room)
{
    struct pattern *pattern = parser.pattern;
    pattern->item_count = 0;
    pattern->capture_count = 0;
    pattern->has_references = false;
    struct item item;
    do {
        const char *start = parser.at;
        item = parse_item(&parser);
        if (pattern->item_count < room)
            pattern->items[pattern->item_count] = item;
        pattern->item_count++;
        sandbox_spend(lua, (size_t)(parser.at - start));
    } while (item.kind != ITEM_DONE && item.kind != ITEM_FAULT);
}

void pattern_compile(struct pattern *pattern, lua_State *lua, const char *source, size_t length,
                     bool may_anchor)
{
    luaL_argcheck(lua, length < INT_MAX, 2, "pattern too long");
    pattern->anchored = may_anchor && length > 0 && source[0] == '^';
    struct parser parser = {pattern, source + pattern->anchored, source + length};
    pattern->items = pattern->few_items;
    parse_all(lua, parser, COUNT_OF(pattern->few_items));

    size_t count = (size_t)pattern->item_count;
    if (count <= COUNT_OF(pattern->few_items)) {
        lua_pushnil(lua);
        return;
    }
    budget_meter_require_room(lua, count, sizeof(struct item));
    pattern->items = lua_newuserdatauv(lua, count * sizeof(struct item), 0);
    parse_all(lua, parser, pattern->item_count);
}

#include "nodecheck/settings/threshold.h"

#include <stdlib.h>

#include "common/ascii.h"
#include "common/settings/settings.h"
#include "common/text.h"
#include "common/units.h"
#include "nodecheck/base/fixed_string.h"

#define WHOLE 100.0

/* How far below a lone `drain` the warning is put, so that there is a gap. */
#define GAP_PERCENT 5
#define GAP_FACTOR 2

struct amount {
    char text[64];
    bool is_free;
    bool is_percent;
};

/* Also cuts the blanks before it. */
static bool cut_suffix(char *string, const char *suffix)
{
    size_t length = strlen(string);

    if (length < strlen(suffix) || !ascii_starts_with(string + length - strlen(suffix), suffix))
        return false;
    for (length -= strlen(suffix); length > 0 && ascii_is_space(string[length - 1]);)
        length--;
    string[length] = '\0';
    return true;
}

static bool read_percent(const struct amount *amount, struct threshold *threshold)
{
    char *end;
    double percent = strtod(amount->text, &end);

    if (end == amount->text || amount->text[strspn(amount->text, "0123456789.")] || *end ||
        percent > WHOLE)
        return false;
    *threshold =
        (struct threshold){THRESHOLD_PERCENT_USED, amount->is_free ? WHOLE - percent : percent};
    return true;
}

/* A bare 90 could be meant as a percentage, so amounts need a unit or the word "free". */
static bool read_size(const struct amount *amount, int64_t *bytes)
{
    return amount->text[strspn(amount->text, "0123456789. ")] &&
           units_parse_size(amount->text, bytes, NULL) == 0;
}

static bool read_count(const struct amount *amount, int64_t *count)
{
    return amount->is_free && units_parse_integer(amount->text, count, NULL) == 0 && *count >= 0;
}

static bool parse(const char *string, bool (*read_free)(const struct amount *, int64_t *),
                  struct threshold *threshold)
{
    struct amount amount;
    int64_t free_amount;

    if (settings_same(string, "never") || settings_same(string, "off")) {
        *threshold = (struct threshold){THRESHOLD_NEVER, 0};
        return true;
    }
    if (strlen(string) >= sizeof amount.text)
        return false;
    FIXED_PRINTF(amount.text, "%s", string);
    amount.is_free = cut_suffix(amount.text, "free");
    amount.is_percent = cut_suffix(amount.text, "%");
    if (amount.is_percent)
        return read_percent(&amount, threshold);
    if (!read_free(&amount, &free_amount))
        return false;
    *threshold = (struct threshold){THRESHOLD_AMOUNT_FREE, (double)free_amount};
    return true;
}

static int refuse(const char *string, const char *example, struct problem *problem)
{
    return problem_set(problem, "\"%s\" is not a share in use (85%%), what is left (%s) or never",
                       text_excerpt(string).text, example);
}

int threshold_parse_space(const char *string, void *threshold, struct problem *problem)
{
    return parse(string, read_size, threshold) ? 0 : refuse(string, "20G free", problem);
}

int threshold_parse_inodes(const char *string, void *threshold, struct problem *problem)
{
    return parse(string, read_count, threshold) ? 0 : refuse(string, "5000 free", problem);
}

static bool comes_after(struct threshold a, struct threshold b)
{
    if (a.kind != b.kind)
        return false;
    return a.kind == THRESHOLD_PERCENT_USED ? a.value > b.value : a.value < b.value;
}

static struct threshold warning_before(struct threshold drain, struct threshold usual)
{
    if (drain.kind == THRESHOLD_AMOUNT_FREE)
        return (struct threshold){drain.kind, drain.value * GAP_FACTOR};
    if (drain.kind == THRESHOLD_NEVER)
        return usual;
    drain.value -= GAP_PERCENT;
    return comes_after(usual, drain) ? drain : usual;
}

static struct threshold drain_after(struct threshold warn, struct threshold usual)
{
    if (warn.kind == THRESHOLD_NEVER || comes_after(usual, warn))
        return usual;
    return (struct threshold){THRESHOLD_NEVER, 0};
}

int thresholds_complete(struct thresholds *thresholds, const struct thresholds *defaults)
{
    if (thresholds->warn.kind == THRESHOLD_UNSET && thresholds->drain.kind == THRESHOLD_UNSET)
        *thresholds = *defaults;
    else if (thresholds->warn.kind == THRESHOLD_UNSET)
        thresholds->warn = warning_before(thresholds->drain, defaults->warn);
    else if (thresholds->drain.kind == THRESHOLD_UNSET)
        thresholds->drain = drain_after(thresholds->warn, defaults->drain);
    return comes_after(thresholds->warn, thresholds->drain) ? -1 : 0;
}

double fill_percent(struct fill fill)
{
    return fill.used > 0 ? WHOLE * fill.used / (fill.used + fill.free) : 0;
}

bool threshold_is_reached(struct threshold threshold, struct fill fill)
{
    /* Some filesystems have no size, and btrfs has no count of inodes. */
    if (fill.used + fill.free <= 0)
        return false;
    if (threshold.kind == THRESHOLD_PERCENT_USED)
        return fill_percent(fill) >= threshold.value;
    return threshold.kind == THRESHOLD_AMOUNT_FREE && fill.free <= threshold.value;
}

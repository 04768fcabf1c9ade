#include "job_submit/model/seat.h"

#include <string.h>

#include "common/slurm/tres.h"
#include "job_submit/model/gpu_request.h"

#define QUOTA_NAME "gpu_limit_"
#define CEILING_NAME "gpu_ceiling_"

struct license {
    int64_t seat; /* 0 for a licence of the site's own */
    bool is_quota;
    int64_t tokens;
};

static int64_t take_number(struct slice *rest)
{
    int64_t number = 0;

    for (; rest->length > 0 && *rest->start >= '0' && *rest->start <= '9'; rest->length--) {
        number = number < COUNT_MOST ? number * 10 + (*rest->start - '0') : number;
        rest->start++;
    }
    return number;
}

static struct license parse(struct slice text)
{
    struct license license = {.is_quota = slice_skip(&text, QUOTA_NAME), .tokens = 1};

    if (license.is_quota || slice_skip(&text, CEILING_NAME))
        license.seat = take_number(&text);
    if (slice_skip(&text, ":") || slice_skip(&text, "=") || slice_skip(&text, "*"))
        license.tokens = take_number(&text);
    else if (text.length > 0)
        license.seat = 0;
    return license;
}

static int64_t share(int64_t gpus, int64_t limit)
{
    if (limit == UNSET || gpus <= 0)
        return 0;
    return gpus >= limit ? SEAT_TOKENS : SEAT_TOKENS / limit * gpus;
}

struct charge seat_charge_under(int64_t quota, int64_t ceiling, int64_t gpus)
{
    return (struct charge){share(gpus, quota), share(gpus, ceiling)};
}

struct charge seat_charge(const struct request *job, int64_t gpus)
{
    return seat_charge_under(job->gpu_quota, job->gpu_ceiling, gpus);
}

bool charge_is_none(struct charge charge)
{
    return charge.quota == 0 && charge.ceiling == 0;
}

bool charge_equals(struct charge a, struct charge b)
{
    return a.quota == b.quota && a.ceiling == b.ceiling;
}

struct charge charge_sum(struct charge a, struct charge b)
{
    return (struct charge){a.quota + b.quota, a.ceiling + b.ceiling};
}

struct charge charge_greater(struct charge a, struct charge b)
{
    return (struct charge){greater(a.quota, b.quota), greater(a.ceiling, b.ceiling)};
}

struct charge charge_whole(struct charge charge)
{
    return (struct charge){charge.quota ? SEAT_TOKENS : 0, charge.ceiling ? SEAT_TOKENS : 0};
}

struct charge charge_excess(struct charge taken, struct charge price)
{
    return (struct charge){taken.quota + price.quota > SEAT_TOKENS ? price.quota : 0,
                           taken.ceiling + price.ceiling > SEAT_TOKENS ? price.ceiling : 0};
}

bool charge_fits(struct charge taken, struct charge price)
{
    return charge_is_none(charge_excess(taken, price));
}

bool charge_is_blocked(struct charge taken, struct charge price)
{
    return (price.quota && taken.quota > SEAT_TOKENS) ||
           (price.ceiling && taken.ceiling > SEAT_TOKENS);
}

static void add_license(struct text *licenses, const char *name, int64_t seat, int64_t tokens)
{
    text_add(licenses, name);
    text_add_number(licenses, seat);
    text_add(licenses, ":");
    text_add_number(licenses, tokens);
}

void seat_licenses(int64_t seat, struct charge charge, struct text *licenses)
{
    if (charge.quota > 0)
        add_license(licenses, QUOTA_NAME, seat, charge.quota);
    if (charge.quota > 0 && charge.ceiling > 0)
        text_add(licenses, ",");
    if (charge.ceiling > 0)
        add_license(licenses, CEILING_NAME, seat, charge.ceiling);
}

int64_t seat_in(const char *licenses, struct charge *charge)
{
    struct slice rest = slice_of(licenses);
    struct slice item;
    struct charge found = {0, 0};
    int64_t seat = 0;

    while (slice_next(&rest, ",;", &item)) {
        const struct license license = parse(item);

        if (license.seat > 0) {
            seat = license.seat;
            *(license.is_quota ? &found.quota : &found.ceiling) = license.tokens;
        }
    }
    if (charge)
        *charge = found;
    return seat;
}

bool seat_is_named(const char *text)
{
    return text && (strstr(text, QUOTA_NAME) || strstr(text, CEILING_NAME));
}

const char *seat_removed(const char *licenses, struct arena *arena)
{
    struct slice rest = slice_of(licenses);
    struct slice item;
    struct text kept = {0};

    while (slice_next(&rest, ",;|", &item)) {
        if (parse(item).seat > 0)
            continue;
        if (kept.length > 0)
            text_add(&kept, item.start[-1] == '|' ? "|" : ",");
        text_add_bytes(&kept, item.start, item.length);
    }
    return kept.length > 0 || kept.failed ? arena_adopt(arena, &kept) : NULL;
}

int64_t seats_defined(const char *licenses)
{
    struct slice rest = slice_of(licenses);
    struct slice item;
    enum {
        QUOTA = 1,
        CEILING = 2
    };
    unsigned char defined[SEATS_MOST + 1] = {0};
    int64_t seats = 0;

    while (slice_next(&rest, ",;", &item)) {
        const struct license license = parse(item);

        if (license.seat <= SEATS_MOST && license.tokens == SEAT_TOKENS)
            defined[license.seat] |= license.is_quota ? QUOTA : CEILING;
    }
    while (seats < SEATS_MOST && defined[seats + 1] == (QUOTA | CEILING))
        seats++;
    return seats;
}

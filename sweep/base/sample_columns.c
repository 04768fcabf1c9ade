#include "sweep/base/sample_columns.h"

#include <strings.h>

#include "common/slice.h"

const char *const usage_columns[USAGE_COUNT] = {
    [USAGE_WALL_SECONDS] = "wall_seconds",
    [USAGE_USER_SECONDS] = "user_seconds",
    [USAGE_SYSTEM_SECONDS] = "system_seconds",
    [USAGE_PEAK_MIB] = "peak_mib",
    [USAGE_MINOR_FAULTS] = "minor_faults",
    [USAGE_MAJOR_FAULTS] = "major_faults",
    [USAGE_VOLUNTARY_SWITCHES] = "voluntary_switches",
    [USAGE_INVOLUNTARY_SWITCHES] = "involuntary_switches",
    [USAGE_MIGRATIONS] = "migrations",
    [USAGE_CYCLES] = "hw_cycles",
    [USAGE_INSTRUCTIONS] = "hw_instructions",
    [USAGE_CACHE_MISSES] = "hw_cache_misses",
    [USAGE_LLC_LOAD_MISSES] = "hw_llc_load_misses",
    [USAGE_FLOPS] = "hw_flops",
    [USAGE_GFLOPS] = "hw_gflops",
};

static bool is_among(const char *name, const char *list)
{
    struct slice rest = slice_of(list);
    struct slice item;

    while (slice_next(&rest, ",", &item))
        if (slice_is_nocase(item, name))
            return true;
    return false;
}

bool column_is_count(const char *name)
{
    return is_among(name, "count,n,threads,ranks");
}

bool column_is_time(const char *name)
{
    return is_among(name, "seconds,time,tempo,time (s),tempo (s)");
}

bool column_is_fixed(const char *name)
{
    return is_among(name, COLUMNS_FIRST "," COLUMNS_LAST);
}

enum usage column_usage(const char *name)
{
    enum usage usage = 0;

    while (usage < USAGE_COUNT && strcasecmp(name, usage_columns[usage]) != 0)
        usage++;
    return usage;
}

#include "sweep/measure/perf_counters.h"

#include <linux/perf_event.h>
#include <math.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "common/problem.h"

static const struct perf_event generic_events[] = {
    {USAGE_MIGRATIONS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS, 1},
    {USAGE_CYCLES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 1},
    {USAGE_INSTRUCTIONS, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 1},
    {USAGE_CACHE_MISSES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 1},
    {USAGE_LLC_LOAD_MISSES, PERF_TYPE_HW_CACHE,
     PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_READ << 8 |
         PERF_COUNT_HW_CACHE_RESULT_MISS << 16,
     1},
};

static void add_events(struct perf_counters *counters, const struct perf_event *events,
                       size_t count)
{
    memcpy(counters->events + counters->count, events, count * sizeof(*events));
    counters->count += count;
}

/* A raw event means something else on other processors, so only these get one. */
static void add_flop_events(struct perf_counters *counters)
{
#if defined(__x86_64__)
    /*
     * FP_ARITH_INST_RETIRED in single and double precision, grouped by the elements of a vector.
     * The processor already counts a fused multiply-add twice.
     */
    static const struct perf_event intel[] = {
        {USAGE_FLOPS, PERF_TYPE_RAW, 0x03c7, 1},  {USAGE_FLOPS, PERF_TYPE_RAW, 0x04c7, 2},
        {USAGE_FLOPS, PERF_TYPE_RAW, 0x18c7, 4},  {USAGE_FLOPS, PERF_TYPE_RAW, 0x60c7, 8},
        {USAGE_FLOPS, PERF_TYPE_RAW, 0x80c7, 16},
    };
    /* FP_RET_SSE_AVX_OPS counts operations, not instructions. */
    static const struct perf_event amd[] = {{USAGE_FLOPS, PERF_TYPE_RAW, 0x0f03, 1}};
    unsigned features = 0;
    unsigned unused;

    __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
    if (__builtin_cpu_is("intel") && (features & bit_AVX512VL)) /* Skylake-SP or later */
        add_events(counters, intel, COUNT_OF(intel));
    else if (__builtin_cpu_is("amd") && (features & bit_CLWB)) /* Zen 2 or later */
        add_events(counters, amd, COUNT_OF(amd));
#else
    (void)counters;
#endif
}

void perf_counters_choose(struct perf_counters *counters)
{
    counters->count = 0;
    add_events(counters, generic_events, COUNT_OF(generic_events));
    add_flop_events(counters);
}

void perf_counters_open(struct perf_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++) {
        const struct perf_event *event = &counters->events[i];
        struct perf_event_attr attributes = {
            .size = sizeof(attributes),
            .type = event->type,
            .config = event->config,
            .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
            .disabled = true,
            .inherit = true,
            .enable_on_exec = true,
            /* Users may often count only outside the kernel, where migrations would read 0. */
            .exclude_kernel = event->usage != USAGE_MIGRATIONS,
            .exclude_hv = true,
        };

        counters->files[i] =
            (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    }
}

/* Events take turns on the processor's few counters, so a count is scaled to the whole run. */
static double read_scaled(int file)
{
    struct {
        uint64_t value, enabled, running;
    } count;

    if (file < 0 || read(file, &count, sizeof(count)) != sizeof(count) || count.running == 0)
        return NAN;
    return round((double)count.value * ((double)count.enabled / (double)count.running));
}

void perf_counters_finish(struct perf_counters *counters, double usage[USAGE_COUNT])
{
    for (size_t i = 0; i < counters->count; i++)
        usage[counters->events[i].usage] = 0;
    for (size_t i = 0; i < counters->count; i++) {
        usage[counters->events[i].usage] +=
            counters->events[i].weight * read_scaled(counters->files[i]);
        if (counters->files[i] >= 0)
            close(counters->files[i]);
    }
}

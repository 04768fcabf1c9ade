/* The node has the CPUs and the memory that Slurm hands out. More is no fault. */
#include <inttypes.h>

#include "common/units.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/checks/node_check.h"

struct hardware {
    int64_t cpus;
    int64_t memory_mib;
};

static int probe(const void *input, void *result, struct problem *problem)
{
    const struct node_config *config = ((const struct site_input *)input)->context->config;
    struct hardware *found = result;
    struct text content = {0};
    int64_t kib = 0;

    procfs_read_system(config->sys_root, "devices/system/cpu/online", &content);
    found->cpus = string_count_ranges(text_string(&content));
    text_reset(&content);
    procfs_read_system(config->proc_root, "meminfo", &content);

    const char *total = string_after(text_string(&content), "MemTotal:");

    string_number(&total, &kib);
    found->memory_mib = kib / KIB;
    text_free(&content);
    if (found->cpus == 0)
        return problem_set(problem, "cannot count the CPUs in %s/devices/system/cpu/online",
                           config->sys_root);
    return kib > 0 ? 0
                   : problem_set(problem, "cannot find MemTotal in %s/meminfo", config->proc_root);
}

static const void *start(struct check_context *context)
{
    return check_start_sites(context, CHECK_HARDWARE, IN_SHARED_PROCESS, probe,
                             sizeof(struct hardware));
}

static void compare(struct check_context *context, const struct site_check *site,
                    const struct hardware *found)
{
    const int64_t cpus = site->hardware.cpus ? site->hardware.cpus : context->node.cpus;
    const int64_t mib =
        site->hardware.bytes ? site->hardware.bytes / MIB : context->node.memory_mib;

    if (found->cpus < cpus)
        check_report_site(context, site, VERDICT_DRAIN, "lacks CPUs",
                          "%" PRId64 " CPUs are online, and %s expects %" PRId64, found->cpus,
                          site->hardware.cpus ? "nodecheck.conf" : "Slurm", cpus);
    if (found->memory_mib < mib)
        check_report_site(context, site, VERDICT_DRAIN, "lacks memory",
                          "there are %" PRId64 " MiB of memory, and %s expects %" PRId64,
                          found->memory_mib, site->hardware.bytes ? "nodecheck.conf" : "Slurm",
                          mib);
    if (found->cpus < cpus || found->memory_mib < mib)
        return;
    if (context->owner == OWNER_UNKNOWN && !(site->hardware.cpus && site->hardware.bytes))
        check_report_site(context, site, VERDICT_UNKNOWN, "not checked",
                          "Slurm did not say what it expects");
    else
        check_report_site(context, site, VERDICT_OK, "",
                          "%" PRId64 " CPUs and %" PRId64 " MiB of memory", found->cpus,
                          found->memory_mib);
}

static void judge(struct check_context *context, const void *started)
{
    (void)started;
    for (const struct site_check *site = NULL;
         (site = node_config_next_site(context->config, CHECK_HARDWARE, site));) {
        const struct hardware *found = check_site_result(context, site);

        if (found)
            compare(context, site, found);
    }
}

const struct node_check HARDWARE_CHECK = {start, judge};

#include "conduct/slurm_conf/slurm_lines.h"

#include <inttypes.h>

#include "conduct/rules/rule_description.h"
#include "job_submit/model/seat.h"

int64_t slurm_lines_seats(const struct rulebook *rulebook)
{
    const struct rule *rule = rulebook_rule(rulebook, "gpu-limit");

    if (!rule || rule->mode == MODE_OFF ||
        slice_is_nocase(slice_of(rule_setting(rulebook, "gpu-limit", "counted_by")), "qos"))
        return 0;
    return rulebook->config->seats;
}

bool slurm_lines_has_plugin(const char *plugins)
{
    return slice_listed(slice_of("conduct"), plugins) ||
           slice_listed(slice_of("job_submit/conduct"), plugins);
}

static void write_licenses(const char *licenses, int64_t seats, struct text *lines)
{
    struct arena arena = {0};
    const char *own = seat_removed(licenses, &arena);
    struct slice rest = slice_of(licenses);

    /* Jobs may hold any seat that the file defines, even in part. */
    for (struct slice item; slice_next(&rest, ",;", &item);) {
        const int64_t seat = seat_in(arena_slice(&arena, item), NULL);

        seats = seat > seats && seat <= SEATS_MOST ? seat : seats;
    }
    text_printf(lines,
                "# Seats for %" PRId64 " people with GPU jobs at once: the scheduler counts each "
                "person's GPUs in these.\nLicenses=%s%s",
                seats, own ? own : "", own ? "," : "");
    for (int64_t seat = 1; seat <= seats; seat++) {
        seat_licenses(seat, (struct charge){SEAT_TOKENS, SEAT_TOKENS}, lines);
        text_add(lines, seat < seats ? "," : "\n");
    }
    lines->failed |= arena.failed;
    arena_free(&arena);
}

/* From 26.05, Slurm logs an error unless HealthCheckTimeout is less than HealthCheckInterval. */
static void write_health_check(const struct slurm_pair *settings, struct text *lines)
{
    const int64_t interval = slurm_number(settings, "HealthCheckInterval", 0);
    const int64_t timeout = slurm_number(settings, "HealthCheckTimeout", 0);

    /* Older versions refuse the key, so it is written only where the file has it. */
    if (timeout >= interval && interval > NODECHECK_SECONDS)
        text_printf(lines,
                    "# Must be less than HealthCheckInterval.\nHealthCheckTimeout=%" PRId64 "\n",
                    interval - 1);
    else if (timeout ? interval > 0 && timeout >= interval : interval == HEALTH_CHECK_TIMEOUT)
        text_printf(lines,
                    "# Must be more than the time that a health check may "
                    "take.\nHealthCheckInterval=%" PRId64 "\n",
                    timeout < HEALTH_CHECK_INTERVAL ? HEALTH_CHECK_INTERVAL : timeout + 1);
}

void slurm_lines_write(const struct slurm_file *file, int64_t seats, struct text *lines)
{
    const char *plugins = slurm_value(file->settings, "JobSubmitPlugins");

    text_add(lines, "\n# From `conduct slurm-conf`. These replace, and include, any earlier lines "
                    "with the same keys.\n");
    text_add(lines,
             "# Judges each job, after any other plugin has had its say.\nJobSubmitPlugins=");
    if (slurm_lines_has_plugin(plugins))
        text_printf(lines, "%s\n", plugins);
    else if (plugins && *plugins)
        text_printf(lines, "%s,conduct\n", plugins);
    else
        text_add(lines, "conduct\n");
    write_health_check(file->settings, lines);
    if (seats != 0)
        write_licenses(slurm_value(file->settings, "Licenses"), seats, lines);
}

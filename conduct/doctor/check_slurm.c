#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "conduct/client/plugin_file.h"
#include "conduct/doctor/diagnosis.h"
#include "conduct/slurm_conf/slurm_lines.h"
#include "job_submit/model/seat.h"

#define PLUGIN "job_submit_conduct.so"

/* Every Slurm has this one, built for exactly its own version. */
#define SLURMS_OWN_PLUGIN "select_cons_tres.so"

static const char *plugin_folders(struct doctor *doctor)
{
    const char *chosen = doctor_setting(doctor, "PluginDir");

    return chosen ? chosen : plugin_file_default_folder(&doctor->arena);
}

const char *doctor_plugin_path(struct doctor *doctor)
{
    return plugin_file_find(plugin_folders(doctor), PLUGIN, &doctor->arena);
}

static const char *fix_by_appending(struct doctor *doctor)
{
    return arena_printf(&doctor->arena, "conduct slurm-conf >>%s", doctor->slurm_conf);
}

static void compare_versions(struct doctor *doctor, const char *path, const char *folders)
{
    const char *reference = plugin_file_find(folders, SLURMS_OWN_PLUGIN, &doctor->arena);
    struct problem problem;
    const char *slurms =
        reference ? plugin_file_version(reference, &doctor->arena, &problem) : NULL;
    const char *ours = plugin_file_version(path, &doctor->arena, &problem);
    const char *rebuild = "build slurm-conduct again on this machine, and install it";

    if (!ours)
        doctor_report(doctor, SEVERITY_PROBLEM, rebuild, "%s.", problem.text);
    else if (!slurms)
        doctor_report(doctor, SEVERITY_PROBLEM,
                      "add the folder of Slurm's plugins to PluginDir, after a colon",
                      "Slurm's own plugins are not in %s, so slurmctld will not start.", folders);
    else if (strcmp(ours, slurms) != 0)
        doctor_report(
            doctor, SEVERITY_PROBLEM, rebuild,
            "%s was built for Slurm %s, and this is Slurm %s. slurmctld will not start with it.",
            path, ours, slurms);
}

void check_plugin(struct doctor *doctor)
{
    const char *plugins = doctor_setting(doctor, "JobSubmitPlugins");
    const char *folders = plugin_folders(doctor);
    const char *path = doctor_plugin_path(doctor);
    const char *comma = plugins ? strrchr(plugins, ',') : NULL;

    if (!slurm_lines_has_plugin(plugins))
        doctor_report(doctor, SEVERITY_PROBLEM, fix_by_appending(doctor),
                      "JobSubmitPlugins does not list conduct, so no rule is applied.");
    else if (comma && comma[1] && !slurm_lines_has_plugin(comma + 1))
        doctor_report(doctor, SEVERITY_ADVICE, "put conduct last in JobSubmitPlugins",
                      "The plugin %s runs after conduct, so no rule sees what it changes.",
                      comma + 1);

    if (path)
        compare_versions(doctor, path, folders);
    else
        doctor_report(doctor, SEVERITY_PROBLEM, "install it there, or add its folder to PluginDir",
                      PLUGIN " is not in %s. slurmctld will not start if it is told to load it.",
                      folders ? folders : "Slurm's plugin folder");
}

void check_seats(struct doctor *doctor)
{
    const int64_t needed = slurm_lines_seats(doctor->rulebook);
    const int64_t defined = seats_defined(doctor_setting(doctor, "Licenses"));

    if (needed > 0 && defined == 0)
        doctor_report(doctor, SEVERITY_PROBLEM, fix_by_appending(doctor),
                      "Licenses has no seats, so the GPU jobs that wait for their owner's limit "
                      "start late, with the reason BeginTime.");
    else if (defined < needed)
        doctor_report(doctor, SEVERITY_PROBLEM, fix_by_appending(doctor),
                      "Licenses has seats for %" PRId64
                      " people, and conduct.conf asks for %" PRId64 ".",
                      defined, needed);
}

/* "matlab" of "matlab:2", and "lua" of "job_submit/lua". */
static struct slice name_in(struct slice item)
{
    const char *colon = memchr(item.start, ':', item.length);

    item.length = colon ? (size_t)(colon - item.start) : item.length;
    slice_skip(&item, "job_submit/");
    return item;
}

/* The item of `list` that has the same name as `item`, or an empty one. */
static struct slice namesake_in(const char *list, struct slice item)
{
    struct slice rest = slice_of(list), other;

    while (slice_next(&rest, ",;", &other))
        if (slice_equals(name_in(item), name_in(other)))
            return other;
    return slice_of("");
}

struct single_key {
    const char *key, *fix;
    enum severity severity; /* of losing an item */
};

/* Reports the first item of `earlier` that `last` lacks, or else has with another count. */
static bool report_shadowed(struct doctor *doctor, const struct single_key *key,
                            const struct slurm_pair *earlier, const struct slurm_pair *last)
{
    struct slice rest = slice_of(earlier->value), item, shadowed = {0};
    bool is_lost = false;

    while (!is_lost && slice_next(&rest, ",;", &item)) {
        const struct slice kept = namesake_in(last->value, item);

        is_lost = kept.length == 0;
        if (is_lost || (memchr(item.start, ':', item.length) && !slice_equals(item, kept)))
            shadowed = item;
    }
    if (shadowed.length > 0)
        doctor_report(doctor, is_lost ? key->severity : SEVERITY_ADVICE, key->fix,
                      "%s:%d: this %s line shadows the one at %s:%d, so %.*s has no effect.",
                      last->path, last->line, key->key, earlier->path, earlier->line,
                      (int)shadowed.length, shadowed.start);
    return shadowed.length > 0;
}

/* The install page appends each of these keys, and Slurm reads only a key's last line. */
void check_repeated_keys(struct doctor *doctor)
{
    static const struct single_key keys[] = {
        {"Licenses", "make one Licenses line of the two", SEVERITY_PROBLEM},
        {"JobSubmitPlugins", "make one line of the two, with conduct last", SEVERITY_PROBLEM},
        {"HealthCheckProgram",
         "delete one of the two; nodecheck can run the other from a [script] section",
         SEVERITY_ADVICE},
    };

    for (const struct single_key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const struct slurm_pair *last = slurm_pair(doctor->slurm->settings, key->key);
        const struct slurm_pair *pair = last;

        while (pair && (pair = slurm_pair(pair->earlier, key->key)))
            if (report_shadowed(doctor, key, pair, last))
                break;
    }
}

/* Only root and SlurmUser can see what the running controller has loaded. */
void check_restart(struct doctor *doctor)
{
    const char *pid_file = doctor_setting(doctor, "SlurmctldPidFile");
    struct text pid = {0}, maps = {0};
    int64_t number;

    if (file_read(pid_file ? pid_file : "/var/run/slurmctld.pid", 64, &pid, NULL) == 0 &&
        units_parse_integer(text_string(&pid), &number, NULL) == 0) {
        const char *path = arena_printf(&doctor->arena, "/proc/%" PRId64 "/maps", number);

        if (path)
            file_read(path, 64 * MIB, &maps, NULL);
    }
    const char *loaded = strstr(text_string(&maps), "/slurmctld") ? text_string(&maps) : NULL;

    if (loaded && strstr(loaded, PLUGIN " (deleted)"))
        doctor_report(doctor, SEVERITY_ADVICE, "restart slurmctld",
                      "The running slurmctld still has the plugin from before the upgrade, in "
                      "which the new policies may not load.");
    else if (loaded && !strstr(loaded, PLUGIN) &&
             slurm_lines_has_plugin(doctor_setting(doctor, "JobSubmitPlugins")))
        doctor_report(
            doctor, SEVERITY_ADVICE, "restart slurmctld",
            "The running slurmctld has not loaded the plugin, so no rule is applied yet.");
    text_free(&pid);
    text_free(&maps);
}

void check_scheduler(struct doctor *doctor)
{
    const char *parameters = doctor_setting(doctor, "SchedulerParameters");

    if (slurm_lines_seats(doctor->rulebook) > 0 && slurm_has_word(parameters, "bf_licenses"))
        doctor_report(
            doctor, SEVERITY_PROBLEM, "take bf_licenses out of SchedulerParameters",
            "With bf_licenses, a job that waits for its owner's GPUs holds up everyone behind it.");
}

/* MinJobAge=0 keeps jobs for good. */
void check_job_age(struct doctor *doctor)
{
    const int64_t seconds = slurm_number(doctor->slurm->settings, "MinJobAge", 0);

    if (seconds > 0 && seconds <= SCAN_SECONDS_MOST)
        doctor_report(
            doctor, SEVERITY_ADVICE,
            arena_printf(&doctor->arena, "set MinJobAge above %d", SCAN_SECONDS_MOST),
            "With MinJobAge=%" PRId64 " and a very long queue, Slurm can forget a short job "
            "before the plugin has seen it. Its run and its exception then go unrecorded.",
            seconds);
}

void check_health_check(struct doctor *doctor)
{
    const char *program = doctor_setting(doctor, "HealthCheckProgram");
    const int64_t interval = slurm_number(doctor->slurm->settings, "HealthCheckInterval", 0);
    const int64_t timeout = slurm_number(doctor->slurm->settings, "HealthCheckTimeout", 0);
    const char *usual =
        arena_printf(&doctor->arena, "set HealthCheckInterval=%d", HEALTH_CHECK_INTERVAL);

    if (!program || !*program)
        doctor_report(
            doctor, SEVERITY_ADVICE,
            arena_printf(
                &doctor->arena,
                "set HealthCheckProgram to the path of nodecheck, and HealthCheckInterval=%d",
                HEALTH_CHECK_INTERVAL),
            "No HealthCheckProgram is set, so nothing finds hung GPUs or full disks.");
    else if (interval == 0)
        doctor_report(doctor, SEVERITY_PROBLEM, usual,
                      "HealthCheckInterval is 0, so %s is not run regularly.", program);
    else if (timeout >= interval)
        doctor_report(doctor, SEVERITY_PROBLEM, fix_by_appending(doctor),
                      "HealthCheckTimeout=%" PRId64
                      " must be less than HealthCheckInterval=%" PRId64 ".",
                      timeout, interval);
    else if (timeout > 0 && timeout < NODECHECK_SECONDS && strstr(program, "nodecheck"))
        doctor_report(
            doctor, SEVERITY_PROBLEM,
            arena_printf(&doctor->arena, "set HealthCheckTimeout to %d or more", NODECHECK_SECONDS),
            "With HealthCheckTimeout=%" PRId64
            ", Slurm may kill nodecheck before it has drained a hung node.",
            timeout);
    else if (timeout == 0 && interval <= HEALTH_CHECK_TIMEOUT)
        doctor_report(doctor, SEVERITY_ADVICE, usual,
                      "From Slurm 26.05, HealthCheckInterval=%" PRId64
                      " must be more than HealthCheckTimeout, which is %d unless set.",
                      interval, HEALTH_CHECK_TIMEOUT);
    else if (access(program, X_OK) != 0)
        doctor_report(doctor, SEVERITY_ADVICE, "see that every node has it at that path",
                      "The HealthCheckProgram %s is not on this machine.", program);
}

void check_benchmark(struct doctor *doctor)
{
    if (doctor_has_rule(doctor, "benchmark") &&
        !slurm_has_word(doctor_setting(doctor, "LaunchParameters"), "batch_step_set_cpu_freq"))
        doctor_report(doctor, SEVERITY_ADVICE, "add batch_step_set_cpu_freq to LaunchParameters",
                      "A benchmark gets the performance governor in its srun steps, but not in its "
                      "batch script.");
}

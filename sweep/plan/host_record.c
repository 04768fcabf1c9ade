#include "sweep/plan/host_record.h"

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/timestamp.h"
#include "common/units.h"
#include "sweep/base/must.h"
#include "sweep/base/program.h"

#define HOSTS_FILE "hosts.jsonl"
#define VERSION 1
#define MOST_BYTES (16 * MIB)

static const char *job_variable(const struct plan *plan, const char *name, const char *otherwise)
{
    const char *value = plan->local ? NULL : getenv(name);

    return value ? value : otherwise;
}

const char *host_job(const struct plan *plan)
{
    return job_variable(plan, "SLURM_JOB_ID", "");
}

const char *host_node(const struct plan *plan)
{
    static struct utsname system;

    uname(&system);
    return job_variable(plan, "SLURMD_NODENAME", system.nodename);
}

static void add_string(json_object *record, const char *key, const char *value)
{
    if (*value)
        json_object_object_add(record, key, json_object_new_string(value));
}

/* Adds the rest of the first line that has `label`. */
static void add_from_file(json_object *record, const char *key, const char *path, const char *label)
{
    struct text content = {0};
    char *value = file_read(path, MOST_BYTES, &content, NULL) == 0 && content.data
                      ? strstr(content.data, label)
                      : NULL;

    if (value) {
        value += strlen(label);
        add_string(record, key, strsep(&value, "\n"));
    }
    text_free(&content);
}

static void add_gpus(json_object *record)
{
    struct text list = {0};

    if (program_ask(
            STRINGS("nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"), -1,
            &list, NULL, NULL) == 0) {
        while (list.length > 0 && ascii_is_space(list.data[list.length - 1]))
            text_truncate(&list, list.length - 1);
        add_string(record, "gpus", text_string(&list));
    }
    text_free(&list);
}

static int usable_cpus(void)
{
    cpu_set_t cpus;

    return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus)
                                                          : (int)sysconf(_SC_NPROCESSORS_ONLN);
}

static json_object *describe_host(const struct plan *plan)
{
    json_object *record = must(json_object_new_object());
    struct utsname system;

    uname(&system);
    json_object_object_add(record, "version", json_object_new_int(VERSION));
    add_string(record, "started", timestamp_of(time(NULL)).text);
    add_string(record, "job", host_job(plan));
    add_string(record, "partition", job_variable(plan, "SLURM_JOB_PARTITION", ""));
    add_string(record, "nodes", job_variable(plan, "SLURM_JOB_NODELIST", host_node(plan)));
    add_from_file(record, "cpu", "/proc/cpuinfo", "model name\t: ");
    json_object_object_add(record, "cpus", json_object_new_int(usable_cpus()));
    add_from_file(record, "governor", "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "");
    add_string(record, "kernel", system.release);
    add_string(record, "gpu_ids", job_variable(plan, "SLURM_JOB_GPUS", ""));
    if (plan->mode == SWEEP_OFFLOAD || plan->local || getenv("SLURM_JOB_GPUS"))
        add_gpus(record);
    return record;
}

int host_record_append(const struct plan *plan, struct problem *problem)
{
    const struct plan_path path = plan_path(plan, HOSTS_FILE);
    FILE *file = fopen(path.text, "ae");

    if (!file)
        return problem_set_errno(problem, "cannot write %s", path.text);

    json_object *record = describe_host(plan);
    fprintf(file, "%s\n", json_object_to_json_string_ext(record, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(record);
    return fclose(file) == 0 ? 0 : problem_set_errno(problem, "cannot write %s", path.text);
}

json_object *host_record_read(const struct plan *plan)
{
    json_object *records = must(json_object_new_array());
    struct text content = {0};

    file_read(plan_path(plan, HOSTS_FILE).text, MOST_BYTES, &content, NULL);
    for (char *rest = content.data, *line; (line = strsep(&rest, "\n"));) {
        json_object *record = json_tokener_parse(line);

        if (record)
            json_object_array_add(records, record);
    }
    text_free(&content);
    return records;
}

const char *host_record_value(json_object *record, const char *key)
{
    const char *value = json_object_get_string(json_object_object_get(record, key));

    return value ? value : "";
}

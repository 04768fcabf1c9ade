#include "nodecheck/slurm/gres_conf.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "common/ascii.h"
#include "common/file.h"
#include "common/slurm/nodelist.h"
#include "common/slurm/tres.h"
#include "nodecheck/base/fixed_string.h"

#define FILE_BYTES_MOST (4 << 20)
#define INCLUDES_DEEPEST 4
#define LINE_BYTES 4096

/* In `value`, without any quotes. Slurm allows any letter case, and blanks around the "=". */
static bool find_value(const char *line, const char *key, char value[LINE_BYTES])
{
    for (const char *at = line; (at = strcasestr(at, key)); at++) {
        const char *rest = ascii_skip_space(at + strlen(key));

        if ((at > line && !ascii_is_space(at[-1])) || !string_skip(&rest, "="))
            continue;
        rest = ascii_skip_space(rest);

        const char *ends = string_skip(&rest, "\"") ? "\"" : " \t";

        fixed_printf(value, LINE_BYTES, "%.*s", (int)strcspn(rest, ends), rest);
        return true;
    }
    return false;
}

/* Takes a line off `*text`, without comments, and with those that a backslash joins to it. */
static bool take_line(const char **text, char line[LINE_BYTES])
{
    size_t used = 0;

    if (!**text)
        return false;
    for (bool goes_on = true; goes_on;) {
        size_t length = strcspn(*text, "#\n");

        while (length > 0 && ascii_is_space((*text)[length - 1]))
            length--;
        goes_on = length > 0 && (*text)[length - 1] == '\\';
        fixed_printf(line + used, LINE_BYTES - used, "%.*s", (int)length - goes_on, *text);
        used += strlen(line + used);
        *text = strchrnul(*text, '\n');
        string_skip(text, "\n");
    }
    return true;
}

static bool add_file(const char *path, void *data)
{
    struct gres_conf *conf = data;
    const char *name = basename(path);
    int64_t device;

    if (conf->count == GPU_USE_CARDS_MAX)
        return false;
    if (!string_skip(&name, "nvidia") || !string_number(&name, &device) || *name)
        device = NO_DEVICE;
    conf->files[conf->count++].device = device;
    return true;
}

static void parse_line(const char *line, struct gres_conf *conf)
{
    size_t first = conf->count;
    char value[LINE_BYTES];

    if (find_value(line, "ConstrainDevices", value))
        conf->confines_jobs = strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0;
    if (find_value(line, "AutoDetect", value))
        conf->autodetect = strcasecmp(value, "off") == 0      ? AUTODETECT_OFF
                           : strcasecmp(value, "nvml") == 0   ? AUTODETECT_NVML
                           : strcasecmp(value, "nvidia") == 0 ? AUTODETECT_NVIDIA
                                                              : AUTODETECT_OTHER;
    if (!find_value(line, "Name", value) || strcasecmp(value, "gpu") != 0)
        return;
    if (find_value(line, "File", value) || find_value(line, "Files", value))
        nodelist_each(value, add_file, conf);
    else if (find_value(line, "MultipleFiles", value))
        add_file("", conf);
    if (find_value(line, "Type", value))
        for (; first < conf->count; first++)
            FIXED_PRINTF(conf->files[first].type, "%s", value);
}

void gres_conf_parse(const char *text, const char *node, struct gres_conf *conf)
{
    char line[LINE_BYTES], nodes[LINE_BYTES];

    /* The lines for every node come first, and those for this one outrank them. */
    for (const char *rest = text; take_line(&rest, line);)
        if (!find_value(line, "NodeName", nodes))
            parse_line(line, conf);
    for (const char *rest = text; take_line(&rest, line);)
        if (find_value(line, "NodeName", nodes) && nodelist_contains(nodes, node))
            parse_line(line, conf);
}

/* Adds the file's lines to `whole`, with those of the files that it includes. */
static int read_lines(const char *slurm_conf, const char *name, int depth, struct text *whole,
                      struct problem *problem)
{
    const int folder_length = *name == '/' ? 0 : (int)(basename(slurm_conf) - slurm_conf);
    char path[PATH_MAX], line[LINE_BYTES];
    struct text content = {0};

    FIXED_PRINTF(path, "%.*s%s", folder_length, slurm_conf, name);
    if (depth > INCLUDES_DEEPEST)
        return problem_set(problem, "%s is included through too many files", path);

    int status = file_read(path, FILE_BYTES_MOST, &content, problem);

    if (status < 0 && errno == ENOENT && depth == 0)
        status = 0;
    for (const char *rest = text_string(&content); status == 0 && take_line(&rest, line);)
        if (strncasecmp(line, "include", strlen("include")) == 0)
            status = read_lines(slurm_conf, ascii_skip_space(line + strlen("include")), depth + 1,
                                whole, problem);
        else
            text_printf(whole, "%s\n", line);
    text_free(&content);
    return whole->failed ? problem_set(problem, "out of memory for %s", path) : status;
}

int gres_conf_read(const char *slurm_conf, const char *node, struct gres_conf *conf,
                   struct problem *problem)
{
    struct text whole = {0};
    int status = read_lines(slurm_conf, "gres.conf", 0, &whole, problem);

    if (status == 0)
        status = read_lines(slurm_conf, "cgroup.conf", 0, &whole, problem);
    gres_conf_parse(text_string(&whole), node, conf);
    text_free(&whole);
    return status;
}

size_t device_list_find(const struct device_list *list, int64_t device)
{
    size_t place = 0;

    while (place < list->count && (device == NO_DEVICE || list->devices[place] != device))
        place++;
    return place;
}

static void order_as_listed(const struct gres_conf *conf, const char *gres,
                            struct device_list *ordered)
{
    bool is_taken[GPU_USE_CARDS_MAX] = {0};
    struct slice rest = slice_of(gres);

    for (struct tres entry; tres_next(&rest, &entry);) {
        for (size_t i = 0; slice_is(entry.name, "gpu") && i < conf->count && entry.count > 0; i++) {
            if (is_taken[i] ||
                (entry.type.length && !slice_is_nocase(entry.type, conf->files[i].type)))
                continue;
            is_taken[i] = true;
            entry.count--;
            ordered->devices[ordered->count++] = conf->files[i].device;
        }
    }
}

static int compare_devices(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

int gres_conf_order(const struct gres_conf *conf, const char *gres, const struct device_list *found,
                    struct device_list *ordered, struct problem *problem)
{
    struct device_list listed = {0}, detected = {0};
    struct slice rest = slice_of(gres);
    int64_t gpus = 0;

    for (struct tres entry; tres_next(&rest, &entry);)
        gpus += slice_is(entry.name, "gpu") ? entry.count : 0;
    order_as_listed(conf, gres, &listed);
    if (conf->autodetect == AUTODETECT_OFF) {
        *ordered = listed;
        if ((int64_t)listed.count != gpus)
            return problem_set(problem, "gres.conf has a File for %zu of Slurm's %" PRId64 " GPUs",
                               listed.count, gpus);
        return 0;
    }
    for (size_t i = 0; i < found->count; i++) {
        if (found->devices[i] == NO_DEVICE)
            return problem_set(problem, "a card is split by MIG, or does not tell its number");
        if ((int64_t)listed.count != gpus ||
            device_list_find(&listed, found->devices[i]) < listed.count)
            detected.devices[detected.count++] = found->devices[i];
    }
    if ((int64_t)detected.count != gpus)
        return problem_set(problem, "Slurm has %" PRId64 " GPUs, and NVML has %zu for them", gpus,
                           detected.count);
    *ordered = detected;
    if (conf->autodetect != AUTODETECT_NVML)
        qsort(ordered->devices, ordered->count, sizeof *ordered->devices, compare_devices);
    if (conf->autodetect == AUTODETECT_OTHER && memcmp(ordered, &detected, sizeof detected) != 0)
        return problem_set(problem, "the cards' order is known for AutoDetect=nvml or nvidia");
    return 0;
}

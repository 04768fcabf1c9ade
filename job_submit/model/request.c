#include "job_submit/model/request.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/slurm/tres.h"

/* Slurm's own limits where it has any, but it tests them only after the hook has run. */
#define SHORT_TEXT KIB
#define PATH_TEXT (4 * KIB)
#define LONG_TEXT (256 * KIB)
#define ARGV_MOST 524288 /* as many as fit the longest command line */
#define ENV_MOST 100000
#define STRINGS_MOST_BYTES (6 * MIB) /* execve() takes no more */

/* What fits Slurm's 16-bit and 32-bit fields, beneath their sentinels. */
#define SMALL_NUMBER 65000
#define LARGE_NUMBER COUNT_MOST
#define ANY_NUMBER INT64_C(4294967293) /* where a policy may copy in what the user gave */

#define QUOTA_MOST 999 /* see SEAT_TOKENS */

#define AT(member, type) #member, FIELD_##type, offsetof(struct request, member)

const struct field request_fields[] = {
    {AT(id, COUNT), STAGE_NEVER, 0, 0},
    {AT(uid, COUNT), STAGE_NEVER, 0, 0},
    {AT(gid, COUNT), STAGE_NEVER, 0, 0},
    {AT(user, TEXT), STAGE_NEVER, 0, 0},
    {AT(group, TEXT), STAGE_NEVER, 0, 0},
    {AT(groups, LIST), STAGE_NEVER, 0, 0},
    {AT(name, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(comment, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(tags, TEXT), STAGE_NEVER, 4 * KIB, FIELD_INTERNAL},
    {AT(account, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(qos, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(wckey, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(mail_user, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(mail_type, LIST), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(admin_comment, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(partitions, LIST), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(default_partition, FLAG), STAGE_NEVER, 0, 0},
    {AT(reservation, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(reserved_nodes, TEXT), STAGE_NEVER, 0, FIELD_INTERNAL},
    {AT(constraint, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(prefer, TEXT), STAGE_EDIT, SHORT_TEXT, 0},
    {AT(nodelist, TEXT), STAGE_EDIT, LONG_TEXT, 0},
    {AT(exclude, TEXT), STAGE_PENDING, LONG_TEXT, 0},
    {AT(licenses, TEXT), STAGE_PENDING, SHORT_TEXT, 0},
    {AT(dependency, TEXT), STAGE_SUBMIT, 128 * KIB, 0},
    {AT(array, TEXT), STAGE_SUBMIT, 4 * KIB, 0},
    {AT(work_dir, TEXT), STAGE_SUBMIT, PATH_TEXT, 0},
    {AT(std_in, TEXT), STAGE_SUBMIT, PATH_TEXT, 0},
    {AT(std_out, TEXT), STAGE_SUBMIT, PATH_TEXT, 0},
    {AT(std_err, TEXT), STAGE_SUBMIT, PATH_TEXT, 0},
    {AT(batch, FLAG), STAGE_NEVER, 0, 0},
    {AT(held, FLAG), STAGE_SUBMIT, 0, 0},
    {AT(deferred, FLAG), STAGE_NEVER, 0, 0},
    {AT(requeue, FLAG), STAGE_EDIT, 0, 0},
    {AT(exclusive, FLAG), STAGE_SUBMIT, 0, 0},
    {AT(overcommit, FLAG), STAGE_NEVER, 0, 0},
    {AT(spread, FLAG), STAGE_NEVER, 0, 0},
    {AT(contiguous, FLAG), STAGE_NEVER, 0, 0},
    {AT(immediate, FLAG), STAGE_NEVER, 0, 0},
    {AT(cron, FLAG), STAGE_NEVER, 0, 0},
    {AT(reboot, FLAG), STAGE_NEVER, 0, 0},
    {AT(sharing, TEXT), STAGE_SUBMIT, 32, 0},
    {AT(begin_time, COUNT), STAGE_SUBMIT, ANY_NUMBER, 0},
    {AT(time_limit, MINUTES), STAGE_EDIT, ANY_NUMBER, 0},
    {AT(time_min, MINUTES), STAGE_EDIT, ANY_NUMBER, 0},
    {AT(nice, COUNT), STAGE_EDIT, LARGE_NUMBER, FIELD_SIGNED},
    {AT(site_factor, COUNT), STAGE_SUBMIT, LARGE_NUMBER, FIELD_SIGNED},
    {AT(min_nodes, COUNT), STAGE_EDIT, ANY_NUMBER, 0},
    {AT(max_nodes, COUNT), STAGE_PENDING, ANY_NUMBER, 0},
    {AT(sockets_per_node, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(threads_per_core, COUNT), STAGE_EDIT, SMALL_NUMBER, 0},
    {AT(cores_per_socket, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(core_spec, COUNT), STAGE_NEVER, 0, 0},
    {AT(switches, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(tasks, COUNT), STAGE_SUBMIT, LARGE_NUMBER, 0},
    {AT(tasks_per_node, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(tasks_per_socket, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(tasks_per_core, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(tasks_per_gpu, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(cpus, COUNT), STAGE_NEVER, 0, 0},
    {AT(cpus_per_task, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(cpus_per_node, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(cpus_per_gpu, COUNT), STAGE_SUBMIT, SMALL_NUMBER, 0},
    {AT(mem_per_node, MIB), STAGE_EDIT, LARGE_NUMBER, 0},
    {AT(mem_per_cpu, MIB), STAGE_EDIT, LARGE_NUMBER, 0},
    {AT(mem_per_gpu, MIB), STAGE_SUBMIT, LARGE_NUMBER, 0},
    {AT(tmp_disk, MIB), STAGE_EDIT, LARGE_NUMBER, 0},
    {AT(cpu_governor, TEXT), STAGE_SUBMIT, 32, 0},
    {AT(alloc_node, TEXT), STAGE_NEVER, LONG_TEXT, 0},
    {AT(container, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(network, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(burst_buffer, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(batch_features, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(acctg_freq, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(extra, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(mcs_label, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(tres_bind, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(tres_freq, TEXT), STAGE_SUBMIT, LONG_TEXT, 0},
    {AT(tres_per_job, TEXT), STAGE_SUBMIT, SHORT_TEXT, FIELD_INTERNAL},
    {AT(tres_per_node, TEXT), STAGE_SUBMIT, SHORT_TEXT, FIELD_INTERNAL},
    {AT(tres_per_socket, TEXT), STAGE_SUBMIT, SHORT_TEXT, FIELD_INTERNAL},
    {AT(tres_per_task, TEXT), STAGE_SUBMIT, SHORT_TEXT, FIELD_INTERNAL},
    {AT(component, COUNT), STAGE_NEVER, 0, 0},
    {AT(gpus_elsewhere, COUNT), STAGE_NEVER, 0, 0},
    {AT(script, TEXT), STAGE_NEVER, 16 * MIB, FIELD_PRIVATE},
    {AT(command_line, TEXT), STAGE_NEVER, MIB, FIELD_PRIVATE},
    {AT(program, TEXT), STAGE_NEVER, LONG_TEXT, FIELD_PRIVATE},
    {AT(role, TEXT), STAGE_STARTED, 64, 0},
    {AT(gpu_quota, COUNT), STAGE_STARTED, QUOTA_MOST, 0},
    {AT(gpu_ceiling, COUNT), STAGE_STARTED, QUOTA_MOST, 0},
    {AT(card, TEXT), STAGE_PENDING, 0, FIELD_INTERNAL},
    {AT(avoided, TEXT), STAGE_PENDING, 0, FIELD_INTERNAL},
    {AT(card_nodes, COUNT), STAGE_PENDING, ANY_NUMBER, FIELD_INTERNAL},
};
const size_t request_field_count = COUNT_OF(request_fields);

struct request request_blank(void)
{
    struct request request = {0};

    for (size_t i = 0; i < request_field_count; i++)
        if (!field_is_text(&request_fields[i]))
            field_set_number(&request_fields[i], &request, UNSET);
    return request;
}

const struct field *field_named(const char *name)
{
    for (size_t i = 0; i < request_field_count; i++)
        if (*request_fields[i].name == *name && strcmp(request_fields[i].name, name) == 0)
            return &request_fields[i];
    return NULL;
}

bool field_is_text(const struct field *field)
{
    return field->type == FIELD_TEXT || field->type == FIELD_LIST;
}

const char *field_text(const struct field *field, const struct request *request)
{
    return *(const char *const *)((const char *)request + field->offset);
}

int64_t field_number(const struct field *field, const struct request *request)
{
    return *(const int64_t *)((const char *)request + field->offset);
}

void field_set_text(const struct field *field, struct request *request, const char *text)
{
    *(const char **)((char *)request + field->offset) = text;
}

void field_set_number(const struct field *field, struct request *request, int64_t number)
{
    *(int64_t *)((char *)request + field->offset) = number;
}

bool field_equal(const struct field *field, const struct request *a, const struct request *b)
{
    if (!field_is_text(field))
        return field_number(field, a) == field_number(field, b);

    const char *first = field_text(field, a);
    const char *second = field_text(field, b);
    return first == second || (first && second && strcmp(first, second) == 0);
}

const char *field_label(const struct field *field, const struct request *request,
                        struct arena *arena)
{
    if (field_is_text(field))
        return field_text(field, request) ? field_text(field, request) : "none";

    const int64_t number = field_number(field, request);
    struct text digits = {0};

    if (number == UNSET)
        return "none";
    if (number == UNLIMITED)
        return field->type == FIELD_MIB ? "all" : "UNLIMITED";

    switch (field->type) {
    case FIELD_FLAG:
        return number ? "yes" : "no";
    case FIELD_MINUTES:
        return arena_string(arena, units_duration_label(number * MINUTE).text);
    case FIELD_MIB:
        return arena_string(arena, units_mib_label(number).text);
    default:
        text_add_number(&digits, number);
        return arena_adopt(arena, &digits);
    }
}

bool request_equal(const struct request *a, const struct request *b)
{
    for (size_t i = 0; i < request_field_count; i++)
        if (!field_equal(&request_fields[i], a, b))
            return false;
    return true;
}

struct request request_copy(const struct request *request, struct arena *arena)
{
    struct request copy = *request;

    copy.script = NULL;
    copy.argv = copy.env = NULL;
    copy.argc = copy.env_count = 0;
    copy.env_edits = NULL;
    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];

        if (field_is_text(field))
            field_set_text(field, &copy, arena_string(arena, field_text(field, &copy)));
    }
    return copy;
}

static int check_strings(const char *name, const char *const *strings, size_t count, size_t most,
                         const char *unit, struct problem *problem)
{
    size_t bytes = 0;

    if (count > most)
        return problem_set(problem, "%s > %zu %s", name, most, unit);
    for (size_t i = 0; i < count && bytes <= STRINGS_MOST_BYTES; i++)
        bytes += strings[i] ? strnlen(strings[i], STRINGS_MOST_BYTES + 1) : 0;
    if (bytes > STRINGS_MOST_BYTES)
        return problem_set(problem, "%s > %" PRId64 " bytes", name, STRINGS_MOST_BYTES);
    return 0;
}

int request_check_size(const struct request *request, struct problem *problem)
{
    for (size_t i = 0; i < request_field_count; i++) {
        const struct field *field = &request_fields[i];
        const char *text = field_is_text(field) && field->most ? field_text(field, request) : NULL;

        if (text && strnlen(text, (size_t)field->most + 1) > (size_t)field->most)
            return problem_set(problem, "%s > %" PRId64 " bytes", field->name, field->most);
    }
    if (check_strings("argv", request->argv, request->argc, ARGV_MOST, "arguments", problem) < 0)
        return -1;
    return check_strings("environment", request->env, request->env_count, ENV_MOST, "variables",
                         problem);
}

const char *request_getenv(const struct request *request, const char *name)
{
    const size_t length = strlen(name);

    for (const struct env_edit *edit = request->env_edits; edit; edit = edit->older)
        if (strcmp(edit->name, name) == 0)
            return edit->value;
    for (size_t i = 0; i < request->env_count; i++) {
        const char *entry = request->env[i];

        if (entry && strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}

/* The number after `sign`, if that is what comes next. */
static int64_t number_after(const char **cursor, const char *sign, int64_t otherwise)
{
    const size_t length = strlen(sign);
    char *end;

    if (strncmp(*cursor, sign, length) != 0 || !isdigit((unsigned char)(*cursor)[length]))
        return otherwise;
    const long long number = strtoll(*cursor + length, &end, 10);
    *cursor = end;
    return number < COUNT_MOST ? number : COUNT_MOST;
}

int64_t request_array_tasks(const struct request *request)
{
    struct slice rest = slice_of(request->array);
    struct slice range;
    int64_t tasks = 0;

    while (slice_next(&rest, ",[]", &range)) {
        const char *cursor = range.start;
        const int64_t first = number_after(&cursor, "", 0);
        const int64_t last = number_after(&cursor, "-", first);
        const int64_t step = number_after(&cursor, ":", 1);

        if (cursor > range.start && last >= first && step > 0)
            tasks += (last - first) / step + 1;
    }
    return tasks;
}

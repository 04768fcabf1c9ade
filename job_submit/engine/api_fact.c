/* The fields of `job` that are worked out from the request, rather than stored in it. */
#include <string.h>

#include "job_submit/engine/api.h"
#include "job_submit/facts/launch.h"
#include "job_submit/facts/tags.h"
#include "job_submit/facts/tres.h"

#define TYPE_MOST_BYTES 255

static const char *const tres_fields[] = {"tres_per_job", "tres_per_node", "tres_per_socket",
                                          "tres_per_task"};

/* sbatch sets these, and srun in the script would ask for GPUs by them. */
static const char *const gpu_variables[] = {
    "SLURM_GPUS",         "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET", "SLURM_GPUS_PER_TASK",
    "SLURM_CPUS_PER_GPU", "SLURM_MEM_PER_GPU",   "SLURM_NTASKS_PER_GPU",  "SLURM_GPU_BIND",
    "SLURM_GPU_FREQ",     "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND",
};

static const struct request *job_of(lua_State *lua)
{
    return api_trial(lua)->job;
}

static void push_count(lua_State *lua, int64_t count)
{
    api_push_number(lua, given_or(count, UNSET));
}

static void push_slice(lua_State *lua, struct slice slice)
{
    if (slice.length > 0)
        lua_pushlstring(lua, slice.start, slice.length);
    else
        lua_pushnil(lua);
}

static void push_gpus(lua_State *lua)
{
    api_placement(lua);
    lua_pushinteger(lua, trial_gpus(api_trial(lua)));
}

/* The memory that was asked for each GPU stays with the job. */
static void set_gpus(lua_State *lua, int index)
{
    struct trial *trial = api_trial(lua);
    struct request *job = trial->job;
    const struct placement *placement = api_placement(lua);
    const int64_t each_node =
        count_quotient(placement_gpus_asked(placement, false), placement_nodes(placement));

    if (api_to_number(lua, index, "gpus") != 0)
        luaL_error(lua, "job.gpus can only be set to 0");
    if (trial->inquiry->stage != STAGE_SUBMIT)
        return;
    if (job->mem_per_gpu > 0 && job->mem_per_gpu != UNLIMITED)
        trial_set_number(trial, field_named("mem_per_node"),
                         count_product(job->mem_per_gpu, given_or(each_node, 1)));
    trial_set_number(trial, field_named("mem_per_gpu"), UNSET);
    trial_set_number(trial, field_named("cpus_per_gpu"), UNSET);
    trial_set_number(trial, field_named("tasks_per_gpu"), UNSET);
    for (size_t i = 0; i < COUNT_OF(gpu_variables); i++)
        if (request_getenv(job, gpu_variables[i]))
            trial_set_env(trial, gpu_variables[i], NULL);
    for (size_t i = 0; i < COUNT_OF(tres_fields); i++) {
        const struct field *field = field_named(tres_fields[i]);

        trial_set_text(trial, field, tres_without_gpus(field_text(field, job), trial->arena));
    }
}

static void push_gpus_asked(lua_State *lua)
{
    const bool count_shares = api_trial(lua)->rulebook->config->count_shared_gpus;

    lua_pushinteger(lua, placement_gpus_asked(api_placement(lua), count_shares));
}

static struct ask sum_of_asks(lua_State *lua)
{
    const struct demand *demand = &api_placement(lua)->demand;
    struct ask sum = {0};

    for (size_t i = 0; i < demand->ask_count; i++) {
        sum.per_job += demand->asks[i].per_job;
        sum.per_node += demand->asks[i].per_node;
        sum.per_socket += demand->asks[i].per_socket;
        sum.per_task += demand->asks[i].per_task;
    }
    return sum;
}

static void push_gpus_per_job(lua_State *lua)
{
    push_count(lua, sum_of_asks(lua).per_job);
}

static void push_gpus_per_node(lua_State *lua)
{
    push_count(lua, sum_of_asks(lua).per_node);
}

/* Only for a job that asks for GPUs of one type. Not an error otherwise: users choose that. */
static void set_gpus_per_node(lua_State *lua, int index)
{
    struct trial *trial = api_trial(lua);
    const struct request *job = trial->job;
    const int64_t count = api_to_number(lua, index, "gpus_per_node");
    const char *entry = NULL;

    for (size_t i = 0; !entry && i < COUNT_OF(tres_fields); i++)
        entry = tres_like(field_text(field_named(tres_fields[i]), job), count, trial->arena);
    if (count < 1 || count > COUNT_MOST)
        luaL_error(lua, "job.gpus_per_node must be at least 1");
    if (!entry || api_placement(lua)->demand.ask_count != 1)
        return;
    trial_set_text(
        trial, field_named("tres_per_node"),
        arena_join(trial->arena, tres_without_gpus(job->tres_per_node, trial->arena), entry));
}

static void push_gpus_per_socket(lua_State *lua)
{
    push_count(lua, sum_of_asks(lua).per_socket);
}

static void push_gpus_per_task(lua_State *lua)
{
    push_count(lua, sum_of_asks(lua).per_task);
}

static void push_gpu_type(lua_State *lua)
{
    const struct demand *demand = &api_placement(lua)->demand;
    int pieces = 0;

    luaL_checkstack(lua, 2 * DEMAND_MOST_ASKS, NULL);
    for (size_t i = 0; i < demand->ask_count; i++) {
        if (demand->asks[i].type.length == 0)
            continue;
        lua_pushstring(lua, pieces > 0 ? "," : "");
        push_slice(lua, demand->asks[i].type);
        pieces += 2;
    }
    if (pieces > 0)
        lua_concat(lua, pieces);
    else
        lua_pushnil(lua);
}

static void set_gpu_type(lua_State *lua, int index)
{
    struct trial *trial = api_trial(lua);
    const struct demand *demand = &api_placement(lua)->demand;
    const char *type = lua_isnil(lua, index) ? "" : api_join(lua, index, "gpu_type", ",").start;

    if (demand->ask_count != 1 || strpbrk(type, ",;:=( ") || strlen(type) > TYPE_MOST_BYTES)
        luaL_error(lua, "job.gpu_type takes one type, for a job that asks for GPUs of one");

    const char *from = arena_slice(trial->arena, demand->asks[0].type);
    for (size_t i = 0; from && i < COUNT_OF(tres_fields); i++) {
        const struct field *field = field_named(tres_fields[i]);

        trial_set_text(trial, field,
                       tres_retype(field_text(field, trial->job), from, type, trial->arena));
    }
}

static void push_shares_gpu(lua_State *lua)
{
    lua_pushboolean(lua, api_placement(lua)->demand.shares_gpu);
}

static void push_gpu_mem(lua_State *lua)
{
    push_count(lua, api_placement(lua)->demand.gpu_memory);
}

static void push_least_gpu_mem(lua_State *lua)
{
    api_push_number(lua, placement_least_gpu_memory(api_placement(lua)));
}

static void push_gres(lua_State *lua)
{
    struct slice rest = slice_of(job_of(lua)->tres_per_node);
    struct tres entry;

    lua_newtable(lua);
    while (tres_next(&rest, &entry)) {
        if (slice_is(entry.name, "gpu"))
            continue;
        push_slice(lua, entry.name);
        lua_pushinteger(lua, entry.count);
        lua_rawset(lua, -3);
    }
}

static void push_qos_list(lua_State *lua)
{
    api_push_list(lua, job_of(lua)->qos);
}

static void push_nodes(lua_State *lua)
{
    lua_pushinteger(lua, placement_nodes(api_placement(lua)));
}

static void push_least_nodes(lua_State *lua)
{
    lua_pushinteger(lua, api_placement(lua)->demand.least_nodes);
}

static void push_whole_nodes(lua_State *lua)
{
    lua_pushboolean(lua, api_placement(lua)->exclusive);
}

static void push_max_time(lua_State *lua)
{
    const struct placement *placement = api_placement(lua);
    int64_t longest = 0;

    for (size_t p = 0; p < placement->partition_count; p++)
        longest = greater(longest, placement->partitions[p]->max_time);
    api_push_number(lua, given_or(longest, UNLIMITED));
}

static void push_array_tasks(lua_State *lua)
{
    push_count(lua, request_array_tasks(job_of(lua)));
}

static void push_interactive(lua_State *lua)
{
    lua_pushboolean(lua, job_of(lua)->batch != 1);
}

struct slice api_command(lua_State *lua)
{
    if (job_of(lua)->batch != 1)
        trial_read_private(api_trial(lua), "command_line");
    return launch_command(job_of(lua));
}

static void push_command(lua_State *lua)
{
    push_slice(lua, api_command(lua));
}

struct slice api_script(lua_State *lua)
{
    struct trial *trial = api_trial(lua);
    const struct live *live = &trial->inquiry->live;

    if (!trial->script.start)
        trial->script =
            slice_of(trial->job->script || !live->script ? trial->job->script
                                                         : live->script(live->data, trial->arena));
    return trial->script;
}

static void push_script(lua_State *lua)
{
    push_slice(lua, api_script(lua));
}

static void push_purpose(lua_State *lua)
{
    const char *comment = job_of(lua)->comment;

    lua_pushstring(lua, comment ? tags_purpose(comment) : NULL);
}

static void push_exception(lua_State *lua)
{
    lua_pushstring(lua, trial_exception(api_trial(lua)));
}

const struct job_fact job_facts[] = {
    {"gpus", push_gpus, set_gpus},
    {"gpus_asked", push_gpus_asked, NULL},
    {"gpus_per_job", push_gpus_per_job, NULL},
    {"gpus_per_node", push_gpus_per_node, set_gpus_per_node},
    {"gpus_per_socket", push_gpus_per_socket, NULL},
    {"gpus_per_task", push_gpus_per_task, NULL},
    {"gpu_type", push_gpu_type, set_gpu_type},
    {"shares_gpu", push_shares_gpu, NULL},
    {"gpu_mem", push_gpu_mem, NULL},
    {"least_gpu_mem", push_least_gpu_mem, NULL},
    {"gres", push_gres, NULL},
    {"qos_list", push_qos_list, NULL},
    {"nodes", push_nodes, NULL},
    {"least_nodes", push_least_nodes, NULL},
    {"whole_nodes", push_whole_nodes, NULL},
    {"max_time", push_max_time, NULL},
    {"array_tasks", push_array_tasks, NULL},
    {"interactive", push_interactive, NULL},
    {"command", push_command, NULL},
    {"script", push_script, NULL},
    {"env", api_push_environment, NULL},
    {"purpose", push_purpose, NULL},
    {"exception", push_exception, NULL},
};
const size_t job_fact_count = COUNT_OF(job_facts);

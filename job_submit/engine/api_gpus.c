/* The facts of `job` that a policy can set, each of which stands for several of its fields. */
#include <string.h>

#include "common/slurm/tres.h"
#include "job_submit/engine/api.h"

#define TYPE_MOST_BYTES 255

static const char *const tres_fields[] = {"tres_per_job", "tres_per_node", "tres_per_socket",
                                          "tres_per_task"};

/* sbatch sets these, and srun in the script would ask for GPUs by them. */
static const char *const gpu_variables[] = {
    "SLURM_GPUS",         "SLURM_GPUS_PER_NODE", "SLURM_GPUS_PER_SOCKET", "SLURM_GPUS_PER_TASK",
    "SLURM_CPUS_PER_GPU", "SLURM_MEM_PER_GPU",   "SLURM_NTASKS_PER_GPU",  "SLURM_GPU_BIND",
    "SLURM_GPU_FREQ",     "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND",
};

/* The memory that was asked for each GPU stays with the job. */
void api_set_gpus(lua_State *lua, int index)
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

/* Only for a job that asks for GPUs of one type. Not an error otherwise: users choose that. */
void api_set_gpus_per_node(lua_State *lua, int index)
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

/* Likewise. */
void api_set_gpu_type(lua_State *lua, int index)
{
    struct trial *trial = api_trial(lua);
    const struct demand *demand = &api_placement(lua)->demand;
    const char *type = lua_isnil(lua, index) ? "" : api_join(lua, index, "gpu_type", ",").start;

    if (strpbrk(type, ",;:=( ") || strlen(type) > TYPE_MOST_BYTES)
        luaL_error(lua, "job.gpu_type takes one type");
    if (demand->ask_count != 1)
        return;

    const char *from = arena_slice(trial->arena, demand->asks[0].type);
    for (size_t i = 0; from && i < COUNT_OF(tres_fields); i++) {
        const struct field *field = field_named(tres_fields[i]);

        trial_set_text(trial, field,
                       tres_retype(field_text(field, trial->job), from, type, trial->arena));
    }
}

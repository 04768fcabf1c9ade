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
    struct eval_state *eval = api_eval(lua);
    struct request *job = eval->job;
    const struct placement *placement = api_placement(lua);
    const int64_t each_node =
        count_quotient(placement_gpus_asked(placement, false), placement_nodes(placement));

    if (api_to_number(lua, index, "gpus") != 0)
        luaL_error(lua, "job.gpus can only be set to 0");
    if (eval->input->stage != STAGE_SUBMIT)
        return;
    if (job->mem_per_gpu > 0 && job->mem_per_gpu != UNLIMITED)
        eval_state_set_number(eval, field_named("mem_per_node"),
                              count_product(job->mem_per_gpu, given_or(each_node, 1)));
    eval_state_set_number(eval, field_named("mem_per_gpu"), UNSET);
    eval_state_set_number(eval, field_named("cpus_per_gpu"), UNSET);
    eval_state_set_number(eval, field_named("tasks_per_gpu"), UNSET);
    for (size_t i = 0; i < COUNT_OF(gpu_variables); i++)
        if (request_getenv(job, gpu_variables[i]))
            eval_state_set_env(eval, gpu_variables[i], NULL);
    for (size_t i = 0; i < COUNT_OF(tres_fields); i++) {
        const struct field *field = field_named(tres_fields[i]);

        eval_state_set_text(eval, field, tres_without_gpus(field_text(field, job), eval->arena));
    }
}

/* Only for a job that asks for GPUs of one type. Not an error otherwise: users choose that. */
void api_set_gpus_per_node(lua_State *lua, int index)
{
    struct eval_state *eval = api_eval(lua);
    const struct request *job = eval->job;
    const int64_t count = api_to_number(lua, index, "gpus_per_node");
    const char *entry = NULL;

    for (size_t i = 0; !entry && i < COUNT_OF(tres_fields); i++)
        entry = tres_like(field_text(field_named(tres_fields[i]), job), count, eval->arena);
    if (count < 1 || count > COUNT_MOST)
        luaL_error(lua, "job.gpus_per_node must be at least 1");
    if (!entry || api_placement(lua)->wanted.type_count != 1)
        return;
    eval_state_set_text(
        eval, field_named("tres_per_node"),
        arena_join(eval->arena, tres_without_gpus(job->tres_per_node, eval->arena), entry));
}

/* Likewise. */
void api_set_gpu_type(lua_State *lua, int index)
{
    struct eval_state *eval = api_eval(lua);
    const struct gpu_request *wanted = &api_placement(lua)->wanted;
    const char *type = lua_isnil(lua, index) ? "" : api_join(lua, index, "gpu_type", ",").start;

    if (strpbrk(type, ",;:=( ") || strlen(type) > TYPE_MOST_BYTES)
        luaL_error(lua, "job.gpu_type takes one type");
    if (wanted->type_count != 1)
        return;

    const char *from = arena_slice(eval->arena, wanted->by_type[0].type);
    for (size_t i = 0; from && i < COUNT_OF(tres_fields); i++) {
        const struct field *field = field_named(tres_fields[i]);

        eval_state_set_text(eval, field,
                            tres_retype(field_text(field, eval->job), from, type, eval->arena));
    }
}

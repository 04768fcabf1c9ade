/* The fields of `job` that are worked out from the request, rather than stored in it. */
#include "common/slurm/tres.h"
#include "job_submit/engine/api.h"
#include "job_submit/script/gpu_option.h"
#include "job_submit/script/launch.h"
#include "job_submit/tags/tags.h"

/* These two make nil of 0, and of an empty text. */
static struct answer answer_count(int64_t count)
{
    return answer_number(given_or(count, UNSET));
}

static struct answer answer_slice(struct slice text)
{
    return text.length > 0 ? (struct answer){.type = ANSWER_TEXT, .text = text} : answer_text(NULL);
}

static struct answer get_gpus(struct eval_state *eval)
{
    return answer_number(eval_state_gpus(eval));
}

static struct answer get_gpus_asked(struct eval_state *eval)
{
    const bool count_shares = eval->config->count_shared_gpus;

    return answer_number(placement_gpus_asked(&eval->placement, count_shares));
}

static struct typed_gpus sum_of_types(const struct eval_state *eval)
{
    const struct gpu_request *wanted = &eval->placement.wanted;
    struct typed_gpus sum = {0};

    for (size_t i = 0; i < wanted->type_count; i++) {
        sum.per_job += wanted->by_type[i].per_job;
        sum.per_node += wanted->by_type[i].per_node;
        sum.per_socket += wanted->by_type[i].per_socket;
        sum.per_task += wanted->by_type[i].per_task;
    }
    return sum;
}

static struct answer get_gpus_per_job(struct eval_state *eval)
{
    return answer_count(sum_of_types(eval).per_job);
}

static struct answer get_gpus_per_node(struct eval_state *eval)
{
    return answer_count(sum_of_types(eval).per_node);
}

static struct answer get_gpus_per_socket(struct eval_state *eval)
{
    return answer_count(sum_of_types(eval).per_socket);
}

static struct answer get_gpus_per_task(struct eval_state *eval)
{
    return answer_count(sum_of_types(eval).per_task);
}

/* It is for wording, so a replay that lacks the command line has no cause for doubt. */
static struct answer get_gpu_option(struct eval_state *eval)
{
    const struct typed_gpus sum = sum_of_types(eval);
    const struct request *asked = eval->input->job;
    const bool per_node = tres_gpu_value(asked->tres_per_node) > 0; /* a rewrite may add one */

    if ((sum.per_job > 0) + per_node + (sum.per_socket > 0) + (sum.per_task > 0) != 1)
        return answer_text(NULL);
    if (per_node)
        return answer_text(gpu_option_is_per_node(asked) ? "--gpus-per-node" : "--gres");
    return answer_text(sum.per_job > 0    ? "--gpus"
                       : sum.per_task > 0 ? "--gpus-per-task"
                                          : "--gpus-per-socket");
}

static struct answer get_gpu_type(struct eval_state *eval)
{
    const struct gpu_request *wanted = &eval->placement.wanted;
    const char *types = NULL;

    for (size_t i = 0; i < wanted->type_count; i++)
        if (wanted->by_type[i].type.length > 0)
            types =
                arena_join(eval->arena, types, arena_slice(eval->arena, wanted->by_type[i].type));
    return answer_text(types);
}

static struct answer get_shares_gpu(struct eval_state *eval)
{
    return answer_flag(eval->placement.wanted.shares_gpu);
}

static struct answer get_gpu_mem(struct eval_state *eval)
{
    return answer_count(eval->placement.wanted.gpu_memory);
}

static struct answer get_least_gpu_mem(struct eval_state *eval)
{
    return answer_number(placement_least_gpu_memory(&eval->placement));
}

static void push_gres(lua_State *lua, enum view view)
{
    struct slice rest = slice_of(eval_state_job(api_eval(lua), view)->tres_per_node);
    struct tres entry;

    lua_newtable(lua);
    while (tres_next(&rest, &entry)) {
        if (slice_is(entry.name, "gpu"))
            continue;
        lua_pushlstring(lua, entry.name.start, entry.name.length);
        lua_pushinteger(lua, entry.count);
        lua_rawset(lua, -3);
    }
}

static struct answer get_qos_list(struct eval_state *eval)
{
    return answer_list(eval->job->qos);
}

static struct answer get_nodes(struct eval_state *eval)
{
    return answer_number(placement_nodes(&eval->placement));
}

static struct answer get_least_nodes(struct eval_state *eval)
{
    return answer_number(eval->placement.wanted.least_nodes);
}

static struct answer get_whole_nodes(struct eval_state *eval)
{
    return answer_flag(eval->placement.exclusive);
}

static struct answer get_max_time(struct eval_state *eval)
{
    const struct placement *placement = &eval->placement;
    int64_t longest = 0;

    for (size_t p = 0; p < placement->partition_count; p++)
        longest = greater(longest, placement->partitions[p]->max_time);
    return answer_number(given_or(longest, UNLIMITED));
}

static struct answer get_max_mem_per_node(struct eval_state *eval)
{
    int64_t least = UNLIMITED;

    for (size_t p = 0; p < eval->placement.partition_count; p++)
        least = lesser(least, eval->placement.partitions[p]->max_mem_per_node);
    return answer_number(least);
}

static struct answer get_max_mem_per_cpu(struct eval_state *eval)
{
    int64_t least = UNLIMITED;

    for (size_t p = 0; p < eval->placement.partition_count; p++)
        least = lesser(least, eval->placement.partitions[p]->max_mem_per_cpu);
    return answer_number(least);
}

static struct answer get_array_tasks(struct eval_state *eval)
{
    return answer_count(request_array_tasks(eval->job));
}

static struct answer get_interactive(struct eval_state *eval)
{
    return answer_flag(eval->job->batch != 1);
}

struct slice api_command(struct eval_state *eval)
{
    if (eval->job->batch != 1)
        eval_state_read_private(eval, "command_line");
    return launch_command(eval->job);
}

static struct answer get_command(struct eval_state *eval)
{
    return answer_slice(api_command(eval));
}

/* They never change. Before Slurm 23.02, srun and salloc send them only in their command line. */
static void push_argv(lua_State *lua, enum view view)
{
    struct eval_state *eval = api_eval(lua);
    const struct request *job = eval->input->job;
    const bool is_whole = job->batch == 1 || job->argc > 1 || !job->command_line;
    struct slice rest = is_whole ? slice_of(NULL) : launch_command(job);
    lua_Integer count = 0;

    (void)view;
    eval_state_read_private(eval, "command_line");
    lua_newtable(lua);
    for (size_t i = 0; is_whole && i < job->argc && job->argv[i]; i++) {
        sandbox_spend(lua, 4);
        lua_pushstring(lua, job->argv[i]);
        lua_rawseti(lua, -2, ++count);
    }
    for (struct slice word; slice_next(&rest, " ", &word);) {
        sandbox_spend(lua, 4);
        lua_pushlstring(lua, word.start, word.length);
        lua_rawseti(lua, -2, ++count);
    }
}

struct slice api_script(struct eval_state *eval)
{
    const struct live *live = &eval->input->live;

    eval_state_read_private(eval, "script");
    if (!eval->script.start)
        eval->script =
            slice_of(eval->job->script || !live->script ? eval->job->script
                                                        : live->script(live->data, eval->arena));
    return eval->script;
}

static struct answer get_script(struct eval_state *eval)
{
    return answer_slice(api_script(eval));
}

static struct answer get_purpose(struct eval_state *eval)
{
    return answer_text(tags_purpose(eval->job->comment, eval->job->tags));
}

/* Kept tags were answered when they were written. */
static struct answer get_meant_tag(struct eval_state *eval)
{
    const struct request *job = eval->job;

    return answer_text(tags_meant(job->comment, job->id == UNSET ? job->tags : NULL, eval->arena));
}

static struct answer get_exception(struct eval_state *eval)
{
    return answer_text(eval_state_exception(eval));
}

const struct job_fact job_facts[] = {
    {"gpus", .get = get_gpus, .set = api_set_gpus},
    {"gpus_asked", .get = get_gpus_asked},
    {"gpus_per_job", .get = get_gpus_per_job},
    {"gpus_per_node", .get = get_gpus_per_node, .set = api_set_gpus_per_node},
    {"gpus_per_socket", .get = get_gpus_per_socket},
    {"gpus_per_task", .get = get_gpus_per_task},
    {"gpu_option", .get = get_gpu_option},
    {"gpu_type", .get = get_gpu_type, .set = api_set_gpu_type},
    {"shares_gpu", .get = get_shares_gpu},
    {"gpu_mem", .get = get_gpu_mem},
    {"least_gpu_mem", .get = get_least_gpu_mem},
    {"gres", .push = push_gres},
    {"qos_list", .get = get_qos_list},
    {"nodes", .get = get_nodes},
    {"least_nodes", .get = get_least_nodes},
    {"whole_nodes", .get = get_whole_nodes},
    {"max_time", .get = get_max_time},
    {"max_mem_per_node", .get = get_max_mem_per_node},
    {"max_mem_per_cpu", .get = get_max_mem_per_cpu},
    {"array_tasks", .get = get_array_tasks},
    {"interactive", .get = get_interactive},
    {"command", .get = get_command},
    {"argv", .push = push_argv},
    {"script", .get = get_script},
    {"env", .push = api_push_environment},
    {"purpose", .get = get_purpose},
    {"meant_tag", .get = get_meant_tag},
    {"exception", .get = get_exception},
};
const size_t job_fact_count = COUNT_OF(job_facts);

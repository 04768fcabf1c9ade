/* `job`: the request's own fields by way of their table, and the facts worked out from them. */
#include <string.h>

#include "job_submit/engine/api.h"

static const char governors[] = "conservative,ondemand,performance,powersave,schedutil,userspace";

/* Fields count up from 1 and facts down from -1. */
static lua_Integer look_up(lua_State *lua)
{
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNUMBER)
        api_refuse_key(lua, "job", lua_upvalueindex(1), NULL);
    return lua_tointeger(lua, -1);
}

static struct answer ask_field(struct eval_state *eval, const struct question *question)
{
    const struct field *field = question->subject;

    if (field->flags & FIELD_PRIVATE)
        eval_state_read_private(eval, field->name);
    if (field->offset >= offsetof(struct request, user) &&
        field->offset <= offsetof(struct request, groups) && eval->rule->mode != MODE_AUDIT)
        eval->verdict->has_read_names = true;
    if (field->type == FIELD_LIST)
        return answer_list(field_text(field, eval->job));
    if (field->type == FIELD_TEXT)
        return answer_text(field_text(field, eval->job));

    const int64_t number = field_number(field, eval->job);
    return field->type == FIELD_FLAG && number != UNSET ? answer_flag(number)
                                                        : answer_number(number);
}

static struct answer ask_fact(struct eval_state *eval, const struct question *question)
{
    const struct job_fact *fact = question->subject;

    return eval_state_placement(eval) ? fact->get(eval) : answer_number(UNSET);
}

static int read_job(lua_State *lua)
{
    const lua_Integer index = look_up(lua);
    const struct question question =
        index < 0 ? (struct question){.ask = ask_fact, .subject = &job_facts[-index - 1]}
                  : (struct question){.ask = ask_field, .subject = &request_fields[index - 1]};

    if (index > 0 || job_facts[-index - 1].get)
        return api_push_answer(lua, api_ask(lua, question));
    job_facts[-index - 1].push(lua);
    return 1;
}

static struct slice text_for(lua_State *lua, const struct field *field)
{
    const struct slice text = lua_isnil(lua, 3) ? slice_of("") : api_join(lua, 3, field->name, ",");

    if (text.length > (size_t)field->most || memchr(text.start, '\0', text.length))
        luaL_error(lua, "job.%s takes up to %d bytes of text", field->name, (int)field->most);
    if (field->offset == offsetof(struct request, cpu_governor) && !lua_isnil(lua, 3) &&
        !slice_listed(text, governors))
        luaL_error(lua, "job.cpu_governor must be one of %s", governors);
    return text;
}

static int64_t number_for(lua_State *lua, const struct field *field)
{
    if (field->type == FIELD_FLAG) {
        if (!lua_isboolean(lua, 3) && !lua_isnil(lua, 3))
            luaL_error(lua, "job.%s must be true or false", field->name);
        return lua_isnil(lua, 3) ? UNSET : lua_toboolean(lua, 3);
    }

    const int64_t number = api_to_number(lua, 3, field->name);
    const bool is_signed = field->offset == offsetof(struct request, nice);
    const bool is_quota = field->writable == STAGE_STARTED;
    const int64_t least = is_signed ? -field->most : is_quota ? 0 : 1;

    if (number == UNSET || (number == UNLIMITED && field->type != FIELD_COUNT))
        return number;
    if (is_quota && number > field->most)
        return UNSET; /* more than a seat can count, which is as good as no limit */
    if (number < least || number > field->most)
        luaL_error(lua, "job.%s must be from %I to %I", field->name, (lua_Integer)least,
                   (lua_Integer)field->most);
    return number;
}

/* Keeps the fields that hang on the changed one in step with it. */
static void update_dependents(struct request *job, const struct field *field)
{
    int64_t *const memory_forms[] = {&job->mem_per_node, &job->mem_per_cpu, &job->mem_per_gpu};
    const void *changed = (const char *)job + field->offset;

    if (strncmp(field->name, "mem_per_", 8) == 0 && field_number(field, job) != UNSET)
        for (size_t i = 0; i < COUNT_OF(memory_forms); i++)
            *memory_forms[i] = memory_forms[i] == changed ? *memory_forms[i] : UNSET;
    if ((changed == &job->tasks || changed == &job->cpus_per_task) && job->overcommit != 1)
        job->cpus = count_product(given_or(job->tasks, given_or(job->min_nodes, 1)),
                                  given_or(job->cpus_per_task, 1));
    if (changed == &job->reservation)
        job->reserved_nodes = NULL;
    if (changed == &job->partitions)
        job->default_partition = 0;
}

static struct answer change_field(struct eval_state *eval, const struct question *question)
{
    const struct field *field = question->subject;
    const struct slice text = question->words;
    const int64_t mem_per_gpu = eval->job->mem_per_gpu;
    const bool changed =
        field_is_text(field)
            ? eval_state_set_text(eval, field,
                                  text.length > 0 ? arena_slice(eval->arena, text) : NULL)
            : eval_state_set_number(eval, field, question->number);

    if (changed)
        update_dependents(eval->job, field);
    /* sbatch sets it, and srun in the script would go on asking for that much. */
    if (eval->job->mem_per_gpu != mem_per_gpu && request_getenv(eval->job, "SLURM_MEM_PER_GPU"))
        eval_state_set_env(eval, "SLURM_MEM_PER_GPU", NULL);
    return answer_number(UNSET);
}

static void write_field(lua_State *lua, const struct field *field)
{
    struct question change = {.ask = change_field, .subject = field, .changes_job = true};

    if (field_is_text(field))
        change.words = text_for(lua, field);
    else
        change.number = number_for(lua, field);
    if (field->offset == offsetof(struct request, partitions) && change.words.length == 0) {
        /* It has none only if the user named none, and the cluster has no default. */
        struct slice first, asked = slice_of(api_eval(lua)->input->job->partitions);

        if (slice_next(&asked, ",", &first))
            luaL_error(lua, "job.partitions cannot be empty");
    }
    api_ask(lua, change);
}

static int write_job(lua_State *lua)
{
    const lua_Integer index = look_up(lua);

    if (index > 0 && request_fields[index - 1].writable != STAGE_NEVER) {
        write_field(lua, &request_fields[index - 1]);
        return 0;
    }
    api_rewriting_eval(lua);
    if (index > 0 || !job_facts[-index - 1].set)
        return luaL_error(lua, "job.%s is read-only", lua_tostring(lua, 2));
    job_facts[-index - 1].set(lua, 3);
    return 0;
}

void api_push_job(lua_State *lua)
{
    static const luaL_Reg methods[] = {{"__index", read_job}, {"__newindex", write_job}, {0}};

    lua_createtable(lua, 0, (int)(request_field_count + job_fact_count));
    for (size_t i = 0; i < request_field_count; i++)
        if (!(request_fields[i].flags & FIELD_INTERNAL))
            api_set_number(lua, request_fields[i].name, (int64_t)i + 1);
    for (size_t i = 0; i < job_fact_count; i++)
        api_set_number(lua, job_facts[i].name, -(int64_t)i - 1);
    api_push_proxy(lua, methods);
}

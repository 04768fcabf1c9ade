/* `job`: the request's own fields by way of their table, and the facts worked out from them. */
#include <string.h>

#include "job_submit/engine/api.h"

static const char governors[] = "conservative,ondemand,performance,powersave,schedutil,userspace";
static const char sharings[] = "oversubscribe,user,mcs";

/* Fields count up from 1 and facts down from -1. */
static lua_Integer look_up(lua_State *lua)
{
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNUMBER)
        api_refuse_key(lua, "job", lua_upvalueindex(1), NULL);
    return lua_tointeger(lua, -1);
}

/* In these two, the question's number is the view. */
static struct answer ask_field(struct eval_state *eval, const struct question *question)
{
    const struct field *field = question->subject;
    const struct request *job =
        question->number == VIEW_JOB ? eval->job : eval_state_job(eval, question->number);

    if (field->flags & FIELD_PRIVATE)
        eval_state_read_private(eval, field->name);
    if (field->offset >= offsetof(struct request, user) &&
        field->offset <= offsetof(struct request, groups) && eval->rule->mode != MODE_AUDIT)
        eval->verdict->has_read_names = true;
    if (field->type == FIELD_LIST)
        return answer_list(field_text(field, job));
    if (field->type == FIELD_TEXT)
        return answer_text(field_text(field, job));

    const int64_t number = field_number(field, job);
    return field->type == FIELD_FLAG && number != UNSET ? answer_flag(number)
                                                        : answer_number(number);
}

static struct answer ask_fact(struct eval_state *eval, const struct question *question)
{
    const struct job_fact *fact = question->subject;

    if (question->number != VIEW_JOB)
        eval = eval_state_view(eval, question->number);
    return eval && eval_state_placement(eval) ? fact->get(eval) : answer_number(UNSET);
}

static int read_view(lua_State *lua, enum view view)
{
    const lua_Integer index = look_up(lua);
    const struct question question =
        index < 0 ? (struct question){ask_fact, &job_facts[-index - 1], .number = view}
                  : (struct question){ask_field, &request_fields[index - 1], .number = view};

    if (index > 0 || job_facts[-index - 1].get)
        return api_push_answer(lua, api_ask(lua, question));
    job_facts[-index - 1].push(lua, view);
    return 1;
}

static int read_job(lua_State *lua)
{
    return read_view(lua, VIEW_JOB);
}

static int read_submitted(lua_State *lua)
{
    return read_view(lua, VIEW_SUBMITTED);
}

static int read_before(lua_State *lua)
{
    return read_view(lua, VIEW_BEFORE);
}

static struct slice text_for(lua_State *lua, const struct field *field)
{
    const struct slice text = lua_isnil(lua, 3) ? slice_of("") : api_join(lua, 3, field->name, ",");

    if (text.length > (size_t)field->most || memchr(text.start, '\0', text.length))
        luaL_error(lua, "job.%s takes up to %d bytes of text", field->name, (int)field->most);

    const char *choices = field->offset == offsetof(struct request, cpu_governor) ? governors
                          : field->offset == offsetof(struct request, sharing)    ? sharings
                                                                                  : NULL;
    if (choices && !lua_isnil(lua, 3) && !slice_listed(text, choices))
        luaL_error(lua, "job.%s must be one of %s", field->name, choices);
    if (field->offset == offsetof(struct request, mail_type)) {
        struct slice rest = text;

        for (struct slice type; slice_next(&rest, ",", &type);)
            if (!slice_listed(type, MAIL_TYPES))
                luaL_error(lua, "job.mail_type takes a list of these: " MAIL_TYPES);
    }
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
    const bool is_quota = field->writable == STAGE_STARTED;
    const int64_t least = field->flags & FIELD_SIGNED ? -field->most : is_quota ? 0 : 1;

    if (number == UNSET || (number == UNLIMITED && field->type != FIELD_COUNT))
        return number;
    if (is_quota && number > field->most)
        return UNSET; /* more than a seat can count, which is as good as no limit */
    if (number < least || number > field->most)
        luaL_error(lua, "job.%s must be from %I to %I", field->name, (lua_Integer)least,
                   (lua_Integer)field->most);
    return number;
}

/* Where Slurm puts a new job that names no partition. */
static const char *implied_partition(struct eval_state *eval)
{
    const struct live *live = &eval->input->live;
    const struct partition *fallback = cluster_default_partition(eval->input->cluster);

    for (const struct reservation *each =
             live->reservations ? live->reservations(live->data, eval->arena) : NULL;
         each; each = each->next)
        if (each->partition && slice_is(slice_of(eval->job->reservation), each->name))
            return arena_string(eval->arena, each->partition);
    return fallback ? arena_string(eval->arena, fallback->name) : NULL;
}

/* Keeps the fields that hang on the changed one in step with it. */
static void update_dependents(struct eval_state *eval, const struct field *field)
{
    struct request *job = eval->job;
    int64_t *const memory_forms[] = {&job->mem_per_node, &job->mem_per_cpu, &job->mem_per_gpu};
    const void *changed = (const char *)job + field->offset;

    if (strncmp(field->name, "mem_per_", 8) == 0 && field_number(field, job) != UNSET)
        for (size_t i = 0; i < COUNT_OF(memory_forms); i++)
            *memory_forms[i] = memory_forms[i] == changed ? *memory_forms[i] : UNSET;
    if ((changed == &job->tasks || changed == &job->cpus_per_task) && job->overcommit != 1)
        job->cpus = count_product(given_or(job->tasks, given_or(job->min_nodes, 1)),
                                  given_or(job->cpus_per_task, 1));
    if (changed == &job->exclusive && job->exclusive == 1)
        job->sharing = NULL;
    if (changed == &job->exclusive && job->exclusive != 1) { /* these two imply it */
        job->core_spec = UNSET;
        job->exclusive = job->reboot == 1 ? 1 : job->exclusive;
    }
    if (changed == &job->reservation)
        job->reserved_nodes = NULL;
    if (changed == &job->reservation && job->default_partition == 1 && job->id == UNSET)
        job->partitions = implied_partition(eval);
    if (changed == &job->begin_time || changed == &job->dependency)
        job->deferred = job->begin_time > eval->input->now || job->dependency;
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
        update_dependents(eval, field);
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

static int refuse_write(lua_State *lua)
{
    return luaL_error(lua, "ctx.submitted and ctx.before are read-only; a rewrite changes job");
}

void api_keep_jobs(lua_State *lua)
{
    static const luaL_Reg methods[][3] = {
        [VIEW_JOB] = {{"__index", read_job}, {"__newindex", write_job}},
        [VIEW_SUBMITTED] = {{"__index", read_submitted}, {"__newindex", refuse_write}},
        [VIEW_BEFORE] = {{"__index", read_before}, {"__newindex", refuse_write}},
    };

    lua_createtable(lua, 0, (int)(request_field_count + job_fact_count));
    for (size_t i = 0; i < request_field_count; i++)
        if (!(request_fields[i].flags & FIELD_INTERNAL))
            api_set_number(lua, request_fields[i].name, (int64_t)i + 1);
    for (size_t i = 0; i < job_fact_count; i++)
        api_set_number(lua, job_facts[i].name, -(int64_t)i - 1);
    for (enum view view = VIEW_JOB; view <= VIEW_BEFORE; view++) {
        lua_pushvalue(lua, -1);
        api_push_proxy(lua, methods[view]);
        lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_JOB + view);
    }
    lua_pop(lua, 1);
}

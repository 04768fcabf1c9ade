/* The cluster as `ctx` shows it, and the functions that place a job on it. */
#include <string.h>

#include "job_submit/engine/api.h"
#include "job_submit/facts/fit.h"

static const struct cluster *cluster_of(lua_State *lua)
{
    return api_trial(lua)->inquiry->cluster;
}

/* Kinds count up from 1 and cards down from -1. */
static void set_identity(lua_State *lua, lua_Integer identity)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_IDENTITY);
    lua_pushvalue(lua, -2);
    lua_pushinteger(lua, identity);
    lua_rawset(lua, -3);
    lua_pushvalue(lua, -2);
    lua_rawseti(lua, -2, identity);
    lua_pop(lua, 1);
}

static void set_list(lua_State *lua, const char *key, const char *list)
{
    api_push_list(lua, list);
    lua_setfield(lua, -2, key);
}

static void push_card(lua_State *lua, const struct cluster *cluster, size_t c)
{
    const struct card *card = &cluster->cards[c];

    lua_createtable(lua, 0, 2);
    api_set_text(lua, "type", *card->type ? card->type : "gpu");
    api_set_number(lua, "memory", given_or(card->memory, UNSET));
    api_make_strict(lua, "a card", "memory");
    set_identity(lua, -(lua_Integer)c - 1);
}

static void push_kind(lua_State *lua, const struct cluster *cluster, size_t k)
{
    const struct node_kind *kind = &cluster->kinds[k];
    int64_t least_memory = UNLIMITED;

    lua_createtable(lua, 0, 13);
    lua_newtable(lua);
    for (size_t i = 0; i < kind->slot_count; i++) {
        const struct card *card = &cluster->cards[kind->slots[i].card];

        api_set_number(lua, *card->type ? card->type : "gpu", kind->slots[i].count);
        least_memory = lesser(least_memory, card->memory);
    }
    lua_setfield(lua, -2, "gpu_types");
    api_set_number(lua, "least_gpu_mem", kind->gpus > 0 ? least_memory : UNSET);
    api_set_number(lua, "gpus", kind->gpus);
    api_set_text(lua, "nodes", kind->spec.name);
    api_set_number(lua, "count", (int64_t)kind->count);
    api_set_number(lua, "cpus", kind->spec.cpus);
    api_set_number(lua, "sockets", kind->spec.sockets);
    api_set_number(lua, "threads_per_core", kind->spec.threads_per_core);
    api_set_number(lua, "memory", kind->spec.memory);
    api_set_number(lua, "weight", kind->spec.weight);
    api_set_number(lua, "hardware", (int64_t)kind->hardware + 1);
    set_list(lua, "features", kind->spec.features);
    set_list(lua, "partitions", kind->spec.partitions);
    api_make_strict(lua, "a kind of node", "least_gpu_mem");
    set_identity(lua, (lua_Integer)k + 1);
}

static void push_partition(lua_State *lua, const struct cluster *cluster, size_t p)
{
    const struct partition *partition = &cluster->partitions[p];
    int64_t gpus = 0;

    for (size_t k = 0; k < cluster->kind_count; k++)
        gpus += partition->has_kind[k] * cluster->kinds[k].gpus * (int64_t)cluster->kinds[k].count;
    lua_createtable(lua, 0, 10);
    api_set_text(lua, "name", partition->name);
    api_set_number(lua, "max_time", partition->max_time);
    api_set_number(lua, "default_time", partition->default_time);
    api_set_number(lua, "min_nodes", partition->min_nodes);
    api_set_number(lua, "max_nodes", partition->max_nodes);
    api_set_number(lua, "tier", partition->tier);
    api_set_number(lua, "gpus", gpus);
    api_set_flag(lua, "default", partition->is_default);
    api_set_flag(lua, "exclusive", partition->exclusive);
    api_set_flag(lua, "preemptible", partition->preemptible);
    api_make_strict(lua, "a partition", "default_time");
}

/* The serial comes last, so that tables left half-made by a failure are made again. */
static void make_tables(lua_State *lua, struct policy *policy, const struct cluster *cluster)
{
    lua_newtable(lua);
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_IDENTITY);

    lua_createtable(lua, (int)cluster->kind_count, 0);
    for (size_t k = 0; k < cluster->kind_count; k++) {
        push_kind(lua, cluster, k);
        lua_rawseti(lua, -2, (lua_Integer)k + 1);
    }
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_KINDS);

    lua_createtable(lua, (int)cluster->card_count, 0);
    for (size_t c = 0; c < cluster->card_count; c++) {
        push_card(lua, cluster, c);
        lua_rawseti(lua, -2, (lua_Integer)c + 1);
    }
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_CARDS);

    lua_createtable(lua, 0, (int)cluster->partition_count);
    for (size_t p = 0; p < cluster->partition_count; p++) {
        push_partition(lua, cluster, p);
        lua_setfield(lua, -2, cluster->partitions[p].name);
    }
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_PARTITIONS);
    policy->cluster_serial = cluster->serial;
}

void api_push_cluster_table(lua_State *lua, enum api_slot slot)
{
    struct policy *policy = sandbox_owner(lua);

    if (policy->cluster_serial != cluster_of(lua)->serial) {
        policy->cluster_serial = 0;
        make_tables(lua, policy, cluster_of(lua));
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, slot);
}

/* 0 for what is not a kind or a card of the present cluster. */
static lua_Integer identity_of(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    api_push_cluster_table(lua, SLOT_IDENTITY);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);

    const lua_Integer identity = lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return identity;
}

static bool *blank_kinds(lua_State *lua)
{
    bool *kinds = arena_array(api_trial(lua)->arena, cluster_of(lua)->kind_count, sizeof(bool));

    if (!kinds)
        luaL_error(lua, "ran out of memory");
    return kinds;
}

static const bool *to_kinds(lua_State *lua)
{
    bool *kinds = blank_kinds(lua);

    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_argcheck(lua, identity_of(lua, 1) == 0, 1, "a list of kinds expected");
    for (lua_Integer i = 1; lua_rawgeti(lua, 1, i) != LUA_TNIL; i++) {
        const lua_Integer identity = identity_of(lua, -1);

        luaL_argcheck(lua, identity > 0, 1, "its items must come from ctx.kinds");
        kinds[identity - 1] = true;
        lua_pop(lua, 1);
        sandbox_spend(lua, 4);
    }
    return kinds;
}

/* The argument is nothing, a card or a list of kinds. */
static struct where to_where(lua_State *lua)
{
    const struct cluster *cluster = cluster_of(lua);
    const lua_Integer identity = lua_isnoneornil(lua, 1) ? 0 : identity_of(lua, 1);

    sandbox_spend(lua, 10 + cluster->kind_count);
    if (identity < 0)
        return (struct where){.card = &cluster->cards[-identity - 1]};
    return (struct where){.kinds = lua_isnoneornil(lua, 1) ? NULL : to_kinds(lua)};
}

/* Gives the fewest nodes, and the most GPUs that would come with them as whole nodes. */
static int fits(lua_State *lua)
{
    const struct where where = to_where(lua);
    const struct placement *placement = api_placement(lua);
    const int64_t nodes = fit_nodes(placement, where, api_trial(lua)->arena);

    api_push_number(lua, given_or(nodes, UNSET));
    if (nodes == 0 || !placement->exclusive)
        return 1;
    lua_pushinteger(lua, placement_whole_node_gpus(placement, where.kinds, nodes));
    return 2;
}

static int can_start(lua_State *lua)
{
    const struct where where = to_where(lua);
    const struct placement *placement = api_placement(lua);
    struct trial *trial = api_trial(lua);
    const struct live *live = &trial->inquiry->live;
    const struct request *job = trial->job;

    lua_pushboolean(
        lua, job->held != 1 && job->deferred != 1 &&
                 (!live->within_quota || live->within_quota(live->data, job, trial_gpus(trial))) &&
                 fit_now(placement, where, live, trial->arena));
    return 1;
}

static int candidates(lua_State *lua)
{
    const struct placement *placement = api_placement(lua);
    lua_Integer count = 0;

    sandbox_spend(lua, 10 * placement->cluster->kind_count);
    api_push_cluster_table(lua, SLOT_IDENTITY); /* the policy may have sorted ctx.kinds */
    lua_newtable(lua);
    for (size_t k = 0; k < placement->cluster->kind_count; k++) {
        if (fit_kind(placement, k)) {
            lua_rawgeti(lua, -2, (lua_Integer)k + 1);
            lua_rawseti(lua, -2, ++count);
        }
    }
    return 1;
}

static int nodes_up(lua_State *lua)
{
    const bool *kinds = to_kinds(lua);
    const struct cluster *cluster = cluster_of(lua);
    const struct live *live = &api_trial(lua)->inquiry->live;
    int64_t up = 0;

    for (size_t k = 0; k < cluster->kind_count; k++)
        if (kinds[k])
            up += live->nodes_up ? live->nodes_up(live->data, k) : (int64_t)cluster->kinds[k].count;
    lua_pushinteger(lua, up);
    return 1;
}

static void bar_others(lua_State *lua, const bool *kinds, const char *field_name)
{
    struct trial *trial = api_rewriting_trial(lua);
    const char *others = placement_others(api_placement(lua), kinds, trial->arena);

    if (others) {
        const struct field *field = field_named(field_name);

        trial_set_text(trial, field,
                       arena_join(trial->arena, field_text(field, trial->job), others));
    }
}

static int keep_to(lua_State *lua)
{
    const bool for_good = lua_toboolean(lua, 2);

    bar_others(lua, to_kinds(lua), for_good ? "exclude" : "avoided");
    return 0;
}

/* Slurm selects by type, so nodes where that type has another size, or no name, must be avoided. */
static bool offers_only(const struct cluster *cluster, const struct node_kind *kind,
                        const struct card *wanted)
{
    for (size_t i = 0; i < kind->slot_count; i++) {
        const struct card *card = &cluster->cards[kind->slots[i].card];

        if (card != wanted && (!*wanted->type || strcmp(card->type, wanted->type) == 0))
            return false;
    }
    return true;
}

static int use_card(lua_State *lua)
{
    struct trial *trial = api_rewriting_trial(lua);
    const struct cluster *cluster = cluster_of(lua);
    const struct card *card = to_where(lua).card;
    bool *kinds = blank_kinds(lua);

    if (!card)
        return luaL_argerror(lua, 1, "one of ctx.cards expected");
    if (!demand_is_untyped(&api_placement(lua)->demand))
        return luaL_error(lua, "ctx.use_card is for a job that asks for GPUs of no type");
    for (size_t k = 0; k < cluster->kind_count; k++)
        kinds[k] = offers_only(cluster, &cluster->kinds[k], card);
    bar_others(lua, kinds, "avoided");
    trial_set_text(trial, field_named("card"), arena_string(trial->arena, card->type));
    return 0;
}

const luaL_Reg api_cluster_functions[] = {
    {"fits", fits},
    {"can_start", can_start},
    {"candidates", candidates},
    {"nodes_up", nodes_up},
    {"keep_to", keep_to},
    {"use_card", use_card},
    {0},
};

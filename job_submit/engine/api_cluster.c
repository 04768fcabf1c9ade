/* The cluster as `ctx` shows it. */
#include "job_submit/engine/api.h"

const struct cluster *api_cluster(lua_State *lua)
{
    return api_eval_unread(lua)->input->cluster;
}

/* Kinds count up from 1 and cards down from -1. */
static void give_number(lua_State *lua, lua_Integer number)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_NUMBERING);
    lua_pushvalue(lua, -2);
    lua_pushinteger(lua, number);
    lua_rawset(lua, -3);
    lua_pushvalue(lua, -2);
    lua_rawseti(lua, -2, number);
    lua_pop(lua, 1);
}

/* This and the next two add to the table on top. */
static void add_card(lua_State *lua, const struct cluster *cluster, size_t c)
{
    const struct card *card = &cluster->cards[c];

    lua_createtable(lua, 0, 2);
    api_set_text(lua, "type", *card->type ? card->type : "gpu");
    api_set_number(lua, "memory", given_or(card->memory, UNSET));
    api_make_strict(lua, "a card", "memory");
    give_number(lua, -(lua_Integer)c - 1);
    lua_rawseti(lua, -2, (lua_Integer)c + 1);
}

static void add_kind(lua_State *lua, const struct cluster *cluster, size_t k)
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
    api_set_list(lua, "features", kind->spec.features);
    api_set_list(lua, "partitions", kind->spec.partitions);
    api_make_strict(lua, "a kind of node", "least_gpu_mem");
    give_number(lua, (lua_Integer)k + 1);
    lua_rawseti(lua, -2, (lua_Integer)k + 1);
}

static void add_partition(lua_State *lua, const struct cluster *cluster, size_t p)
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
    lua_setfield(lua, -2, partition->name);
}

void api_push_cluster_table(lua_State *lua, enum api_slot slot)
{
    const struct cluster *cluster = api_cluster(lua);
    struct policy *policy = sandbox_owner(lua);

    if (policy->cluster_serial != cluster->serial) {
        policy->cluster_serial = 0; /* so that this is done again after a failure */
        for (enum api_slot old = SLOT_KINDS; old <= SLOT_PARTITIONS; old++) {
            lua_pushnil(lua);
            lua_rawseti(lua, LUA_REGISTRYINDEX, old);
        }
        lua_newtable(lua);
        lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_NUMBERING);
        policy->cluster_serial = cluster->serial;
    }
    if (lua_rawgeti(lua, LUA_REGISTRYINDEX, slot) != LUA_TNIL)
        return;
    lua_pop(lua, 1);
    lua_newtable(lua);
    for (size_t k = 0; slot == SLOT_KINDS && k < cluster->kind_count; k++)
        add_kind(lua, cluster, k);
    for (size_t c = 0; slot == SLOT_CARDS && c < cluster->card_count; c++)
        add_card(lua, cluster, c);
    for (size_t p = 0; slot == SLOT_PARTITIONS && p < cluster->partition_count; p++)
        add_partition(lua, cluster, p);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, LUA_REGISTRYINDEX, slot);
}

lua_Integer api_number_of(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    api_push_cluster_table(lua, SLOT_NUMBERING);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);

    const lua_Integer number = lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return number;
}

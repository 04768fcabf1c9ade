/* The functions of `ctx` that place a job on the cluster. */
#include <string.h>

#include "job_submit/engine/api.h"
#include "job_submit/model/fit.h"

static bool *blank_kinds(lua_State *lua)
{
    bool *kinds = arena_array(api_eval(lua)->arena, api_cluster(lua)->kind_count, sizeof(bool));

    if (!kinds)
        luaL_error(lua, "ran out of memory");
    return kinds;
}

static const bool *to_kinds(lua_State *lua)
{
    bool *kinds = blank_kinds(lua);

    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_argcheck(lua, api_number_of(lua, 1) == 0, 1, "a list of kinds expected");
    for (lua_Integer i = 1; lua_rawgeti(lua, 1, i) != LUA_TNIL; i++) {
        const lua_Integer number = api_number_of(lua, -1);

        luaL_argcheck(lua, number > 0, 1, "its items must come from ctx.kinds");
        kinds[number - 1] = true;
        lua_pop(lua, 1);
        sandbox_spend(lua, 4);
    }
    return kinds;
}

/* The argument is nothing, a card or a list of kinds. */
static struct where to_where(lua_State *lua)
{
    const struct cluster *cluster = api_cluster(lua);
    const lua_Integer number = lua_isnoneornil(lua, 1) ? 0 : api_number_of(lua, 1);

    sandbox_spend(lua, 10 + cluster->kind_count);
    if (number < 0)
        return (struct where){.card = &cluster->cards[-number - 1]};
    return (struct where){.kinds = lua_isnoneornil(lua, 1) ? NULL : to_kinds(lua)};
}

/* An answer holds one result, so for whole nodes this gives a flag, and leaves it to fits(). */
static struct answer ask_fits(struct eval_state *eval, const struct question *question)
{
    const struct placement *placement = eval_state_placement(eval);
    const struct where where = {.card = question->subject};

    if (!placement || placement->exclusive)
        return answer_flag(false);
    return answer_number(given_or(fit_nodes(placement, where, eval->arena), UNSET));
}

/* Gives the fewest nodes, and the most GPUs that would come with them as whole nodes. */
static int fits(lua_State *lua)
{
    const struct where where = to_where(lua);
    const struct answer answer =
        where.kinds ? answer_flag(false)
                    : api_ask(lua, (struct question){.ask = ask_fits, .subject = where.card});

    if (answer.type == ANSWER_NUMBER)
        return api_push_answer(lua, answer);

    const struct placement *placement = api_placement(lua);
    const int64_t nodes = fit_nodes(placement, where, api_eval(lua)->arena);
    api_push_number(lua, given_or(nodes, UNSET));
    if (nodes == 0 || !placement->exclusive)
        return 1;
    lua_pushinteger(lua, placement_whole_node_gpus(placement, where.kinds, nodes));
    return 2;
}

static struct answer could_start(struct eval_state *eval, struct where where)
{
    const struct placement *placement = eval_state_placement(eval);
    const struct live *live = &eval->input->live;
    const struct request *job = eval->job;

    return answer_flag(
        placement && job->held != 1 && job->deferred != 1 &&
        (!live->within_quota || live->within_quota(live->data, job, eval_state_gpus(eval))) &&
        fit_now(placement, where, live, eval->arena) > 0);
}

static struct answer ask_can_start(struct eval_state *eval, const struct question *question)
{
    return could_start(eval, (struct where){.card = question->subject});
}

static int can_start(lua_State *lua)
{
    const struct where where = to_where(lua);
    const struct question question = {.ask = ask_can_start, .subject = where.card};

    return api_push_answer(lua, where.kinds ? could_start(api_eval(lua), where)
                                            : api_ask(lua, question));
}

static int candidates(lua_State *lua)
{
    const struct placement *placement = api_placement(lua);
    lua_Integer count = 0;

    sandbox_spend(lua, 10 * placement->cluster->kind_count);
    api_push_cluster_table(lua, SLOT_KINDS);     /* which numbers them */
    api_push_cluster_table(lua, SLOT_NUMBERING); /* the policy may have sorted ctx.kinds */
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
    const struct cluster *cluster = api_cluster(lua);
    const struct live *live = &api_eval(lua)->input->live;
    int64_t up = 0;

    for (size_t k = 0; k < cluster->kind_count; k++)
        if (kinds[k])
            up += live->nodes_up ? live->nodes_up(live->data, k) : (int64_t)cluster->kinds[k].count;
    lua_pushinteger(lua, up);
    return 1;
}

static void exclude_others(struct eval_state *eval, const bool *kinds, const char *field_name)
{
    const char *others = placement_others(&eval->placement, kinds, eval->arena);

    if (others) {
        const struct field *field = field_named(field_name);

        eval_state_set_text(eval, field,
                            arena_join(eval->arena, field_text(field, eval->job), others));
    }
}

static int keep_to(lua_State *lua)
{
    const bool for_good = lua_toboolean(lua, 2);
    const bool *kinds = to_kinds(lua);

    api_placement(lua);
    exclude_others(api_rewriting_eval(lua), kinds, for_good ? "exclude" : "avoided");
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

/* Slurm takes a card wherever it first finds one, even if a later node has all that are needed. */
static void keep_together(struct eval_state *eval, const struct card *card)
{
    const struct placement *placement = &eval->placement;
    const int64_t most = placement_nodes(placement);

    /* With a range such as -N1-4, the user wants as many as can be had. */
    if (most <= placement->wanted.least_nodes || eval->input->job->max_nodes != UNSET ||
        eval->job->spread == 1)
        return;

    const int64_t nodes =
        fit_now(placement, (struct where){.card = card}, &eval->input->live, eval->arena);
    if (nodes > 0 && nodes < most)
        eval_state_set_number(eval, field_named("card_nodes"), nodes);
}

/* Gives whether the job is one that can be steered so. */
static struct answer change_card(struct eval_state *eval, const struct question *question)
{
    const struct cluster *cluster = eval->input->cluster;
    const struct card *card = question->subject;
    bool *kinds = arena_array(eval->arena, cluster->kind_count, sizeof(bool));

    if (!kinds || !eval_state_placement(eval) || !gpu_request_is_untyped(&eval->placement.wanted))
        return answer_flag(false);
    for (size_t k = 0; k < cluster->kind_count; k++)
        kinds[k] = offers_only(cluster, &cluster->kinds[k], card);
    exclude_others(eval, kinds, "avoided");
    eval_state_set_text(eval, field_named("card"), arena_string(eval->arena, card->type));
    if (eval_state_placement(eval))
        keep_together(eval, card);
    return answer_flag(true);
}

static int use_card(lua_State *lua)
{
    const struct question change = {
        .ask = change_card, .subject = to_where(lua).card, .changes_job = true};

    if (!change.subject)
        return luaL_argerror(lua, 1, "one of ctx.cards expected");
    if (!api_ask(lua, change).number)
        return luaL_error(lua, "ctx.use_card is for a job that asks for GPUs of no type");
    return 0;
}

const luaL_Reg api_placement_functions[] = {
    {"fits", fits},
    {"can_start", can_start},
    {"candidates", candidates},
    {"nodes_up", nodes_up},
    {"keep_to", keep_to},
    {"use_card", use_card},
    {0},
};

#include "conduct/status/hardware_need.h"

#include "common/slurm/nodelist.h"
#include "conduct/client/request_unsteer.h"
#include "job_submit/model/fit.h"

/* The nodes as they would be under some supposition, for fit_now(). */
struct supposition {
    const struct hardware_need *need;
    const struct queued_job *const *ended;
    size_t ended_count;
    bool all_have_ended;
};

int hardware_slot(const struct cluster *cluster, const struct node_kind *kind,
                  const struct tres *gres)
{
    if (!slice_is(gres->name, "gpu"))
        return -1;
    for (size_t i = 0; i < kind->slot_count; i++)
        if (slice_is(gres->type, cluster->cards[kind->slots[i].card].type))
            return (int)i;
    return kind->slot_count == 1 ? 0 : -1;
}

/* Which nodes a reservation has is not asked, so a job with one may use any reserved node. */
static bool is_available(const struct hardware_need *need, size_t node)
{
    const struct queued_node *state = &need->queue->nodes[node];

    return state->is_up && (!state->is_reserved || need->placement.job->reservation);
}

static bool may_use(const struct hardware_need *need, size_t node)
{
    const struct placement *placement = &need->placement;
    const unsigned char marks = placement->marks ? placement->marks[node] : 0;

    return need->kinds[placement->cluster->nodes[node].kind] && !(marks & NODE_BARRED) &&
           (marks & NODE_LISTED || placement->listed < placement->wanted.least_nodes);
}

/* The reply does not say how a job's CPUs and memory are spread over several nodes. */
static void give_back(const struct cluster *cluster, const struct queued_job *job,
                      struct node_free *room)
{
    const struct node_kind *kind = &cluster->kinds[cluster->nodes[room->node].kind];
    struct tres entry;

    for (size_t i = 0; i < job->allocation_count; i++) {
        if (job->allocations[i].node != room->node)
            continue;
        for (struct slice rest = slice_of(job->allocations[i].gres); tres_next(&rest, &entry);) {
            const int slot = hardware_slot(cluster, kind, &entry);

            if (slot >= 0)
                room->gpus[slot] += entry.count;
        }
        room->cpus += job->node_count == 1 ? job->cpus : 0;
        room->memory += job->node_count == 1 ? job->memory : 0;
        room->idle = room->cpus >= kind->spec.cpus;
    }
}

/* Gives how many GPUs would be free. */
static int64_t suppose(const struct supposition *supposition, size_t node, struct node_free *room)
{
    const struct job_queue *queue = supposition->need->queue;
    const struct node_kind *kind = &queue->cluster->kinds[queue->cluster->nodes[node].kind];
    int64_t gpus = 0;

    *room = queue->nodes[node].room;
    for (size_t i = 0; i < supposition->ended_count; i++)
        give_back(queue->cluster, supposition->ended[i], room);
    if (supposition->all_have_ended)
        *room = (struct node_free){node, kind->spec.cpus, kind->spec.memory, .idle = true};
    for (size_t i = 0; i < kind->slot_count; i++) {
        room->gpus[i] = supposition->all_have_ended ? kind->slots[i].count : room->gpus[i];
        gpus += room->gpus[i];
    }
    return gpus;
}

static size_t list_rooms(void *data, size_t kind_index, struct node_free *rooms)
{
    const struct supposition *supposition = data;
    const struct placement *placement = &supposition->need->placement;
    const struct node_kind *kind = &placement->cluster->kinds[kind_index];
    size_t count = 0;

    for (size_t i = 0; i < kind->count && count < ROOMS_MOST; i++) {
        const size_t node = kind->members[i];
        const unsigned char marks = placement->marks ? placement->marks[node] : 0;
        const bool is_passed_over =
            !(marks & NODE_LISTED) && placement->listed >= placement->wanted.least_nodes;

        if (is_available(supposition->need, node) && !(marks & NODE_BARRED) && !is_passed_over &&
            (suppose(supposition, node, &rooms[count]) > 0 || placement->wanted.type_count == 0))
            count += rooms[count].cpus > 0;
    }
    return count;
}

static bool fits(struct supposition supposition, const struct card *card, struct arena *arena)
{
    const struct live live = {.data = &supposition, .rooms = list_rooms};

    return fit_now(&supposition.need->placement, (struct where){.card = card}, &live, arena) > 0;
}

/* On its fewest nodes. The rules have narrowed any job for which more nodes would mean more. */
static int64_t gpus_of(const struct placement *placement)
{
    const struct gpu_request *wanted = &placement->wanted;
    int64_t gpus = 0;

    for (size_t i = 0; i < wanted->type_count; i++)
        gpus += gpu_request_gpus(wanted, placement->job, &wanted->by_type[i], wanted->least_nodes);
    if (placement->exclusive)
        return greater(gpus, placement_gpus(placement, true));
    return gpus == 0 && wanted->shares_gpu ? wanted->least_nodes : gpus;
}

void hardware_need_init(struct hardware_need *need, const struct job_queue *queue,
                        const struct request *request, struct arena *arena)
{
    const struct cluster *cluster = queue->cluster;
    const struct placement *placement = &need->placement;

    *need = (struct hardware_need){
        .queue = queue,
        .kinds = arena_array(arena, cluster->kind_count, sizeof(bool)),
        .cards = arena_array(arena, cluster->card_count, sizeof(bool)),
    };
    if (arena->failed || placement_init(&need->placement, request, cluster, arena) < 0)
        return;

    const struct gpu_request *wanted = &placement->wanted;
    need->gpus = gpus_of(placement);
    need->shares_gpu = wanted->shares_gpu && wanted->type_count == 0;
    if (wanted->type_count == 1 && wanted->by_type[0].type.length > 0)
        need->type = arena_slice(arena, wanted->by_type[0].type);
    need->is_known = fit_nodes(placement, (struct where){0}, arena) > 0;
    for (size_t k = 0; k < cluster->kind_count; k++) {
        need->kinds[k] = fit_kind(placement, k);
        for (size_t i = 0; need->kinds[k] && i < cluster->kinds[k].slot_count; i++) {
            const size_t index = cluster->kinds[k].slots[i].card;
            const struct card *card = &cluster->cards[index];

            need->cards[index] = wanted->type_count > 0 && card->memory >= wanted->gpu_memory &&
                                 placement_may_get(placement, card);
        }
    }
}

bool hardware_has_room(const struct hardware_need *need, const struct queued_job *const *ended,
                       size_t ended_count, struct arena *arena)
{
    return fits((struct supposition){need, ended, ended_count, false}, NULL, arena);
}

int64_t hardware_free_gpus(const struct hardware_need *need)
{
    const struct cluster *cluster = need->queue->cluster;
    int64_t gpus = 0;

    for (size_t n = 0; n < cluster->node_count; n++) {
        const struct node_kind *kind = &cluster->kinds[cluster->nodes[n].kind];

        for (size_t i = 0; i < kind->slot_count && may_use(need, n) && is_available(need, n); i++)
            gpus += need->cards[kind->slots[i].card] ? need->queue->nodes[n].room.gpus[i] : 0;
    }
    return gpus;
}

const char *hardware_missing_nodes(const struct hardware_need *need, struct arena *arena)
{
    const struct cluster *cluster = need->queue->cluster;
    struct text list = {0};
    size_t count = 0;

    if (!need->is_known || need->placement.wanted.least_nodes > ROOMS_MOST ||
        fits((struct supposition){need, .all_have_ended = true}, NULL, arena))
        return NULL;

    const char **names = arena_array(arena, cluster->node_count, sizeof(*names));
    for (size_t n = 0; names && n < cluster->node_count; n++)
        if (may_use(need, n) && !is_available(need, n))
            names[count++] = cluster->nodes[n].name;
    if (count == 0)
        return NULL;
    nodelist_compress(names, count, &list);
    return arena_adopt(arena, &list);
}

/* The smallest that is as large as what it asks for, or else the largest. */
const struct card *hardware_other_card(const struct hardware_need *need, struct arena *arena)
{
    const struct cluster *cluster = need->queue->cluster;
    struct request any = *need->placement.job;
    struct hardware_need relaxed = {.queue = need->queue};
    const struct card *best = NULL;
    bool is_past_own = false;

    if (need->placement.wanted.type_count != 1 || any.reservation || need->placement.exclusive)
        return NULL;
    request_unsteer(&any, need->type, cluster, arena);
    any.comment = any.tags = NULL; /* and so no gpumem */
    if (arena->failed || placement_init(&relaxed.placement, &any, cluster, arena) < 0)
        return NULL;

    for (size_t i = 0; i < cluster->card_count; i++) {
        const struct card *card = &cluster->cards[i];

        is_past_own |= need->cards[i];
        if (need->cards[i] || !*card->type ||
            !fits((struct supposition){.need = &relaxed}, card, arena))
            continue;
        best = card;
        if (is_past_own)
            break;
    }
    return best;
}

int64_t hardware_held_by(const struct hardware_need *need, const struct queued_job *job,
                         bool any_part)
{
    const struct cluster *cluster = need->queue->cluster;
    int64_t held = 0;
    struct tres entry;

    for (const struct queued_allocation *allocation = job->allocations;
         allocation < job->allocations + job->allocation_count; allocation++) {
        const struct node_kind *kind = &cluster->kinds[cluster->nodes[allocation->node].kind];

        if (!may_use(need, allocation->node) || !is_available(need, allocation->node))
            continue;
        held += any_part;
        for (struct slice rest = slice_of(allocation->gres);
             !any_part && tres_next(&rest, &entry);) {
            const int slot = hardware_slot(cluster, kind, &entry);

            held += slot >= 0 && need->cards[kind->slots[slot].card] ? entry.count : 0;
        }
    }
    return held;
}

bool hardware_is_contested(const struct hardware_need *need, const struct hardware_need *other)
{
    const struct cluster *cluster = need->queue->cluster;

    for (size_t k = 0; k < cluster->kind_count; k++) {
        if (!need->kinds[k] || !other->kinds[k])
            continue;
        if (need->placement.wanted.type_count == 0)
            return true;
        for (size_t i = 0; i < cluster->kinds[k].slot_count; i++)
            if (need->cards[cluster->kinds[k].slots[i].card] &&
                other->cards[cluster->kinds[k].slots[i].card])
                return true;
    }
    return false;
}

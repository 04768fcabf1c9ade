/* The passing facts of a cluster query: free nodes, reservations and the owner's other jobs. */
#include "common/slurm/tres.h"
#include "conduct/client/cluster_replies.h"
#include "job_submit/model/seat.h"
#include "job_submit/slurm/descriptor.h"

bool node_is_up(const node_info_t *info)
{
    const uint32_t base = info->node_state & NODE_STATE_BASE;

    return base != NODE_STATE_DOWN && base != NODE_STATE_FUTURE &&
           !(info->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_NO_RESPOND));
}

static bool can_start_jobs(const struct cluster_query *query, const node_info_t *info)
{
    const uint32_t barred = query->has_reservation ? 0 : NODE_STATE_RES | NODE_STATE_MAINT;

    return node_is_up(info) && !(info->node_state & barred) &&
           allocated_on(info).cpus < info->cpus_efctv;
}

static int64_t gpus_in(const char *gres, const char *type)
{
    struct slice rest = slice_of(gres);
    struct tres entry;
    int64_t count = 0;

    while (tres_next(&rest, &entry))
        if (slice_is(entry.name, "gpu") &&
            (slice_is(entry.type, type) || (!*type && slice_is(entry.type, "(null)"))))
            count += entry.count;
    return count;
}

int64_t node_measure(const struct cluster_query *query, size_t node, struct node_free *room)
{
    const struct cluster *cluster = query->cluster;
    const struct node_kind *kind = &cluster->kinds[cluster->nodes[node].kind];
    const struct allocated taken = allocated_on(query->infos[node]);
    int64_t free_gpus = 0;

    *room = (struct node_free){node, kind->spec.cpus - taken.cpus,
                               kind->spec.memory - (int64_t)taken.memory, .idle = taken.cpus == 0};
    for (size_t i = 0; i < kind->slot_count; i++) {
        room->gpus[i] = kind->slots[i].count - gpus_in(query->infos[node]->gres_used,
                                                       cluster->cards[kind->slots[i].card].type);
        free_gpus += room->gpus[i];
    }
    return free_gpus;
}

static size_t list_rooms(void *data, size_t kind_index, struct node_free *rooms)
{
    const struct cluster_query *query = data;
    const struct node_kind *kind = &query->cluster->kinds[kind_index];
    size_t count = 0;

    for (int wants_gpus = 1; wants_gpus >= 0; wants_gpus--)
        for (size_t i = 0; i < kind->count && count < ROOMS_MOST; i++)
            if (can_start_jobs(query, query->infos[kind->members[i]]))
                count += (node_measure(query, kind->members[i], &rooms[count]) > 0) == wants_gpus;
    return count;
}

static int64_t count_nodes_up(void *data, size_t kind_index)
{
    const struct cluster_query *query = data;
    const struct node_kind *kind = &query->cluster->kinds[kind_index];
    int64_t count = 0;

    for (size_t i = 0; i < kind->count; i++)
        count += node_is_up(query->infos[kind->members[i]]);
    return count;
}

/* A controller that keeps them private leaves the owner with none. */
static size_t load_jobs(struct cluster_query *query, const struct request *job)
{
    if (!query->jobs &&
        slurm_load_job_user(&query->jobs, (uint32_t)job->uid, SHOW_ALL) != SLURM_SUCCESS)
        query->jobs = NULL;
    return query->jobs ? query->jobs->record_count : 0;
}

static bool is_running(const job_info_t *info)
{
    const uint32_t state = info->job_state & JOB_STATE_BASE;

    return state == JOB_RUNNING || state == JOB_SUSPENDED;
}

static bool within_quota(void *data, const struct request *job, int64_t gpus)
{
    struct cluster_query *query = data;
    struct charge taken = {0, 0};

    for (size_t i = load_jobs(query, job); i-- > 0;) {
        const job_info_t *info = &query->jobs->job_array[i];
        struct charge held;

        if (is_running(info) && seat_in(info->licenses, &held) > 0)
            taken = charge_sum(taken, held);
    }
    return charge_fits(taken, seat_charge(job, gpus));
}

static struct other_job other_job_of(const job_info_t *info, const struct other_job *next)
{
    const int64_t gpus =
        tres_gpu_value(is_running(info) ? info->tres_alloc_str : info->tres_req_str);

    return (struct other_job){
        .id = JOB_ID(info),
        .name = info->name,
        .partitions = info->partition,
        .account = info->account,
        .qos = info->qos,
        .running = is_running(info),
        .time_limit = minutes_from_slurm(info->time_limit),
        .cpus = info->num_cpus,
        .gpus = gpus == UNSET ? 0 : gpus,
        .next = next,
    };
}

static const struct other_job *list_jobs(void *data, const struct request *job, struct arena *arena)
{
    struct cluster_query *query = data;
    const struct other_job *first = NULL;

    for (size_t i = load_jobs(query, job); i-- > 0;) {
        const job_info_t *info = &query->jobs->job_array[i];
        const bool is_listed =
            is_running(info) || (info->job_state & JOB_STATE_BASE) == JOB_PENDING;
        struct other_job *other = is_listed ? arena_array(arena, 1, sizeof(*other)) : NULL;

        if (other) {
            *other = other_job_of(info, first);
            first = other;
        }
    }
    return first;
}

/* A controller that keeps them private leaves the owner with only their own. */
static const struct reservation *list_reservations(void *data, struct arena *arena)
{
    struct cluster_query *query = data;
    const struct reservation *first = NULL;

    if (!query->reservations && slurm_load_reservations(0, &query->reservations) != SLURM_SUCCESS)
        return NULL;
    for (size_t i = 0; i < query->reservations->record_count; i++) {
        const reserve_info_t *info = &query->reservations->reservation_array[i];
        struct reservation *each = arena_array(arena, 1, sizeof(*each));

        if (!each)
            break;
        *each = (struct reservation){
            .name = info->name,
            .partition = info->partition,
            .nodes = info->node_list,
            .users = info->users,
            .accounts = info->accounts,
            .start_time = info->start_time,
            .end_time = info->end_time,
            .is_maintenance = (info->flags & RESERVE_FLAG_MAINT) != 0,
            .next = first,
        };
        first = each;
    }
    return first;
}

struct live live_client(struct cluster_query *query)
{
    return (struct live){
        .data = query,
        .rooms = list_rooms,
        .nodes_up = count_nodes_up,
        .within_quota = within_quota,
        .jobs = list_jobs,
        .reservations = list_reservations,
    };
}

#include "conduct/client/queue_query.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/hash.h"
#include "common/id_table.h"
#include "common/slurm/tres.h"
#include "conduct/client/cluster_replies.h"
#include "conduct/client/request_unsteer.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/model/gpu_request.h"
#include "job_submit/model/seat.h"
#include "job_submit/slurm/descriptor.h"

#define IN_INFO(ours, theirs) MEMBER(job_info_t, ours, theirs)

static const struct member request_texts[] = {
    {IN_INFO(comment, comment)},
    {IN_INFO(partitions, partition)},
    {IN_INFO(reservation, resv_name)},
    {IN_INFO(constraint, features)},
    {IN_INFO(nodelist, req_nodes)},
    {IN_INFO(exclude, exc_nodes)},
    {IN_INFO(tres_per_job, tres_per_job)},
    {IN_INFO(tres_per_node, tres_per_node)},
    {IN_INFO(tres_per_socket, tres_per_socket)},
    {IN_INFO(tres_per_task, tres_per_task)},
    {0},
};

static const struct member request_counts[] = {
    {IN_INFO(min_nodes, num_nodes)},
    {IN_INFO(max_nodes, max_nodes)},
    {IN_INFO(tasks, num_tasks)},
    {IN_INFO(tasks_per_node, ntasks_per_node)},
    {IN_INFO(tasks_per_socket, ntasks_per_socket)},
    {IN_INFO(tasks_per_core, ntasks_per_core)},
    {IN_INFO(tasks_per_gpu, ntasks_per_tres)},
    {IN_INFO(cpus, num_cpus)},
    {IN_INFO(cpus_per_task, cpus_per_task)},
    {IN_INFO(cpus_per_node, pn_min_cpus)},
    {IN_INFO(sockets_per_node, sockets_per_node)},
    {IN_INFO(threads_per_core, threads_per_core)},
    {IN_INFO(time_limit, time_limit)},
    {IN_INFO(time_min, time_min)},
    {0},
};

static const struct {
    uint32_t code;
    enum queued_reason reason;
} reasons[] = {
    {WAIT_NO_REASON, REASON_NONE},      {WAIT_PRIORITY, REASON_PRIORITY},
    {WAIT_RESOURCES, REASON_RESOURCES}, {WAIT_NODE_NOT_AVAIL, REASON_NODES_UNAVAILABLE},
    {WAIT_LICENSES, REASON_LICENSES},   {WAIT_QOS_MAX_GRES_PER_USER, REASON_QOS_GPUS},
    {WAIT_TIME, REASON_LATER},          {WAIT_ARRAY_TASK_LIMIT, REASON_LATER},
    {WAIT_DEPENDENCY, REASON_LATER},    {WAIT_DEP_INVALID, REASON_DEPENDENCY_FAILED},
};

struct known_request {
    int64_t hash;
    size_t index;
};

struct reading {
    struct cluster_query *query;
    struct job_queue *queue;
    struct id_table known_requests;
    time_t no_end; /* Slurm plans as if jobs without a time limit ended, the first of them then */
};

/* A job that waits for anything else is steered anew when its turn comes. */
static bool waits_as_steered(const job_info_t *info)
{
    return info->state_reason == WAIT_RESOURCES || info->state_reason == WAIT_PRIORITY;
}

/* Of all that read_request() reads. */
static int64_t request_hash(const job_info_t *info)
{
    uint64_t hash = hash_number(hash_number(HASH_START, info->pn_min_memory), info->shared);

    for (const struct member *member = request_texts; member->size; member++)
        hash = hash_text(hash, member_text(member, info));
    for (const struct member *member = request_counts; member->size; member++)
        hash = hash_number(hash, (uint64_t)member_count(member, info));
    hash = hash_number(hash, waits_as_steered(info));
    hash = hash_text(hash_text(hash, info->cpus_per_tres), info->mem_per_tres);
    return (int64_t)(hash_text(hash, info->admin_comment) >> 2) + 1;
}

static struct request read_request(const job_info_t *info, const struct cluster *cluster,
                                   struct arena *arena)
{
    const struct slice card = admin_comment_value(info->admin_comment, "card");
    const struct slice avoided = admin_comment_value(info->admin_comment, "avoided");
    struct request request = request_blank();

    members_read(request_texts, request_counts, info, &request);
    gpu_needs_from_slurm(info->cpus_per_tres, info->mem_per_tres, &request);
    if (info->pn_min_memory != 0 || !info->mem_per_tres)
        memory_from_slurm(info->pn_min_memory, &request);
    request.exclusive = info->shared == JOB_SHARED_NONE;
    request.tags = admin_comment_tags(info->admin_comment, arena);
    request.card = card.start ? arena_slice(arena, card) : NULL;
    request.avoided = avoided.start ? arena_slice(arena, avoided) : NULL;
    if (request.card && !waits_as_steered(info))
        request_unsteer(&request, request.card, cluster, arena);
    return request;
}

static size_t find_request(struct reading *reading, const job_info_t *info)
{
    struct job_queue *queue = reading->queue;
    struct arena *arena = &reading->query->arena;
    const int64_t hash = request_hash(info);
    struct known_request *known = id_table_find(&reading->known_requests, hash);

    if (known)
        return known->index;

    struct request *request = arena_array(arena, 1, sizeof(*request));
    known = id_table_add(&reading->known_requests, hash);
    if (!request || !known) {
        arena->failed = true;
        return 0;
    }
    *request = read_request(info, queue->cluster, arena);
    known->index = queue->request_count;
    queue->requests[queue->request_count++] = request;
    return known->index;
}

static enum queued_reason reason_of(const job_info_t *info)
{
    if (info->priority == 0)
        return info->state_reason == WAIT_HELD_USER ? REASON_HELD_BY_OWNER : REASON_HELD;
    if (slice_is(slice_of(info->state_desc), "Licenses")) /* see job_recode_wait() */
        return REASON_LICENSES;
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (reasons[i].code == info->state_reason)
            return reasons[i].reason;
    return REASON_OTHER;
}

static bool is_used_up(const license_info_msg_t *licenses, const struct tres *wanted)
{
    for (size_t i = 0; i < licenses->num_lic; i++)
        if (slice_is(wanted->name, licenses->lic_array[i].name))
            return licenses->lic_array[i].in_use + wanted->count > licenses->lic_array[i].total;
    return false;
}

/* The reason does not tell: a seat is a licence too, and Priority may hide either. */
static bool lacks_licenses(struct cluster_query *query, const job_info_t *info)
{
    const char *own = seat_removed(info->licenses, &query->arena);
    size_t lacking = 0, count = 0;
    struct slice item;
    struct tres wanted;

    if (!own || (!query->licenses && slurm_load_licenses(0, &query->licenses, 0) != SLURM_SUCCESS))
        return false;
    for (struct slice rest = slice_of(own); slice_next(&rest, ",|", &item); count++)
        lacking += tres_next(&item, &wanted) && is_used_up(query->licenses, &wanted);
    return strchr(own, '|') ? lacking == count : lacking > 0;
}

static void read_waiting(struct reading *reading, const job_info_t *info, struct queued_job *job)
{
    const bool is_planned = info->start_time > reading->queue->now &&
                            info->start_time > info->eligible_time &&
                            info->start_time < reading->no_end;

    job->reason = reason_of(info);
    job->reason_text =
        info->state_desc ? info->state_desc : slurm_job_state_reason_string(info->state_reason);
    job->dependency = info->dependency && *info->dependency ? info->dependency : NULL;
    job->lacks_licenses = lacks_licenses(reading->query, info);
    job->priority = info->priority;
    job->begins = info->eligible_time;
    job->planned = is_planned ? info->start_time : 0;
    job->request = find_request(reading, info);
}

/* In "cpu=2,mem=1.50G,node=1". 0 if it is not there. */
static int64_t memory_in(const char *tres, struct arena *arena)
{
    struct slice item;
    int64_t bytes = 0;

    for (struct slice rest = slice_of(tres); slice_next(&rest, ",", &item);) {
        const char *size = slice_skip(&item, "mem=") ? arena_slice(arena, item) : NULL;

        if (size && units_parse_size(size, &bytes, NULL) == 0)
            return bytes / MIB;
    }
    return 0;
}

/* node_inx has pairs of first and last node, in the order of the GRES details. */
static void read_allocations(struct cluster_query *query, const job_info_t *info,
                             struct queued_job *job)
{
    struct queued_allocation *allocations =
        arena_array(&query->arena, info->num_nodes, sizeof(*allocations));
    uint32_t place = 0;

    job->allocations = allocations;
    for (const int32_t *pair = info->node_inx; allocations && pair && *pair >= 0; pair += 2)
        for (uint32_t i = pair[0]; i <= (uint32_t)pair[1] && place < info->num_nodes;
             i++, place++) {
            const char *name =
                i < query->nodes->record_count ? query->nodes->node_array[i].name : NULL;
            const struct node *node = name ? cluster_node(query->cluster, name) : NULL;

            if (node)
                allocations[job->allocation_count++] = (struct queued_allocation){
                    (size_t)(node - query->cluster->nodes),
                    place < info->gres_detail_cnt ? info->gres_detail_str[place] : NULL};
        }
}

static void read_started(struct reading *reading, const job_info_t *info, struct queued_job *job)
{
    job->started = info->start_time;
    if (job->state == QUEUED_RUNNING && job->longest_run != UNLIMITED)
        job->ends_by = info->end_time + (job->longest_run - info->time_limit * MINUTE);
    job->node_list = info->nodes;
    job->gres = info->gres_total;
    job->node_count = info->num_nodes;
    job->cpus = info->num_cpus;
    job->memory = memory_in(info->tres_alloc_str, &reading->query->arena);
    if (reading->query->nodes)
        read_allocations(reading->query, info, job);
}

static int64_t longest_run(const struct cluster_query *query, const job_info_t *info)
{
    uint16_t grace = query->conf->over_time_limit;

    for (size_t i = 0; query->partitions && i < query->partitions->record_count; i++) {
        const partition_info_t *partition = &query->partitions->partition_array[i];

        if (partition->over_time_limit != NO_VAL16 &&
            slice_listed(slice_of(partition->name), info->partition))
            grace = partition->over_time_limit;
    }
    if (info->time_limit >= NO_VAL || grace == INFINITE16)
        return UNLIMITED;
    return ((int64_t)info->time_limit + grace) * MINUTE;
}

/* False for a job that is over. */
static bool read_state(const job_info_t *info, enum queued_state *state)
{
    const uint32_t base = info->job_state & JOB_STATE_BASE;

    *state = info->job_state & JOB_COMPLETING ? QUEUED_ENDING
             : base == JOB_RUNNING            ? QUEUED_RUNNING
             : base == JOB_SUSPENDED          ? QUEUED_SUSPENDED
                                              : QUEUED_WAITING;
    return *state != QUEUED_WAITING || base == JOB_PENDING;
}

static void read_job(struct reading *reading, const job_info_t *info, enum queued_state state,
                     struct queued_job *job)
{
    const struct request array = {.array = info->array_task_str};

    *job = (struct queued_job){
        .id = JOB_ID(info),
        .array_id = info->array_job_id,
        .task = info->array_job_id && !array.array ? (int64_t)info->array_task_id : UNSET,
        .tasks = array.array,
        .task_count = array.array ? request_array_tasks(&array) : 1,
        .most_running_tasks = info->array_max_tasks,
        .het_id = info->het_job_id,
        .het_offset = info->het_job_offset,
        .uid = info->user_id,
        .gid = info->group_id,
        .name = info->name,
        .account = info->account,
        .partitions = info->partition,
        .licenses = info->licenses,
        .admin_comment = info->admin_comment,
        .system_comment = info->system_comment,
        .state = state,
        .submitted = info->submit_time,
        .longest_run = longest_run(reading->query, info),
    };
    if (state == QUEUED_WAITING)
        read_waiting(reading, info, job);
    else
        read_started(reading, info, job);
}

/* Slurm gives a job without a time limit a year. It may be a private one, so allow for some age. */
static time_t first_false_end(const job_info_msg_t *jobs, time_t now)
{
    time_t first = now + 180 * DAY;

    for (const job_info_t *info = jobs->job_array; info < jobs->job_array + jobs->record_count;
         info++)
        if ((info->job_state & JOB_STATE_BASE) == JOB_RUNNING && info->time_limit == INFINITE &&
            info->end_time - HOUR < first)
            first = info->end_time - HOUR; /* the plan is rounded */
    return first;
}

static int64_t shares_in(const char *gres, const char *name)
{
    int64_t count = 0;
    struct tres entry;

    for (struct slice rest = slice_of(gres); tres_next(&rest, &entry);)
        count += slice_is(entry.name, name) ? entry.count : 0;
    return count;
}

/* A card with a share in use is not free. Slurm does not say which, so this is the fewest. */
static void take_shared_cards(const node_info_t *info, const struct node_kind *kind,
                              struct node_free *room)
{
    static const char *const names[] = {"shard", "mps"};

    for (size_t n = 0; n < COUNT_OF(names); n++) {
        int64_t cards =
            count_quotient(count_product(shares_in(info->gres_used, names[n]), kind->gpus),
                           given_or(shares_in(info->gres, names[n]), 1));

        for (size_t i = 0; i < kind->slot_count; i++) {
            const int64_t taken = lesser(cards, room->gpus[i]);

            room->gpus[i] -= taken;
            cards -= taken;
        }
    }
}

int queue_query(struct cluster_query *query, struct job_queue *queue, struct problem *problem)
{
    /* Or libslurm cuts a long list of tasks short. */
    setenv("SLURM_BITSTR_LEN", "0", 1);
    if (slurm_load_jobs(0, &query->jobs, SHOW_ALL | SHOW_DETAIL) != SLURM_SUCCESS)
        return problem_set(problem, "cannot get the jobs from the controller: %s",
                           slurm_strerror(errno));

    const size_t count = query->jobs->record_count;
    struct queued_job *jobs = arena_array(&query->arena, count, sizeof(*jobs));
    struct queued_node *nodes =
        arena_array(&query->arena, query->cluster->node_count, sizeof(*nodes));
    *queue = (struct job_queue){
        .now = time(NULL),
        .cluster = query->cluster,
        .nodes = nodes,
        .jobs = jobs,
        .requests = arena_array(&query->arena, count, sizeof(struct request *)),
        .hides_jobs = query->conf->private_data & PRIVATE_DATA_JOBS && getuid() != 0 &&
                      getuid() != query->conf->slurm_user_id,
        .hides_nodes = !query->nodes,
    };
    struct reading reading = {query,
                              queue,
                              {.item_size = sizeof(struct known_request)},
                              first_false_end(query->jobs, queue->now)};

    for (size_t i = 0; i < query->cluster->node_count && !query->arena.failed; i++) {
        const node_info_t *info = query->infos[i];

        nodes[i].is_up = node_is_up(info) && !(info->node_state & NODE_STATE_MAINT);
        nodes[i].is_reserved = info->node_state & NODE_STATE_RES;
        nodes[i].extra = info->extra;
        node_measure(query, i, &nodes[i].room);
        take_shared_cards(info, &query->cluster->kinds[query->cluster->nodes[i].kind],
                          &nodes[i].room);
    }
    for (size_t i = 0; i < count && !query->arena.failed; i++) {
        enum queued_state state;

        if (read_state(&query->jobs->job_array[i], &state))
            read_job(&reading, &query->jobs->job_array[i], state, &jobs[queue->job_count++]);
    }
    id_table_free(&reading.known_requests);
    return query->arena.failed ? problem_set(problem, "out of memory") : 0;
}

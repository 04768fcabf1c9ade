#include "job_submit/plugin/job_record.h"

#include <stdlib.h>

#include "common/slurm/nodelist.h"
#include "common/slurm/tres.h"
#include "job_submit/engine/admin_comment.h"
#include "job_submit/model/placement.h"
#include "job_submit/plugin/job_notes.h"
#include "job_submit/slurm/descriptor.h"

/* Ids in a row that no job has, as after --test-only, before a search for newer jobs gives up. */
#define LONGEST_ID_GAP 8

#define IN_JOB(ours, theirs) MEMBER(job_record_t, ours, theirs)
#define IN_DETAILS(ours, theirs) MEMBER(job_details_t, ours, theirs)
#define IN_CORES(ours, theirs) MEMBER(multi_core_data_t, ours, theirs)

static const struct member job_texts[] = {
    {IN_JOB(name, name)},
    {IN_JOB(comment, comment)},
    {IN_JOB(account, account)},
    {IN_JOB(wckey, wckey)},
    {IN_JOB(mail_user, mail_user)},
    {IN_JOB(partitions, partition)},
    {IN_JOB(reservation, resv_name)},
    {0},
};

static const struct member detail_texts[] = {
    {IN_DETAILS(constraint, features)},
    {IN_DETAILS(prefer, prefer)},
    {IN_DETAILS(nodelist, req_nodes)},
    {IN_DETAILS(exclude, exc_nodes)},
    {IN_DETAILS(dependency, dependency)},
    {IN_DETAILS(work_dir, work_dir)},
    {IN_DETAILS(std_in, std_in)},
    {IN_DETAILS(std_out, std_out)},
    {IN_DETAILS(std_err, std_err)},
    {IN_DETAILS(command_line, submit_line)},
    {0},
};

/* The orig_ members are what was asked for, before Slurm fitted it to a partition. */
static const struct member detail_counts[] = {
    {IN_DETAILS(min_nodes, min_nodes)},
    {IN_DETAILS(max_nodes, max_nodes)},
    {IN_DETAILS(tasks, num_tasks)},
    {IN_DETAILS(tasks_per_node, ntasks_per_node)},
    {IN_DETAILS(tasks_per_gpu, ntasks_per_tres)},
    {IN_DETAILS(cpus, orig_min_cpus)},
    {IN_DETAILS(cpus_per_task, orig_cpus_per_task)},
    {IN_DETAILS(cpus_per_node, orig_pn_min_cpus)},
    {IN_DETAILS(tmp_disk, pn_min_tmp_disk)},
    {0},
};

static const struct member core_counts[] = {
    {IN_CORES(sockets_per_node, sockets_per_node)},
    {IN_CORES(threads_per_core, threads_per_core)},
    {IN_CORES(tasks_per_socket, ntasks_per_socket)},
    {IN_CORES(tasks_per_core, ntasks_per_core)},
    {0},
};

struct gres_reading {
    struct request *request;
    struct slice card;
    struct arena *arena;
};

static void add_gres(const struct gres_reading *reading, const char **list, const char *name,
                     const char *type, uint64_t count)
{
    if (count > 0)
        *list = arena_join(reading->arena, *list,
                           arena_printf(reading->arena, GRES_PREFIX "%s%s%s:%" PRIu64, name,
                                        type ? ":" : "", type ? type : "", count));
}

/* The scheduler goes by this list. After an edit, the job's TRES strings may say less. */
static int read_gres(void *item, void *data)
{
    const gres_state_t *state = item;
    const gres_job_state_t *gres = state->gres_data;
    const struct gres_reading *reading = data;
    struct request *request = reading->request;
    const char *name = state->gres_name;
    const bool is_ours = !xstrcmp(name, "gpu") && slice_is(reading->card, gres->type_name);
    const char *type = is_ours ? NULL : gres->type_name;

    add_gres(reading, &request->tres_per_job, name, type, gres->gres_per_job);
    add_gres(reading, &request->tres_per_node, name, type, gres->gres_per_node);
    add_gres(reading, &request->tres_per_socket, name, type, gres->gres_per_socket);
    add_gres(reading, &request->tres_per_task, name, type, gres->gres_per_task);
    return 0;
}

static void read_details(const job_record_t *job, time_t now, struct request *request)
{
    const job_details_t *details = job->details;

    members_read(detail_texts, detail_counts, details, request);
    if (job->bit_flags & GUESSED_MAX_NODES_FLAG)
        request->max_nodes = UNSET;
    if (details->mc_ptr)
        members_read(NULL, core_counts, details->mc_ptr, request);
    if (details->orig_pn_min_memory != 0 || !job->mem_per_tres || job->bit_flags & JOB_MEM_SET)
        memory_from_slurm(details->orig_pn_min_memory, request);
    if (QOS_LIST(job))
        request->qos = QOS_LIST(job);
    request->exclusive = WANTS_WHOLE_NODES(details);
    request->overcommit = details->overcommit != 0;
    request->spread = job->bit_flags & SPREAD_JOB ? 1 : UNSET;
    request->contiguous = details->contiguous ? 1 : UNSET;
    request->requeue = details->requeue != 0;
    request->nice = (int64_t)details->nice - NICE_OFFSET;
    request->cpu_governor = governor_from_slurm(details->cpu_freq_gov);
    request->deferred = job_own_begin(job) > now || request->dependency;
    if (!job->batch_flag && details->argc > 0 && details->argv)
        request->program = details->argv[0];
}

struct request job_record_read(const job_record_t *job, const struct cluster *cluster, time_t now,
                               struct arena *arena)
{
    const struct slice avoided = admin_comment_value(job->admin_comment, "avoided");
    struct request request = request_blank();
    struct gres_reading reading = {&request, admin_comment_value(job->admin_comment, "card"),
                                   arena};

    members_read(job_texts, NULL, job, &request);
    request.tags = admin_comment_tags(job->admin_comment, arena);
    request.id = job->job_id;
    request.uid = job->user_id;
    request.gid = job->group_id;
    request.qos = job->qos_ptr ? job->qos_ptr->name : NULL;
    request.licenses = seat_removed(*LICENSE_REQUEST(job), arena);
    request.default_partition = (job->bit_flags & JOB_PART_ASSIGNED) != 0;
    request.batch = job->batch_flag != 0;
    request.held = job->priority == 0;
    request.time_limit = minutes_from_slurm(job->time_limit);
    request.time_min = given_or(job->time_min, UNSET);
    request.component = job->het_job_id ? (int64_t)job->het_job_offset : UNSET;
    gpu_needs_from_slurm(job->cpus_per_tres, job->mem_per_tres, &request);
    if (job->gres_list_req)
        list_for_each_ro(job->gres_list_req, read_gres, &reading);
    if (job->details)
        read_details(job, now, &request);
    request.exclude =
        avoided.start ? nodes_without(cluster, request.exclude, arena_slice(arena, avoided), arena)
                      : arena_string(arena, request.exclude);
    if (IS_JOB_PENDING(job) && admin_comment_value(job->admin_comment, "card_nodes").start)
        request.max_nodes = admin_comment_number(job->admin_comment, "max_nodes");
    if (!IS_JOB_PENDING(job)) { /* no rule can steer it again */
        request.card = reading.card.start ? arena_slice(arena, reading.card) : NULL;
        request.avoided = avoided.start ? arena_slice(arena, avoided) : NULL;
    }
    return request;
}

bool job_waits_for_nodes(const job_record_t *job)
{
    return IS_JOB_PENDING(job) && job->priority != 0 &&
           (job->state_reason == WAIT_NO_REASON || job->state_reason == WAIT_PRIORITY ||
            job->state_reason == WAIT_RESOURCES || job->state_reason == WAIT_NODE_NOT_AVAIL);
}

bool job_holds_resources(const job_record_t *job)
{
    return IS_JOB_RUNNING(job) || IS_JOB_SUSPENDED(job) || IS_JOB_COMPLETING(job);
}

struct gpus_held {
    int64_t whole, shared;
};

static int add_gpus_held(void *item, void *data)
{
    const gres_state_t *state = item;
    const gres_job_state_t *gres = state->gres_data;
    struct gpus_held *held = data;
    const bool is_whole = !xstrcmp(state->gres_name, "gpu");

    for (uint32_t node = 0; gres->gres_cnt_node_alloc && node < gres->node_cnt; node++) {
        const uint64_t count = gres->gres_cnt_node_alloc[node];

        if (count == 0 || count == NO_CONSUME_VAL64)
            continue;
        if (is_whole)
            held->whole += (int64_t)count;
        else if (tres_is_gpu_share(&(struct tres){.name = slice_of(state->gres_name)}))
            held->shared++;
    }
    return 0;
}

/*
 * On a node that has not registered since a takeover, Slurm may count a job's GPUs only in the list
 * of those that it asked for.
 */
int64_t job_gpus_held(const job_record_t *job, bool count_shares)
{
    list_t *const lists[] = {job->gres_list_alloc, job->gres_list_req};
    int64_t most = 0;

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        struct gpus_held held = {0, 0};

        if (lists[i])
            list_for_each_ro(lists[i], add_gpus_held, &held);
        most = MAX(most, held.whole > 0 || !count_shares ? held.whole : held.shared);
    }
    return most;
}

time_t job_own_begin(const job_record_t *job)
{
    const struct slice noted = job_note(job, NOTE_OWN_BEGIN);

    return noted.start ? (time_t)strtoll(noted.start, NULL, 10) : job->details->begin_time;
}

int64_t job_tasks_left(const job_record_t *job)
{
    return job->array_recs && job->array_recs->task_cnt > 0 ? job->array_recs->task_cnt : 1;
}

job_record_t *job_next_part(const job_record_t *job)
{
    job_record_t *next = job->het_job_id ? find_job_record(job->job_id + 1) : NULL;

    return next && next->het_job_id == job->het_job_id && next->details ? next : NULL;
}

uint32_t job_id_catch_up(uint32_t *next)
{
    for (uint32_t id = *next; id - *next < LONGEST_ID_GAP; id++)
        if (find_job_record(id))
            *next = id + 1;
    return *next;
}

job_record_t *job_leader(job_record_t *job)
{
    job_record_t *leader = job->het_job_id ? find_job_record(job->het_job_id) : NULL;

    return leader ? leader : job;
}

struct retyping {
    const char *from, *to;
};

static int retype_gres(void *item, void *data)
{
    const gres_state_t *state = item;
    gres_job_state_t *gres = state->gres_data;
    const struct retyping *types = data;
    const bool asks =
        gres->gres_per_job || gres->gres_per_node || gres->gres_per_socket || gres->gres_per_task;

    if (asks && !xstrcmp(state->gres_name, "gpu") &&
        slice_is(slice_of(gres->type_name), types->from)) {
        replace_text(&gres->type_name, *types->to ? types->to : NULL);
        gres->type_id = gres_build_id(gres->type_name);
    }
    return 0;
}

static void set_card(job_record_t *job, const char *card, struct arena *arena)
{
    const struct slice noted = admin_comment_value(job->admin_comment, "card");
    struct retyping types = {arena_slice(arena, noted), slice_of(card).start};
    char **lists[] = {&job->tres_per_job, &job->tres_per_node, &job->tres_per_socket,
                      &job->tres_per_task};
    const char *retyped[COUNT_OF(lists)];

    if (!types.from || !job->gres_list_req || slice_is(noted, types.to))
        return;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        retyped[i] = tres_retype(*lists[i], types.from, types.to, arena);
    for (size_t i = 0; i < COUNT_OF(lists) && !arena->failed; i++)
        replace_text(lists[i], retyped[i]);
    list_for_each(job->gres_list_req, retype_gres, &types);
}

static bool set_node_bit(const char *name, void *bitmap)
{
    const node_record_t *node = find_node_record((char *)name);

    if (node)
        bit_set(bitmap, node->index);
    return true;
}

static void set_barred_nodes(job_details_t *details, const char *nodes)
{
    if (!xstrcmp(details->exc_nodes, nodes))
        return;
    FREE_NULL_BITMAP(details->exc_node_bitmap);
    if (nodes) {
        details->exc_node_bitmap = bit_alloc(node_record_count);
        nodelist_each(nodes, set_node_bit, details->exc_node_bitmap);
    }
    replace_text(&details->exc_nodes, nodes);
}

void job_record_place(job_record_t *job, const struct request *request, struct arena *arena)
{
    const char *barred = arena_join(arena, request->exclude, request->avoided);
    const int64_t max_nodes = given_or(request->card_nodes, request->max_nodes);

    if (arena->failed)
        return;
    set_card(job, request->card, arena);
    set_barred_nodes(job->details, barred);
    if (admin_comment_value(job->admin_comment, "card_nodes").start)
        job->details->max_nodes = 0;
    if (max_nodes >= job->details->min_nodes) {
        job->details->max_nodes = (uint32_t)max_nodes;
        job->bit_flags &= ~GUESSED_MAX_NODES_FLAG;
    }
    last_job_update = time(NULL);
}

void job_record_set_notes(job_record_t *job, struct text *notes)
{
    if (!notes->failed)
        replace_text(&job->admin_comment, notes->length > 0 ? text_string(notes) : NULL);
    text_free(notes);
}

void job_record_set_licenses(job_record_t *job, const char *licenses)
{
    bool valid = true;
    char *all = xstrdup(licenses);

    add_licenses_per_task(job, &all);
    list_t *list = parse_licenses(all, &valid);
    if (valid) {
        FREE_NULL_LIST(job->license_list);
        job->license_list = list;
        replace_text(LICENSE_REQUEST(job), licenses);
        replace_text(&job->licenses, all);
    }
    xfree(all);
}

static int is_seat(void *license, void *unused)
{
    (void)unused;
    return seat_in(((const licenses_t *)license)->name, NULL) > 0;
}

static int mark_held(void *item, void *unused)
{
    licenses_t *license = item;

    (void)unused;
    license->used = license->total;
    return 0;
}

/* The site's own entries stay as they are, with whatever a running job holds of them. */
static void replace_seat_entries(job_record_t *job, list_t *entries)
{
    if (job->license_list)
        list_delete_all(job->license_list, is_seat, NULL);
    if (entries && job_holds_resources(job))
        list_for_each(entries, mark_held, NULL);
    if (!job->license_list) {
        job->license_list = entries;
    } else if (entries) {
        list_transfer(job->license_list, entries);
        list_destroy(entries);
    }
}

bool job_record_set_seat(job_record_t *job, int64_t seat, struct charge charge)
{
    struct charge old;
    const int64_t old_seat = seat_in(job->licenses, &old);
    struct arena arena = {0};
    struct text text = {0};
    bool valid = true;

    seat = charge_is_none(charge) ? 0 : seat;
    if (old_seat == seat && (seat == 0 || charge_equals(old, charge)))
        return false;
    if (seat > 0)
        seat_licenses(seat, charge, &text);

    char *ours = arena_adopt(&arena, &text);
    const char *all = arena_join(&arena, seat_removed(job->licenses, &arena), ours);
    const char *asked = arena_join(&arena, seat_removed(*LICENSE_REQUEST(job), &arena), ours);
    list_t *entries = seat > 0 && !arena.failed ? parse_licenses(ours, &valid) : NULL;
    const bool changes = valid && !arena.failed;

    if (changes) {
        replace_seat_entries(job, entries);
        replace_text(LICENSE_REQUEST(job), asked && *asked ? asked : NULL);
        replace_text(&job->licenses, all && *all ? all : NULL);
        if (job_holds_resources(job))
            note_licenses_held(job);
        last_job_update = time(NULL);
    }
    arena_free(&arena);
    return changes;
}

#include "conduct/status/lab_status.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "common/slurm/tres.h"
#include "conduct/status/hardware_need.h"
#include "conduct/status/person_limit.h"

struct known_id {
    int64_t id;
    struct status_job *job;
};

const char *const queued_state_names[] = {
    [QUEUED_RUNNING] = "running",
    [QUEUED_SUSPENDED] = "suspended",
    [QUEUED_ENDING] = "ending",
    [QUEUED_WAITING] = "waiting",
};

static int first_difference(const int64_t *differences, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (differences[i] != 0)
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

/* The id that its owner knows it by. */
static int64_t main_id(const struct queued_job *job)
{
    return given_or(job->array_id, given_or(job->het_id, job->id));
}

int lab_status_compare_turns(const struct status_job *a, const struct status_job *b)
{
    const struct queued_job *x = a->queued, *y = b->queued;
    const int64_t differences[] = {
        b->rank - a->rank,
        a->submitted - b->submitted,
        main_id(x) - main_id(y),
        x->het_offset - y->het_offset,
        (x->tasks ? INT32_MAX : greater(x->task, 0)) - (y->tasks ? INT32_MAX : greater(y->task, 0)),
    };

    return first_difference(differences, COUNT_OF(differences));
}

static int compare_jobs(const void *first, const void *second)
{
    const struct status_job *a = first, *b = second;

    if (a->queued->uid != b->queued->uid)
        return a->queued->uid < b->queued->uid ? -1 : 1;
    if (a->queued->state != b->queued->state)
        return a->queued->state < b->queued->state ? -1 : 1;
    return lab_status_compare_turns(a, b);
}

static int compare_people(const void *first, const void *second)
{
    const struct status_person *a = first, *b = second;

    return a->is_caller != b->is_caller ? b->is_caller - a->is_caller : strcmp(a->user, b->user);
}

static const char *label_of(const struct queued_job *job, struct arena *arena)
{
    if (job->tasks)
        return arena_printf(arena, "%" PRId64 "_[%s]", job->array_id, job->tasks);
    if (job->array_id)
        return arena_printf(arena, "%" PRId64 "_%" PRId64, job->array_id, job->task);
    if (job->het_id)
        return arena_printf(arena, "%" PRId64 "+%" PRId64, job->het_id, job->het_offset);
    return arena_printf(arena, "%" PRId64, job->id);
}

/* Cards are the job's by allocation, since an idle one has no process to tell by. */
static void add_cards(struct lab_status *status, struct status_job *job,
                      const struct queued_allocation *allocation)
{
    const struct job_queue *queue = status->queue;
    const struct cluster *cluster = queue->cluster;
    const struct node *node = &cluster->nodes[allocation->node];
    const struct node_kind *kind = &cluster->kinds[node->kind];
    const struct partition *partition =
        cluster_partition(cluster, slice_of(job->queued->partitions));
    struct gpu_use sample;
    struct tres entry;

    gpu_use_read(queue->nodes[allocation->node].extra, &sample);
    for (struct slice rest = slice_of(allocation->gres); tres_next(&rest, &entry);) {
        const int slot = hardware_slot(cluster, kind, &entry);
        const uint64_t indexes = gpu_use_cards_in(arena_slice(&status->arena, entry.text));

        if (slot < 0)
            continue;
        const size_t card = kind->slots[slot].card;
        for (size_t i = 0; i < GPU_USE_CARDS_MAX && (int64_t)job->card_count < job->gpus; i++) {
            if (!(indexes >> i & 1))
                continue;
            struct held_card *held = &job->cards[job->card_count++];
            *held = (struct held_card){
                cluster->cards[card].type, node->name, (int64_t)i,
                gpu_use_of_card(&sample, i, job->queued->started, queue->now), 0};
            if (held->use.idle_since != GPU_USE_UNKNOWN)
                held->idle_for = sample.time - held->use.idle_since;
            if (held->use.size == GPU_USE_UNKNOWN && cluster->cards[card].memory > 0)
                held->use.size = cluster->cards[card].memory;
            status->cards[card].yielding += partition && partition->preemptible;
        }
    }
}

static void find_cards(struct lab_status *status, struct status_job *job)
{
    const struct queued_job *queued = job->queued;
    struct tres entry;

    for (struct slice rest = slice_of(queued->gres); tres_next(&rest, &entry);) {
        job->gpus += slice_is(entry.name, "gpu") ? entry.count : 0;
        job->shares_gpu |= tres_is_gpu_share(&entry);
    }
    if (job->gpus == 0) {
        job->gpus = job->shares_gpu ? queued->node_count : 0;
        return;
    }
    job->shares_gpu = false;
    job->cards = arena_array(&status->arena, (size_t)job->gpus, sizeof(*job->cards));
    for (size_t i = 0; job->cards && i < queued->allocation_count; i++)
        add_cards(status, job, &queued->allocations[i]);
    if (!job->cards || job->card_count > 0)
        return;

    /* The nodes are private, or the job is ending: only the types are known. */
    for (struct slice rest = slice_of(queued->gres); tres_next(&rest, &entry);)
        for (int64_t i = 0; slice_is(entry.name, "gpu") && i < entry.count; i++)
            job->cards[job->card_count++] = (struct held_card){
                arena_slice(&status->arena, entry.type), NULL, UNSET, GPU_CARD_UNKNOWN, 0};
}

static void count_cards(struct lab_status *status)
{
    const struct cluster *cluster = status->queue->cluster;

    for (size_t n = 0; n < cluster->node_count; n++) {
        const struct queued_node *node = &status->queue->nodes[n];
        const struct node_kind *kind = &cluster->kinds[cluster->nodes[n].kind];

        for (size_t i = 0; i < kind->slot_count; i++) {
            struct card_count *count = &status->cards[kind->slots[i].card];
            const int64_t unused = greater(node->room.gpus[i], 0);

            count->total += kind->slots[i].count;
            count->used += kind->slots[i].count - unused;
            *(!node->is_up        ? &count->down
              : node->is_reserved ? &count->reserved
                                  : &count->free) += unused;
        }
    }
}

/* Slurm takes jobs with a reservation first, then by their partition's tier, then by priority. */
static int64_t rank_of(const struct job_queue *queue, const struct queued_job *job)
{
    const struct request *request = queue->requests[job->request];
    int64_t tier = 0;
    struct slice name;

    for (struct slice rest = slice_of(job->partitions); slice_next(&rest, ",", &name);) {
        const struct partition *partition = cluster_partition(queue->cluster, name);

        tier = greater(tier, partition ? partition->tier : 0);
    }
    return job->priority == 0
               ? 0
               : (((request->reservation ? 1 << 16 : 0) + tier) << 32) + job->priority;
}

static void read_jobs(struct lab_status *status)
{
    const struct job_queue *queue = status->queue;

    for (size_t i = 0; i < queue->job_count; i++) {
        const struct queued_job *queued = &queue->jobs[i];
        struct status_job *job = &status->jobs[status->job_count++];
        const bool is_later_part = i > 0 && queued->het_id && queued[-1].het_id == queued->het_id;

        job->queued = queued;
        job->id = queued->id;
        job->submitted = is_later_part ? job[-1].submitted : queued->submitted;
        job->label = label_of(queued, &status->arena);
        job->task_count = queued->task_count;
        if (queued->state != QUEUED_WAITING) {
            find_cards(status, job);
            continue;
        }
        job->need = &status->needs[queued->request];
        job->rank = is_later_part ? job[-1].rank : rank_of(queue, queued);
        job->gpus = job->need->gpus;
        job->shares_gpu = job->need->shares_gpu;
    }
    qsort(status->jobs, status->job_count, sizeof(*status->jobs), compare_jobs);
}

static void index_jobs(struct lab_status *status)
{
    for (size_t i = status->job_count; i-- > 0 && !status->arena.failed;) {
        struct status_job *job = &status->jobs[i];
        const int64_t ids[] = {main_id(job->queued), job->id};

        job->next_part = lab_status_find(status, ids[0]);
        for (size_t j = 0; j < COUNT_OF(ids); j++) {
            struct known_id *known = id_table_add(&status->by_id, ids[j]);

            if (known)
                known->job = job;
            status->arena.failed |= !known;
        }
    }
}

struct status_job *lab_status_find(const struct lab_status *status, int64_t id)
{
    const struct known_id *known = id_table_find(&status->by_id, id);

    return known ? known->job : NULL;
}

static struct status_person *add_person(struct lab_status *status, int64_t uid, int64_t caller)
{
    struct status_person *person = &status->people[status->person_count++];
    const struct passwd *entry = getpwuid((uid_t)uid);

    person->uid = uid;
    person->user = entry ? arena_string(&status->arena, entry->pw_name)
                         : arena_printf(&status->arena, "%" PRId64, uid);
    person->is_caller = uid == caller;
    return person;
}

static void find_people(struct lab_status *status, const struct status_input *input)
{
    struct status_person *person = NULL;
    bool has_subject = false;
    size_t count = 1;

    for (size_t i = 0; i < status->job_count; i++)
        count += i == 0 || status->jobs[i].queued->uid != status->jobs[i - 1].queued->uid;
    status->people = arena_array(&status->arena, count, sizeof(*status->people));
    if (!status->people)
        return;
    for (struct status_job *job = status->jobs; job < status->jobs + status->job_count; job++) {
        if (!person || person->uid != job->queued->uid) {
            person = add_person(status, job->queued->uid, input->caller);
            person->jobs = job;
            has_subject |= person->uid == input->subject;
        }
        person->job_count++;
    }
    if (!has_subject)
        add_person(status, input->subject, input->caller)->jobs = status->jobs;
}

int lab_status_init(struct lab_status *status, const struct status_input *input)
{
    const struct job_queue *queue = input->queue;
    struct arena *arena = &status->arena;

    *status = (struct lab_status){.queue = queue, .by_id.item_size = sizeof(struct known_id)};
    status->cards = arena_array(arena, queue->cluster->card_count, sizeof(*status->cards));
    status->needs = arena_array(arena, queue->request_count, sizeof(*status->needs));
    status->jobs = arena_array(arena, queue->job_count, sizeof(*status->jobs));
    for (size_t i = 0; i < queue->request_count && !arena->failed; i++)
        hardware_need_init(&status->needs[i], queue, queue->requests[i], arena);
    if (arena->failed)
        return -1;
    count_cards(status);
    read_jobs(status);
    index_jobs(status);
    find_people(status, input);
    if (arena->failed)
        return -1;

    qsort(status->people, status->person_count, sizeof(*status->people), compare_people);
    for (struct status_person *person = status->people;
         person < status->people + status->person_count; person++) {
        for (size_t i = 0; i < person->job_count; i++)
            person->jobs[i].person = person;
        person_limit_count(person, queue, input->rulebook, arena);
    }
    return arena->failed ? -1 : 0;
}

void lab_status_free(struct lab_status *status)
{
    id_table_free(&status->by_id);
    arena_free(&status->arena);
}

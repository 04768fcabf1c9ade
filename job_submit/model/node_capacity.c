#include "job_submit/model/node_capacity.h"

#include "common/slurm/tres.h"

static int64_t gpus_for(const struct job_terms *terms, const struct node_kind *kind,
                        const struct node_free *spare, const struct typed_gpus *typed)
{
    const struct placement *placement = terms->placement;
    const struct card *wanted = terms->card;
    const struct slice type = typed->type.length > 0 ? typed->type : slice_of(placement->job->card);
    int64_t gpus = 0;

    for (size_t i = 0; i < kind->slot_count; i++) {
        const struct card *card = &placement->cluster->cards[kind->slots[i].card];

        if (card->memory < placement->wanted.gpu_memory)
            continue;
        if (wanted ? card == wanted : type.length == 0 || slice_is(type, card->type))
            gpus += spare->gpus[i];
    }
    return gpus;
}

static bool has_gpu_shares(const struct node_kind *kind)
{
    struct slice rest = slice_of(kind->spec.gres);
    struct tres entry;

    while (tres_next(&rest, &entry))
        if (tres_is_gpu_share(&entry))
            return true;
    return false;
}

/* Only an untyped request can be steered past a card that is too small, within a node. */
static bool risks_small_card(const struct placement *placement, const struct node_kind *kind)
{
    const struct gpu_request *wanted = &placement->wanted;

    if ((gpu_request_is_untyped(wanted) && !placement->exclusive) ||
        (wanted->type_count == 0 && !wanted->shares_gpu))
        return false;
    for (size_t i = 0; i < kind->slot_count; i++) {
        const struct card *card = &placement->cluster->cards[kind->slots[i].card];

        if (card->memory < wanted->gpu_memory && placement_may_get(placement, card))
            return true;
    }
    return false;
}

/* The CPUs that the job could use there, given the threads and the memory that it wants of each. */
static int64_t usable_cpus(const struct job_terms *terms, const struct node_kind *kind,
                           const struct node_free *spare)
{
    const struct request *job = terms->placement->job;
    const int64_t threads = kind->spec.threads_per_core;
    int64_t cpus = lesser(spare->cpus, terms->partition->max_cpus_per_node);

    if (job->threads_per_core > 0 && job->threads_per_core < threads)
        cpus = cpus / threads * job->threads_per_core;
    if (job->mem_per_cpu > 0 && job->mem_per_cpu != UNLIMITED) {
        /* Above the partition's MaxMemPerCPU, Slurm gives a task more CPUs instead. */
        cpus /= count_quotient(job->mem_per_cpu, given_or(terms->partition->max_mem_per_cpu, 1));
        cpus = lesser(cpus, spare->memory / job->mem_per_cpu);
    }
    return cpus;
}

static int64_t tasks_for_cpus(const struct job_terms *terms, const struct node_kind *kind,
                              int64_t cpus)
{
    const struct request *job = terms->placement->job;
    const int64_t cores = count_quotient(kind->spec.cpus, kind->spec.threads_per_core);
    const int64_t per_core =
        given_or(job->tasks_per_core, terms->placement->cluster->one_task_per_core ? 1 : UNLIMITED);
    int64_t tasks = cpus / given_or(job->cpus_per_task, 1);

    if (job->overcommit == 1 && tasks > 0)
        return COUNT_MOST;
    tasks = lesser(tasks, count_product(cores, per_core));
    return lesser(tasks,
                  count_product(kind->spec.sockets, given_or(job->tasks_per_socket, UNLIMITED)));
}

/* Narrows a capacity to what the node's GPUs allow. */
static bool narrow_to_gpus(const struct job_terms *terms, const struct node_kind *kind,
                           const struct node_free *spare, int64_t cpus,
                           struct node_capacity *capacity)
{
    const struct request *job = terms->placement->job;
    const struct gpu_request *wanted = &terms->placement->wanted;
    const int64_t affordable = lesser(job->cpus_per_gpu > 0 ? cpus / job->cpus_per_gpu : UNLIMITED,
                                      job->mem_per_gpu > 0 && job->mem_per_gpu != UNLIMITED
                                          ? spare->memory / job->mem_per_gpu
                                          : UNLIMITED);

    for (size_t i = 0; i < wanted->type_count; i++) {
        const struct typed_gpus *typed = &wanted->by_type[i];
        const int64_t gpus = lesser(gpus_for(terms, kind, spare, typed), affordable);
        const int64_t each =
            greater(typed->per_node, count_product(typed->per_socket, wanted->sockets));
        const int64_t used = given_or(each, gpus);

        if (gpus < greater(each, 1))
            return false;
        if (typed->per_task > 0)
            capacity->tasks = lesser(capacity->tasks, used / typed->per_task);
        if (job->tasks_per_gpu > 0)
            capacity->tasks = lesser(capacity->tasks, count_product(used, job->tasks_per_gpu));
        capacity->gpus += lesser(used, typed->per_job);
    }
    return (!wanted->shares_gpu || has_gpu_shares(kind)) &&
           !risks_small_card(terms->placement, kind);
}

bool node_capacity_of(const struct job_terms *terms, const struct node_kind *kind,
                      const struct node_free *spare, struct node_capacity *capacity)
{
    const struct placement *placement = terms->placement;
    const struct request *job = placement->job;
    const bool all_memory = job->mem_per_node == UNLIMITED || job->mem_per_cpu == UNLIMITED;
    const int64_t cpus = usable_cpus(terms, kind, spare);

    if ((placement->exclusive || all_memory) && !spare->idle)
        return false;
    /* Under MaxMemPerCPU, a job must take enough CPUs for its memory. */
    const int64_t memory = lesser(lesser(spare->memory, terms->partition->max_mem_per_node),
                                  count_product(cpus, terms->partition->max_mem_per_cpu));
    if ((!all_memory && job->mem_per_node > memory) || job->cpus_per_node > cpus ||
        job->sockets_per_node > kind->spec.sockets ||
        job->threads_per_core > kind->spec.threads_per_core)
        return false;

    *capacity = (struct node_capacity){.tasks = tasks_for_cpus(terms, kind, cpus)};
    if (!narrow_to_gpus(terms, kind, spare, cpus, capacity) ||
        capacity->tasks < lesser(given_or(job->tasks_per_node, 1), placement->wanted.tasks))
        return false;
    capacity->tasks = lesser(capacity->tasks, given_or(job->tasks_per_node, UNLIMITED));
    return true;
}

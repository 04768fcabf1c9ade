#include "job_submit/model/gpu_request.h"

#include <string.h>

#include "common/slurm/tres.h"
#include "job_submit/model/constraint.h"
#include "job_submit/tags/tags.h"

int64_t count_product(int64_t a, int64_t b)
{
    return lesser(lesser(a, COUNT_MOST) * lesser(b, COUNT_MOST), COUNT_MOST);
}

int64_t count_quotient(int64_t dividend, int64_t divisor)
{
    return (lesser(dividend, COUNT_MOST) + lesser(divisor, COUNT_MOST) - 1) /
           lesser(divisor, COUNT_MOST);
}

/* NULL when the table is full. */
static struct typed_gpus *entry_for(struct gpu_request *wanted, struct slice type)
{
    for (size_t i = 0; i < wanted->type_count; i++)
        if (slice_equals(wanted->by_type[i].type, type))
            return &wanted->by_type[i];
    if (wanted->type_count == GPU_REQUEST_MOST_TYPES)
        return NULL;
    wanted->by_type[wanted->type_count] = (struct typed_gpus){.type = type};
    return &wanted->by_type[wanted->type_count++];
}

/* The last entry of a type wins, but Slurm 22.05 passes over a count of 0. */
static void read_form(struct gpu_request *wanted, const char *list, size_t form)
{
    struct slice rest = slice_of(list);
    struct tres entry;

    while (tres_next(&rest, &entry)) {
        if (entry.count == 0)
            continue;
        wanted->shares_gpu |= tres_is_gpu_share(&entry);
        if (!slice_is(entry.name, "gpu"))
            continue;

        struct typed_gpus *typed = entry_for(wanted, entry.type);
        if (typed)
            *(int64_t *)((char *)typed + form) = entry.count;
        else
            wanted->by_type[0].per_job =
                COUNT_MOST; /* too many types to follow: assume the worst */
    }
}

/* The number of tasks that the request itself fixes, or 0. */
static int64_t fixed_tasks(const struct gpu_request *wanted, const struct request *job)
{
    int64_t tasks = given_or(job->tasks, 0);

    for (size_t i = 0; i < wanted->type_count; i++) {
        const struct typed_gpus *typed = &wanted->by_type[i];

        if (job->tasks_per_gpu > 0)
            tasks = greater(tasks, count_product(typed->per_job, job->tasks_per_gpu));
        else if (typed->per_task > 0 && job->tasks <= 0)
            tasks = greater(tasks, typed->per_job / typed->per_task);
    }
    return tasks;
}

/* Overcommitted tasks need no more nodes, unless something limits how many one node takes. */
static bool tasks_pile_up(const struct request *job)
{
    return job->overcommit == 1 && job->spread != 1 && !job->tres_per_task &&
           job->tasks_per_node <= 0 && job->tasks_per_socket <= 0 && job->tasks_per_core <= 0 &&
           job->tasks_per_gpu <= 0;
}

/* With no upper end to the node count, Slurm adds nodes until tasks, CPUs and GPUs are placed. */
static int64_t widest_spread(const struct gpu_request *wanted, const struct request *job,
                             int64_t tasks)
{
    int64_t nodes =
        greater(tasks_pile_up(job) ? 1 : tasks,
                count_quotient(given_or(job->cpus, 1), given_or(job->cpus_per_task, 1)));

    for (size_t i = 0; i < wanted->type_count; i++) {
        const struct typed_gpus *typed = &wanted->by_type[i];

        if (typed->per_job > 0 && typed->per_node > 0)
            return count_quotient(typed->per_job, typed->per_node);
        if (tasks == 0 || tasks_pile_up(job))
            nodes = greater(nodes, typed->per_job);
    }
    return nodes;
}

static int64_t tasks_on(const struct gpu_request *wanted, const struct request *job, int64_t nodes)
{
    const int64_t fixed = fixed_tasks(wanted, job);

    return fixed > 0 ? fixed : count_product(nodes, given_or(job->tasks_per_node, 1));
}

/*
 * Slurm picks nodes for each count such as "gpu*2" apart: maybe others than the listed ones, and
 * enough of them to hold all of --gpus. The job then gets them all.
 */
static void count_least_nodes(struct gpu_request *wanted, const struct request *job, int64_t listed)
{
    int64_t gpus = 0;

    for (size_t i = 0; i < wanted->type_count; i++)
        gpus += wanted->by_type[i].per_job;

    const int64_t each = lesser(gpus, given_or(job->max_nodes, UNLIMITED));
    const int64_t required = constraint_nodes(job->constraint, 0);
    const int64_t counted =
        greater(constraint_nodes(job->constraint, each), constraint_nodes(job->prefer, each));

    wanted->least_nodes = greater(given_or(job->min_nodes, 1), greater(listed, required));
    wanted->forced_nodes = greater(wanted->least_nodes, listed + counted);
}

void gpu_request_init(struct gpu_request *wanted, const struct request *job, int64_t listed)
{
    wanted->type_count = 0;
    wanted->shares_gpu = false;
    read_form(wanted, job->tres_per_job, offsetof(struct typed_gpus, per_job));
    read_form(wanted, job->tres_per_node, offsetof(struct typed_gpus, per_node));
    read_form(wanted, job->tres_per_socket, offsetof(struct typed_gpus, per_socket));
    read_form(wanted, job->tres_per_task, offsetof(struct typed_gpus, per_task));
    wanted->gpu_memory = tags_gpu_memory(job->comment, job->tags);
    wanted->sockets = wanted->most_sockets = given_or(job->sockets_per_node, 1);

    const int64_t tasks = fixed_tasks(wanted, job);
    count_least_nodes(wanted, job, lesser(listed, given_or(job->max_nodes, UNLIMITED)));
    wanted->cpus_per_node = given_or(job->cpus_per_node, 1);
    wanted->most_nodes =
        greater(wanted->forced_nodes,
                job->max_nodes > 0 ? job->max_nodes : widest_spread(wanted, job, tasks));
    wanted->tasks = tasks_on(wanted, job, wanted->least_nodes);

    /* --ntasks-per-gpu alone asks for GPUs without naming them, if it has the tasks for one. */
    if (wanted->type_count == 0 && job->tasks_per_gpu > 0 &&
        (tasks == 0 || tasks >= job->tasks_per_gpu)) {
        const int64_t most_tasks =
            tasks > 0 ? tasks : count_product(wanted->most_nodes, job->tasks_per_gpu);

        entry_for(wanted, slice_of(""))->per_job = count_quotient(most_tasks, job->tasks_per_gpu);
    }
}

bool gpu_request_is_untyped(const struct gpu_request *wanted)
{
    return wanted->type_count == 1 && wanted->by_type[0].type.length == 0;
}

/* Slurm gives --gpus-per-task for each task that there is room for, not for each that will run. */
static int64_t task_slots(const struct gpu_request *wanted, const struct request *job,
                          int64_t nodes)
{
    const int64_t cpus_per_task = given_or(job->cpus_per_task, 1);
    const int64_t each_node = count_quotient(wanted->cpus_per_node, cpus_per_task);
    const int64_t tasks = greater(tasks_on(wanted, job, nodes), wanted->forced_nodes);
    int64_t gpus = 0;

    if (job->tasks_per_node > 0)
        return greater(tasks, count_product(nodes, job->tasks_per_node));
    /* Slurm 22.05 turns --cpus-per-gpu into --cpus-per-task only for GPUs of no type. */
    for (size_t i = 0; job->cpus_per_gpu > 0 && i < wanted->type_count; i++)
        gpus += count_product(wanted->by_type[i].per_task, tasks);

    const int64_t cpus =
        greater(given_or(job->cpus, 1), count_product(gpus, given_or(job->cpus_per_gpu, 0)));
    return greater(greater(tasks, count_quotient(cpus, cpus_per_task)),
                   each_node > 1 ? count_product(nodes, each_node) : 0);
}

int64_t gpu_request_gpus(const struct gpu_request *wanted, const struct request *job,
                         const struct typed_gpus *typed, int64_t nodes)
{
    const int64_t per_node =
        given_or(typed->per_node, count_product(typed->per_socket, wanted->most_sockets));
    int64_t gpus = greater(typed->per_job, count_product(per_node, nodes));

    if (typed->per_task > 0)
        gpus = greater(gpus, count_product(typed->per_task, task_slots(wanted, job, nodes)));
    if (typed->per_job > 0) /* at least one on each node */
        gpus = greater(gpus, lesser(wanted->forced_nodes, COUNT_MOST));
    if (job->tasks_per_gpu > 0 && job->tasks > 0 && wanted->type_count == 1)
        gpus = greater(gpus, count_quotient(job->tasks, job->tasks_per_gpu));
    return gpus;
}

#include "data/scan/parallel.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

#include "common/units.h"
#include "data/scan/progress.h"

/* A thread takes a batch of siblings: many enough to pay for opening their folder. */
#define BATCH_NODES 128
#define BATCH_BYTES (8 * MIB)

struct queue {
    const struct parallel_task *task;
    struct node_list nodes;
    size_t batch_nodes;
    pthread_mutex_t mutex;
    _Atomic size_t taken;
};

static struct node_list take_batch(struct queue *queue)
{
    pthread_mutex_lock(&queue->mutex);

    struct node_list batch = {queue->nodes.items + queue->taken, 0};
    const size_t left = queue->nodes.count - queue->taken;
    int64_t bytes = 0;

    while (batch.count < left && batch.count < queue->batch_nodes && bytes < BATCH_BYTES &&
           batch.items[batch.count]->parent == batch.items[0]->parent)
        bytes += batch.items[batch.count++]->bytes;
    queue->taken += batch.count;
    pthread_mutex_unlock(&queue->mutex);
    return batch;
}

static void *work(void *argument)
{
    struct queue *queue = argument;

    for (struct node_list batch; (batch = take_batch(queue)).count > 0;) {
        const struct node *folder = batch.items[0]->parent;
        const int parent = folder ? node_open_as_parent(folder) : AT_FDCWD;
        const int error = errno;

        for (size_t i = 0; i < batch.count; i++) {
            if (parent == -1)
                node_set_error(batch.items[i], error);
            else
                queue->task->visit(parent, batch.items[i], queue->task->context);
        }
        if (parent >= 0)
            close(parent);
    }
    return NULL;
}

static bool join_within_interval(pthread_t thread)
{
    struct timespec limit;

    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += PROGRESS_INTERVAL_MS * (NANOSECONDS / 1000);
    limit.tv_sec += limit.tv_nsec / NANOSECONDS;
    limit.tv_nsec %= NANOSECONDS;
    return pthread_timedjoin_np(thread, NULL, &limit) != ETIMEDOUT;
}

void parallel_run(const struct parallel_task *task, struct node_list nodes, size_t threads)
{
    const size_t fair_share = nodes.count / (4 * threads) + 1;
    struct queue queue = {task, nodes, fair_share < BATCH_NODES ? fair_share : BATCH_NODES,
                          .mutex = PTHREAD_MUTEX_INITIALIZER};
    pthread_t workers[PARALLEL_THREADS_MOST];
    size_t started = 0;

    while (started < threads && queue.taken < nodes.count &&
           pthread_create(&workers[started], NULL, work, &queue) == 0)
        started++;
    if (started == 0 && nodes.count > 0) /* login nodes often limit a user's threads */
        work(&queue);
    for (size_t i = 0; i < started; i++)
        while (!join_within_interval(workers[i]))
            task->tick(queue.taken, task->context);
    task->tick(queue.taken, task->context);
}

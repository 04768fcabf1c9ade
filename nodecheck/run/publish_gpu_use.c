/* Putting the cards' use into the node's Extra field, by Slurm's index and when it is news. */
#include <stdlib.h>

#include "common/units.h"
#include "nodecheck/run/run_steps.h"
#include "nodecheck/slurm/gres_conf.h"

#define UPDATE_MS 2000
#define REFRESH_MOST (5 * MINUTE)
#define USE_STEP 10
#define MEMORY_RISE_PERCENT 1
#define MEMORY_FALL_PERCENT 10

_Static_assert(NVML_CARDS_MAX <= GPU_USE_CARDS_MAX, "a device list holds every card");

static int read_gres_conf(const void *input, void *conf, struct problem *problem)
{
    const struct controller *controller = input;

    return gres_conf_read(controller_find_slurm_conf(controller->slurm_conf), controller->node,
                          conf, problem);
}

void run_start_gpu_use(struct run *run)
{
    if (run->context.nvml_worker && run->config->publishes_gpu_use)
        run->gres_worker = workers_add(&run->workers, IN_SHARED_PROCESS, "the reading of gres.conf",
                                       read_gres_conf, &run->controller, sizeof(struct gres_conf));
}

/* From `cards`, which are in NVML's order. Adds none where Slurm's cannot be told. */
static int add_cards(const struct run *run, const struct nvml_reading *reading,
                     const struct gpu_card_use *cards, struct gpu_use *sample,
                     struct problem *problem)
{
    const struct gres_conf *conf = run->gres_worker->result;
    struct device_list found = {.count = reading->count}, ordered;

    if (run->gres_worker->state != WORKER_DONE)
        return problem_set(problem, "%s", run->gres_worker->problem.text);
    for (size_t i = 0; i < reading->count; i++) {
        const struct nvml_card *card = &reading->cards[i];

        found.devices[i] = card->has_number && !card->is_split ? (int64_t)card->number : NO_DEVICE;
    }
    if (gres_conf_order(conf, run->context.node.gres, &found, &ordered, problem) < 0)
        return -1;
    for (size_t index = 0; index < ordered.count; index++) {
        const size_t place = device_list_find(&found, ordered.devices[index]);
        struct gpu_card_use *card = &sample->cards[sample->count++];

        *card = place < found.count ? cards[place] : GPU_CARD_UNKNOWN;
        /* A job that sees every card is given the index, which CUDA takes in NVML's order. */
        if (!conf->confines_jobs && index < found.count &&
            (cards[index].idle_since == GPU_USE_UNKNOWN ||
             (card->idle_since != GPU_USE_UNKNOWN && cards[index].idle_since > card->idle_since)))
            card->idle_since = cards[index].idle_since;
    }
    return 0;
}

static bool has_changed(struct gpu_card_use old, struct gpu_card_use new)
{
    const int64_t growth = 100 * (new.memory - old.memory);

    return old.idle_since != new.idle_since || old.size != new.size ||
           llabs(old.use - new.use) >= USE_STEP ||
           (old.use != new.use && (old.use <= 0 || new.use <= 0)) ||
           (new.size > 0 &&
            (growth >= MEMORY_RISE_PERCENT * new.size || -growth >= MEMORY_FALL_PERCENT *new.size));
}

/* How long a sample of that time may stand. A young job is looked at more often. */
static int64_t refresh_after(const struct gpu_allocation *allocation, int64_t time)
{
    const int64_t quarter = (time - allocation->since) / 4;

    return quarter < REFRESH_MOST ? quarter : REFRESH_MOST;
}

/* An update takes the controller's write locks, and makes it schedule and save its nodes. */
static bool is_news(const struct gpu_use *sample, const struct node_record *node,
                    const struct gpu_allocation *allocation)
{
    const struct gpu_use *old = &node->gpu_use;

    if (!node->allocated_cards || sample->time == old->time || sample->count + old->count == 0)
        return false;
    if (sample->count != old->count || old->time < allocation->since ||
        gpu_use_is_stale(old, sample->time) ||
        sample->time - old->time >= refresh_after(allocation, old->time))
        return true;
    for (size_t i = 0; i < sample->count; i++)
        if ((node->allocated_cards >> i & 1) && has_changed(old->cards[i], sample->cards[i]))
            return true;
    return false;
}

struct gpu_use_update {
    const struct controller *controller;
    const struct gpu_use *sample;
};

static int send_sample(const void *input, void *result, struct problem *problem)
{
    const struct gpu_use_update *update = input;

    (void)result;
    if (controller_connect(update->controller, problem) < 0)
        return -1;
    return controller_write_gpu_use(update->controller, update->sample, problem);
}

void run_publish_gpu_use(struct run *run)
{
    static const struct nvml_reading no_reading;
    const struct worker *nvml = run->context.nvml_worker;
    const struct node_record *node = &run->context.node;
    struct gpu_allocation *allocation = &run->state.gpu_allocation;

    if (!run->gres_worker)
        return;

    const struct nvml_reading *reading = nvml->state == WORKER_DONE ? nvml->result : &no_reading;
    struct gpu_use sample = {.time = reading->count ? reading->date_ms / SECOND_MS : time(NULL)};
    const int64_t gap = sample.time - run->state.gpu_history.date_ms / SECOND_MS;
    struct gpu_card_use cards[NVML_CARDS_MAX];
    struct problem problem;

    gpu_history_add(&run->state.gpu_history, reading, cards);
    if (run->context.owner == OWNER_UNKNOWN || node->gpus == 0)
        return;
    if (node->extra_is_foreign)
        problem_set(&problem, "the node's Extra field holds something else");
    if (node->extra_is_foreign ||
        (reading->count && add_cards(run, reading, cards, &sample, &problem) < 0))
        findings_add(&run->report->findings, check_name(CHECK_GPU), VERDICT_OK, "",
                     "the cards' use is not published: %s", problem.text);
    if (allocation->key != node->allocation_key)
        *allocation = (struct gpu_allocation){node->allocation_key, sample.time};
    if (run->report->dry_run || node->extra_is_foreign || !is_news(&sample, node, allocation))
        return;
    /* One run may fail. The time between runs is known only from the last two. */
    sample.until = sample.time + refresh_after(allocation, sample.time) +
                   2 * (gap > MINUTE && gap <= HOUR ? gap : MINUTE);

    const struct gpu_use_update update = {&run->controller, &sample};
    const struct worker *worker = workers_add(&run->workers, IN_OWN_PROCESS,
                                              "the update of GPU use", send_sample, &update, 0);

    run_wait(run, UPDATE_MS, APPLIED_BY_MS);
    if (worker->state != WORKER_DONE)
        findings_add(&run->report->findings, check_name(CHECK_GPU), VERDICT_OK, "",
                     "the cards' use is not published: %s", worker->problem.text);
}

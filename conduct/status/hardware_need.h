/* What a waiting job needs of the nodes, and whether they have it. */
#ifndef CONDUCT_STATUS_HARDWARE_NEED_H
#define CONDUCT_STATUS_HARDWARE_NEED_H

#include "common/slurm/tres.h"
#include "conduct/client/queue_query.h"
#include "job_submit/model/placement.h"

struct hardware_need {
    const struct job_queue *queue;
    struct placement placement;
    int64_t gpus;
    bool shares_gpu;
    const char *type; /* the one type of card that it waits for, or NULL */
    bool is_known;    /* not if the nodes are private, or no set of them is seen to hold it */
    bool *kinds;      /* for each kind of node, whether it could use one */
    bool *cards;      /* and for each card */
};

/* Sets the arena's `failed` if memory runs out. */
void hardware_need_init(struct hardware_need *need, const struct job_queue *queue,
                        const struct request *request, struct arena *arena);

/* Whether it would fit now, and so if the `ended` jobs had given back what they hold. */
bool hardware_has_room(const struct hardware_need *need, const struct queued_job *const *ended,
                       size_t ended_count, struct arena *arena);

/* How many of the cards that it could use are free, on nodes that it could use. */
int64_t hardware_free_gpus(const struct hardware_need *need);

/* If it cannot run until nodes that are down or reserved come back, their list. Otherwise NULL. */
const char *hardware_missing_nodes(const struct hardware_need *need, struct arena *arena);

/* A card that it does not ask for, but on which it would fit now; or NULL. */
const struct card *hardware_other_card(const struct hardware_need *need, struct arena *arena);

/* How many cards that it could use the job holds; with `any_part`, how many such nodes it is on. */
int64_t hardware_held_by(const struct hardware_need *need, const struct queued_job *job,
                         bool any_part);

/* Whether there is a card, or for a need of none a node, that both could use. */
bool hardware_is_contested(const struct hardware_need *need, const struct hardware_need *other);

/* Which of the kind's slots an allocated GRES is in. -1 if it is no GPU. */
int hardware_slot(const struct cluster *cluster, const struct node_kind *kind,
                  const struct tres *gres);

#endif

/* A waiting job's request, without what a rule has steered it to. */
#ifndef CONDUCT_CLIENT_REQUEST_UNSTEER_H
#define CONDUCT_CLIENT_REQUEST_UNSTEER_H

#include "common/slurm/tres.h"
#include "job_submit/model/placement.h"

/* Its GPUs of that type, which may be NULL, lose their type, and it avoids no nodes. */
static inline void request_unsteer(struct request *request, const char *type,
                                   const struct cluster *cluster, struct arena *arena)
{
    const char **lists[] = {&request->tres_per_job, &request->tres_per_node,
                            &request->tres_per_socket, &request->tres_per_task};

    for (size_t i = 0; type && i < COUNT_OF(lists); i++)
        *lists[i] = tres_retype(*lists[i], type, "", arena);
    if (request->avoided)
        request->exclude = nodes_without(cluster, request->exclude, request->avoided, arena);
    request->card = request->avoided = NULL;
}

#endif

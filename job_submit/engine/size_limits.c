#include "job_submit/engine/size_limits.h"

#include <inttypes.h>

#include "common/slurm/nodelist.h"
#include "job_submit/model/gpu_request.h"

/* Slurm refuses a name that is no node's, so only repeats make a list longer than the cluster. */
#define REPEATS_MOST 1000

static int check_nodes(const char *field, const char *list, const struct cluster *cluster,
                       struct problem *problem)
{
    const int64_t most = lesser((int64_t)cluster->node_count + REPEATS_MOST, NODELIST_MOST);

    if (nodelist_count(list) > most)
        return problem_set(problem, "%s > %" PRId64 " nodes", field, most);
    return 0;
}

int size_limits_check(const struct eval_input *input, struct problem *problem)
{
    const struct request *job = input->job;
    struct request edit;

    if (input->before) {
        edit = request_blank();
        for (const struct field *field = request_fields;
             field < request_fields + request_field_count; field++)
            if (field_is_text(field) && !field_equal(field, job, input->before))
                field_set_text(field, &edit, field_text(field, job));
        job = &edit;
    } else if (input->event == EVENT_WAIT) {
        return 0;
    }
    if (request_check_size(job, problem) < 0 ||
        check_nodes("nodelist", job->nodelist, input->cluster, problem) < 0)
        return -1;
    return check_nodes("exclude", job->exclude, input->cluster, problem);
}

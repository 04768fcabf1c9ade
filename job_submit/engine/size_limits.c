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

static int check(const struct request *job, const struct cluster *cluster, struct problem *problem)
{
    if (request_check_size(job, problem) < 0 ||
        check_nodes("nodelist", job->nodelist, cluster, problem) < 0)
        return -1;
    return check_nodes("exclude", job->exclude, cluster, problem);
}

static int check_edit(const struct eval_input *input, struct problem *problem)
{
    struct request edit = request_blank();

    for (const struct field *field = request_fields; field < request_fields + request_field_count;
         field++)
        if (field_is_text(field) && !field_equal(field, input->job, input->before))
            field_set_text(field, &edit, field_text(field, input->job));
    return check(&edit, input->cluster, problem);
}

int size_limits_check(const struct eval_input *input, struct problem *problem)
{
    if (input->before)
        return check_edit(input, problem);
    return input->event == EVENT_WAIT ? 0 : check(input->job, input->cluster, problem);
}

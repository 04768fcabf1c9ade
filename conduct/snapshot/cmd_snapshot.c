#include "joblog/snapshot.h"

#include <stdio.h>

#include "common/cli/terminal.h"
#include "conduct/client/cluster_query.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"

static const struct syntax syntax = {
    .help =
        "Usage: conduct snapshot\n"
        "\n"
        "Prints the running cluster's partitions and nodes as JSON. With that file, `check` and\n"
        "`test` judge jobs for this cluster on any machine. It holds no jobs and no users.\n"
        "\n"
        "Example:\n"
        "  conduct snapshot >cluster.json\n"
        "  conduct check --snapshot cluster.json train.sh\n",
};

int snapshot_main(int argc, char **argv)
{
    struct problem problem;
    struct text json = {0};

    arguments_parse(argc, argv, &syntax);

    struct cluster_query *query =
        cluster_query_create(site_slurm_conf(), (struct gpu_sizes){0}, STATUS_TROUBLE, &problem);
    if (!query)
        return terminal_complain("%s", problem.text);
    snapshot_write(cluster_query_cluster(query), SNAPSHOT_READABLE, &json);
    cluster_query_destroy(query);

    const int status = json.failed ? terminal_complain("out of memory") : STATUS_YES;
    if (status == STATUS_YES)
        puts(text_string(&json));
    text_free(&json);
    return status;
}

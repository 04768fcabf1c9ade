/* The cluster and the jobs of the engine's tests. It needs no library, so fuzzers use it too. */
#ifndef TESTS_UNIT_SUPPORT_LAB_H
#define TESTS_UNIT_SUPPORT_LAB_H

#include "job_submit/model/cluster.h"
#include "job_submit/model/request.h"

#define LAB_LIMITS                                                                                 \
    .max_nodes = UNLIMITED, .max_cpus_per_node = UNLIMITED, .max_mem_per_cpu = UNLIMITED,          \
    .max_mem_per_node = UNLIMITED, .default_time = UNSET

static inline struct cluster_spec lab_spec(void)
{
    static const char ALL[] = "lab,debug,whole,idle";
    static const struct node_spec NODES[] = {
        {"cpu1", 32, 2, 2, 64000, 10, "intel", NULL, ALL},
        {"cpu2", 32, 2, 2, 64000, 10, "intel", NULL, ALL},
        {"small1", 32, 2, 2, 64000, 20, "amd", "gpu:2080ti:2,shard:8", ALL},
        {"mixed1", 32, 2, 2, 64000, 30, "intel", "gpu:titanrtx:2(S:0),gpu:2080ti:2(S:1)", ALL},
        {"big1", 32, 2, 2, 128000, 40, "amd,nvlink", "gpu:a100_80gb:4(S:0-1)", ALL},
        {"big2", 32, 2, 2, 128000, 40, "amd,nvlink", "gpu:a100_80gb:4(S:0-1)", ALL},
    };
    static const struct partition PARTITIONS[] = {
        {"lab", UNLIMITED, LAB_LIMITS, .tier = 10, .is_default = true},
        {"debug", 30, LAB_LIMITS, .tier = 10},
        {"whole", UNLIMITED, LAB_LIMITS, .tier = 10, .exclusive = true},
        {"idle", UNLIMITED, LAB_LIMITS, .tier = 1, .yields = true},
    };

    return (struct cluster_spec){.nodes = NODES,
                                 .node_count = COUNT_OF(NODES),
                                 .partitions = PARTITIONS,
                                 .partition_count = COUNT_OF(PARTITIONS)};
}

/* A batch job of ana's that keeps every shipped rule, and asks for no GPU. */
static inline struct request lab_job(void)
{
    static const char *const ENV[] = {"HOME=/home/ana", "PATH=/usr/bin"};
    struct request job = request_blank();

    job.uid = job.gid = 1000;
    job.user = "ana";
    job.group = "vision";
    job.groups = "vision,staff";
    job.name = "train";
    job.partitions = "lab";
    job.batch = job.default_partition = 1;
    job.time_limit = 20;
    job.mem_per_node = 1024;
    job.script = "#!/bin/sh\n./train\n";
    job.env = ENV;
    job.env_count = COUNT_OF(ENV);
    return job;
}

#endif

/*
 * Preloaded into sbatch, srun or salloc, in the place of every call that sends a job. It prints the
 * request that would have gone to the controller, and ends the program.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "config.h"

#include "conduct/client/libslurm_versions.h"
#include "conduct/client/request_codec.h"
#include "job_submit/slurm/descriptor.h"

/* What sbatch has read of slurm.conf. */
extern slurm_conf_t slurm_conf;

/* Newer commands leave the ids to the controller, which takes them from the credential. */
#define ID_NOT_GIVEN 99

static _Noreturn void give_up(const char *sentence)
{
    fprintf(stderr, "%s\n", sentence);
    _exit(1);
}

static void require_same_structs(void)
{
    if (slurm_api_version() != SLURM_API_VERSION)
        give_up("It belongs to another Slurm release than conduct was built for. Rebuild conduct.");
}

static void print_request(job_desc_msg_t *descriptor)
{
    struct request request = request_blank();
    struct arena arena = {0};
    struct text encoded = {0};
    static char host[256];

    if (descriptor->user_id == NO_VAL || descriptor->user_id == ID_NOT_GIVEN)
        descriptor->user_id = getuid();
    if (descriptor->group_id == NO_VAL || descriptor->group_id == ID_NOT_GIVEN)
        descriptor->group_id = getgid();
    if (!descriptor->alloc_node && gethostname(host, sizeof(host) - 1) == 0) {
        host[strcspn(host, ".")] = '\0';
        descriptor->alloc_node = host;
    }
    descriptor_read(descriptor, time(NULL), &request, &arena);
    if (descriptor->core_spec != NO_VAL16 && (slurm_conf.conf_flags & CONF_FLAG_ASRU))
        request.exclusive = 1;
    request_encode(&encoded, &request);
    if (arena.failed || encoded.failed || fwrite(encoded.data, encoded.length, 1, stdout) != 1 ||
        fflush(stdout) != 0)
        give_up("The request could not be passed on to conduct.");
}

static _Noreturn void catch_job(job_desc_msg_t *descriptor)
{
    require_same_structs();
    print_request(descriptor);
    _exit(0);
}

static _Noreturn void catch_components(list_t *descriptors)
{
    require_same_structs();
    for (job_desc_msg_t *descriptor; (descriptor = slurm_list_pop(descriptors));)
        print_request(descriptor);
    _exit(0);
}

static _Noreturn void catch_other_clusters(void)
{
    give_up("conduct judges jobs for one cluster, so leave out --clusters. To use a cluster's "
            "saved facts, give --snapshot FILE.");
}

static void *open_no_port(void)
{
    return NULL;
}

/* Under a name of its own, as the later parameters differ between releases and are never read. */
#define REPLACE(symbol, function)                                                                  \
    extern __typeof__(function) replaced_##symbol __asm__(#symbol)                                 \
        __attribute__((alias(#function), visibility("default")))

REPLACE(slurm_job_will_run, catch_job);
REPLACE(slurm_submit_batch_job, catch_job);
REPLACE(slurm_allocate_resources_blocking, catch_job);
REPLACE(slurm_het_job_will_run, catch_components);
REPLACE(slurm_submit_batch_het_job, catch_components);
REPLACE(slurm_allocate_het_job_blocking, catch_components);
REPLACE(slurmdb_get_first_avail_cluster, catch_other_clusters);
REPLACE(slurmdb_get_first_het_job_cluster, catch_other_clusters);
REPLACE(slurm_allocation_msg_thr_create, open_no_port);

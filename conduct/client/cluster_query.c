#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "conduct/client/cluster_replies.h"
#include "job_submit/slurm/slurm_limits.h"

#define ALTERNATES_MOST 8

/* ACCOUNTING_ENFORCE_ASSOCS, which is in no public header. */
#define ENFORCE_ASSOCIATIONS 1

static int status_of_early_exit;
static const char *words_of_early_exit;

static void correct_exit_status(void)
{
    if (!status_of_early_exit)
        return;
    fputs(words_of_early_exit, stderr);
    _exit(status_of_early_exit);
}

static int refusal(struct problem *problem, const char *subject)
{
    return problem_set(problem, "cannot get %s from the controller: %s", subject,
                       slurm_strerror(errno));
}

static int ask(struct cluster_query *query, bool may_be_private, struct problem *problem)
{
    if (slurm_load_ctl_conf(0, &query->conf) != SLURM_SUCCESS)
        return refusal(problem, "the configuration");
    if (slurm_load_partitions(0, &query->partitions, SHOW_ALL) != SLURM_SUCCESS &&
        !(may_be_private && errno == ESLURM_ACCESS_DENIED))
        return refusal(problem, "the partitions");
    if (slurm_load_node(0, &query->nodes, SHOW_ALL | SHOW_DETAIL) != SLURM_SUCCESS &&
        !(may_be_private && errno == ESLURM_ACCESS_DENIED))
        return refusal(problem, "the nodes");
    if (query->nodes && query->partitions)
        slurm_populate_node_partitions(query->nodes, query->partitions);
    return 0;
}

static bool yields(const partition_info_t *info, const slurm_conf_t *conf)
{
    const uint16_t mode = info->preempt_mode != NO_VAL16 ? info->preempt_mode : conf->preempt_mode;

    return slice_is(slice_of(conf->preempt_type), "preempt/partition_prio") &&
           (mode & (PREEMPT_MODE_REQUEUE | PREEMPT_MODE_CANCEL));
}

static struct partition partition_of(const partition_info_t *info, const slurm_conf_t *conf)
{
    const struct memory_cap cap =
        memory_cap_from_slurm(info->max_mem_per_cpu, conf->max_mem_per_cpu);

    return (struct partition){
        .name = info->name,
        .max_time = limit_from_slurm(info->max_time),
        .default_time = info->default_time == NO_VAL ? UNSET : limit_from_slurm(info->default_time),
        .min_nodes = info->min_nodes,
        .max_nodes = limit_from_slurm(info->max_nodes),
        .max_cpus_per_node = limit_from_slurm(info->max_cpus_per_node),
        .max_mem_per_node = cap.per_node,
        .max_mem_per_cpu = cap.per_cpu,
        .tier = info->priority_tier,
        .is_default = info->flags & PART_FLAG_DEFAULT,
        .exclusive = info->max_share == 0 || slice_is(slice_of(conf->select_type), "select/linear"),
        .yields = yields(info, conf),
    };
}

static struct node_spec node_of(const node_info_t *info)
{
    return (struct node_spec){
        .name = info->name,
        .cpus = info->cpus_efctv,
        .sockets = info->sockets,
        .threads_per_core = info->threads,
        .memory = (int64_t)(info->real_memory - info->mem_spec_limit),
        .weight = info->weight,
        .features = info->features,
        .gres = info->gres,
        .partitions = info->partitions,
    };
}

static int build_cluster(struct cluster_query *query, struct gpu_sizes sizes,
                         struct problem *problem)
{
    const size_t node_count = query->nodes ? query->nodes->record_count : 0;
    const size_t partition_count = query->partitions ? query->partitions->record_count : 0;
    struct node_spec *nodes = arena_array(&query->arena, node_count, sizeof(*nodes));
    struct partition *partitions = arena_array(&query->arena, partition_count, sizeof(*partitions));
    struct cluster_spec spec = {
        .nodes = nodes,
        .partitions = partitions,
        .partition_count = partition_count,
        .one_task_per_core = query->conf->select_type_param & SELECT_ONE_TASK_PER_CORE,
        .repeats_gpus = REPEATS_GPUS,
        .accounts_enforced = query->conf->accounting_storage_enforce & ENFORCE_ASSOCIATIONS,
    };

    query->infos = arena_array(&query->arena, node_count, sizeof(node_info_t *));
    if (query->arena.failed)
        return problem_set(problem, "out of memory");
    for (size_t i = 0; i < partition_count; i++)
        partitions[i] = partition_of(&query->partitions->partition_array[i], query->conf);
    for (size_t i = 0; i < node_count; i++) {
        const node_info_t *info = &query->nodes->node_array[i];

        if (info->name && *info->name) {
            query->infos[spec.node_count] = info;
            nodes[spec.node_count++] = node_of(info);
        }
    }
    query->cluster = cluster_create(&spec, sizes, problem);
    return query->cluster ? 0 : -1;
}

static struct cluster_query *create(const char *slurm_conf, struct gpu_sizes sizes,
                                    bool may_be_private, int fatal_status, struct problem *problem)
{
    /* At a configless site, libslurm finds the controller by SLURM_CONF_SERVER or in DNS. */
    const char *chosen = getenv("SLURM_CONF");
    const bool is_fetched = !chosen && access(slurm_conf, F_OK) != 0 && errno == ENOENT;

    /* libslurm would wait a minute for the file to appear. */
    if (!is_fetched && access(slurm_conf, R_OK) != 0) {
        problem_set_errno(problem, "cannot find a controller without %s", slurm_conf);
        return NULL;
    }

    struct cluster_query *query = calloc(1, sizeof(*query));
    if (!query || atexit(correct_exit_status) != 0) {
        problem_set(problem, "out of memory");
        free(query);
        return NULL;
    }
    status_of_early_exit = fatal_status;
    words_of_early_exit = is_fetched ? "conduct: there is no slurm.conf here, and no controller "
                                       "sent one. Set SLURM_CONF or SLURM_CONF_SERVER.\n"
                                     : "";
    slurm_init(is_fetched ? NULL : slurm_conf);
    if (ask(query, may_be_private, problem) < 0 || build_cluster(query, sizes, problem) < 0) {
        cluster_query_destroy(query);
        query = NULL;
    }
    status_of_early_exit = 0;
    if (is_fetched)
        unsetenv("SLURM_CONF"); /* libslurm's name for the copy in its memory */
    return query;
}

struct cluster_query *cluster_query_create(const char *slurm_conf, struct gpu_sizes sizes,
                                           int fatal_status, struct problem *problem)
{
    return create(slurm_conf, sizes, false, fatal_status, problem);
}

struct cluster_query *cluster_query_create_partial(const char *slurm_conf, struct gpu_sizes sizes,
                                                   int fatal_status, struct problem *problem)
{
    return create(slurm_conf, sizes, true, fatal_status, problem);
}

void cluster_query_destroy(struct cluster_query *query)
{
    if (!query)
        return;
    cluster_destroy(query->cluster);
    slurm_free_job_info_msg(query->jobs);
    slurm_free_license_info_msg(query->licenses);
    slurm_free_reservation_info_msg(query->reservations);
    slurm_free_node_info_msg(query->nodes);
    slurm_free_partition_info_msg(query->partitions);
    slurm_free_conf(query->conf);
    arena_free(&query->arena);
    free(query);
}

const struct cluster *cluster_query_cluster(const struct cluster_query *query)
{
    return query->cluster;
}

static int follow_reservation(struct cluster_query *query, struct request *job, struct arena *arena,
                              struct problem *problem)
{
    const uint64_t unconfined = RESERVE_FLAG_FLEX | RESERVE_FLAG_ANY_NODES | RESERVE_FLAG_REPLACE |
                                RESERVE_FLAG_REPLACE_DOWN;

    query->has_reservation = true;
    if (!query->reservations && slurm_load_reservations(0, &query->reservations) != SLURM_SUCCESS)
        return refusal(problem, "the reservations");

    for (size_t i = 0; i < query->reservations->record_count; i++) {
        const reserve_info_t *info = &query->reservations->reservation_array[i];

        if (!slice_is(slice_of(job->reservation), info->name))
            continue;
        if (!job->partitions && info->partition) {
            job->partitions = arena_string(arena, info->partition);
            job->default_partition = 1;
        }
        if (!(info->flags & unconfined))
            job->reserved_nodes = arena_string(arena, info->node_list);
    }
    return 0;
}

static const partition_info_t *partition_named(const struct cluster_query *query, struct slice name)
{
    for (size_t i = 0; i < query->partitions->record_count; i++)
        if (slice_is(name, query->partitions->partition_array[i].name))
            return &query->partitions->partition_array[i];
    return NULL;
}

/* A partition that takes no jobs passes them on. */
static struct slice final_partition(const struct cluster_query *query, struct slice name)
{
    for (int i = 0; i < ALTERNATES_MOST; i++) {
        const partition_info_t *info = partition_named(query, name);

        if (info && info->alternate && !(info->state_up & PARTITION_SUBMIT))
            name = slice_of(info->alternate);
    }
    return name;
}

int cluster_query_complete(struct cluster_query *query, struct request *job, struct arena *arena,
                           struct problem *problem)
{
    const struct partition *fallback = cluster_default_partition(query->cluster);
    const char *names = NULL;
    struct slice name;

    if (job->reservation && follow_reservation(query, job, arena, problem) < 0)
        return -1;
    if (!job->partitions && fallback) {
        job->partitions = fallback->name;
        job->default_partition = 1;
    }
    for (struct slice rest = slice_of(job->partitions); slice_next(&rest, ",", &name);)
        names = arena_join(arena, names, arena_slice(arena, final_partition(query, name)));
    job->partitions = names;
    return 0;
}

static bool is_restricted(const char *allowed)
{
    return allowed && !slice_is_nocase(slice_of(allowed), "ALL");
}

static bool is_guarded(const partition_info_t *info)
{
    return info->state_up != PARTITION_UP ||
           (info->flags & (PART_FLAG_ROOT_ONLY | PART_FLAG_REQ_RESV)) ||
           is_restricted(info->allow_groups) || is_restricted(info->allow_accounts) ||
           is_restricted(info->allow_qos) || is_restricted(info->allow_alloc_nodes) ||
           info->deny_accounts || info->deny_qos;
}

static bool hides_nodes(const struct cluster *cluster, const partition_info_t *info)
{
    const struct partition *partition = cluster_partition(cluster, slice_of(info->name));
    size_t shown = 0;

    for (size_t k = 0; partition && k < cluster->kind_count; k++)
        shown += partition->has_kind[k] ? cluster->kinds[k].count : 0;
    return shown < info->total_nodes;
}

struct admission cluster_query_admission(struct cluster_query *query)
{
    const slurm_conf_t *conf = query->conf;
    const bool has_qos = strstr(slice_of(conf->accounting_storage_type).start, "slurmdbd");
    struct admission admission = {
        .is_live = true,
        .partition_limits = has_qos                                              ? LIMITS_UNSURE
                            : conf->enforce_part_limits == PARTITION_ENFORCE_ALL ? LIMITS_ALL
                            : conf->enforce_part_limits == PARTITION_ENFORCE_ANY ? LIMITS_ANY
                                                                                 : LIMITS_UNSURE,
        .takes_any_feature =
            strcasestr(slice_of(conf->sched_params).start, "ignore_constraint_validation"),
        .takes_any_preference =
            strcasestr(slice_of(conf->sched_params).start, "ignore_prefer_validation"),
    };
    struct text hosts = {0}, reservations = {0};
    struct slice rest = slice_of(conf->job_submit_plugins);

    for (struct slice name; slice_next(&rest, ",", &name);)
        if (!slice_listed(name, "conduct,job_submit/conduct"))
            admission.other_plugins = arena_join(&query->arena, admission.other_plugins,
                                                 arena_slice(&query->arena, name));
    for (size_t i = 0; i < query->partitions->record_count; i++) {
        const partition_info_t *info = &query->partitions->partition_array[i];

        admission.has_hidden_nodes |= hides_nodes(query->cluster, info);
        if (!(info->state_up & PARTITION_SUBMIT))
            admission.closed_partitions =
                arena_join(&query->arena, admission.closed_partitions, info->name);
        if (is_guarded(info))
            admission.guarded_partitions =
                arena_join(&query->arena, admission.guarded_partitions, info->name);
    }
    for (size_t i = 0; i < query->cluster->node_count; i++)
        text_printf(&hosts, "%s,", slice_of(query->infos[i]->node_hostname).start);
    admission.host_names = arena_adopt(&query->arena, &hosts);
    for (size_t i = 0; query->reservations && i < query->reservations->record_count; i++)
        text_printf(&reservations, "%s,", query->reservations->reservation_array[i].name);
    if (query->reservations)
        admission.reservations = arena_adopt(&query->arena, &reservations);
    return admission;
}

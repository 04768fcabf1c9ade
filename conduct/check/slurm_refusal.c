#include "conduct/check/slurm_refusal.h"

#include <inttypes.h>
#include <string.h>

#include "common/slurm/nodelist.h"
#include "common/slurm/tres.h"
#include "job_submit/model/placement.h"

#define NAMES_SHOWN 30

struct search {
    const struct request *job;
    const struct cluster *cluster;
    const struct admission *admission;
    struct verdict *verdict;
    struct arena *arena;
    struct placement placement;
    bool is_sure;      /* that Slurm would refuse a job with such a fault, and not queue it */
    bool *is_left;     /* for each kind: nothing has ruled it out yet */
    const char *where; /* "in lab", and more as kinds are ruled out */
    const char *node;  /* the first of a list that does not exist */
};

/* Each lacks_...() ends the search by giving true: with a finding, or as no more can be told. */
static bool report(struct search *search, const char *text, const char *fix)
{
    const enum outcome outcome = search->is_sure ? OUTCOME_REFUSED : OUTCOME_WARNED;
    struct verdict *verdict = search->verdict;
    struct finding *finding = arena_array(search->arena, 1, sizeof(*finding));

    if (finding) {
        *finding = (struct finding){RULE_OF_SLURM, outcome,         text,
                                    .fix = fix,    .degree = UNSET, .next = verdict->findings};
        verdict->findings = finding;
    }
    verdict->accepted = outcome != OUTCOME_REFUSED;
    return true;
}

/* "choose among a, b and 12 more", with each name of the list once. */
static const char *choice_among(struct search *search, const char *list, const char *otherwise)
{
    struct slice rest = slice_of(list), name;
    struct text text = {0};
    const char *seen = NULL;
    size_t count = 0;

    while (slice_next(&rest, ",", &name)) {
        if (slice_listed(name, seen))
            continue;
        seen = arena_join(search->arena, seen, arena_slice(search->arena, name));
        if (count++ < NAMES_SHOWN)
            text_printf(&text, "%s%.*s", count == 1 ? "choose among " : ", ", (int)name.length,
                        name.start);
    }
    if (count > NAMES_SHOWN)
        text_printf(&text, " and %zu more", count - NAMES_SHOWN);
    return count > 0 ? arena_adopt(search->arena, &text) : otherwise;
}

static bool report_missing(struct search *search, const char *noun, struct slice name,
                           const char *fix)
{
    return report(search,
                  arena_printf(search->arena, "There is no %s %s.", noun,
                               text_excerpt(slice_of(arena_slice(search->arena, name)).start).text),
                  fix);
}

static bool lacks_partition(struct search *search)
{
    struct slice rest = slice_of(search->job->partitions), name;
    const char *known = NULL, *closed = search->admission->closed_partitions;

    for (size_t i = 0; i < search->cluster->partition_count; i++)
        if (!slice_listed(slice_of(search->cluster->partitions[i].name), closed))
            known = arena_join(search->arena, known, search->cluster->partitions[i].name);

    const char *fix = choice_among(search, known, "ask an admin: you can use no partition");
    if (rest.length == 0 && !search->admission->other_plugins)
        return report(search, "It names no partition, and none is the default.", fix);
    if (rest.length > 0 && slice_listed(rest, closed))
        return report(
            search, arena_printf(search->arena, "The partition %s takes no jobs now.", rest.start),
            fix);
    while (slice_next(&rest, ",", &name))
        if (!cluster_partition(search->cluster, name))
            return report_missing(search, "partition", name, fix);
    return search->placement.partition_count == 0;
}

static bool lacks_reservation(struct search *search)
{
    const char *known = search->admission->reservations;
    struct slice rest = slice_of(known ? search->job->reservation : NULL), name;

    while (slice_next(&rest, ",", &name))
        if (!slice_listed(name, known))
            return report_missing(search, "reservation", name,
                                  choice_among(search, known, "leave it out: there is none"));
    return false;
}

static bool is_node(const char *name, void *data)
{
    struct search *search = data;

    if (!cluster_node(search->cluster, name) &&
        !slice_listed(slice_of(name), search->admission->host_names))
        search->node = arena_string(search->arena, name);
    return !search->node;
}

/* The nodes of the kinds that are left. */
static const char *choice_of_nodes(struct search *search)
{
    const struct cluster *cluster = search->cluster;
    const char **names = arena_array(search->arena, cluster->node_count, sizeof(*names));
    struct text list = {0};
    size_t count = 0;

    for (size_t i = 0; names && i < cluster->node_count; i++)
        if (search->is_left[cluster->nodes[i].kind])
            names[count++] = cluster->nodes[i].name;
    text_add(&list, count > 0 ? "choose among " : "choose another partition");
    nodelist_compress(names, count, &list);
    return arena_adopt(search->arena, &list);
}

static bool lacks_node(struct search *search)
{
    const char *const lists[] = {search->job->nodelist, search->job->exclude};

    for (size_t i = 0; i < COUNT_OF(lists) && !search->node; i++)
        if (!nodelist_has_function(lists[i]))
            nodelist_each(lists[i], is_node, search);
    return search->node &&
           report_missing(search, "node", slice_of(search->node), choice_of_nodes(search));
}

static const char *choice_of_features(struct search *search, bool of_all)
{
    const char *known = NULL;

    for (size_t k = 0; k < search->cluster->kind_count; k++)
        if (of_all || search->is_left[k])
            known = arena_join(search->arena, known, search->cluster->kinds[k].spec.features);
    return choice_among(search, known, "leave the constraint out: these nodes have no features");
}

static bool lacks_feature(struct search *search, const char *expression)
{
    struct slice rest = slice_of(expression);

    for (struct slice name; slice_next(&rest, "&,|()[]", &name);) {
        const char *count = memchr(name.start, '*', name.length);

        name.length = count ? (size_t)(count - name.start) : name.length;
        if (name.length > 0 && !features_kinds(&search->cluster->features, name))
            return report_missing(search, "feature", name, choice_of_features(search, true));
    }
    return false;
}

/* With an empty type, all its GPUs. */
static int64_t gpus_of(const struct cluster *cluster, size_t k, struct slice type)
{
    const struct node_kind *kind = &cluster->kinds[k];
    int64_t gpus = 0;

    for (size_t i = 0; i < kind->slot_count; i++)
        if (type.length == 0 || slice_is(type, cluster->cards[kind->slots[i].card].type))
            gpus += kind->slots[i].count;
    return gpus;
}

static bool has_none_left(const struct search *search, struct slice type)
{
    for (size_t k = 0; k < search->cluster->kind_count; k++)
        if (search->is_left[k] && gpus_of(search->cluster, k, type) > 0)
            return false;
    return true;
}

static bool lacks_listed_node(struct search *search)
{
    const struct cluster *cluster = search->cluster;

    for (size_t i = 0; search->placement.marks && i < cluster->node_count; i++) {
        if (!(search->placement.marks[i] & NODE_LISTED) || search->is_left[cluster->nodes[i].kind])
            continue;
        search->is_sure &= search->admission->partition_limits != LIMITS_UNSURE;
        return report(search,
                      arena_printf(search->arena, "The node %s is not %s.", cluster->nodes[i].name,
                                   search->where),
                      choice_of_nodes(search));
    }
    return false;
}

/* Rules out the kinds that the job's constraint and its lists of nodes do. */
static bool lacks_open_node(struct search *search)
{
    const struct placement *placement = &search->placement;
    const char *features = choice_of_features(search, false), *nodes = choice_of_nodes(search);
    const bool are_all_listed = placement->listed >= placement->wanted.most_nodes;
    bool has_match = search->admission->takes_any_feature, has_any = false;
    int64_t listed = 0;

    for (size_t k = 0; k < search->cluster->kind_count; k++) {
        const struct kind_match *match = &placement->matches[k];
        const bool is_possible = match->possible || search->admission->takes_any_feature;
        const bool is_left = search->is_left[k] && is_possible && match->open > 0 &&
                             (!are_all_listed || match->listed > 0);

        if (search->is_left[k] && !is_left)
            search->where = "that the job may use";
        has_match |= search->is_left[k] && is_possible;
        has_any |= search->is_left[k] = is_left;
        listed += match->listed;
    }
    if (!has_match && search->job->constraint)
        return report(search,
                      arena_printf(search->arena, "No node in %s meets the constraint %s.",
                                   search->job->partitions,
                                   text_excerpt(search->job->constraint).text),
                      features);
    return !has_any && search->job->exclude && listed == placement->listed
               ? report(search, "It rules out every node of its partition.", nodes)
               : !has_any;
}

static bool lacks_card(struct search *search)
{
    const struct gpu_request *wanted = &search->placement.wanted;
    const struct cluster *cluster = search->cluster;
    const char *known = NULL;

    for (size_t i = 0; i < cluster->card_count; i++)
        if (*cluster->cards[i].type && !has_none_left(search, slice_of(cluster->cards[i].type)))
            known = arena_join(search->arena, known, cluster->cards[i].type);
    for (size_t i = 0; i < wanted->type_count; i++) {
        const struct slice type = wanted->by_type[i].type;

        if (has_none_left(search, type))
            return report(
                search,
                arena_printf(search->arena, "No node %s has %s%s.", search->where,
                             type.length > 0 ? "a GPU of the type " : "a GPU",
                             text_excerpt(slice_of(arena_slice(search->arena, type)).start).text),
                choice_among(search, known,
                             has_none_left(search, slice_of(""))
                                 ? "choose other nodes or another partition"
                                 : "leave the type out: these GPUs have none"));
    }
    return false;
}

/* Something of which a job needs a least amount, on each node and in all. */
struct need {
    const char *noun; /* NULL for memory */
    struct slice type;
    int64_t (*amount)(const struct cluster *cluster, size_t k, struct slice type);
    int64_t each, total;
};

static int64_t cpus_of(const struct cluster *cluster, size_t k, struct slice type)
{
    (void)type;
    return cluster->kinds[k].spec.cpus;
}

static int64_t memory_of(const struct cluster *cluster, size_t k, struct slice type)
{
    (void)type;
    return cluster->kinds[k].spec.memory;
}

static const char *label_of(struct search *search, const struct need *need, int64_t amount)
{
    return need->noun ? arena_printf(search->arena, "%" PRId64 " %s%s", amount, need->noun,
                                     amount == 1 ? "" : "s")
                      : arena_printf(search->arena, "%s of memory", units_mib_label(amount).text);
}

/* Rules out the kinds that have too little of it. */
static bool falls_short(struct search *search, struct need need)
{
    const int64_t nodes = given_or(search->job->max_nodes, UNLIMITED);
    const char *where = search->where;
    int64_t most = 0, total = 0;

    for (size_t k = 0; k < search->cluster->kind_count; k++) {
        const int64_t amount = search->is_left[k] ? need.amount(search->cluster, k, need.type) : 0;

        if (search->is_left[k] && amount < need.each) {
            search->is_left[k] = false;
            search->where = "that has the rest of what the job needs";
        }
        most = greater(most, amount);
        total += search->is_left[k] ? amount * search->placement.matches[k].open : 0;
    }
    total = lesser(total, count_product(most, nodes));
    if (most < need.each)
        return report(search,
                      arena_printf(search->arena, "No node %s has %s.", where,
                                   label_of(search, &need, need.each)),
                      arena_printf(search->arena, "ask for at most %s on each node",
                                   label_of(search, &need, most)));
    return total < need.total &&
           report(
               search,
               arena_printf(search->arena, "The nodes that it could get do not have %s in all.",
                            label_of(search, &need, need.total)),
               arena_printf(search->arena, "ask for at most %s", label_of(search, &need, total)));
}

/* Nothing, for "as much as there is". */
static int64_t definite(int64_t amount)
{
    return amount == UNLIMITED ? 0 : greater(amount, 0);
}

static int64_t cpus_in_all(const struct request *job)
{
    return job->overcommit == 1 || job->tasks_per_gpu > 0
               ? 0
               : count_product(definite(job->tasks), given_or(job->cpus_per_task, 1));
}

static bool lacks_size(struct search *search)
{
    const struct request *job = search->job;
    const struct gpu_request *wanted = &search->placement.wanted;
    const int64_t cpus_per_task = given_or(job->cpus_per_task, 1);
    int64_t gpus_each = 0;

    for (const struct typed_gpus *typed = wanted->by_type;
         typed < wanted->by_type + wanted->type_count; typed++) {
        const char *noun = arena_printf(search->arena, "%.*s%sGPU", (int)typed->type.length,
                                        typed->type.start, typed->type.length > 0 ? " " : "");
        const int64_t each = greater(typed->per_node, greater(typed->per_socket, typed->per_task));

        gpus_each = greater(gpus_each, greater(each, 1));
        if (noun &&
            falls_short(search, (struct need){noun, typed->type, gpus_of, each, typed->per_job}))
            return true;
    }
    const struct need memory = {
        .amount = memory_of,
        .each = greater(greater(definite(job->mem_per_node),
                                count_product(definite(job->mem_per_gpu), gpus_each)),
                        count_product(definite(job->mem_per_cpu), cpus_per_task))};
    const struct need cpus = {.noun = "CPU",
                              .amount = cpus_of,
                              .each = greater(cpus_per_task, definite(job->cpus_per_node)),
                              .total = cpus_in_all(job)};

    return falls_short(search, memory) || (job->overcommit != 1 && falls_short(search, cpus));
}

static bool lacks_nodes_of_its_kind(struct search *search)
{
    int64_t nodes = 0;

    for (size_t k = 0; k < search->cluster->kind_count; k++)
        nodes += search->is_left[k] ? search->placement.matches[k].open : 0;
    return search->job->min_nodes > nodes &&
           report(search,
                  arena_printf(search->arena, "There are not %" PRId64 " nodes that could run it.",
                               search->job->min_nodes),
                  arena_printf(search->arena, "ask for at most %" PRId64, nodes));
}

/* One of a partition's limits. */
struct limit {
    int64_t asked;
    int64_t (*most)(const struct cluster *cluster, const struct partition *partition);
    const char *noun; /* NULL for minutes */
};

static int64_t most_minutes(const struct cluster *cluster, const struct partition *partition)
{
    (void)cluster;
    return partition->max_time;
}

static int64_t most_nodes(const struct cluster *cluster, const struct partition *partition)
{
    int64_t nodes = 0;

    for (size_t k = 0; k < cluster->kind_count; k++)
        nodes += partition->has_kind[k] ? (int64_t)cluster->kinds[k].count : 0;
    return lesser(nodes, partition->max_nodes);
}

static int64_t most_cpus(const struct cluster *cluster, const struct partition *partition)
{
    int64_t cpus = 0;

    for (size_t k = 0; k < cluster->kind_count; k++)
        if (partition->has_kind[k])
            cpus += (int64_t)cluster->kinds[k].count *
                    lesser(cluster->kinds[k].spec.cpus, partition->max_cpus_per_node);
    return cpus;
}

static const char *limit_label(struct search *search, const struct limit *limit, int64_t amount)
{
    return limit->noun ? label_of(search, &(struct need){.noun = limit->noun}, amount)
                       : arena_string(search->arena, units_duration_label(amount * MINUTE).text);
}

/*
 * Slurm refuses a job that is past its partitions' limits only if EnforcePartLimits says so.
 * Otherwise it queues the job without a look at the nodes.
 */
static bool is_past_limit(struct search *search, struct limit limit)
{
    const enum partition_limits enforced = search->admission->partition_limits;
    struct text fix = {0};
    size_t passed = 0;

    for (size_t p = 0; p < search->placement.partition_count; p++) {
        const struct partition *partition = search->placement.partitions[p];
        const int64_t most = limit.most(search->cluster, partition);

        if (limit.asked > most)
            text_printf(&fix, "%s %s in %s", passed++ ? "," : "ask for at most",
                        slice_of(limit_label(search, &limit, most)).start, partition->name);
    }
    const char *cure = arena_adopt(search->arena, &fix);
    const bool passes_all = passed == search->placement.partition_count;
    const bool is_refused =
        passed > 0 && (enforced == LIMITS_ALL || (enforced == LIMITS_ANY && passes_all));

    search->is_sure &= passed == 0 || is_refused;
    return (is_refused || passes_all) &&
           report(search,
                  arena_printf(search->arena, "It asks for %s, more than its partition allows.",
                               slice_of(limit_label(search, &limit, limit.asked)).start),
                  cure);
}

static bool is_too_large(struct search *search)
{
    const struct request *job = search->job;
    /* Slurm may shorten a job to its --time-min. */
    const int64_t minutes = lesser(given_or(job->time_min, UNLIMITED), definite(job->time_limit));

    for (size_t p = 0; p < search->placement.partition_count; p++)
        search->is_sure &= !slice_listed(slice_of(search->placement.partitions[p]->name),
                                         search->admission->guarded_partitions);
    return is_past_limit(search, (struct limit){definite(job->min_nodes), most_nodes, "node"}) ||
           is_past_limit(search, (struct limit){cpus_in_all(job), most_cpus, "CPU"}) ||
           is_past_limit(search, (struct limit){minutes, most_minutes, NULL});
}

/* Whether Slurm may queue the job for some other reason before it has looked at the nodes. */
static bool may_be_set_aside(const struct search *search)
{
    const struct request *job = search->job;
    bool may = job->held == 1 || job->reservation;

    for (size_t p = 0; p < search->placement.partition_count; p++) {
        const struct partition *partition = search->placement.partitions[p];
        const int64_t nodes = greater(job->min_nodes, 1);

        may |= job->cpus > most_cpus(search->cluster, partition) || nodes < partition->min_nodes ||
               job->max_nodes > partition->max_nodes ||
               definite(job->time_limit) > partition->max_time ||
               given_or(job->mem_per_node, UNLIMITED) > partition->max_mem_per_node ||
               (job->nodelist && search->placement.partition_count > 1);
    }
    return may;
}

static bool lacks_name(struct search *search)
{
    const struct admission *admission = search->admission;

    return lacks_partition(search) || lacks_reservation(search) || admission->has_hidden_nodes ||
           lacks_node(search) ||
           (!admission->takes_any_feature && lacks_feature(search, search->job->constraint)) ||
           (!admission->takes_any_preference && lacks_feature(search, search->job->prefer));
}

static bool lacks_hardware(struct search *search)
{
    search->is_sure &= !may_be_set_aside(search);
    return lacks_listed_node(search) || lacks_open_node(search) || lacks_card(search) ||
           lacks_size(search) || lacks_nodes_of_its_kind(search);
}

void slurm_refusal_add(struct verdict *verdict, const struct cluster *cluster,
                       const struct admission *admission)
{
    struct search search = {
        .job = &verdict->job,
        .cluster = cluster,
        .admission = admission,
        .verdict = verdict,
        .arena = &verdict->arena,
        .is_sure = admission->is_live && !admission->other_plugins,
        .is_left = arena_array(&verdict->arena, cluster->kind_count, sizeof(bool)),
        .where = arena_printf(&verdict->arena, "in %s", slice_of(verdict->job.partitions).start),
    };

    if (placement_init(&search.placement, search.job, cluster, search.arena) < 0 ||
        search.arena->failed)
        return;
    for (size_t p = 0; p < search.placement.partition_count; p++)
        for (size_t k = 0; k < cluster->kind_count; k++)
            search.is_left[k] |= search.placement.partitions[p]->has_kind[k];
    if (!lacks_name(&search) && !is_too_large(&search))
        lacks_hardware(&search);
}

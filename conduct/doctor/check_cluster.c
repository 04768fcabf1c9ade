#include <inttypes.h>

#include "conduct/doctor/diagnosis.h"
#include "conduct/rules/rule_description.h"
#include "job_submit/model/request.h"

static const char *nodes_with(struct doctor *doctor, size_t card)
{
    const struct cluster *cluster = doctor->cluster;
    const char *nodes = NULL;

    for (const struct node_kind *kind = cluster->kinds; kind < cluster->kinds + cluster->kind_count;
         kind++)
        for (size_t i = 0; i < kind->slot_count; i++)
            if (kind->slots[i].card == card)
                nodes = arena_join(&doctor->arena, nodes, kind->spec.name);
    return slice_of(nodes).start;
}

void check_gpu_memory(struct doctor *doctor)
{
    for (size_t i = 0;
         i < doctor->cluster->card_count && doctor_has_rule(doctor, "small-gpu-first"); i++) {
        const struct card *card = &doctor->cluster->cards[i];
        const char *type = *card->type ? card->type : "gpu";

        if (card->memory == 0)
            doctor_report(
                doctor, SEVERITY_PROBLEM,
                arena_printf(&doctor->arena,
                             "under [gpu-memory] in conduct.conf, give its size, as in: %s = 40G",
                             type),
                "The memory of the %s GPUs on %s is not known, so no job with gpumem can use them.",
                *card->type ? type : "untyped", nodes_with(doctor, i));
    }
}

/* The memory of a kind's smallest card: 0 if it has none, or one of unknown size. */
static int64_t smallest_card(const struct cluster *cluster, const struct node_kind *kind)
{
    int64_t least = kind->slot_count > 0 ? UNLIMITED : 0;

    for (size_t i = 0; i < kind->slot_count; i++)
        if (cluster->cards[kind->slots[i].card].memory < least)
            least = cluster->cards[kind->slots[i].card].memory;
    return least;
}

static bool share_a_partition(const struct cluster *cluster, size_t first, size_t second)
{
    for (size_t p = 0; p < cluster->partition_count; p++)
        if (cluster->partitions[p].has_kind[first] && cluster->partitions[p].has_kind[second])
            return true;
    return false;
}

/* The heaviest kind with smaller cards that Slurm does not prefer to this one, or NULL. */
static const struct node_kind *passed_over_for(const struct cluster *cluster, size_t large)
{
    const struct node_kind *kinds = cluster->kinds;

    for (size_t small = cluster->kind_count; small-- > 0;) {
        const int64_t memory = smallest_card(cluster, &kinds[small]);

        if (memory > 0 && memory < smallest_card(cluster, &kinds[large]) &&
            kinds[small].spec.weight >= kinds[large].spec.weight &&
            share_a_partition(cluster, small, large))
            return &kinds[small];
    }
    return NULL;
}

void check_weights(struct doctor *doctor)
{
    const struct cluster *cluster = doctor->cluster;

    for (size_t k = 0; k < cluster->kind_count && doctor_has_rule(doctor, "small-gpu-first"); k++) {
        const struct node_kind *large = &cluster->kinds[k];
        const struct node_kind *small = passed_over_for(cluster, k);

        if (!small)
            continue;
        doctor_report(
            doctor, large->spec.weight < small->spec.weight ? SEVERITY_PROBLEM : SEVERITY_ADVICE,
            arena_printf(&doctor->arena,
                         "give %s a Weight above %" PRId64 ", rising with the memory of the cards",
                         large->spec.name, small->spec.weight),
            "A job that has to wait may get the %s cards of %s (Weight=%" PRId64
            ") before the %s cards of %s (Weight=%" PRId64 ").",
            units_size_label(smallest_card(cluster, large) * MIB).text, large->spec.name,
            large->spec.weight, units_size_label(smallest_card(cluster, small) * MIB).text,
            small->spec.name, small->spec.weight);
    }
}

static void check_scope(struct doctor *doctor, const struct rule *rule, const char *key,
                        const char *partitions)
{
    struct slice rest = slice_of(partitions);

    for (struct slice name; slice_next(&rest, ",", &name);)
        if (!cluster_partition(doctor->cluster, name))
            doctor_report(doctor, SEVERITY_PROBLEM,
                          "spell it as slurm.conf does, with the same capitals, or remove it",
                          "%s under [%s] names %s, which is no partition.", key, rule->policy->id,
                          text_excerpt(slice_of(arena_slice(&doctor->arena, name)).start).text);
}

void check_scopes(struct doctor *doctor)
{
    for (size_t i = 0; i < doctor->rulebook->rule_count; i++) {
        const struct rule *rule = &doctor->rulebook->rules[i];

        check_scope(doctor, rule, "only_partitions", rule->only_partitions);
        check_scope(doctor, rule, "except_partitions", rule->except_partitions);
    }
}

/* Letter case counts in a partition's name, for Slurm and for the policies. */
void check_debug_partition(struct doctor *doctor)
{
    const struct partition *partition = cluster_default_partition(doctor->cluster);

    if (partition && slice_listed(slice_of(partition->name),
                                  rule_setting(doctor->rulebook, "debug-no-gpu", "partitions")))
        doctor_report(
            doctor, SEVERITY_PROBLEM,
            "rename the partition, or under [debug-no-gpu] in conduct.conf list others, or "
            "none: partitions =",
            "The default partition is %s, so a job that names no other is a debug run and "
            "gets no GPU.",
            partition->name);
}

void check_idle_partitions(struct doctor *doctor)
{
    const char *listed = rule_setting(doctor->rulebook, "idle-backfill", "partitions");

    for (size_t p = 0; p < doctor->cluster->partition_count; p++) {
        const struct partition *partition = &doctor->cluster->partitions[p];

        if (partition->preemptible || !slice_listed(slice_of(partition->name), listed))
            continue;
        doctor_report(
            doctor, SEVERITY_PROBLEM,
            partition->yields
                ? "give it a lower PriorityTier than every other partition on its nodes"
                : "set PreemptType=preempt/partition_prio and PreemptMode=REQUEUE, with "
                  "PreemptMode=OFF on the other partitions",
            "Jobs in the partition %s do not yield to others, so they count toward the GPU "
            "limit like any job.",
            partition->name);
    }
}

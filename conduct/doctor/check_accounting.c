#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/slurm/tres.h"
#include "conduct/doctor/diagnosis.h"
#include "conduct/rules/rule_description.h"

#define RECIPE "follow the recipe in share/slurm-conduct/qos"

/* The rows of `sacctmgr show ENTITY FORMAT`, or NULL if slurmdbd has not answered in good time. */
static const char *ask_slurmdbd(struct doctor *doctor, const char *entity, const char *format,
                                const char *condition)
{
    const char *const words[] = {"timeout", "10",   "sacctmgr", "--noheader", "--parsable2",
                                 "show",    entity, format,     condition,    NULL};
    posix_spawn_file_actions_t actions;
    struct text rows = {0};
    char block[8192];
    int ends[2], status = -1;
    pid_t child;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const int error = posix_spawnp(&child, words[0], &actions, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    for (ssize_t count; (count = read(ends[0], block, sizeof(block))) > 0;)
        text_add_bytes(&rows, block, (size_t)count);
    close(ends[0]);
    if (!error)
        waitpid(child, &status, 0);

    const char *answer = arena_adopt(&doctor->arena, &rows);
    return status == 0 ? answer : NULL;
}

/* Of "a|b|c", column 0 is "a". */
static struct slice column_of(struct slice row, int column)
{
    for (const char *bar; (bar = memchr(row.start, '|', row.length)); column--) {
        if (column == 0)
            return (struct slice){row.start, (size_t)(bar - row.start)};
        row = (struct slice){bar + 1, row.length - (size_t)(bar + 1 - row.start)};
    }
    return column == 0 ? row : slice_of("");
}

/* The first row that starts with that name, or an empty one. */
static struct slice row_of(struct doctor *doctor, const char *rows, struct slice name)
{
    const char *wanted = slice_of(arena_slice(&doctor->arena, name)).start;
    struct slice rest = slice_of(rows), row;

    while (slice_next(&rest, "\n", &row))
        if (slice_is_nocase(column_of(row, 0), wanted))
            return row;
    return slice_of("");
}

/* The GPUs that a QOS allows each person, or UNSET. */
static int64_t limit_of(struct doctor *doctor, const char *qos_rows, struct slice qos)
{
    struct slice rest = column_of(row_of(doctor, qos_rows, qos), 1);

    for (struct tres entry; tres_next(&rest, &entry);)
        if (slice_is(entry.name, "gpu") && entry.type.length == 0)
            return entry.count;
    return UNSET;
}

/* Rows of "account|user|default QOS", or NULL. */
static const char *ask_associations(struct doctor *doctor)
{
    return ask_slurmdbd(doctor, "associations", "format=account,user,defaultqos",
                        arena_printf(&doctor->arena, "cluster=%s",
                                     slice_of(doctor_setting(doctor, "ClusterName")).start));
}

static bool is_every_default_limited(struct doctor *doctor, const char *qos_rows)
{
    struct slice rest = slice_of(ask_associations(doctor)), row;
    bool has_any = false;

    while (slice_next(&rest, "\n", &row)) {
        const struct slice qos = column_of(row, 2);

        if (column_of(row, 1).length == 0 || slice_is(column_of(row, 1), "root"))
            continue;
        if (limit_of(doctor, qos_rows, qos.length > 0 ? qos : slice_of("normal")) == UNSET)
            return false;
        has_any = true;
    }
    return has_any;
}

static bool needs_limit(struct doctor *doctor, const struct partition *partition)
{
    bool has_gpus = false;

    for (size_t k = 0; partition && k < doctor->cluster->kind_count; k++)
        has_gpus |= partition->has_kind[k] && doctor->cluster->kinds[k].gpus > 0;
    return has_gpus &&
           !(partition->preemptible &&
             slice_listed(slice_of(partition->name),
                          rule_setting(doctor->rulebook, "idle-backfill", "partitions")));
}

static void check_partitions(struct doctor *doctor, const char *qos_rows)
{
    const struct rule *rule = rulebook_rule(doctor->rulebook, "gpu-limit");
    const struct policy_setting *setting = policy_find_setting(rule->policy, slice_of("max"));
    const int64_t max = setting ? rule->values[setting - rule->policy->settings].number : UNSET;
    const char *unlimited = NULL;

    for (const struct slurm_record *record = doctor->slurm->records;
         (record = slurm_record(record, "PartitionName")); record = record->next) {
        const char *qos = slurm_value(record->pairs, "QOS");
        const int64_t limit = qos ? limit_of(doctor, qos_rows, slice_of(qos)) : UNSET;

        if (!needs_limit(doctor, cluster_partition(doctor->cluster, slice_of(record->name))))
            continue;
        if (limit == UNSET)
            unlimited = arena_join(&doctor->arena, unlimited, record->name);
        else if (max != UNSET && limit != max)
            doctor_report(doctor, SEVERITY_ADVICE, "give both the same number",
                          "The QOS %s of the partition %s allows each person %" PRId64
                          " GPUs, and gpu-limit tells them %" PRId64 ".",
                          qos, record->name, limit, max);
    }
    if (unlimited && !is_every_default_limited(doctor, qos_rows))
        doctor_report(doctor, SEVERITY_PROBLEM,
                      "give each of them a QOS that has MaxTRESPerUser=gres/gpu=N, or " RECIPE,
                      "With counted_by = qos, no QOS limits a person's GPUs in the partitions: %s.",
                      unlimited);
}

static bool has_slurmdbd(const struct doctor *doctor)
{
    return strcasestr(slice_of(doctor_setting(doctor, "AccountingStorageType")).start, "slurmdbd");
}

/* What slurm.conf lacks for any QOS to count GPUs, or NULL. */
static const char *missing_setting(const struct doctor *doctor)
{
    const char *enforced = doctor_setting(doctor, "AccountingStorageEnforce");

    if (!has_slurmdbd(doctor))
        return "AccountingStorageType=accounting_storage/slurmdbd";
    if (!slurm_has_word(enforced, "limits") && !slurm_has_word(enforced, "safe") &&
        !slurm_has_word(enforced, "all") && !slurm_has_word(enforced, "2"))
        return "AccountingStorageEnforce=limits";
    if (!slurm_has_word(doctor_setting(doctor, "AccountingStorageTRES"), "gres/gpu"))
        return "AccountingStorageTRES=gres/gpu";
    return NULL;
}

void check_qos(struct doctor *doctor)
{
    const struct slice exception_qos =
        slice_of(rule_setting(doctor->rulebook, "gpu-limit", "exception_qos"));

    if (!slice_is_nocase(slice_of(rule_setting(doctor->rulebook, "gpu-limit", "counted_by")),
                         "qos"))
        return;
    if (missing_setting(doctor)) {
        doctor_report(doctor, SEVERITY_PROBLEM, "remove counted_by, or " RECIPE,
                      "With counted_by = qos, nothing limits a person's GPUs across jobs, since "
                      "slurm.conf lacks %s.",
                      missing_setting(doctor));
        return;
    }
    const char *qos_rows = ask_slurmdbd(doctor, "qos", "format=name,maxtresperuser", NULL);
    if (!qos_rows) {
        doctor_report(doctor, SEVERITY_ADVICE, "see that `sacctmgr show qos` works here",
                      "slurmdbd does not say whether any QOS limits a person's GPUs.");
        return;
    }
    check_partitions(doctor, qos_rows);
    if (exception_qos.length > 0 && row_of(doctor, qos_rows, exception_qos).length == 0)
        doctor_report(doctor, SEVERITY_PROBLEM, "correct exception_qos, or " RECIPE,
                      "There is no QOS %s, so Slurm refuses every job with an exception.",
                      exception_qos.start);
}

void check_grant_accounts(struct doctor *doctor)
{
    const struct rulebook *rulebook = doctor->rulebook;
    const char *rows = NULL;

    for (const struct grant *grant = rulebook->grants;
         grant < rulebook->grants + rulebook->grant_count; grant++) {
        struct slice rest = slice_of(doctor->now < grant->lapses ? grant->accounts : NULL);

        for (struct slice account; slice_next(&rest, ",", &account);) {
            /* PrivateData may hide the accounts from anyone but root. */
            if (!has_slurmdbd(doctor) || !doctor->cluster->accounts_enforced || getuid() != 0 ||
                (!rows && !(rows = ask_associations(doctor))))
                return;
            if (row_of(doctor, rows, account).length == 0)
                doctor_report(doctor, SEVERITY_PROBLEM, "correct the name, or end the grant",
                              "%s:%d: [grant %s]: there is no account %.*s.",
                              rulebook->config->file->path, grant->line, grant->name,
                              (int)account.length, account.start);
        }
    }
}

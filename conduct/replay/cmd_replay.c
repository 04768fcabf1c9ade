#include <string.h>

#include "common/cli/terminal.h"
#include "conduct/replay/replay_print.h"
#include "conduct/site.h"
#include "conduct/subcommands.h"
#include "joblog/snapshot.h"

static const char help[] =
    "Usage: conduct replay [--policies DIR] [--config FILE] [--since WHEN] [--until WHEN]\n"
    "                      [--json] [LOG...]\n"
    "\n"
    "Judges the logged requests again, and lists those that would be decided differently. The\n"
    "log has no scripts, command lines or environments, nor what was free or queued (\"live\"):\n"
    "a rule that reads those keeps its logged outcome, and is listed. Needs no controller.\n"
    "Exits with 0 if nothing differs, 1 if something does, and 2 if it could not tell.\n"
    "\n"
    "  --policies DIR  policies to try instead of those in force\n"
    "  --config FILE   settings to try instead of conduct.conf\n" LOG_WALK_HELP
    "  --json          one JSON object\n"
    "\n"
    "Examples:\n"
    "  conduct replay --policies ./candidate --since 30d\n"
    "  conduct replay --config stricter.conf\n";

struct replay {
    struct log_walk walk;
    struct rulebook *rulebook;
    struct cluster *cluster; /* NULL until the file at hand has named a sound one */
    struct replay_results results;
};

/* Once for each rule, by its first difference. */
static void count_effects(struct totals *effects, const struct replay_result *replayed,
                          const char *user)
{
    const bool accepted = replayed->accepted;

    for (const struct difference *each = replayed->differences; each; each = each->next) {
        const struct difference *first = replayed->differences;
        const bool turns_verdict = accepted != replayed->logged->accepted &&
                                   slice_listed(slice_of(outcome_names[OUTCOME_REFUSED]),
                                                accepted ? each->logged : each->now);

        while (strcmp(first->rule, each->rule) != 0)
            first = first->next;
        if (first == each)
            totals_add(effects, each->rule, user,
                       !turns_verdict ? EFFECT_OTHER
                       : accepted     ? EFFECT_NOW_ACCEPTED
                                      : EFFECT_NOW_REFUSED,
                       1);
    }
}

static bool replay_decision(struct replay *replay, const struct log_entry *entry)
{
    struct replay_results *results = &replay->results;
    struct replay_result replayed;
    const bool is_done =
        replay_run(&replayed, replay->rulebook, replay->cluster, &entry->decision) == 0;

    if (is_done && replayed.differences) {
        replay_print_request(results, entry, &replayed);
        count_effects(&results->effects, &replayed, entry->user);
        results->different++;
    }
    for (const struct uncertainty *each = replayed.uncertainties; each; each = each->next) {
        for (size_t i = 0; i < MISSING_INPUT_COUNT; i++) {
            if (!each->missing_inputs[i])
                continue;
            totals_add(&results->uncertainties, each->rule, missing_input_names[i],
                       UNCERTAINTY_REQUESTS, 1);
            totals_add(&results->uncertainties, each->rule, missing_input_names[i],
                       UNCERTAINTY_MAY_DIFFER, each->hides_difference);
        }
    }
    results->replayed++;
    replay_free(&replayed);
    return is_done;
}

static bool visit(const struct log_entry *entry, void *data)
{
    struct replay *replay = data;

    if (entry->type == ENTRY_CLUSTER) {
        /* Each file names its own cluster, so their order does not matter. */
        cluster_destroy(replay->cluster);
        replay->cluster =
            entry->snapshot
                ? snapshot_parse(entry->snapshot, replay->rulebook->config->gpu_sizes, NULL)
                : NULL;
        replay->walk.damaged += entry->snapshot && !replay->cluster;
    }
    if (entry->type != ENTRY_DECISION || !period_has(replay->walk.period, entry->time))
        return true;
    if (decision_has(&entry->decision, RULE_OF_SLURM, OUTCOME_REFUSED))
        return true; /* no rule had a say in that */
    if (!replay->cluster)
        replay->results.without_cluster++;
    else if (entry->decision.is_cut)
        replay->results.cut++;
    else
        return replay_decision(replay, entry);
    return true;
}

static int run(struct replay *replay)
{
    if (replay->results.as_json)
        json_stream_begin("requests");
    if (log_walk_run(&replay->walk, READ_ALL, visit, replay) < 0)
        return STATUS_TROUBLE;
    if (replay_print_end(&replay->results, &replay->walk) < 0)
        return terminal_complain("out of memory");
    if (replay->results.replayed == 0)
        return terminal_complain("the log has no request to replay%s",
                                 replay->walk.since || replay->walk.until ? " in that period" : "");
    return replay->results.different > 0 ? STATUS_NO : STATUS_YES;
}

int replay_main(int argc, char **argv)
{
    struct replay replay = {0};
    const struct flag flags[] = {{"--since", .value = &replay.walk.since},
                                 {"--until", .value = &replay.walk.until}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_POLICIES | TAKES_JSON, flags,
                                  COUNT_OF(flags), SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    struct problem_list problems = {0};
    int status = STATUS_TROUBLE;

    replay.results.as_json = arguments.json;
    replay.rulebook = site_rulebook(&arguments, &problems);
    site_complain(&problems);
    /* With part of the candidate missing, "no difference" would mean nothing. */
    if (replay.rulebook && problem_list_total(&problems) == 0 &&
        log_walk_prepare(&replay.walk, &arguments, replay.rulebook->config->state_dir) == 0)
        status = run(&replay);
    problem_list_clear(&problems);
    log_walk_free(&replay.walk);
    totals_free(&replay.results.effects);
    totals_free(&replay.results.uncertainties);
    cluster_destroy(replay.cluster);
    rulebook_destroy(replay.rulebook);
    return status;
}

#include "job_submit/engine/judge.h"

#include <string.h>

#include "job_submit/engine/message.h"
#include "job_submit/engine/tolerance.h"
#include "job_submit/engine/trial.h"

#define FAILURES_BEFORE_PROBE 3
#define REST_SECONDS 60

const char *const event_names[] = {"submit", "update", "wait"};

/* How one rule stands with this job. */
struct docket {
    const struct option_value *values; /* NULL if the rule does not apply */
    const char *failure;               /* why it could not judge the job */
    bool resting;                      /* it was not even tried */
    bool wrote, minds_excuse;
};

static void apply_term(struct trial *trial, const struct grant_term *term, struct docket *docket)
{
    const size_t count = term->rule->policy->option_count;

    if (term->option < 0 || !docket->values) {
        docket->values = NULL;
        return;
    }
    struct option_value *values = arena_array(trial->arena, count, sizeof(*values));
    if (!values)
        return;
    memcpy(values, docket->values, count * sizeof(*values));
    values[term->option] = term->value;
    docket->values = values;
}

static struct docket *open_dockets(struct trial *trial)
{
    const struct rulebook *rulebook = trial->rulebook;
    const struct inquiry *inquiry = trial->inquiry;
    struct docket *dockets = arena_array(trial->arena, rulebook->rule_count, sizeof(*dockets));

    for (size_t i = 0; dockets && i < rulebook->rule_count; i++) {
        const struct rule *rule = &rulebook->rules[i];

        dockets[i].values = rule->mode == MODE_OFF ? NULL : rule->values;
        dockets[i].resting = inquiry->now < rule->resting_until;
    }
    for (size_t i = 0; dockets && i < rulebook->grant_count; i++) {
        const struct grant *grant = &rulebook->grants[i];

        if (!grant_applies(grant, inquiry->job, inquiry->now, inquiry->cluster->accounts_enforced))
            continue;
        for (const struct grant_term *term = grant->terms; term < grant->terms + grant->term_count;
             term++)
            apply_term(trial, term, &dockets[term->rule - rulebook->rules]);
    }
    return dockets;
}

static bool call(struct trial *trial, const struct rule *rule, struct docket *docket,
                 enum hook hook)
{
    struct problem problem;

    if (!rule->policy->has_hook[hook])
        return true;
    trial->rule = rule;
    trial->values = docket->values;
    trial->hook = hook;
    trial->arena_limit = trial->arena->size + (size_t)trial->rulebook->config->memory_budget;
    trial->said = 0;
    trial->wrote = false;
    trial->minds_excuse = docket->minds_excuse;

    const bool done = policy_call(rule->policy, trial, &problem) == SANDBOX_OK;
    docket->wrote |= trial->wrote;
    docket->minds_excuse = trial->minds_excuse;
    if (!done)
        docket->failure = slice_of(trial_printable(trial, slice_of(problem.text), KIB)).start;
    return done;
}

/* A rule that only warns or audits still checks the job as its own rewrite would have left it. */
static bool rehearse(struct trial *trial, const struct rule *rule, struct docket *docket)
{
    const struct request job = *trial->job;
    const bool done =
        call(trial, rule, docket, HOOK_REWRITE) && call(trial, rule, docket, HOOK_CHECK);

    if (docket->wrote)
        trial_restore(trial, &job);
    return done;
}

/* Stops at a rule that fails, since what it has done by then must be undone. */
static bool run_rules(struct trial *trial, struct docket *dockets)
{
    const struct rulebook *rulebook = trial->rulebook;

    trial_reset(trial);
    for (enum hook hook = HOOK_REWRITE; hook < HOOK_COUNT; hook++) {
        for (size_t i = 0; i < rulebook->rule_count; i++) {
            const struct rule *rule = &rulebook->rules[i];
            struct docket *docket = &dockets[i];

            if (!docket->values || docket->failure || docket->resting)
                continue;
            if (rule->mode == MODE_ENFORCE ? !call(trial, rule, docket, hook)
                                           : hook == HOOK_CHECK && !rehearse(trial, rule, docket))
                return false;
        }
    }
    return true;
}

/* A job in which no user had a hand, so that none can have a rule set aside. */
static struct request plain_job(const struct cluster *cluster)
{
    static const char *const env[] = {"PATH=/usr/bin"};
    const struct partition *partition = cluster_default_partition(cluster);
    struct request job = request_blank();

    job.uid = job.gid = 0;
    job.user = job.group = job.groups = "root";
    job.name = "plain";
    job.partitions = partition ? partition->name : NULL;
    job.work_dir = "/";
    job.batch = job.cpus = 1;
    job.time_limit = 10;
    job.mem_per_node = 1024;
    job.tres_per_node = "gres:gpu:1";
    job.script = "#!/bin/sh\ntrue\n";
    job.env = env;
    job.env_count = COUNT_OF(env);
    return job;
}

static bool fails_on_any_job(const struct trial *failed, const struct rule *rule)
{
    const struct request job = plain_job(failed->inquiry->cluster);
    const struct inquiry inquiry = {.stage = STAGE_SUBMIT,
                                    .job = &job,
                                    .cluster = failed->inquiry->cluster,
                                    .now = failed->inquiry->now};
    struct verdict verdict = {0};
    struct trial trial = {.rulebook = failed->rulebook,
                          .inquiry = &inquiry,
                          .verdict = &verdict,
                          .job = &verdict.job,
                          .arena = &verdict.arena};
    struct docket docket = {.values = rule->values};

    trial_reset(&trial);
    const bool fails = !rehearse(&trial, rule, &docket) && !verdict.arena.failed;
    verdict_free(&verdict);
    return fails;
}

static const char *translated(const struct trial *trial, const char *english)
{
    return catalog_translate(trial->rulebook->catalog, english);
}

static void report_failure(struct trial *trial, struct rule *rule, const struct docket *docket)
{
    trial->rule = rule;
    trial->values = docket->values;
    trial_find(trial, (struct finding){
                          .outcome = OUTCOME_FAILED,
                          .text = docket->resting ? "it is set aside" : docket->failure,
                          .degree = UNSET,
                      });
    if (!docket->resting && ++rule->failures >= FAILURES_BEFORE_PROBE &&
        fails_on_any_job(trial, rule)) {
        rule->resting_until = trial->inquiry->now + REST_SECONDS;
        trial_find(trial, (struct finding){.outcome = OUTCOME_SET_ASIDE,
                                           .text = docket->failure,
                                           .degree = UNSET});
    }
    if (rule->on_error == ON_ERROR_REJECT && rule->mode == MODE_ENFORCE)
        trial_find(
            trial,
            (struct finding){
                .outcome = OUTCOME_REFUSED,
                .text = translated(
                    trial,
                    TRANSLATABLE("This rule failed to judge the job. That is not your fault.")),
                .fix = translated(trial, TRANSLATABLE("tell an administrator")),
                .degree = UNSET,
            });
}

static void close_dockets(struct trial *trial, struct rulebook *rulebook,
                          const struct docket *dockets)
{
    for (size_t i = 0; i < rulebook->rule_count; i++) {
        struct rule *rule = &rulebook->rules[i];

        if (!dockets[i].values)
            continue;
        if (dockets[i].failure || dockets[i].resting)
            report_failure(trial, rule, &dockets[i]);
        else
            rule->failures = 0;
    }
}

static void refuse_for_size(struct trial *trial, const struct problem *problem)
{
    struct finding *finding = arena_array(trial->arena, 1, sizeof(*finding));
    const char *text = arena_printf(
        trial->arena, "%s %s.",
        translated(trial, TRANSLATABLE("This request is too large to be judged:")), problem->text);

    if (!finding || !text)
        return;
    *finding = (struct finding){
        .rule = "conduct",
        .outcome = OUTCOME_REFUSED,
        .text = text,
        .fix = translated(trial, TRANSLATABLE("shorten it, and keep bulky data in files")),
        .degree = UNSET,
    };
    trial->verdict->findings = finding;
}

static void try_job(struct rulebook *rulebook, const struct inquiry *inquiry,
                    struct verdict *verdict)
{
    struct problem problem;
    struct trial trial; /* not zeroed: most of it is the placement, which is large */

    *verdict = (struct verdict){0};
    trial.rulebook = rulebook;
    trial.inquiry = inquiry;
    trial.verdict = verdict;
    trial.job = &verdict->job;
    trial.arena = &verdict->arena;

    if (request_check_size(inquiry->job, &problem) < 0) {
        trial_reset(&trial);
        refuse_for_size(&trial, &problem);
        return;
    }
    struct docket *dockets = open_dockets(&trial);
    if (!dockets)
        return;
    while (!run_rules(&trial, dockets))
        continue;
    close_dockets(&trial, rulebook, dockets);
    verdict->gpus = trial_gpus(&trial);
}

static void weigh_against_before(struct rulebook *rulebook, const struct inquiry *inquiry,
                                 struct verdict *verdict)
{
    struct inquiry earlier = *inquiry;
    struct verdict before;

    earlier.job = inquiry->before;
    try_job(rulebook, &earlier, &before);
    if (before.arena.failed)
        verdict->arena.failed = true;
    else
        tolerance_apply(verdict, &before, inquiry, rulebook->config);
    verdict_free(&before);
}

int judge(struct rulebook *rulebook, const struct inquiry *inquiry, struct verdict *verdict)
{
    try_job(rulebook, inquiry, verdict);
    if (inquiry->before && !verdict->arena.failed && (verdict->findings || inquiry->predates_rules))
        weigh_against_before(rulebook, inquiry, verdict);

    verdict->accepted = true;
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        if (finding->outcome == OUTCOME_REFUSED && verdict->accepted) {
            verdict->accepted = false;
            verdict->code = finding->code;
        }
    }
    return verdict->arena.failed ? -1 : 0;
}

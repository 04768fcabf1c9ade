#include "job_submit/engine/evaluate.h"

#include <string.h>

#include "job_submit/engine/edit_compare.h"
#include "job_submit/engine/eval_state.h"
#include "job_submit/engine/message.h"
#include "job_submit/engine/size_limits.h"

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

/* The rest ends too if the clock is set back. */
static bool is_resting(const struct rule *rule, time_t now)
{
    return now < rule->resting_until && now >= rule->resting_until - REST_SECONDS;
}

/*
 * The controller's other work leaves our memory cold, and waiting for it piece by piece is most of
 * the hook's time. In these two loops the waits overlap.
 */
static void prefetch_rules(const struct rulebook *rulebook)
{
    const struct rule *end = rulebook->rules + rulebook->rule_count;

    for (const struct rule *rule = rulebook->rules; rule < end; rule++)
        for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
            __builtin_prefetch(rule->policy->precedents[hook]);
    for (const struct rule *rule = rulebook->rules; rule < end; rule++)
        for (enum hook hook = 0; hook < HOOK_COUNT; hook++)
            precedents_prefetch(rule->policy->precedents[hook]);
}

static struct docket *open_dockets(struct trial *trial)
{
    const struct rulebook *rulebook = trial->rulebook;
    const struct inquiry *inquiry = trial->inquiry;
    struct docket *dockets = arena_array(trial->arena, rulebook->rule_count, sizeof(*dockets));

    for (size_t i = 0; dockets && i < rulebook->rule_count; i++) {
        const struct rule *rule = &rulebook->rules[i];

        dockets[i].values = rule->mode == MODE_OFF ? NULL : rule->values;
        dockets[i].resting = is_resting(rule, inquiry->now);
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
    memset(trial->said, 0, sizeof(trial->said));
    trial->wrote = false;
    trial->minds_excuse = docket->minds_excuse;

    const enum sandbox_result result = policy_call(rule->policy, trial, &problem);
    docket->wrote |= trial->wrote;
    docket->minds_excuse = trial->minds_excuse;
    if (result == SANDBOX_STARVED) /* on_error = skip must not let the job in for that */
        trial->arena->failed = true;
    if (result != SANDBOX_OK)
        docket->failure = slice_of(trial_printable(trial, slice_of(problem.text), KIB)).start;
    return result == SANDBOX_OK;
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
    struct docket docket = {.values = rule->values};
    struct verdict verdict;
    struct trial trial;

    if (policy_renew(rule->policy) < 0) /* earlier jobs may have left their mark on its globals */
        return false;
    trial_init(&trial, failed->rulebook, &inquiry, &verdict);
    const bool fails = !rehearse(&trial, rule, &docket) && !verdict.arena.failed;
    verdict_free(&verdict);
    return fails;
}

static const char *translated(const struct trial *trial, const char *english)
{
    return catalog_translate(trial->rulebook->catalog, english);
}

static void report_failure(struct trial *trial, const struct rule *rule,
                           const struct docket *docket)
{
    trial->rule = rule;
    trial->values = docket->values;
    trial_find(trial, (struct finding){
                          .outcome = OUTCOME_FAILED,
                          .text = docket->resting ? "it is set aside" : docket->failure,
                          .degree = UNSET,
                      });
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

static void count_failure(struct trial *trial, struct rule *rule, const struct docket *docket)
{
    if (++rule->failures < FAILURES_BEFORE_PROBE)
        return;
    if (!fails_on_any_job(trial, rule)) {
        rule->failures = 0;
        return;
    }
    rule->resting_until = trial->inquiry->now + REST_SECONDS;
    trial_find(trial, (struct finding){
                          .outcome = OUTCOME_SET_ASIDE, .text = docket->failure, .degree = UNSET});
}

static void close_dockets(struct trial *trial, struct rulebook *rulebook,
                          const struct docket *dockets)
{
    for (size_t i = 0; i < rulebook->rule_count; i++) {
        const struct docket *docket = &dockets[i];
        struct rule *rule = &rulebook->rules[i];

        if (!docket->values)
            continue;
        if (docket->failure || docket->resting)
            report_failure(trial, rule, docket);
        if (docket->failure)
            count_failure(trial, rule, docket);
        else if (!docket->resting)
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

/* NULL if memory ran out. */
static const struct docket *try_job(struct trial *trial)
{
    struct docket *dockets = open_dockets(trial);

    /* Reading the user's node lists is no rule's work, so it comes out of no rule's budget. */
    trial_placement(trial);
    while (!trial->arena->failed && !run_rules(trial, dockets))
        trial_reset(trial);
    trial->verdict->gpus = trial_gpus(trial);
    return trial->arena->failed ? NULL : dockets;
}

static void weigh_against_before(const struct rulebook *rulebook, const struct inquiry *inquiry,
                                 struct verdict *verdict)
{
    struct inquiry earlier = *inquiry;
    struct verdict before;
    struct trial trial;

    earlier.job = inquiry->before;
    trial_init(&trial, rulebook, &earlier, &before);
    if (try_job(&trial))
        tolerance_apply(verdict, &before, inquiry, rulebook->config);
    else
        verdict->arena.failed = true;
    verdict_free(&before);
}

static void hear(struct trial *trial, struct rulebook *rulebook)
{
    const struct inquiry *inquiry = trial->inquiry;
    const struct docket *dockets = try_job(trial);

    if (!dockets)
        return;
    if (inquiry->before && (trial->verdict->findings || inquiry->predates_rules))
        weigh_against_before(rulebook, inquiry, trial->verdict);
    /* Only now, so that no refusal for a rule's failure is tolerated: it may hide a worse job. */
    close_dockets(trial, rulebook, dockets);
}

int judge(struct rulebook *rulebook, const struct inquiry *inquiry, struct verdict *verdict)
{
    struct problem problem;
    struct trial trial;

    prefetch_rules(rulebook);
    trial_init(&trial, rulebook, inquiry, verdict);
    if (bulk_check(inquiry, &problem) < 0)
        refuse_for_size(&trial, &problem);
    else
        hear(&trial, rulebook);

    verdict->accepted = !verdict->arena.failed;
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        if (finding->outcome == OUTCOME_REFUSED && verdict->accepted) {
            verdict->accepted = false;
            verdict->code = finding->code;
        }
    }
    return verdict->arena.failed ? -1 : 0;
}

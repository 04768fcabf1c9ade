#include "job_submit/engine/evaluate.h"

#include <string.h>

#include "job_submit/engine/call_cache.h"
#include "job_submit/engine/edit_compare.h"
#include "job_submit/engine/eval_state.h"
#include "job_submit/engine/message.h"
#include "job_submit/engine/policy_run.h"
#include "job_submit/engine/size_limits.h"

#define FAILURES_BEFORE_PROBE 3
#define REST_SECONDS 60

/* How one rule stands with this job. */
struct rule_state {
    const struct policy_value *values; /* NULL if the rule does not apply */
    const char *failure;               /* why it could not judge the job */
    bool resting;                      /* it was not even tried */
    bool wrote, asked_for_excuse;
    bool missed_rewrite; /* the job was outside its partitions when its turn came */
    bool must_rewrite;   /* and a later rewrite moved it into them */
};

static void apply_term(struct eval_state *eval, const struct grant_term *term,
                       struct rule_state *rule_state)
{
    const size_t count = term->rule->policy->setting_count;

    if (term->setting < 0 || !rule_state->values) {
        rule_state->values = NULL;
        return;
    }
    struct policy_value *values = arena_array(eval->arena, count, sizeof(*values));
    if (!values)
        return;
    memcpy(values, rule_state->values, count * sizeof(*values));
    values[term->setting] = term->value;
    rule_state->values = values;
}

/*
 * The controller's other work leaves our memory cold, and waiting for it piece by piece is most of
 * the hook's time. In these two loops the waits overlap.
 */
static void prefetch_rules(const struct rulebook *rulebook)
{
    const struct rule *end = rulebook->rules + rulebook->rule_count;

    for (const struct rule *rule = rulebook->rules; rule < end; rule++)
        for (enum hook hook = HOOK_REWRITE; hook <= HOOK_CHECK; hook++)
            __builtin_prefetch(rule->policy->caches[hook]);
    for (const struct rule *rule = rulebook->rules; rule < end; rule++)
        for (enum hook hook = HOOK_REWRITE; hook <= HOOK_CHECK; hook++)
            call_cache_prefetch(rule->policy->caches[hook]);
}

static struct rule_state *start_rule_states(struct eval_state *eval,
                                            const struct rulebook *rulebook)
{
    const struct eval_input *input = eval->input;
    struct rule_state *rule_states =
        arena_array(eval->arena, rulebook->rule_count, sizeof(*rule_states));

    for (size_t i = 0; rule_states && i < rulebook->rule_count; i++) {
        const struct rule *rule = &rulebook->rules[i];

        rule_states[i].values = rule->mode == MODE_OFF ? NULL : rule->values;
        /* The rest ends too if the clock is set back. */
        rule_states[i].resting =
            input->now < rule->resting_until && input->now >= rule->resting_until - REST_SECONDS;
    }
    for (size_t i = 0; rule_states && i < rulebook->grant_count; i++) {
        const struct grant *grant = &rulebook->grants[i];

        if (!grant_applies(grant, input->job, input->now, input->cluster->accounts_enforced))
            continue;
        for (const struct grant_term *term = grant->terms; term < grant->terms + grant->term_count;
             term++)
            apply_term(eval, term, &rule_states[term->rule - rulebook->rules]);
    }
    return rule_states;
}

static bool call(struct eval_state *eval, const struct rule *rule, struct rule_state *rule_state,
                 enum hook hook)
{
    struct problem problem;

    if (!rule->policy->has_hook[hook])
        return true;
    eval->rule = rule;
    eval->values = rule_state->values;
    eval->hook = hook;
    eval->is_new_to_rule =
        eval->input->before && !rule_covers(rule, eval->input->before->partitions);
    eval->arena_limit = eval->arena->size + (size_t)eval->config->memory_budget;
    memset(eval->said, 0, sizeof(eval->said));
    eval->wrote = false;
    eval->asked_for_excuse = rule_state->asked_for_excuse;

    const enum sandbox_result result = policy_call(rule->policy, eval, &problem);
    rule_state->wrote |= eval->wrote;
    rule_state->asked_for_excuse = eval->asked_for_excuse;
    if (result == SANDBOX_STARVED) /* on_error = skip must not let the job in for that */
        eval->arena->failed = true;
    if (result != SANDBOX_OK)
        rule_state->failure =
            slice_of(eval_state_printable(eval, slice_of(problem.text), KIB)).start;
    return result == SANDBOX_OK;
}

/* A rule that only warns or audits still checks the job as its own rewrite would have left it. */
static bool run_and_undo(struct eval_state *eval, const struct rule *rule,
                         struct rule_state *rule_state)
{
    const struct request job = *eval->job;
    const bool done =
        call(eval, rule, rule_state, HOOK_REWRITE) && call(eval, rule, rule_state, HOOK_CHECK);

    if (rule_state->wrote)
        eval_state_restore(eval, &job);
    return done;
}

/* A rule that has changed the job also checks it, wherever a rewrite has sent it since. */
static bool is_in_scope(const struct eval_state *eval, const struct rule *rule,
                        const struct rule_state *rule_state)
{
    return rule_state->wrote || rule_state->must_rewrite ||
           rule_covers(rule, eval->job->partitions);
}

/* After a failure, which may undo the rewrite that moved the job. */
static void forget_scopes(struct rule_state *rule_states, size_t count)
{
    for (struct rule_state *each = rule_states; each < rule_states + count; each++)
        each->wrote = each->missed_rewrite = each->must_rewrite = false;
}

/*
 * Stops at a rule that fails, since what it has done by then must be undone, and at one whose
 * rewrite the job has missed by coming late into its partitions.
 */
static bool run_rules(struct eval_state *eval, const struct rulebook *rulebook,
                      struct rule_state *rule_states)
{
    for (enum hook hook = HOOK_REWRITE; hook <= HOOK_CHECK; hook++) {
        for (size_t i = 0; i < rulebook->rule_count; i++) {
            const struct rule *rule = &rulebook->rules[i];
            struct rule_state *rule_state = &rule_states[i];

            if (!rule_state->values || rule_state->failure || rule_state->resting)
                continue;
            if (!is_in_scope(eval, rule, rule_state)) {
                rule_state->missed_rewrite = rule->policy->has_hook[HOOK_REWRITE];
                continue;
            }
            if (hook == HOOK_CHECK && rule_state->missed_rewrite && !rule_state->must_rewrite) {
                rule_state->must_rewrite = true;
                return false;
            }
            if (rule->own_mode == MODE_ENFORCE
                    ? !call(eval, rule, rule_state, hook)
                    : hook == HOOK_CHECK && !run_and_undo(eval, rule, rule_state)) {
                forget_scopes(rule_states, rulebook->rule_count);
                return false;
            }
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

static bool fails_on_any_job(const struct eval_state *failed, const struct rule *rule)
{
    const struct request job = plain_job(failed->input->cluster);
    const struct eval_input input = {.stage = STAGE_SUBMIT,
                                     .job = &job,
                                     .cluster = failed->input->cluster,
                                     .now = failed->input->now};
    struct rule_state rule_state = {.values = rule->values};
    struct verdict verdict;
    struct eval_state eval;

    if (policy_renew(rule->policy) < 0) /* earlier jobs may have left their mark on its globals */
        return false;
    eval_state_init(&eval, failed->config, failed->catalog, &input, &verdict);
    const bool fails = !run_and_undo(&eval, rule, &rule_state) && !verdict.arena.failed;
    verdict_free(&verdict);
    return fails;
}

static void report_failure(struct eval_state *eval, const struct rule *rule,
                           const struct rule_state *rule_state)
{
    const char *failure = rule_state->resting ? "it is set aside" : rule_state->failure;
    const char *text = TRANSLATABLE("This rule failed to judge the job. That is not your fault.");
    const char *fix = TRANSLATABLE("tell an administrator");

    eval->rule = rule;
    eval->values = rule_state->values;
    eval_state_find(eval,
                    (struct finding){.outcome = OUTCOME_FAILED, .text = failure, .degree = UNSET});
    if (rule->on_error == ON_ERROR_REJECT && rule->own_mode == MODE_ENFORCE)
        eval_state_find(eval, (struct finding){.outcome = OUTCOME_REFUSED,
                                               .text = catalog_translate(eval->catalog, text),
                                               .fix = catalog_translate(eval->catalog, fix),
                                               .degree = UNSET});
}

static void handle_failures(struct eval_state *eval, struct rulebook *rulebook,
                            const struct rule_state *rule_states)
{
    for (size_t i = 0; i < rulebook->rule_count; i++) {
        const struct rule_state *rule_state = &rule_states[i];
        struct rule *rule = &rulebook->rules[i];

        if (!rule_state->values || (!rule_state->failure && !is_in_scope(eval, rule, rule_state)))
            continue;
        if (rule_state->failure || rule_state->resting)
            report_failure(eval, rule, rule_state);
        if (rule_state->resting ||
            (rule_state->failure && ++rule->failures < FAILURES_BEFORE_PROBE))
            continue;
        if (rule_state->failure && fails_on_any_job(eval, rule)) {
            rule->resting_until = eval->input->now + REST_SECONDS;
            eval_state_find(eval, (struct finding){.outcome = OUTCOME_SET_ASIDE,
                                                   .text = rule_state->failure,
                                                   .degree = UNSET});
        } else {
            rule->failures = 0;
        }
    }
}

static void refuse_for_size(struct eval_state *eval, const struct problem *problem)
{
    struct finding *finding = arena_array(eval->arena, 1, sizeof(*finding));
    const char *text = arena_printf(
        eval->arena, "%s %s.",
        catalog_translate(eval->catalog, TRANSLATABLE("This request is too large to be judged:")),
        problem->text);

    if (!finding || !text)
        return;
    *finding = (struct finding){
        .rule = "conduct",
        .outcome = OUTCOME_REFUSED,
        .text = text,
        .fix = catalog_translate(eval->catalog,
                                 TRANSLATABLE("shorten it, and keep bulky data in files")),
        .degree = UNSET,
    };
    eval->verdict->findings = finding;
}

/* NULL if memory ran out. */
static const struct rule_state *apply_rules(struct eval_state *eval,
                                            const struct rulebook *rulebook)
{
    struct rule_state *rule_states = start_rule_states(eval, rulebook);

    /* Reading the user's node lists is no rule's work, so it comes out of no rule's budget. */
    eval_state_placement(eval);
    while (!eval->arena->failed && !run_rules(eval, rulebook, rule_states))
        eval_state_reset(eval);
    eval->verdict->gpus = eval_state_gpus(eval);
    return eval->arena->failed ? NULL : rule_states;
}

static void compare_with_before(const struct rulebook *rulebook, const struct eval_input *input,
                                struct verdict *verdict)
{
    struct eval_input earlier = *input;
    struct verdict before;
    struct eval_state eval;

    earlier.job = input->before;
    earlier.submitted = NULL;
    eval_state_init(&eval, rulebook->config, rulebook->catalog, &earlier, &before);
    if (apply_rules(&eval, rulebook))
        edit_compare(verdict, &before, input, rulebook->config);
    else
        verdict->arena.failed = true;
    verdict_free(&before);
}

/* A rule that fails has said nothing, whatever its on_error: no job is cancelled for our fault. */
static void watch(struct eval_state *eval, const struct rulebook *rulebook)
{
    struct rule_state *rule_states = start_rule_states(eval, rulebook);
    struct finding **end = &eval->verdict->findings;

    eval_state_placement(eval);
    for (size_t i = 0; !eval->arena->failed && i < rulebook->rule_count; i++) {
        const struct rule *rule = &rulebook->rules[i];

        if (rule_states[i].values && rule_covers(rule, eval->job->partitions) &&
            !call(eval, rule, &rule_states[i], HOOK_WATCH)) {
            *end = NULL;
            eval_state_find(eval, (struct finding){.outcome = OUTCOME_FAILED,
                                                   .text = rule_states[i].failure,
                                                   .degree = UNSET});
        }
        while (*end)
            end = &(*end)->next;
    }
}

/*
 * Under a mild [conduct] mode the rules first run together as if it were enforce, since one's
 * rewrite may be what keeps another from refusing. This takes back all that a user would meet.
 */
static void soften(struct eval_state *eval)
{
    const bool warns = eval->config->mode == MODE_WARN;
    struct verdict *verdict = eval->verdict;

    for (struct finding **link = &verdict->findings; *link;) {
        struct finding *finding = *link;

        finding->was_refusal |= finding->outcome == OUTCOME_REFUSED;
        if (finding->outcome == OUTCOME_REFUSED || finding->outcome == OUTCOME_WARNED)
            finding->outcome = warns ? OUTCOME_WARNED : OUTCOME_AUDITED;
        if (finding->outcome == OUTCOME_TOLD || finding->outcome == OUTCOME_WAIVED)
            *link = finding->next;
        else
            link = &finding->next;
    }
    for (struct change *change = verdict->changes; change; change = change->next)
        change->applied = false;
    verdict->exception = NULL;
    if (verdict->changes) {
        eval_state_restore(eval, eval->input->job);
        verdict->gpus = eval_state_gpus(eval);
    }
}

int evaluate(struct rulebook *rulebook, const struct eval_input *input, struct verdict *verdict)
{
    const struct rule_state *rule_states;
    struct problem problem;
    struct eval_state eval;

    prefetch_rules(rulebook);
    eval_state_init(&eval, rulebook->config, rulebook->catalog, input, verdict);
    if (input->event == EVENT_WATCH) {
        watch(&eval, rulebook);
    } else if (size_limits_check(input, &problem) < 0) {
        refuse_for_size(&eval, &problem);
    } else if ((rule_states = apply_rules(&eval, rulebook))) {
        if (input->before && (verdict->findings || input->predates_rules))
            compare_with_before(rulebook, input, verdict);
        /* Only now, so that no refusal for a failure is tolerated: it may hide a worse job. */
        handle_failures(&eval, rulebook, rule_states);
    }

    if (rulebook->config->mode != MODE_ENFORCE)
        soften(&eval);
    verdict->accepted = !verdict->arena.failed;
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next) {
        if (finding->outcome == OUTCOME_REFUSED && verdict->accepted) {
            verdict->accepted = false;
            verdict->code = finding->code;
        }
    }
    return verdict->arena.failed ? -1 : 0;
}

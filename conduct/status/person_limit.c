#include "conduct/status/person_limit.h"

#include <pwd.h>

#include "job_submit/engine/admin_comment.h"
#include "job_submit/model/gpu_request.h"
#include "job_submit/model/name_lookup.h"

bool job_has_role(const struct queued_job *job, const char *role)
{
    return slice_is(admin_comment_value(job->admin_comment, "role"), role);
}

static struct policy_value setting_of(const struct rule *rule, const char *name)
{
    const struct policy_setting *option = policy_find_setting(rule->policy, slice_of(name));

    return option ? rule->values[option - rule->policy->settings]
                  : (struct policy_value){UNSET, NULL};
}

/* As the rule would have it for the person's first job, or for one that names no account. */
static int64_t limit_by_rule(const struct status_person *person, const struct job_queue *queue,
                             const struct rulebook *rulebook, const struct rule *rule,
                             struct arena *arena)
{
    const struct policy_setting *max = policy_find_setting(rule->policy, slice_of("max"));
    const struct queued_job *first = person->job_count > 0 ? person->jobs[0].queued : NULL;
    struct request job = {.user = person->user, .account = first ? first->account : NULL};
    int64_t limit = setting_of(rule, "max").number;

    for (const struct grant *grant = rulebook->grants;
         max && grant < rulebook->grants + rulebook->grant_count; grant++) {
        if (grant->groups && !job.groups) {
            const struct passwd *entry = getpwuid((uid_t)person->uid);
            const struct names names =
                entry ? name_lookup(person->uid, entry->pw_gid, arena) : (struct names){0};

            job.group = names.group;
            job.groups = names.groups;
        }
        if (!grant_applies(grant, &job, queue->now, queue->cluster->accounts_enforced))
            continue;
        for (const struct grant_term *term = grant->terms; term < grant->terms + grant->term_count;
             term++) {
            if (term->rule == rule && term->setting < 0)
                return UNSET;
            if (term->rule == rule && term->setting == max - rule->policy->settings)
                limit = term->value.number;
        }
    }
    return limit;
}

/* A heterogeneous job pays in its first component, and its components stand together. */
static int64_t gpus_to_pay_for(const struct status_job *job, const struct status_job *end)
{
    const int64_t het_id = job->queued->het_id;
    int64_t gpus = job->gpus;

    if (het_id && job->queued->het_offset > 0)
        return 0;
    while (het_id && ++job < end && job->queued->het_id == het_id)
        gpus += job->gpus;
    return gpus;
}

/* Gives the limit that is noted on the job, or UNSET. */
static int64_t price_job(struct status_job *job, struct status_person *person)
{
    const struct queued_job *queued = job->queued;
    const int64_t quota = admin_comment_number(queued->admin_comment, "gpu_quota");
    const int64_t ceiling = admin_comment_number(queued->admin_comment, "gpu_ceiling");
    const int64_t gpus = gpus_to_pay_for(job, person->jobs + person->job_count);
    const bool is_exempt = admin_comment_value(queued->admin_comment, "uncounted").start != NULL;

    /* The licences of a waiting job may be a whole seat, which keeps it in its place. */
    if (queued->state == QUEUED_WAITING || seat_in(queued->licenses, &job->price) == 0)
        job->price = is_exempt ? (struct charge){0, 0} : seat_charge_under(quota, ceiling, gpus);
    job->is_counted = !charge_is_none(job->price) || (!is_exempt && ceiling != UNSET);
    if (quota == UNSET && job->is_counted)
        person->exception_limit = greater(person->exception_limit, ceiling);
    return quota == 1 && job_has_role(queued, "benchmark") ? UNSET : quota;
}

void person_limit_count(struct status_person *person, const struct job_queue *queue,
                        const struct rulebook *rulebook, struct arena *arena)
{
    const struct rule *rule = rulebook ? rulebook_rule(rulebook, "gpu-limit") : NULL;
    struct status_job *const end = person->jobs + person->job_count;

    if (rule && rule->mode != MODE_ENFORCE)
        rule = NULL;

    bool is_by_qos = rule && slice_is(slice_of(setting_of(rule, "counted_by").text), "qos");
    person->limit = person->exception_limit = UNSET;
    for (struct status_job *job = person->jobs; job < end; job++) {
        const int64_t noted = job->gpus > 0 || job->queued->het_id ? price_job(job, person) : UNSET;

        person->limit = person->limit == UNSET ? noted : person->limit;
        is_by_qos |= job->queued->reason == REASON_QOS_GPUS;
    }
    if (person->limit == UNSET && rule)
        person->limit = limit_by_rule(person, queue, rulebook, rule, arena);

    for (struct status_job *job = person->jobs; job < end; job++) {
        job->is_counted |= is_by_qos && job->gpus > 0 && !job_has_role(job->queued, "idle");
        if (job->queued->state == QUEUED_WAITING) {
            person->waiting += job->queued->het_offset == 0 ? job->task_count : 0;
        } else {
            person->gpus += job->gpus;
            person->counted += job->is_counted ? job->gpus : 0;
        }
    }
}

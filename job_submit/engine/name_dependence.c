#include "job_submit/engine/name_dependence.h"

#define GRANTS_TRIED_MOST 8

static bool have_same_findings(const struct finding *a, const struct finding *b)
{
    while (a && b && a->outcome == b->outcome &&
           slice_equals(slice_of(a->text), slice_of(b->text))) {
        a = a->next;
        b = b->next;
    }
    return !a && !b;
}

static struct request with_names(struct request job, const struct request *owner)
{
    job.user = owner->user;
    job.groups = owner->groups;
    return job;
}

static bool is_judged_alike(struct rulebook *rulebook, struct eval_input input,
                            const struct request *grantee, const struct verdict *verdict)
{
    struct request before;
    struct verdict granted;

    if (input.before) {
        before = with_names(*input.before, grantee);
        input.before = &before;
    }
    input.job = grantee;
    const bool is_judged = evaluate(rulebook, &input, &granted) == 0;
    const struct request rewritten = with_names(granted.job, &verdict->job);
    const bool is_alike = is_judged && !granted.has_read_names &&
                          have_same_findings(granted.findings, verdict->findings) &&
                          request_equal(&rewritten, &verdict->job);

    verdict_free(&granted);
    return is_alike;
}

bool verdict_depends_on_names(struct rulebook *rulebook, const struct eval_input *input,
                              const struct verdict *verdict)
{
    struct arena arena = {0};
    bool depends = verdict->has_read_names;
    size_t tried = 0;

    for (size_t i = 0; i < rulebook->grant_count && !depends; i++) {
        const struct grant *grant = &rulebook->grants[i];
        struct request grantee = *input->job;
        struct slice users = slice_of(grant->users);
        struct slice first;

        if (slice_next(&users, ",", &first))
            grantee.user = arena_slice(&arena, first);
        if (grant->groups)
            grantee.groups = grant->groups;
        depends = arena.failed ||
                  ((grant->users || grant->groups) &&
                   grant_applies(grant, &grantee, input->now, input->cluster->accounts_enforced) &&
                   (++tried > GRANTS_TRIED_MOST ||
                    !is_judged_alike(rulebook, *input, &grantee, verdict)));
    }
    arena_free(&arena);
    return depends;
}

#include "job_submit/engine/policy.h"

#include <errno.h>

#include "common/file.h"

#define FILE_MOST_BYTES MIB

const struct policy_setting *policy_find_setting(const struct policy *policy, struct slice name)
{
    for (size_t i = 0; i < policy->setting_count; i++)
        if (slice_is(name, policy->settings[i].name))
            return &policy->settings[i];
    return NULL;
}

const struct source *policy_file(struct policy *policy, const char *name, const char *path,
                                 struct problem *problem)
{
    const struct source *file = sources_find(&policy->sources, name);
    struct text content = {0};

    if (file)
        return file;
    if (!policy->reads_folder)
        problem_set(problem, "%s was not there when the policy first loaded", path);
    else if (file_read(path, FILE_MOST_BYTES, &content, problem) < 0)
        policy->sources.arena.failed |= errno == ENOMEM;
    else
        sources_add(&policy->sources, name, (struct slice){text_string(&content), content.length});
    text_free(&content);
    policy->arena.failed |= policy->sources.arena.failed;
    return sources_find(&policy->sources, name);
}

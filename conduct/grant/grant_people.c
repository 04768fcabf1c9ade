#include "conduct/grant/grant_people.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>

/* A job has its owner's own name, which a name service may spell otherwise than it was asked. */
static const char *name_of(bool is_group, const char *name)
{
    const struct group *group = is_group ? getgrnam(name) : NULL;
    const struct passwd *user = is_group ? NULL : getpwnam(name);

    return group ? group->gr_name : user ? user->pw_name : NULL;
}

void grant_people_check(const struct grant *grant, struct problem_list *problems)
{
    for (int is_group = 0; is_group <= 1; is_group++) {
        struct slice rest = slice_of(is_group ? grant->groups : grant->users);
        char name[256];

        for (struct slice item; slice_next(&rest, ",", &item);) {
            snprintf(name, sizeof(name), "%.*s", (int)item.length, item.start);
            const char *known = name_of(is_group, name);

            if (!known || !slice_is(item, known))
                problem_list_add(problems, "there is no %s %s%s%s", is_group ? "group" : "user",
                                 text_excerpt(name).text, known ? ", but there is " : "",
                                 known ? known : "");
        }
    }
}

#include "conduct/grant/grant_print.h"

#include <stdio.h>

#include "common/cli/json_output.h"
#include "common/cli/terminal.h"

/* "gpu-limit.max = 4; exempt from notebook-time" */
static void add_terms(const struct grant *grant, struct text *text)
{
    for (const struct grant_term *term = grant->terms; term < grant->terms + grant->term_count;
         term++) {
        const struct policy *policy = term->rule->policy;

        text_add(text, term > grant->terms ? "; " : "");
        if (term->setting < 0) {
            text_printf(text, "exempt from %s", policy->id);
        } else {
            text_printf(text, "%s.%s = ", policy->id, policy->settings[term->setting].name);
            policy_setting_describe(&policy->settings[term->setting], term->value, text);
        }
    }
}

void grant_print(const struct grant *grant, time_t now)
{
    const char *const nouns[] = {"user", "group", "account"};
    const char *const lists[] = {grant->users, grant->groups, grant->accounts};
    const char *joint = "for";
    struct text terms = {0};

    terminal_print(STYLE_BOLD, "%s", *grant->name ? grant->name : "(no name)");
    putchar(':');
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i]) {
            printf(" %s %s %s", joint, nouns[i], lists[i]);
            joint = "in";
        }
    }
    printf(now < grant->lapses ? ", until the end of %s\n" : ", lapsed after %s\n", grant->until);
    add_terms(grant, &terms);
    printf("  %s\n", text_string(&terms));
    text_free(&terms);
}

static void put_grant(json_object *item, const struct grant *grant, time_t now)
{
    struct text terms = {0};

    add_terms(grant, &terms);
    json_put_text(item, "name", grant->name);
    json_put_text(item, "user", grant->users);
    json_put_text(item, "group", grant->groups);
    json_put_text(item, "account", grant->accounts);
    json_put_text(item, "until", grant->until);
    json_put(item, "lapsed", json_object_new_boolean(now >= grant->lapses));
    json_put_text(item, "terms", text_string(&terms));
    text_free(&terms);
}

void grant_print_all(const struct rulebook *rulebook, time_t now, bool as_json)
{
    json_object *root = as_json ? json_output_create() : NULL;
    json_object *list = as_json ? json_put(root, "grants", json_object_new_array()) : NULL;

    for (size_t i = 0; i < rulebook->grant_count; i++) {
        if (as_json)
            put_grant(json_put(list, NULL, json_object_new_object()), &rulebook->grants[i], now);
        else
            grant_print(&rulebook->grants[i], now);
    }
    if (as_json)
        json_output_print(root);
    else if (rulebook->grant_count == 0)
        puts("There are no grants.");
}

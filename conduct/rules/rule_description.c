#include "conduct/rules/rule_description.h"

#include "job_submit/engine/message.h"

static const char *sentence_of(const struct rulebook *rulebook, const struct rule *rule,
                               const char *english, struct arena *arena)
{
    struct text text = {0};

    if (!english)
        return NULL;
    message_about_rule(rule->policy, rule->values, rulebook->catalog, english, &text);
    return arena_adopt(arena, &text);
}

/* NULL if the grant does nothing to the rule. */
static const char *terms_of(const struct grant *grant, const struct rule *rule, struct arena *arena)
{
    struct text text = {0};

    for (const struct grant_term *term = grant->terms; term < grant->terms + grant->term_count;
         term++) {
        if (term->rule != rule)
            continue;
        text_add(&text, text.length > 0 ? ", " : "");
        if (term->option < 0) {
            text_add(&text, "exempt");
        } else {
            text_printf(&text, "%s = ", rule->policy->option_specs[term->option].name);
            option_describe(&rule->policy->option_specs[term->option], term->value, &text);
        }
    }
    return text.length > 0 || text.failed ? arena_adopt(arena, &text) : NULL;
}

static const char *grant_sentence(const struct grant *grant, const char *terms, struct arena *arena)
{
    const char *const nouns[] = {"user", "group", "account"};
    const char *const lists[] = {grant->users, grant->groups, grant->accounts};
    const char *joint = "for";
    struct text text = {0};

    text_add(&text, terms);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i]) {
            text_printf(&text, " %s %s %s", joint, nouns[i], lists[i]);
            joint = "in";
        }
    }
    text_printf(&text, ", until %s", grant->until);
    if (*grant->name)
        text_printf(&text, " (%s)", grant->name);
    return arena_adopt(arena, &text);
}

int rule_description_fill(struct rule_description *description, const struct rulebook *rulebook,
                          const struct rule *rule, time_t now, struct arena *arena)
{
    const struct policy *policy = rule->policy;

    *description = (struct rule_description){
        .rule = rule,
        .summary = sentence_of(rulebook, rule, policy->summary, arena),
        .why = sentence_of(rulebook, rule, policy->why, arena),
        .values = arena_array(arena, policy->option_count, sizeof(char *)),
        .grants = arena_array(arena, rulebook->grant_count, sizeof(struct grant_entry)),
    };
    for (size_t i = 0; i < policy->option_count && !arena->failed; i++) {
        struct text label = {0};

        option_describe(&policy->option_specs[i], rule->values[i], &label);
        text_add(&label, label.length == 0 ? "none" : "");
        description->values[i] = arena_adopt(arena, &label);
    }
    for (size_t i = 0; i < rulebook->grant_count && !arena->failed; i++) {
        const struct grant *grant = &rulebook->grants[i];
        const char *terms = now < grant->lapses ? terms_of(grant, rule, arena) : NULL;

        if (terms)
            description->grants[description->grant_count++] =
                (struct grant_entry){grant, terms, grant_sentence(grant, terms, arena)};
    }
    return arena->failed ? -1 : 0;
}

const char *rule_setting(const struct rulebook *rulebook, const char *id, const char *name)
{
    const struct rule *rule = rulebook_rule(rulebook, id);
    const struct option *option =
        rule && rule->mode != MODE_OFF ? policy_option(rule->policy, slice_of(name)) : NULL;

    return option ? rule->values[option - rule->policy->option_specs].text : NULL;
}

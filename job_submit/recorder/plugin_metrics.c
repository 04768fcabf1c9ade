#include "job_submit/recorder/plugin_metrics.h"

#include <string.h>

const char *const fault_names[] = {[FAULT_RULEBOOK] = "rulebook", [FAULT_UNCOUNTED] = "uncounted"};

struct rule_metrics {
    const char *rule;
    int64_t outcomes[OUTCOME_COUNT];
    struct rule_metrics *next;
};

struct hook_counts hook_counts_blank(void)
{
    static const double bounds[] = {10e-6,  20e-6, 30e-6, 50e-6, 100e-6, 200e-6,
                                    500e-6, 1e-3,  5e-3,  20e-3, 100e-3, 1};

    return (struct hook_counts){.seconds = {.bounds = bounds, .bound_count = COUNT_OF(bounds)}};
}

static struct rule_metrics *rule_named(struct plugin_metrics *metrics, const char *rule)
{
    struct rule_metrics **link = &metrics->rules;

    while (*link && strcmp((*link)->rule, rule) != 0)
        link = &(*link)->next;
    if (*link)
        return *link;
    const char *name = arena_string(&metrics->arena, rule);
    if (name && (*link = arena_array(&metrics->arena, 1, sizeof(**link))))
        (*link)->rule = name;
    return *link;
}

void plugin_metrics_count(struct plugin_metrics *metrics, const struct decision *decision)
{
    if (decision->event < RECORDED_EVENTS)
        metrics->decisions[decision->event][decision->accepted]++;
    for (size_t i = 0; i < decision->rule_outcome_count; i++) {
        struct rule_metrics *rule = rule_named(metrics, decision->rule_outcomes[i].rule);

        if (rule)
            rule->outcomes[decision->rule_outcomes[i].outcome]++;
    }
}

static void write_labelled(const struct plugin_metrics *metrics, struct text *page)
{
    const char *name = "conduct_decisions_total";
    metrics_add_family(page, name, METRICS_COUNTER, "Requests that were judged.");
    for (size_t event = 0; event < RECORDED_EVENTS; event++) {
        for (size_t accepted = 0; accepted < 2; accepted++) {
            const struct metrics_label labels[] = {{"event", event_names[event]},
                                                   {"verdict", accepted ? "accepted" : "refused"}};

            metrics_add_sample(page, name, labels, 2, metrics->decisions[event][accepted]);
        }
    }

    name = "conduct_findings_total";
    metrics_add_family(page, name, METRICS_COUNTER, "Decisions in which a rule had that outcome.");
    for (const struct rule_metrics *rule = metrics->rules; rule; rule = rule->next) {
        for (size_t outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            const struct metrics_label labels[] = {{"rule", rule->rule},
                                                   {"outcome", outcome_names[outcome]}};

            if (rule->outcomes[outcome] > 0)
                metrics_add_sample(page, name, labels, 2, rule->outcomes[outcome]);
        }
    }

    name = "conduct_troubles_total";
    metrics_add_family(page, name, METRICS_COUNTER,
                       "Policies or settings that did not load, and GPU jobs left uncounted.");
    for (size_t kind = 0; kind < FAULT_COUNT; kind++)
        metrics_add_sample(page, name, &(struct metrics_label){"kind", fault_names[kind]}, 1,
                           metrics->hook.faults[kind]);
}

static void write_plain(const struct plugin_metrics *metrics, struct text *page)
{
    int64_t policy_errors = 0;
    for (const struct rule_metrics *rule = metrics->rules; rule; rule = rule->next)
        policy_errors += rule->outcomes[OUTCOME_FAILED];

    const struct {
        const char *name;
        enum metrics_type type;
        int64_t value;
        const char *help;
    } figures[] = {
        {"conduct_policy_errors_total", METRICS_COUNTER, policy_errors,
         "Decisions in which a policy crashed or ran out of budget, for each such policy."},
        {"conduct_stale_files", METRICS_GAUGE, metrics->hook.stale_files,
         "Policies, settings and messages for which a last good version stands in."},
        {"conduct_log_dropped_total", METRICS_COUNTER,
         metrics->hook.dropped + metrics->lines_dropped, "Lines that never reached the log."},
        {"conduct_log_backlog_bytes", METRICS_GAUGE, (int64_t)metrics->backlog,
         "Lines that wait in memory because the log cannot be written."},
        {"conduct_notices_waiting", METRICS_GAUGE, (int64_t)metrics->notices.waiting,
         "Announcements that are not sent yet."},
        {"conduct_notices_sent_total", METRICS_COUNTER, metrics->notices.sent,
         "Announcements that the webhook took."},
        {"conduct_notices_dropped_total", METRICS_COUNTER, metrics->notices.dropped,
         "Announcements that were given up."},
        {"conduct_webhook_failures_total", METRICS_COUNTER, metrics->notices.failed,
         "Posts to the webhook that failed."},
    };

    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        metrics_add_family(page, figures[i].name, figures[i].type, figures[i].help);
        metrics_add_sample(page, figures[i].name, NULL, 0, figures[i].value);
    }
}

void plugin_metrics_write(const struct plugin_metrics *metrics, struct text *page)
{
    const char *hook = "conduct_hook_duration_seconds";

    write_labelled(metrics, page);
    write_plain(metrics, page);
    metrics_add_family(page, hook, METRICS_HISTOGRAM,
                       "Time that the controller spent in the hook.");
    metrics_add_histogram(page, hook, NULL, 0, &metrics->hook.seconds);
}

void plugin_metrics_free(struct plugin_metrics *metrics)
{
    arena_free(&metrics->arena);
    metrics->rules = NULL;
}

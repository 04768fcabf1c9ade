#include "conduct/report/report_sums.h"

const struct log_table report_audit_table = {
    .key = "audit",
    .title = "Who would have been refused, were the rules enforced",
    .first = "rule",
    .second = "user",
    .sums = {"submissions", "edits"},
};

static const enum outcome counted[] = {OUTCOME_REFUSED, OUTCOME_AUDITED, OUTCOME_WARNED,
                                       OUTCOME_FAILED};

const struct log_table report_findings_table = {
    .key = "findings",
    .title = "Refusals and other findings",
    .first = "rule",
    .second = "user",
    .sums = {"refused", "audited", "warned", "failed"},
};

const struct log_table report_usage_table = {
    .key = "usage",
    .title = "GPU-hours",
    .first = "user",
    .second = "gpu_type",
    .sums = {"gpu_hours"},
    .decimals = 2,
    .has_total = true,
};

static void note_time(struct report_sums *sums, time_t moment)
{
    if (!sums->first || moment < sums->first)
        sums->first = moment;
    if (moment > sums->last)
        sums->last = moment;
}

static void count_decision(struct report_sums *sums, const struct log_entry *entry)
{
    const struct decision *decision = &entry->decision;
    bool would_refuse = false;

    for (size_t i = 0; i < decision->rule_outcome_count; i++) {
        const struct rule_outcome *found = &decision->rule_outcomes[i];

        for (size_t column = 0; column < COUNT_OF(counted); column++)
            if (found->outcome == counted[column])
                totals_add(&sums->findings, found->rule, entry->user, column, 1);
        if (found->would_refuse)
            totals_add(&sums->audit, found->rule, entry->user, decision->event == EVENT_UPDATE, 1);
        would_refuse |= found->would_refuse;
    }
    sums->requests++;
    sums->refused += !decision->accepted;
    sums->would_refuse += would_refuse && decision->accepted;
    note_time(sums, entry->time);
}

static void add_hours(struct totals *totals, const char *name, const struct logged_run *run,
                      int64_t gpus, int64_t seconds, bool counts_wait)
{
    double hours[HOURS_SUMS] = {0};

    gpu_hours_add(hours, run, gpus, seconds, counts_wait);
    for (size_t i = 0; i < HOURS_SUMS; i++)
        totals_add(totals, name, "", i, hours[i]);
}

/* A wait belongs to the period in which it ended, so that it is in only one month's report. */
static void count_run(struct report_sums *sums, const struct log_entry *entry, struct period period)
{
    const struct logged_run *run = &entry->run;
    const int64_t seconds = period_overlap(period, run->start, entry->time);
    const bool has_start = period_has(period, run->start);
    const time_t from = has_start ? run->start : period.since;

    if (seconds == 0 && !has_start)
        return;
    sums->runs++;
    note_time(sums, from);
    note_time(sums, from + (seconds > 0 ? seconds - 1 : 0));
    if (run->gpu_count == 0)
        return;
    gpu_hours_add(sums->all, run, run->gpu_count, seconds, has_start);
    add_hours(&sums->people, entry->user, run, run->gpu_count, seconds, has_start);
    for (const struct gpu_count *gpus = run->gpus; gpus < run->gpus + run->gpu_type_count; gpus++) {
        totals_add(&sums->usage, entry->user, gpus->type, 0,
                   (double)gpus->count * (double)seconds / HOUR);
        add_hours(&sums->cards, gpus->type, run, gpus->count, seconds, has_start);
    }
}

void report_sums_add(struct report_sums *sums, const struct log_entry *entry, struct period period)
{
    if (entry->type == ENTRY_RUN)
        count_run(sums, entry, period);
    else if (entry->type == ENTRY_DECISION && period_has(period, entry->time))
        count_decision(sums, entry);
}

void report_sums_free(struct report_sums *sums)
{
    totals_free(&sums->audit);
    totals_free(&sums->findings);
    totals_free(&sums->usage);
    totals_free(&sums->people);
    totals_free(&sums->cards);
}

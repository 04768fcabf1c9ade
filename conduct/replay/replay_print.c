#include "conduct/replay/replay_print.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/cli/terminal.h"
#include "common/timestamp.h"
#include "conduct/log/log_print.h"

#define VALUE_MOST 200

static const struct log_table effects_table = {
    .key = "effects",
    .title = "Requests that would be decided differently",
    .first = "rule",
    .second = "user",
    .sums = {"now_refused", "now_accepted", "other"},
};

static const struct log_table uncertainties_table = {
    .key = "limits",
    .title = "Rules that read what the log lacks, and whose logged outcome was kept",
    .first = "rule",
    .second = "lacks",
    .sums = {"requests", "may_differ"},
};

static const char *verdict_name(bool accepted)
{
    return accepted ? "accepted" : "refused";
}

void replay_print_start(const struct replay_results *results)
{
    if (results->as_json)
        fputs("{\"version\":1,\"requests\":[", stdout);
}

static void print_json(const struct log_entry *entry, const struct replay_result *replayed,
                       bool is_first)
{
    const struct decision *logged = &entry->decision;

    fputs(is_first ? "\n{" : ",\n{", stdout);
    terminal_json("\"time\":", timestamp_of(entry->time).text);
    terminal_json(",\"event\":", event_names[logged->event]);
    terminal_json(",\"user\":", entry->user);
    terminal_json(",\"name\":", logged->job->name);
    terminal_json(",\"logged\":", verdict_name(logged->accepted));
    terminal_json(",\"now\":", verdict_name(replayed->accepted));
    fputs(",\"differences\":[", stdout);
    for (const struct difference *each = replayed->differences; each; each = each->next) {
        fputs(each == replayed->differences ? "{" : ",{", stdout);
        terminal_json("\"rule\":", each->rule);
        terminal_json(",\"field\":", each->field);
        terminal_json(",\"logged\":", each->logged);
        terminal_json(",\"now\":", each->now);
        putchar('}');
    }
    fputs("]}", stdout);
}

/* Of the rule's gravest finding. */
static const char *words_of(const struct verdict *verdict, const char *rule)
{
    static const enum outcome by_gravity[] = {OUTCOME_FAILED, OUTCOME_REFUSED, OUTCOME_AUDITED,
                                              OUTCOME_WARNED, OUTCOME_TOLERATED};

    for (size_t i = 0; i < COUNT_OF(by_gravity); i++)
        for (const struct finding *finding = verdict->findings; finding; finding = finding->next)
            if (finding->outcome == by_gravity[i] && slice_is(slice_of(finding->rule), rule))
                return finding->text;
    return NULL;
}

static void print_difference(const struct difference *difference, const struct verdict *verdict)
{
    const char *nothing = difference->field ? "left alone" : "passed";
    const char *words = difference->field ? NULL : words_of(verdict, difference->rule);

    printf("  [%s] ", text_excerpt(difference->rule).text);
    if (difference->field)
        printf("%s: ", text_excerpt(difference->field).text);
    terminal_words(difference->logged ? difference->logged : nothing, VALUE_MOST);
    fputs(" -> ", stdout);
    terminal_words(difference->now ? difference->now : nothing, VALUE_MOST);
    if (words)
        printf(": %s", words);
    putchar('\n');
}

static void print_text(const struct log_entry *entry, const struct replay_result *replayed)
{
    const struct decision *logged = &entry->decision;

    log_print_time(entry->time);
    printf("  %s  %s\"%s\"  ", text_excerpt(entry->user).text,
           logged->event == EVENT_UPDATE ? "edit of " : "",
           text_excerpt(slice_of(logged->job->name).start).text);
    if (replayed->accepted == logged->accepted)
        printf("still %s\n", verdict_name(replayed->accepted));
    else
        terminal_print(replayed->accepted ? STYLE_GOOD : STYLE_BAD, "now %s\n",
                       verdict_name(replayed->accepted));
    for (const struct difference *each = replayed->differences; each; each = each->next)
        print_difference(each, &replayed->verdict);
}

void replay_print_request(const struct replay_results *results, const struct log_entry *entry,
                          const struct replay_result *replayed)
{
    if (results->as_json)
        print_json(entry, replayed, results->different == 0);
    else
        print_text(entry, replayed);
}

static void print_counts_json(const struct replay_results *results, const struct log_walk *walk)
{
    printf("\"replayed\":%" PRId64 ",\"different\":%" PRId64 ",\"without_cluster\":%" PRId64
           ",\"cut\":%" PRId64 ",",
           results->replayed, results->different, results->without_cluster, results->cut);
    log_walk_print_json(walk);
    puts("}");
}

static void print_counts_text(const struct replay_results *results, const struct log_walk *walk)
{
    printf("Requests replayed: %" PRId64 ". Decided differently: %" PRId64 ".\n", results->replayed,
           results->different);
    if (results->without_cluster > 0)
        terminal_print(STYLE_WARNING,
                       "Requests with no sound cluster line before them, skipped: %" PRId64 "\n",
                       results->without_cluster);
    if (results->cut > 0)
        terminal_print(STYLE_WARNING,
                       "Requests too long to be logged whole, skipped: %" PRId64 "\n",
                       results->cut);
    log_walk_print_text(walk);
}

int replay_print_end(struct replay_results *results, const struct log_walk *walk)
{
    const bool as_json = results->as_json;

    if (as_json || results->different > 0) {
        puts(as_json ? "]," : "");
        if (log_print_table(&effects_table, &results->effects, as_json) < 0)
            return -1;
    }
    if ((as_json || results->uncertainties.count > 0) &&
        log_print_table(&uncertainties_table, &results->uncertainties, as_json) < 0)
        return -1;
    (as_json ? print_counts_json : print_counts_text)(results, walk);
    return 0;
}

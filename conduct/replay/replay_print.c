#include "conduct/replay/replay_print.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/cli/terminal.h"
#include "common/timestamp.h"
#include "conduct/log/log_print.h"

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

static void print_json(const struct log_entry *entry, const struct replay_result *replayed,
                       bool is_first)
{
    json_object *request = json_object_new_object();

    json_put_text(request, "time", timestamp_of(entry->time).text);
    json_put_text(request, "event", event_names[entry->decision.event]);
    json_put_text(request, "user", entry->user);
    json_put_text(request, "name", entry->decision.job->name);
    json_put_text(request, "logged", verdict_name(entry->decision.accepted));
    json_put_text(request, "now", verdict_name(replayed->accepted));
    json_object *differences = json_put(request, "differences", json_object_new_array());
    for (const struct difference *each = replayed->differences; each; each = each->next) {
        json_object *item = json_put(differences, NULL, json_object_new_object());

        json_put_text(item, "rule", each->rule);
        json_put_text(item, "field", each->field);
        json_put_text(item, "logged", each->logged);
        json_put_text(item, "now", each->now);
    }
    json_stream_item(request, is_first);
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
    terminal_words(difference->logged ? difference->logged : nothing, TERMINAL_VALUE_MOST);
    fputs(" -> ", stdout);
    terminal_words(difference->now ? difference->now : nothing, TERMINAL_VALUE_MOST);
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

int replay_print_end(struct replay_results *results, const struct log_walk *walk)
{
    json_object *json = results->as_json ? json_object_new_object() : NULL;

    if (!results->as_json && results->different > 0)
        putchar('\n');
    if ((results->as_json && !json) ||
        ((json || results->different > 0) &&
         log_print_table(&effects_table, &results->effects, json) < 0) ||
        ((json || results->uncertainties.count > 0) &&
         log_print_table(&uncertainties_table, &results->uncertainties, json) < 0)) {
        json_object_put(json);
        return -1;
    }
    if (json) {
        json_put(json, "replayed", json_object_new_int64(results->replayed));
        json_put(json, "different", json_object_new_int64(results->different));
        json_put(json, "without_cluster", json_object_new_int64(results->without_cluster));
        json_put(json, "cut", json_object_new_int64(results->cut));
    } else {
        printf("Requests replayed: %" PRId64 ". Decided differently: %" PRId64 ".\n",
               results->replayed, results->different);
        if (results->without_cluster > 0)
            terminal_print(STYLE_WARNING,
                           "Requests with no sound cluster line before them, skipped: %" PRId64
                           "\n",
                           results->without_cluster);
        if (results->cut > 0)
            terminal_print(STYLE_WARNING,
                           "Requests too long to be logged whole, skipped: %" PRId64 "\n",
                           results->cut);
    }
    log_walk_print_end(walk, json);
    return 0;
}

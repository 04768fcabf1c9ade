/* When and why the node was drained and came back. */
#include <stdio.h>
#include <time.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/commands/node_commands.h"
#include "nodecheck/state/drain_history.h"
#include "nodecheck/state/node_state_json.h"
#include "nodecheck/state/state_store.h"

#define ROW "%-19s  %-8s %-10s "

static void add_row(const struct node_event *event, struct text *table)
{
    const time_t moment = (time_t)event->time;
    char date[32] = "?";
    struct tm parts;

    if (localtime_r(&moment, &parts))
        strftime(date, sizeof date, "%F %T", &parts);
    if (table->length == 0)
        text_printf(table, ROW "REASON\n", "TIME", "ACTION", "BY");
    text_printf(table, ROW "%s", date, text_excerpt(event->action).text,
                event->is_ours ? "nodecheck" : "other",
                strcmp(event->action, action_name(ACTION_UNDRAIN)) == 0 ? "was: " : "");
    text_add_printable(table, event->reason.text, strlen(event->reason.text), SIZE_MAX);
    text_add(table, "\n");
}

static enum exit_code print_events(struct text *lines, bool as_json)
{
    json_object *root = node_json_start(OUTPUT_VERSION);
    json_object *list = node_json_put(root, "events", json_object_new_array());
    struct text table = {0};
    struct text json = {0};
    size_t damaged = 0;

    for (char *rest = lines->data; rest && *rest;) {
        struct node_event event;

        if (node_event_from_json(strsep(&rest, "\n"), &event)) {
            add_row(&event, &table);
            node_event_to_json(&event, node_json_append(list, json_object_new_object()));
        } else {
            damaged++;
        }
    }
    if (table.length == 0)
        text_add(&table, "No drain of this node is on record.\n");
    if (damaged > 0)
        fprintf(stderr, "nodecheck: damaged lines of the history, which are left out: %zu\n",
                damaged);
    node_json_finish(root, &json);
    text_free(as_json ? &table : &json);
    return node_report_print_text(as_json ? &json : &table, EXIT_HEALTHY);
}

enum exit_code command_history(const struct node_options *options)
{
    static struct node_state state;
    struct node_config *config = node_config_read_or_complain(options->config);
    struct state_store store;
    struct text text = {0};
    struct problem problem;
    enum exit_code code = EXIT_UNKNOWN;

    if (!config)
        return EXIT_USAGE;
    state_store_locate(&store, config->state_dir);
    if (state_store_read(&store, &text, NULL) == 0)
        node_state_from_json(text_string(&text), &state, NULL);
    text_reset(&text);
    if (drain_history_read(config->history_file, &state.events, &text, &problem) == 0)
        code = print_events(&text, options->json);
    else
        fprintf(stderr, "nodecheck: %s\n", problem.text);
    text_free(&text);
    node_config_destroy(config);
    return code;
}

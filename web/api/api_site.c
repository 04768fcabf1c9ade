#include "web/api/api_handlers.h"

#include "web/base/json_fields.h"
#include "web/base/slurm_rows.h"
#include "web/job/site_programs.h"

enum api_status api_site(struct api_call *call)
{
    struct problem_list problems = {0};
    struct settings_file *file = web_account_settings(call->account, &problems);

    if (!file)
        return api_fail(call, API_FAILED, "system", "out of memory");

    const struct setting *language = settings_find(settings_section(file, "conduct"), "language");
    fields_set_string(call->reply, "user", call->account->user);
    fields_set_string(call->reply, "language", language ? language->value : "en");
    fields_set_integer(call->reply, "upload_most", call->account->upload_most);
    fields_set(call->reply, "programs", site_programs(file, &problems));

    json_object *mistakes = fields_set(call->reply, "mistakes", fields_new_array());
    for (size_t i = 0; i < problems.count; i++)
        fields_append(mistakes, json_object_new_string(problems.items[i].text));
    problem_list_clear(&problems);
    settings_destroy(file);
    return API_OK;
}

/* One row for each node in each partition. */
enum api_status api_nodes(struct api_call *call)
{
    static const struct slurm_column columns[] = {
        {"NodeList", "name"},     {"Partition", "partition"},
        {"Time", "max_time"},     {"CPUsState", "cpus"},
        {"Memory", "memory"},     {"AllocMem", "memory_used"},
        {"Features", "features"}, {0},
    };
    struct text format = {0};
    enum api_status status = API_OK;

    slurm_rows_format(columns, &format);

    struct tool_run run = {.argv =
                               TOOL_WORDS("sinfo", "--Node", "--noheader", text_string(&format))};
    if (tool_run(&run, call->account) == 0)
        fields_set(call->reply, "nodes", slurm_rows_parse(columns, text_string(&run.output)));
    else
        status = api_fail_tool(call, &run);
    tool_run_free(&run);
    text_free(&format);
    return status;
}

#define RELAY(call, ...)                                                                           \
    api_relay(call, &(struct tool_run){.argv = TOOL_WORDS((call)->account->conduct, __VA_ARGS__)})

enum api_status api_status(struct api_call *call)
{
    return RELAY(call, "status", "--json");
}

enum api_status api_rules(struct api_call *call)
{
    return RELAY(call, "rules", "--json");
}

enum api_status api_exceptions(struct api_call *call)
{
    return RELAY(call, "report", "--json", "--since", "7d");
}

/* Neither looks into the datasets, which may take minutes. */
enum api_status api_datasets(struct api_call *call)
{
    const char *name = fields_string(call->input, "name");

    return *name ? RELAY(call, "data", "find", "--json", "--no-check", "--", name)
                 : RELAY(call, "data", "list", "--json", "--no-check");
}

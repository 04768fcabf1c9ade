#include "web/api/api_call.h"

#include <string.h>

#include "common/units.h"
#include "web/base/json_fields.h"

enum api_status api_fail(struct api_call *call, enum api_status status, const char *error,
                         const char *detail)
{
    fields_set_string(call->reply, "error", error);
    fields_set_string(call->reply, "detail", detail ? detail : "");
    return status;
}

enum api_status api_fail_tool(struct api_call *call, const struct tool_run *run)
{
    const char *said = text_string(&run->errors);
    const bool is_down = run->timed_out || strstr(said, "Unable to contact slurm controller");

    return api_fail(call, API_UNAVAILABLE, is_down ? "no_answer" : "tool", said);
}

enum api_status api_relay(struct api_call *call, struct tool_run *run)
{
    json_object *answer = tool_run(run, call->account) >= 0
                              ? fields_parse(text_string(&run->output), run->output.length)
                              : NULL;
    const enum api_status status = answer ? API_OK : api_fail_tool(call, run);

    if (answer) {
        json_object_put(call->reply);
        call->reply = answer;
        if (run->errors.length > 0)
            fields_set_string(answer, "complaint", text_string(&run->errors));
    }
    tool_run_free(run);
    return status;
}

int64_t api_number(const struct api_call *call, const char *key)
{
    const char *digits = json_object_get_string(json_object_object_get(call->input, key));
    int64_t number;

    return digits && units_parse_integer(digits, &number, NULL) == 0 && number >= 0 ? number : -1;
}

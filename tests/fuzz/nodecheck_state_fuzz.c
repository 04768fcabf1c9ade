/* Whatever loads as a state can be used, and saves as something that loads again. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "nodecheck/output/changes.h"
#include "nodecheck/state/hold.h"
#include "nodecheck/state/node_state_json.h"

static void use(struct node_state *state)
{
    static struct node_findings findings;
    struct text text = {0};

    findings.count = 0;
    holds_recover(state, &state->reason);
    holds_report(state, CHECK_KERNEL_LOG, MODE_ENFORCE, &findings);
    state->asked = reason_from_findings(&findings);
    node_state_note_drained(state, &state->asked);
    changes_add_findings(&findings, &state->reported, &text);
    text_reset(&text);
    node_state_to_json(state, &text);
    memset(state, 0, sizeof *state);

    const int status = node_state_from_json(text_string(&text), state, NULL);

    assert(status == 0);
    text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct node_state state;
    char *json = strndup((const char *)data, size);

    memset(&state, 0, sizeof state);
    if (json && node_state_from_json(json, &state, NULL) == 0)
        use(&state);
    if (json && node_event_from_json(json, &state.events.items[0]))
        assert(state.events.items[0].time >= 0);
    free(json);
    return 0;
}

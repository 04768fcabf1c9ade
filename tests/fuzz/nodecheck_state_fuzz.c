/* Whatever loads as a state can be used, and saves as something that loads again. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "nodecheck/output/changes.h"
#include "nodecheck/state/hold.h"
#include "nodecheck/state/node_state_json.h"

static void use(struct state *state)
{
    static struct findings findings;
    struct text text = {0};

    findings.count = 0;
    holds_recover(state, &state->reason);
    holds_report(state, CHECK_KERNEL_LOG, MODE_ENFORCE, &findings);
    state->asked = reason_from_findings(&findings);
    state_note_drained(state, &state->asked);
    news_add_changes(&findings, &state->told, &text);
    text_reset(&text);
    state_to_json(state, &text);
    memset(state, 0, sizeof *state);

    const int status = state_from_json(text_string(&text), state, NULL);

    assert(status == 0);
    text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct state state;
    char *json = strndup((const char *)data, size);

    memset(&state, 0, sizeof state);
    if (json && state_from_json(json, &state, NULL) == 0)
        use(&state);
    free(json);
    return 0;
}

#include "nodecheck/state/hold.h"

#include "nodecheck/base/fixed_string.h"

struct boot_mark {
    char text[24];
};

static struct boot_mark boot_mark(const struct node_state *state)
{
    struct boot_mark mark = {""};

    if (*state->boot_id)
        FIXED_PRINTF(mark.text, " (boot %08x)",
                     (unsigned)string_hash(state->boot_id, strlen(state->boot_id)));
    return mark;
}

void hold_add(struct node_state *state, enum check_id check, const char *cause, const char *message)
{
    struct holds *holds = &state->holds;
    struct hold hold = {0};

    FIXED_PRINTF(hold.check, "%s", check_name(check));
    FIXED_PRINTF(hold.cause, "%s%s", cause, boot_mark(state).text);
    FIXED_PRINTF(hold.message, "%s", message);
    fixed_make_printable(hold.message, sizeof hold.message);
    for (size_t i = 0; i < holds->count; i++)
        if (strcmp(holds->items[i].cause, hold.cause) == 0)
            return;
    if (holds->count < HOLDS_MAX)
        holds->items[holds->count++] = hold;
}

void holds_recover(struct node_state *state, const struct reason *reason)
{
    const struct boot_mark mark = boot_mark(state);
    char cause[CAUSE_MAX];

    for (const char *cursor = NULL; *mark.text && reason_next_cause(reason, &cursor, cause);) {
        char *marked = strstr(cause, mark.text);
        bool is_kill_task = string_starts_with(cause, CAUSE_KILL_TASK);

        if (!marked)
            continue;
        *marked = '\0';
        hold_add(state, is_kill_task ? CHECK_KILL_TASK : CHECK_KERNEL_LOG, cause, cause);
    }
}

void holds_report(const struct node_state *state, enum check_id check, enum check_mode mode,
                  struct node_findings *findings)
{
    /* A check that only warns makes no drain for an admin to lift. */
    const char *end = mode == MODE_ENFORCE ? "a reboot or an admin's undrain" : "a reboot";

    for (size_t i = 0; i < state->holds.count; i++) {
        const struct hold *hold = &state->holds.items[i];

        if (strcmp(hold->check, check_name(check)) != 0)
            continue;
        findings_add(findings, hold->check, VERDICT_DRAIN, hold->cause, "%s (this holds until %s)",
                     hold->message, end)
            ->needs_reboot = true;
    }
}

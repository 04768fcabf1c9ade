#include "nodecheck/state/node_state.h"

#include "nodecheck/base/fixed_string.h"

void node_state_note_boot(struct node_state *state, const char *boot_id)
{
    if (strcmp(state->boot_id, boot_id) == 0)
        return;
    FIXED_PRINTF(state->boot_id, "%s", boot_id);
    state->clean_runs = 0;
    state->may_reboot = false;
    state->cursor.sequence = 0;
    state->kill_failure = (struct kill_failure){0};
    state->holds.count = 0;
    state->blocked.count = 0;
    state->logged.count = 0;
    state->strays.count = 0;
    state->writable.count = 0;
    state->gpu_history.cards.count = 0;
}

void node_state_note_in_service(struct node_state *state)
{
    struct holds *holds = &state->holds;
    size_t kept = 0;

    for (size_t i = 0; i < holds->count; i++)
        if (!holds->items[i].shown)
            holds->items[kept++] = holds->items[i];
    holds->count = kept;
    if (state->kill_failure.open)
        state->kill_failure = (struct kill_failure){.history = state->kill_failure.history};
    *state->reason.text = '\0';
    *state->asked.text = '\0';
    *state->foreign.text = '\0';
    state->clean_runs = 0;
    state->may_reboot = true;
    state->epilog_watch = (struct epilog_watch){0};
}

void node_state_note_drained(struct node_state *state, const struct reason *reason)
{
    state->reason = *reason;
    *state->foreign.text = '\0';
    for (size_t i = 0; i < state->holds.count; i++)
        state->holds.items[i].shown |= reason_stands_for(reason, state->holds.items[i].cause);
}

void node_state_add_event(struct node_state *state, int64_t time, enum action action, bool is_ours,
                          const struct reason *reason)
{
    struct node_events *events = &state->events;
    struct node_event event = {.time = time, .is_ours = is_ours, .reason = *reason};

    FIXED_PRINTF(event.action, "%s", action_name(action));
    if (events->count == UNSAVED_EVENTS_MAX)
        memmove(events->items, events->items + 1, --events->count * sizeof event);
    events->items[events->count++] = event;
}

const struct task_history *task_histories_find(const struct task_histories *histories,
                                               const struct task *task)
{
    for (size_t i = 0; i < histories->count; i++) {
        const struct task_history *history = &histories->items[i];

        if (history->tid == task->tid && history->started_ms == task->started_ms)
            return history;
    }
    return NULL;
}

struct task_history *task_histories_add(struct task_histories *histories, const struct task *task,
                                        int64_t now_ms)
{
    if (histories->count == TASK_LIST_MAX)
        return NULL;
    histories->items[histories->count] = (struct task_history){
        .tid = task->tid,
        .started_ms = task->started_ms,
        .progress = task->progress,
        .since_ms = now_ms,
        .dying = task->dying,
    };
    return &histories->items[histories->count++];
}

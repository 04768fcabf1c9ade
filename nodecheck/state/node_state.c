#include "nodecheck/state/node_state.h"

#include "nodecheck/base/fixed_string.h"

void state_note_boot(struct state *state, const char *boot_id)
{
    if (strcmp(state->boot_id, boot_id) == 0)
        return;
    FIELD_SET(state->boot_id, "%s", boot_id);
    state->clean_runs = 0;
    state->may_reboot = false;
    state->cursor.sequence = 0;
    state->incident = (struct incident){0};
    state->holds.count = 0;
    state->blocked.count = 0;
    state->logged.count = 0;
    state->outsiders.count = 0;
}

void state_note_in_service(struct state *state)
{
    struct holds *holds = &state->holds;
    size_t kept = 0;

    for (size_t i = 0; i < holds->count; i++)
        if (!holds->items[i].shown)
            holds->items[kept++] = holds->items[i];
    holds->count = kept;
    if (state->incident.open)
        state->incident = (struct incident){.history = state->incident.history};
    *state->reason.text = '\0';
    *state->asked.text = '\0';
    *state->foreign.text = '\0';
    state->clean_runs = 0;
    state->may_reboot = true;
}

void state_note_drained(struct state *state, const struct reason *reason)
{
    state->reason = *reason;
    *state->foreign.text = '\0';
    for (size_t i = 0; i < state->holds.count; i++)
        state->holds.items[i].shown |= reason_stands_for(reason, state->holds.items[i].cause);
}

const struct sighting *sightings_find(const struct sightings *sightings, const struct task *task)
{
    for (size_t i = 0; i < sightings->count; i++) {
        const struct sighting *sighting = &sightings->items[i];

        if (sighting->tid == task->tid && sighting->started_ms == task->started_ms)
            return sighting;
    }
    return NULL;
}

struct sighting *sightings_add(struct sightings *sightings, const struct task *task, int64_t now_ms)
{
    if (sightings->count == CENSUS_TASKS_MAX)
        return NULL;
    sightings->items[sightings->count] = (struct sighting){
        .tid = task->tid,
        .started_ms = task->started_ms,
        .progress = task->progress,
        .since_ms = now_ms,
        .dying = task->dying,
    };
    return &sightings->items[sightings->count++];
}

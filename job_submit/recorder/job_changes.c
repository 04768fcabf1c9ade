#include "job_submit/recorder/job_changes.h"

#include <stdlib.h>

/* Enough of a job to notice that it has changed. */
struct job_digest {
    int64_t id;
    uint32_t started;
    uint32_t round;
    uint32_t restarts;
    uint8_t state;
    bool is_waived, is_reported;
};

void change_set_destroy(struct change_set *set)
{
    while (set) {
        struct change_set *later = set->later;

        arena_free(&set->arena);
        free(set);
        set = later;
    }
}

void job_changes_init(struct job_changes *changes)
{
    *changes = (struct job_changes){.digests.item_size = sizeof(struct job_digest)};
}

void job_changes_free(struct job_changes *changes)
{
    id_table_free(&changes->digests);
    change_set_destroy(changes->set);
    changes->set = NULL;
}

void job_changes_begin(struct job_changes *changes, time_t now, size_t room)
{
    changes->round++;
    changes->shown = 0;
    changes->room = room;
    changes->set = malloc(sizeof(*changes->set));
    if (changes->set)
        *changes->set = (struct change_set){.time = now, .is_complete = true};
}

static void copy_texts(struct job_sample *sample, struct arena *arena)
{
    const char **gres = arena_array(arena, sample->gres_count, sizeof(*gres));

    for (size_t i = 0; gres && i < sample->gres_count; i++)
        gres[i] = arena_string(arena, sample->gres[i]);
    sample->gres = gres;
    sample->partition = arena_string(arena, sample->partition);
    sample->account = arena_string(arena, sample->account);
    sample->end_state = arena_string(arena, sample->end_state);
    sample->comment = sample->waived.length ? arena_string(arena, sample->comment) : NULL;
    sample->admin_comment =
        sample->waived.length ? arena_string(arena, sample->admin_comment) : NULL;
    sample->waived.start = arena_slice(arena, sample->waived);
}

static bool report(struct job_changes *changes, const struct job_sample *sample, bool is_gone)
{
    struct change_set *set = changes->set;
    struct job_change *item =
        set->count < changes->room ? arena_array(&set->arena, 1, sizeof(*item)) : NULL;

    if (item) {
        *item = (struct job_change){*sample, is_gone, NULL};
        copy_texts(&item->sample, &set->arena);
    }
    if (!item || set->arena.failed)
        return set->is_complete = false;
    *(set->last ? &set->last->next : &set->first) = item;
    set->last = item;
    set->count++;
    return true;
}

void job_changes_job(struct job_changes *changes, const struct job_sample *sample)
{
    if (!changes->set)
        return;
    struct job_digest *known = id_table_add(&changes->digests, sample->id);
    struct job_digest seen = {
        .id = sample->id,
        .started = sample->state == JOB_SAMPLE_PENDING ? 0 : (uint32_t)sample->started,
        .round = changes->round,
        .restarts = (uint32_t)sample->restarts,
        .state = (uint8_t)sample->state,
        .is_waived = sample->waived.length > 0,
    };

    if (!known) {
        changes->set->is_complete = false;
        return;
    }
    changes->shown += known->round != changes->round;
    const bool is_same = known->started == seen.started && known->restarts == seen.restarts &&
                         known->state == seen.state && known->is_waived == seen.is_waived;
    seen.is_reported = (known->is_reported && is_same) || report(changes, sample, false);
    *known = seen;
}

/* After a gap in the changes, a family could seem to be gone whose new members were left out. */
static bool keep_or_report(void *item, void *data)
{
    const struct job_digest *digest = item;
    struct job_changes *changes = data;

    return digest->round == changes->round || !changes->set->is_complete ||
           !report(changes, &(struct job_sample){.id = digest->id}, true);
}

struct change_set *job_changes_end(struct job_changes *changes)
{
    struct change_set *set = changes->set;

    if (set && changes->shown < changes->digests.count)
        id_table_filter(&changes->digests, keep_or_report, changes);
    changes->set = NULL;
    return set;
}

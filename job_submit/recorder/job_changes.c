#include "job_submit/recorder/job_changes.h"

#include <stdlib.h>

/* Enough of a job to notice that it has changed. */
struct glimpse {
    int64_t id;
    uint32_t started;
    uint32_t round;
    uint32_t restarts;
    uint8_t state;
    bool is_waived, is_reported;
};

void news_destroy(struct news *news)
{
    while (news) {
        struct news *later = news->later;

        arena_free(&news->arena);
        free(news);
        news = later;
    }
}

void sieve_init(struct sieve *sieve)
{
    *sieve = (struct sieve){.glimpses.item_size = sizeof(struct glimpse)};
}

void sieve_free(struct sieve *sieve)
{
    id_table_free(&sieve->glimpses);
    news_destroy(sieve->news);
    sieve->news = NULL;
}

void sieve_begin(struct sieve *sieve, time_t now, size_t room)
{
    sieve->round++;
    sieve->shown = 0;
    sieve->room = room;
    sieve->news = malloc(sizeof(*sieve->news));
    if (sieve->news)
        *sieve->news = (struct news){.time = now, .is_complete = true};
}

static void copy_texts(struct sighting *sighting, struct arena *arena)
{
    const char **gres = arena_array(arena, sighting->gres_count, sizeof(*gres));

    for (size_t i = 0; gres && i < sighting->gres_count; i++)
        gres[i] = arena_string(arena, sighting->gres[i]);
    sighting->gres = gres;
    sighting->partition = arena_string(arena, sighting->partition);
    sighting->account = arena_string(arena, sighting->account);
    sighting->end_state = arena_string(arena, sighting->end_state);
    sighting->comment = sighting->waived.length ? arena_string(arena, sighting->comment) : NULL;
    sighting->admin_comment =
        sighting->waived.length ? arena_string(arena, sighting->admin_comment) : NULL;
    sighting->waived.start = arena_slice(arena, sighting->waived);
}

static bool report(struct sieve *sieve, const struct sighting *sighting, bool is_gone)
{
    struct news *news = sieve->news;
    struct news_item *item =
        news->count < sieve->room ? arena_array(&news->arena, 1, sizeof(*item)) : NULL;

    if (item) {
        *item = (struct news_item){*sighting, is_gone, NULL};
        copy_texts(&item->sighting, &news->arena);
    }
    if (!item || news->arena.failed)
        return news->is_complete = false;
    *(news->last ? &news->last->next : &news->first) = item;
    news->last = item;
    news->count++;
    return true;
}

static bool looks_the_same(const struct glimpse *a, const struct glimpse *b)
{
    return a->started == b->started && a->restarts == b->restarts && a->state == b->state &&
           a->is_waived == b->is_waived;
}

void sieve_job(struct sieve *sieve, const struct sighting *sighting)
{
    if (!sieve->news)
        return;
    struct glimpse *known = id_table_add(&sieve->glimpses, sighting->id);
    struct glimpse seen = {
        .id = sighting->id,
        .started = sighting->state == SIGHTING_PENDING ? 0 : (uint32_t)sighting->started,
        .round = sieve->round,
        .restarts = (uint32_t)sighting->restarts,
        .state = (uint8_t)sighting->state,
        .is_waived = sighting->waived.length > 0,
    };

    if (!known) {
        sieve->news->is_complete = false;
        return;
    }
    sieve->shown += known->round != sieve->round;
    seen.is_reported =
        (known->is_reported && looks_the_same(known, &seen)) || report(sieve, sighting, false);
    *known = seen;
}

/* After a gap in the news, a family could seem to be gone whose new members were left out. */
static bool keep_or_report(void *item, void *data)
{
    const struct glimpse *glimpse = item;
    struct sieve *sieve = data;

    return glimpse->round == sieve->round || !sieve->news->is_complete ||
           !report(sieve, &(struct sighting){.id = glimpse->id}, true);
}

struct news *sieve_end(struct sieve *sieve)
{
    struct news *news = sieve->news;

    if (news && sieve->shown < sieve->glimpses.count)
        id_table_filter(&sieve->glimpses, keep_or_report, sieve);
    sieve->news = NULL;
    return news;
}

#include "job_submit/engine/call_cache.h"

#include <string.h>

#include "job_submit/engine/eval_state.h"

#define KEPT 4
#define MOST_STEPS 40
#define TEXT_BYTES 192
#define CACHE_LINE 64
#define PREFETCHED_BYTES 768

struct step {
    struct question question;
    struct answer answer;
};

struct cached_call {
    uint64_t cluster_serial; /* 0 while it is empty */
    size_t step_count, text_length;
    char text[TEXT_BYTES];
    struct step steps[MOST_STEPS];
};

struct call_cache {
    struct cached_call *order[KEPT + 1]; /* the latest used first; the last is the draft */
    struct cached_call store[KEPT + 1];
};

struct call_cache *call_cache_create(struct arena *arena)
{
    struct call_cache *cache = arena_array(arena, 1, sizeof(*cache));

    for (size_t i = 0; cache && i <= KEPT; i++)
        cache->order[i] = &cache->store[i];
    return cache;
}

void call_cache_prefetch(const struct call_cache *cache)
{
    for (size_t offset = 0; cache && offset < PREFETCHED_BYTES; offset += CACHE_LINE)
        __builtin_prefetch((const char *)cache->order[0] + offset);
}

static void move_to_front(struct call_cache *cache, size_t place)
{
    struct cached_call *moved = cache->order[place];

    for (; place > 0; place--)
        cache->order[place] = cache->order[place - 1];
    cache->order[0] = moved;
}

static bool is_same(const struct answer *a, const struct answer *b)
{
    return a->type == b->type && a->number == b->number && !a->text.start == !b->text.start &&
           slice_equals(a->text, b->text);
}

static bool follow(const struct cached_call *cached, struct eval_state *eval)
{
    const struct step *step = cached->steps;
    const struct step *end = step + cached->step_count;
    const bool had_asked_for_excuse = eval->asked_for_excuse;
    struct change **changes_end = NULL; /* these two are noted at its first change, for undoing */
    struct request unchanged;

    for (; step < end; step++) {
        if (step->question.changes_job && !changes_end) {
            unchanged = *eval->job;
            changes_end = &eval->verdict->changes;
            while (*changes_end)
                changes_end = &(*changes_end)->next;
        }

        const struct answer answer = step->question.ask(eval, &step->question);
        if (!is_same(&answer, &step->answer))
            break;
    }
    if (step == end)
        return true;

    if (changes_end) {
        eval_state_restore(eval, &unchanged);
        *changes_end = NULL;
    }
    eval->wrote = false;
    eval->asked_for_excuse = had_asked_for_excuse;
    return false;
}

/* ctx.settings is read without a question, so a job with a grant neither follows nor sets one. */
static bool has_grant(const struct eval_state *eval)
{
    return eval->values != eval->rule->values;
}

bool call_cache_follow(struct call_cache *cache, struct eval_state *eval)
{
    for (size_t i = 0; i < KEPT && !has_grant(eval); i++) {
        const struct cached_call *cached = cache->order[i];

        if (cached->cluster_serial == eval->input->cluster->serial && follow(cached, eval)) {
            move_to_front(cache, i);
            return true;
        }
    }
    return false;
}

struct cached_call *call_cache_draft(struct call_cache *cache, const struct eval_state *eval)
{
    struct cached_call *draft = cache->order[KEPT];

    draft->cluster_serial = eval->input->cluster->serial;
    draft->step_count = draft->text_length = 0;
    return has_grant(eval) ? NULL : draft;
}

static bool keep_text(struct cached_call *draft, struct slice *text)
{
    if (text->length > TEXT_BYTES - draft->text_length)
        return false;
    if (text->start) {
        text->start = memcpy(draft->text + draft->text_length, text->start, text->length);
        draft->text_length += text->length;
    }
    return true;
}

/* Until the job is changed, a question that was asked before has the same answer. */
static bool is_repeated(const struct cached_call *draft, const struct question *question)
{
    for (size_t i = draft->step_count; i-- > 0 && !draft->steps[i].question.changes_job;) {
        const struct question *asked = &draft->steps[i].question;

        if (asked->ask == question->ask && asked->subject == question->subject &&
            asked->number == question->number && slice_equals(asked->words, question->words))
            return true;
    }
    return false;
}

void call_cache_note(struct eval_state *eval, const struct question *question, struct answer answer)
{
    struct cached_call *draft = eval->draft;
    struct step step = {*question, answer};

    if (!draft || is_repeated(draft, question))
        return;
    if (draft->step_count < MOST_STEPS && keep_text(draft, &step.question.words) &&
        keep_text(draft, &step.answer.text))
        draft->steps[draft->step_count++] = step;
    else
        eval->draft = NULL;
}

void call_cache_keep(struct call_cache *cache)
{
    move_to_front(cache, KEPT);
}

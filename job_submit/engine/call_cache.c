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

struct precedent {
    uint64_t cluster_serial; /* 0 while it is empty */
    size_t step_count, text_length;
    char text[TEXT_BYTES];
    struct step steps[MOST_STEPS];
};

struct precedents {
    struct precedent *order[KEPT + 1]; /* the latest used first; the last is the draft */
    struct precedent store[KEPT + 1];
};

/* The trial as it was before a precedent began to change it. */
struct undo {
    struct request job;
    struct change **changes_end;
};

struct precedents *precedents_create(struct arena *arena)
{
    struct precedents *precedents = arena_array(arena, 1, sizeof(*precedents));

    for (size_t i = 0; precedents && i <= KEPT; i++)
        precedents->order[i] = &precedents->store[i];
    return precedents;
}

void precedents_prefetch(const struct precedents *precedents)
{
    for (size_t offset = 0; precedents && offset < PREFETCHED_BYTES; offset += CACHE_LINE)
        __builtin_prefetch((const char *)precedents->order[0] + offset);
}

static void move_to_front(struct precedents *precedents, size_t place)
{
    struct precedent *moved = precedents->order[place];

    for (; place > 0; place--)
        precedents->order[place] = precedents->order[place - 1];
    precedents->order[0] = moved;
}

static bool is_same(const struct answer *a, const struct answer *b)
{
    return a->type == b->type && a->number == b->number && !a->text.start == !b->text.start &&
           slice_equals(a->text, b->text);
}

static void prepare_undo(struct undo *undo, struct trial *trial)
{
    undo->job = *trial->job;
    undo->changes_end = &trial->verdict->changes;
    while (*undo->changes_end)
        undo->changes_end = &(*undo->changes_end)->next;
}

static bool follow(const struct precedent *precedent, struct trial *trial)
{
    const struct step *step = precedent->steps;
    const struct step *end = step + precedent->step_count;
    const bool minded_excuse = trial->minds_excuse;
    struct undo undo;

    for (undo.changes_end = NULL; step < end; step++) {
        if (step->question.changes_job && !undo.changes_end)
            prepare_undo(&undo, trial);

        const struct answer answer = step->question.ask(trial, &step->question);
        if (!is_same(&answer, &step->answer))
            break;
    }
    if (step == end)
        return true;

    if (undo.changes_end) {
        trial_restore(trial, &undo.job);
        *undo.changes_end = NULL;
    }
    trial->wrote = false;
    trial->minds_excuse = minded_excuse;
    return false;
}

/* ctx.settings is read without a question, so a job with a grant neither follows nor sets one. */
static bool has_grant(const struct trial *trial)
{
    return trial->values != trial->rule->values;
}

bool precedents_follow(struct precedents *precedents, struct trial *trial)
{
    for (size_t i = 0; i < KEPT && !has_grant(trial); i++) {
        const struct precedent *precedent = precedents->order[i];

        if (precedent->cluster_serial == trial->inquiry->cluster->serial &&
            follow(precedent, trial)) {
            move_to_front(precedents, i);
            return true;
        }
    }
    return false;
}

struct precedent *precedents_draft(struct precedents *precedents, const struct trial *trial)
{
    struct precedent *draft = precedents->order[KEPT];

    draft->cluster_serial = trial->inquiry->cluster->serial;
    draft->step_count = draft->text_length = 0;
    return has_grant(trial) ? NULL : draft;
}

static bool keep_text(struct precedent *draft, struct slice *text)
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
static bool is_repeated(const struct precedent *draft, const struct question *question)
{
    for (size_t i = draft->step_count; i-- > 0 && !draft->steps[i].question.changes_job;) {
        const struct question *asked = &draft->steps[i].question;

        if (asked->ask == question->ask && asked->subject == question->subject &&
            asked->number == question->number && slice_equals(asked->words, question->words))
            return true;
    }
    return false;
}

void precedent_note(struct trial *trial, const struct question *question, struct answer answer)
{
    struct precedent *draft = trial->draft;
    struct step step = {*question, answer};

    if (!draft || is_repeated(draft, question))
        return;
    if (draft->step_count < MOST_STEPS && keep_text(draft, &step.question.words) &&
        keep_text(draft, &step.answer.text))
        draft->steps[draft->step_count++] = step;
    else
        trial->draft = NULL;
}

void precedents_keep(struct precedents *precedents)
{
    move_to_front(precedents, KEPT);
}

/*
 * Entering a Lua state that has gone cold costs more than all that most rules then do. A pure
 * policy does the same whenever it gets the same answers, so we note each call's questions and
 * answers. The next time we put those questions ourselves, and if all the answers are the same,
 * the call is already done. Changes to the job are noted as questions too.
 */
#ifndef JOB_SUBMIT_ENGINE_CALL_CACHE_H
#define JOB_SUBMIT_ENGINE_CALL_CACHE_H

#include "job_submit/model/request.h"

struct trial;

enum answer_type {
    ANSWER_NUMBER, /* UNSET is nil */
    ANSWER_FLAG,
    ANSWER_TEXT, /* a NULL start is nil */
    ANSWER_LIST,
};

struct answer {
    enum answer_type type;
    int64_t number;
    struct slice text;
};

/* `ask` may read the trial and nothing else, and touches no Lua state. */
struct question {
    struct answer (*ask)(struct trial *trial, const struct question *question);
    const void *subject; /* lasts as long as the cluster does */
    int64_t number;
    struct slice words;
    bool changes_job;
};

/* The last few calls of one function of one policy. */
struct precedents;

struct precedents *precedents_create(struct arena *arena);

/* Starts to fetch the likeliest into the processor's cache. `precedents` may be NULL. */
void precedents_prefetch(const struct precedents *precedents);

/* Does what the call would do, if a precedent shows what that is. Otherwise it changes nothing. */
bool precedents_follow(struct precedents *precedents, struct trial *trial);

/*
 * Starts to note a call. Gives what trial->draft should be: NULL if the call can be no precedent.
 */
struct precedent *precedents_draft(struct precedents *precedents, const struct trial *trial);

/* Gives up the trial's draft if it has no room. */
void precedent_note(struct trial *trial, const struct question *question, struct answer answer);

/* Makes the draft the first precedent to be tried. */
void precedents_keep(struct precedents *precedents);

static inline struct answer answer_number(int64_t number)
{
    return (struct answer){.type = ANSWER_NUMBER, .number = number};
}

static inline struct answer answer_flag(bool flag)
{
    return (struct answer){.type = ANSWER_FLAG, .number = flag};
}

static inline struct answer answer_text(const char *text)
{
    return (struct answer){.type = ANSWER_TEXT, .text = text ? slice_of(text) : (struct slice){0}};
}

static inline struct answer answer_list(const char *list)
{
    return (struct answer){.type = ANSWER_LIST, .text = slice_of(list)};
}

#endif

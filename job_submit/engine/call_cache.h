/*
 * Entering a Lua state that has gone cold costs more than all that most rules then do. A pure
 * policy does the same whenever it gets the same answers, so we note each call's questions and
 * answers. The next time we put those questions ourselves, and if all the answers are the same,
 * the call is already done. Changes to the job are noted as questions too.
 */
#ifndef JOB_SUBMIT_ENGINE_CALL_CACHE_H
#define JOB_SUBMIT_ENGINE_CALL_CACHE_H

#include "job_submit/model/request.h"

struct eval_state;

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

/* `ask` may read `eval` and nothing else, and touches no Lua state. */
struct question {
    struct answer (*ask)(struct eval_state *eval, const struct question *question);
    const void *subject; /* lasts as long as the cluster does */
    int64_t number;
    struct slice words;
    bool changes_job;
};

/* The last few calls of one function of one policy. */
struct call_cache;

struct call_cache *call_cache_create(struct arena *arena);

/* Starts to fetch the likeliest into the processor's cache. `cache` may be NULL. */
void call_cache_prefetch(const struct call_cache *cache);

/* Does what the call would do, if a cached call shows what that is. Else it changes nothing. */
bool call_cache_follow(struct call_cache *cache, struct eval_state *eval);

/* Starts to note a call. Gives what eval->draft should be: NULL if it cannot be cached. */
struct cached_call *call_cache_draft(struct call_cache *cache, const struct eval_state *eval);

/* Gives up eval->draft if it is full. */
void call_cache_note(struct eval_state *eval, const struct question *question,
                     struct answer answer);

/* Makes the draft the first cached call to be tried. */
void call_cache_keep(struct call_cache *cache);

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

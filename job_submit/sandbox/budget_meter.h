/*
 * Holds a Lua state to its budget, as its allocator and its count hook.
 *
 * Time. The clock is read every few hundred steps. One instruction can cost as much as the largest
 * string or table that it can reach, so the more the state holds in large blocks, the fewer
 * instructions pass between readings.
 *
 * Memory. Lua's string buffers give up at the allocator's first refusal, without collecting, so a
 * hard limit would let garbage fail a run. The allocator therefore lends up to the budget again,
 * and the next instruction collects and judges what is really in use.
 *
 * That a budget has run out is kept here, out of Lua's reach, and raised at every instruction.
 */
#ifndef JOB_SUBMIT_SANDBOX_BUDGET_METER_H
#define JOB_SUBMIT_SANDBOX_BUDGET_METER_H

#include <stdbool.h>

#include "job_submit/sandbox/budget.h"
#include "job_submit/sandbox/cpu_timer.h"
#include "job_submit/sandbox/source_location.h"

struct budget_meter {
    lua_State *lua;
    enum sandbox_result result;
    bool review_due;   /* the allocator has seen something that cannot wait */
    bool stopped;      /* the result has been raised, so `location` is final */
    int stride;        /* instructions between readings of the clock */
    size_t steps_left; /* until the next reading */
    size_t byte_limit;
    size_t bytes;
    size_t refused_size;     /* of a request that did not fit, until a second try does */
    size_t large_bytes;      /* the part of `bytes` that is in large blocks */
    size_t large_bytes_kept; /* by the last collection between runs */
    struct cpu_timer timer;
    struct source_location location; /* where Lua code was last seen */
};

/* Creates meter->lua, or returns -1. The meter must not move afterwards. */
int budget_meter_open(struct budget_meter *meter, size_t byte_limit);
void budget_meter_close(struct budget_meter *meter);

struct budget_meter *budget_meter_of(lua_State *lua);

/* Around each run. The result is SANDBOX_OK unless a budget ran out. */
void budget_meter_start(struct budget_meter *meter, int64_t milliseconds);
enum sandbox_result budget_meter_finish(struct budget_meter *meter);

/* Like sandbox_spend(), for what can cost as much as any instruction: an index or a call. */
void budget_meter_spend_operation(lua_State *lua);

/* Ends the run if `count` pieces of `size` bytes could never fit in the budget. */
void budget_meter_require_room(lua_State *lua, size_t count, size_t size);

#endif

#include "job_submit/sandbox/budget_meter.h"

#include <stdlib.h>

enum {
    STEPS_PER_READING = 256,
    LARGE_BLOCK = 16 * 1024,
    /* The most that instructions may scan between readings, if each scans every large block. */
    BYTES_PER_READING = 16 * 1024 * 1024,
    /* Large garbage beyond this is collected when its run ends, lest it slow the next runs. */
    LARGE_GARBAGE_LIMIT = 256 * 1024,
};

static void on_count(lua_State *lua, lua_Debug *event);

struct budget_meter *budget_meter_of(lua_State *lua)
{
    return *(struct budget_meter **)lua_getextraspace(lua);
}

static bool is_heavy(const struct budget_meter *meter)
{
    return meter->large_bytes > BYTES_PER_READING / STEPS_PER_READING;
}

static int fitting_stride(const struct budget_meter *meter)
{
    if (!is_heavy(meter))
        return STEPS_PER_READING;
    if (meter->large_bytes >= BYTES_PER_READING)
        return 1;
    return (int)(BYTES_PER_READING / meter->large_bytes);
}

/* Lua allows lua_sethook() even in a signal handler, so the allocator may call it. */
static void set_stride(struct budget_meter *meter, int stride)
{
    meter->stride = stride;
    lua_sethook(meter->lua, on_count, LUA_MASKCOUNT, stride);
}

static void request_review(struct budget_meter *meter)
{
    meter->review_due = true;
    if (meter->lua && meter->stride != 1)
        set_stride(meter, 1);
}

static void stop_run(struct budget_meter *meter, enum sandbox_result result)
{
    if (meter->result == SANDBOX_OK)
        meter->result = result;
    request_review(meter);
}

static void count_steps(struct budget_meter *meter, size_t steps)
{
    if (steps < meter->steps_left) {
        meter->steps_left -= steps;
        return;
    }
    meter->steps_left = STEPS_PER_READING;
    if (meter->result == SANDBOX_OK && cpu_timer_expired(&meter->timer, is_heavy(meter)))
        stop_run(meter, SANDBOX_OUT_OF_TIME);
}

static size_t large_part(size_t size)
{
    return size >= LARGE_BLOCK ? size : 0;
}

static void record_resize(struct budget_meter *meter, size_t old_size, size_t size)
{
    meter->bytes += size - old_size;
    meter->large_bytes += large_part(size) - large_part(old_size);
}

/*
 * Refusing large blocks after a stop is what stops a library function that is filling a buffer.
 * Small ones are still granted: each refusal costs a full collection, and unwinding needs a few.
 */
static bool may_grow(struct budget_meter *meter, size_t old_size, size_t size)
{
    count_steps(meter, size / SANDBOX_BYTES_PER_STEP);
    if (size >= LARGE_BLOCK && meter->result != SANDBOX_OK)
        return false;
    bool fits = size - old_size <= 2 * meter->byte_limit - meter->bytes;
    if (!fits)
        meter->refused_size = size;
    else if (size == meter->refused_size)
        meter->refused_size = 0; /* Lua has collected and is asking again */
    return fits;
}

static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    struct budget_meter *meter = context;
    if (!block)
        old_size = 0; /* it is a type tag then */
    if (size == 0) {
        free(block);
        record_resize(meter, old_size, 0);
        return NULL;
    }

    bool grows = size > old_size;
    if (grows && !may_grow(meter, old_size, size)) {
        request_review(meter);
        return NULL;
    }
    void *resized = realloc(block, size);
    if (!resized) {
        stop_run(meter, SANDBOX_STARVED);
        return NULL;
    }
    record_resize(meter, old_size, size);
    if (grows && (size >= LARGE_BLOCK || meter->bytes > meter->byte_limit))
        request_review(meter);
    return resized;
}

static void collect(struct budget_meter *meter)
{
    lua_gc(meter->lua, LUA_GCCOLLECT);
    /* Or Lua 5.4.4 would not collect again until the heap was back at its old size. */
    lua_gc(meter->lua, LUA_GCRESTART);
    if (meter->bytes > meter->byte_limit)
        stop_run(meter, SANDBOX_OUT_OF_MEMORY);
}

static void stop_if_refused(struct budget_meter *meter)
{
    if (meter->refused_size > 0)
        stop_run(meter, SANDBOX_OUT_OF_MEMORY);
}

static void review(struct budget_meter *meter)
{
    stop_if_refused(meter);
    /* Noted even if all is well, because a refused allocation unwinds without telling where. */
    if (!meter->stopped)
        source_location_find(&meter->location, meter->lua);
    if (meter->result == SANDBOX_OK && meter->bytes > meter->byte_limit) {
        collect(meter);
        count_steps(meter, STEPS_PER_READING);
    }
    if (meter->result != SANDBOX_OK) {
        meter->stopped = true;
        lua_pushnil(meter->lua);
        lua_error(meter->lua);
    }
    meter->review_due = false;
    set_stride(meter, fitting_stride(meter));
}

void sandbox_spend(lua_State *lua, size_t steps)
{
    struct budget_meter *meter = budget_meter_of(lua);
    count_steps(meter, steps);
    if (meter->review_due)
        review(meter);
}

static void on_count(lua_State *lua, lua_Debug *event)
{
    (void)event;
    sandbox_spend(lua, STEPS_PER_READING);
}

void budget_meter_spend_operation(lua_State *lua)
{
    sandbox_spend(lua, (size_t)(STEPS_PER_READING / budget_meter_of(lua)->stride));
}

void budget_meter_require_room(lua_State *lua, size_t count, size_t size)
{
    struct budget_meter *meter = budget_meter_of(lua);
    if (size > 0 && count > meter->byte_limit / size)
        stop_run(meter, SANDBOX_OUT_OF_MEMORY);
    if (meter->review_due || count * size >= LARGE_BLOCK)
        review(meter);
}

void budget_meter_start(struct budget_meter *meter, int64_t milliseconds)
{
    meter->result = SANDBOX_OK;
    meter->review_due = false;
    meter->stopped = false;
    meter->refused_size = 0;
    meter->steps_left = STEPS_PER_READING;
    meter->location.line = 0;
    cpu_timer_reset(&meter->timer, milliseconds);
    set_stride(meter, fitting_stride(meter));
}

enum sandbox_result budget_meter_finish(struct budget_meter *meter)
{
    stop_if_refused(meter);
    if (meter->large_bytes < meter->large_bytes_kept)
        meter->large_bytes_kept = meter->large_bytes;
    if (meter->result == SANDBOX_OK && meter->bytes <= meter->byte_limit &&
        meter->large_bytes - meter->large_bytes_kept <= LARGE_GARBAGE_LIMIT)
        return SANDBOX_OK;

    /* The collector allocates in order to shrink the stack, which a stopped run would forbid. */
    enum sandbox_result result = meter->result;
    meter->result = SANDBOX_OK;
    cpu_timer_reset(&meter->timer, CPU_TIMER_FOR_EVER);
    collect(meter);
    meter->large_bytes_kept = meter->large_bytes;
    return result != SANDBOX_OK ? result : meter->result;
}

int budget_meter_open(struct budget_meter *meter, size_t byte_limit)
{
    *meter =
        (struct budget_meter){.byte_limit = byte_limit < SIZE_MAX / 4 ? byte_limit : SIZE_MAX / 4};
    cpu_timer_reset(&meter->timer, CPU_TIMER_FOR_EVER);
    meter->lua = lua_newstate(allocate, meter);
    if (!meter->lua)
        return -1;
    *(struct budget_meter **)lua_getextraspace(meter->lua) = meter;
    return 0;
}

void budget_meter_close(struct budget_meter *meter)
{
    lua_State *lua = meter->lua;
    meter->lua = NULL;
    if (lua)
        lua_close(lua);
}

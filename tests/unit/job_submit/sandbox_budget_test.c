/* Nothing outlasts a budget. A case that escapes shows as a test that never ends. */
#include <lauxlib.h>
#include <pthread.h>

#include "job_submit/sandbox/sandbox.h"
#include "tests/unit/support/lua_jumps.h"
#include "tests/unit/support/testing.h"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long Lua sources span lines */

enum {
    MEGABYTE = 1 << 20,
    SHORT = 5,
    AMPLE = 60000
};

#ifdef __SANITIZE_THREAD__
#define STACK_SIZE (MEGABYTE + 768 * 1024) /* it keeps that much of its own there */
#else
#define STACK_SIZE MEGABYTE
#endif

struct attempt {
    const char *source;
    struct sandbox *sandbox;
    enum sandbox_result result;
    struct problem problem;
};

static int run_source(lua_State *lua)
{
    const struct attempt *attempt = sandbox_owner(lua);
    sandbox_load(lua, "policy.lua", attempt->source, strlen(attempt->source));
    lua_call(lua, 0, 0);
    return 0;
}

static void *run_eval(void *context)
{
    struct attempt *attempt = context;
    attempt->result = sandbox_run(attempt->sandbox, run_source, &attempt->problem);
    return NULL;
}

static void run_on_a_stack_like_slurmctlds(struct attempt *attempt)
{
    pthread_attr_t attributes;
    pthread_t thread;
    assert_int_equal(pthread_attr_init(&attributes), 0);
    assert_int_equal(pthread_attr_setstacksize(&attributes, STACK_SIZE), 0);
    assert_int_equal(pthread_create(&thread, &attributes, run_eval, attempt), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    pthread_attr_destroy(&attributes);
}

/* In a run of its own, whose result does not matter: C code that spends nothing is not stopped. */
static int set_long_string(lua_State *lua)
{
    static char spaces[4 * MEGABYTE];
    if (!spaces[0])
        memset(spaces, ' ', sizeof spaces);
    lua_pushlstring(lua, spaces, sizeof spaces);
    lua_setglobal(lua, "long");
    return 0;
}

static void assert_ends(const char *source, struct sandbox_budget budget, lua_CFunction prepare,
                        enum sandbox_result wanted)
{
    struct attempt attempt = {.source = source};
    attempt.sandbox = sandbox_create(budget, &attempt, NULL);
    assert_non_null(attempt.sandbox);
    if (prepare)
        sandbox_run(attempt.sandbox, prepare, NULL);
    run_on_a_stack_like_slurmctlds(&attempt);
    if (attempt.result != wanted)
        fail_msg("%s\nended with %d, not %d: %s", source, attempt.result, wanted,
                 attempt.problem.text);
    if (wanted == SANDBOX_ERROR)
        assert_contains(attempt.problem.text, "policy.lua:1: ");

    attempt.source = "assert(('a b'):match('%s(%a)') == 'b')";
    run_eval(&attempt);
    assert_int_equal(attempt.result, SANDBOX_OK);
    sandbox_destroy(attempt.sandbox);
}

static void assert_all_time_out(const char *const *sources, lua_CFunction prepare)
{
    for (; *sources; sources++)
        assert_ends(*sources, (struct sandbox_budget){SHORT, 256 * MEGABYTE}, prepare,
                    SANDBOX_OUT_OF_TIME);
}

static void assert_all_end(const char *const *sources, int64_t bytes, enum sandbox_result wanted)
{
    for (; *sources; sources++)
        assert_ends(*sources, (struct sandbox_budget){AMPLE, bytes}, NULL, wanted);
}

#define SPIN "local function spin() while true do end end "
#define ENDLESS "local endless = setmetatable({}, {__len = function() return 1 << 62 end}) "

static void lua_code_cannot_catch_the_end_of_its_time(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "while true do end",
        "local function again() return again() end again()",
        SPIN "pcall(spin)",
        SPIN "return pcall(spin)",
        SPIN "while true do pcall(pcall, spin) end",
        SPIN "while true do xpcall(spin, spin) end",
        SPIN "xpcall(error, spin)",
        SPIN "local closing <close> = setmetatable({}, {__close = spin})",
        SPIN "local closing <close> = setmetatable({}, {__close = spin}) spin()",
        SPIN "local closing <close> = setmetatable({}, {__close = spin}) error('first')",
        SPIN "tostring(setmetatable({}, {__tostring = spin}))",
        SPIN "table.sort({spin, spin, spin}, pcall)",
        SPIN "string.gsub('abc', '.', spin)",
        "local t = {} setmetatable(t, t) t.__call = t while true do pcall(t) end",
        NULL,
    };
    assert_all_time_out(SOURCES, NULL);
}

static void huge_ranges_and_lying_lengths_run_out_of_time(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "table.move({}, 1, 1 << 62, 2)",
        "table.move({}, 2, 1 << 62, 1)",
        ENDLESS "table.insert(endless, 1, 'x')",
        ENDLESS "table.remove(endless, 1)",
        "table.concat(setmetatable({}, {__index = rawlen}), '', 1, 1 << 62)",
        "local t = {} for _ = 1, 1000 do t = setmetatable({}, {__index = t}) end "
        "table.unpack(t, 1, 900000)",
        "table.sort(setmetatable({}, {__len = function() return 1 << 30 end, __index = rawlen, "
        "__newindex = rawequal}))",
        "table.sort(setmetatable({}, {__len = function() return 1 << 30 end}), "
        "getmetatable)",
        "while true do (''):rep(1 << 62) end",
        NULL,
    };
    assert_all_time_out(SOURCES, NULL);
}

static void short_loops_over_long_strings_run_out_of_time(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "while true do local _ = long .. 'x' end",
        "local a, b = long, long .. '' .. '' while true do local _ = a == b end",
        "local a = long while a <= a do end",
        "local a = ('\\0'):rep(1 << 18) while a <= a do end",
        "while true do long:upper() end",
        "while true do long:reverse() end",
        "while true do long:sub(2) end",
        "while true do ('%q'):format(long) end",
        "while true do ('%.0s'):format(long) end",
        "while true do utf8.len(long) end",
        "while true do tonumber(long) end",
        "local one = long .. '1' while true do for _ = one, 0 do end end",
        "while true do pcall(error, long) end",
        "local t = {} for i = 1, 5000 do t[i] = long end table.sort(t)",
        "local t = {} for i = 1, 1 << 15 do t[i] = i end for i = 1, #t do t[i] = nil end "
        "while true do next(t) end",
        NULL,
    };
    assert_all_time_out(SOURCES, set_long_string);
}

static void patterns_run_out_of_time(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "long:find(' .* .*b')",
        "long:match(' .-b')",
        "long:gsub(' +b', ''):find('( *)%1b')",
        "for _ in long:gmatch('%b x') do end",
        "('a'):rep(60):match(('a?'):rep(60) .. ('a'):rep(60) .. '%d')",
        "long:gsub('', ('%1'):rep(10000))",
        "while true do long:find('b', 1, true) end",
        "while true do ('x'):find('[' .. long .. ']') end",
        NULL,
    };
    assert_all_time_out(SOURCES, set_long_string);
}

static void collecting_at_the_edge_of_memory_runs_out_of_time(void **state)
{
    (void)state;
    assert_ends("local kept = ('x'):rep(950000) while true do local _ = {kept:byte(1, 900)} end",
                (struct sandbox_budget){SHORT, MEGABYTE}, NULL, SANDBOX_OUT_OF_TIME);
}

static void lua_code_cannot_catch_the_end_of_its_memory(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "local list while true do list = {list} end",
        "local t = {} while true do t[#t + 1] = 1 end",
        "local s = 'x' while true do s = s .. s end",
        "local s = ('x'):rep(500000) return s .. s .. s .. s .. s .. s",
        "return pcall(string.rep, 'x', 1 << 50)",
        "(''):rep(1 << 50, 'x')",
        "('xxxx'):rep(math.maxinteger)",
        "while true do pcall(string.pack, 'c2000000000', '') end",
        "local function hoard() local t = {} while true do t = {t} end end xpcall(hoard, hoard)",
        "local function deeper() return 1 + deeper() end pcall(deeper)",
        "local s = ('x'):rep(9000) s:gsub('.', s)",
        "('x'):match(('.'):rep(100000))",
        "local s, t = ('x'):rep(9000), {} for i = 1, 9000 do t[i] = s end "
        "math.max(table.unpack(t))",
        NULL,
    };
    assert_all_end(SOURCES, MEGABYTE, SANDBOX_OUT_OF_MEMORY);
}

static void deep_recursion_is_an_error_within_a_small_stack(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "local function f() return 1 + f() end f()",
        "local function f() ('x'):gsub('.', f) end f()",
        "local t = setmetatable({}, {}) getmetatable(t).__index = "
        "function() ('x'):gsub('.', t) end return t.x",
        "local function f() table.sort({1, 2}, f) end f()",
        "local t = {} setmetatable(t, {__tostring = function() return ('%s'):format(t) end}) "
        "tostring(t)",
        "table.concat(setmetatable({}, {__index = table.concat, __len = function() return 1 end}))",
        "local function f() ('x'):gsub('.', f) end error(select(2, xpcall(f, f)))",
        NULL,
    };
    assert_all_end(SOURCES, 256 * MEGABYTE, SANDBOX_ERROR);
}

static void what_is_merely_large_succeeds(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "assert((''):rep(1 << 62) == '')",
        "assert(#('a'):rep(9000):match(('a?'):rep(9000)) == 9000)",
        "assert(#(('('):rep(90000) .. (')'):rep(90000)):match('%b()') == 180000)",
        /* Each of these would take hours if it were quadratic. */
        "local s = ('a'):rep(4 << 20) assert(not (s:find('(.*)b') or s:find('.-b')))",
        "local s = ('a'):rep(4 << 20) assert(not (s:find('(%w+)=') or s:find('%f[%w]%w+=')))",
        NULL,
    };
    assert_all_end(SOURCES, 16 * MEGABYTE, SANDBOX_OK);
}

static void garbage_does_not_count_as_memory(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "local kept = ('x'):rep(700000) for i = 1, 50000 do local _ = {i} end",
        "local kept = ('x'):rep(300000) for _ = 1, 30 do kept:upper() end",
        NULL,
    };
    assert_all_end(SOURCES, MEGABYTE, SANDBOX_OK);
}

/* NOLINTEND(bugprone-suspicious-missing-comma) */

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lua_code_cannot_catch_the_end_of_its_time),
        cmocka_unit_test(huge_ranges_and_lying_lengths_run_out_of_time),
        cmocka_unit_test(short_loops_over_long_strings_run_out_of_time),
        cmocka_unit_test(patterns_run_out_of_time),
        cmocka_unit_test(collecting_at_the_edge_of_memory_runs_out_of_time),
        cmocka_unit_test(lua_code_cannot_catch_the_end_of_its_memory),
        cmocka_unit_test(deep_recursion_is_an_error_within_a_small_stack),
        cmocka_unit_test(what_is_merely_large_succeeds),
        cmocka_unit_test(garbage_does_not_count_as_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

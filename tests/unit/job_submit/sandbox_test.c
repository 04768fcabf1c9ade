#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <time.h>

#include "job_submit/sandbox/sandbox.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/lua_jumps.h"
#include "tests/unit/support/testing.h"

static const struct sandbox_budget AMPLE = {.milliseconds = 60000, .bytes = 16 << 20};

static struct {
    struct sandbox *sandbox;
    const char *source;
    char returned[512];
    struct problem problem;
    int kilobytes;
} fixture;

static int run_source(lua_State *lua)
{
    sandbox_load(lua, "policy.lua", fixture.source, strlen(fixture.source));
    lua_call(lua, 0, 1);
    snprintf(fixture.returned, sizeof fixture.returned, "%s", luaL_tolstring(lua, -1, NULL));
    fixture.kilobytes = lua_gc(lua, LUA_GCCOUNT);
    return 1;
}

static enum sandbox_result run(const char *source)
{
    fixture.source = source;
    return sandbox_run(fixture.sandbox, run_source, &fixture.problem);
}

static const char *value_of(const char *source)
{
    if (run(source) != SANDBOX_OK)
        fail_msg("%s: %s", source, fixture.problem.text);
    return fixture.returned;
}

static const char *error_of(const char *source)
{
    assert_int_equal(run(source), SANDBOX_ERROR);
    return fixture.problem.text;
}

static void start_with(struct sandbox_budget budget)
{
    sandbox_destroy(fixture.sandbox);
    fixture.sandbox = sandbox_create(budget, &fixture, NULL);
    assert_non_null(fixture.sandbox);
}

static int set_up(void **state)
{
    (void)state;
    start_with(AMPLE);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sandbox_destroy(fixture.sandbox);
    fixture.sandbox = NULL;
    return 0;
}

static int check_arrival(lua_State *lua)
{
    if (lua_gettop(lua) != 0 || sandbox_owner(lua) != &fixture)
        return luaL_error(lua, "wrong stack or owner");
    return 0;
}

static void a_body_gets_an_empty_stack_its_owner_and_the_earlier_globals(void **state)
{
    (void)state;
    error_of("kept = 7 error('x')");
    assert_int_equal(sandbox_run(fixture.sandbox, check_arrival, NULL), SANDBOX_OK);
    assert_string_equal(value_of("return kept"), "7");
}

static void only_harmless_globals_exist(void **state)
{
    (void)state;
    assert_string_equal(
        value_of("local names = {} for name in pairs(_G) do names[#names + 1] = name end "
                 "table.sort(names) return table.concat(names, ' ')"),
        "_G _VERSION assert error getmetatable ipairs math next pairs pcall rawequal rawget rawlen "
        "rawset select setmetatable string table tonumber tostring type utf8 xpcall");
    assert_string_equal(value_of("return ('').dump or math.random or math.randomseed"), "nil");
    assert_string_equal(value_of("return getmetatable('') or getmetatable(_G)"), "false");
}

static void errors_say_where_and_what(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"\nreturn os.time()", "policy.lua:2: undefined global 'os'"},
        {"error('plain')", "policy.lua:1: plain"},
        {"\n\nerror('%s%n', 0)", "policy.lua:3: %s%n"},
        {"local function f() error('caller', 2) end\nf()", "policy.lua:2: caller"},
        {"assert(false)", "policy.lua:1: assertion failed!"},
        {"error(42)", "policy.lua:1: 42"},
        {"error()", "policy.lua:1: the error is a nil value, not a message"},
        {"error(setmetatable({}, {__tostring = error}))",
         "policy.lua:1: the error is a table value, not a message"},
        {"\nreturn 1 +", "policy.lua:2: unexpected symbol near <eof>"},
        {"\x1bLua", "policy.lua: attempt to load a binary chunk (mode is 't')"},
        {"('x'):find('[a')", "policy.lua:1: malformed pattern (missing ']')"},
        {"('x'):match()",
         "policy.lua:1: bad argument #1 to 'match' (string expected, got no value)"},
        {"setmetatable({}, {__gc = error})", "policy.lua:1: a metatable may not have __gc"},
        {"setmetatable({}, {__call = {}})", "policy.lua:1: __call must be a function"},
        {"setmetatable({}, {__mode = 'k'})", "policy.lua:1: a metatable may not have __mode"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(error_of(CASES[i][0]), CASES[i][1]);
}

static void a_huge_message_is_cut_between_characters(void **state)
{
    (void)state;
    const char *message = error_of("error(('\\u{20ac}'):rep(1 << 20))");
    assert_contains(message, "policy.lua:1: \u20ac");
    assert_contains(message, "\u20ac...");
}

static void source_that_nests_too_deeply_is_an_error(void **state)
{
    (void)state;
    static char source[100000] = "return ";
    memset(source + strlen(source), '(', sizeof source - sizeof "return ");
    assert_contains(error_of(source), "policy.lua:");
    assert_contains(fixture.problem.text, "overflow");
}

static void a_verdict_names_the_line_and_the_budget(void **state)
{
    (void)state;
    start_with((struct sandbox_budget){.milliseconds = 2, .bytes = 100000});
    assert_int_equal(run("pcall(function()\nwhile true do end\nend)\nx = 1"), SANDBOX_OUT_OF_TIME);
    assert_string_equal(fixture.problem.text, "policy.lua:2: ran out of time (the budget is 2 ms)");
    start_with((struct sandbox_budget){.milliseconds = AMPLE.milliseconds, .bytes = 100000});
    assert_int_equal(run("\nlocal s = 'x' while true do s = s .. s .. s end"),
                     SANDBOX_OUT_OF_MEMORY);
    assert_contains(fixture.problem.text, "policy.lua:2: ");
    assert_int_equal(run("\n\nreturn ('x'):rep(1e9)"), SANDBOX_OUT_OF_MEMORY);
    assert_string_equal(fixture.problem.text,
                        "policy.lua:3: ran out of memory (the budget is 100000 bytes)");
}

static int spend_for_ever(lua_State *lua)
{
    for (;;)
        sandbox_spend(lua, 1);
    return 0;
}

static int wait_and_spend(lua_State *lua)
{
    for (int i = 0; i < 6; i++) {
        sandbox_spend(lua, 1000);
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    return 0;
}

static void c_code_pays_for_work_but_not_for_waiting(void **state)
{
    (void)state;
    start_with((struct sandbox_budget){.milliseconds = 20, .bytes = AMPLE.bytes});
    assert_int_equal(sandbox_run(fixture.sandbox, spend_for_ever, NULL), SANDBOX_OUT_OF_TIME);
    assert_int_equal(sandbox_run(fixture.sandbox, wait_and_spend, NULL), SANDBOX_OK);
}

static void memory_stays_flat_and_large_garbage_goes_at_once(void **state)
{
    (void)state;
    value_of("return #('x'):rep(4 << 20)");
    for (int i = 0; i < 5000; i++) {
        value_of("return {('word '):rep(40):match('(%a+) (%a+)')}");
        assert_in_range(fixture.kilobytes, 1, 100);
    }
}

static void a_run_can_use_all_that_the_last_one_dropped(void **state)
{
    (void)state;
    start_with((struct sandbox_budget){.milliseconds = AMPLE.milliseconds, .bytes = 1 << 20});
    for (int i = 0; i < 3; i++) {
        value_of("local t for i = 1, 11000 do t = {t} end");
        assert_string_equal(value_of("return #('x'):rep(900000)"), "900000");
    }
}

static void impossible_budgets_are_refused(void **state)
{
    (void)state;
    assert_null(sandbox_create((struct sandbox_budget){0, 1 << 20}, NULL, &fixture.problem));
    assert_contains(fixture.problem.text, "more than zero");
    for (int64_t bytes = 1; bytes < 10000; bytes *= 3) {
        assert_null(sandbox_create((struct sandbox_budget){50, bytes}, NULL, &fixture.problem));
        assert_contains(fixture.problem.text, "out of memory");
    }
    start_with((struct sandbox_budget){INT64_MAX, INT64_MAX});
    assert_string_equal(value_of("for _ = 1, 1e4 do end return 1"), "1");
}

/* The functions that the sandbox replaces or guards, with every mix of some awkward arguments. */
static const char LIBRARY_SCAN[] =
    "local sum = 0\n"
    "local function note(...) for i = 1, select('#', ...) do\n"
    "  local value = select(i, ...)\n"
    "  local text = type(value) == 'table' and 'table' or tostring(value)\n"
    "  sum = sum * 31 + #text\n"
    "  for at = 1, #text do sum = sum * 31 + text:byte(at) end\n"
    "end end\n"
    "local function outcome(ok, ...) note(ok) if ok then note(...) end end\n"
    "local function try(f, ...)\n"
    "  local list = {'c', 'a', 2}\n"
    "  outcome(pcall(f, list, ...))\n"
    "  for i = -2, 8 do note(list[i]) end\n"
    "end\n"
    "local values = table.pack(nil, -1, 0, 1, 2, 3, 4, 5, '2', 1.5)\n"
    "for i = 1, values.n do local a = values[i]\n"
    "  try(table.insert, a) try(table.remove, a) try(table.sort, a)\n"
    "  for j = 1, values.n do local b = values[j]\n"
    "    try(table.insert, a, b) try(table.unpack, a, b) try(table.concat, ',', a, b)\n"
    "    outcome(pcall(string.rep, 'ab', a, b)) outcome(pcall(string.rep, '', a, b))\n"
    "    outcome(pcall(string.gsub, 1212, a, b)) outcome(pcall(math.max, a, b))\n"
    "    for k = 1, values.n do try(table.move, a, b, values[k]) end\n"
    "  end\n"
    "end\n"
    "local most, least = math.maxinteger, math.mininteger\n"
    "try(table.move, least, most, 1) try(table.move, 1, 2, most) try(table.move, 1, 1, most)\n"
    "try(table.unpack, least, most) try(table.unpack, most, most) try(table.insert, least, 1)\n"
    "note(table.unpack(table.move({1, 2, 3}, 1, 3, 2, {0})))\n"
    "note(xpcall(error, string.upper, 'x')) note(xpcall(math.min, error, 3, 2))\n"
    "local list = {2, 3, 1} table.sort(list, function(a, b) return a > b end)\n"
    "note(table.unpack(list)) note(('x'):find('x', least)) note(('x'):find('x', most))\n"
    "return sum";

static void replaced_functions_behave_like_luas_own(void **state)
{
    (void)state;
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    assert_int_equal(luaL_dostring(lua, LIBRARY_SCAN), LUA_OK);
    assert_string_equal(value_of(LIBRARY_SCAN), lua_tostring(lua, -1));
    lua_close(lua);
}

static void a_metatable_gains_no_forbidden_metamethod_later(void **state)
{
    (void)state;
    assert_contains(error_of("local t = {} setmetatable(t, t) t.__call = t t()"),
                    "attempt to call a table value");
    assert_string_equal(value_of("local t = {__call = function() return 1 end} setmetatable(t, t) "
                                 "rawset(getmetatable(t), '__call', t) return t()"),
                        "1");
    value_of("weak = setmetatable({{}}, {}) getmetatable(weak).__mode = 'v' "
             "getmetatable(weak).__gc = error");
    value_of("return #('x'):rep(1 << 19)"); /* so much garbage is collected after its run */
    assert_string_equal(value_of("return type(weak[1])"), "table");
}

static void metatables_work_as_in_lua(void **state)
{
    (void)state;
    static const char *const SOURCES[] = {
        "local class = {x = 1} local t = setmetatable({}, class) class.__index = class "
        "return t.x == 1 and t.y == nil and getmetatable(t) == class",
        "local class = {} local t = setmetatable({}, class) local before = t.x "
        "function class:__index(key) return self == t and key end return t.x == 'x' and not before",
        "local m = {__add = function() return 3 end, __eq = function() return true end} "
        "return setmetatable({}, m) + 1 == 3 and setmetatable({}, m) == setmetatable({}, m)",
        "local t = setmetatable(setmetatable({}, {}), {__index = {x = 1}}) "
        "return t.x == 1 and getmetatable(setmetatable(t, nil)) == nil",
        "local t = setmetatable({}, {true, __metatable = 7}) "
        "return getmetatable(t) == 7 and not pcall(setmetatable, t, {})",
        "return not pcall(setmetatable, _G, nil) and not pcall(setmetatable, {})",
    };
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        assert_string_equal(value_of(SOURCES[i]), "true");
    assert_contains(error_of("local t = {} setmetatable(t, t) t.__index = t return t.x"),
                    "stack overflow");
}

static void each_allocation_of_creating_may_fail(void **state)
{
    (void)state;
    for (size_t nth = 1;; nth++) {
        allocation_fail_at(nth);
        struct sandbox *sandbox = sandbox_create(AMPLE, NULL, &fixture.problem);
        bool failed = allocation_restore();
        assert_int_equal(sandbox == NULL, failed);
        sandbox_destroy(sandbox);
        if (!failed)
            break;
        assert_contains(fixture.problem.text, "out of memory");
    }
}

static void each_allocation_of_a_run_may_fail(void **state)
{
    (void)state;
    static const char SOURCE[] =
        "local words = {}\n"
        "for word in ('b a c '):rep(3):gmatch('%a') do table.insert(words, word) end\n"
        "table.sort(words) xpcall(error, tostring, {}) pcall(string.rep, 'x', 20000)\n"
        "local long = table.concat(words):rep(200):gsub(('(.)'):rep(9), '%9%1')\n"
        "return ('%d %s'):format(#long, long:sub(1, 2))";
    for (size_t nth = 1;; nth++) {
        start_with(AMPLE);
        allocation_fail_at(nth);
        enum sandbox_result result = run(SOURCE);
        bool failed = allocation_restore();
        assert_int_equal(result, failed ? SANDBOX_STARVED : SANDBOX_OK);
        assert_string_equal(value_of(SOURCE), "400 ca");
        if (!failed)
            break;
    }
}

#define sandbox_test(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandbox_test(a_body_gets_an_empty_stack_its_owner_and_the_earlier_globals),
        sandbox_test(only_harmless_globals_exist),
        sandbox_test(errors_say_where_and_what),
        sandbox_test(a_huge_message_is_cut_between_characters),
        sandbox_test(source_that_nests_too_deeply_is_an_error),
        sandbox_test(a_verdict_names_the_line_and_the_budget),
        sandbox_test(c_code_pays_for_work_but_not_for_waiting),
        sandbox_test(memory_stays_flat_and_large_garbage_goes_at_once),
        sandbox_test(a_run_can_use_all_that_the_last_one_dropped),
        sandbox_test(impossible_budgets_are_refused),
        sandbox_test(replaced_functions_behave_like_luas_own),
        sandbox_test(each_allocation_of_creating_may_fail),
        sandbox_test(a_metatable_gains_no_forbidden_metamethod_later),
        sandbox_test(metatables_work_as_in_lua),
        sandbox_test(each_allocation_of_a_run_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#!/usr/bin/env bats
# conduct test holds a policy to its `pure = true`. No cluster is needed.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export SLURM_CONF=$PWD/slurm.conf PATH=$BUILD:${SLURM_PREFIX:+$SLURM_PREFIX/bin:}$PATH
    mkdir mine
    printf '%s\n' 'One' '  sbatch -J one' '  accepted' 'Two' '  sbatch -J two' '  accepted' \
        >mine/rule.examples
}

# Usage: write_policy TOP CHECK [REWRITE]
write_policy() {
    cat >mine/rule.lua <<END
$1
return {
  pure = ${PURE:-true},
  settings = { words = { "b", "a" } },
  check = function(job, ctx) $2 end,
  rewrite = function(job, ctx) ${3:-} end,
}
END
}

# Usage: assert_changes NAME TOP CHECK [REWRITE]
assert_changes() {
    write_policy "${@:2}"
    run -1 conduct test --policies mine
    assert_contains "$output" "FAIL rule: it is marked pure, but is not mine/rule.lua changes \`$1\`,"
}

# Usage: assert_pure TOP CHECK [REWRITE]
assert_pure() {
    write_policy "$@"
    run -0 conduct test --policies mine
    assert_contains "$output" "2 passed, 0 failed"
}

@test "a counter fails once, with its name and the fix, though every example passes" {
    assert_changes count 'local count = 0' 'count = count + 1 if count > 99 then ctx.reject("No.") end'
    assert_contains "$output" "Fix: change only locals of the function, or remove \`pure = true\`."
    assert_contains "$output" "2 passed, 1 failed"
    PURE=false assert_pure 'local count = 0' 'count = count + 1'
}

@test "whatever outlasts a call is found, wherever it is kept" {
    assert_changes count 'count = 0' 'count = count + 1'
    assert_changes last '' 'last = job.name'
    assert_changes first 'first = true' 'first = nil'
    assert_changes seen 'local seen = {}' 'seen[job.user] = true'
    assert_changes deep 'local deep = { { by = {} } }' 'deep[1].by.user = job.user'
    assert_changes flag 'local flag = false' 'flag = not flag'
    assert_changes seed 'local seed = 0.5 local function random() seed = seed * 3.7 % 1 end' 'random()'
    assert_changes started 'local started' 'started = started or ctx.now'
    assert_changes object 'local object = setmetatable({}, { __index = {} })' 'getmetatable(object).n = 1'
    assert_changes string '' 'string.last = job.name'
    assert_changes ctx.last '' 'ctx.last = job.name'
    assert_changes ctx.settings '' 'table.sort(ctx.settings.words)'
    assert_changes ctx.cards '' 'table.sort(ctx.cards, function(a, b) return a.memory > b.memory end)'
    assert_changes ctx.kinds '' 'ctx.kinds[1].cpus = ctx.kinds[1].cpus - 1'
    assert_changes ctx.partitions '' 'ctx.partitions.lab = nil'
}

@test "so is what a rewrite leaves for its check, or only an edit, a wait or a later example keeps" {
    assert_changes name 'local name' 'name = nil' 'name = job.name'
    assert_changes edits 'local edits = 0' 'if ctx.event == "update" then edits = edits + 1 end'
    assert_changes waits 'local waits = 0' '' 'if ctx.event == "wait" then waits = waits + 1 end'
    assert_changes count 'local count = 0' 'if job.name == "two" then count = count + 1 end'
}

@test "so is what a module keeps" {
    mkdir mine/lib
    echo 'local calls = 0 return { count = function() calls = calls + 1 end, seen = {} }' >mine/lib/kept.lua
    echo 'return { inner = require("kept") }' >mine/lib/outer.lua
    assert_changes calls 'local kept = require("kept")' 'kept.count()'
    assert_changes kept 'local kept = require("kept")' 'kept.seen[job.user] = true'
    assert_changes calls 'local outer = require("outer")' 'outer.inner.count()'
    assert_pure 'local kept = require("kept")' 'local _ = kept.seen[job.user]'
}

@test "a policy without examples is tried on a plain job" {
    rm mine/rule.examples
    assert_changes count 'local count = 0' 'count = count + job.gpus'
    write_policy '' 'local _ = job.gpus'
    run -0 conduct test --policies mine
}

@test "a policy that goes by chance or by the machine's clock fails" {
    write_policy '' '' 'job.comment = tostring({})'
    run -1 conduct test --policies mine
    assert_contains "$output" "mine/rule.lua decides the same job in two ways."
    write_policy '' '' 'job.nice = math.random(9)'
    run -1 conduct test --policies mine
    assert_contains "$output" "random"
    write_policy '' '' 'job.nice = os.time()'
    run -1 conduct test --policies mine
    assert_contains "$output" "undefined global 'os'"
}

@test "constants, cycles, large tables, locals, ctx.now and grants are no fault" {
    assert_pure 'local t = { 0 / 0 } t.t, t[t] = t, function() return t end' 'local _ = t.t[t]()'
    assert_pure 'local t = {} for i = 1, 30000 do t[i] = { i } end' 'local _ = #t'
    assert_pure '' 'local n = 0 for _, kind in ipairs(ctx.kinds) do n = n + kind.gpus end'
    assert_pure '' 'table.sort(conduct.filter(ctx.settings.words, string.len))'
    assert_pure '' '' 'job.nice = ctx.now % 100 job.env.A = #ctx.candidates()'
    assert_pure '' 'if ctx.event ~= "submit" then error("no edits") end'
    printf '  given [grant g] %s\n' 'user = user' 'until = 2999-01-01' 'rule.words = c' >>mine/rule.examples
    assert_pure '' 'local _ = ctx.settings.words'
}

@test "a pure policy is not blamed for what another one does to the job" {
    echo 'local n = 0 return { order = 1, rewrite = function(job) n = n + 1 job.nice = n end }' >mine/turns.lua
    rm mine/rule.examples
    write_policy '' 'ctx.warn("It has {nice}.", nil, { nice = job.nice })'
    run -0 conduct test --policies mine
}

#!/usr/bin/env bats
# Nothing in the settings, the policies or a request takes the controller down or holds it up.

load helpers

LIMITS=(--time=5 --mem=10 --hold)

setup_file() {
    start_cluster --nodes 'NodeName=gpu1 Gres=gpu:t4:4' --slurm-conf \
        'SchedulerParameters=max_script_size=20000000,max_submit_line_size=2097152'
}

# Each test starts from the shipped policies and no settings, and with an unread log.
setup() {
    cluster_setup
    POLICIES=$CLUSTER/conduct.d
    mark_log
}

teardown() {
    cluster_teardown || return
    [[ -z ${INTERRUPTED:-} && -n $(compgen -G "$POLICIES/site-*") ]] || return 0
    rm "$POLICIES"/site-*
    reload
}

mark_log() {
    LOG_MARK=$(wc -c <"$CONTROLLER_LOG")
}

new_log() {
    tail -c "+$((LOG_MARK + 1))" "$CONTROLLER_LOG"
}

newly_logged() {
    assert_contains "$(new_log)" "$1"
}

# Usage: write_policy ID CHECK
# The check's body is on line 2.
write_policy() {
    printf 'return { check = function(job, ctx)\n%s\nend }\n' "$2" >"$POLICIES/$1.new"
    mv "$POLICIES/$1.new" "$POLICIES/$1.lua"
}

# Usage: reload LINE...
# Writes the settings, and waits until all that is on disk is in force. The witness tells that this
# loading is meant, and not one that an earlier edit set off.
reload() {
    local witness=witness-$BATS_TEST_NUMBER-$((++RELOADS))-
    write_conduct_conf "$@"
    write_policy "$witness" ''
    eventually newly_logged "$witness"
}

try() {
    submit "$USER_A" "${LIMITS[@]}" "$@"
}

@test "edits of the settings and the policies take effect with no restart" {
    local pid
    pid=$(controller_pid)
    write_policy site-name 'if job.name == "bad" then ctx.reject("First wording.") end'
    reload '[gpu-limit]' 'max = 3'
    run -0 try --gpus=3
    run -1 try --job-name=bad
    assert_contains "$output" "[site-name] First wording."

    write_policy site-name 'if job.name == "bad" then ctx.reject("Second wording.") end'
    reload
    run -1 try --gpus=3 --job-name=bad
    assert_contains "$output" "[site-name] Second wording."
    assert_contains "$output" "[gpu-limit] This job asks for 3 GPUs"

    rm "$POLICIES/site-name.lua"
    eventually try --job-name=bad
    assert_equal "$(controller_pid)" "$pid"
}

@test "a broken edit keeps the last good version, and the log names its file and line" {
    write_policy site-name 'if job.name == "bad" then ctx.reject("Still here.") end'
    reload '[gpu-limit]' 'max = 1'

    write_policy site-name 'if job.name = "bad" then end'
    reload '[gpu-limit]' 'max = several'
    newly_logged "site-name.lua:2: "
    newly_logged "site-name keeps its last good version"
    newly_logged "conduct.conf:4: max: "
    newly_logged "the last good settings stay in force"
    run -1 try --gpus=2 --job-name=bad
    assert_contains "$output" "[site-name] Still here."
    assert_contains "$output" "The limit is 1 per person"

    mkfifo pipe
    mv pipe "$CLUSTER/conduct.conf"
    eventually newly_logged "cannot read $CLUSTER/conduct.conf"
    run -1 try --gpus=2
}

@test "a rule that warns, audits or is off lets the job in, and tells whom it should" {
    local mode
    for mode in warn audit off; do
        write_policy "site-$mode" 'ctx.reject("Broken.")'
    done
    reload '[site-warn]' 'mode = warn' '[site-audit]' 'mode = audit' '[site-off]' 'mode = off'
    run -0 --separate-stderr try
    assert_equal "$(job_state "$output")" PENDING
    # shellcheck disable=SC2154 # run sets it.
    assert_equal "$(unwrapped "$stderr")" "[site-warn] Warning: Broken. "
    eventually newly_logged "[site-audit] audited, a job of $USER_A: Broken."
    refute_contains "$(new_log)" "[site-off]"
}

@test "a policy that loops or eats memory follows its on_error, and the other rules stand" {
    write_policy site-loop 'while job.name == "loop" do pcall(string.find, ("a"):rep(9999), "(.*)b") end'
    write_policy site-eat 'while job.name == "eat" do _G[#_G + 1] = ("x"):rep(1 << 20) end'
    reload 'memory_budget = 4M'
    run -0 try --job-name=loop
    run -0 try --job-name=eat
    newly_logged "[site-loop] failed on a job of $USER_A, which it lets pass"
    newly_logged "site-loop.lua:2: ran out of time"
    newly_logged "site-eat.lua:2: ran out of memory"
    run -1 try --job-name=loop --gpus=3
    assert_contains "$output" "[gpu-limit]"

    reload 'memory_budget = 4M' '[site-loop]' 'on_error = reject' '[site-eat]' 'on_error = reject'
    for _ in 1 2 3 4; do
        run -1 try --job-name=loop
        assert_contains "$output" "[site-loop] This rule failed to judge the job."
    done
    run -1 try --job-name=eat
    assert_contains "$output" "[site-eat] This rule failed to judge the job."
    run -0 try
    refute_contains "$(new_log)" "set aside"
}

@test "a policy that fails on any job is set aside until it is mended" {
    write_policy site-loop 'while true do end'
    reload
    for _ in 1 2 3 4; do
        run -0 try
    done
    newly_logged "[site-loop] fails on any job, and is set aside for a minute"
    newly_logged "which it lets pass: it is set aside"

    write_policy site-loop 'ctx.reject("Mended.")'
    reload
    run -1 try
    assert_contains "$output" "[site-loop] Mended."
}

@test "format strings, terminal escapes and invalid UTF-8 in a request stay text" {
    local hostile=$'%n%s%s \e[2J\xff\xc3 {max}' id
    run -1 try --gpus=1 --job-name="debug $hostile" --comment="gpumem=$hostile"
    assert_contains "$output" 'debug %n%s%s \x1b[2J\xff\xc3 {max}'
    assert_contains "$output" "[small-gpu-first]"

    id=$(try --gpus=3 --job-name="$hostile" --comment="exception=$hostile")
    run -1 as "$USER_A" scontrol update JobId="$id" Comment=exception=none JobName="debug $hostile"
    newly_logged 'debug %n%s%s \x1b[2J\xff\xc3 {max}'
    refute_contains "$(new_log | grep -a conduct:)" $'\e'
    refute_contains "$(new_log)" "failed on a job"
}

@test "a 4 MB script and a huge environment are judged like any other" {
    {
        printf '%s\n' '#!/bin/sh' 'export CUDA_VISIBLE_DEVICES=0'
        head -c 500000 < <(yes 'a;b;c;d')
        printf '\njupyter lab\n'
        head -c 3600000 < <(yes 'server (')
    } >large.sh
    seq --format='VARIABLE_%0500.0f=1' 2000 | tr '\n' '\0' >large.env
    run -1 try --gpus=1 --time=600 --export-file=large.env large.sh
    assert_contains "$output" "[notebook-time] This GPU notebook"
    assert_contains "$output" "[gpu-index] Warning: Line 2 "
    run -0 try --comment=benchmark --export-file=large.env large.sh
    assert_contains "$output" "OMP_DYNAMIC=false"
    refute_contains "$(new_log)" "failed on a job"
}

@test "past a size limit the refusal says which" {
    { echo '#!/bin/sh'; head -c 17000000 < <(yes); } >vast.sh
    run -1 try vast.sh
    assert_contains "$output" "[conduct] This request is too large to be judged: script > 16777216 bytes."
    run -1 try --exclude='a[1-9999]b[1-9999]'
    assert_contains "$output" "too large to be judged: exclude > 1001 nodes."
}

@test "what an admin wrote in AdminComment is kept" {
    local id
    id=$(try --gpus=1)
    scontrol update JobId="$id" AdminComment="ticket 7"
    as "$USER_A" scontrol update JobId="$id" TresPerJob=gres:gpu:2
    run -0 job_field "$id" AdminComment
    assert_contains "$output" "ticket 7 conduct{gpu-limit: "
}

@test "a controller starts with broken settings and policies, and says what is not enforced" {
    cluster stop-controller
    write_conduct_conf '[gpu-limit]' 'mxa = 9' 'nonsense'
    write_policy site-broken 'if'
    echo 'while true do end' >"$POLICIES/site-endless.lua"
    mkfifo "$POLICIES/site-fifo.lua"
    cluster start-controller
    newly_logged "conduct.conf:4: unknown key"
    newly_logged "conduct.conf:5: "
    newly_logged "site-broken is NOT enforced"
    newly_logged "site-endless is NOT enforced"
    newly_logged "site-fifo is NOT enforced"
    run -1 try --gpus=3
    assert_contains "$output" "[gpu-limit]"
}

@test "a controller starts with no policy folder, and picks it up later" {
    cluster stop-controller
    mv "$POLICIES" "$POLICIES.away"
    cluster start-controller
    newly_logged "the rules keep their last good versions"
    run -1 try --gpus=3

    cluster stop-controller
    rm "$CLUSTER/conduct-state/last-good.json"
    cluster start-controller
    newly_logged "NO rule is enforced"
    run -0 try --gpus=3

    mv "$POLICIES.away" "$POLICIES"
    eventually grep -q gpu-limit.lua "$CLUSTER/conduct-state/last-good.json"
    run -1 try --gpus=3
}

@test "the plugin can be removed and added again by a reconfigure" {
    local held
    held=$(try --gpus=2)
    cp "$SLURM_CONF" with-plugin.conf
    sed -i '/^JobSubmitPlugins=/d' "$SLURM_CONF"
    scontrol reconfigure
    eventually try --gpus=3
    # A newer slurmd restarts now, and a second reconfigure meanwhile would kill it.
    srun --quiet --time=1 --mem=10 true

    cp with-plugin.conf "$SLURM_CONF"
    scontrol reconfigure
    eventually newly_logged "conduct: loaded"
    run -1 try --gpus=3
    assert_contains "$output" "[gpu-limit]"
    reload '[gpu-limit]' 'max = 3'
    run -0 try --gpus=3
    scontrol release "$held"
    wait_running "$held"
}

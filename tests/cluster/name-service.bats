#!/usr/bin/env bats
# A slow name service neither stalls the controller nor changes a verdict.

load helpers
load slow-names

setup_file() {
    start_cluster_with_slow_names --conduct-conf "
[grant by-name]
user = $USER_A
until = 2099-12-31
gpu-limit.max = 3
[grant by-group]
group = $USER_B
until = 2099-12-31
gpu-limit.max = 3"
}

teardown() {
    rm -f "$NAMES_HANG"
    cluster_teardown
}

three_gpus() {
    submit "$1" --gpus=3 --time=10 --mem=100M "${@:2}"
}

logged_users() {
    jq -r 'select(.type == "decision") | .user' "$CLUSTER/conduct-state/decisions.jsonl" | sort -u | xargs
}

@test "at 150 ms, a person's first job has their grant, and one without a grant is refused" {
    local id
    id=$(three_gpus "$USER_A")
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 3
    run ! three_gpus "$USER_C"
    assert_contains "$output" "The limit is 2"
    eventually grep -q '"accepted":false' "$CLUSTER/conduct-state/decisions.jsonl"
    assert_equal "$(logged_users)" "$USER_A $USER_C"
}

@test "while it hangs, only a job whose verdict depends on the name waits" {
    local id waiting
    hang_names
    three_gpus "$USER_B" >id 2>said 3>&- &
    waiting=$!
    eventually grep -q retrying said

    run submit "$USER_B" --time=10 --mem=100M --hold
    [[ $status -eq 0 ]]
    refute_contains "$output" retrying
    three_gpus "$USER_A" --hold

    rm "$NAMES_HANG"
    wait "$waiting"
    id=$(<id)
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 3
}

@test "after a restart, known people keep their grants although it hangs" {
    three_gpus "$USER_B" --hold
    hang_names
    cluster restart-controller
    run three_gpus "$USER_B" --hold
    [[ $status -eq 0 ]]
    refute_contains "$output" retrying
}

@test "a policy that reads the name is never answered with a number" {
    local waiting
    echo 'return { check = function(job, ctx)
        if job.user ~= "games" then ctx.reject("Not for you.") end end }' >"$CLUSTER/conduct.d/members.lua"
    assert_logged members
    hang_names
    submit games --time=10 --mem=100M --hold 2>told 3>&- &
    waiting=$!
    eventually grep -q retrying told
    rm "$NAMES_HANG"
    wait "$waiting"
    run ! grep "Not for you" told
}

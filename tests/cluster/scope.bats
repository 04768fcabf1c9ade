#!/usr/bin/env bats
# only_partitions and except_partitions, for a shipped rule and for a site's own.

load helpers
load queue

setup_file() {
    local policies=$BATS_FILE_TMPDIR/policies
    cp -R "$ROOT/policies" "$policies"
    echo 'return { check = function(job, ctx)
        if ctx.event == "submit" and job.name == "odd" then ctx.reject("No odd names.") end end }' >"$policies/site.lua"
    echo 'return { settings = { only_partitions = "" }, check = function(job, ctx)
        if job.name == "own" then ctx.reject("It is {only_partitions}.", nil, {}) end end }' >"$policies/own.lua"
    start_cluster --policies "$policies" --nodes 'NodeName=big1 Gres=gpu:a100_80gb:12' --partitions '
        PartitionName=lab     Nodes=ALL Default=YES
        PartitionName=private Nodes=ALL
        PartitionName=closed  Nodes=ALL State=DRAIN Alternate=lab' --conduct-conf '
[gpu-limit]
except_partitions = private, closed
[site]
only_partitions = lab
[own]
only_partitions = private'
}

# Usage: refused TEXT SBATCH_OPTION...
refused() {
    run ! job "$USER_A" "${@:2}"
    assert_contains "$output" "$1"
}

@test "a job outside a rule's partitions is neither judged nor counted by it" {
    outside=$(job "$USER_A" --partition=private --gpus=4 --job-name=odd)
    wait_running "$outside"
    assert_field "$outside" Licenses '(null)'
    job "$USER_A" --gpus=2
    job "$USER_A" --gpus=2
    assert_settles "$USER_A" 6
    run ! submit "$USER_A" --partition=private
    assert_contains "$output" '[require-limits]'
}

@test "it is judged if any of its partitions is in scope, however it gets there" {
    for partitions in '' lab private,lab lab,private closed private,closed; do
        refused 'This job asks for 3 GPUs' ${partitions:+"--partition=$partitions"} --gpus=3
        refused 'No odd names.' ${partitions:+"--partition=$partitions"} --job-name=odd
    done
    refused '[gpu-limit]' --partition=private : "${LIMITS[@]}" --partition=lab --gpus=3
}

@test "a job that breaks a rule cannot be moved into its partitions" {
    for option in --gpus=3 --job-name=odd; do
        id=$(job "$USER_A" --partition=private --hold "$option")
        for partitions in lab private,lab closed; do
            run ! as "$USER_A" scontrol update JobId="$id" Partition="$partitions"
            assert_field "$id" Partition private
        done
    done
}

@test "a job that is moved in is counted, and one that is moved out no longer waits" {
    first=$(job "$USER_A" --gpus=2)
    wait_running "$first"
    id=$(job "$USER_A" --partition=private --gpus=2 --hold)
    as "$USER_A" scontrol update JobId="$id" Partition=private,lab
    as "$USER_A" scontrol release "$id"
    assert_settles "$USER_A" 2
    as "$USER_A" scontrol update JobId="$id" Partition=private
    wait_running "$id"
}

@test "a policy that declares a setting of that name keeps it" {
    refused 'It is private.' --partition=lab --job-name=own
}

@test "conduct rules and conduct check know the scope" {
    assert_contains "$(conduct rules gpu-limit)" 'Not in: private'
    assert_contains "$(conduct rules site)" 'Only in: lab'
    as "$USER_A" conduct check "${LIMITS[@]}" --partition=private --gpus=3 --wrap=true
    run -1 as "$USER_A" conduct check "${LIMITS[@]}" --partition=private,lab --gpus=3 --wrap=true
    assert_contains "$output" '[gpu-limit]'
}

@test "jobs that wait follow a change of scope" {
    job "$USER_A" --gpus=2
    job "$USER_A" --gpus=2
    assert_settles "$USER_A" 2
    write_conduct_conf '[gpu-limit]' 'only_partitions = private'
    eventually assert_holds "$USER_A" 4
}

#!/usr/bin/env bats
# etc/idle and the idle-backfill rule, on six GPUs. "spare" is listed, but does not yield.

load helpers

LIMITS=(--time=10 --mem=1G)

setup_file() {
    start_cluster --partitions "$(<"$ROOT/etc/idle/slurm.conf")" \
        --partitions 'PartitionName=spare Nodes=ALL PriorityTier=10 PreemptMode=OFF' \
        --nodes 'NodeName=gpu[1-2] Gres=gpu:2080ti:3' \
        --conduct-conf $'[idle-backfill]\npartitions = idle, spare'
    install "$ROOT/etc/idle/background.sbatch" "$CLUSTER/work"
}

# Usage: assert_running USER COUNT
assert_running() {
    assert_equal "$(squeue --noheader --array --states=RUNNING --user="$1" | wc -l)" "$2"
}

# Usage: assert_counted SBATCH_OPTION...
# A job with these options waits while its owner holds two GPUs, though others are free.
assert_counted() {
    local id
    wait_running "$(submit "$USER_A" --gpus=2 "${LIMITS[@]}")"
    id=$(submit "$USER_A" --gpus=1 "${LIMITS[@]}" "$@")
    eventually assert_field "$id" Reason Licenses
}

# Prints the task of an array that Slurm has requeued.
requeued_task() {
    squeue --noheader --array --jobs="$1" --Format=ArrayTaskID,RestartCnt | awk '$2 > 0 { print $1 }' | grep .
}

@test "idle work is outside the GPU limit, and leaves its owner's allowance whole" {
    run -0 --separate-stderr submit "$USER_A" --partition=idle --gpus=4 "${LIMITS[@]}"
    assert_equal "$stderr" ""
    ordinary=$(submit "$USER_A" --gpus=2 "${LIMITS[@]}")
    wait_running "$output" "$ordinary"
    assert_equal "$(gpus_of "$output") $(gpus_of "$ordinary")" "4 2"
}

@test "idle work yields to two other people's jobs" {
    background=$(submit "$USER_A" --partition=idle --array=0-5 --gpus=1 "${LIMITS[@]}")
    eventually assert_running "$USER_A" 6
    first=$(submit "$USER_B" --gpus=2 "${LIMITS[@]}")
    wait_running "$first"
    second=$(submit "$USER_C" --gpus=2 "${LIMITS[@]}")
    wait_running "$second"
    assert_equal "$(gpus_of "$first") $(gpus_of "$second") $(gpus_of "$background")" "2 2 2"
}

@test "the background script fills the idle GPUs, yields, and carries on by itself where it was" {
    # shellcheck disable=SC2016 # The unit of work: the first ends at once, and the second never.
    printf '%s\n' '#!/bin/sh' 'echo "task $1 unit $2"' '[ "$2" = 0 ] || exec sleep 3600' >unit
    chmod 755 unit
    run -0 --separate-stderr as "$USER_A" sbatch --parsable --array=0-5 background.sbatch ./unit
    assert_equal "$stderr" ""
    background=$output
    for task in {0..5}; do
        eventually grep -q "task $task unit 1" "background-${background}_$task.log"
    done
    assert_equal "$(gpus_of "$background")" 6

    guest=$(submit "$USER_B" --gpus=1 "${LIMITS[@]}")
    wait_running "$guest"
    yielded=$(requeued_task "$background")
    assert_field "${background}_$yielded" JobState PENDING
    scancel "$guest"

    # Another task hears that its time is nearly up.
    expired=$(((yielded + 1) % 6))
    scancel --batch --signal=USR1 "${background}_$expired"

    units() { assert_equal "$(grep -o 'unit .*' "background-${background}_$1.log" | xargs)" "$2"; }
    eventually -t 60 units "$yielded" "unit 0 unit 1 unit 1"
    eventually -t 60 units "$expired" "unit 0 unit 1 unit 1"
    assert_equal "$(gpus_of "$background")" 6
}

@test "idle work still needs limits" {
    run -1 submit "$USER_B" --partition=idle --gpus=1
    assert_contains "$output" "[require-limits] This job has no time limit."
    assert_contains "$output" "[require-limits] This job has no memory limit."
}

@test "idle work cannot be a benchmark" {
    run -1 submit "$USER_C" --partition=idle --comment=purpose=benchmark
    assert_contains "$output" "[idle-backfill] A benchmark cannot run in"
}

@test "a job in both idle and lab is an ordinary job" {
    run -1 submit "$USER_A" --partition=idle,lab --gpus=3 "${LIMITS[@]}"
    assert_contains "$output" "[gpu-limit] This job asks for 3 GPUs"
    assert_counted --partition=idle,lab
}

@test "a job in a listed partition that does not yield is an ordinary job" {
    run -1 submit "$USER_A" --partition=spare --gpus=3 "${LIMITS[@]}"
    assert_contains "$output" "[gpu-limit] This job asks for 3 GPUs"
    run -1 submit "$USER_A" --partition=idle,spare --gpus=3 "${LIMITS[@]}"
    assert_contains "$output" "[gpu-limit] This job asks for 3 GPUs"
    assert_counted --partition=spare
}

@test "a job over the limit cannot move out of idle" {
    id=$(submit "$USER_B" --hold --partition=idle --gpus=3 "${LIMITS[@]}")
    run -1 as "$USER_B" scontrol update JobId="$id" Partition=lab
    run -1 as "$USER_B" scontrol update JobId="$id" Partition=idle,lab
    assert_field "$id" Partition idle
    assert_logged "[gpu-limit] refused, an edit of JobId=$id of $USER_B: This job asks for 3 GPUs"
}

@test "a job that moves out of idle is counted, and one that moves back in is not" {
    wait_running "$(submit "$USER_C" --gpus=2 "${LIMITS[@]}")"
    id=$(submit "$USER_C" --hold --partition=idle --gpus=1 "${LIMITS[@]}")
    as "$USER_C" scontrol update JobId="$id" Partition=lab
    as "$USER_C" scontrol release "$id"
    eventually assert_field "$id" Reason Licenses

    as "$USER_C" scontrol update JobId="$id" Partition=idle
    wait_running "$id"
}

@test "idle stops being outside the limit when it stops yielding" {
    scontrol update PartitionName=idle PriorityTier=10
    run -1 submit "$USER_A" --partition=idle --gpus=3 "${LIMITS[@]}"
    scontrol update PartitionName=idle PriorityTier=1
    assert_contains "$output" "[gpu-limit] This job asks for 3 GPUs"
}

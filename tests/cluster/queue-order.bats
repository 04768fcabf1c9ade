#!/usr/bin/env bats
# The order in which one person's GPU jobs start, and the cards that they start on.

load helpers
load queue

setup_file() {
    start_cluster
}

# Usage: assert_keeps_its_place OPTION...
assert_keeps_its_place() {
    local first large array
    first=$(job "$USER_A" --gpus=1)
    wait_running "$first"
    large=$(job "$USER_A" "$@")
    array=$(job "$USER_A" --gpus=1 --array=1-6 --nice=10000)
    assert_pending "$large" "$array"
    assert_field "$array" Reason Licenses
    scancel "$first"
    wait_running "$large"
    assert_pending "$array"
    scancel "$large"
    wait_running "${array}_1" "${array}_2"
}

@test "a 2-GPU job is not passed by a later array" {
    assert_keeps_its_place --gpus=2
}

@test "nor is a benchmark, which needs the node that its owner's job is on" {
    assert_keeps_its_place --gpus=1 --comment=benchmark
}

@test "nor is a heterogeneous job" {
    assert_keeps_its_place --gpus=1 : "${LIMITS[@]}" --gpus=1
}

@test "srun does not pass an earlier job, and an exception does" {
    wait_running "$(job "$USER_A" --gpus=1)"
    large=$(job "$USER_A" --gpus=2)
    run ! as "$USER_A" srun --immediate "${LIMITS[@]}" --gpus=1 true
    wait_running "$(job "$USER_A" --gpus=2 --comment=exception=deadline)"
    assert_pending "$large"
}

@test "the order is that of priority, also after an edit" {
    first=$(job "$USER_A" --gpus=1)
    wait_running "$first"
    large=$(job "$USER_A" --gpus=2)
    small=$(job "$USER_A" --gpus=1)
    assert_pending "$small"
    scontrol update JobId="$small" Nice=-1000
    wait_running "$small"
}

@test "a job that waits for something of its own blocks none of the others" {
    wait_running "$(job "$USER_B" --gpus=2 -w small1)" "$(job "$USER_C" -L matlab:2)"
    scontrol update NodeName=big2 State=DRAIN Reason=test
    scontrol update PartitionName=whole State=DOWN
    first=$(job "$USER_A" --gpus=1 -w big1)
    wait_running "$first"
    for wait in --hold --begin=now+1hour "--dependency=afterok:$first" -wsmall1 -wbig2 -Lmatlab \
        '-pwhole -wsmall1'; do
        # shellcheck disable=SC2086 # Some are two options.
        for _ in 1 2 3; do job "$USER_A" --gres=gpu:2 $wait; done
    done
    wait_running "$(job "$USER_A" --gpus=1)"
    scontrol update NodeName=big2 State=RESUME
    scontrol update PartitionName=whole State=UP
}

@test "a job whose node comes back takes its place again, before a later heterogeneous job" {
    local early parts
    scontrol update NodeName=big2 State=DRAIN Reason=test
    wait_running "$(job "$USER_A" --gpus=1 -w big1)"
    early=$(job "$USER_A" --gpus=1 -w big2)
    assert_pending "$early"
    parts=$(job "$USER_A" --gres=gpu:1 : "${LIMITS[@]}" --gres=gpu:1)
    assert_pending "$early" "$parts"
    assert_contains "$(job_field "$early" Reason)" ReqNodeNotAvail
    scontrol update NodeName=big2 State=RESUME
    wait_running "$early"
}

@test "jobs that a dependency frees together start in their order" {
    wait_running "$(job "$USER_A" --gpus=1)"
    gate=$(job "$USER_A")
    large=$(job "$USER_A" --gpus=2 --dependency="afterany:$gate")
    small=$(job "$USER_A" --gpus=1 --dependency="afterany:$gate")
    let_scheduler_pass
    scancel "$gate"
    eventually assert_field "$large" Reason Licenses
    assert_pending "$large" "$small"
}

@test "the order holds in a reservation too" {
    scontrol create Reservation=course StartTime=now Duration=30 Nodes=big1 Users="$USER_A"
    LIMITS+=(--reservation=course)
    first=$(job "$USER_A" --gpus=1)
    wait_running "$first"
    large=$(job "$USER_A" --gpus=2)
    small=$(job "$USER_A" --gpus=1)
    unset 'LIMITS[-1]'
    assert_pending "$small"
    scancel "$first"
    wait_running "$large"
    cancel_all
    scontrol delete Reservation=course
}

@test "a heterogeneous job's GPUs count after its first component has ended" {
    as "$USER_A" salloc --no-shell "${LIMITS[@]}" : "${LIMITS[@]}" --gres=gpu:2
    leader=$(squeue --noheader --format=%A | sort -n | head -n 1)
    next=$(job "$USER_A" --gpus=2)
    eventually assert_field "$next" Reason Licenses
    scontrol update JobId="$leader+0" EndTime=now+1
    eventually -t 90 assert_field "$leader+0" JobState TIMEOUT
    assert_field "$leader+1" JobState RUNNING
    assert_pending "$next"
    scancel "$leader+1"
    wait_running "$next"
}

# Its lightest node has the largest cards, so Slurm by itself would choose those.
favour_large_cards() {
    scontrol update NodeName=big1 Weight=1
}

# Usage: assert_each_gets_a_small_card ID...
assert_each_gets_a_small_card() {
    local id
    for id; do
        wait_running "$id"
        assert_equal "$id $(gpu_types_of "$id")" "$id 2080ti"
        scancel "$id"
    done
}

@test "jobs that have waited for their owner's limit start on the small cards" {
    favour_large_cards
    for _ in {1..6}; do ids+=("$(job "$USER_A" --gpus=1)"); done
    assert_each_gets_a_small_card "${ids[@]}"
}

@test "so do an array's tasks, and jobs that were held or waited for a dependency" {
    favour_large_cards
    array=$(job "$USER_A" --gpus=1 --array=1-4)
    held=$(job "$USER_A" --gpus=1 --hold)
    dependent=$(job "$USER_A" --gpus=1 --dependency="afterany:$array")
    assert_each_gets_a_small_card "$array"_{1..4} "$dependent"
    as "$USER_A" scontrol release "$held"
    assert_each_gets_a_small_card "$held"
}

@test "a job that has waited takes a large card rather than wait for a small one" {
    wait_running "$(job "$USER_B" --gpus=2080ti:2 -w mixed1)"
    small=$(job "$USER_A" --gpus=1)
    large=$(job "$USER_A" --gpus=a100_80gb:1)
    wait_running "$small" "$large" "$(job "$USER_C" --gpus=2080ti:1)"
    next=$(job "$USER_A" --gpus=1)
    eventually assert_field "$next" Reason Licenses
    scancel "$large"
    wait_running "$next"
    assert_equal "$(gpu_types_of "$next")" titanrtx
}

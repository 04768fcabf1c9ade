#!/usr/bin/env bats
# gpu-limit across a person's jobs, as the scheduler counts it.

load helpers
load queue

setup_file() {
    start_cluster
}

@test "a parallel burst runs two GPUs at a time, all of it runs, and others are not held up" {
    local work='echo +1 >>burst; sleep 0.3; echo -1 >>burst' submitters=()
    for _ in {1..12}; do
        submit "$USER_A" "${LIMITS[@]}" --gpus=1 --wrap="$work" &
        submitters+=($!)
    done
    wait "${submitters[@]}"
    wait_running "$(submit "$USER_B" "${LIMITS[@]}" --gpus=2)" "$(submit "$USER_C" "${LIMITS[@]}" --gpus=2)"
    eventually -t 90 assert_peak burst 12 2
}

@test "a waiting job says why it waits" {
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)"
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1)
    eventually assert_field "$id" Reason Licenses
    assert_contains "$(as "$USER_A" scontrol show job "$id")" "waits for its owner's other GPU jobs"
}

@test "an array holds two GPUs, also after its throttle is raised" {
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 --array=0-7%1)
    eventually assert_holds "$USER_A" 1
    as "$USER_A" scontrol update JobId="$id" ArrayTaskThrottle=8
    assert_settles "$USER_A" 2
}

@test "srun and salloc count, and wait their turn" {
    as "$USER_A" salloc --no-shell "${LIMITS[@]}" --gpus=1
    first=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1)
    wait_running "$first"
    as "$USER_A" srun "${LIMITS[@]}" --gpus=1 touch srun-ran 3>&- &
    assert_settles "$USER_A" 2
    scancel "$first"
    wait $!
    [[ -e srun-ran ]]
}

@test "heterogeneous jobs count with all their components, whichever has the GPUs" {
    first=$(submit "$USER_A" "${LIMITS[@]}" --hold : "${LIMITS[@]}" --gpus=1 : "${LIMITS[@]}" --gpus=1)
    second=$(submit "$USER_A" "${LIMITS[@]}" --hold --gpus=1 : "${LIMITS[@]}" --gpus=1)
    scontrol release "$first,$second"
    eventually assert_holds "$USER_A" 2
    wait_running "$(submit "$USER_B" "${LIMITS[@]}" : "${LIMITS[@]}")" # so backfill has been round
    assert_holds "$USER_A" 2
    scancel "$first"
    wait_running "$second"
    assert_holds "$USER_A" 2
}

@test "a heterogeneous salloc counts too, and one without GPUs takes nothing" {
    as "$USER_A" salloc --no-shell "${LIMITS[@]}" : "${LIMITS[@]}"
    as "$USER_A" salloc --no-shell "${LIMITS[@]}" : "${LIMITS[@]}" --gpus=2
    submit "$USER_A" "${LIMITS[@]}" --gpus=1
    assert_settles "$USER_A" 2
}

@test "jobs that a dependency frees at once, and requeued ones, still take turns" {
    gate=$(submit "$USER_A" "${LIMITS[@]}")
    for _ in 1 2 3 4; do
        ids+=("$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 --dependency="afterany:$gate")")
    done
    scancel "$gate"
    assert_settles "$USER_A" 2
    as "$USER_A" scontrol requeue "${ids[0]}"
    wait_running "${ids[2]}"
    eventually as "$USER_A" scontrol update JobId="${ids[0]}" StartTime=now
    assert_settles "$USER_A" 2
}

@test "users' own licences keep working, and naming a seat gains nothing" {
    wait_running "$(submit "$USER_B" "${LIMITS[@]}" -L matlab:2)"
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 -L matlab)
    eventually assert_field "$id" Reason Licenses
    assert_contains "$(job_field "$id" Licenses)" matlab

    wait_running "$(submit "$USER_C" "${LIMITS[@]}" --gpus=2 -L gpu_limit_50:1)"
    submit "$USER_C" "${LIMITS[@]}" --gpus=2 -L gpu_limit_51:1
    assert_settles "$USER_C" 2
}

@test "a GPU benchmark uses up its owner's whole allowance" {
    wait_running "$(submit "$USER_A" --comment=benchmark --gpus=1 -w big1)"
    submit "$USER_A" "${LIMITS[@]}" --gpus=1
    submit "$USER_A" "${LIMITS[@]}" --gpus=1 --comment="exception=one more"
    assert_settles "$USER_A" 4
}

@test "the limit holds across a reconfigure and a restart" {
    wait_running "$(submit "$USER_B" "${LIMITS[@]}" --gpus=1)" "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)"
    scontrol reconfigure
    eventually submit "$USER_A" "${LIMITS[@]}" --gpus=1
    assert_settles "$USER_A" 2

    cluster restart-controller
    wait_running "$(submit "$USER_C" "${LIMITS[@]}" --gpus=2)"
    submit "$USER_A" "${LIMITS[@]}" --gpus=1
    submit "$USER_B" "${LIMITS[@]}" --gpus=2
    assert_settles "$USER_A" 2
    assert_settles "$USER_B" 1
}

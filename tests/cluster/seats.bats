#!/usr/bin/env bats
# Installing the plugin under a queue, too few seats, and removing it again. The tests run in order.

load helpers
load queue

setup_file() {
    start_cluster --no-plugin --slurm-conf MinJobAge=2 --conduct-conf 'seats = 2'
    cp "$SLURM_CONF" "$CLUSTER/bare.conf"
}

# Usage: restart_with LINE...
restart_with() {
    printf '%s\n' "$(cat "$CLUSTER/bare.conf")" "$@" >"$SLURM_CONF"
    cluster restart-controller
}

@test "jobs from before installation are left to run, and pass edits that do not worsen them" {
    old=$(submit "$USER_A" --hold -N2 --gres=gpu:2 --mem=1G -J debug_old)
    restart_with "$(conduct slurm-conf)"

    as "$USER_A" scontrol update JobId="$old" Name=debug_renamed Comment=hello
    run ! as "$USER_A" scontrol update JobId="$old" NumNodes=3-3
    as "$USER_A" scontrol release "$old"
    wait_running "$old"
    assert_equal "$(gpus_of "$old")" 4
    assert_field "$old" AdminComment ''
    as "$USER_A" scontrol update JobId="$old" Comment=still
}

# Usage: assert_limit_holds USER
# For someone who holds two GPUs in the job $first.
assert_limit_holds() {
    local large array
    large=$(job "$1" --gpus=2)
    array=$(job "$1" --gpus=1 --array=1-5 --nice=10000)
    run ! as "$1" srun --immediate "${LIMITS[@]}" --gpus=1 true
    as "$1" scontrol update JobId="$large" StartTime=now
    cluster restart-controller
    assert_pending "$large" "$array"
    scancel "$first"
    wait_running "$large"
    assert_pending "$array"
    scancel "$large"
    wait_running "${array}_1" "${array}_2"
    let_scheduler_pass
    assert_holds "$1" 2
}

@test "when the seats run out it says so, and the limit and the order hold all the same" {
    wait_running "$(job "$USER_A" --gpus=2)" "$(job "$USER_B" --gpus=2)"
    first=$(job "$USER_C" --gpus=2)
    wait_running "$first"
    assert_field "$first" Licenses '(null)'
    assert_logged 'every seat is taken'
    assert_limit_holds "$USER_C"
}

is_counted() {
    local id
    id=$(submit "$1" "${LIMITS[@]}" --gpus=1 --hold) || return
    assert_contains "$(job_field "$id" Licenses)" gpu_limit_
}

@test "a seat is lent again once Slurm has forgotten its owner's jobs" {
    cluster restart-controller # which purges the jobs that have ended
    eventually -t 120 is_counted "$USER_C"
}

@test "without the Licenses line it says so, and the limit and the order hold all the same" {
    restart_with JobSubmitPlugins=conduct
    eventually as "$USER_A" srun --immediate "${LIMITS[@]}" --gpus=1 true
    first=$(job "$USER_A" --gpus=2)
    wait_running "$first"
    assert_logged 'slurm.conf lacks the Licenses line'
    assert_limit_holds "$USER_A"
}

@test "removing the plugin strands no job" {
    restart_with "$(conduct slurm-conf)"
    first=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    second=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    third=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    eventually assert_field "$third" Reason Licenses

    restart_with "$(conduct slurm-conf | grep '^Licenses=')"
    scancel "$first"
    wait_running "$second"
    scancel "$second"
    wait_running "$third"
}

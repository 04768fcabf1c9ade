#!/usr/bin/env bats
# Installing the plugin under a queue, too few seats, and removing it again. The tests run in order.

load helpers

setup_file() {
    start_cluster --no-plugin --slurm-conf MinJobAge=2 --conduct-conf 'seats = 2'
    cp "$SLURM_CONF" "$CLUSTER/bare.conf"
}

LIMITS=(-t 10 --mem=1G)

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

@test "when the seats run out it says so, and keeps the limit for each job" {
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)" "$(submit "$USER_B" "${LIMITS[@]}" --gpus=2)"
    wait_running "$(submit "$USER_C" "${LIMITS[@]}" --gpus=2)"
    assert_logged 'every seat is taken'
    run ! submit "$USER_C" "${LIMITS[@]}" --gpus=3
    assert_contains "$output" '[gpu-limit]'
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

@test "without the Licenses line it says so, and keeps the limit for each job" {
    restart_with JobSubmitPlugins=conduct
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)"
    assert_logged 'slurm.conf lacks the Licenses line'
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=3
    assert_contains "$output" '[gpu-limit]'
}

@test "removing the plugin strands no job" {
    restart_with "$(conduct slurm-conf)"
    first=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    second=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    eventually assert_field "$second" Reason Licenses

    restart_with "$(conduct slurm-conf | grep '^Licenses=')"
    scancel "$first"
    wait_running "$second"
}

#!/usr/bin/env bats
# The exception tag, and the grants that admins make.

load helpers

setup_file() {
    start_cluster
}

LIMITS=(-t 10 --mem=1G)
EXCEPTION=--comment='exception=paper deadline'

# Usage: accepts USER SBATCH_OPTION...
accepts() {
    as "$1" sbatch --test-only "${@:2}" --wrap=true
}

refuses() {
    ! accepts "$@"
}

@test "an exception allows four GPUs in one job, and no more" {
    run -0 submit "$USER_A" "${LIMITS[@]}" --gpus=4 "$EXCEPTION"
    wait_running "$output"
    assert_equal "$(gpus_of "$output")" 4
    assert_contains "$(job_field "$output" AdminComment)" 'exception: waived=gpu-limit'

    run ! submit "$USER_B" "${LIMITS[@]}" --gpus=5 "$EXCEPTION"
    assert_contains "$output" 'Even an exception allows only 4'
    run ! submit "$USER_B" "${LIMITS[@]}" --gpus=5
    refute_contains "$output" 'exception='
}

@test "exceptions add to the ordinary two, up to four GPUs at a time" {
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)"
    ordinary=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1)
    for _ in 1 2 3; do
        ids+=("$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 "$EXCEPTION")")
    done
    wait_running "${ids[0]}" "${ids[1]}"
    eventually assert_field "${ids[2]}" Reason Licenses
    eventually assert_field "$ordinary" Reason Licenses
}

@test "an exception waives debug-no-gpu and notebook-time, never require-limits" {
    run -0 submit "$USER_A" -t 9:00:00 --mem=1G --gpus=1 -J debug "$EXCEPTION" --wrap='jupyter lab; sleep 600'
    wait_running "$output"
    assert_contains "$(job_field "$output" AdminComment)" 'notebook-time,debug-no-gpu'
    run ! submit "$USER_A" --mem=1G "$EXCEPTION"
    assert_contains "$output" '[require-limits]'
}

@test "an exception without a reason is refused" {
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=3 --comment='exception=  '
    assert_contains "$output" '[exception] This job claims an exception, but gives no reason.'
    assert_contains "$output" '[gpu-limit]'
}

@test "nobody is exempt by default, not even root" {
    refuses root "${LIMITS[@]}" --gpus=3
    refuses root --gpus=1
}

@test "the admin chooses which rules can be waived" {
    write_conduct_conf '[gpu-limit]' 'waivable = no'
    eventually refuses "$USER_A" "${LIMITS[@]}" --gpus=3 "$EXCEPTION"
}

@test "a grant gives a user or a group other settings or an exemption, through its last day" {
    write_conduct_conf \
        '[grant thesis]' "user = $USER_A" "until = $(date -d tomorrow +%F)" 'gpu-limit.max = 3' \
        '[grant staff]' "group = $USER_B" 'until = 2999-01-01' 'exempt = require-limits' \
        '[grant lapsed]' "user = $USER_C" "until = $(date -d yesterday +%F)" 'exempt = gpu-limit' \
        '[grant unproven]' 'account = vision' 'until = 2999-01-01' 'exempt = gpu-limit'
    eventually accepts "$USER_B" --gpus=1
    refuses "$USER_B" --gpus=3
    refuses "$USER_A" --gpus=1
    refuses "$USER_C" "${LIMITS[@]}" --gpus=3
    refuses "$USER_C" "${LIMITS[@]}" --gpus=3 --account=vision

    for _ in 1 2 3 4; do
        ids+=("$(submit "$USER_A" "${LIMITS[@]}" --gpus=1)")
    done
    wait_running "${ids[@]:0:3}"
    eventually assert_field "${ids[3]}" Reason Licenses
}

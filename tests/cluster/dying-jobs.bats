#!/usr/bin/env bats
# A job holds its licences until its last process is gone, and Slurm can lose count of them then.

load helpers

setup_file() {
    start_cluster --slurm-conf KillWait=600
}

LIMITS=(-t 10 --mem=1G)

# Sets ID to a running job that outlasts SIGTERM until the file `die` exists.
start_stubborn() {
    rm -f alive die
    ID=$(submit "$USER_A" "${LIMITS[@]}" "$@" \
        --wrap='trap "" TERM; touch alive; until [ -e die ]; do sleep 0.1; done')
    eventually test -e alive
}

teardown() {
    touch die
    cluster_teardown
}

assert_tokens_used() {
    assert_contains "$(scontrol show licenses gpu_limit_1)" "Used=$1 "
}

@test "a reconfigure while a job is dying does not raise its owner's limit" {
    start_stubborn --gpus=2
    scancel "$ID"
    wait_state COMPLETING "$ID"
    scontrol reconfigure
    eventually assert_tokens_used 1000000

    first=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    second=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    touch die
    wait_running "$first"
    eventually assert_field "$second" Reason Licenses
    assert_tokens_used 1000000
}

@test "an edit of a requeued job that is still dying leaks no part of the seat" {
    start_stubborn --gpus=2
    as "$USER_A" scontrol requeuehold "$ID"
    as "$USER_A" scontrol update JobId="$ID" Partition=idle
    touch die
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)"
    eventually assert_tokens_used 1000000
}

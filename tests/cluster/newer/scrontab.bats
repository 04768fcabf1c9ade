#!/usr/bin/env bats
# scrontab's entries are jobs, and are judged like any other.

load ../helpers

setup_file() {
    start_cluster
}

teardown() {
    as "$USER_A" scrontab -r
    cluster_teardown
}

# Usage: schedule OPTIONS
schedule() {
    printf '#SCRON %s\n0 3 29 2 * true\n' "$1" >entries
    as "$USER_A" scrontab entries </dev/null
}

# scrontab drops a plugin's message when it refuses, and shows only the error code.
@test "an entry over the limit is refused, and the decision log names the rule" {
    run ! schedule '--gpus=4 -t 10 --mem=1G'
    assert_contains "$output" 'permission denied'
    eventually grep -E 'gpu-limit.*refused' "$CLUSTER/conduct-state/decisions.jsonl"
    assert_equal "$(squeue --noheader)" ''
}

@test "an entry that keeps the rules is narrowed, and takes its owner's seat" {
    schedule '--gres=gpu:2 -n8 -t 10 --mem=1G'
    id=$(squeue --noheader --format=%i)
    assert_contains "$(job_field "$id" AdminComment)" 'max_nodes=1'
    assert_contains "$(job_field "$id" Licenses)" 'gpu_limit_1:1000000'
}

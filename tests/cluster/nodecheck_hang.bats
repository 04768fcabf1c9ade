#!/usr/bin/env bats
# nodecheck never hangs. `run` reads its output to the end, as slurmd does.

load nodecheck

setup_file() {
    start_one_node
}

teardown() {
    kill -CONT "$(controller_pid)"
    clean_up
    cluster_teardown
}

# Prints how many of this test's workers are still alive.
stuck_workers() {
    pgrep --count --runstates D --full "nodecheck --config $HERE/" || true
}

@test "a dead mount, a wedged driver, a silent controller and a silent webhook at once take under 15 s" {
    start_webhook
    echo silent >"$WEBHOOK/answer"
    mount_dead "$HERE/dead"
    mount_tmpfs "$HERE/scratch"
    fill "$HERE/scratch" 100
    wedge_gpu 0
    configure '[disk dead]' "path = $HERE/dead" '[disk scratch]' "path = $HERE/scratch" "$NOTIFY"
    kill -STOP "$(controller_pid)"

    run -1 timeout 15 env -i SLURMD_NODENAME="$NODE" "$CLUSTER/bin/nodecheck" \
        --config "$HERE/nodecheck.conf"
    assert_contains "$output" "the probe of $HERE/dead did not answer within 5 s"
    assert_contains "$output" 'the GPU probe did not answer within 5 s'
    assert_contains "$output" 'the controller did not answer within 5 s'
    assert_contains "$output" "$HERE/scratch is nearly full"
    assert_contains "$(<"$WEBHOOK/requests")" "$HERE/scratch is nearly full"
    kill -CONT "$(controller_pid)"
    assert_in_service
}

@test "a silent controller is no fault of the node" {
    configure 'timeout = 2s'
    kill -STOP "$(controller_pid)"
    check unknown
    kill -CONT "$(controller_pid)"
    assert_in_service
    check ok
}

@test "a worker that is stuck is not started again, even after the state is lost" {
    mount_dead "$HERE/dead"
    configure 'timeout = 2s' '[disk dead]' "path = $HERE/dead"
    check warn
    rm "$HERE/state/state.json"
    for _ in 1 2 3; do check warn; done
    assert_contains "$output" "the probe of $HERE/dead is still stuck from an earlier run"
    assert_equal "$(stuck_workers)" 1
    assert_in_service

    clean_up
    eventually check ok
}

@test "a probe that is unkillable in the driver keeps the node drained until it ends" {
    ln -sf "$HERE/dead/information" "$(gpu_information 0)"
    mount_dead "$HERE/dead"
    configure 'timeout = 2s'
    for _ in 1 2 3; do check drain; done
    assert_drained 'nodecheck: NVIDIA driver does not answer'
    assert_equal "$(stuck_workers)" 1
    fake_gpus 2
    check drain
    clean_up
    eventually check ok
}

@test "a real unkillable task on a dead mount is a warning that blames no GPU" {
    mount_dead "$HERE/dead"
    stat "$HERE/dead/file" >/dev/null 2>&1 3>&- &
    task=$!
    eventually grep -q request_wait_answer "/proc/$task/stack"
    kill -KILL $task
    PROC=/proc configure '[hung-task]' 'after = 500ms' '[gpu]' 'mode = off'
    is_reported() {
        check warn &&
            assert_contains "$output" "\"stat\" (pid $task, user root) has been unkillable"
    }
    eventually is_reported
    assert_in_service
}

@test "with its state and metrics on a dead mount, it still drains the node" {
    mount_dead "$HERE/dead"
    STATE_DIR=$HERE/dead/state configure
    fake_gpus 1
    check drain
    assert_contains "$output" "the state folder $HERE/dead/state did not answer"
    assert_drained 'nodecheck: GPUs missing'
}

@test "a look-up of names that blocks leaves numbers, and the node is still drained" {
    configure '[hung-task]' 'after = 0s'
    fake_task 600 name=slurmstepd state=S uid=0
    fake_task 700 parent=600 stack="$STACK_IN_DRIVER"
    printf 'slurmstepd: [42.batch]\0' >"$PROC/600/cmdline"
    check drain --dry-run
    assert_contains "$output" "(pid 700, user $USER_A, job 42)"
    rm "$PROC/600/cmdline"
    mkfifo "$PROC/600/cmdline"
    check drain
    assert_contains "$output" 'the look-up of names did not answer'
    assert_contains "$output" '(pid 700, user 1)'
    assert_drained 'nodecheck: task hung in the NVIDIA driver'
}

@test "a kernel log that blocks is unknown, and a state file that would is replaced" {
    rm "$KERNEL_LOG"
    mkdir "$HERE/state"
    mkfifo "$KERNEL_LOG" "$HERE/state/state.json"
    configure 'timeout = 1s'
    check unknown
    assert_contains "$output" 'the reader of the kernel log did not answer'
    [[ ! -p $HERE/state/state.json ]]
}

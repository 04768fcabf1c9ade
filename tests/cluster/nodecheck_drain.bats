#!/usr/bin/env bats
# Whose drain it is, what is remembered, and who is told.

load nodecheck

setup_file() {
    start_one_node --slurm-conf 'RebootProgram=/bin/true' --slurm-conf 'ReturnToService=0'
}

# Prints what one run tells syslog. It gets a /dev of its own, where /dev/log is the test's socket.
logged() {
    unshare --mount python3 - "$CLUSTER/bin/nodecheck" "$HERE/nodecheck.conf" <<'END'
import os, socket, subprocess, sys
subprocess.run("mount -t tmpfs tmpfs /dev && mknod /dev/null c 1 3", shell=True, check=True)
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
log.bind("/dev/log")
subprocess.run([sys.argv[1], "--config", sys.argv[2]], env={"SLURMD_NODENAME": "gpu1"},
               stdout=subprocess.DEVNULL)
try:
    while True:
        print(log.recv(4096).decode())
except BlockingIOError:
    pass
END
}

@test "a healthy node is left alone, and the JSON says so" {
    run -0 health_check --json
    assert_json '[.verdict, .node, .action]' '["ok","gpu1","none"]'
    assert_json '[.findings[] | select(.message != "").check] | join(" ")' \
        'kill-task-failed hung-task kernel-log gpu disk stray slurm'
    assert_in_service
}

@test "an admin's drain is neither overwritten nor lifted" {
    drain_by_hand 'new fans on Tuesday'
    fake_gpus 1
    check drain
    assert_contains "$output" "that is not nodecheck's to change"
    fake_gpus 2
    for _ in 1 2 3 4; do check ok; done
    assert_drained 'new fans on Tuesday'
}

@test "an admin who adds to nodecheck's reason, or to Slurm's, takes the drain over" {
    fake_gpus 1
    check drain
    fake_gpus 2
    for reason in 'nodecheck: GPUs missing; ticket 7' 'Kill task failed, I am on it'; do
        drain_by_hand "$reason"
        for _ in 1 2 3 4; do check ok; done
        assert_drained "$reason"
    done
}

@test "an admin's drain stays even when Slurm writes Kill task failed over its reason" {
    drain_by_hand 'new fans on Tuesday'
    check ok
    drain_by_hand 'Kill task failed'
    for _ in 1 2 3 4; do check warn; done
    assert_contains "$output" 'drained before that for "new fans on Tuesday"'
    assert_drained 'Kill task failed'
}

@test "a node that an admin has set down keeps its reason" {
    scontrol update NodeName="$NODE" State=DOWN Reason='power supply'
    fake_gpus 1
    check drain
    assert_equal "$(node_reason)" 'power supply'
    resume
}

@test "the reason names every cause, and changes only when they do" {
    fake_gpus 1
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    check drain
    assert_drained 'nodecheck: Xid 79 on GPU 0000:41:00 (boot); GPUs missing'
    run -1 health_check --json
    assert_json .action none
    fake_gpus 2
    check drain
    assert_drained 'nodecheck: Xid 79 on GPU 0000:41:00 (boot)'
}

@test "a relapse starts the count of clean runs again" {
    fake_gpus 1
    check drain
    fake_gpus 2
    check ok
    check ok
    fake_gpus 1
    check drain
    fake_gpus 2
    recovers
}

@test "unknown neither drains nor undrains" {
    rm "$KERNEL_LOG"
    check unknown
    assert_in_service
    fake_gpus 1
    check drain
    fake_gpus 2
    for _ in 1 2 3 4; do check unknown; done
    assert_drained 'nodecheck: GPUs missing'
}

@test "a check in warn mode only warns, and one that is off says nothing" {
    fake_gpus 1
    configure '[gpu]' 'mode = warn'
    check warn
    configure '[gpu]' 'mode = off'
    check ok
    refute_contains "$output" 'GPUs'
    assert_in_service
}

@test "a dry run says what it would do, and changes nothing" {
    start_webhook
    configure "$NOTIFY"
    fake_gpus 1
    check drain --dry-run
    assert_contains "$output" 'would drain gpu1, with the reason "nodecheck: GPUs missing"'
    assert_in_service
    assert_notices 0
    [[ ! -e $HERE/state ]]

    check drain
    fake_gpus 2
    before=$(cat "$HERE"/state/*)
    for _ in 1 2 3 4; do check ok --dry-run; done
    assert_equal "$(cat "$HERE"/state/*)" "$before"
    assert_drained 'nodecheck: GPUs missing'
}

@test "an ordinary user gets a dry run" {
    check ok
    fake_gpus 1
    run -1 as "$USER_A" env SLURMD_NODENAME="$NODE" nodecheck --config "$HERE/nodecheck.conf"
    assert_contains "$output" "this user cannot write to $HERE/state"
    assert_contains "$output" 'would drain'
    assert_in_service
}

@test "run by hand, it finds its settings by SLURM_CONF and remembers the node's name" {
    check ok
    cp "$HERE/nodecheck.conf" "$CLUSTER/nodecheck.conf"
    run -0 nodecheck
    assert_contains "$output" 'gpu1 is in service'
}

@test "a wrong node name or a broken slurm.conf changes nothing, and is explained" {
    NODE=nowhere check unknown
    assert_contains "$output" 'Slurm has no such node'
    echo 'NoSuchKey=1' >"$HERE/slurm.conf"
    SLURM_CONF=$HERE/slurm.conf configure
    check unknown
    assert_contains "$output" 'libslurm gave up'
    assert_contains "$output" NoSuchKey
}

@test "a damaged state file is replaced, and the drain is still nodecheck's to lift" {
    fake_gpus 1
    check drain
    fake_gpus 2
    head -c 100 /dev/urandom >"$HERE/state/state.json"
    check warn
    assert_contains "$output" 'starting afresh'
    check ok
    check ok
    assert_in_service
}

@test "overlapping runs drain once and tell once" {
    start_webhook
    configure "$NOTIFY"
    fake_gpus 1
    runs=()
    for i in 1 2 3 4 5 6 7 8; do
        health_check --json >"$HERE/run.$i" 3>&- &
        runs+=("$!")
    done
    wait "${runs[@]}" || true
    assert_equal "$(grep -l '"action": "drain"' "$HERE"/run.* | wc -l)" 1
    assert_notices 1
}

@test "the webhook hears of changes only" {
    start_webhook
    configure "$NOTIFY"
    check ok
    assert_notices 0
    fake_gpus 1
    check drain
    check drain
    assert_notices 1
    assert_contains "$(last_notice)" 'the driver has 1 of the 2 GPUs that Slurm expects'
    fake_gpus 2
    recovers
    check ok
    assert_notices 3
    output=$(last_notice)
    assert_json '[.event, .node, .verdict]' '["undrain","gpu1","ok"]'
}

@test "a notice that the webhook refused is sent by a later run" {
    start_webhook
    configure "$NOTIFY"
    printf '%s\n' '429 1' 200 >"$WEBHOOK/answer"
    fake_gpus 1
    check drain
    assert_contains "$output" 'notifications that wait for a later run: 1'
    refute_contains "$output" "$(<"$WEBHOOK/url")"
    resent() { check drain && assert_notices 1; }
    eventually resent
}

@test "syslog hears of changes only" {
    fake_gpus 1
    assert_contains "$(logged)" 'nodecheck: Drained, with the reason "nodecheck: GPUs missing"'
    assert_equal "$(logged)" ''
}

@test "syslog hears of each post that fails, and of a notice that is given up" {
    start_webhook
    configure "$NOTIFY"
    echo 400 >"$WEBHOOK/answer"
    fake_gpus 1
    heard=$(logged)
    assert_contains "$heard" 'nodecheck: the webhook answered HTTP 400; check the format'
    refute_contains "$heard" "$(<"$WEBHOOK/url")"
    is_given_up() { assert_contains "$(logged)" 'a notification was dropped'; }
    eventually -t 60 is_given_up
    assert_equal "$(logged)" ''
}

@test "the metrics show each check's verdict and the drain" {
    fake_gpus 1
    check drain
    metrics=$(<"$HERE/state/nodecheck.prom")
    assert_contains "$metrics" 'nodecheck_verdict{check="gpu",verdict="drain"} 1'
    assert_contains "$metrics" 'nodecheck_verdict{check="disk",verdict="ok"} 1'
    assert_contains "$metrics" 'nodecheck_drained 1'
    promtool check metrics <<<"$metrics"
}

@test "a reboot is asked for only when that is switched on, and only once" {
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    check drain
    check drain
    refute_contains "$(node_state)" REBOOT

    configure 'reboot = yes' "scontrol = $(command -v scontrol)"
    check drain
    assert_contains "$output" 'asked for a reboot of gpu1'
    assert_contains "$(node_state)" REBOOT
    check drain
    assert_contains "$output" 'it waits for a reboot'
    resume
}

@test "a fault that outlives its reboot gets no second one" {
    configure 'reboot = yes' "scontrol = $(command -v scontrol)"
    drain_by_hand 'nodecheck: Xid 79 on GPU 0000:41:00 (boot 0123abcd) : reboot issued'
    cat "$LOGS/drain-adapter-init.log" >>"$KERNEL_LOG"
    for _ in 1 2 3; do check drain; done
    assert_drained 'nodecheck: GPU 0000:5e:00 failed to start (boot)'
    refute_contains "$(node_state)" REBOOT
}

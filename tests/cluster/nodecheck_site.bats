#!/usr/bin/env bats
# A site's own checks, the history and the test notice.
# shellcheck disable=SC2016 # The scripts expand their own variables.

load nodecheck

setup_file() {
    start_one_node
}

@test "a script answers with Nagios's exit codes, and its first line is the message" {
    write_script probe 'echo noise >&2' 'printf "\nRAID is $(<code) on $SLURMD_NODENAME\nmore\n"' \
        'exit "$(<code)"'
    configure '[script raid]' 'command = ./probe'
    verdicts=(ok warn drain unknown unknown)
    for code in 0 1 3 4 2; do
        assert_in_service
        echo $code >code
        check "${verdicts[code]}"
        assert_equal "$(grep ^script <<<"$output" | tr -s ' ')" \
            "script ${verdicts[code]} raid: RAID is $code on gpu1"
    done
    assert_drained 'nodecheck: script raid failed'
    assert_contains "$(<state/nodecheck.prom)" 'nodecheck_verdict{check="script",verdict="drain"} 1'
    echo 0 >code
    recovers
}

@test "with drain_on_failure any failure drains, and mode = warn outranks that" {
    configure '[script a]' 'command = echo no | grep -q yes' 'drain_on_failure = yes' \
        '[script b]' 'command = kill -9 $$' 'drain_on_failure = yes' \
        '[script c]' 'command = no-such-program' 'drain_on_failure = yes' 'mode = warn' \
        '[script d]' "command = printf '\\033[2J\\377'" 'drain_on_failure = yes'
    check drain
    assert_drained 'nodecheck: script a failed; script b failed'
    assert_contains "$output" 'no-such-program: not found'
    assert_contains "$output" 'd: \x1b[2J\xff'
}

@test "scripts run side by side, and one that hangs, floods or leaves children stops nothing" {
    mkfifo meeting
    write_script parent 'setsid sleep 600 & echo $! >children' 'sleep 600 & echo $! >>children'
    configure '[script left]' 'command = echo met >meeting' '[script right]' 'command = cat meeting' \
        '[script hangs]' 'command = echo $$ >hung; exec sleep 600' 'timeout = 1s' \
        '[script floods]' 'command = yes' '[script wordy]' 'command = seq 200000' \
        '[script parent]' 'command = ./parent'
    fake_gpus 1
    check drain
    assert_drained 'nodecheck: GPUs missing'
    assert_contains "$output" 'ok right: met'
    assert_contains "$output" 'unknown hangs: killed after 1 s'
    assert_contains "$output" 'unknown floods: killed after 16 MiB of output'
    assert_contains "$output" 'warn wordy: wrote 1.2M of output'
    assert_contains "$output" 'warn parent: left children behind'
    while read -r pid; do
        [[ ! -e /proc/$pid ]]
    done < <(cat children hung)
}

@test "a script may take longer than the probes, and one that cannot be killed is not run again" {
    mount_dead "$HERE/dead"
    configure 'timeout = 1s' '[script slow]' 'command = test -e ran || sleep 1.5; touch ran' \
        '[script stuck]' 'command = ls $PWD/dead' 'timeout = 500ms'
    check unknown
    assert_contains "$output" 'ok slow: exit code 0'
    assert_contains "$output" 'stuck: killed after 0.5 s'
    check unknown
    assert_contains "$output" 'the script check stuck is still stuck from an earlier run'
}

@test "a script that others can write, or replace, is refused" {
    mkdir -m 777 open
    for script in good open/script writable grouped foreign; do
        write_script $script "touch $HERE/ran"
    done
    chmod o+w writable
    chmod g+w grouped
    chown "$USER_A" foreign
    install -m 666 good data
    ln -s open/script link
    ln -s ../good open/link
    sections=()
    for command in ./writable ./grouped ./foreign open/script ./link open/link ./missing \
        'bash data' 'A=1 python3 -u data' 'true && "./writable"' 'timeout 3 ./writable' \
        "sh -c '. ./data'"; do
        sections+=("[script ${#sections[@]}]" "command = $command")
    done
    configure "${sections[@]}"
    check unknown
    assert_equal "$(grep -c 'refused to run it' <<<"$output")" 12
    assert_contains "$output" "others can write to $HERE/./writable"
    [[ ! -e ran ]]

    configure '[script a]' \
        'command = (grep -q touch data) >/dev/null && test -d $(pwd)/open -a `pwd`/open && ./good 2>&1'
    chmod o+w nodecheck.conf
    check unknown
    [[ ! -e ran ]]
    chmod o-w nodecheck.conf
    check ok
    [[ -e ran ]]
}

@test "a site's patterns warn, drain or hide a message, live and in a saved log" {
    configure '[log mce]' 'match = ^mce: .*Machine check' '[log nvme]' 'verdict = drain' \
        'match = ^nvme nvme[0-9]+: Disabling device' '[log known]' 'match = Xid .*: 94,' 'verdict = ok'
    cat "$LOGS/warn-xid94-contained.log" >>"$KERNEL_LOG"
    echo 'Mar 03 10:02:11 gpu07 ana: nvme nvme0: Disabling device' >>"$KERNEL_LOG"
    check ok
    echo '[ 1.0] mce: [Hardware Error]: Machine check events logged' >>"$KERNEL_LOG"
    check warn
    echo '[ 2.0] nvme nvme0: Disabling device after reset failure: -19' >>"$KERNEL_LOG"
    for _ in 1 2 3 4; do check drain; done
    assert_drained 'nodecheck: log nvme matched (boot)'
    run -1 health_check --scan-log "$KERNEL_LOG"
}

@test "nodes limits any check to its nodes" {
    fake_gpus 1
    echo '[ 1.0] anything' >>"$KERNEL_LOG"
    limited_to() {
        configure '[gpu]' "nodes = $1" '[script s]' 'command = exit 2' "nodes = $1" \
            '[daemon d]' "nodes = $1" '[link l]' "nodes = $1" \
            '[log k]' 'match = anything' 'verdict = drain' "nodes = $1"
    }
    limited_to 'cpu[1-4],gpu10'
    check ok --dry-run
    limited_to 'gpu[1-4'
    check warn --dry-run
    limited_to 'cpu1,gpu[1-4]'
    check drain
    assert_drained \
        'nodecheck: log k matched (boot); GPUs missing; link l missing; daemon d not running; script s failed'
}

@test "a daemon counts if it lives, under its name and user" {
    configure '[daemon dbus]' 'process = dbus-broker-launcher' 'user = root'
    fake_task 700 name=dbus-broker-lau state=S uid=1
    fake_task 710 name=dbus-broker-lau state=Z uid=0
    fake_task 720 name=dbus-broker state=S uid=0
    check drain
    fake_task 730 name=dbus-broker-lau state=S uid=0
    check ok
    configure '[daemon dbus-broker]' 'user = no-such-user'
    check unknown
}

@test "CPUs and memory are compared with slurm.conf, or with the section" {
    put sys/devices/system/cpu/online 0-15,17-32
    put "$PROC/meminfo" 'MemTotal:       65536000 kB'
    configure '[hardware]'
    check ok
    put sys/devices/system/cpu/online 0-30
    put "$PROC/meminfo" 'MemTotal:       65535000 kB'
    check drain
    assert_drained 'nodecheck: hardware lacks CPUs; hardware lacks memory'
    configure '[hardware small]' 'cpus = 31' 'memory = 62G'
    check ok
    rm "$PROC/meminfo"
    check unknown
}

@test "a link must be up, at its rate" {
    port=sys/class/infiniband/mlx5_0/ports
    put sys/class/net/eth0/operstate up
    put sys/class/net/eth0/speed 25000
    put $port/1/state '1: DOWN'
    put $port/2/state '4: ACTIVE'
    put $port/2/rate '100 Gb/sec (4X EDR)'
    configure '[link eth0]' 'rate = 25' '[link infiniband]' 'rate = 100' '[link ib]' 'device = mlx5_0:2' \
        '[link mlx5_0]'
    check ok
    put sys/class/net/eth0/speed 1000
    put $port/1/state '4: ACTIVE'
    put $port/1/link_layer Ethernet
    put $port/2/state '2: INIT'
    check drain
    assert_drained 'nodecheck: link eth0 slow; link infiniband down; link ib down'
}

@test "the history lists every drain and return, and outlives the state" {
    configure "history_file = $HERE/lib/history"
    run -0 health_check --history
    assert_contains "$output" 'No drain of this node is on record.'
    fake_gpus 1
    check drain
    fake_gpus 2
    recovers
    drain_by_hand 'new fans'
    check ok
    rm -r state
    check ok
    resume
    check ok
    echo 'damaged' >>lib/history
    run -0 --separate-stderr health_check --history --json
    assert_json '.events | map([.action, .by_nodecheck, .reason] | join(",")) | join("|")' \
        'drain,true,nodecheck: GPUs missing|undrain,true,nodecheck: GPUs missing|drain,false,new fans|undrain,false,new fans'
    run -0 as "$USER_A" nodecheck --config nodecheck.conf --history
    assert_contains "$output" 'undrain nodecheck was: nodecheck: GPUs missing'
    assert_contains "$output" 'left out: 1'
}

@test "a drain for a full disk reaches a history on that disk once there is room" {
    mount_tmpfs "$HERE/var"
    configure "history_file = $HERE/var/history" '[disk var]' "path = $HERE/var"
    fill var 100
    check drain
    run -0 health_check --history
    assert_contains "$output" 'nearly full'
    rm var/data
    recovers
    assert_equal "$(jq --raw-output .action var/history | xargs)" 'drain undrain'
}

@test "a test notice is posted at once, and a failure is explained" {
    run -2 health_check --test-notice
    assert_contains "$output" 'has no url'
    start_webhook
    configure "$NOTIFY"
    run -0 health_check --test-notice
    output=$(last_notice)
    assert_json '[.event, .node]' '["test","gpu1"]'
    echo 404 >"$WEBHOOK/answer"
    run -3 health_check --test-notice
    assert_contains "$output" 'HTTP 404'
    [[ ! -e state ]]
}

@test "with its state in memory, it still remembers, and sends what waits" {
    start_webhook
    mount_tmpfs "$HERE/run"
    STATE_DIR=$HERE/run/state configure "$NOTIFY"
    printf '%s\n' '429 1' 200 >"$WEBHOOK/answer"
    fake_gpus 1
    resent() { check drain && assert_notices 1; }
    eventually resent
    fake_gpus 2
    recovers
}

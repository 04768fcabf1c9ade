#!/usr/bin/env bats
# What nodecheck's first release accepted and wrote keeps working. The fixtures are never edited.

load nodecheck

PROMISES=$ROOT/tests/promises/nodecheck

setup_file() {
    start_one_node
}

setup() {
    make_folder
    cp "$PROMISES/every-key.conf" nodecheck.conf
    touch ca.pem
    mount_tmpfs "$HERE/scratch"
    start_webhook
    ! is_drained || resume
}

# Usage: assert_promised FIXTURE LINES
# Every line of the fixture is among LINES. There may be more.
assert_promised() {
    [[ -s $PROMISES/$1 ]]
    assert_equal "$(grep -vxFf <(echo "$2") "$PROMISES/$1")" ''
}

# Prints the path and the type of each value in the JSON on stdin.
fields() {
    jq --raw-output 'paths as $p | "\($p | map(strings // "[]") | join(".")) \(getpath($p) | type)"' |
        sort -u
}

# The node as it was when the release wrote the state and the outbox.
fake_faults() {
    echo 0b5e7a52-3c1d-4f6e-9a80-1d2c3b4a5f60 >"$PROC/sys/kernel/random/boot_id"
    fake_task 40211 name=mdrun killed=1 job=42 stack="$STACK_IN_DRIVER"
    fake_task 800 name=notebook state=S uid=1500 gpu=1
    cat "$LOGS"/{warn-xid94-contained,drain-hung-in-close-old-kernel}.log >"$KERNEL_LOG"
}

@test "a file with every key loads, and its values count" {
    fake_task 810 name=glances state=S uid=1500 gpu=1
    fake_task 820 name=daemon state=S uid=1100 gpu=1
    check ok
    fill scratch 50
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    check warn
    fill scratch 95
    check drain
    assert_drained "nodecheck: disk $HERE/scratch nearly full"
    rm scratch/data
    check ok
    check ok
    assert_in_service

    sed -i "s|^url_file.*|url = $(<webhook/url)|; s/^format.*/format = slack/" nodecheck.conf
    rm "$KERNEL_LOG"
    check unknown
    assert_contains "$(last_notice | jq --raw-output .text)" 'nodecheck on gpu1'
}

@test "each JSON output, the notice and the metrics keep their fields" {
    fake_faults
    run -1 health_check --json
    assert_promised health.fields "$(fields <<<"$output")"
    assert_promised health.checks "$(jq --raw-output '.findings[].check' <<<"$output")"
    assert_promised notice.fields "$(last_notice | fields)"
    assert_promised metrics.names "$(sed -En 's/^([^#].*) [^ ]+$/\1/p; /^# TYPE/p' node.prom)"

    run -1 nodecheck --scan-log "$KERNEL_LOG" --json
    assert_promised scan-log.fields "$(fields <<<"$output")"

    fill scratch 10
    touch -d '200 days ago' scratch/data
    run -0 nodecheck usage scratch --json
    assert_promised usage.fields "$(fields <<<"$output")"
}

@test "JSON strings stay valid UTF-8 that no terminal acts on" {
    fake_task 700 name=$'a\xff\xc2\x9b"/' stack="$STACK_IN_NFS"
    run -0 health_check --json
    assert_contains "$output" $'"process": "a\xef\xbf\xbd\\u009b\\"/"'
}

@test "each command line keeps its exit code" {
    cd "$LOGS"
    while read -ra words; do
        run "-${words[0]}" nodecheck "${words[@]:1}"
    done <"$PROMISES/exit-codes"
}

@test "the release's state opens whole: its drain, holds, evidence and what was told" {
    fake_faults
    install -D -m 600 "$PROMISES/state.json" state/state.json
    drain_by_hand "$(jq --raw-output .reason state/state.json)"
    run -1 health_check --json
    assert_json .action none
    assert_contains "$output" 'job 42), which is still stuck in the NVIDIA driver'
    assert_contains "$output" 'Xid 94 on GPU 0000:07:00, '
    assert_notices 0
    kept='[.cursor, .holds, .incident, .logged, .reason, .gpus_expected, .blocked[].progress]'
    assert_equal "$(jq -S "$kept" state/state.json)" "$(jq -S "$kept" "$PROMISES/state.json")"
    assert_promised state.fields "$(fields <state/state.json)"

    end_task 40211
    end_task 800
    resume
    check ok
}

@test "the notice in the release's outbox is sent" {
    install -D -m 600 "$PROMISES/outbox" state/outbox
    is_sent() { health_check && assert_notices 1; }
    eventually is_sent
    output=$(last_notice)
    assert_json '[.version, .event, .node]' '[1,"drain","gpu1"]'
    assert_contains "$output" 'Xid 94 on GPU 0000:07:00'
}

#!/usr/bin/env bats
# The log, the metrics, and replay and report on what the controller wrote.

load helpers

setup_file() {
    start_cluster
    export LOG=$CLUSTER/conduct-state/decisions.jsonl METRICS=$CLUSTER/conduct-state/conduct.prom
}

LIMITS=(--time=10 --mem=100M)

# Usage: logged FILTER
# Prints what the jq filter makes of the log's sound lines, and fails if that is nothing.
logged() {
    jq --raw-input --compact-output --raw-output "fromjson? | $1" "$LOG" | grep .
}

# Usage: assert_runs FAMILY LINE...
# Waits until the job's runs are those lines of "STATE GPUS", in any order.
assert_runs() {
    eventually has_runs "$@"
}

has_runs() {
    assert_equal "$(logged "select(.type == \"run\" and .family == $1) | \"\(.state) \(.gpus)\"" | sort)" \
        "$(printf '%s\n' "${@:2}" | sort)"
}

# Usage: try_job USER NAME SBATCH_OPTION...
# Has a request judged, whatever the verdict, and waits for its line.
try_job() {
    submit "$1" --test-only --job-name="$2" "${@:3}" >/dev/null 2>&1 || true
    eventually logged "select(.job.name == \"$2\")"
}

@test "a decision gets a line, without the script or the environment, that users cannot read" {
    printf '%s\n' '#!/bin/sh' 'CUDA_VISIBLE_DEVICES=0 ./train --key=hunter2' >job.sh
    TOKEN=hunter2 try_job "$USER_A" private --gpus=3 "${LIMITS[@]}" job.sh hunter2

    run logged 'select(.job.name == "private") | [.version, .user, .accepted, .gpus, .job.time_limit]'
    assert_equal "$output" "[1,\"$USER_A\",false,3,10]"
    run logged 'select(.job.name == "private") | .findings[] | "\(.rule) \(.outcome)"'
    assert_contains "$output" "gpu-limit refused"
    assert_contains "$output" "gpu-index warned"
    run ! grep -r hunter2 "${LOG%/*}"
    run ! as "$USER_A" cat "$LOG"
}

@test "the metrics count decisions, pass promtool, and are open to node_exporter" {
    try_job "$USER_A" counted --mem=100M
    eventually grep -q '^conduct_findings_total{rule="require-limits",outcome="refused"} [1-9]' "$METRICS"
    grep -q '^conduct_hook_duration_seconds_count [1-9]' "$METRICS"
    assert_equal "$(grep -o 'event="[a-z]*"' "$METRICS" | uniq | paste -s)" $'event="submit"\tevent="update"'
    as "$USER_A" cat "$METRICS" | promtool check metrics
}

@test "the shortest jobs, array tasks and components each get a line with the GPUs that they had" {
    local short array parts cancelled
    cancelled=$(submit "$USER_A" --hold --gpus=1 "${LIMITS[@]}")
    scancel "$cancelled"
    short=$(submit "$USER_A" --gres=gpu:titanrtx:1,gpu:2080ti:1 "${LIMITS[@]}" --wrap=true)
    array=$(submit "$USER_B" --array=0-2 --gpus=a100_80gb:1 --comment=gpumem=60G "${LIMITS[@]}" --wrap='exit 1')
    parts=$(submit "$USER_C" --wrap=true --gpus=1 -w small1 "${LIMITS[@]}" : -w cpu1 "${LIMITS[@]}")

    eventually logged "select(.job_id == $short and .user == \"$USER_A\" and .gpus == {titanrtx: 1, \"2080ti\": 1})"
    assert_runs "$array" 'FAILED {"a100_80gb":1}'{,,}
    assert_runs "$parts" 'COMPLETED {"2080ti":1}' 'COMPLETED {}'
    run ! logged "select(.job_id == $cancelled)"
}

@test "a preempted run and the run after it each get a line" {
    local idle rival
    idle=$(submit "$USER_A" -p idle --gpus=2080ti:2 -w small1 "${LIMITS[@]}")
    wait_running "$idle"
    rival=$(submit "$USER_B" --gpus=2080ti:2 -w small1 "${LIMITS[@]}" --wrap=true)
    assert_runs "$rival" 'COMPLETED {"2080ti":2}'
    assert_runs "$idle" 'REQUEUED {"2080ti":2}'

    scontrol update job "$idle" StartTime=now
    wait_running "$idle"
    scancel "$idle"
    assert_runs "$idle" 'REQUEUED {"2080ti":2}' 'CANCELLED {"2080ti":2}'
}

@test "a job that requeues itself at once, and is then cancelled, ran once" {
    local id last
    # shellcheck disable=SC2016 # The job expands it.
    id=$(submit "$USER_A" --gpus=2080ti:1 "${LIMITS[@]}" --wrap='scontrol requeue $SLURM_JOB_ID; sleep 60')
    assert_runs "$id" 'REQUEUED {"2080ti":1}'
    scancel "$id"
    last=$(submit "$USER_A" "${LIMITS[@]}" --wrap=true)
    assert_runs "$last" 'COMPLETED {}'
    has_runs "$id" 'REQUEUED {"2080ti":1}'
}

@test "no run is lost or logged twice across a reconfigure, a restart and a crash" {
    local across
    across=$(submit "$USER_A" --gpus=titanrtx:1 "${LIMITS[@]}" \
        --wrap='until [ -e go ]; do sleep 0.1; done; touch gone')
    wait_running "$across"
    scontrol reconfigure
    # A newer slurmctld is starting afresh now, and misses a signal until it answers.
    wait_running "$across"
    cluster stop-controller
    cluster start-controller
    kill -KILL "$(controller_pid)"
    touch go
    eventually test -e gone
    printf '{"version":1,"type":"deci' >>"$LOG"
    cluster start-controller

    eventually -t 60 has_runs "$across" 'COMPLETED {"titanrtx":1}'
    assert_equal "$(logged 'select(.type == "run") | [.job_id, .run]' | sort | uniq -d)" ""
    assert_equal "$(conduct report --json | jq .damaged_lines)" 1
}

@test "a rotated log starts with the cluster, and replay and report read the old ones" {
    try_job "$USER_A" before-rename "${LIMITS[@]}"
    mv "$LOG" old.2
    try_job "$USER_A" before-truncation "${LIMITS[@]}"
    cp "$LOG" old.1
    : >"$LOG"
    try_job "$USER_A" after "${LIMITS[@]}"
    gzip old.2

    assert_equal "$(logged 'select(.type != "run") | .type' | paste -s)" $'cluster\tdecision'
    run -0 conduct replay --json old.2.gz - "$LOG" <old.1
    assert_equal "$(jq -c '[.replayed, .different, .without_cluster]' <<<"$output")" \
        "[$(zcat -f old.2.gz old.1 "$LOG" | grep -c '"event":"\(submit\|update\)"'),0,0]"

    head -c 100 old.2.gz >torn.gz
    run -2 conduct report torn.gz
    assert_contains "$output" "gzip could not unpack all of torn.gz"
}

@test "a period reaches back into the logs that logrotate has put aside" {
    local state=$PWD/rotated day
    mkdir "$state"
    printf '[conduct]\npolicy_dir = %s\nstate_dir = %s\n' "$CLUSTER/conduct.d" "$state" >rotated.conf
    run -2 conduct report --config rotated.conf
    assert_contains "$output" "cannot read $state/decisions.jsonl: No such file"

    sed "s|^/var/lib/slurm/conduct|$state|; /su slurm/d" "$ROOT/etc/logrotate" >logrotate.conf
    for day in 1 2 3; do
        printf '{"version":1,"type":"exception","time":"2025-03-0%dT12:00:00Z","job_id":%d,"user":"ana","rules":"a","reason":"b"}\n' \
            "$day" "$day" >"$state/decisions.jsonl"
        touch -d "2025-03-0${day}T12:00:00Z" "$state/decisions.jsonl"
        logrotate --force --state logrotate.state logrotate.conf
    done
    cp "$state"/decisions.jsonl.{1,bak}
    excepted() {
        TZ=UTC conduct report --config rotated.conf --json "$@" | jq -c '[.exceptions[].job_id]'
    }
    assert_equal "$(excepted)" '[1,2,3]'
    assert_equal "$(excepted --until 2025-03-02)" '[1,2]'
    assert_equal "$(excepted --since 2025-03-04)" '[]'

    # A log that ends before the period is not even opened.
    truncate -s 20 "$state/decisions.jsonl.3.gz"
    touch -d 2025-03-01T12:00:00Z "$state/decisions.jsonl.3.gz"
    assert_equal "$(excepted --since 2025-03-02)" '[2,3]'
}

@test "a log that cannot be written holds up no job, is complained of once, and catches up" {
    ln -sf /dev/full "$LOG"
    submit "$USER_A" --job-name=unwritten --hold "${LIMITS[@]}"
    eventually grep -q '^conduct_log_backlog_bytes [1-9]' "$METRICS"
    submit "$USER_A" --job-name=unwritten --hold "${LIMITS[@]}"
    rm "$LOG"
    try_job "$USER_A" written "${LIMITS[@]}"

    assert_equal "$(logged 'select(.job.name == "unwritten")' | wc -l)" 2
    assert_equal "$(grep -c 'decisions.jsonl: No space left on device' "$CONTROLLER_LOG")" 1
    assert_logged "the decision log is being written again"
}

@test "a new rule is replayed, audited, enforced and reported" {
    rm -f "$LOG"
    try_job "$USER_A" wrap "${LIMITS[@]}"
    try_job "$USER_B" named --gpus=1 "${LIMITS[@]}"
    cp -R "$CLUSTER/conduct.d" candidate
    cat >candidate/job-name.lua <<'LUA'
return {
  summary = "Jobs need a name",
  check = function(job, ctx)
    if job.name == "wrap" then ctx.reject("This job has no name.", "add --job-name") end
  end,
}
LUA
    run -1 conduct replay --policies candidate
    assert_contains "$output" "$USER_A \"wrap\" now refused [job-name] passed -> refused: This job has no name."
    assert_contains "$output" "gpu-index script 2 0"
    assert_contains "$output" "Requests replayed: 2. Decided differently: 1."

    write_conduct_conf '[job-name]' 'mode = audit'
    cp candidate/job-name.lua "$CLUSTER/conduct.d"
    eventually has_outcome "$USER_B" audited
    write_conduct_conf
    eventually has_outcome "$USER_C" refused

    run -0 conduct report --json
    run jq -c '[.findings[] | select(.rule == "job-name" and .refused + .audited > 0) | [.user, .refused > 0]]' <<<"$output"
    assert_equal "$output" "[[\"$USER_B\",false],[\"$USER_C\",true]]"
    rm "$CLUSTER/conduct.d/job-name.lua"

    echo 'return {' >candidate/job-name.lua
    run -2 conduct replay --policies candidate
    assert_contains "$output" "job-name.lua"
}

has_outcome() {
    submit "$1" --test-only "${LIMITS[@]}" || true
    logged "select(.user == \"$1\") | .findings[]? | select(.rule == \"job-name\" and .outcome == \"$2\")"
}

@test "report clips GPU-hours to the period, and shows users' words as text" {
    cat >log <<'JSON'
{"version":1,"type":"run","time":"2025-03-01T02:00:00Z","start":"2025-02-28T20:00:00Z","user":"ana","gpus":{"a100":2}}
{"version":1,"type":"run","time":"2025-03-02T05:00:00Z","start":"2025-03-01T23:30:00Z","user":"ana","gpus":{"a100":1,"t4":3}}
{"version":1,"type":"run","time":"2025-03-03T02:00:00Z","start":"2025-03-03T01:00:00Z","user":"bo","gpus":{"t4":1}}
{"version":1,"type":"exception","time":"2025-03-01T09:30:00Z","job_id":7,"user":"ana","rules":"gpu-limit","reason":"due\u001b[2J\nsoon"}
{"version":9}
JSON
    TZ=UTC run -0 conduct report --since 2025-03-01 --until 2025-03-01 log
    assert_contains "$output" '2025-03-01 09:30 ana job 7 [gpu-limit] due\x1b[2J soon'
    assert_contains "$output" "ana a100 4.50 ana t4 1.50 total 6.00"
    assert_contains "$output" "Lines from a newer version, skipped: 1"

    run -2 conduct report --since March log
    assert_contains "$output" "--since March is no date"
    run -2 conduct replay log
    assert_contains "$output" "no request to replay"
    run -2 conduct report "$SLURM_CONF"
    assert_contains "$output" "is no decision log"
}

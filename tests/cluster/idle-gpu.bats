#!/usr/bin/env bats
# From a stand-in NVML, through nodecheck, to the status, the warning, the cancellation and the log.
# A rule's times are whole minutes, so one set of jobs serves all the tests, in order.

load helpers
load ../stubs/nvidia

# Usage: hold NAME USER NODE GPUS [SBATCH_OPTION...]
# Exports the id of a running job as NAME. Its output goes to NAME.out.
hold() {
    local id
    id=$(submit "$2" --job-name="$1" --output="$1.out" --nodelist="$3" --gres="gpu:$4" \
        --time=30 --mem=100M "${@:5}")
    wait_running "$id"
    export "$1=$id"
}

setup_file() {
    export NVML=$BATS_FILE_TMPDIR/libnvidia-ml.so.1
    start_lab_webhook
    start_cluster --slurm-conf "$(sample_gpus "$BATS_FILE_TMPDIR")" \
        --nodes 'NodeName=a Gres=gpu:8' --nodes 'NodeName=b Gres=gpu:1' \
        --nodes 'NodeName=c Gres=gpu:2' --nodes 'NodeName=d Gres=gpu:1'
    write_conduct_conf '[notify]' "url_file = $HOOK/url" 'format = json' '[gpu-limit]' 'max = 16' \
        'exception_max = 16' '[idle-gpu]' 'warn_after = 1m' 'cancel_after = 2m' \
        '[grant demo]' "user = $USER_B" 'until = 2999-12-31' 'exempt = idle-gpu'
    cluster restart-controller
    cd "$CLUSTER/work" || return
    fake_cards a busy bursty 'idle memory=500' unknown busy idle idle idle
    fake_cards b hung
    fake_cards c idle idle
    fake_cards d idle

    hold BUSY "$USER_A" a 1
    hold BURSTY "$USER_A" a 1
    hold IDLE "$USER_A" a 1
    hold UNKNOWN "$USER_A" a 1
    hold HALF "$USER_A" a 2
    hold GRANTED "$USER_B" a 1
    hold EXCUSED "$USER_C" a 1
    hold HUNG "$USER_A" b 1
    hold PARTS "$USER_C" c 1 : --nodelist=d --gres=gpu:1 --time=30 --mem=100M
    as "$USER_C" srun --job-name=shell --nodelist=c --gres=gpu:1 --time=30 --mem=100M sleep 600 \
        >terminal 2>&1 3>&- &
}

teardown() {
    kill -0 "$(controller_pid)"
}

teardown_file() {
    cancel_all
    kill "$HOOK_PID"
    stop_cluster
}

# Usage: status_shows ID FILTER
status_shows() {
    conduct status --json "$1" | jq --exit-status ".jobs[0] | $2"
}

# Usage: has_note ID PATTERN
has_note() {
    scontrol show job "$1" | grep "AdminComment=.*$2"
}

# Usage: reads FILE TEXT
reads() {
    contains "$(sed -E 's/^.*error: ?//' "$1")" "$2"
}

@test "status shows each job the use of its own cards, and no figure where none is known" {
    eventually status_shows "$BUSY" '.gpu_use == 90 and .gpu_memory == 6144'
    eventually status_shows "$IDLE" '.gpu_use == 0 and .cards[0].idle_since != null'
    eventually status_shows "$HALF" '[.cards[].use] == [90, 0]'
    status_shows "$BURSTY" '.gpu_use != null and .cards[0].idle_since == null'
    status_shows "$UNKNOWN" '.gpu_use == null'
    status_shows "$HUNG" '.gpu_use == null'
}

@test "after warn_after the owner reads it in the output or the terminal, and the lab hears" {
    eventually -t 150 reads IDLE.out '[idle-gpu] This job has done nothing on a GPU for'
    reads IDLE.out 'Unless that changes, it will be cancelled in 00:01:00.'
    reads IDLE.out 'Fix: the program may have fallen back to the CPU'
    eventually -t 60 reads terminal 'end the session'
    eventually -t 60 reads HALF.out 'Warning: This job has left 1 of its 2 GPUs idle'
    eventually heard ".event == \"job_warned\" and .job_id == $IDLE and .rule == \"idle-gpu\""
    assert_equal "$(job_state "$IDLE")" RUNNING
}

@test "the exception that the notice offers is taken, and the lab is told why" {
    eventually -t 60 reads EXCUSED.out "scontrol update JobId=$EXCUSED Comment=\"exception=<reason>\""
    as "$USER_C" scontrol update "JobId=$EXCUSED" Comment='exception=a server for the demo'
    eventually -t 100 heard ".event == \"exception\" and .job_id == $EXCUSED and .reason == \"a server for the demo\""
    eventually -t 100 has_note "$EXCUSED" 'waived=[a-z,-]*idle-gpu'
}

@test "the notice outlives a restart; the job is then cancelled, and its run is logged" {
    cluster restart-controller
    eventually -t 150 assert_field "$IDLE" JobState CANCELLED
    assert_contains "$(scontrol show job "$IDLE")" 'SystemComment=conduct: [idle-gpu] This job has done nothing'
    eventually heard ".event == \"job_cancelled\" and .job_id == $IDLE and .user == \"$USER_A\""
    assert_equal "$(grep -c 'Unless that' IDLE.out)" 1
    eventually jq --exit-status --slurp \
        "any(.type == \"run\" and .job_id == $IDLE and .state == \"CANCELLED\" and .gpu_use == 0 and .gpu_idle >= 1)" \
        "$CLUSTER/conduct-state/decisions.jsonl"
}

@test "a heterogeneous job is told once, and cancelled whole" {
    eventually -t 100 assert_field "$PARTS+0" JobState CANCELLED
    assert_field "$PARTS+1" JobState CANCELLED
    assert_equal "$(grep -c 'Unless that' PARTS.out)" 1
    eventually heard ".event == \"job_cancelled\" and .job_id == $PARTS"
    assert_equal "$(heard ".job_id == $PARTS or .job_id == $PARTS + 1" | wc -l)" 2
}

@test "busy, bursty, unknown, hung and granted cards heard nothing, and half a job heard once" {
    local name
    for name in BUSY BURSTY UNKNOWN HUNG GRANTED HALF EXCUSED; do
        assert_equal "$name $(job_state "${!name}")" "$name RUNNING"
    done
    assert_equal "$(cat {BUSY,BURSTY,UNKNOWN,HUNG,GRANTED}.out)" ''
    assert_equal "$(grep -c idle-gpu HALF.out)" 1
    assert_equal "$(heard ".job_id == $HALF" | wc -l)" 1
}

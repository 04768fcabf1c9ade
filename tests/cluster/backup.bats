#!/usr/bin/env bats
# A backup controller takes over and hands back, with jobs waiting. The tests follow one another.

load helpers

setup_file() {
    start_lab_webhook
    start_cluster --backup --nodes 'NodeName=big Gres=gpu:a100_80gb:8' \
        --slurm-conf SlurmctldTimeout=6 --conduct-conf "[notify]
url_file = $HOOK/url
format = json"
    export STATE=$CLUSTER/conduct-state
    # These clients know only the backup, since others would first wait for the absent primary.
    grep -v '^SlurmctldHost=.*(127.0.0.1)' "$SLURM_CONF" >"$CLUSTER/to-backup.conf"
}

teardown() {
    [[ ! -f $CLUSTER/run/slurmctld.pid ]] || kill -CONT "$(controller_pid)"
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 25 "$CLUSTER"/log/{slurmctld,backup}.log
}

teardown_file() {
    kill "$HOOK_PID"
    stop_cluster
}

# Usage: queue USER NAME [SBATCH_OPTION...]
queue() {
    submit "$1" -J "$2" --gpus=2 --time=10 --mem=100M "${@:3}"
}

# Usage: assert_running NAMES
# A later job of another person starts first, so the scheduler has had its chance with the rest.
assert_running() {
    local probe
    eventually running_is "$1"
    probe=$(submit "$USER_C" -J probe --time=1 --mem=100M --wrap='exec sleep 3600')
    wait_running "$probe"
    running_is "$1"
}

running_is() {
    assert_equal "$(squeue -h -u "$USER_A" -t RUNNING -o %j | sort | xargs)" "$1"
}

# Usage: logged TYPE FILTER
logged() {
    jq -r "select(.type == \"$1\") | $2" "$STATE/decisions.jsonl" | sort | xargs
}

assert_runs() {
    assert_equal "$(logged run "select(.user == \"$USER_A\") | .state")" "$1"
}

@test "the backup takes over: the limit holds, and waiting jobs start" {
    queue "$USER_A" first
    assert_running first
    queue "$USER_A" second
    queue "$USER_A" third
    queue "$USER_B" early --gpus=3 --comment=exception=early --hold
    eventually grep -q early "$HOOK/bodies"

    cluster stop-controller
    eventually -t 60 grep -q 'Running as primary controller' "$CLUSTER/log/backup.log"
    SLURM_CONF=$CLUSTER/to-backup.conf
    assert_running first
    run ! queue "$USER_A" greedy --gpus=3
    queue "$USER_A" fourth
    queue "$USER_B" late --gpus=3 --comment=exception=late --hold
    scancel --name=first
    assert_running second
}

@test "it hands back: the limit holds, and waiting jobs start" {
    cluster start-controller
    assert_running second
    scancel --name=second
    assert_running third
    scancel --name=third
    assert_running fourth
}

@test "each decision, run and exception is in the log once, and was announced once" {
    scancel --name=fourth
    eventually assert_runs "CANCELLED CANCELLED CANCELLED CANCELLED"
    assert_equal "$(logged decision '.job.name | select(. != "probe")')" \
        "early first fourth greedy late second third"
    assert_equal "$(logged exception .reason)" "early late"
    assert_equal "$(jq -r .reason "$HOOK/bodies" | xargs)" "early late"
}

@test "on standby it writes nothing, whatever it has to say, not even when it stops" {
    local before
    # While the primary is paused, the backup's next ping waits, and so it stays on standby.
    kill -STOP "$(controller_pid)"
    before=$(ls -li --full-time "$STATE")
    echo 'retrun {' >"$CLUSTER/conduct.d/torn.lua"
    eventually grep -q torn.lua "$CLUSTER/log/backup.log"
    echo 'retrun {' >"$CLUSTER/conduct.d/worn.lua"
    eventually grep -q worn.lua "$CLUSTER/log/backup.log"
    assert_equal "$(ls -li --full-time "$STATE")" "$before"
    run ! grep orn.lua "$HOOK/requests"

    kill -CONT "$(controller_pid)"
    cluster stop-backup
    sed -i 's/^SlurmctldTimeout=6/SlurmctldTimeout=600/' "$SLURM_CONF"
    cluster stop-controller
    before=$(ls -li --full-time "$STATE")
    cluster start-backup
    cluster stop-backup
    assert_equal "$(ls -li --full-time "$STATE")" "$before"
}

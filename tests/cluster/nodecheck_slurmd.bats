#!/usr/bin/env bats
# A real slurmd runs nodecheck, on the real /proc.

load nodecheck

setup_file() {
    start_checked_node --slurm-conf "UnkillableStepProgram=$BATS_FILE_TMPDIR/hook
UnkillableStepTimeout=3
KillWait=1"
}

# Usage: switch_on LINE...
switch_on() {
    PROC=/proc configure "$@" '[gpu]' 'mode = off'
    publish_settings
}

teardown() {
    withdraw_settings
    clean_up
    cluster_teardown
}

@test "a tmpfs that is really full drains the node, which runs jobs again once there is room" {
    mount_tmpfs "$HERE/scratch"
    switch_on '[disk scratch]' "path = $HERE/scratch"
    run ! dd if=/dev/zero of="$HERE/scratch/data" bs=4k
    eventually assert_drained "nodecheck: disk $HERE/scratch nearly full"
    job=$(submit "$USER_A" --output=/dev/null)
    assert_field "$job" JobState PENDING

    rm "$HERE/scratch/data"
    eventually assert_in_service
    wait_running "$job"
}

@test "a real busy process outside Slurm is a stray, and one in a job is not" {
    PROC=/proc configure '[gpu]' 'mode = off' '[stray]' 'min_uid = 1' 'cpu_time = 50ms'
    submit "$USER_A" --output=/dev/null --wrap='exec sha1sum /dev/zero'
    eventually pgrep --uid "$USER_A" --exact sha1sum
    setpriv --reuid="$USER_A" md5sum /dev/zero 3>&- &
    stray=$!
    HELPERS+=("$stray")
    is_reported() {
        check warn && assert_contains "$output" "\"md5sum\" (pid $stray, user $USER_A) is busy"
    }
    eventually is_reported
    check warn
    refute_contains "$output" sha1sum
}

@test "real daemons are found, the kernel's own among them" {
    PROC=/proc configure '[gpu]' 'mode = off' '[daemon munged]' 'user = root' '[daemon no-such-daemon]' \
        '[daemon first]' "process = $(ps -o comm= --pid 1,3 | tail -n 1)"
    check drain
    assert_drained 'nodecheck: daemon no-such-daemon not running'
}

@test "Kill task failed: the admins hear of a real unkillable task, and the node returns when it ends" {
    start_webhook
    mount_dead "$HERE/dead"
    switch_on "$NOTIFY"
    job=$(submit "$USER_A" --output=/dev/null --wrap="touch started; srun stat $HERE/dead/file" \
        --chdir="$CLUSTER/work")
    eventually test -e "$CLUSTER/work/started"
    eventually pgrep -f "^[^ ]*stat $HERE/dead/file"
    # After a SIGTERM, Slurm 26.05 no longer watches for a task that does not end.
    scancel --signal=KILL "$job.0"
    scancel "$job"

    eventually -t 60 assert_drained 'nodecheck: Kill task failed'
    eventually grep -qF "user $USER_A, job $job), which is still stuck at request_wait_answer" \
        "$WEBHOOK/bodies"
    assert_contains "$(last_notice)" 'no fault of a GPU'
    assert_contains "$(last_notice)" 'stack: request_wait_answer'

    kill "$DEAD_MOUNT_PID"
    eventually assert_in_service
    eventually grep -qF '"undrain"' "$WEBHOOK/bodies"
}

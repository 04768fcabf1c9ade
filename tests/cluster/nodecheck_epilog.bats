#!/usr/bin/env bats
# Slurm drops the failure of a prolog or an epilog on a drained node. Our undrain must not hide it.
# shellcheck disable=SC2016 # The scripts expand their own variables.

load nodecheck

setup_file() {
    # Each runs what the test has left for it in the folder of slurm.conf.
    for script in prolog epilog; do
        write_script "$BATS_FILE_TMPDIR/$script" "file=\${SLURM_CONF%/*}/$script.test" \
            '[[ ! -e $file ]] || source "$file"'
    done
    start_one_node --slurm-conf "Prolog=$BATS_FILE_TMPDIR/prolog
Epilog=$BATS_FILE_TMPDIR/epilog"
}

teardown() {
    rm -f "$CLUSTER"/*log.test
    cluster_teardown
}

drain_with_a_job() {
    job=$(submit "$USER_A" --output=/dev/null --wrap='touch started; exec sleep 3600' \
        --chdir="$CLUSTER/work")
    eventually rm "$CLUSTER/work/started"
    fake_gpus 1
    check drain
    fake_gpus 2
}

@test "with an epilog that works, the node returns, also while its job runs" {
    drain_with_a_job
    recovers
    fake_gpus 1
    check drain
    fake_gpus 2
    cancel_all
    recovers
}

@test "a prolog that fails during our drain leaves the node to an admin" {
    echo ": >$HERE/began; until [[ -e $HERE/fail ]]; do /bin/sleep 0.1; done; exit 1" \
        >"$CLUSTER/prolog.test"
    job=$(submit "$USER_A" --output=/dev/null --no-requeue)
    eventually test -e began
    fake_gpus 1
    check drain
    touch fail
    eventually grep -q 'prolog failed' "$CLUSTER/log/slurmd-$NODE.log"
    cancel_all
    assert_drained 'nodecheck: GPUs missing'
    check drain
    fake_gpus 2
    for _ in 1 2 3 4; do check ok; done
    assert_drained "Prolog error in job $job, while drained for nodecheck: GPUs missing"
}

@test "so does an epilog, even just before the undrain and after the state is lost" {
    # The last test's failure must lie a whole second back, since Slurm dates a drain in seconds.
    next=$((EPOCHSECONDS + 2))
    is_later() { [[ $EPOCHSECONDS -ge $next ]]; }
    eventually is_later
    drain_with_a_job
    configure 'clean_runs = 1'
    echo 'exit 1' >"$CLUSTER/epilog.test"
    cancel_all
    assert_drained 'nodecheck: GPUs missing'
    rm -r state
    check drain --dry-run
    assert_drained 'nodecheck: GPUs missing'
    check drain
    for _ in 1 2; do check ok; done
    assert_drained "Epilog error in job $job, while drained for nodecheck: GPUs missing"
    resume
    check ok
    assert_in_service
}

@test "where slurmd's log cannot rule a failure out, the node is left to an admin too" {
    drain_with_a_job
    check ok
    mv "$CLUSTER/log/slurmd-$NODE.log" "$CLUSTER/log/rotated.log"
    cancel_all
    check ok
    check drain
    assert_drained 'Prolog or epilog not verified (SlurmdLogFile was unreadable or rotated), after nodecheck: GPUs missing'
}

#!/usr/bin/env bats
# The short form of `make soak`, which starts a cluster of its own.

load helpers

# Usage: faults_of STATEMENTS
# Runs a stand-in for the plugin under valgrind, and judges the report as the soak does.
faults_of() {
    cd "$BATS_TEST_TMPDIR" || return
    cc -g -shared -fPIC -o job_submit_conduct.so -x c - <<<"
        #include <stdlib.h>
        char *kept;
        char *slurm_xcalloc(void) { return (char *)malloc(32) + 16; }
        void job_submit(void) { $1 }"
    cc -o controller -x c - -x none "$PWD/job_submit_conduct.so" <<<"
        void job_submit(void);
        int main(void) { job_submit(); }"
    valgrind --xml=yes --xml-file=report.xml --leak-check=full ./controller
    awk -f "$ROOT/scripts/lib/valgrind-faults.awk" report.xml
}

@test "valgrind finds no fault among 50 submitters, reloads and reconfigures" {
    run -0 "$ROOT/scripts/soak" --requests 1 valgrind
    assert_contains "$output" "refused, from 50 submitters"
    assert_contains "$output" "Reports about the plugin: 0."
}

@test "a plugin's overflow and its leak both fail the soak" {
    run -1 faults_of 'slurm_xcalloc()[16] = 1;'
    assert_contains "$output" "Invalid write of size 1"
    assert_contains "$output" "definitely lost"
}

@test "a string that Slurm still holds at exit is not the plugin's leak" {
    run -0 faults_of 'kept = slurm_xcalloc();'
    assert_contains "$output" "Reports about the plugin: 0. About Slurm's own memory: 1."
}

#!/usr/bin/env bats
# Hung tasks, the kernel log, GPUs and strays, with stand-ins for the driver.

load nodecheck

setup_file() {
    start_one_node
}

AT_ONCE=('[hung-task]' 'after = 0s')

# Usage: witness JOB
# Runs nodecheck as Slurm runs its UnkillableStepProgram.
witness() {
    env -i SLURM_JOB_ID="$1" SLURM_STEP_ID=0 "$CLUSTER/bin/nodecheck" --config "$HERE/nodecheck.conf"
}

@test "a task hung in the driver drains the node, and is named with its user, job and stack" {
    configure '[hung-task]' 'after = 1s'
    fake_task 700 name=mdrun state=Z job=42
    fake_task 700 tid=701 name=mdrun job=42 stack="$STACK_IN_DRIVER"
    check ok
    eventually check drain
    assert_drained 'nodecheck: task hung in the NVIDIA driver'
    run -1 health_check --json
    assert_json '.findings[] | select(.pid) | [.process, .tid, .user, .job, .stack[2]]' \
        "[\"mdrun\",701,\"$USER_A\",42,\"nvidia_close [nvidia]\"]"
    end_task 700
    recovers
}

@test "a task that is in D at every look, but runs in between, is not hung" {
    configure '[hung-task]' 'after = 1ms'
    for switches in 1 2 3; do
        fake_task 700 stack="$STACK_IN_DRIVER" switches=$switches
        check ok
    done
    check drain
}

@test "a killed task that spins with a GPU open drains the node, and without one does not" {
    configure '[hung-task]' 'after = 1ms'
    fake_task 700 state=R killed=1 switches=1
    check ok
    fake_task 700 state=R killed=1 switches=2
    check warn
    fake_task 700 state=R killed=1 switches=3 gpu=1
    check drain
    assert_drained 'nodecheck: unkillable task on a GPU'
}

@test "holding a GPU while waiting on a dead filesystem only warns" {
    configure "${AT_ONCE[@]}"
    fake_task 700 killed=1 gpu=1 stack="$STACK_IN_NFS"
    fake_task 710 killed=1 gpu=1 stack="$STACK_DRIVER_ON_FUSE"
    fake_task 720 killed=1 gpu=1 stack="$STACK_IN_NFS"
    fake_task 720 tid=721 killed=1 gpu=1 stack="$STACK_ON_MEMORY_LOCK"
    fake_task 730 state=S gpu=1 stack="$STACK_IN_FUSE"
    fake_task 730 tid=731 gpu=1 stack="$STACK_ON_MEMORY_LOCK"
    fake_task 740 killed=1 gpu=1 stack="$STACK_ON_FILE_LOCK"
    check warn
    assert_contains "$output" 'at rpc_wait_bit_killable [sunrpc], which is no fault of a GPU'
    assert_in_service

    fake_task 730 state=S gpu=1 stack='[<0>] vfs_read+0x9d/0x190'
    check drain
    assert_contains "$output" 'in the NVIDIA driver, at uvm_va_space_mm_register'
}

@test "a process name is only ever text" {
    configure "${AT_ONCE[@]}"
    fake_task 700 name=$'\e[2J) D [nvidia]' stack="$STACK_IN_NFS"
    fake_task 710 name=$'a) D 1\nState:\tD' state=S stack="$STACK_IN_DRIVER"
    check warn
    assert_contains "$output" '"\x1b[2J) D [nvidia]" (pid 700'
    run -0 health_check --json
    assert_json '.findings[].pid // empty' 700
}

@test "hundreds of tasks on a dead filesystem do not hide the one in the driver" {
    configure "${AT_ONCE[@]}"
    fake_task 700 stack="$STACK_IN_NFS"
    python3 -c 'import os, sys
for pid in range(1000, 1400):
    os.makedirs(f"{sys.argv[1]}/{pid}/task")
    os.symlink("../../700/task/700", f"{sys.argv[1]}/{pid}/task/{pid}")' "$PROC"
    fake_task 9000 stack="$STACK_IN_DRIVER"
    check drain
    assert_contains "$output" '(pid 9000'
}

@test "losing the state does not pass for the end of a hang" {
    configure "${AT_ONCE[@]}"
    fake_task 700 stack="$STACK_IN_DRIVER"
    check drain
    configure
    rm -r "$HERE/state"
    for _ in 1 2 3; do check drain; done
}

@test "a hang in the log drains the node for as long as that task stays stuck" {
    fake_task 40211 name=mdrun stack="$STACK_IN_DRIVER"
    cat "$LOGS/drain-hung-in-close-old-kernel.log" >>"$KERNEL_LOG"
    for _ in 1 2 3 4; do check drain; done
    assert_drained 'nodecheck: task hung in the NVIDIA driver'
    end_task 40211
    recovers
}

@test "a fatal Xid holds until an admin's undrain, which acknowledges it" {
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    for _ in 1 2 3 4; do check drain; done
    assert_drained 'nodecheck: Xid 79 on GPU 0000:41:00 (boot)'
    resume
    check ok
    assert_in_service
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    check drain
}

@test "where the check only warns, a fatal Xid is a warning until a reboot, and says so" {
    configure '[kernel-log]' 'mode = warn'
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    for _ in 1 2; do check warn; done
    assert_contains "$output" '(this holds until a reboot)'
    fake_boot
    check ok
}

@test "a fatal Xid outlasts a lost state and a lost log, but not a reboot" {
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    check drain
    rm -r "$HERE/state"
    : >"$KERNEL_LOG"
    for _ in 1 2 3 4; do check drain; done
    rm -r "$HERE/state"
    fake_boot
    recovers
}

@test "a reboot clears a fatal Xid also where the state and the log outlive it" {
    cat "$LOGS/drain-xid154-journal.log" >>"$KERNEL_LOG"
    check drain
    fake_boot
    echo 'Mar 03 10:09:00 gpu07 kernel: Linux version 6.1.0-18-amd64 (debian@host)' >>"$KERNEL_LOG"
    recovers
    rm -r "$HERE/state"
    check ok
}

@test "an admin who never saw the Xid in the reason has not acknowledged it" {
    drain_by_hand 'new fans'
    cat "$LOGS/drain-xid79-kmsg.log" >>"$KERNEL_LOG"
    check drain
    resume
    check drain
    assert_drained 'nodecheck: Xid 79 on GPU 0000:41:00 (boot)'
}

@test "an application's own fault is nothing, a contained error warns once, and the admin decides" {
    cat "$LOGS/ok-application-faults.log" >>"$KERNEL_LOG"
    check ok
    cat "$LOGS/warn-xid94-contained.log" >>"$KERNEL_LOG"
    check warn
    check ok
    configure '[xid]' '94 = drain' '79 = warn'
    cat "$LOGS/drain-xid79-kmsg.log" "$LOGS/warn-xid94-contained.log" >>"$KERNEL_LOG"
    check drain
    assert_drained 'nodecheck: Xid 94 on GPU 0000:07:00 (boot)'
}

@test "the real /dev/kmsg is read from where the last run stopped" {
    KERNEL_LOG=/dev/kmsg configure '[kernel-log]' 'mode = warn'
    run -0 health_check
    first=$(jq .cursor.sequence "$HERE/state/state.json")
    [[ $first -gt 0 ]]
    # Other tests make the kernel log real faults.
    reads_on() { [[ $(health_check) =~ in\ ([0-9]+)\ new\ messages && ${BASH_REMATCH[1]} -lt $first ]]; }
    eventually reads_on
    echo '<7>nodecheck: a test writes this line' >/dev/kmsg
    run -0 health_check
    [[ $(jq .cursor.sequence "$HERE/state/state.json") -gt $first ]]
}

@test "GPUs that MIG has split count as their instances" {
    fake_gpus 1
    mkdir -p "$PROC"/driver/nvidia/capabilities/gpu0/mig/gi{1,2}/ci0
    check ok
    assert_contains "$output" '2 found, 2 expected'
}

@test "NVIDIA cards without a driver drain the node, and another vendor's only warn" {
    rm -r "$PROC/driver"
    check warn
    mkdir -p "$PROC/bus/pci"
    printf '3b00\t10de20f1\t0\n' >"$PROC/bus/pci/devices"
    check drain
    assert_drained 'nodecheck: NVIDIA driver not loaded'
}

@test "Kill task failed: the node returns when the task is gone and the GPUs answer" {
    configure 'timeout = 2s'
    fake_task 700 name=mdrun killed=1 job=42 stack="$STACK_IN_DRIVER"
    drain_by_hand 'Kill task failed (JobId=42 StepId=0)'
    check drain
    assert_contains "$output" "\"mdrun\" (pid 700, user $USER_A, job 42), which is still stuck in the NVIDIA driver"
    assert_drained 'nodecheck: Kill task failed'
    end_task 700
    wedge_gpu 1
    check drain
    assert_contains "$output" 'it was asking for GPU 0000:01:00.0'
    assert_drained 'nodecheck: NVIDIA driver does not answer'
    fake_gpus 2
    recovers warn
    check ok
}

@test "Kill task failed is not blamed on a task that nobody killed, nor is a reboot asked for" {
    configure 'reboot = yes' "scontrol = $(command -v scontrol)"
    check ok
    fake_task 600 name=neighbour job=43 stack="$STACK_IN_DRIVER"
    run -0 witness 42
    assert_contains "$output" 'no task is stuck'
    drain_by_hand 'Kill task failed'
    check drain
    run -1 health_check --json
    assert_json .action none
    assert_contains "$output" 'job 43) is waiting in the NVIDIA driver'

    fake_task 700 name=mdrun killed=1 stack="$STACK_IN_NFS"
    check drain
    assert_contains "$output" 'Slurm could not kill "mdrun"'
}

@test "as UnkillableStepProgram it keeps the evidence on a task that ends before the next run" {
    fake_task 700 name=mdrun killed=1 stack="$STACK_IN_DRIVER"
    witness 42
    assert_in_service
    end_task 700
    drain_by_hand 'Kill task failed'
    check warn
    assert_contains "$output" 'job 42), which has ended since; it was stuck in the NVIDIA driver'
    assert_contains "$output" 'nvidia_close [nvidia]'
}

@test "as UnkillableStepProgram it says nothing where that check is off" {
    configure '[kill-task-failed]' 'mode = off'
    fake_task 700 killed=1 stack="$STACK_IN_DRIVER"
    run -0 witness 42
    assert_equal "$(grep -c kill-task-failed <<<"$output")" 0
    assert_contains "$output" 'Verdict: ok'
}

@test "the third Kill task failed leaves the node drained, and says why" {
    for _ in 1 2; do
        drain_by_hand 'Kill task failed'
        recovers warn
    done
    drain_by_hand 'Kill task failed'
    for _ in 1 2 3 4; do check drain; done
    assert_drained 'nodecheck: Kill task failed 3 times (boot)'
    resume
    check ok
}

@test "Kill task failed stays as Slurm left it where the check only warns" {
    configure '[kill-task-failed]' 'mode = warn'
    drain_by_hand 'Kill task failed'
    for _ in 1 2 3 4; do check warn; done
    assert_drained 'Kill task failed'
}

@test "a user's process outside Slurm is a warning if it holds a GPU, or is long and hot" {
    fake_task 700 state=S uid=1500 gpu=1 name=notebook
    fake_task 710 state=R uid=1500 cpu=9000 name=solver
    fake_task 720 state=R uid=1500 cpu=9000 gpu=1 job=42
    fake_task 730 state=S uid=1500 cpu=2000 name=mostly-idle
    fake_task 740 state=S uid=1500 gpu=1 name=nvtop
    fake_task 750 state=R uid=0 cpu=9000 gpu=1 name=dcgm
    run -0 health_check --json
    assert_json '[.findings[].process // empty] | sort' '["notebook","solver"]'
    assert_json .verdict warn
    assert_in_service
}

@test "a name to ignore may be longer than what the kernel keeps of it" {
    configure '[stray]' 'ignore = jupyter-notebook'
    fake_task 700 state=S uid=1500 gpu=1 name=jupyter-noteboo
    fake_task 710 state=S uid=1500 gpu=1 name=jupyter
    run -0 health_check --json
    assert_json '[.findings[].process // empty]' '["jupyter"]'
}

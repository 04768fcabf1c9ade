# A stand-in for /proc on a machine with the NVIDIA driver, in the folder $PROC.
# shellcheck disable=SC2034 # The test files use the stacks.

STACK_IN_DRIVER='[<0>] os_acquire_rwlock_write+0x42/0x60 [nvidia]
[<0>] rm_cleanup_file_private+0x4a/0x190 [nvidia]
[<0>] nvidia_close+0x153/0x390 [nvidia]
[<0>] __fput+0x9f/0x260
[<0>] do_exit+0x217/0x3c0'

STACK_IN_NFS='[<0>] rpc_wait_bit_killable+0x11/0x70 [sunrpc]
[<0>] nfs4_proc_getattr+0x7f/0x130 [nfsv4]
[<0>] vfs_statx+0xa5/0x130'

# The driver was asked to pin a page of a file, and waits for the filesystem.
STACK_DRIVER_ON_FUSE='[<0>] folio_wait_bit_common+0x13d/0x350
[<0>] filemap_fault+0x5b1/0xa20
[<0>] os_lock_user_pages+0xa4/0x170 [nvidia]
[<0>] nvidia_unlocked_ioctl+0x69c/0x920 [nvidia]'

STACK_ON_MEMORY_LOCK='[<0>] rwsem_down_write_slowpath+0x2a1/0x530
[<0>] uvm_va_space_mm_register+0x31/0x90 [nvidia_uvm]'

STACK_IN_FUSE='[<0>] request_wait_answer+0x136/0x210 [fuse]
[<0>] fuse_read_folio+0x5c/0x90 [fuse]'

# Another process has the file locked, and waits for its filesystem.
STACK_ON_FILE_LOCK='[<0>] rwsem_down_write_slowpath+0x2a1/0x530
[<0>] chmod_common+0x8e/0x1b0
[<0>] __x64_sys_fchmodat+0x17/0x20'

fake_boot() {
    mkdir -p "$PROC/sys/kernel/random"
    cat /proc/sys/kernel/random/uuid >"$PROC/sys/kernel/random/boot_id"
    echo '90000.00 1.00' >"$PROC/uptime"
}

gpu_information() {
    echo "$PROC/driver/nvidia/gpus/0000:0$1:00.0/information"
}

# Usage: fake_gpus COUNT
fake_gpus() {
    local minor
    rm -rf "$PROC/driver"
    mkdir -p "$PROC/driver/nvidia/gpus"
    for ((minor = 0; minor < $1; minor++)); do
        mkdir "$(dirname "$(gpu_information $minor)")"
        printf 'Model: \t\t NVIDIA A100\nDevice Minor: \t %d\nGPU Excluded:\t No\n' $minor \
            >"$(gpu_information $minor)"
    done
}

# Usage: wedge_gpu MINOR
# Opening a FIFO waits for ever, as asking a wedged driver does.
wedge_gpu() {
    rm "$(gpu_information "$1")"
    mkfifo "$(gpu_information "$1")"
}

# Usage: fake_task PID [KEY=VALUE...]
# The keys, and what they are unless given, are those of the first two lines.
fake_task() {
    local pid=$1 tid=$1 name=python3 state=D uid=1 stack='' killed=0 gpu=0
    local job='' parent=1 switches=7 cpu=0
    local folder "${@:2}"
    folder=$PROC/$pid/task/$tid
    mkdir -p "$folder/fd"
    printf 'Name:\t%s\nState:\t%s\nUid:\t%d\t%d\nSigPnd:\t%016x\nvoluntary_ctxt_switches:\t%d\n' \
        "${name//$'\n'/\\n}" "$state" "$uid" "$uid" $((killed * 256)) "$switches" >"$folder/status"
    printf '%d (%s) %s %d 0 0 0 -1 0 0 0 0 0 %d 0 0 0 20 0 1 0 8000000\n' \
        "$tid" "$name" "$state" "$parent" $((cpu * 100)) >"$folder/stat"
    echo "$stack" >"$folder/stack"
    echo "0::/${job:+system.slice/slurmstepd.scope/job_$job/step_0/user/task_0}" >"$folder/cgroup"
    [[ $gpu -eq 0 ]] || ln -sfn /dev/nvidia0 "$folder/fd/9"
    [[ $tid != "$pid" ]] || ln -sfn "task/$pid/"{stat,status,cgroup,fd} "$PROC/$pid"
}

end_task() {
    rm -r "${PROC:?}/$1"
}

# Usage: build_nvml FILE [COMPILER_OPTION...]
build_nvml() {
    "${CC:-cc}" -shared -fPIC -D_GNU_SOURCE -Wall -Wextra -Werror -I"$ROOT" -o "$@" \
        "$ROOT/tests/stubs/fake_nvml.c"
}

# Usage: fake_nvml CARD...
# Tells the library $NVML of its cards. fake_nvml.c lists the words.
fake_nvml() {
    printf '%s\n' "$@" >"$NVML.new"
    mv "$NVML.new" "$NVML.cards"
}

# Usage: start_cluster --slurm-conf "$(sample_gpus FOLDER)"
# Prints the lines that make each slurmd run nodecheck, on the cards that `fake_cards` gives its node.
# Nothing drains. Export NVML=FOLDER/libnvidia-ml.so.1 for `fake_cards`. With an interval of 1, a
# restarted controller would never get round to asking its nodes to register.
sample_gpus() {
    mkdir -p "$1/proc"
    build_nvml "$1/libnvidia-ml.so.1"
    {
        printf '[%s]\nmode = off\n' kill-task-failed hung-task kernel-log disk stray
        printf '%s\n' '[gpu]' 'mode = warn' "nvml_library = $1/libnvidia-ml.so.1" '[nodecheck]' \
            "proc_root = $1/proc" 'state_dir = state'
    } >"$1/nodecheck.conf"
    cat >"$1/health-check" <<END
#!/bin/sh
[ -e "$1/libnvidia-ml.so.1.\$SLURMD_NODENAME.cards" ] || exit 0
exec "$BUILD/nodecheck" --config "$1/\$SLURMD_NODENAME/nodecheck.conf"
END
    chmod +x "$1/health-check"
    printf '%s\n' "HealthCheckProgram=$1/health-check" HealthCheckInterval=2
}

# Usage: fake_cards NODE [CARD...]
# As in `fake_cards gpu1 busy 'idle memory=900'`; fake_nvml.c lists the words. Name every card of
# the node. With none, the node goes quiet.
fake_cards() {
    local folder=${NVML%/*}/$1
    [[ $# -gt 1 ]] || { rm -f "$NVML.$1.cards" && return; }
    mkdir -p "$folder"
    echo "slurm_conf = $SLURM_CONF" | cat "${NVML%/*}/nodecheck.conf" - >"$folder/new.conf"
    mv "$folder/new.conf" "$folder/nodecheck.conf"
    NVML=$NVML.$1 fake_nvml "${@:2}"
}

# Usage: node_gpu_use NODE [FILTER]
# Prints what jq makes of the sample in the node's Extra field, and fails for false or null.
node_gpu_use() {
    { scontrol show node "$1" | sed -n 's/^ *Extra=//p' | grep . || echo null; } |
        jq --compact-output --exit-status ".conduct_gpu_use | ${2:-.}"
}

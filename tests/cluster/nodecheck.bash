# What nodecheck's tests share, on top of helpers.bash. Each test gets a folder $HERE with its own
# settings, state, kernel log ($KERNEL_LOG) and stand-in for /proc ($PROC), and a node in service.
# shellcheck disable=SC2034,SC2154 # The test files use the variables; bats sets $output and $status.

# shellcheck source=helpers.bash
source "${BASH_SOURCE[0]%/*}/helpers.bash"
# shellcheck source=../stubs/nvidia.bash
source "$ROOT/tests/stubs/nvidia.bash"

NODE=gpu1
LOGS=$ROOT/tests/data/kernel-logs
HELPERS=() # The processes that a test has started.

start_one_node() {
    start_cluster --no-plugin --nodes "NodeName=$NODE Gres=gpu:a100:2" \
        --partitions 'PartitionName=lab Nodes=ALL Default=YES' "$@"
}

make_folder() {
    HERE=$(mktemp -d "$CLUSTER/work/test.XXXXXX")
    PROC=$HERE/proc KERNEL_LOG=$HERE/kernel.log
    chmod 755 "$HERE"
    cd "$HERE" || return
    touch "$KERNEL_LOG"
    fake_boot
    fake_gpus 2
}

setup() {
    make_folder
    configure ''
    ! is_drained || resume
}

# Mounts are found in the table, since a dead one must not be touched.
clean_up() {
    local folder
    [[ ${#HELPERS[@]} -eq 0 ]] || kill "${HELPERS[@]}" 2>/dev/null || true
    awk -v here="$HERE/" 'index($5, here) == 1 { print $5 }' /proc/self/mountinfo | tac |
        while read -r folder; do
            umount --no-canonicalize --lazy "$folder"
        done
}

teardown() {
    clean_up
    cluster_teardown
}

# Usage: configure LINE...
# The lines start inside [nodecheck]. The machine's own disks and GPUs are left out of it.
configure() {
    {
        printf '%s\n' '[disk none]' 'path = /' 'mode = off' '[gpu]' "nvml_library = ${NVML:-none}"
        printf '%s\n' '[nodecheck]' "slurm_conf = $SLURM_CONF"
        printf '%s\n' "state_dir = ${STATE_DIR:-$HERE/state}" "proc_root = $PROC"
        printf '%s\n' "kernel_log = $KERNEL_LOG" "sys_root = $HERE/sys" "$@"
    } >"$HERE/nodecheck.new"
    mv "$HERE/nodecheck.new" "$HERE/nodecheck.conf"
}

# Runs nodecheck with no more of an environment than slurmd gives it.
health_check() {
    env -i SLURMD_NODENAME="$NODE" "$CLUSTER/bin/nodecheck" --config "$HERE/nodecheck.conf" "$@"
}

# Usage: check VERDICT [OPTION...]
# One run, which must end in that verdict and its exit code. Leaves the table in $output.
check() {
    local -A codes=([ok]=0 [warn]=0 [drain]=1 [unknown]=3)
    run "-${codes[$1]}" health_check "${@:2}" || return
    assert_contains "$output" "Verdict: $1"
}

# Usage: assert_json FILTER EXPECTED
# Compares what jq makes of $output, as compact JSON or a bare string.
assert_json() {
    assert_equal "$(jq --compact-output --raw-output "$1" <<<"$output")" "$2"
}

node_state() {
    scontrol show node "$NODE" | sed -En 's/^ +State=([^ ]+).*/\1/p'
}

node_reason() {
    sinfo --noheader --nodes="$NODE" --format=%E
}

is_drained() {
    [[ $(node_state) == *DRAIN* ]]
}

assert_in_service() {
    ! is_drained || fail "The node is drained: $(node_reason)"
}

# Usage: assert_drained REASON
# The mark of a boot is given as "(boot)".
assert_drained() {
    is_drained || fail "The node is $(node_state)." || return
    assert_equal "$(node_reason | sed -E 's/\(boot [0-9a-f]{8}\)/(boot)/g')" "$1"
}

drain_by_hand() {
    scontrol update NodeName="$NODE" State=DRAIN Reason="$1"
}

resume() {
    scontrol update NodeName="$NODE" State=RESUME
}

# Usage: recovers [VERDICT]
# The third clean run, and no earlier one, undrains the node.
recovers() {
    check "${1:-ok}"
    check "${1:-ok}"
    is_drained || fail "The node was undrained too early."
    check "${1:-ok}"
    assert_in_service
}

# Usage: mount_tmpfs FOLDER [OPTIONS]
# It has 100 pages of 4K, so that `fill` can count in percent.
mount_tmpfs() {
    mkdir -p "$1"
    mount -t tmpfs -o "size=400k${2:+,$2}" tmpfs "$1"
}

# Usage: fill FOLDER PERCENT
fill() {
    touch "$1/data"
    truncate --size="<$(($2 * 4))K" "$1/data"
    fallocate --length="$(($2 * 4))K" "$1/data"
}

# Usage: mount_dead FOLDER [--user UID]
# Sets DEAD_MOUNT_PID, which ends the hang when it is killed.
mount_dead() {
    mkdir -p "$1"
    "$ROOT/tests/stubs/dead-mount.py" "$1" $$ "${@:2}" 3>&- &
    DEAD_MOUNT_PID=$!
    HELPERS+=("$!")
    eventually grep -qF " $1 " /proc/self/mountinfo
}

# Sets WEBHOOK to its folder, and NOTIFY to the lines of settings that use it.
start_webhook() {
    WEBHOOK=$HERE/webhook
    "$ROOT/tests/webhook.py" "$WEBHOOK" 3>&- &
    HELPERS+=("$!")
    eventually test -s "$WEBHOOK/url"
    NOTIFY=$(printf '%s\n' '[notify]' "url = $(<"$WEBHOOK/url")" 'format = json')
}

assert_notices() {
    assert_equal "$(wc -l <"$WEBHOOK/bodies")" "$1"
}

last_notice() {
    tail -n 1 "$WEBHOOK/bodies"
}

# Usage: start_checked_node [OPTION...]
# Its slurmd runs nodecheck every second. Slurm passes no arguments, so a script, $HOOK, points
# nodecheck at the settings that `publish_settings` last gave it.
start_checked_node() {
    export HOOK=$BATS_FILE_TMPDIR/hook
    cat >"$HOOK" <<END
#!/bin/sh
exec "$BUILD/nodecheck" --config "$BATS_FILE_TMPDIR/current.conf"
END
    chmod +x "$HOOK"
    start_one_node --slurm-conf "HealthCheckProgram=$HOOK" --slurm-conf HealthCheckInterval=1 "$@"
}

publish_settings() {
    cp "$HERE/nodecheck.conf" "$BATS_FILE_TMPDIR/next.conf"
    mv "$BATS_FILE_TMPDIR/next.conf" "$BATS_FILE_TMPDIR/current.conf"
}

withdraw_settings() {
    rm -f "$BATS_FILE_TMPDIR/current.conf"
}

# Usage: put FILE LINE...
# Writes a file of the stand-in for /proc or /sys.
put() {
    mkdir -p "${1%/*}"
    printf '%s\n' "${@:2}" >"$HERE/put.new"
    mv "$HERE/put.new" "$1"
}

# Usage: write_script FILE LINE...
write_script() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >"$1.new"
    chmod 755 "$1.new"
    mv "$1.new" "$1"
}

#!/usr/bin/env bats
# Real filesystems that fill up, go missing, turn read-only or go stale.

load nodecheck

setup_file() {
    start_one_node
}

# Usage: watch LINE...
# Mounts $DISK, and gives it a section with those lines.
watch() {
    DISK=$HERE/scratch
    mountpoint -q "$DISK" || mount_tmpfs "$DISK" nr_inodes=20
    configure '[disk scratch]' "path = $DISK" "$@"
}

# Usage: list_mount FOLDER TYPE [SUPER_OPTIONS]
# Gives a real tmpfs another type in the stand-in's mount table.
list_mount() {
    mount_tmpfs "$1"
    mkdir -p "$PROC/self"
    echo "1 1 0:$(stat -c %d "$1") / $1 rw - $2 /dev/sda ${3:-rw}" >>"$PROC/self/mountinfo"
}

@test "a disk warns, drains, and holds the drain until it is back under the warning" {
    watch
    fill "$DISK" 84
    check ok
    fill "$DISK" 94
    check warn
    assert_in_service
    fill "$DISK" 95
    check drain
    assert_contains "$output" "conduct data duplicates $DISK"
    assert_drained "nodecheck: disk $DISK nearly full"
    fill "$DISK" 85
    rm -r "$HERE/state"
    for _ in 1 2 3 4; do check drain; done
    fill "$DISK" 84
    recovers
}

@test "an admin may undrain a node that is between the two thresholds" {
    watch
    fill "$DISK" 100
    check drain
    fill "$DISK" 90
    resume
    check warn
    assert_in_service
}

@test "a threshold can be the space that is left" {
    watch 'warn = 200K' 'drain = 100 KB free'
    fill "$DISK" 49
    check ok
    fill "$DISK" 50
    check warn
    fill "$DISK" 75
    check drain
}

@test "running out of inodes drains the node" {
    watch
    touch "$DISK"/{1..19}
    check drain
    assert_drained "nodecheck: disk $DISK nearly out of inodes"
}

@test "a mount that is read-only or missing drains the node" {
    watch 'mounted = yes'
    check ok
    mount -o remount,ro "$DISK"
    check drain
    assert_drained "nodecheck: disk $DISK read-only"
    watch 'mounted = yes' 'writable = no'
    check ok
    umount "$DISK"
    check drain
    assert_drained "nodecheck: disk $DISK not mounted"
    rmdir "$DISK"
    check drain
    assert_drained "nodecheck: disk $DISK missing"
}

@test "a stale shared mount warns, and drains only where the admin says so" {
    mount_dead "$HERE/home"
    kill "$DEAD_MOUNT_PID"
    configure '[disk home]' "path = $HERE/home"
    check warn
    assert_contains "$output" "$HERE/home is stale"
    configure '[disk home]' "path = $HERE/home" 'mode = enforce'
    check drain
}

@test "a full shared filesystem only warns, even through a link and with a drain threshold" {
    list_mount "$HERE/nfs" nfs4
    fill "$HERE/nfs" 100
    ln -s nfs "$HERE/home"
    configure '[disk home]' "path = $HERE/home" 'drain = 90%'
    check warn
    assert_contains "$output" 'a shared filesystem only warns'
    assert_in_service
}

@test "a link to a folder that is gone drains the node only if that folder was its own" {
    list_mount "$HERE/nfs" nfs4
    list_mount "$HERE/data" xfs
    ln -s nfs/projects "$HERE/projects"
    configure '[disk projects]' "path = $HERE/projects"
    check warn
    assert_contains "$output" 'is missing: No such file or directory (a shared filesystem only warns)'
    ln -sfn data/projects "$HERE/projects"
    check drain
    assert_drained "nodecheck: disk $HERE/projects missing"
}

@test "a section limited to other nodes leaves a shared filesystem to them" {
    list_mount "$HERE/home" nfs4
    fill "$HERE/home" 100
    configure '[disk all]' 'path = shared' '[disk home]' "path = $HERE/home/" 'nodes = gpu[2-4],head'
    check ok
    configure '[disk all]' 'path = shared' '[disk home]' "path = $HERE/home/" 'nodes = gpu[1-4],head'
    check warn
    assert_equal "$(grep -c 'nearly full' <<<"$output")" 1
}

@test "a list of nodes that makes no sense is reported" {
    for nodes in 'gpu[1-4' 'gpu[4-1]'; do
        watch "nodes = $nodes"
        check warn
        assert_contains "$output" "\"$nodes\" is no list of nodes"
    done
}

@test "all local filesystems are the disks, and not a user's tmpfs or FUSE mount" {
    list_mount "$HERE/data" xfs
    list_mount "$HERE/run-user" tmpfs
    list_mount "$HERE/sshfs" fuse.ext4 rw,user_id=1000
    fill "$HERE/run-user" 100
    fill "$HERE/sshfs" 100
    configure '[disk local]' 'path = local' '[disk shared]' 'path = shared'
    check ok
    fill "$HERE/data" 100
    check drain
    assert_drained "nodecheck: disk $HERE/data nearly full"
}

@test "a filesystem that the kernel has made read-only drains the node" {
    list_mount "$HERE/data" ext4 ro,errors=remount-ro
    configure '[disk local]' 'path = local'
    check drain
    assert_contains "$output" 'it was mounted for writing'
}

@test "a data disk that is remounted read-only drains by default, and one that always was is fine" {
    sed -i '1,3d' "$HERE/nodecheck.conf"
    list_mount "$HERE/archive" ext4
    list_mount "$HERE/data" ext4
    make_read_only() {
        mount -o remount,ro "$1"
        sed -i "s|$1 rw \(.*\) rw$|$1 ro \1 ro|" "$PROC/self/mountinfo"
    }
    make_read_only "$HERE/archive"
    check ok
    make_read_only "$HERE/data"
    for _ in 1 2; do check drain; done
    assert_drained "nodecheck: disk $HERE/data read-only"
    configure '[disk local]' 'path = local' '[disk data]' "path = $HERE/data" 'writable = no'
    recovers
}

@test "a mount of another type drains the node" {
    watch 'mounted = yes' 'type = tmpfs'
    check ok
    watch 'mounted = yes' 'type = nfs'
    check drain
    assert_contains "$output" "$DISK is of another type: tmpfs"
}

@test "with no disk section, a full /var drains and a full data disk warns" {
    sed -i '1,3d' "$HERE/nodecheck.conf"
    list_mount "$HERE/data" xfs
    fill "$HERE/data" 100
    check warn
    echo '1 1 0:1 / /var rw - ext4 /dev/sdb rw' >>"$PROC/self/mountinfo"
    with_full_var() {
        # shellcheck disable=SC2016 # The inner shell expands its own arguments.
        unshare --mount sh -c 'mount --bind "$1" /var && exec "$2" --config "$3"' - "$HERE/data" \
            "$CLUSTER/bin/nodecheck" "$HERE/nodecheck.conf"
    }
    run -1 with_full_var
    assert_drained 'nodecheck: disk /var nearly full'
}

@test "with its own state on the full disk, it drains, tells once and recovers" {
    start_webhook
    STATE_DIR=$HERE/scratch/state watch "$NOTIFY"
    check ok
    run ! dd if=/dev/zero of="$DISK/data" bs=4k
    for _ in 1 2 3; do check drain; done
    assert_drained "nodecheck: disk $DISK nearly full"
    assert_notices 1
    rm "$DISK/data"
    recovers
}

@test "it does the same on a disk that was full before its first run" {
    start_webhook
    STATE_DIR=$HERE/scratch/state watch "$NOTIFY"
    fill "$DISK" 100
    for _ in 1 2 3; do check drain; done
    assert_contains "$output" 'No space left on device'
    assert_notices 1
    rm "$DISK/data"
    recovers
}

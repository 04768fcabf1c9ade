#!/usr/bin/env bats
# Faults of disks and cards, and a file ported from NHC, found by the nodecheck that slurmd runs.

load nodecheck

setup_file() {
    start_checked_node
}

teardown() {
    withdraw_settings
    clean_up
    cluster_teardown
}

switch_on() {
    configure 'clean_runs = 1' "$@"
    publish_settings
}

# Usage: mount_ext4 FOLDER [OPTIONS]
mount_ext4() {
    mkdir -p "$1"
    truncate --size=8M "$1.img"
    mkfs.ext4 -q "$1.img"
    mount -o "loop,errors=remount-ro${2:+,$2}" "$1.img" "$1"
}

# With FS_IOC_SHUTDOWN, as after a fatal I/O error.
shut_down() {
    python3 -c 'import fcntl, os, sys
fcntl.ioctl(os.open(sys.argv[1], os.O_RDONLY), 0x8004587D, bytes([2, 0, 0, 0]))' "$1"
}

@test "a disk that is shut down, remounted read-only or stale drains the node" {
    if mount_ext4 "$HERE/shut"; then
        mount_ext4 "$HERE/broken"
        mount_ext4 "$HERE/archive" ro
        break_disks() {
            shut_down "$HERE/shut"
            echo test >"/sys/fs/ext4/$(basename "$(findmnt -no SOURCE "$HERE/broken")")/trigger_fs_error"
        }
        fault=failing
    else
        # This machine has no loop devices, so only an admin's remount can be shown.
        for disk in shut broken; do mount_tmpfs "$HERE/$disk"; done
        mount_tmpfs "$HERE/archive" ro
        break_disks() { mount -o remount,ro "$HERE/shut" && mount -o remount,ro "$HERE/broken"; }
        fault=read-only
    fi
    disks=('[disk shut]' "path = $HERE/shut" '[disk broken]' "path = $HERE/broken"
        '[disk archive]' "path = $HERE/archive" 'writable = no')
    switch_on "${disks[@]}"
    eventually grep -qF 'check="disk",verdict="ok"} 1' state/nodecheck.prom

    break_disks
    mount_dead "$HERE/home"
    kill "$DEAD_MOUNT_PID"
    switch_on "${disks[@]}" '[disk home]' "path = $HERE/home" 'mode = enforce'
    eventually assert_drained \
        "nodecheck: disk $HERE/shut $fault; disk $HERE/broken read-only; disk $HERE/home stale"
    umount --no-canonicalize "$HERE"/{shut,broken,home}
    eventually assert_in_service
}

@test "cards that are lost, faulty or hung drain the node, though /proc still lists them" {
    NVML=$HERE/nvml.so
    build_nvml "$NVML"
    fake_nvml calls=15 'ecc=1 pending=1'
    switch_on 'timeout = 2s'
    eventually assert_drained \
        'nodecheck: GPU 0 is lost; GPU 1 has uncorrected ECC errors; GPU 1 needs a reset'
    fake_nvml failed=1
    eventually assert_drained 'nodecheck: GPU 0 failed to remap a row; GPUs missing'
    fake_nvml ok hung
    eventually assert_drained 'nodecheck: NVIDIA driver does not answer'
    fake_nvml ok ok
    eventually assert_in_service
}

@test "a typical NHC file, ported by the table in the manual, drains and recovers the node" {
    mount_tmpfs "$HERE/scratch"
    mkdir -m 1777 tmp
    put sys/devices/system/cpu/online 0-31
    put sys/class/net/eth0/operstate up
    put sys/class/infiniband/mlx5_0/ports/1/state '4: ACTIVE'
    put sys/class/infiniband/mlx5_0/ports/1/rate '100 Gb/sec (4X EDR)'
    put "$PROC/meminfo" 'MemTotal: 65536000 kB'
    fake_task 700 name=sshd state=S uid=0
    switch_on "$(sed "s|= /scratch|= $HERE/scratch|; s| /tmp\$| $HERE/tmp|" \
        "$ROOT/tests/data/nhc/ported.conf")"
    eventually grep -qF 'check="script",verdict="ok"} 1' state/nodecheck.prom
    assert_in_service

    umount "$HERE/scratch"
    chmod -t tmp
    put sys/devices/system/cpu/online 0-15
    put sys/class/net/eth0/operstate down
    put sys/class/infiniband/mlx5_0/ports/1/rate '25 Gb/sec (1X EDR)'
    end_task 700
    eventually assert_drained "nodecheck: disk $HERE/scratch not mounted; hardware lacks CPUs; \
link eth0 down; link infiniband slow; daemon sshd not running; script tmp failed"

    mount_tmpfs "$HERE/scratch"
    chmod +t tmp
    put sys/devices/system/cpu/online 0-31
    put sys/class/net/eth0/operstate up
    put sys/class/infiniband/mlx5_0/ports/1/rate '100 Gb/sec (4X EDR)'
    fake_task 701 name=sshd state=S uid=0
    eventually assert_in_service
}

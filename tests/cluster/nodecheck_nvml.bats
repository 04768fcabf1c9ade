#!/usr/bin/env bats
# What NVML says of the cards, with a stand-in library. /proc lists two healthy cards throughout.

load nodecheck

setup_file() {
    export NVML=$BATS_FILE_TMPDIR/libnvidia-ml.so.1
    build_nvml "$NVML"
    start_one_node
}

@test "each fault of a card drains the node, and names the card by its device number" {
    while IFS='|' read -r words cause; do
        fake_nvml minor=5 "minor=4 $words"
        check drain
        assert_drained "nodecheck: $cause"
    done <<'END'
calls=15|GPU 4 is lost
ecc=2|GPU 4 has uncorrected ECC errors
pending=1|GPU 4 needs a reset
pending=1 failed=1|GPU 4 failed to remap a row
pages=1|GPU 4 needs a reset
handle=999|GPU 1 is lost
init=18|NVIDIA driver version mismatch
init=15|NVML does not start
END
    fake_nvml ok
    check drain
    assert_drained 'nodecheck: GPUs missing'
    fake_nvml ok ok
    recovers
    assert_contains "$output" 'NVML answers; GPUs: 2 found, 2 expected'
}

@test "what is unsupported, forbidden or absent from the library is no fault" {
    fake_nvml 'calls=3 ecc=1 failed=1' 'calls=999 ecc=1' handle=4
    check ok
    fake_nvml init=4
    check warn
    NVML=$HERE/old.so
    build_nvml "$NVML" -DFAKE_NVML_MINIMAL
    configure
    fake_nvml ecc=1 failed=1
    check ok
    assert_in_service
}

@test "cards that MIG has split still count as their instances" {
    fake_gpus 1
    mkdir -p "$PROC"/driver/nvidia/capabilities/gpu0/mig/gi{1,2}/ci0
    fake_nvml calls=3
    check ok
}

@test "the usual library is found by the loader, and only loaded where the driver is" {
    NVML=libnvidia-ml.so.1 configure '[gpu]' 'expect = 0'
    with_library() {
        env -i SLURMD_NODENAME="$NODE" LD_LIBRARY_PATH="$BATS_FILE_TMPDIR" \
            "$CLUSTER/bin/nodecheck" --config "$HERE/nodecheck.conf" --dry-run
    }
    fake_nvml ecc=1
    run -1 with_library
    rm -r "$PROC/driver"
    run -0 with_library
}

@test "a library that was named and cannot be used is a warning" {
    NVML=$HERE/missing.so configure
    check warn
    assert_contains "$output" "cannot load NVML: $HERE/missing.so"
    NVML=libc.so.6 configure
    check warn
    assert_contains "$output" 'has no nvmlInit_v2'
}

@test "NVML that is slow while it has to start the cards only warns" {
    configure 'timeout = 2s'
    printf 'Video BIOS: \t ??.??.??.??.??\n' >>"$(gpu_information 0)"
    fake_nvml hung ok
    check warn
    assert_contains "$output" 'run nvidia-persistenced'
}

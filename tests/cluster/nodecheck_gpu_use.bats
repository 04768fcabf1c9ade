#!/usr/bin/env bats
# The cards' use on its way to the node's Extra field, with a stand-in library. The slurmds of gpu2
# and gpu3 run nodecheck themselves; for gpu1 the tests do.

load nodecheck

setup_file() {
    export NVML=$BATS_FILE_TMPDIR/libnvidia-ml.so.1
    start_one_node --slurm-conf "$(sample_gpus "$BATS_FILE_TMPDIR")" \
        --nodes 'NodeName=gpu2 Gres=gpu:4' --nodes 'NodeName=gpu3 Gres=gpu:t4:1,gpu:a40:1'
}

# Usage: hold_cards NODE COUNT
hold_cards() {
    wait_running "$(submit "$USER_A" --output=/dev/null --nodelist="$1" --gres="gpu:$2")"
}

# Usage: shows FILTER
# One more run on gpu1, after which the filter must hold for its sample.
shows() {
    health_check && node_gpu_use "$NODE" "$1"
}

# Usage: with_gres_conf LINE...
# nodecheck reads these lines, while the daemons keep theirs. Jobs are confined to their cards.
with_gres_conf() {
    cp "$SLURM_CONF" "$HERE/slurm.conf"
    printf '%s\n' "$@" >"$HERE/gres.conf"
    echo ConstrainDevices=yes >"$HERE/cgroup.conf"
    SLURM_CONF=$HERE/slurm.conf configure
}

@test "busy, bursty, idle, unknown and hung cards reach the Extra field of their own nodes" {
    hold_cards gpu2 4
    hold_cards gpu3 2
    fake_cards gpu2 busy bursty 'idle memory=500' unknown
    fake_cards gpu3 'use=40 size=15360' idle
    eventually node_gpu_use gpu2 '.cards[2].idle'
    assert_equal "$(node_gpu_use gpu2 '.cards | del(.[2].idle)')" "$(jq --compact-output . <<<'[
        {"use": 90, "memory": 6144, "size": 81920}, {"use": 10, "memory": 6144, "size": 81920},
        {"use": 0, "memory": 500, "size": 81920}, {}]')"
    eventually node_gpu_use gpu3 '.cards | .[0] == {use: 40, memory: 0, size: 15360} and .[1].idle'
    fake_cards gpu3 busy hung

    since=$(node_gpu_use gpu2 '.cards[2].idle')
    cluster restart-controller
    scontrol update NodeName=gpu2 Extra=
    eventually node_gpu_use gpu2 ".cards[2].idle == $since"
    fake_cards gpu2 busy bursty busy unknown
    eventually node_gpu_use gpu2 '.cards[2] | .use == 90 and .idle == null'
    eventually node_gpu_use gpu3 '.cards == []'
    fake_cards gpu2
    fake_cards gpu3
}

@test "a card whose work shows only in its energy or its decoder is not idle" {
    hold_cards "$NODE" 2
    for words in watts=50000 video=1; do
        fake_nvml "$words" idle
        # Three readings would make it idle. The size marks a sample that comes after them.
        for _ in 1 2 3; do check ok; done
        fake_nvml "$words size=${#words}" idle
        eventually shows ".cards[0].size == ${#words}"
        node_gpu_use "$NODE" '.cards | .[0].use == 0 and .[0].idle == null and .[1].idle'
    done
}

@test "cards stand under Slurm's index, and are unknown where that cannot be told" {
    hold_cards "$NODE" 2
    fake_nvml 'minor=1 use=11' 'minor=0 use=50' 'minor=2 use=77'
    eventually shows '[.cards[].use] == [50, 11]'
    with_gres_conf 'Name=gpu Type=a100 File=/dev/nvidia[1-2]'
    eventually shows '[.cards[].use] == [11, 77]'
    with_gres_conf AutoDetect=nvml
    eventually shows '.cards == []'
    check ok
    assert_contains "$output" 'not published: Slurm has 2 GPUs, and NVML has 3'
    fake_nvml 'minor=1 use=11' 'minor=0 use=50'
    eventually shows '[.cards[].use] == [11, 50]'
    fake_nvml mig=1 busy
    eventually shows '.cards == []'
    with_gres_conf 'Name=gpu Type=a100 File=/dev/nvidia[0-1]'
    eventually shows '[.cards[].use] == [null, 90]'
}

@test "where CUDA may give a job another card than Slurm's, both must rest" {
    hold_cards "$NODE" 2
    fake_nvml 'minor=1 use=33' 'minor=0 idle'
    for _ in 1 2 3; do check ok; done
    fake_nvml 'minor=1 use=55' 'minor=0 idle'
    eventually shows '[.cards[].use] == [0, 55]'
    node_gpu_use "$NODE" '.cards[0].idle == null'
    with_gres_conf 'Name=gpu Type=a100 File=/dev/nvidia[0-1]'
    eventually shows '.cards[0].idle'
}

@test "the controller hears only news of allocated cards, and a site's own Extra stays" {
    scontrol update NodeName="$NODE" Extra=
    fake_nvml busy busy
    check ok
    hold_cards "$NODE" 1
    check ok --dry-run
    configure '[gpu]' 'publish_use = no'
    check ok
    run ! node_gpu_use "$NODE"

    configure
    check ok
    # The job is an hour old from here on.
    first=$(node_gpu_use "$NODE" .time)
    sed -Ei "s/(\"allocation_since\": ?)[0-9]+/\\1$((first - 3600))/" state/state.json
    eventually jq --exit-status --null-input "now > $first + 1"
    fake_nvml 'busy use=85 memory=6200' idle
    check ok
    node_gpu_use "$NODE" ".time == $first"
    fake_nvml 'busy use=85 memory=9000' idle
    shows '.cards[0].memory == 9000 and .until > .time + 300'

    scontrol update NodeName="$NODE" Extra='{"rack":4}'
    check ok
    assert_contains "$output" 'Extra field holds something else'
    assert_contains "$(scontrol show node "$NODE")" 'Extra={"rack":4}'
    scontrol update NodeName="$NODE" Extra=
}

@test "a library with only the oldest calls gives use and the idle clock" {
    hold_cards "$NODE" 2
    NVML=$HERE/old.so
    build_nvml "$NVML" -DFAKE_NVML_MINIMAL
    configure
    fake_nvml use=64 idle
    eventually shows '.cards[0].use == 64 and .cards[1].idle'
}

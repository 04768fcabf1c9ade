#!/usr/bin/env bats
# Four 11G cards (two beside the 24G ones, which come first in gres.conf), two of 24G, eight of 80G.

load helpers

setup_file() {
    start_cluster
}

LIMITS=(-t 10 --mem=1G)

teardown() {
    cluster_teardown || return
    sinfo --noheader --states=DRAIN --format=%N | xargs -rI@ scontrol update NodeName=@ State=RESUME
}

# Usage: assert_gets TYPE USER SBATCH_OPTION...
assert_gets() {
    local id
    id=$(submit "$2" "${LIMITS[@]}" "${@:3}" 2>"$BATS_TEST_TMPDIR/said") || return
    wait_running "$id" || return
    assert_equal "${*:3}: $(gpu_types_of "$id")" "${*:3}: $1" || return
    assert_equal "$(cat "$BATS_TEST_TMPDIR/said")" ''
}

# Usage: occupy TYPE COUNT [SBATCH_OPTION...]
occupy() {
    local id
    id=$(submit root "${LIMITS[@]}" --gpus="$1:$2" --comment="gpumem=1G exception=test" "${@:3}")
    wait_running "$id" && echo "$id"
}

types_running() {
    local id
    for id in $(squeue --noheader --array --states=RUNNING --format=%i); do
        gpu_types_of "$id"
    done | sort | uniq -c | awk '{ printf "%s:%s ", $2, $1 }'
}

assert_types_running() {
    assert_equal "$(types_running)" "$1"
}

@test "an untyped request silently gets the smallest card, in each form and inside a mixed node" {
    for form in --gpus=1 --gres=gpu:1 '-n1 --gpus-per-task=1' '-n2 --ntasks-per-gpu=2'; do
        # shellcheck disable=SC2086 # Some forms are two options.
        assert_gets 2080ti "$USER_A" -w mixed1 $form
        cancel_all
    done
    run as "$USER_A" srun "${LIMITS[@]}" -w mixed1 --gpus=1 printenv CUDA_VISIBLE_DEVICES
    assert_equal "$output" 2
}

@test "a burst from three people fills the small cards, then the next size" {
    for user in "$USER_A" "$USER_B" "$USER_C"; do
        for _ in 1 2 3 4; do
            submit "$user" "${LIMITS[@]}" --gpus=1 &
            submitters+=($!)
        done
    done
    wait "${submitters[@]}"
    eventually assert_types_running '2080ti:4 titanrtx:2 '
}

@test "when the small cards are busy it takes a larger one" {
    occupy 2080ti 4
    assert_gets titanrtx "$USER_A" --gpus=2
    assert_gets a100_80gb "$USER_B" --gpus=1
}

@test "a job that cannot start yet is given no type" {
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 --hold)
    refute_contains "$(job_field "$id" TresPerJob)" 2080ti
    occupy 2080ti 4
    scontrol release "$id"
    wait_running "$id"
}

@test "a job that does not get its card after all is freed to take another" {
    occupy 2080ti 2 -w small1
    scontrol update PartitionName=lab State=DOWN
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    assert_contains "$(job_field "$id" TresPerJob)" 2080ti
    occupy 2080ti 2 -p debug
    scontrol update PartitionName=lab State=UP
    wait_running "$id"
    assert_equal "$(gpu_types_of "$id")" titanrtx
}

@test "it minds the CPUs and memory that the job needs" {
    assert_gets a100_80gb "$USER_A" --gpus=1 --mem=100G
    wait_running "$(submit "$USER_B" -t 10 --mem=60G -w small1)" "$(submit "$USER_B" "${LIMITS[@]}" -c30 -w mixed1)"
    assert_gets a100_80gb "$USER_C" --gpus=1 --mem=10G -c4
    assert_gets 2080ti "$USER_C" --gpus=1
}

@test "it overrides no type, constraint, node list or reservation" {
    assert_gets titanrtx "$USER_A" --gpus=titanrtx:1
    assert_gets a100_80gb "$USER_A" --gpus=1 -C nvlink
    assert_gets a100_80gb "$USER_B" --gpus=1 -w big2
    assert_gets a100_80gb "$USER_B" --gpus=1 -x small1,mixed1
    cancel_all
    scontrol create reservation=theirs start=now duration=10 nodes=big2 users="$USER_C"
    assert_gets a100_80gb "$USER_C" --gpus=1 --reservation=theirs
    cancel_all
    scontrol delete reservation=theirs
}

@test "gpumem never gets less, now or after a wait or an edit" {
    assert_gets titanrtx "$USER_A" --gpus=1 --comment='GpuMem=20 GB'
    assert_gets a100_80gb "$USER_A" --gpus=1 --comment=gpumem=25G
    id=$(submit "$USER_B" "${LIMITS[@]}" --gpus=2 --hold)
    as "$USER_B" scontrol update JobId="$id" Comment=gpumem=40G
    scontrol release "$id"
    wait_running "$id"
    assert_equal "$(gpu_types_of "$id")" a100_80gb
}

@test "a job with gpumem that must wait takes whichever large enough card comes free" {
    occupy titanrtx 2
    whole=("${LIMITS[@]}" --gres=gpu:4 --comment='gpumem=80G exception=test')
    large=$(submit "$USER_B" "${whole[@]}")
    wait_running "$large" "$(submit "$USER_C" "${whole[@]}")"
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 --comment=gpumem=20G)
    eventually assert_field "$id" Reason Resources
    scancel "$large"
    wait_running "$id"
    assert_equal "$(gpu_types_of "$id")" a100_80gb
}

@test "a job with gpumem does not wait for a card that is down, while later jobs pass it" {
    whole=("${LIMITS[@]}" --gres=gpu:4 --comment='gpumem=80G exception=test')
    large=$(submit "$USER_B" "${whole[@]}")
    wait_running "$large" "$(submit "$USER_C" "${whole[@]}")" "$(occupy titanrtx 2)"
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 --comment=gpumem=20G)
    assert_contains "$(job_field "$id" TresPerJob)" titanrtx
    submit "$USER_B" "${whole[@]}"

    scontrol update NodeName=mixed1 State=DRAIN Reason=test
    is_moved() { assert_contains "$(job_field "$id" TresPerJob)" a100_80gb; }
    eventually is_moved
    scancel "$large"
    wait_running "$id"
}

@test "gpumem holds for a job that outlives its reservation" {
    scontrol create reservation=brief start=now duration=10 nodes=big2 users="$USER_A"
    id=$(submit "$USER_A" "${LIMITS[@]}" --hold --gpus=1 --reservation=brief --comment=gpumem=40G)
    assert_equal "$(scontrol show hostnames "$(job_field "$id" ExcNodeList)" | sort | xargs)" 'mixed1 small1'
    scancel "$id"
    eventually scontrol delete reservation=brief
}

@test "gpumem that cannot be met is refused, with the sizes on offer" {
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=1 --comment=gpumem=100G
    assert_contains "$output" 'no card has that. On offer: 2080ti 11G, titanrtx 24G, a100_80gb 80G.'
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=2080ti:1 --comment=gpumem=20G
    assert_contains "$output" 'its other options rule out the cards that have it'
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=1 --comment=gpumem=20
    assert_contains "$output" 'gpumem=20 is not a size with a unit'
}

@test "naming the largest card gets a warning, unless it is needed or the others are busy" {
    run -0 submit "$USER_A" "${LIMITS[@]}" --gpus=a100_80gb:1
    assert_contains "$output" '[small-gpu-first] Warning: This job names the largest card, a100_80gb, while 2080ti (11G) is free.'
    assert_gets a100_80gb "$USER_A" --gpus=a100_80gb:1 --comment=gpumem=60G
    occupy 2080ti 4
    wait_running "$(submit "$USER_B" "${LIMITS[@]}" --gpus=titanrtx:2)"
    assert_gets a100_80gb "$USER_C" --gpus=a100_80gb:1
}

# Usage: assert_steered TEXT SBATCH_OPTION...
assert_steered() {
    assert_contains "$(job_field "$(submit "$USER_C" "${LIMITS[@]}" --hold "${@:2}")" AdminComment)" "$1"
}

@test "with strict, a job waits for the smallest card" {
    write_conduct_conf '[small-gpu-first]' 'strict = yes'
    eventually assert_steered card=2080ti --gpus=1
    small=$(occupy 2080ti 4)
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1)
    eventually assert_field "$id" Reason Resources
    scancel "$small"
    wait_running "$id"
    assert_equal "$(gpu_types_of "$id")" 2080ti
}

@test "with strict, the smallest card is the smallest that is up" {
    write_conduct_conf '[small-gpu-first]' 'strict = yes'
    eventually assert_steered card=2080ti --gpus=1
    scontrol update NodeName=small1,mixed1 State=DRAIN Reason=test
    assert_gets a100_80gb "$USER_A" --gpus=1
    scontrol update 'NodeName=big[1-2]' State=DRAIN Reason=test
    assert_steered card=2080ti --gpus=1
}

@test "[gpu-memory] overrides the table, also for one node" {
    write_conduct_conf '[gpu-memory]' 'a100_80gb@big1 = 40G'
    eventually assert_steered big1 --gpus=1 --comment=gpumem=60G
    for form in --gpus=1 --gpus=a100_80gb:1; do
        id=$(submit "$USER_A" "${LIMITS[@]}" "$form" --comment=gpumem=60G)
        wait_running "$id"
        assert_field "$id" NodeList big2
    done
}

@test "a name that does not give the size is never guessed at" {
    start_cluster --nodes 'NodeName=gpu1 Gres=gpu:a100:1,gpu:t4:1'
    cluster_setup
    assert_logged 'Add "a100 = SIZE" under [gpu-memory]'
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=1 --comment=gpumem=20G
    assert_contains "$output" 'The size of a100 is not set'
    assert_gets t4 "$USER_A" --gpus=1
    assert_gets a100 "$USER_A" --gpus=1
}

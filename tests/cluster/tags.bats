#!/usr/bin/env bats
# What users meant: near misses, CONDUCT_TAGS, edits of the comment, and what they are told.

load helpers

setup_file() {
    start_cluster --absent-nodes 'NodeName=old1 Weight=90 Gres=gpu:rtx6000:1'
}

LIMITS=(-t 10 --mem=1G)

# Usage: quiet SBATCH_OPTION...
# Submits a job that must be accepted without a word, and prints its id.
quiet() {
    submit "$USER_A" "${LIMITS[@]}" "$@" 2>"$BATS_TEST_TMPDIR/said" || return
    assert_equal "$*: $(<"$BATS_TEST_TMPDIR/said")" "$*: "
}

# Usage: assert_runs_on TYPES ID
assert_runs_on() {
    wait_running "$2" && assert_equal "$(gpu_types_of "$2")" "$1"
}

edit() {
    as "$USER_A" scontrol update JobId="$1" "${@:2}"
}

@test "a clear near miss gets the hardware that was meant" {
    for comment in gpu_mem=40G gpumem:40G 'VRAM 40 GB'; do
        id=$(quiet --gpus=1 --comment="$comment")
        assert_runs_on a100_80gb "$id"
        cancel_all
    done
    run -0 submit "$USER_A" --comment=purpose=benchmarks
    assert_contains "$output" 'This benchmark gets 1 whole node'
    id=$(submit "$USER_A" --gpus=1 --comment='benchmark gpumem=40G')
    assert_runs_on a100_80gb "$id"
    assert_equal "$(gpus_of "$id")" 4
}

@test "an unclear one is answered with its spelling, and others' comments are not" {
    run -0 submit "$USER_A" "${LIMITS[@]}" --hold --gpus=1 --comment=gpu_mem=40
    assert_contains "$output" 'if you mean gpumem=40G, write it that way'
    for comment in rule_benchmark_wildcards_a '{"gpu_mem": "40G"}' 'peak GPU memory: 40G last time'; do
        id=$(quiet --gpus=1 --comment="$comment")
        assert_runs_on 2080ti "$id"
        cancel_all
    done
}

@test "CONDUCT_TAGS holds tags for every task and component, and the comment wins" {
    export CONDUCT_TAGS=gpumem=50G
    id=$(quiet --gpus=1 --comment=rule_train --array=0-2)
    assert_runs_on a100_80gb "${id}_0"
    assert_field "${id}_0" Comment rule_train
    scancel "${id}_0"
    assert_runs_on a100_80gb "${id}_2"
    cancel_all
    id=$(quiet --gpus=1 : "${LIMITS[@]}" --gpus=1)
    assert_runs_on a100_80gb "$id"
    cancel_all
    id=$(quiet --gpus=1 --comment=gpumem=20G)
    assert_runs_on titanrtx "$id"
    run -0 conduct check "${LIMITS[@]}" --gpus=1 --wrap=true
    assert_contains "$output" a100_80gb
}

@test "its tags outlast an edit and a restart, and cannot pass for another note" {
    id=$(CONDUCT_TAGS='gpumem=40G; small-gpu-first: card=2080ti}' quiet --hold --gpus=1)
    edit "$id" Comment=second TimeLimit=5
    cluster restart-controller
    edit "$id" Name=third
    as "$USER_A" scontrol release "$id"
    assert_runs_on a100_80gb "$id"
}

has_logged_reason() {
    grep -qF "\"rules\":\"gpu-limit\",\"reason\":\"$1\"" "$CLUSTER"/conduct-state/*.jsonl
}

@test "an exception in CONDUCT_TAGS is announced with its reason, and replays the same" {
    id=$(CONDUCT_TAGS='exception=50% done; due {today}' quiet --gpus=3 --comment=rule_train)
    wait_running "$id"
    eventually has_logged_reason '50% done; due {today}'
    run -0 conduct replay --since=1h
    refute_contains "$output" gpu-limit
}

@test "a new comment keeps the tags that it does not speak of, and none takes one off" {
    id=$(quiet --hold --gpus=1 --comment=gpumem=40G)
    edit "$id" Comment=exception=deadline
    scontrol update JobId="$id" Comment='seen by an admin'
    edit "$id" Comment=
    as "$USER_A" scontrol release "$id"
    assert_runs_on a100_80gb "$id"
    eventually has_logged_reason deadline
    cancel_all

    id=$(quiet --hold --gpus=1 --comment='gpumem=40G exception=deadline')
    edit "$id" Comment=gpumem=none
    edit "$id" Comment=later
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    refute_contains "$(gpu_types_of "$id")" a100_80gb
    assert_contains "$(job_field "$id" AdminComment)" 'kept=gpumem=none, exception=deadline'
}

@test "so it does for an array, the components of a heterogeneous job, and a requeued job" {
    id=$(quiet --hold --gpus=1 --array=0-1 --comment=gpumem=50G)
    edit "$id" Comment=renamed
    as "$USER_A" scontrol release "$id"
    assert_runs_on a100_80gb "${id}_0"
    assert_runs_on a100_80gb "${id}_1"
    cancel_all

    id=$(quiet --hold : "${LIMITS[@]}" --gpus=1)
    edit "$id+0" Comment=gpumem=40G
    edit "$id+0" Comment=renamed
    scontrol release "$id"
    assert_runs_on a100_80gb "$id"
    cancel_all

    id=$(quiet --gpus=1 --comment=gpumem=40G)
    wait_running "$id"
    edit "$id" Comment=renamed
    scontrol requeuehold "$id"
    wait_state PENDING "$id"
    run ! edit "$id" ReqNodeList=small1
}

@test "a placeholder is no reason, and the refusal reads as permanent" {
    for reason in '<reason>' '<motivo>'; do
        run ! submit "$USER_A" "${LIMITS[@]}" --gpus=3 --comment="exception=$reason"
        assert_contains "$output" 'claims an exception, but gives no reason'
        assert_contains "$output" 'Access/permission denied'
        refute_contains "$output" 'accounting/QOS'
    done
}

@test "a name that denies debugging is no debug run" {
    for name in no-debug train,debug=false lr3_debug=0; do
        quiet --hold --gpus=1 -J "$name"
    done
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=1 -J lr3_debug=1
    assert_contains "$output" '[debug-no-gpu]'
}

@test "a fix keeps the user's own option, and works when it is added" {
    while IFS='|' read -r asked fix; do
        # shellcheck disable=SC2086 # Each is several options.
        run ! submit "$USER_A" "${LIMITS[@]}" $asked
        assert_contains "$output" "Fix: use $fix"
        # shellcheck disable=SC2086
        id=$(quiet $asked $fix)
        wait_running "$id"
        assert_equal "$(gpus_of "$id")" 2
        cancel_all
    done <<'END'
--gpus-per-node=4|--gpus-per-node=2
-N2 --gpus-per-node=titanrtx:4|--nodes=1 --gpus-per-node=titanrtx:2
--gres=gpu:4|--nodes=1 --gres=gpu:2
-n2 --gpus-per-task=4|--nodes=1 --ntasks=1 --gpus-per-task=2
--sockets-per-node=1 --gpus-per-socket=4|--nodes=1 --sockets-per-node=1 --gpus-per-socket=2
END
    run ! as "$USER_A" srun "${LIMITS[@]}" --gpus-per-node 4 true
    assert_contains "$output" 'Fix: use --gpus-per-node=2'
}

@test "--mem-per-gpu of a card's size points to gpumem, and other sizes hear nothing" {
    run -0 submit "$USER_A" -t 10 --gpus=1 --mem-per-gpu=40G
    assert_contains "$output" 'add gpumem=40G to --comment'
    for options in --mem-per-gpu=32G '--mem-per-gpu=40G --comment=gpumem=8G'; do
        # shellcheck disable=SC2086 # One is two options.
        run -0 submit "$USER_B" -t 10 --gpus=1 $options
        refute_contains "$output" gpumem
    done
}

step_resources() {
    scontrol show step "$1" | grep TRES=
}

@test "a benchmark's threads are not bound, and its steps get the memory that it is told of" {
    run -0 submit "$USER_A" -c8 --gpus=1 --mem-per-gpu=1G --comment=benchmark \
        --wrap='env >tmp.env; mv tmp.env bench.env; srun sleep 600'
    assert_contains "$output" 'with all their memory'
    id=${lines[-1]}
    eventually test -e bench.env
    assert_equal "$(grep ^OMP_ bench.env | sort | paste -sd' ')" \
        'OMP_DYNAMIC=false OMP_NUM_THREADS=8 OMP_TARGET_OFFLOAD=MANDATORY'
    refute_contains "$(<bench.env)" SLURM_MEM_PER_GPU
    run -0 eventually step_resources "$id.0"
    [[ $output =~ mem=(62.50G|64000M) ]]
    cancel_all

    run -0 as "$USER_A" srun --gpus=1 --mem-per-gpu=1G --comment=benchmark true
    assert_contains "$output" 'Its steps still get only 1G for each GPU'
}

@test "small cards that are free on two nodes do not split a job" {
    for node in small1 mixed1; do
        wait_running "$(submit "$USER_B" "${LIMITS[@]}" -w "$node" --gpus=2080ti:1)"
    done
    id=$(quiet --gpus=2)
    assert_runs_on titanrtx "$id"
    assert_field "$id" NodeList mixed1
}

@test "nor does one that is free beside a node with two" {
    wait_running "$(submit "$USER_B" "${LIMITS[@]}" -w small1 --gpus=2080ti:1)"
    for form in --gpus=2 '-n2 --gpus-per-task=1'; do
        # shellcheck disable=SC2086 # One form is two options.
        id=$(quiet $form)
        assert_runs_on 2080ti "$id"
        assert_field "$id" NodeList mixed1
        scancel "$id"
        wait_state CANCELLED "$id"
    done
}

@test "a card whose name fits two sizes does not count for gpumem" {
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=rtx6000:1 --comment=gpumem=20G
    assert_contains "$output" 'The size of rtx6000 is not set'
}

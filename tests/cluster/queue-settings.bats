#!/usr/bin/env bats
# Waiting jobs follow the settings in force, and cost other people nothing.

load helpers
load queue

setup_file() {
    start_cluster --slurm-conf \
        SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1,bf_max_job_test=20
}

teardown() {
    write_conduct_conf
    rm -f "$CLUSTER/conduct.d/loops.lua"
    cluster_teardown && eventually is_refused --gpus=3
}

is_refused() {
    ! as "$USER_A" sbatch --test-only "${LIMITS[@]}" "$@" --wrap=true
}

@test "a new grant frees the jobs that wait, up to its limit" {
    for _ in 1 2 3; do job "$USER_A" --gpus=2; done
    assert_settles "$USER_A" 2
    grant "$USER_A" 4
    assert_settles "$USER_A" 4
}

@test "switching the rule off frees them all, and switching it on counts those that ran meanwhile" {
    for _ in 1 2 3; do job "$USER_A" --gpus=2; done
    assert_settles "$USER_A" 2
    write_conduct_conf '[gpu-limit]' 'mode = off'
    eventually assert_holds "$USER_A" 6
    held=$(job "$USER_A" --gpus=1 --hold)

    write_conduct_conf
    eventually is_counted "$held"
    as "$USER_A" scontrol release "$held"
    assert_settles "$USER_A" 6
}

is_counted() {
    assert_contains "$(job_field "$1" AdminComment)" gpu_quota=2
}

@test "when a grant ends, running jobs stay, and waiting ones are counted by the usual limit" {
    grant "$USER_A" 4
    for _ in 1 2 3 4; do ids+=("$(job "$USER_A" --gpus=2)"); done
    assert_settles "$USER_A" 4
    write_conduct_conf
    eventually is_counted "${ids[3]}"
    assert_holds "$USER_A" 4
    scancel "${ids[0]}"
    assert_pending "${ids[2]}" "${ids[3]}"
    scancel "${ids[1]}"
    wait_running "${ids[2]}"
    assert_pending "${ids[3]}"
}

# Sets $first, which runs, and $large, which was queued under a grant that has since ended.
queue_too_large() {
    grant "$USER_A" 4
    first=$(job "$USER_A" --gpus=1)
    wait_running "$first"
    eventually as "$USER_A" sbatch --test-only "${LIMITS[@]}" --gpus=4 --wrap=true
    large=$(job "$USER_A" --gres=gpu:4 "$@")
    write_conduct_conf
    eventually is_counted "$large"
}

@test "a job that no longer fits is held, says why, blocks nothing, and a grant puts it back" {
    queue_too_large
    assert_equal "$(squeue --noheader --job="$large" --format=%r)" "JobHeld: over its owner's GPU limit"
    assert_contains "$(as "$USER_A" scontrol show job "$large")" \
        '[gpu-limit] This job asks for 4 GPUs (4 on each node). The limit is 2 per person'
    run ! as "$USER_A" scontrol release "$large"
    second=$(job "$USER_A" --gpus=1)
    wait_running "$second"
    later=$(job "$USER_A" --gpus=2)

    grant "$USER_A" 4
    eventually assert_field "$large" Reason Licenses
    assert_pending "$later"
    scancel "$first" "$second"
    wait_running "$large"
    assert_field "$large" SystemComment ''
}

@test "its owner frees it by asking for less, or with an exception" {
    queue_too_large
    as "$USER_A" scontrol update JobId="$large" Gres=gpu:1
    wait_running "$large"
    cancel_all

    queue_too_large
    as "$USER_A" scontrol update JobId="$large" Comment=exception=deadline
    scancel "$first"
    wait_running "$large"
}

@test "holding it first gains its owner nothing, and an admin can release it" {
    queue_too_large --hold
    scancel "$first"
    as "$USER_A" scontrol release "$large"
    assert_pending "$large"
    assert_field "$large" Priority 0
    scontrol release "$large"
    wait_running "$large"
}

@test "an admin who sets a waiting job's licences takes it out of the count" {
    for _ in 1 2 3; do id=$(job "$USER_A" --gpus=2); done
    assert_settles "$USER_A" 2
    scontrol update JobId="$id" Licenses=
    wait_running "$id"
}

queue_length() {
    assert_contains "$(sdiag | grep -m1 'Last queue length')" ": $1"
}

@test "of one person's long queue the schedulers see one job, and backfill reaches other people's" {
    wait_running "$(job "$USER_A" --gpus=2)"
    for _ in {1..20}; do
        job "$USER_A" --gpus=1
        job "$USER_A" --gpus=1 --array=1-3
    done
    assert_settles "$USER_A" 2
    eventually queue_length 1
    wait_running "$(job "$USER_B" : "${LIMITS[@]}")"
    eventually as "$USER_B" srun --immediate "${LIMITS[@]}" true
}

@test "a heterogeneous job that waits for its owner's limit is out of the main scheduler's way" {
    wait_running "$(job "$USER_A" --gpus=2)"
    het=$(job "$USER_A" --gpus=1 : "${LIMITS[@]}" --gpus=1)
    eventually assert_field "$het" Reason Licenses
    eventually queue_length 0
    as "$USER_B" srun --immediate "${LIMITS[@]}" true
}

@test "a policy that loops for waiting jobs is reported, and the jobs still start" {
    cat >"$CLUSTER/conduct.d/loops.lua" <<'END'
return { summary = "Loops", order = 95, rewrite = function(_, ctx) while ctx.waited_for do end end }
END
    assert_logged 'loops'
    write_conduct_conf '[small-gpu-first]' 'strict = yes' '[gpu-limit]' 'max = 99'
    wait_running "$(eventually job "$USER_B" --gpus=2080ti:4)"
    for _ in {1..40}; do job "$USER_A" --gpus=1; done
    assert_logged '[loops] failed on a job of daemon'
    eventually grep -q 'rule="loops",outcome="failed"' "$CLUSTER/conduct-state/conduct.prom"
    scancel --user="$USER_B"
    eventually assert_holds "$USER_A" 4
}

@test "an edit of many tasks ends once slow policies have had their time" {
    wait_running "$(job "$USER_A" --gpus=2)"
    array=$(job "$USER_A" --gpus=1 --array=1-40)
    for task in {1..39}; do scontrol update JobId="${array}_$task" Nice=1; done # which splits them
    cat >"$CLUSTER/conduct.d/loops.lua" <<'END'
return { summary = "Loops", check = function(job) while job.name == "slow" do end end }
END
    eventually is_slow
    run ! as "$USER_A" scontrol update JobId="$array" Name=slow
    assert_logged "the policies took too long over one request's jobs"
    [[ $(squeue --noheader --name=slow | wc -l) -lt 10 ]]
}

is_slow() {
    as "$USER_A" sbatch --test-only "${LIMITS[@]}" -J slow --wrap=true
    grep -q '\[loops\] failed on a job of daemon.*' <(tail -n 5 "$CONTROLLER_LOG")
}

last_edit() {
    assert_equal "$(jq -c 'select(.event == "update") | [.accepted, .findings[0].rule]' \
        "$CLUSTER/conduct-state/decisions.jsonl" | tail -n 1)" "$1"
}

@test "an edit that Slurm refuses is not logged as accepted" {
    gpu=$(job "$USER_A" --gpus=1) cpu=$(job "$USER_A") held=$(job "$USER_A" --gpus=1 --hold)
    wait_running "$gpu" "$cpu"
    for edit in "$gpu Licenses=" "$cpu Licenses=matlab" "$cpu TimeLimit=20" "$held Partition=nowhere" \
        "$held Gres=nothing:1"; do
        run ! as "$USER_A" scontrol update JobId="${edit% *}" "${edit#* }"
        eventually last_edit '[false,"slurm"]'
        as "$USER_A" scontrol update JobId="${edit% *}" Name="$RANDOM"
        eventually last_edit '[true,null]'
    done
    refute_contains "$(conduct replay --since 1h)" slurm
}

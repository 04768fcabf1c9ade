#!/usr/bin/env bats
# Forms of request that Slurm 22.05 does not have.

load ../helpers

setup_file() {
    start_cluster
    cat >"$CLUSTER/conduct.d/fewer-cpus.lua" <<'END'
return {
  summary = "Halves the CPUs of a job that is named so",
  rewrite = function(job)
    if job.name == "halve" then job.cpus_per_task = job.cpus_per_task // 2 end
  end,
}
END
    assert_logged 'fewer-cpus'
}

LIMITS=(-t 10 --mem=1G)

@test "srun works in a job whose CPUs per task were rewritten" {
    id=$(submit "$USER_A" "${LIMITS[@]}" -J halve -n1 -c4 -o halved --wrap='srun printenv SLURM_CPUS_PER_TASK')
    wait_state COMPLETED "$id"
    assert_equal "$(cat halved)" 2
}

@test "GPUs in --tres-per-task are counted" {
    run ! submit "$USER_A" "${LIMITS[@]}" -n3 --tres-per-task=cpu=2,gres/gpu=1
    assert_contains "$output" '[gpu-limit] This job asks for 3 GPUs'
    id=$(submit "$USER_A" "${LIMITS[@]}" -n2 --tres-per-task=cpu=2,gres/gpu=1)
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 2
}

@test "--gpus is not repeated on each node that the tasks spill over" {
    run ! submit "$USER_A" "${LIMITS[@]}" --gpus=2 -n100
    assert_contains "$output" '[gpu-limit] This job asks for 12 GPUs (2 on each of 6 nodes)'
    id=$(submit "$USER_A" "${LIMITS[@]}" --hold --gpus=2 -n40)
    run as "$USER_A" scontrol update JobId="$id" NumNodes=1-4 NumTasks=100
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 2
    cancel_all

    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 -n8)"
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 -n8)"
}

@test "a list of node counts is judged by its largest" {
    run ! submit "$USER_A" "${LIMITS[@]}" --nodes=2,3 --gres=gpu:2
    assert_contains "$output" '[gpu-limit]'
}

@test "an edit that adds GPUs to a job with tasks but no node count narrows it" {
    id=$(submit "$USER_A" "${LIMITS[@]}" --hold -n8)
    as "$USER_A" scontrol update JobId="$id" TresPerNode=gres/gpu:2
    as "$USER_A" scontrol update JobId="$id" NumTasks=6
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 2
}

@test "--spread-job does not take a GPU job past its node count, even after an edit" {
    id=$(submit "$USER_A" "${LIMITS[@]}" --spread-job -N1 --gres=gpu:2080ti:2)
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 2
    cancel_all

    id=$(submit "$USER_A" "${LIMITS[@]}" --hold --spread-job -N1)
    as "$USER_A" scontrol update JobId="$id" TresPerNode=gres/gpu:2080ti:2
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 2
}

#!/usr/bin/env bats
# scontrol update is judged on the job as it would become.

load helpers

setup_file() {
    start_cluster
}

LIMITS=(-t 10 --mem=1G)

# Usage: held [SBATCH_OPTION...]
held() {
    submit "$USER_A" "${LIMITS[@]}" --hold "$@"
}

# Usage: edit ID SETTING...
edit() {
    as "$USER_A" scontrol update JobId="$1" "${@:2}"
}

# Usage: assert_refused RULE ID SETTING...
# Slurm 22.05 has no way to show the user the message, so it is in the log on every version.
assert_refused() {
    run ! edit "${@:2}"
    assert_logged "[$1] refused, an edit of JobId=$2 of $USER_A"
}

# Usage: assert_runs_with ID GPUS
assert_runs_with() {
    as "$USER_A" scontrol release "$1"
    wait_running "$1"
    assert_equal "$(gpus_of "$1")" "$2"
}

# Usage: gres COUNT
gres() {
    if [[ $(sinfo --version) =~ \ (22|23\.02) ]]; then echo "gres:gpu:$1"; else echo "gres/gpu:$1"; fi
}

@test "more nodes or more GPUs are refused, and the job stays as it was" {
    id=$(held --gres=gpu:2)
    assert_refused gpu-limit "$id" NumNodes=2-2
    assert_logged 'This job asks for 4 GPUs (2 on each of 2 nodes)'
    assert_refused gpu-limit "$id" TresPerNode="$(gres 3)"
    assert_runs_with "$id" 2
}

@test "a second GPU type does not come on top of the first" {
    id=$(held --gres=gpu:titanrtx:2)
    edit "$id" TresPerNode="$(gres 2080ti:2)" || true # 22.05 adds it, later versions replace
    assert_runs_with "$id" 2
}

@test "more tasks cannot spill over more nodes" {
    id=$(held --gres=gpu:2 -c20)
    assert_refused gpu-limit "$id" NumTasks=2 NumCPUs=40
    id=$(held --gres=gpu:2)
    edit "$id" NumTasks=8 NumCPUs=8
    assert_runs_with "$id" 2
    assert_field "$id" NumNodes 1
}

@test "a node count that was narrowed follows the tasks through an edit" {
    id=$(held --gres=gpu:1 -n8)
    edit "$id" NumTasks=48 NumCPUs=48
    assert_runs_with "$id" 2
}

@test "a move to an exclusive partition is steered to a small node, or refused" {
    id=$(held --gpus=2 -w big1)
    assert_refused gpu-limit "$id" Partition=whole
    id=$(held --gpus=2 -x cpu1)
    edit "$id" Partition=whole
    edit "$id" ExcNodeList=
    assert_runs_with "$id" 2
    assert_field "$id" NodeList small1
}

@test "half of an edit cannot be had by making Slurm refuse the rest" {
    id=$(held --gres=gpu:2 -N1)
    run ! edit "$id" NumNodes=2-2 Nice=-5 TresPerNode="$(gres 1)"
    assert_logged "JobId=$id is held"
    run ! as "$USER_A" scontrol release "$id"
    run ! edit "$id" Requeue=1
    assert_field "$id" Reason JobHeldAdmin
    as "$USER_A" scancel "$id"
    run ! as "$USER_A" scontrol requeuehold "$id"
}

@test "once an admin has released such a job, its owner can hold and release it again" {
    id=$(held --gres=gpu:2 -N1 --begin=now+1hour)
    run ! edit "$id" NumNodes=2-2 Nice=-5 TresPerNode="$(gres 1)"
    assert_logged "JobId=$id is held"
    scontrol release "$id"
    as "$USER_A" scontrol hold "$id"
    as "$USER_A" scontrol release "$id"
    eventually assert_field "$id" Reason BeginTime
}

@test "a job that leaves idle by half an edit is counted all the same" {
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)"
    id=$(held --gpus=2 -p idle)
    run ! edit "$id" Partition=lab Nice=-5
    assert_field "$id" Partition lab
    as "$USER_A" scontrol release "$id"
    eventually assert_field "$id" Reason Licenses
}

@test "editing Licenses does not free a job from the count" {
    running=$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)
    wait_running "$running"
    run ! edit "$running" Licenses=

    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1)
    edit "$id" Licenses=
    edit "$id" Licenses=matlab StartTime=now
    eventually assert_field "$id" Reason Licenses
    assert_contains "$(job_field "$id" Licenses)" matlab
    scancel "$running"
    wait_running "$id"
}

@test "GPUs that are added to a CPU job, or to a part of one, are counted" {
    wait_running "$(submit "$USER_A" "${LIMITS[@]}" --gpus=2)"
    id=$(held)
    edit "$id" TresPerNode="$(gres 1)"
    het=$(held : "${LIMITS[@]}")
    edit "$het+1" TresPerNode="$(gres 2)"
    edit "$het+0" Licenses=
    run ! edit "$het+0" TresPerNode="$(gres 1)"
    scontrol release "$id,$het"
    eventually assert_field "$id" Reason Licenses
    assert_contains "$(job_field "$het+0" Licenses)" :1000000
    wait_running "$(submit "$USER_B" "${LIMITS[@]}" --gpus=1 : "${LIMITS[@]}")"
    assert_field "$het" JobState PENDING
}

@test "an edit of a whole array reaches its waiting tasks, which still take turns" {
    id=$(submit "$USER_A" "${LIMITS[@]}" --gpus=1 --array=0-5)
    wait_running "${id}_0" "${id}_1"
    edit "${id}_3" Name=split
    edit "$id" Comment=all TimeLimit=5
    assert_field "${id}_3" Comment all
    scancel "${id}_0" "${id}_1"
    wait_running "${id}_2" "${id}_3"
    eventually assert_field "${id}_4" Reason Licenses
}

@test "the other rules judge edits too" {
    id=$(held --gpus=1)
    assert_refused debug-no-gpu "$id" Name=debug_me
    assert_refused debug-no-gpu "$id" Partition=debug
    assert_refused require-limits "$id" TimeLimit=UNLIMITED
    assert_refused require-limits "$id" MinMemoryNode=0
    assert_refused benchmark "$id" Comment=purpose=benchmark
    assert_refused benchmark "$(held --exclusive)" Comment=purpose=benchmark

    id=$(held --gpus=1 --wrap='jupyter lab')
    assert_refused notebook-time "$id" TimeLimit=9:00:00
    id=$(held --gpus=3 --comment='exception=a large model')
    assert_refused gpu-limit "$id" Comment=exception=none
}

@test "hold, release and harmless edits pass, and the job starts at once" {
    id=$(held --gpus=1)
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    edit "$id" Name=other Comment=note TimeLimit=5

    id=$(submit "$USER_A" -t 10 --mem-per-gpu=1G --gpus=1 --begin=now+1hour)
    as "$USER_A" scontrol hold "$id"
    as "$USER_A" scontrol release "$id"
    edit "$id" Name=other TimeLimit=20
    eventually assert_field "$id" Reason BeginTime
    edit "$id" StartTime=now Comment=go
    eventually -t 15 assert_field "$id" JobState RUNNING
}

@test "a start time in an edit reaches every task of an array" {
    id=$(submit "$USER_A" "${LIMITS[@]}" --array=0-2 --begin=now+1hour)
    edit "${id}_1" Name=split
    edit "$id" StartTime=now TimeLimit=5
    for task in 0 1 2; do
        eventually -t 15 assert_field "${id}_$task" JobState RUNNING
    done
}

@test "gpumem holds through an admin's edit, for a leader's components, and can be lowered later" {
    id=$(held --gpus=1 --comment=gpumem=40G)
    scontrol update JobId="$id" ExcNodeList=big2
    het=$(held : "${LIMITS[@]}" --gpus=1)
    edit "$het+0" Comment=gpumem=40G
    scontrol release "$id,$het"
    wait_running "$id" "$het"
    assert_equal "$(gpu_types_of "$id") $(gpu_types_of "$het")" 'a100_80gb a100_80gb'
    edit "$id" Comment=gpumem=30G
}

@test "a benchmark stays one through an edit" {
    id=$(submit "$USER_A" --hold --comment=benchmark --mem=100G --gpus=1)
    edit "$id" Name=other MinMemoryNode=1000
    assert_refused benchmark "$id" TimeLimit=2:00:00
    assert_refused require-limits "$id" Comment=purpose=none
    assert_runs_with "$id" 4
    assert_field "$id" MinMemoryNode 0
}

@test "an admin's edit passes, and nobody else can touch the job" {
    id=$(held --gres=gpu:2 --comment=gpumem=20G)
    notes=$(job_field "$id" AdminComment)
    run ! as "$USER_B" scontrol update JobId="$id" ExcNodeList=big1
    assert_field "$id" AdminComment "$notes"

    scontrol update JobId="$id" NumNodes=2-2
    scontrol update JobId="$id" Partition=lab
    assert_runs_with "$id" 4
}

#!/usr/bin/env bats
# The policies in etc/examples, all loaded beside the shipped ones, and the reach of the Lua API.
# A QOS needs slurmdbd, so accounting.bats has the rest of qos-by-time.

load helpers

LIMITS=(--time=10 --mem=1G)

# On a job whose comment starts with "probe", it runs the function that the next word names.
write_probe() {
    cat <<'END'
local probes = {}

function probes.names(job)
  job.name, job.comment, job.account = "renamed", "probed", "physics"
  job.mail_user, job.wckey = "someone@example.org", "key"
  job.partitions, job.reservation = { "lab", "gpu" }, "course"
  job.constraint, job.prefer, job.nodelist, job.exclude = "intel", "fast", "cpu1", "cpu2"
  job.licenses, job.dependency, job.array = "matlab:1", "after:" .. job.env.AFTER, "3-4"
  job.work_dir, job.std_in, job.std_out, job.std_err = "/tmp", "/dev/zero", "/tmp/o", "/tmp/e"
  job.held, job.requeue, job.nice = true, false, 7
end

function probes.sizes(job)
  job.time_limit, job.time_min, job.min_nodes, job.max_nodes = 90, 30, 2, 2
  job.tasks, job.tasks_per_node, job.tasks_per_socket, job.tasks_per_core = 4, 2, 2, 1
  job.cpus_per_task, job.cpus_per_node, job.sockets_per_node, job.threads_per_core = 3, 7, 1, 1
  job.mem_per_cpu, job.tmp_disk = 512, 100
end

function probes.gpu(job)
  job.gpu_type, job.cpus_per_gpu, job.mem_per_gpu = "a100_80gb", 4, 2048
end

function probes.tasks(job) job.tasks_per_gpu = 2 end
function probes.strip(job) job.gpus = 0 end
function probes.whole(job) job.exclusive, job.cpu_governor, job.mem_per_node = true, "performance", 3072 end
function probes.each(job) job.gpus_per_node = 2 end
function probes.count(job) job.role, job.gpu_quota, job.gpu_ceiling = "idle", 3, 3 end

function probes.read(job, ctx)
  job.env.ADDED, job.env.SECRET = job.env.GIVEN .. "+" .. job.script:match("# mark: (%w+)"), nil
  for _, other in ipairs(ctx.jobs()) do
    ctx.tell("{id} {name} in {partitions}: running={running} cpus={cpus} gpus={gpus} for {time_limit:time}.", other)
  end
end

function probes.edit(job)
  job.name, job.time_limit, job.mem_per_node, job.exclude, job.nice = "edited", 5, 512, "cpu2", 9
  job.work_dir, job.cpus_per_task = "/tmp", 4 -- too late for these
end

return {
  order = 5,
  rewrite = function(job, ctx)
    local probe = probes[(job.comment or ""):match("^probe (%a+)")]
    if probe then probe(job, ctx) end
  end,
}
END
}

setup_file() {
    local policies=$BATS_FILE_TMPDIR/policies
    mkdir "$policies"
    cp -R "$ROOT"/policies/{lib,*.lua} "$ROOT"/etc/examples/*.lua "$policies"
    write_probe >"$policies/probe.lua"
    # The GPU nodes are the lightest, so that Slurm alone would put every job on them.
    start_cluster --policies "$policies" --nodes '
        NodeName=small1   Weight=1  Gres=gpu:2080ti:2
        NodeName=big1     Weight=2  Gres=gpu:a100_80gb:4 RealMemory=128000
        NodeName=cpu[1-2] Weight=10 Features=intel,fast TmpDisk=1000
        NodeName=fat1     Weight=20 RealMemory=1000000' --partitions '
        PartitionName=DEFAULT PriorityTier=10 PreemptMode=OFF
        PartitionName=lab    Nodes=small1,big1,cpu[1-2] Default=YES
        PartitionName=gpu    Nodes=small1,big1
        PartitionName=bigmem Nodes=fat1
        PartitionName=idle   Nodes=ALL PriorityTier=1 PreemptMode=REQUEUE'
}

# Usage: accepted [SBATCH_OPTION...]
# Sets id, and asserts that the user read nothing.
accepted() {
    run -0 --separate-stderr submit "$USER_A" "$@"
    assert_equal "$stderr" ""
    id=$output
}

# Usage: refused TEXT [SBATCH_OPTION...]
refused() {
    run -1 submit "$USER_A" "${@:2}"
    assert_contains "$output" "$1"
}

# Usage: assert_fields ID FIELD=VALUE...
assert_fields() {
    local pair
    for pair in "${@:2}"; do
        assert_field "$1" "${pair%%=*}" "${pair#*=}" || return
    done
}

@test "gpu-nodes keeps jobs without GPUs off the GPU nodes, exclusive ones too" {
    accepted "${LIMITS[@]}"
    first=$id
    accepted "${LIMITS[@]}" --exclusive
    wait_running "$first" "$id"
    assert_equal "$(squeue --noheader --format=%N | sort | xargs)" "cpu1 cpu2"
}

@test "gpu-nodes refuses a job that only a GPU node can hold, unless it has an exception or yields" {
    for option in --nodelist=big1 --partition=gpu --mem=100G --nodes=3; do
        refused "[gpu-nodes] This job asks for no GPU, but it needs a node that has GPUs." "${LIMITS[@]}" "$option"
    done
    accepted --time=10 --mem=100G --comment='exception=needs the memory'
    excused=$id
    accepted "${LIMITS[@]}" --partition=idle
    wait_running "$excused" "$id"
    assert_field "$excused" NodeList big1
    assert_field "$id" NodeList small1
}

@test "gpu-nodes follows edits: no move to a GPU node, until the job asks for a GPU" {
    accepted "${LIMITS[@]}" --hold
    run -1 as "$USER_A" scontrol update JobId="$id" Partition=gpu
    as "$USER_A" scontrol update JobId="$id" ExcNodeList=
    eventually assert_field "$id" ExcNodeList small1,big1

    as "$USER_A" scontrol update JobId="$id" TresPerNode=gres:gpu:1
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    assert_field "$id" Partition gpu
    assert_equal "$(gpu_types_of "$id")" 2080ti
}

@test "a running job can still be renamed and shortened" {
    accepted "${LIMITS[@]}"
    wait_running "$id"
    run -0 as "$USER_A" scontrol update JobId="$id" JobName=other TimeLimit=5
    assert_equal "$output" ""
    assert_fields "$id" JobName=other TimeLimit=00:05:00
}

@test "route-partition routes the jobs that name no partition, and only those" {
    accepted "${LIMITS[@]}" --gpus=1
    gpu=$id
    accepted --time=10 --mem=300G
    fat=$id
    accepted "${LIMITS[@]}" --gpus=1 --partition=lab
    wait_running "$gpu" "$fat" "$id"
    assert_fields "$gpu" Partition=gpu NodeList=small1
    assert_contains "$(job_field "$gpu" AdminComment)" "route-partition: partitions=gpu"
    assert_fields "$fat" Partition=bigmem NodeList=fat1
    assert_field "$id" Partition lab
}

@test "qos-by-time strands no job on a cluster that has no QOS" {
    accepted --time=2-0 --mem=1G
    wait_running "$id"
    assert_contains "$(job_field "$id" AdminComment)" "qos-by-time: qos=long"
}

@test "per-gpu counts CPUs and memory in every form" {
    for options in --cpus-per-task=9 --ntasks=9 --cpus-per-gpu=9 --mincpus=9 --ntasks-per-gpu=9; do
        refused "[per-gpu] This job asks for 9 CPUs for each GPU. The most is 8." "${LIMITS[@]}" --gpus=1 "$options"
    done
    for options in --mem=80G --mem-per-gpu=40G '--mem-per-cpu=10G --cpus-per-task=8'; do
        # shellcheck disable=SC2086 # Several options.
        refused "[per-gpu] This job asks for 40G of memory for each GPU. The most is 32G." \
            --time=10 --gres=gpu:2 $options
    done
}

@test "per-gpu lets a job have its full share, but not edit itself past it" {
    accepted --time=10 --hold --gres=gpu:2 --cpus-per-task=16 --mem=64G
    run -1 as "$USER_A" scontrol update JobId="$id" MinMemoryNode=70000
    run -1 as "$USER_A" scontrol update JobId="$id" TresPerNode=gres:gpu:1
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    assert_fields "$id" NumCPUs=16 MinMemoryNode=64G
    assert_equal "$(gpus_of "$id")" 2
}

@test "per-gpu keeps a job to one node where two would double its memory" {
    accepted --time=10 --gpus=2 --mem=40G
    wait_running "$id"
    assert_field "$id" NumNodes 1
}

@test "interactive limits srun and salloc, and not sbatch" {
    run -1 as "$USER_A" srun --time=9:00:00 --mem=1G true
    assert_contains "$output" "[interactive] This interactive job asks for 09:00:00. The most is 08:00:00."
    run -1 as "$USER_A" salloc "${LIMITS[@]}" --ntasks=17 true
    assert_contains "$output" "[interactive] This interactive job asks for 17 CPUs. The most is 16."
    run -1 as "$USER_A" salloc "${LIMITS[@]}" --exclusive true
    assert_contains "$output" "[interactive] This interactive job would take whole nodes."

    run -0 as "$USER_A" srun --quiet --time=8:00:00 --mem=1G --cpus-per-task=16 printenv SLURM_CPUS_ON_NODE
    assert_equal "$output" 16
    accepted --time=9:00:00 --mem=1G --ntasks=17
}

@test "benchmarks get their whole nodes with all five examples loaded" {
    cpu=$(submit "$USER_A" --comment=purpose=benchmark)
    gpu=$(submit "$USER_B" --comment=purpose=benchmark --gpus=1 --cpus-per-task=16)
    wait_running "$cpu" "$gpu"
    assert_fields "$cpu" Partition=lab NodeList=cpu1 OverSubscribe=NO
    assert_fields "$gpu" Partition=gpu NodeList=small1 OverSubscribe=NO
}

@test "a policy can set a job's names, places and paths" {
    scontrol create reservation ReservationName=course Users="$USER_A" StartTime=now+1hour Duration=60 Nodes=cpu1
    accepted "${LIMITS[@]}" --hold
    after=$id
    AFTER=$after accepted "${LIMITS[@]}" --comment='probe names' --mail-type=END
    assert_fields "$id" JobName=renamed Comment=probed Account=physics MailUser=someone@example.org \
        Partition=lab,gpu Reservation=course Features=intel Prefer=fast ReqNodeList=cpu1 ExcNodeList=cpu2 \
        Licenses=matlab:1 "Dependency=after:$after(unfulfilled)" ArrayTaskId=3-4 WorkDir=/tmp \
        StdIn=/dev/zero StdOut=/tmp/o StdErr=/tmp/e Priority=0 Requeue=0 Nice=7
    assert_equal "$(squeue --noheader --jobs="$id" --format=%w)" key
}

@test "a policy can set a job's time, nodes, tasks, CPUs, memory and disk" {
    accepted --hold --comment='probe sizes'
    assert_fields "$id" TimeLimit=01:30:00 TimeMin=00:30:00
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    assert_fields "$id" 'NodeList=cpu[1-2]' NumTasks=4 CPUs/Task=3 MinCPUsNode=7 \
        NtasksPerN:B:S:C=2:0:2:1 MinMemoryCPU=512M MinTmpDiskNode=100M
    assert_equal "$(squeue --noheader --jobs="$id" --format=%z)" '1:*:1'

    accepted --time=10 --comment='probe whole'
    assert_fields "$id" OverSubscribe=NO Governor=Performance MinMemoryNode=3G
}

@test "a policy can set a job's GPU type, what goes with each GPU, or strip its GPUs" {
    accepted --time=10 --gpus=1 --comment='probe gpu gpumem=40G'
    wait_running "$id"
    assert_equal "$(gpu_types_of "$id")" a100_80gb
    assert_field "$id" NumCPUs 4
    assert_contains "$(job_field "$id" TRES)$(job_field "$id" AllocTRES)" mem=2G

    accepted "${LIMITS[@]}" --ntasks=2 --comment='probe tasks'
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 1

    accepted "${LIMITS[@]}" --gpus=1 --comment='probe strip'
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 0
}

@test "a policy can set a job's GPUs on each node, its role and its owner's quota" {
    accepted "${LIMITS[@]}" --gres=gpu:3 --comment='probe count'
    first=$id
    accepted "${LIMITS[@]}" --gres=gpu:1 --comment='probe count'
    other=$(submit "$USER_B" "${LIMITS[@]}" --gres=gpu:1 --comment='probe each')
    wait_running "$first" "$other"
    assert_equal "$(gpus_of "$first") $(gpus_of "$other")" "3 2"
    eventually assert_field "$id" Reason Licenses
}

@test "a policy reads the script, the environment and the user's own other jobs" {
    accepted "${LIMITS[@]}" --job-name=first --gpus=1 --cpus-per-task=4
    first=$id
    accepted --time=20 --mem=1G --job-name=second --gres=gpu:2 --hold
    submit "$USER_B" "${LIMITS[@]}" --job-name=foreign --hold
    wait_running "$first"

    # shellcheck disable=SC2016 # The job expands them.
    printf '%s\n' '#!/bin/sh' '# mark: here' 'echo "$ADDED ${SECRET-gone}"' >script
    GIVEN=given SECRET=kept run -0 submit "$USER_A" "${LIMITS[@]}" --comment='probe read' --output=read.out script
    assert_contains "$output" "[probe] $first first in gpu: running=true cpus=4 gpus=1 for 00:10:00."
    assert_contains "$output" "[probe] $id second in gpu: running=false cpus=1 gpus=2 for 00:20:00."
    refute_contains "$output" foreign
    eventually grep -qx 'given+here gone' read.out
}

@test "in an edit of a queued job, a policy changes what Slurm still lets it" {
    accepted "${LIMITS[@]}" --hold
    as "$USER_A" scontrol update JobId="$id" Comment='probe edit'
    eventually assert_field "$id" ExcNodeList cpu2,small1,big1
    assert_fields "$id" JobName=edited TimeLimit=00:05:00 MinMemoryNode=512M Nice=9 \
        "WorkDir=$CLUSTER/work" CPUs/Task=1
}

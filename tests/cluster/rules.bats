#!/usr/bin/env bats
# The rules for a single job: what the user reads, and what Slurm allocates.

load helpers

setup_file() {
    start_cluster
}

LIMITS=(-t 10 --mem=1G)

# Usage: assert_refused TEXT SBATCH_OPTION...
assert_refused() {
    run ! submit "$USER_A" "${@:2}"
    assert_contains "$output" "$1"
}

# Usage: assert_silent SBATCH_OPTION...
assert_silent() {
    run -0 submit "$USER_A" --hold "$@"
    [[ $output =~ ^[0-9]+$ ]] || fail "$*: expected only a job id, but got:" "$output"
}

# Usage: start SBATCH_OPTION...
# Sets ID.
start() {
    ID=$(submit "$USER_A" "$@") && wait_running "$ID"
}

@test "every broken rule is reported at once, with its numbers, its reason and a fix" {
    run ! submit "$USER_A" -N2 --gres=gpu:2 -J debug_run
    assert_contains "$output" '[gpu-limit] This job asks for 4 GPUs (2 on each of 2 nodes). The limit is 2 per person at a time, so that everyone gets a turn. Fix: use --nodes=1'
    assert_contains "$output" '[require-limits] This job has no time limit.'
    assert_contains "$output" '[require-limits] This job has no memory limit.'
    assert_contains "$output" '[debug-no-gpu] This is a debug run (its name is debug_run)'
    assert_contains "$output" 'Access/permission denied'
    assert_equal "$(squeue --noheader)" ''
}

@test "srun and salloc are refused in the same words" {
    run ! as "$USER_A" srun "${LIMITS[@]}" --gpus=3 true
    assert_contains "$output" '[gpu-limit] This job asks for 3 GPUs'
    run ! as "$USER_A" salloc --mem=1G true
    assert_contains "$output" '[require-limits] This job has no time limit.'
    assert_contains "$output" 'Requested time limit is invalid'
}

@test "gpu-limit refuses each way of asking for too many" {
    assert_refused 'asks for 3 GPUs' "${LIMITS[@]}" -n6 --ntasks-per-gpu=2
    assert_refused '3 GPUs (1 on each of 3 nodes)' "${LIMITS[@]}" -n3 -c20 --gres=gpu:1
    assert_refused 'a whole node comes with all its GPUs' "${LIMITS[@]}" -p whole -w big1
    assert_refused '4 GPUs (over all its components)' "${LIMITS[@]}" --gpus=2 : "${LIMITS[@]}" --gpus=2
}

@test "the options in a refusal's fix are accepted, after the job's own or in their place" {
    local asked fix pasted
    while read -r -a asked; do
        run ! submit "$USER_A" "${LIMITS[@]}" "${asked[@]}"
        fix=$(grep 'Fix: use' <<<"$output")
        mapfile -t pasted < <(grep -oE -- '--[a-z-]+=[^ ,;]+' <<<"$fix")
        case $fix in
        *'other node and GPU options'*) asked=() ;;
        *'other GPU options'*) mapfile -t asked < <(printf '%s\n' "${asked[@]}" | grep -v gpu) ;;
        esac
        assert_silent "${LIMITS[@]}" "${asked[@]}" "${pasted[@]}"
    done <<END
--gres=gpu:3
--gpus-per-node=a100_80gb:3
--gres=gpu:2 -N2
--gres=gpu:2 -wbig1,big2
--gres=gpu:4 -wbig1,big2
--gpus=3
--gpus=4 -N2
--gpus=4 -N4
--gpus=4 --gpus-per-node=2
--gpus=4 --gpus-per-task=1
--gpus-per-task=1 -n3
--gpus-per-task=4 -n1
--gpus-per-task=1 -N2 --ntasks-per-node=4
--gpus-per-task=1 -n4 -wbig1,big2
--gpus-per-socket=2 --sockets-per-node=2
--ntasks-per-gpu=2 -n6
END
    assert_refused 'Fix: use --gpus=2 in place of its other GPU options; drop --exclusive' \
        "${LIMITS[@]}" --gpus=3 --exclusive
}

@test "gpu-limit narrows an open node count, and notes that in AdminComment" {
    start "${LIMITS[@]}" --gres=gpu:2 -n8
    assert_equal "$(gpus_of "$ID")" 2
    assert_contains "$(job_field "$ID" AdminComment)" 'gpu-limit: max_nodes=1'
    cancel_all
    start "${LIMITS[@]}" --gres=gpu:1 -N1-4
    assert_equal "$(gpus_of "$ID")" 2
}

@test "gpu-limit steers --exclusive to nodes without GPUs, else to small ones" {
    start "${LIMITS[@]}" --exclusive
    start "${LIMITS[@]}" --exclusive
    waiting=$(submit "$USER_A" "${LIMITS[@]}" --exclusive)
    eventually assert_field "$waiting" Reason Resources
    cancel_all
    start "${LIMITS[@]}" --exclusive --gpus=1 -C amd
    assert_field "$ID" NodeList small1
}

@test "require-limits takes memory in any form, but neither zero nor unlimited" {
    assert_silent -t 10 --mem-per-cpu=100
    assert_silent -t 10 --gpus=1 --mem-per-gpu=1G
    assert_refused "This job's time is unlimited" -t 0 --mem=1G
    assert_refused 'This job has no time limit' --time-min=5 --mem=1G
    assert_refused 'A memory of 0' -t 10 --mem=0
    assert_refused 'Fix: use --mem-per-cpu=1G' -t 10 --mem-per-cpu=0
    assert_silent -t 10 --mem-per-cpu=0 --mem-per-cpu=1G
}

@test "debug-no-gpu knows a debug run by its tag, partition or name, and by nothing else" {
    local gpu=("${LIMITS[@]}" --gpus=1)
    assert_refused 'its comment says so' "${gpu[@]}" --comment='try it Purpose=Debug'
    assert_refused 'it is in the partition debug' "${gpu[@]}" -p lab,debug
    assert_refused 'it has the QOS debug' "${gpu[@]}" --qos=debug
    assert_refused 'its name is Debug_run2' "${gpu[@]}" -J Debug_run2
    assert_silent "${gpu[@]}" -J debugger_study
    assert_silent "${gpu[@]}" -J test_set_eval --comment='no need to debug this'
    assert_silent "${LIMITS[@]}" -p debug --exclusive
}

@test "a benchmark gets a whole CPU node, set up for timing, and is told so" {
    OMP_PLACES=threads run -0 submit "$USER_A" --comment=purpose=benchmark -c4 \
        --wrap='env >bench.tmp; mv bench.tmp bench.env; exec sleep 600'
    assert_contains "$output" '[benchmark] This benchmark gets 1 whole node(s) of one kind in lab for 00:20:00'
    id=${lines[-1]}
    eventually test -e bench.env
    assert_equal "$(grep ^OMP_ bench.env | sort | paste -sd' ')" \
        'OMP_DYNAMIC=false OMP_NUM_THREADS=4 OMP_PLACES=threads OMP_PROC_BIND=close'
    record=$(scontrol --details show job "$id")
    for part in NodeList=cpu1 Requeue=0 TimeLimit=00:20:00 Mem=64000 'ReqB:S:C:T=0:0:*:1' CPU_IDs=0-31; do
        assert_contains "$record" "$part"
    done
    [[ ${record,,} == *performance* ]]
}

@test "a benchmark on several nodes gets nodes of one kind, or is refused" {
    start --comment=benchmark -N2 --gres=gpu:1
    assert_field "$ID" NodeList 'big[1-2]'
    assert_refused 'No nodes of one hardware kind' --comment=benchmark -N3
    assert_refused 'No nodes of one hardware kind' --comment=benchmark -w cpu1,small1
}

@test "a benchmark may hold a whole GPU node for an hour, but not ask for more than the limit" {
    start --comment=benchmark --gpus=a100_80gb:1 --wrap='printenv OMP_TARGET_OFFLOAD >offload; sleep 600'
    assert_equal "$(gpus_of "$ID")" 4
    eventually grep -q MANDATORY offload
    assert_refused '[gpu-limit] This job asks for 3 GPUs' --comment=benchmark --gpus=3
    assert_refused 'The most is 01:00:00' --comment=benchmark --gpus=1 -t 2:00:00
    run -0 submit "$USER_A" --comment=benchmark -t 2:00:00
}

@test "srun can run a benchmark" {
    run -0 as "$USER_A" srun --comment=benchmark --mem=1G -n2 printenv SLURM_JOB_NODELIST
    assert_equal "${lines[-1]}" cpu1
}

@test "a benchmark that asks for two threads per core gets one, or is told to ask for one" {
    submit "$USER_A" --comment=benchmark --threads-per-core=2 --wrap='srun touch one-thread'
    eventually test -e one-thread
    run ! as "$USER_A" srun --comment=benchmark --threads-per-core=2 true
    assert_contains "$output" 'Fix: use --threads-per-core=1'
}

@test "under a memory cap a benchmark gets all that it may have, and keeps its CPUs" {
    local case cap memory told
    for case in 'MaxMemPerNode=20000 20000 the 20000M of' 'MaxMemPerNode=100000 64000 all their' \
        'MaxMemPerCPU=2000 32000 the 32000M of' 'MaxMemPerCPU=5000 64000 all their'; do
        read -r cap memory told <<<"$case"
        scontrol create PartitionName="${cap/=/}" Nodes=cpu1,big1 "$cap"
        # shellcheck disable=SC2016 # The job expands it.
        run -0 submit "$USER_A" --comment=benchmark -p "${cap/=/}" -c4 \
            --wrap='srun touch "ran-$SLURM_JOB_ID"; exec sleep 600'
        ID=${lines[-1]}
        assert_contains "$(xargs <<<"${output//sbatch:/}")" "exclusive, with $told memory"
        eventually test -e "ran-$ID"
        assert_contains "$(scontrol --details show job "$ID")" "Nodes=cpu1 CPU_IDs=0-31 Mem=$memory "
        assert_field "$ID" CPUs/Task 4
        as "$USER_A" scontrol update JobId="$ID" Name=renamed
        cancel_all
    done
    assert_refused 'No nodes of one hardware kind' --comment=benchmark -p MaxMemPerNode20000 --mem=30G
    assert_refused 'No nodes of one hardware kind' --comment=benchmark -p MaxMemPerCPU2000 --mem=40G
}

@test "a benchmark that asks for more memory than any node has is not given less" {
    scontrol create PartitionName=alike Nodes='cpu[1-2]'
    assert_refused 'No nodes of one hardware kind' --comment=benchmark -p alike --mem=100G
}

@test "a benchmark in a misspelt partition hears of that, and not of its hardware" {
    assert_refused 'invalid partition specified: lba' --comment=benchmark -p lba
    refute_contains "$output" 'No nodes'
}

@test "notebook-time limits GPU notebooks and shells, and nothing else" {
    local long=(-t 9:00:00 --mem=1G --gpus=1)
    assert_refused 'This GPU notebook asks for 09:00:00. The most is 08:00:00.' "${long[@]}" \
        --wrap='module load x; /opt/bin/jupyter lab --no-browser'
    run ! as "$USER_A" srun "${long[@]}" python3 -m jupyterlab
    assert_contains "$output" 'This GPU notebook'
    run ! as "$USER_A" srun "${long[@]}" --comment='a b' bash
    assert_contains "$output" 'This interactive GPU shell'
    run ! as "$USER_A" salloc -t 9:00:00 --mem 1G --gpus 1 --comment 'my shell'
    assert_contains "$output" 'This interactive GPU shell'

    assert_silent "${long[@]}" --wrap='pip install jupyterlab; jupyter nbconvert --execute a.ipynb # jupyter lab'
    assert_silent -t 9:00:00 --mem=1G --wrap='jupyter lab'
    assert_silent -t 8:00:00 --mem=1G --gpus=1 --wrap='jupyter lab'
    as "$USER_A" srun "${long[@]}" bash -c true
    as "$USER_A" salloc "${long[@]}" true
}

@test "gpu-index warns of a fixed index and quotes the line" {
    printf '%s\n' '#!/bin/sh' '# CUDA_VISIBLE_DEVICES=1' 'export CUDA_VISIBLE_DEVICES=0,1' >fixed.sh
    run -0 submit "$USER_A" "${LIMITS[@]}" --gpus=1 fixed.sh
    assert_contains "$output" '[gpu-index] Warning: Line 3 chooses GPUs by fixed index'
    assert_contains "$output" 'export CUDA_VISIBLE_DEVICES=0,1'
    run -0 submit "$USER_A" "${LIMITS[@]}" --hold : "${LIMITS[@]}" fixed.sh
    assert_equal "$(grep -c '\[gpu-index]' <<<"$output")" 1
    # shellcheck disable=SC2016 # The job's shell expands it.
    assert_silent "${LIMITS[@]}" --gpus=1 --wrap='echo CUDA_VISIBLE_DEVICES=0; CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES x'
}

@test "share-a-gpu's loop runs each experiment once, and it is silent once they run together" {
    run -0 submit "$USER_A" "${LIMITS[@]}" --hold --gpus=1 --array=1-10%2 --comment=gpumem=3G
    assert_contains "$output" 'Each of these 10 tasks needs 3G, so 3 fit on one 11G card.'
    assert_contains "$output" 'use --array=1-10:3 with gpumem=9G'
    loop=$(sed -n 's/.* and run: //p' <<<"$output")

    # shellcheck disable=SC2016 # The experiment expands it.
    printf '%s\n' '#!/bin/sh' 'echo "$1" >>experiments' >experiment
    chmod 755 experiment
    run -0 submit "$USER_A" "${LIMITS[@]}" --wait --gpus=1 --array=1-10:3 --comment=gpumem=9G --wrap="$loop"
    refute_contains "$output" '[share-a-gpu]'
    assert_equal "$(sort -n experiments)" "$(seq 10)"
}

@test "an admin can have defaults filled in, GPUs stripped, and a partition for benchmarks" {
    write_conduct_conf '[require-limits]' 'default_time = 90m' 'default_mem = 2G' \
        '[debug-no-gpu]' 'action = strip' '[benchmark]' 'partitions = whole'
    eventually as "$USER_A" sbatch --test-only --wrap=true
    start
    assert_field "$ID" TimeLimit 01:30:00
    assert_field "$ID" MinMemoryNode 2G
    assert_refused 'A memory of 0' --mem=0

    run -0 submit "$USER_A" -J debug --gpus=2 --mem-per-gpu=1G --wrap='srun touch stepped; sleep 600'
    assert_contains "$output" 'so it runs without its GPUs'
    eventually test -e stepped
    assert_equal "$(gpus_of "${lines[-1]}")" 0
    run ! as "$USER_A" srun -J debug --gpus=1 true
    assert_contains "$output" 'Fix: drop its GPU options'

    run -0 submit "$USER_A" -p whole
    assert_contains "$output" '[benchmark] This benchmark gets 1 whole node(s) of one kind in whole'
}

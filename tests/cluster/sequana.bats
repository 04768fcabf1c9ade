#!/usr/bin/env bats
# etc/sequana: benchmarks on partitions like those of the Santos Dumont machine.

load helpers

setup_file() {
    start_cluster --partitions "$(<"$ROOT/etc/sequana/slurm.conf")" \
        --conduct-conf "$(<"$ROOT/etc/sequana/conduct.conf")" \
        --nodes 'NodeName=cpu[1-5]' --nodes 'NodeName=gpu[1-2] Gres=gpu:v100_32gb:4'
}

# Usage: benchmark [SBATCH_OPTION...]
# Sets id, and stderr to what the user read.
benchmark() {
    run -0 --separate-stderr submit "$USER_A" --comment=purpose=benchmark "$@"
    id=$output
}

@test "a CPU benchmark gets a whole node in sequana_cpu_dev for 20 minutes, and is told so" {
    benchmark --cpus-per-task=8 --output=env.out --wrap='env | grep ^OMP_; exec sleep 3600'
    assert_contains "$stderr" "[benchmark] This benchmark gets 1 whole node(s) of one kind in sequana_cpu_dev for 00:20:00"
    wait_running "$id"
    assert_field "$id" Partition sequana_cpu_dev
    assert_field "$id" TimeLimit 00:20:00
    assert_field "$id" OverSubscribe NO
    assert_field "$id" Requeue 0
    assert_contains "$(job_field "$id" TRES)$(job_field "$id" AllocTRES)" mem=62.50G
    eventually grep -qx OMP_NUM_THREADS=8 env.out
    refute_contains "$(<env.out)" OMP_TARGET_OFFLOAD
}

@test "a benchmark goes to the first partition that has its nodes and its time" {
    local options partition
    while read -r partition options; do
        # shellcheck disable=SC2086 # Several options.
        benchmark --hold $options
        assert_field "$id" Partition "$partition"
        assert_contains "$stderr" "of one kind in $partition for"
    done <<END
sequana_cpu_dev  --nodes=4 --time=20
sequana_cpu      --nodes=5
sequana_cpu      --time=21
sequana_cpu      --time=4-0
sequana_cpu_long --time=4-1
sequana_cpu_long --time=31-0
sequana_cpu      --partition=sequana_cpu --time=10
sequana_gpu_dev  --gpus=1
sequana_gpu      --gpus=1 --time=21
END
}

@test "a benchmark on five nodes gets them all" {
    benchmark --nodes=5
    wait_running "$id"
    assert_field "$id" NodeList 'cpu[1-5]'
}

@test "a GPU benchmark holds its whole node, and its owner's other GPU jobs wait" {
    benchmark --gpus=1
    assert_contains "$stderr" OMP_TARGET_OFFLOAD=MANDATORY
    wait_running "$id"
    assert_field "$id" Partition sequana_gpu_dev
    assert_equal "$(gpus_of "$id")" 4

    id=$(submit "$USER_A" --partition=sequana_gpu --gpus=1 --time=10 --mem=1G)
    eventually assert_field "$id" Reason Licenses
}

@test "a benchmark that no partition or rule allows is refused" {
    run -1 submit "$USER_A" --comment=purpose=benchmark --time=32-0
    assert_contains "$output" "[benchmark] This benchmark asks for 32-00:00:00"
    run -1 submit "$USER_A" --comment=purpose=benchmark --gpus=1 --time=2:00:00
    assert_contains "$output" "would hold a GPU node for 02:00:00. The most is 01:00:00."
    run -1 submit "$USER_A" --comment=purpose=benchmark --gpus=4
    assert_contains "$output" "[gpu-limit] This job asks for 4 GPUs"
}

@test "an ordinary job in a benchmark's partition shares its node and hears nothing" {
    run -0 --separate-stderr submit "$USER_B" --partition=sequana_cpu_dev --time=10 --mem=1G
    assert_equal "$stderr" ""
    wait_running "$output"
    assert_field "$output" NumCPUs 2
}

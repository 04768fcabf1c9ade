#!/usr/bin/env bats
# Random work by three people, against a model of the queue. SEED=7 STEPS=200 tries others.

load helpers

setup_file() {
    # The third person has no seat. There are GPUs for everyone, and none on the drained node.
    start_cluster --conduct-conf 'seats = 2' --nodes '
NodeName=small1   Gres=gpu:2080ti:4
NodeName=big[1-2] Gres=gpu:a100_80gb:8
NodeName=drained  Gres=gpu:a100_80gb:4' --partitions 'PartitionName=lab Nodes=ALL Default=YES'
}

model() {
    "$ROOT/tests/cluster/queue_model.py" "$1" "${SEED:-1}" "${STEPS:-$2}" "$USER_A" "$USER_B" "$USER_C"
}

@test "after each step, exactly the jobs run that the limit and the order allow" {
    model steps 30
}

@test "with no pause between steps, the limit holds and every job ends" {
    model rush 25
}

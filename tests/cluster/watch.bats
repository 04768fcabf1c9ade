#!/usr/bin/env bats
# Which running jobs idle-gpu speaks to, from samples that are written by hand.

load helpers
load queue

setup_file() {
    start_cluster --nodes 'NodeName=a Gres=gpu:t4:4' --nodes 'NodeName=b Gres=gpu:t4:4' \
        --partitions 'PartitionName=lab Nodes=ALL Default=YES' --partitions 'PartitionName=private Nodes=ALL' \
        --nodes 'NodeName=last Gres=gpu:t4:1' --conduct-conf '
[gpu-limit]
max = 16
[idle-gpu]
warn_after = 1m
except_partitions = private'
}

BUSY='{"use":90,"memory":500}'
IDLE='{"use":0,"memory":500,"idle":1}'

# Usage: sample NODES CARD...
# The node's clock is a minute ahead, so a job that has just started has been idle for that long.
sample() {
    local time=$((EPOCHSECONDS + 60)) IFS=,
    scontrol update "NodeName=$1" \
        "Extra={\"conduct_gpu_use\":{\"version\":1,\"time\":$time,\"until\":$((time + 600)),\"cards\":[${*:2}]}}"
}

is_warned() {
    scontrol show job "$1" | grep -q 'warned.idle-gpu'
}

# Usage: watch_all ID CARD...
# Gives nodes a and b those cards, and waits until a younger job has been warned of its own.
watch_all() {
    local last
    wait_running "$1"
    last=$(job "$USER_C" --nodelist=last --gpus=1)
    wait_running "$last"
    sample a,b "${@:2}"
    eventually sample_last_until_warned "$last"
}

sample_last_until_warned() {
    sample last "$IDLE"
    is_warned "$1"
}

# A sample is new only in a new second.
sample_until_warned() {
    sample a,b "$IDLE" "$IDLE" "$IDLE" "$IDLE"
    is_warned "$1"
}

teardown() {
    scontrol update NodeName=a,b,last Extra=none
    cluster_teardown
}

@test "cards that came unasked with whole nodes do not count" {
    none=$(job "$USER_A" --exclusive --nodelist=a)
    one=$(job "$USER_B" --exclusive --exclude=a,last --gres=gpu:1 --ntasks=2)
    wait_running "$none"
    watch_all "$one" "$IDLE" "$IDLE" "$IDLE" "$BUSY"
    run ! is_warned "$none"
    run ! is_warned "$one"
    eventually sample_until_warned "$one"
    run ! is_warned "$none"
}

@test "nor do they in a heterogeneous job, which answers for those that its components asked for" {
    id=$(job "$USER_A" --exclusive --nodelist=a : "${LIMITS[@]}" --exclusive --nodelist=b --gpus=2)
    watch_all "$id" "$IDLE" "$IDLE" "$IDLE" "$BUSY"
    run ! is_warned "$id"
    eventually sample_until_warned "$id"
}

@test "a heterogeneous job is in scope by the components that hold its cards" {
    inside=$(job "$USER_A" --partition=private --nodelist=a : "${LIMITS[@]}" --nodelist=b --gpus=1)
    outside=$(job "$USER_B" --nodelist=a : "${LIMITS[@]}" --partition=private --nodelist=b --gpus=1)
    wait_running "$inside"
    watch_all "$outside" "$IDLE" "$IDLE" "$IDLE" "$IDLE"
    is_warned "$inside"
    run ! is_warned "$outside"
}

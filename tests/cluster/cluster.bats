#!/usr/bin/env bats
# The private cluster's own promises. Each test starts the clusters that it needs.

load helpers

ONE_NODE=(--no-plugin --nodes 'NodeName=solo')

setup() {
    SCRATCH=$(mktemp -d /tmp/conduct-test.XXXXXX)
    chmod 1777 "$SCRATCH"
    cd "$SCRATCH" || return
}

teardown() {
    stop_cluster
    rm -rf "$SCRATCH"
}

# Prints the addresses on which the given processes listen.
addresses_of() {
    ss -Htulnp | grep -E "pid=($(xargs <<<"$*" | tr ' ' '|'))," | awk '{ print $5 }'
}

assert_gone() {
    local alive
    alive=$(ps -o pid=,stat=,args= -p "$(xargs <<<"$*")" | awk '$2 !~ /^Z/')
    assert_equal "$alive" ""
}

# Starts a job with a step and a detached process, and waits until both are there.
start_stubborn_job() {
    submit "$1" --wrap='(setsid sleep 3600 & echo $! >detached); srun sh -c "echo \$\$ >task; exec sleep 3600"'
    eventually test -s task
}

@test "the daemons and srun listen on loopback only" {
    start_cluster --no-plugin
    start_stubborn_job "$USER_A"

    run addresses_of "$(cluster processes)"
    ((${#lines[@]} > 7)) || fail "Expected the controller, six nodes and srun:" "$output"
    assert_equal "$(cut -d: -f1 <<<"$output" | sort -u)" 127.0.0.1
}

@test "it stays on 127.0.0.1 when the host's name means another address" {
    # shellcheck disable=SC2016 # The inner shell expands them.
    run -0 unshare --uts bash -ec '
        hostname 127.0.1.1
        env -u HOSTNAME "$1/scripts/cluster" start "$2" --owner $$ "${@:3}"
        source "$2/env"
        srun "$1/scripts/cluster" processes "$2" >pids
        ss -Htlnp | grep -E "pid=($(paste -sd"|" pids))," | awk "{ print \$4 }" >addresses
        "$1/scripts/cluster" destroy "$2"' - "$ROOT" "$SCRATCH/cluster" "${ONE_NODE[@]}"
    assert_equal "$(cut -d: -f1 addresses | xargs)" "127.0.0.1 127.0.0.1"
}

@test "jobs get the GPUs of the default nodes, in the order written" {
    start_cluster --no-plugin
    run -0 as "$USER_A" srun --nodelist=mixed1 --gpus=2080ti:2 printenv CUDA_VISIBLE_DEVICES
    assert_contains "$output" 2,3

    first=$(submit "$USER_A" --nodelist=mixed1 --gpus=1)
    wide=$(submit "$USER_B" --nodelist='big[1-2],small1' --nodes=3 --gres=gpu:2)
    none=$(submit "$USER_C")
    wait_running "$first" "$wide" "$none"
    assert_equal "$(gpus_of "$first") $(gpu_types_of "$first")" "1 titanrtx"
    assert_equal "$(gpus_of "$wide") $(gpu_types_of "$wide")" "6 2080ti,a100_80gb"
    assert_equal "$(gpus_of "$none") $(job_field "$none" NodeList)" "0 cpu1"

    cancel_all
    assert_equal "$(sinfo --noheader --format=%T)" idle
}

@test "a caller brings its own nodes, partitions and settings" {
    start_cluster --no-plugin --slurm-conf MaxArraySize=7 --conduct-conf 'language = en' \
        --nodes 'NodeName=sharded CPUs=4 RealMemory=900 Gres=gpu:1g.10gb:2,shard:8' \
        --nodes 'NodeName=shared Gres=gpu:1,mps:100,nic:2' \
        --absent-nodes 'NodeName=paper[1-500] State=DOWN' \
        --partitions 'PartitionName=only Nodes=ALL Default=YES'

    assert_equal "$(sinfo --noheader --format='%R %D')" "only 502"
    assert_equal "$(sinfo --noheader --nodes=sharded --format='%c %m')" "4 900"
    assert_contains "$(scontrol show config)" "MaxArraySize = 7"
    assert_contains "$(<"$CLUSTER/conduct.conf")" "language = en"
    shard=$(submit "$USER_A" --gres=shard:3)
    mps=$(submit "$USER_A" --gres=mps:50,nic:1)
    wait_running "$shard" "$mps"
    assert_equal "$(job_field "$shard" NodeList) $(job_field "$mps" NodeList)" "sharded shared"
}

@test "a restarted controller keeps its jobs and its wrapper" {
    start_cluster "${ONE_NODE[@]}" --wrapper 'env WRAPPED=yes'
    job=$(submit "$USER_A" --job-name='two words' --comment='x JobState=FAILED')
    wait_running "$job"
    before=$(controller_pid)

    cluster restart-controller
    assert_gone "$before"
    grep -qzx WRAPPED=yes "/proc/$(controller_pid)/environ"
    assert_field "$job" JobState RUNNING
    assert_field "$job" JobName 'two words'
    assert_field "$job" Comment 'x JobState=FAILED'
}

@test "it runs jobs without root" {
    cp -R "$ROOT/scripts" .
    chmod -R a+rX scripts
    CLUSTER=$SCRATCH/cluster
    as "$USER_A" scripts/cluster start "$CLUSTER" --owner $$ "${ONE_NODE[@]}"
    # shellcheck source=/dev/null
    source "$CLUSTER/env"
    start_stubborn_job "$USER_A"
    processes=$(cluster processes)
    assert_equal "$(ps -o user= -p "$(xargs <<<"$processes")" | sort -u)" "$USER_A"

    as "$USER_A" scripts/cluster stop "$CLUSTER"
    assert_gone "$processes" "$(cat task detached)"
}

@test "stop ends every daemon, step and detached task, and no other cluster's" {
    start_cluster "${ONE_NODE[@]}"
    other=$CLUSTER
    other_job=$(submit "$USER_B" --output=/dev/null)
    wait_running "$other_job"
    start_cluster "${ONE_NODE[@]}"
    start_stubborn_job "$USER_A"
    processes="$(cluster processes) $(ps -o ppid= -p "$(<task)") $(cat task detached)"

    stop_cluster
    CLUSTER=$other
    assert_gone "$processes"
    SLURM_CONF=$other/slurm.conf assert_field "$other_job" JobState RUNNING
    assert_contains "$(ps -o args= -p "$(cluster processes | xargs)")" "sleep 3600"
}

@test "Ctrl-C during the start leaves nothing running" {
    # This controller never answers, so the start is certain to be under way.
    printf '#!/bin/sh\nexec sleep 3600\n' >silent
    chmod +x silent
    CLUSTER=$SCRATCH/cluster
    setsid env --default-signal "$ROOT/scripts/cluster" start "$CLUSTER" "${ONE_NODE[@]}" \
        --wrapper "$SCRATCH/silent" 3>&- &
    starter=$!
    eventually test -s "$CLUSTER/run/slurmctld.born"
    processes=$(cluster processes)

    kill -INT -- "-$starter"
    status=0
    wait "$starter" || status=$?
    assert_equal "$status" 130
    assert_gone "$processes"
}

@test "the cluster and its folder go when their owner is killed" {
    sleep 3600 3>&- &
    owner=$!
    start_cluster "${ONE_NODE[@]}" --owner "$owner"
    start_stubborn_job "$USER_A"
    processes=$(cluster processes)

    kill -KILL "$owner"
    eventually test ! -e "$CLUSTER"
    eventually assert_gone "$processes"
}

@test "a controller that cannot start is reported with its log, and nothing is left running" {
    CLUSTER=$SCRATCH/cluster
    run -1 "$ROOT/scripts/cluster" start "$CLUSTER" "${ONE_NODE[@]}" --slurm-conf NoSuchKey=1
    assert_contains "$output" NoSuchKey
    assert_contains "$output" "died: slurmctld"
    refute_contains "$(ps -e -o args=)" "$CLUSTER/"
}

@test "a folder that holds something else is neither used nor removed" {
    touch precious
    run -1 "$ROOT/scripts/cluster" start "$SCRATCH" "${ONE_NODE[@]}"
    assert_contains "$output" "is in use"
    run -1 "$ROOT/scripts/cluster" destroy "$SCRATCH"
    assert_contains "$output" "is not a cluster's folder"
    assert_equal "$(ls)" precious
}

@test "assert_contains reads through sbatch's wrapped lines" {
    text=$'sbatch: error: [rule] The limit is 2\nsbatch: error:   per person.'
    assert_contains "$text" "is 2 per person."
    run -1 refute_contains "$text" "is 2 per person."
    run -1 assert_contains "$text" "is 3"
    assert_contains "$output" "The limit is 2"
}

#!/usr/bin/env bats
# job.gpus against what the real scheduler allocates. USER_B is exempt from the rules that rewrite,
# and so shows what Slurm does with a request by itself.

load helpers

setup_file() {
    local policies=$BATS_FILE_TMPDIR/policies
    cp -R "$ROOT/policies" "$policies"
    cat >"$policies/probe.lua" <<'LUA'
return { check = function(job, ctx) ctx.warn("bound={gpus}.", nil, { gpus = job.gpus }) end }
LUA
    start_cluster --policies "$policies" --slurm-conf 'AllowSpecResourcesUsage=yes' \
        --nodes 'NodeName=cpu1 Weight=10 Features=intel
NodeName=small1 Weight=20 Features=amd Gres=gpu:2080ti:2,shard:8
NodeName=mixed1 Weight=30 Features=intel Gres=gpu:titanrtx:2,gpu:2080ti:2
NodeName=big1 Weight=40 Features=amd,nvlink Gres=gpu:a100_80gb:4
NodeName=mig1 Weight=50 Features=mig Gres=gpu:1g.10gb:3' \
        --conduct-conf "[grant unruled]
user = $USER_B
until = 2999-01-01
exempt = gpu-limit, small-gpu-first"
}

# Usage: allocate USER SALLOC_OPTION...
# Sets SAID, BOUND, and GOT unless the job was refused or cannot start. Frees the nodes again.
allocate() {
    local user=$1 id
    shift
    GOT=
    SAID=$(as "$user" salloc --no-shell --immediate -t 5 --mem=1G "$@" 2>&1) || true
    BOUND=$(sed -En 's/.*bound=([0-9]+).*/\1/p' <<<"$SAID")
    id=$(sed -En 's/.*Granted job allocation ([0-9]+).*/\1/p' <<<"$SAID")
    [[ -n $id ]] || return 0
    GOT=$(gpus_of "$id")
    scancel "$id"
    while [[ -n $(squeue --noheader --jobs="$id" --states=RUNNING,COMPLETING) ]]; do sleep 0.02; done
}

# Usage: assert_count BOUND ALLOCATED SALLOC_OPTION...
assert_count() {
    allocate "$USER_B" "${@:3}"
    assert_equal "${*:3}: bound $BOUND, got $GOT" "${*:3}: bound $1, got $2" || fail "$SAID"
}

@test "a count, a type or a list of both is read as Slurm reads it" {
    assert_count 1 1 --gres=gpu
    assert_count 1 1 --gres=gpu:a100_80gb
    assert_count 3 3 --gres=gpu:titanrtx:2,gpu:2080ti:1
    assert_count 1 1 --gres=gpu:3,gpu:1
    assert_count 0 0 --gres=gpu:0
    assert_count 0 0 --gres=none
    assert_count 3 3 --gres=gpu:1g.10gb:3
    assert_count 1024 '' --gres=gpu:1k
}

@test "GPUs per job, task, socket and GPU are counted" {
    assert_count 3 3 --gpus=3
    assert_count 3 3 -n3 --gpus-per-task=1
    assert_count 3 3 -n6 --ntasks-per-gpu=2 -N1-3
    assert_count 2 2 --sockets-per-node=1 --gpus-per-socket=1 -c20 # it is only the fewest sockets
}

@test "GPUs per node are counted over every node that the job may spread to" {
    assert_count 3 3 -n3 -c20 --gres=gpu:1
    assert_count 3 3 -N1-3 --gres=gpu:1
    assert_count 2 2 -w small1,big1 --gres=gpu:1
}

@test "feature counts add nodes, and spare CPUs add GPUs per task" {
    assert_count 4 4 --gres=gpu:2 -C 'amd*2'
    for spare in '--gpus-per-task=1 -n2 -N2 --ntasks-per-node=2' '--gpus-per-task=2 -n1 --mincpus=2'; do
        # shellcheck disable=SC2086 # Several options.
        allocate "$USER_B" $spare -C nvlink
        assert_equal "$BOUND" 4
        [[ ${GOT:-0} -le 4 ]] # 22.05 gives all four; later versions fewer, or refuse
    done
    wanted=${GOT:+2} # unless Slurm itself refuses it, as 26.05 does
    allocate "$USER_A" --gpus-per-task=2 -n1 --mincpus=2 -C nvlink
    assert_equal "$GOT" "$wanted"
}

@test "memory above MaxMemPerCPU adds no GPUs per task under the rules" {
    scontrol create PartitionName=capped Nodes=big1 MaxMemPerCPU=4000
    allocate "$USER_A" -p capped --gpus-per-task=2 -n1 --mem=32G
    assert_equal "$GOT" 2
}

@test "neither narrowing nor steering stops a job that Slurm would start" {
    allocate "$USER_A" --gres=gpu:1 -n2 --hint=nomultithread --cpus-per-gpu=4
    assert_equal "$GOT" 1
    allocate "$USER_A" --gres=gpu:1 -N2 -C '[amd|intel]'
    assert_equal "$GOT" 2
    allocate "$USER_A" --gpus=2 --ntasks-per-gpu=2 -n6
    assert_equal "$GOT" 2
}

@test "a whole node counts with all its GPUs" {
    assert_count 4 4 --exclusive -w big1
    assert_count 4 4 --exclusive --gres=gpu:a100_80gb:1
    assert_count 4 4 -p whole -C nvlink
    assert_count 4 4 --core-spec=1 -w big1
    assert_count 1 1 --exclusive=user --gpus=1
    assert_count 0 0 --exclusive -w cpu1
}

@test "what Slurm reads into a request is counted too" {
    local request words
    for request in '--exclusive --contiguous -w cpu1,mixed1' '--exclusive -C (nvlink)intel' \
        '--exclusive --gres=gpu:_100a80gb:1' '--gres=gpu:2 -w small1 -C nvlink*1' \
        '--gpus-per-task=a100_80gb:1 -n1 --cpus-per-gpu=4'; do
        read -ra words <<<"$request"
        allocate "$USER_B" "${words[@]}"
        [[ $BOUND -ge 4 && ${GOT:-0} -le $BOUND ]] || fail "$request: bound $BOUND, got $GOT"
    done
}

@test "a shard counts as a GPU, unless count_shared_gpus is off" {
    assert_count 1 0 --gres=shard:2
    cp "$CLUSTER/conduct.conf" "$BATS_TEST_TMPDIR/kept"
    sed -i '/^state_dir/a count_shared_gpus = no' "$CLUSTER/conduct.conf"
    eventually assert_count 0 0 --gres=shard:2
    cp "$BATS_TEST_TMPDIR/kept" "$CLUSTER/conduct.conf"
    eventually assert_count 1 0 --gres=shard:2
}

# Sets PICK to one of its arguments. The generator is our own, so that a seed means the same anywhere.
pick() {
    SEED=$(((SEED * 1103515245 + 12345) % 2147483648))
    local choices=("$@")
    PICK=${choices[(SEED >> 8) % $#]}
}

generate() {
    local words=()
    pick '' '' '' 2080ti: titanrtx: a100_80gb:
    local type=$PICK
    pick 1 1 1 2 2 3
    pick '' "--gres=gpu:$type$PICK" "--gres=gpu:$type$PICK" "--gpus=$type$PICK" \
        "--gpus-per-node=$type$PICK" "--gpus-per-task=$type$PICK" "--ntasks-per-gpu=$PICK" \
        "--gpus-per-socket=${type}1 --sockets-per-node=$(((PICK + 1) / 2))" \
        "--gres=gpu:titanrtx:1,gpu:2080ti:$PICK" "--gpus=2 --gpus-per-node=$PICK" \
        "--gpus=$PICK --ntasks-per-gpu=2"
    words+=("$PICK")
    pick '' '' '' -N1 -N2 -N1-2 -N1-3 -N2-4 && words+=("$PICK")
    pick '' '' -n1 -n2 -n3 -n6 -n40 --ntasks-per-node=2 '-n4 --ntasks-per-node=2' && words+=("$PICK")
    pick '' '' '' '' -c4 -c20 --overcommit --spread-job --threads-per-core=1 --mincpus=4 && words+=("$PICK")
    pick '' '' '' '' '' '' '' '' '' '' '' --cpus-per-gpu=4 --cpus-per-gpu=20 --ntasks-per-core=1 \
        --ntasks-per-socket=1 --contiguous --use-min-nodes --distribution=cyclic \
        --gres-flags=enforce-binding && words+=("$PICK")
    pick '' '' '' '' --exclusive --exclusive=user -pwhole -pwhole,lab && words+=("$PICK")
    pick '' '' '' '' '' '' '' -wmixed1 -wsmall1,big1 -wcpu1,mixed1 -xsmall1 && words+=("$PICK")
    pick '' '' '' '' '' '' '' '' '' -Camd '-Cintel|mig' '-C[amd|intel]' --prefer=nvlink '-Camd*2' \
        '-Cnvlink*1' '-C[amd*1&intel*1]'
    read -ra REQUEST <<<"${words[*]} $PICK"
}

# Whether the request says how many GPUs it gets. These leave that to luck, or contradict themselves.
is_plain() {
    case " ${REQUEST[*]} " in
    *'*'* | *--sockets-per-node=2* | *--ntasks-per-socket*) return 1 ;; # Slurm may take fewer
    *' -N1 -n4 --ntasks-per-node=2 '* | *' --gpus='*1' '*' --ntasks-per-node=2 '*) return 1 ;;
    *-pwhole,lab* | *-n[46]*--cpus-per-gpu=4* | *--gpus=1*-n40*) return 1 ;;
    *gpu*-wcpu1,* | *gpu*:*-wsmall1,big1* | *--contiguous*-w*,*) return 1 ;;
    esac
}

# A plain request that Slurm by itself gives at most two GPUs keeps the rules.
check_request() {
    allocate "$USER_B" "${REQUEST[@]}"
    local unruled=$GOT
    [[ -n $GOT ]] || return 0
    PLACED=$((PLACED + 1))
    [[ $GOT -le $BOUND ]] || fail "${REQUEST[*]}: got $GOT, past its bound of $BOUND" || return

    allocate "$USER_A" "${REQUEST[@]}"
    if [[ -n $GOT ]]; then
        [[ $GOT -le 2 && $GOT -le $BOUND ]] || fail "${REQUEST[*]}: got $GOT under the rules"
    elif is_plain; then
        [[ $unruled -gt 2 ]] || fail "${REQUEST[*]}: takes $unruled GPUs, yet did not start:" "$SAID"
    fi
}

@test "random requests never get more than their bound, and none that keeps the limit is refused" {
    local round failures=0 rounds=${ROUNDS:-120}
    SEED=${SEED:-20} PLACED=0
    for ((round = 0; round < rounds; round++)); do
        generate
        check_request || failures=$((failures + 1))
    done
    assert_equal "$failures" 0
    [[ $PLACED -ge $((rounds / 4)) ]]
}

#!/usr/bin/env bats
# conduct check, held against the controller that it speaks for.

load helpers

LIMITS=(--time=10 --mem=1G)

setup_file() {
    start_cluster --slurm-conf 'AllowSpecResourcesUsage=YES' \
        --slurm-conf 'PartitionName=closed Nodes=ALL PriorityTier=10 State=INACTIVE Alternate=whole' \
        --slurm-conf 'PartitionName=short Nodes=cpu[1-2],small1 PriorityTier=10 MaxTime=60' \
        --slurm-conf 'PartitionName=drained Nodes=ALL PriorityTier=10 State=DRAIN'
}

# Usage: maybe PERCENT CHOICE...
# Adds the words of one choice to `options`, that often.
maybe() {
    local words
    ((RANDOM % 100 < $1)) || return 0
    shift $((1 + RANDOM % ($# - 1)))
    read -ra words <<<"$1"
    options+=("${words[@]}")
}

draw_resources() {
    maybe 60 --gpus={1,1,2,2,3} '-G 4' --gres=gpu:{1,2,4} --gres=gpu:a100_80gb:1 --gpus-per-node=2080ti:2 \
        '--gpus-per-task=1 --ntasks=3' '--gpus-per-t 1 -n2'
    maybe 25 -N2 --nodes=1-3 '-w big1' '-c 4' '--core-spec=1'
    maybe 12 --exclusive --exclusive=user
    maybe 94 '-t 10' --time={0,5,20,9:00:00,1-0}
    maybe 94 --mem={1G,1G,2G,4G,0,100G} --mem-per-cpu=100M
}

draw_options() {
    options=()
    draw_resources
    maybe 30 -p{debug,whole,closed,idle} --part=idle,lab
    maybe 45 --comment={debug,purpose=benchmark,gpumem=5G,gpumem=20G,gpumem=99G,exception=,exception=deadline}
    maybe 15 -J{Debug_2,debugger} --array=0-7
}

# Sets `variables` and `options` and writes job.sh, with requests in all three.
draw_job() {
    local i
    options=()
    maybe 25 SBATCH_{GPUS=3,GRES=gpu:1,PARTITION=debug,TIMELIMIT=5,JOB_NAME=debug} OMP_PLACES=sockets
    variables=("${options[@]}")

    echo '#!/bin/sh' >job.sh
    options=()
    ((RANDOM % 2)) || draw_options
    ((${#options[@]} == 0)) || echo "#SBATCH ${options[*]} # a remark" >>job.sh
    i=${#options[@]}
    options=()
    maybe 40 'jupyter lab' 'export CUDA_VISIBLE_DEVICES=0'
    printf '%s\n' "${options[*]}" true '#SBATCH --gpus=64' >>job.sh

    options=()
    ((i > 0 && RANDOM % 2)) || draw_options
    ((RANDOM % 6)) || { options+=(:) && draw_resources; }
}

# Usage: assert_agreement USER SBATCH_ARGUMENT...
# Sets `verdict`. Jobs are held, so that they leave the cluster as it was.
assert_agreement() {
    local user=$1 report status=0 real real_status=0 ours
    shift
    report=$(as "$user" env "${variables[@]}" conduct check --hold "$@" 2>check.log) || status=$?
    real=$(as "$user" env "${variables[@]}" sbatch --hold "$@" 2>&1 >/dev/null) || real_status=$?
    echo "${variables[*]} sbatch $*"
    if [[ $status -eq 2 ]]; then
        verdict=invalid
        [[ $real_status -ne 0 && $real == "$(grep -v '^conduct: ' check.log)" ]] || fail "sbatch said: $real"
        return
    fi
    verdict=$([[ $status -eq 0 ]] && echo accepted || echo refused)
    ours=$(sed -n '/^Its owner reads:/,$s/^  //p' <<<"$report")
    real=$(sed -E 's/^sbatch: (error: )?//' <<<"$real" | grep -E '^([0-9]+: )?(\[|  )') || true
    assert_equal "$ours" "$real" || return
    [[ $status -eq 0 || $real_status -ne 0 ]] || fail "The controller accepted it." || return
    # Slurm may still refuse it, for a reason that check does not know.
    [[ $status -ne 0 || $real_status -eq 0 ]] || verdict=unrunnable
}

@test "check and the controller agree on generated jobs, to the letter" {
    local -A seen=()
    local round
    RANDOM=${SEED:-2024}
    for ((round = 0; round < ${ROUNDS:-80}; round++)); do
        draw_job
        assert_agreement "$USER_A" "${options[@]}" job.sh >round.log || fail "$(cat round.log job.sh check.log)"
        seen[$verdict]=$((${seen[$verdict]:-0} + 1))
    done
    declare -p seen
    [[ ${seen[accepted]} -ge 8 && ${seen[refused]} -ge 8 ]]

    # Replay is the third judge of the same jobs.
    run -0 conduct replay
}

# Usage: assert_slurm_refuses SENTENCE FIX SBATCH_OPTION...
assert_slurm_refuses() {
    local job=("${LIMITS[@]}" "${@:3}" --wrap=true)
    run -1 as "$USER_A" conduct check "${job[@]}"
    assert_contains "$output" "Slurm would refuse this job, though it keeps the rules. $1 Fix: $2" || return
    run -1 as "$USER_A" sbatch "${job[@]}"
}

@test "check says when Slurm itself would refuse, and names what exists" {
    assert_slurm_refuses 'No node in lab has a GPU of the type h100.' 'choose among 2080ti, titanrtx, a100_80gb' --gres=gpu:h100:1
    assert_slurm_refuses 'No node in short has a GPU of the type titanrtx.' 'choose among 2080ti' -pshort --gpus=titanrtx:1
    assert_slurm_refuses 'There is no partition gpu.' 'choose among lab, debug, whole, idle, short' -pgpu
    assert_slurm_refuses 'The partition drained takes no jobs now.' 'choose among lab' -pdrained
    assert_slurm_refuses 'There is no feature ib.' 'choose among intel, amd, nvlink' '-Camd&ib'
    assert_slurm_refuses 'There is no node big3.' 'choose among big[1-2]' '-wbig[2-3]'
    assert_slurm_refuses 'There is no reservation course.' 'leave it out' --reservation=course
    assert_slurm_refuses 'No node in lab has 200G of memory.' 'ask for at most 125G' --mem=200G
    assert_slurm_refuses 'No node in lab has 33 CPUs.' 'ask for at most 32 CPUs on each node' -c33

    run -1 conduct check --json "${LIMITS[@]}" --gres=gpu:h100:1 --wrap=true
    assert_equal "$(jq -c '[.accepted, (.components[0].findings[0] | .rule, .outcome)]' <<<"$output")" \
        '[false,"slurm","refused"]'
}

@test "it only warns of a job that Slurm would queue for ever, and from a snapshot" {
    local job
    for job in '-pshort --time=120' '--hold -N7' '--hold -c33'; do
        read -ra options <<<"$job"
        run -0 as "$USER_A" conduct check "${LIMITS[@]}" "${options[@]}" --wrap=true
        assert_contains "$output" 'Slurm may refuse it or never start it.'
        submit "$USER_A" "${LIMITS[@]}" "${options[@]}"
    done
    conduct snapshot >cluster.json
    run -0 conduct check --snapshot cluster.json "${LIMITS[@]}" --gres=gpu:h100:1 --wrap=true
    assert_contains "$output" 'never start it. No node in lab has a GPU of the type h100.'
}

@test "check never says that Slurm would refuse a generated job that Slurm takes" {
    local round refused=0
    RANDOM=${SEED:-2024}
    for ((round = 0; round < ${ROUNDS:-40}; round++)); do
        options=("${LIMITS[@]}" --comment=exception=test --begin=now+1day)
        maybe 50 --gres=gpu:{1,4,h100:1,h100:0,2080ti:2,titanrtx:3} --gpus={3,a100_80gb:4,2080ti:1\,titanrtx:1}
        maybe 30 -N{2,3,1-9,7} -c{32,33} -n{33,400} '-n400 -O'
        maybe 25 --mem={64000,100G,200G} --time=120
        maybe 35 -p{short,short\,lab,closed,drained,LAB}
        maybe 25 -C{intel,nvlink,'intel&amd','intel|ib','nvlink*2'} --prefer=nvlink -w{big1,cpu1} '-xbig[1-2]'
        run as "$USER_A" conduct check "${options[@]}" --wrap=true
        [[ $output == 'Slurm would refuse'* ]] || continue
        refused=$((refused + 1))
        echo "${options[*]}"
        run -1 as "$USER_A" sbatch --test-only "${options[@]}" --wrap=true
        run -1 as "$USER_A" sbatch "${options[@]}" --wrap=true
    done
    [[ $refused -ge 5 ]]
}

@test "they agree on a heterogeneous job that its script describes" {
    printf '%s\n' '#!/bin/sh' '#SBATCH -t5 --mem=1G -G1 --comment=debug,exception=kernel' \
        '#SBATCH hetjob' '#SBATCH -t5 --mem=1G -G4' true >job.sh
    assert_agreement "$USER_A" job.sh
    assert_equal "$verdict" refused
}

@test "they agree on a reservation's partition and nodes" {
    scontrol create reservationname=course users="$USER_A" nodes=big1 partition=whole starttime=now duration=5
    assert_agreement "$USER_A" --reservation=course "${LIMITS[@]}" --wrap=true
    scontrol delete reservationname=course
    assert_equal "$verdict" refused
}

@test "check shows the verdict and the rewrites rule by rule, and what the owner would read" {
    run -0 as "$USER_A" conduct check --gres=gpu:2 -n8 "${LIMITS[@]}" --wrap='CUDA_VISIBLE_DEVICES=0 ./run'
    assert_contains "$output" 'The rules accept this job. It could get 2 GPUs.'
    assert_contains "$output" 'gpu-limit sets max_nodes = 1'
    assert_contains "$output" 'require-limits ok'
    assert_contains "$output" 'Its owner reads: [gpu-index] Warning: Line'

    run -1 as "$USER_A" conduct check --gpus=3 "${LIMITS[@]}" <<<'#!/bin/sh'
    assert_contains "$output" 'gpu-limit refuses it'
}

@test "check sees which cards are busy" {
    local small mixed
    small=$(submit "$USER_B" "${LIMITS[@]}" --gres=gpu:2080ti:2 -w small1)
    mixed=$(submit "$USER_C" "${LIMITS[@]}" --gres=gpu:2080ti:2 -w mixed1)
    wait_running "$small" "$mixed"
    run -0 as "$USER_A" conduct check --gpus=1 "${LIMITS[@]}" --wrap=true
    assert_contains "$output" 'sets card = titanrtx'
}

@test "a policy sees the owner, the environment and the other jobs, and nothing of check's own" {
    mkdir -p spy
    cat >spy/spy.lua <<'END'
return { summary = "Tells", check = function(job, ctx)
  ctx.warn("{user} {jobs} {preload} {conf} <{line}>", "", { user = job.user, jobs = #ctx.jobs(),
    preload = job.env.LD_PRELOAD or "-", conf = job.env.SLURM_CONF, line = job.command_line })
end }
END
    submit "$USER_A" "${LIMITS[@]}" --hold
    run -0 as "$USER_A" conduct check --policies spy -n2 --wrap=true
    assert_contains "$output" "$USER_A 1 ${LD_PRELOAD:--} $SLURM_CONF <sbatch -n2 --wrap=true>"
}

@test "candidate settings change the verdict, and broken ones leave it in doubt" {
    printf '[conduct]\npolicy_dir = ../conduct.d\n[gpu-limit]\nmax = 4\n' >candidate.conf
    run -0 conduct check --config candidate.conf --gpus=4 "${LIMITS[@]}" --wrap=true
    echo 'mxa = 3' >>candidate.conf
    run -2 conduct check --config candidate.conf --gpus=4 "${LIMITS[@]}" --wrap=true
    assert_contains "$output" 'candidate.conf:5:'
}

@test "words after the script are the script's, and sbatch's mistakes are in sbatch's words" {
    printf '#!/bin/sh\n#SBATCH -t5 --mem=1G\n' >job.sh
    run -0 conduct check job.sh --config missing.yaml --help
    run -2 conduct check --time=soon job.sh
    assert_contains "$output" 'Invalid --time specification'
    run -2 conduct check -n 2 --json job.sh
    assert_contains "$output" 'if --json is meant for conduct, put it first'
    run -2 conduct check --cluster other job.sh
    assert_contains "$output" 'give --snapshot FILE'
}

@test "no request reaches the controller, even from an sbatch that drops the shim and --test-only" {
    local before after
    mkdir -p careless
    # shellcheck disable=SC2016 # The wrapper expands it.
    printf '#!/bin/sh\nshift\nLD_PRELOAD=${LD_PRELOAD#*:} exec %s "$@"\n' "$(command -v sbatch)" >careless/sbatch
    chmod +x careless/sbatch
    sed 's/^MessageTimeout=.*/MessageTimeout=1/' "$SLURM_CONF" >"$CLUSTER/hasty.conf"

    before=$(submit "$USER_A" "${LIMITS[@]}" --hold)
    run -0 conduct check "${LIMITS[@]}" --wait --wrap=true
    SLURM_CONF=$CLUSTER/hasty.conf PATH=$PWD/careless:$PATH run -2 conduct check "${LIMITS[@]}" --wrap=true
    assert_contains "$output" 'sbatch made no job of this'
    after=$(submit "$USER_A" "${LIMITS[@]}" --hold)
    assert_equal "$after" $((before + 1))
}

@test "a snapshot gives the same verdict with no controller and no slurm.conf" {
    local job=(--json --exclusive --gpus=1 --comment=gpumem=20G "${LIMITS[@]}" --wrap=true) live
    as "$USER_A" conduct snapshot >cluster.json
    run conduct check "${job[@]}"
    live=$output
    python3 -c '
import json, sys
verdict = json.load(sys.stdin)
assert not verdict["accepted"] and verdict["message"].startswith("[gpu-limit]")
assert verdict["components"][0]["findings"][0]["outcome"] == "refused"' <<<"$live"

    export SLURM_CONF=$CLUSTER/absent.conf
    run -1 as "$USER_A" conduct check --snapshot cluster.json "${job[@]}"
    assert_equal "$output" "$live"
    run -2 conduct check "${job[@]}"
    assert_contains "$output" 'With --snapshot FILE, no controller is needed.'
    echo 'Nonsense=1' >"$CLUSTER/broken.conf"
    SLURM_CONF=$CLUSTER/broken.conf run -2 conduct check "${job[@]}"
    export SLURM_CONF=$CLUSTER/slurm.conf
}

@test "every example holds on a snapshot of this cluster, as on the sample one" {
    conduct snapshot >cluster.json
    run -0 as "$USER_A" conduct test --snapshot cluster.json
    assert_contains "$output" ' passed, 0 failed'
}

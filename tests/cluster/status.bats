#!/usr/bin/env bats
# conduct status. The tests run in order: the last ones change the cluster.
# shellcheck disable=SC2154 # bats sets stderr.

load helpers
load queue

setup_file() {
    start_cluster --nodes '
        NodeName=mixed1   Weight=30 Gres=gpu:titanrtx:1,gpu:2080ti:2
        NodeName=big[1-2] Weight=40 Gres=gpu:a100_80gb:2,shard:8'
}

# Usage: shows USER FILTER EXPECTED [ARGUMENT...]
# What that user's `conduct status --json` gives for the jq filter.
shows() {
    local json
    json=$(as "$1" conduct status --json "${@:4}") || return
    assert_equal "$(jq -c "$2" <<<"$json")" "$3"
}

# Usage: job_shows ID FILTER EXPECTED
job_shows() {
    eventually shows "$USER_A" ".jobs[0] | $2" "$3" "$1"
}

# Usage: assert_says USER TEXT [ARGUMENT...]
assert_says() {
    assert_contains "$(as "$1" conduct status "${@:3}")" "$2"
}

end_of() {
    date +%s --date="$(job_field "$1" EndTime)"
}

has_planned_start() {
    local planned
    planned=$(date +%s --date="$(job_field "$1" StartTime)") && job_shows "$1" .starts_by "$planned"
}

# Usage: publish NODE SECONDS_OF_VALIDITY CARDS
publish() {
    local now=$((EPOCHSECONDS + 1))
    scontrol update NodeName="$1" \
        Extra="{\"conduct_gpu_use\":{\"version\":1,\"time\":$now,\"until\":$((now + $2)),\"cards\":[$3]}}"
}

@test "an idle lab has its cards free, and the caller's limit with any grant" {
    shows "$USER_A" '[.version, .jobs, [.cards[] | [.type, .memory, .total, .free, .down]]]' \
        '[1,[],[["2080ti",11264,2,2,0],["titanrtx",24576,1,1,0],["a100_80gb",81920,4,4,0]]]'
    assert_says "$USER_A" "$USER_A (you): 0 of 2 GPUs, no jobs"

    printf '%s\n' '[grant more]' "group = $USER_A" 'until = 2999-01-01' 'gpu-limit.max = 3' \
        '[conduct]' "policy_dir = $CLUSTER/conduct.d" >granted.conf
    shows "$USER_A" '.people[0].limit' 3 --config granted.conf
    shows "$USER_A" '.people | map([.user, .limit])' "[[\"$USER_B\",2]]" --config granted.conf --user "$USER_B"
}

@test "jobs wait for their owner's limit in order, until time limits make room" {
    short=$(job "$USER_A" --gpus=1 -t 30)
    long=$(job "$USER_A" --gpus=1 -t 600)
    wait_running "$short" "$long"
    next=$(job "$USER_A" --gpus=1 -t 20)
    last=$(job "$USER_A" --gpus=1)
    background=$(job "$USER_A" --gpus=1 --partition=idle)
    wait_running "$background"

    job_shows "$next" '[.state, .gpus, .waits_for, .behind, .starts_by]' \
        "[\"waiting\",1,\"own-limit\",[$short,$long],$(end_of "$short")]"
    job_shows "$last" '[.waits_for, .behind, .starts_by]' \
        "[\"own-limit\",[$short,$long,$next],$(($(end_of "$short") + 20 * 60))]"
    shows "$USER_A" '.people[0] | [.gpus, .counted, .limit, .waiting]' '[3,2,2,2]'
    shows "$USER_A" '[.cards[].yielding] | add' 1
    assert_says "$USER_A" "Waits for your limit of 2 GPUs, behind jobs $short and $long; should start by"
    assert_says "$USER_B" "Waits for $USER_A's limit of 2 GPUs"
    shows "$USER_B" '[.people[].user]' "[\"$USER_B\",\"$USER_A\"]"

    # With no time limit there is no time to give.
    scontrol update JobId="$short,$long" TimeLimit=UNLIMITED
    job_shows "$next" '[.waits_for, .starts_by]' '["own-limit",null]'

    # Without the settings, the limit is known only from jobs.
    chmod 600 "$CLUSTER/conduct.conf"
    run shows "$USER_B" '[.people[].limit]' '[null,2]'
    chmod 644 "$CLUSTER/conduct.conf"
    assert_equal "$status $output" '0 '
}

@test "a job waits for busy cards and the next for its turn, by Slurm's plan, with a free card named" {
    holder=$(job "$USER_B" --gres=gpu:2080ti:2 -t 60)
    wait_running "$holder"
    first=$(job "$USER_A" --gres=gpu:2080ti:1)
    eventually assert_field "$first" Reason Resources
    second=$(job "$USER_C" --gres=gpu:2080ti:2)

    job_shows "$first" '[.waits_for, .behind, .gpu_type]' "[\"hardware\",[$holder],\"2080ti\"]"
    job_shows "$second" '[.waits_for, .behind]' "[\"priority\",[$first]]"
    eventually has_planned_start "$first"
    assert_says "$USER_A" 'A titanrtx is free now' "$first"
    assert_says "$USER_C" '2 x a100_80gb are free now' "$second"

    # The advice works.
    wait_running "$(job games --gres=gpu:titanrtx:1)"
    assert_says "$USER_A" 'An a100_80gb is free now' "$first"

    # Slurm plans as if such a job ended in a year.
    scontrol update JobId="$holder" TimeLimit=UNLIMITED
    job_shows "$first" .starts_by null
}

@test "holds, dependencies, begin times and licences are told as such, with no time" {
    running=$(job "$USER_A" --licenses=matlab:2)
    wait_running "$running"
    held=$(job "$USER_A" --gpus=1 --hold)
    stopped=$(job "$USER_A" --gpus=1 --begin=tomorrow)
    scontrol hold "$stopped"
    after=$(job "$USER_A" --gpus=1 --dependency="afterok:$running:$held")
    later=$(job "$USER_A" --gpus=1 --begin=2099-03-01)
    licensed=$(job "$USER_A" --gpus=1 --licenses=matlab:1)

    local fields='[.waits_for, .behind, .starts_by, .why]'
    job_shows "$held" "$fields" '["held",[],null,"Held by you."]'
    job_shows "$stopped" "$fields" '["held",[],null,"Held by an administrator."]'
    job_shows "$after" "$fields" \
        "[\"dependency\",[$running,$held],null,\"Waits for jobs $running and $held, on which it depends.\"]"
    job_shows "$later" "$fields" '["other",[],null,"Waits for its begin time, 1 Mar 2099."]'
    job_shows "$licensed" "$fields" '["other",[],null,"Waits for licences that are in use: matlab:1."]'

    scancel "$held"
    eventually assert_says "$USER_A" 'Will never start' "$after"
}

@test "an array is folded, and a heterogeneous job waits as one" {
    array=$(job "$USER_A" --gpus=1 --array="1-20,$(seq -s, 101 3 170),199")
    plain=$(job "$USER_B" --array=1-9%3)
    wait_running "${array}_1" "${array}_2" "${plain}_3"
    scontrol update JobId="${array}_7" Comment=split
    het=$(job "$USER_A" --gpus=1 --nice=1000 --wrap=true : "${LIMITS[@]}" --gpus=1)

    eventually shows "$USER_A" '[.jobs[] | [.state, .tasks, .waits_for]]' \
        '[["running",1,null],["running",1,null],["waiting",43,"own-limit"]]' "$array"
    shows "$USER_B" '[.jobs[] | [.label, .tasks]]' \
        "[[\"${plain}_[1-3]\",3],[\"${plain}_[4-9%3]\",6]]" --user "$USER_B"
    assert_says "$USER_B" "Waits for its array's own limit of 3 at a time" "${plain}_5"
    eventually shows "$USER_A" '[.jobs[] | [.label, .waits_for]]' \
        "[[\"$het+0\",\"own-limit\"],[\"$het+1\",\"own-limit\"]]" "$het"
    shows "$USER_A" '.people[0].waiting' 44
}

@test "a job has the figures of its own cards on each node, and stale or missing ones are unknown" {
    other=$(job "$USER_B" --gres=gpu:1 --nodelist=big1)
    wait_running "$other"
    spread=$(job "$USER_A" --nodes=2 --gres=gpu:a100_80gb:1)
    wait_running "$spread"
    job_shows "$spread" '[.gpus, .gpu_use, .gpu_memory]' '[2,null,null]'

    publish big1 600 '{"use":7,"memory":100,"size":81920},{"use":90,"memory":40960,"size":81920}'
    job_shows "$spread" '[.gpu_use, [.cards[] | [.node, .index, .use]]]' \
        '[null,[["big1",1,90],["big2",0,null]]]'
    publish big2 600 '{"use":0,"memory":512,"size":81920},{}'
    job_shows "$spread" '[.gpu_use, .gpu_memory]' '[45,40960]'
    job_shows "$other" '[.gpu_use, .gpu_memory]' '[7,100]'
    assert_says "$USER_A" 'a100_80gb big1 90% 40G/80G'

    publish big1 0 '{"use":7,"memory":100,"size":81920},{}'
    job_shows "$other" '[.gpu_use, .gpu_memory]' '[null,null]'
    scontrol update NodeName=big1 Extra='rack=4'
    job_shows "$other" '[.gpu_use, .gpu_memory]' '[null,null]'

    wait_running "$(job "$USER_C" --gres=shard:1 --nodelist=big2)"
    shows "$USER_A" '.cards[2] | [.free, .used]' '[0,4]'
}

@test "names stay text, lines fit 80 columns, and only a terminal gets colour" {
    name=$'\e[2J"%s\\\n<b>\xff'$(printf '模型%.0s' {1..40})
    wait_running "$(job "$USER_A" --gpus=2 -J "$name")"
    waiting=$(job "$USER_A" --gpus=1 -J $'two\nlines "é"')
    job_shows "$waiting" .name '"two\nlines \"é\""'
    conduct status --json | python3 -c 'import json, sys; json.loads(sys.stdin.buffer.read())'

    run -0 conduct status
    assert_contains "$output" '\x1b[2J"%s\ <b>\xff'
    [[ $output != *$'\e'* ]]
    assert_equal "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" 80
    run -0 env -u NO_COLOR TERM=xterm script -qec 'conduct status' /dev/null </dev/null
    [[ $output == *$'\e[32m'* && $output != *$'\e[2J'* ]]
    run -0 env NO_COLOR=1 TERM=xterm script -qec 'conduct status' /dev/null </dev/null
    [[ $output == *CARD* && $output != *$'\e'* ]]
}

@test "what it cannot show, it says" {
    run -1 conduct status 999999
    assert_equal "$output" 'conduct: job 999999 is not in the queue'
    run -2 conduct status "$USER_A"
    assert_contains "$output" 'use --user'
    run -2 conduct status --user nobody-at-all
    assert_contains "$output" 'there is no user nobody-at-all'
}

@test "cards on a drained node are down once unused, and a job that needs them is told" {
    wait_running "$(job "$USER_B" --gres=gpu:2080ti:1)"
    scontrol update NodeName=mixed1 State=DRAIN Reason=fan
    id=$(job "$USER_A" --gres=gpu:titanrtx:1)
    job_shows "$id" '[.waits_for, .starts_by, .why]' \
        '["hardware",null,"Waits for nodes that are down or reserved: mixed1."]'
    shows "$USER_A" '[.cards[] | [.free, .used, .down]]' '[[0,1,1],[0,0,1],[4,0,0]]'
    scontrol update NodeName=mixed1 State=RESUME
}

@test "a job that a lowered limit has held says so, and a person without a seat waits like any other" {
    first=$(job "$USER_A" --gpus=1)
    wait_running "$first"
    large=$(job "$USER_A" --gpus=2)
    job_shows "$large" .sooner '"With 1 GPU it would be within the limit now."'
    write_conduct_conf '[gpu-limit]' 'max = 1'
    job_shows "$large" '[.waits_for, (.why | test("more GPUs than"))]' '["held",true]'

    sed -i 's/^Licenses=.*/Licenses=gpu_limit_1:1000000,gpu_ceiling_1:1000000/' "$SLURM_CONF"
    cancel_all
    cluster restart-controller
    wait_running "$(job "$USER_A" --gpus=1)"
    first=$(job "$USER_B" --gpus=1)
    wait_running "$first"
    second=$(job "$USER_B" --gpus=1)
    eventually assert_field "$second" Reason BeginTime
    job_shows "$second" '[.waits_for, .behind, .starts_by]' "[\"own-limit\",[$first],$(end_of "$first")]"
}

@test "PrivateData keeps other people's jobs, and the nodes, out of it" {
    echo PrivateData=jobs >>"$SLURM_CONF"
    cluster restart-controller
    wait_running "$(job "$USER_B" --gres=gpu:titanrtx:1 -J secret)"
    own=$(job "$USER_A" --gres=gpu:titanrtx:1)
    job_shows "$own" '[.waits_for, .behind]' '["hardware",[]]'
    shows "$USER_A" '[.private, [.people[].user], [.jobs[].id], .cards[1].free]' \
        "[[\"jobs\"],[\"$USER_A\"],[$own],0]"
    shows "$USER_A" '[.people, .jobs]' '[[],[]]' --user "$USER_B"
    run -0 as "$USER_A" conduct status
    refute_contains "$output" secret
    assert_contains "$output" "keeps other people's jobs private"

    echo PrivateData=jobs,nodes,partitions >>"$SLURM_CONF"
    cluster restart-controller
    shows "$USER_B" '[.private, .cards, (.jobs[] | [.gpus, .cards[0].type, .gpu_use])]' \
        '[["jobs","nodes"],[],[1,"titanrtx",null]]'
    eventually assert_says "$USER_A" 'Waits for 1 x titanrtx'
}

@test "with the controller down it says so, and prints nothing else" {
    sed 's/^MessageTimeout=.*/MessageTimeout=1/' "$SLURM_CONF" >"$CLUSTER/hasty.conf"
    cluster stop-controller
    run -2 --separate-stderr env SLURM_CONF="$CLUSTER/hasty.conf" conduct status --json
    assert_equal "$output" ''
    assert_contains "$stderr" 'Unable to contact slurm controller'
}

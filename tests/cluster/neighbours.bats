#!/usr/bin/env bats
# The plugin beside a site's own job_submit.lua, and behind slurmrestd.

load helpers

setup_file() {
    start_cluster
    cat >"$CLUSTER/job_submit.lua" <<'END'
function slurm_job_submit(job)
  if job.name == "forbidden" then
    slurm.log_user("The old script refuses this name.")
    return slurm.ESLURM_INVALID_ACCOUNT
  elseif job.name == "old" then
    job.time_limit = 7
    job.admin_comment = ("seen by %s"):format("the old script")
    slurm.log_user("The old script has set the time.")
  elseif job.name == "greedy" then
    job.min_nodes, job.max_nodes = 2, 2
  end
  return slurm.SUCCESS
end

function slurm_job_modify()
  return slurm.SUCCESS
end
END
    sed -i 's/^JobSubmitPlugins=.*/JobSubmitPlugins=lua,conduct/' "$SLURM_CONF"
    cluster restart-controller
    start_portal
}

teardown_file() {
    [[ -z ${PORTAL_PID:-} ]] || kill "$PORTAL_PID"
    stop_cluster
}

LIMITS=(-t 10 --mem=1G)

# Before 23.02 the API took sbatch's options. Since then it takes the controller's own fields.
api_takes_options() {
    [[ $(sinfo --version) == *' 22.'* ]]
}

start_portal() {
    local plugin=slurmctld
    if api_takes_options; then
        API=v0.0.38 plugin=v0.0.38
    else
        API=$(as "$USER_A" slurmrestd -d list 2>&1 | grep -oE 'v0\.0\.[0-9]+' | sort -V | tail -n 1)
    fi
    setpriv --reuid="$USER_A" --regid="$USER_A" --init-groups --pdeathsig=TERM \
        slurmrestd -a rest_auth/local -s "$plugin" "unix:$CLUSTER/work/portal" \
        </dev/null >"$CLUSTER/log/slurmrestd.log" 2>&1 3>&- &
    export API PORTAL_PID=$!
    eventually portal ping --fail >/dev/null
}

# Usage: portal PATH [CURL_OPTION...]
portal() {
    as "$USER_A" curl --silent --show-error --unix-socket "$CLUSTER/work/portal" "${@:2}" \
        "http://localhost/slurm/$API/$1"
}

# Usage: portal_submit OPTIONS FIELDS
# Submits a job with limits and those members of JSON, whichever the API takes. Prints the answer.
portal_submit() {
    local job='"environment": ["PATH=/bin"], "time_limit": {"set": true, "number": 10},
        "memory_per_node": {"set": true, "number": 1024}, '$2
    if api_takes_options; then
        job='"environment": {"PATH": "/bin"}, "time_limit": 10, "memory_per_node": 1024, '$1
    fi
    portal job/submit --json '{"script": "#!/bin/sh\nexec sleep 3600\n",
        "job": {"current_working_directory": "'"$PWD"'", '"$job}}"
}

# Usage: assert_portal_gives GPUS OPTIONS FIELDS
assert_portal_gives() {
    local answer id
    answer=$(portal_submit "${@:2}")
    id=$(jq -e '.job_id | select(. > 0)' <<<"$answer") || fail "Refused: $answer" || return
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" "$1"
    assert_contains "$(job_field "$id" Licenses)" gpu_limit_
}

# Usage: assert_portal_refuses OPTIONS FIELDS
assert_portal_refuses() {
    run -0 portal_submit "$@"
    assert_contains "$output" 'permission denied'
    assert_equal "$(squeue --noheader)" ''
}

@test "both plugins act on one job, and the user reads both" {
    run -0 --separate-stderr submit "$USER_A" -J old --mem=1G --comment=purpose=benchmark
    # shellcheck disable=SC2154 # run sets stderr.
    assert_contains "$stderr" 'The old script has set the time.'
    assert_contains "$stderr" '[benchmark]'
    assert_field "$output" TimeLimit 00:07:00
    assert_contains "$(job_field "$output" AdminComment)" 'seen by the old script'
    assert_contains "$(job_field "$output" AdminComment)" 'benchmark: exclusive=yes'
}

@test "the rules judge the job as the old script left it" {
    submit "$USER_A" -J old --mem=1G
    run ! submit "$USER_A" -J greedy "${LIMITS[@]}" --gres=gpu:2
    assert_contains "$output" '[gpu-limit] This job asks for 4 GPUs'
}

@test "either plugin can refuse, and a refusal keeps the other's message" {
    run ! submit "$USER_A" -J forbidden "${LIMITS[@]}"
    assert_contains "$output" 'The old script refuses this name.'
    run ! submit "$USER_A" -J old --mem=1G --gpus=4
    assert_contains "$output" 'The old script has set the time.'
    assert_contains "$output" '[gpu-limit]'
}

@test "both still work after a reconfigure" {
    scontrol reconfigure
    run ! submit "$USER_A" -J old --mem=1G --gpus=4
    assert_contains "$output" 'The old script has set the time.'
    assert_contains "$output" '[gpu-limit]'
}

@test "a portal's job that keeps the rules runs, and is counted" {
    assert_portal_gives 2 '"gpus": "2"' '"tres_per_job": "gres/gpu:2"'
}

# slurmrestd sends a portal only the error code of a refusal.
@test "a portal's job over the limit is refused, with the message in slurmrestd's log" {
    assert_portal_refuses '"gpus": "4"' '"tres_per_job": "gres/gpu:4"'
    eventually grep -F '[gpu-limit] This job asks for 4 GPUs (in all)' "$CLUSTER/log/slurmrestd.log"
}

@test "a portal is sent the message that goes with an accepted job" {
    run -0 portal_submit '"comment": "benchmark"' '"comment": "benchmark"'
    assert_contains "$(jq -r .job_submit_user_msg <<<"$output")" '[benchmark]'
}

@test "a portal's least node count, with no largest, does not get round the limit" {
    assert_portal_refuses '"gres": "gpu:2", "nodes": 2' '"tres_per_node": "gres/gpu:2", "minimum_nodes": 2'
    assert_portal_gives 2 '"gres": "gpu:2", "tasks": 8' '"tres_per_node": "gres/gpu:2", "minimum_nodes": 1, "tasks": 8'
}

@test "a portal's largest node count, with no least, does not get round the limit" {
    assert_portal_gives 2 '"gres": "gpu:2", "nodes": [1, 3]' '"tres_per_node": "gres/gpu:2", "maximum_nodes": 3'
}

@test "a portal's GPUs per task are counted without a task count" {
    assert_portal_refuses '"gpus_per_task": "1", "nodes": 3' '"tres_per_task": "gres/gpu:1", "minimum_nodes": 3'
}

@test "a portal's other spellings of a GPU count are counted" {
    for spelling in gpu:4 gres:gpu:4 gpu:a100_80gb:1k; do
        assert_portal_refuses "\"gres\": \"${spelling#gres:}\"" "\"tres_per_node\": \"$spelling\""
    done
}

#!/usr/bin/env bats
# What the lab hears from the controller.

load helpers

setup_file() {
    start_lab_webhook
    start_cluster --conduct-conf '[notify]' --conduct-conf "url_file = $HOOK/url" \
        --conduct-conf 'format = json'
    export METRICS=$CLUSTER/conduct-state/conduct.prom
}

teardown_file() {
    kill "$HOOK_PID"
    stop_cluster
}

# Usage: except USER REASON [SBATCH_OPTION...]
except() {
    submit "$1" --gpus=3 --time=10 --mem=100M --comment="exception=$2" "${@:3}"
}

# Announcements keep their order, so after this one all earlier ones have arrived.
settle() {
    local id
    id=$(except "$USER_C" settle --hold)
    eventually heard ".job_id == $id"
}

@test "an exception is announced once, with its job's id, and is in the report" {
    local id
    id=$(except "$USER_A" 'paper "due" on Friday')
    eventually heard ".job_id == $id"
    wait_running "$id"
    scontrol requeue "$id"
    cluster restart-controller
    settle

    assert_equal "$(heard ".job_id == $id" | jq -c '[.event, .user, .rules, .reason]')" \
        "[\"exception\",\"$USER_A\",\"gpu-limit\",\"paper \\\"due\\\" on Friday\"]"
    assert_contains "$(conduct report)" "$USER_A job $id [gpu-limit] paper \"due\" on Friday"
}

@test "an array and a heterogeneous job are announced once each" {
    local array parts
    array=$(except "$USER_A" array --array=0-2 --wrap=true)
    parts=$(submit "$USER_B" --hold --wrap=true --gpus=2 --time=10 --mem=100M --comment=exception=parts : \
        --gpus=1 --time=10 --mem=100M --comment=exception=parts)
    wait_state COMPLETED "${array}_2"
    settle

    assert_equal "$(heard '.reason == "array"' | jq .job_id)" "$array"
    assert_equal "$(heard '.reason == "parts"' | jq .job_id)" "$parts"
}

@test "nothing is announced for --test-only, or for a job that a rule or Slurm refuses" {
    except "$USER_A" no-job --test-only
    run ! except "$USER_A" no-job --gpus=9
    run ! except "$USER_A" no-job --mem=900G
    assert_contains "$output" "Memory specification can not be satisfied"
    run ! except "$USER_A" no-job --wrap=true : --time=10 --mem=900G
    assert_contains "$output" "Memory specification can not be satisfied"
    run ! as "$USER_A" srun --gpus=3 --time=10 --mem=900G --comment=exception=no-job true
    settle
    run ! heard '.reason == "no-job"'
}

@test "a silent webhook holds up neither jobs, the log nor a shutdown, and the message survives" {
    local first second
    echo silent >"$HOOK/answer"
    first=$(except "$USER_A" unheard --hold)
    eventually grep -q unheard "$HOOK/requests"
    second=$(except "$USER_B" unheard --hold)
    eventually grep -q "\"type\":\"exception\".*\"job_id\":$second," "$CLUSTER/conduct-state/decisions.jsonl"
    eventually grep -qx 'conduct_notices_waiting 2' "$METRICS"
    cluster stop-controller
    # The post was given up: had the controller waited for it, it would have timed out.
    grep -qx 'conduct_webhook_failures_total 0' "$METRICS"

    rm "$HOOK/answer"
    cluster start-controller
    settle
    assert_equal "$(heard '.reason == "unheard"' | jq .job_id | paste -s)" "$first"$'\t'"$second"
}

@test "a message that the webhook puts off is sent again, and the URL is in no log" {
    local id
    printf '%s\n' '429 1' 200 >"$HOOK/answer"
    id=$(except "$USER_A" later --hold)
    eventually heard ".job_id == $id"
    assert_equal "$(grep -c "\"job_id\": *$id," "$HOOK/requests")" 2
    assert_logged "429"
    run ! grep -r s3cret "$CLUSTER/log" "$CLUSTER/conduct-state"
}

@test "a policy that crashes, or does not load, is announced once" {
    echo 'return { summary = "Crashes", check = function(job) return job.script + 1 end }' \
        >"$CLUSTER/conduct.d/crash.lua"
    echo 'return {' >"$CLUSTER/conduct.d/torn.lua"
    eventually heard '.event == "rulebook" and (.message | contains("torn.lua"))'
    eventually crash_is_counted
    crash_is_counted
    settle

    assert_equal "$(heard '.event == "policy_failed"' | jq -r .rule)" crash
    assert_equal "$(heard '.event == "rulebook"' | wc -l)" 1
    rm "$CLUSTER"/conduct.d/{crash,torn}.lua
}

crash_is_counted() {
    submit "$USER_A" --test-only --time=10 --mem=100M
    grep -q '^conduct_policy_errors_total [1-9]' "$METRICS"
}

@test "in a chat, a reason pings nobody" {
    write_conduct_conf '[notify]' "url = $(cat "$HOOK/url")" 'format = slack'
    eventually is_in_chat '<!channel> "now" @here'
    run heard '.text'
    assert_contains "$output" "$USER_A uses an exception to [gpu-limit] for job"
    refute_contains "$output" '<!channel>'
}

is_in_chat() {
    except "$USER_A" "$1" --hold
    heard '.text // "" | contains("channel")'
}

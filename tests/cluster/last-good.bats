#!/usr/bin/env bats
# What a mistake has broken keeps its last good version, also across restarts.

load helpers

setup_file() {
    start_lab_webhook
    start_cluster --nodes 'NodeName=big Gres=gpu:a100_80gb:4'
    export STATE=$CLUSTER/conduct-state RULES=$CLUSTER/conduct.d
}

teardown_file() {
    kill "$HOOK_PID"
    stop_cluster
}

is_forgotten() {
    ! grep -qF "$1" "$STATE/last-good.json"
}

three_gpus() {
    submit "$1" --test-only --gpus=3 --time=10 --mem=100M
}

@test "a broken policy, setting and message keep their last good versions, and are called stale" {
    echo 'return { settings = { most = 1 }, check = function(job, ctx)
        if job.name == "odd" then ctx.reject("At most {most}.", nil, {}) end end }' >"$RULES/site.lua"
    printf '%s\n' 'msgid "At most {most}."' 'msgstr "Only {most} here."' >"$RULES/messages/site.po"
    write_conduct_conf '[site]' 'most = 7' '[notify]' "url_file = $HOOK/url"
    eventually grep -q '"most", "7"' "$STATE/last-good.json"
    eventually grep -q 'Only {most} here' "$STATE/last-good.json"

    cluster stop-controller
    echo 'retrun {' >"$RULES/site.lua"
    sed -i 's/msgstr/msgtsr/' "$RULES/messages/site.po"
    sed -i 's/most = 7/most = seven/' "$CLUSTER/conduct.conf"
    cluster start-controller
    cluster restart-controller

    run ! submit "$USER_A" -J odd --time=10 --mem=100M
    assert_contains "$output" "Only 7 here."
    assert_logged "site keeps its last good version"
    eventually grep -qx 'conduct_stale_files 3' "$STATE/conduct.prom"
    eventually grep -q 'keeps its last good version' "$HOOK/bodies"
    run ! as "$USER_A" conduct check -J odd --time=10 --mem=100M --wrap=true
    assert_contains "$output" "Only 7 here."
    run ! conduct doctor
    assert_contains "$output" "the controller goes by stale rules"
}

@test "they are found although the mistake hides state_dir" {
    cluster stop-controller
    sed -i 's/^\[conduct\]/[conduct/' "$CLUSTER/conduct.conf"
    cluster start-controller
    run ! submit "$USER_A" -J odd --time=10 --mem=100M
    assert_contains "$output" "Only 7 here."
}

@test "a deleted policy stays deleted, even if a broken one takes its name" {
    cluster stop-controller
    rm "$RULES/site.lua" "$RULES/messages/site.po"
    write_conduct_conf
    cluster start-controller
    submit "$USER_A" -J odd --hold --time=10 --mem=100M
    eventually grep -qx 'conduct_stale_files 0' "$STATE/conduct.prom"
    eventually is_forgotten site.lua

    cluster stop-controller
    echo 'retrun {' >"$RULES/site.lua"
    cluster start-controller
    submit "$USER_A" -J odd --hold --time=10 --mem=100M
    assert_logged "site is NOT enforced"
    rm "$RULES/site.lua"
}

@test "with a damaged copy the sound lines count, but no part of a grant with a bad line" {
    cluster stop-controller
    echo '{"version": 1, "sett' >"$STATE/last-good.json"
    write_conduct_conf '[grant typo]' "group = $USER_C" "user $USER_A" 'until = 2099-12-31' \
        'gpu-limit.max = 4' '[grant sound]' "user = $USER_B" 'until = 2099-12-31' 'gpu-limit.max = 4'
    cluster start-controller
    assert_logged "last-good.json is damaged"
    assert_logged "conduct.conf:5: this line has a mistake; [grant typo] is ignored"
    eventually three_gpus "$USER_B"
    run ! three_gpus "$USER_C"

    cluster restart-controller
    eventually three_gpus "$USER_B"
    run ! three_gpus "$USER_C"
}

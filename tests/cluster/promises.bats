#!/usr/bin/env bats
# What was written for the release 8a50fd5, or by it, still works: see tests/promises/README.md.
# The cluster is upgraded once, with that release's policies, state and queue, and keeps its jobs.

load helpers

PROMISES=$ROOT/tests/promises
OLD=$PROMISES/8a50fd5
LOG=$OLD/stored/decisions.jsonl
LIMITS=(--time=10 --mem=100M)

# Usage: queue_old_job NAME
# Prints the id of a job that is as the release left the one of that name. No plugin may be loaded.
queue_old_job() {
    local user options licenses note words id
    IFS=$'\t' read -r _ user options licenses note < <(grep "^$1"$'\t' "$OLD/stored/jobs.tsv")
    read -ra words <<<"$options"
    [[ $licenses == - ]] || words+=(--licenses="$licenses")
    id=$(submit "$user" --job-name="$1" "${LIMITS[@]}" "${words[@]}") || return
    scontrol update JobId="$id" AdminComment="$note" && echo "$id"
}

# The ledger knows the jobs 13 and 14, and has 10 and 12 as running.
queue_old_jobs() {
    AVOIDING=$(queue_old_job avoiding)
    ANNOUNCED=$(queue_old_job excused)
    UNANNOUNCED=$(queue_old_job excused)
    RUNNING=$(queue_old_job running)
    wait_running "$RUNNING"
    scontrol update NodeName=mixed1 State=DRAIN Reason=test
    WAITING=$(queue_old_job waiting)
    STEERED=$(queue_old_job steered)
    export AVOIDING ANNOUNCED UNANNOUNCED RUNNING WAITING STEERED
}

upgrade() {
    local lines
    cluster stop-controller
    cp -R --no-preserve=mode "$OLD/site/." "$CLUSTER/conduct.d"
    cp --no-preserve=mode "$OLD"/stored/{decisions.jsonl,ledger,outbox} "$STATE"
    cp --no-preserve=mode "$OLD/stored/conduct.conf" "$CLUSTER"
    install -m 600 "$HOOK/url" "$CLUSTER/webhook.url"
    lines=$(conduct slurm-conf)
    echo "$lines" >>"$SLURM_CONF"
    cluster start-controller
}

setup_file() {
    export TZ=UTC
    start_lab_webhook
    start_cluster --no-plugin --policies "$OLD/policies" --slurm-conf FirstJobId=13 \
        --slurm-conf "$(<"$OLD/stored/licenses.conf")" \
        --nodes 'NodeName=cpu1 Weight=10 Features=intel' \
        --nodes 'NodeName=mixed1 Weight=30 Features=intel Gres=gpu:titanrtx:2,gpu:2080ti:2' \
        --nodes 'NodeName=big1 Weight=40 Features=amd,nvlink Gres=gpu:a100_80gb:4 RealMemory=128000'
    export STATE=$CLUSTER/conduct-state
    cd "$CLUSTER/work" || return
    queue_old_jobs
    upgrade
}

teardown() {
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 25 "$CONTROLLER_LOG"
    kill -0 "$(controller_pid)"
}

teardown_file() {
    kill "$HOOK_PID"
    stop_cluster
}

# Usage: assert_keeps FILE JSON [FILTER]
# The JSON has all that the file has, once both have been through the jq filter.
assert_keeps() {
    local lost
    lost=$(jq -nr -L "$PROMISES" --slurpfile old "$1" --argjson new "$2" \
        "include \"lacking\"; lacking(\$old[0] | ${3:-.}; \$new | ${3:-.}; \"\")") || return
    [[ -z $lost ]] || fail "Against $1:" "$lost"
}

# Usage: assert_has_lines LINES OTHER_LINES
# Each of the first is among the others.
assert_has_lines() {
    local lost
    [[ -n $1 ]] || fail "There is no line to look for." || return
    lost=$(LC_ALL=C comm -23 <(LC_ALL=C sort -u <<<"$1") <(LC_ALL=C sort -u <<<"$2"))
    [[ -z $lost ]] || fail "These are gone:" "$lost"
}

# Usage: make_site POLICY_DIR
# Enters a folder that has the release's settings, and those policies where they name them.
make_site() {
    cd "$(mktemp -d "$BATS_TEST_TMPDIR/site.XXXXXX")" || return
    cp -R --no-preserve=mode "$OLD/settings/." .
    cp -R --no-preserve=mode "$1" rules
    ln -s rules conduct.d
    install -m 600 "$HOOK/url" webhook.url
}

# Usage: check_saved SNAPSHOT OPTION...
check_saved() {
    conduct check --snapshot "$OLD/stored/$1" "${@:2}" --wrap=true
}

# Usage: logged FILTER
# Prints the lines that the jq filter selects of those since the upgrade, and fails without any.
logged() {
    tail -n "+$(($(wc -l <"$LOG") + 1))" "$STATE/decisions.jsonl" | jq -c "select($1)" | grep .
}

@test "the fixtures are as the release left them" {
    cd "$OLD"
    sha256sum --check --quiet SHA256SUMS
}

@test "the release's policies and a site's own pass their examples" {
    local folder
    for folder in policies examples site; do
        run -0 conduct test --policies "$OLD/$folder"
        assert_contains "$output" "$(cat "$OLD/$folder"/*.examples | grep -c '^[^ #]') passed, 0 failed"
    done
}

@test "the Lua API keeps every name, and the site's policy uses them all" {
    # shellcheck disable=SC2016 # It is awk's.
    local names='/^---@class/ { class = $2 } /^---@field [a-z]/ { sub(/\?/, "", $2); print class, $2 }'
    assert_has_lines "$(awk "$names" "$OLD/conduct.def.lua")" "$(awk "$names" "$ROOT/etc/conduct.def.lua")"
    assert_has_lines "$(awk "$names" "$OLD/conduct.def.lua" | cut -d' ' -f2)" \
        "$(grep -oE '[a-z_]+' "$OLD/site/whole-api.lua")"
}

@test "every key of conduct.conf means the same in each spelling, to the old policies and today's" {
    local policies file
    for policies in "$OLD/policies" "$ROOT/policies"; do
        make_site "$policies"
        run -0 conduct rules --config shipped.conf
        for file in every-key.conf odd-spellings.conf; do
            run -0 conduct rules --json --config "$file"
            assert_keeps "$OLD/output/rules.json" "$output" 'del(.rules[] | .summary, .why)'
            run -1 check_saved by-hand.json --config "$file" --gres=gpu:titanrtx:1 --comment=gpumem=21G
            assert_contains "$output" "Solução:"
            check_saved by-hand.json --config "$file" --gres=gpu:titanrtx:1 --comment=gpumem=20G
            check_saved by-hand.json --config "$file" --gres=gpu:3 --comment=gpumem=40G --nodelist=big1
            run -2 conduct report --config "$file"
            assert_contains "$output" "state/decisions.jsonl"
        done
    done
}

@test "a site's translation file still rewords the old policies and today's" {
    local policies
    for policies in "$OLD/policies" "$ROOT/policies"; do
        make_site "$policies"
        cp -R --no-preserve=mode "$OLD/site/." rules
        run -1 check_saved cluster.json --config shipped.conf --gres=gpu:3 --comment=probe=refuse
        assert_contains "$output" 'We agreed on 2 each at the "café". Try:'
        assert_contains "$output" "Or explain:"
        assert_contains "$output" "[require-limits] No time."
        assert_contains "$output" "This job has no memory limit."
        assert_contains "$output" "[whole-api] Our own rule says no."
    done
}

@test "no English sentence that keys a translation is reworded" {
    assert_has_lines "$(grep '^msgid' "$OLD/sentences.po")" \
        "$("$ROOT/scripts/messages" template && cat "$PROMISES/retired-sentences.txt")"
}

@test "check, rules, doctor and snapshot keep the fields of their JSON" {
    make_site "$OLD/policies"
    run -0 conduct rules --json --config every-key.conf
    assert_keeps "$OLD/output/rules.json" "$output"
    run -0 check_saved cluster.json --config shipped.conf --json "${LIMITS[@]}" --gres=gpu:1 \
        --array=0-3 --comment=gpumem=5G
    assert_keeps "$OLD/output/check-accepted.json" "$output"
    run -1 check_saved cluster.json --config every-key.conf --json --gpus=4
    assert_keeps "$OLD/output/check-refused.json" "$output"
    echo 'return {' >rules/exception.lua
    printf '%s\n' '[conduct]' 'seats = 3' >few.conf
    run -1 conduct doctor --json --config few.conf --policies rules
    assert_keeps "$OLD/output/doctor.json" "$output" shape
    assert_equal "$(jq -c '[.version, .healthy, any(.findings[]; .topic == "rules" and .severity == "problem")]' \
        <<<"$output")" '[1,false,true]'
    run -0 conduct snapshot
    assert_keeps "$OLD/output/snapshot.json" "$output"
}

@test "the commands keep their flags and exit codes" {
    local command
    make_site "$OLD/policies"
    local site=(--config shipped.conf --policies rules) snapshot=(--snapshot "$OLD/stored/cluster.json")
    local period=(--since 2026-12-26 --until 2026-12-26T07:27:05Z)
    run -0 conduct --help
    run -2 conduct no-such-command
    for command in check test rules doctor slurm-conf snapshot replay report; do
        run -0 conduct "$command" --help
        run -2 conduct "$command" --no-such-flag
    done
    run -0 conduct check "${site[@]}" "${LIMITS[@]}" --wrap=true
    run -1 conduct check "${site[@]}" "${snapshot[@]}" --wrap=true
    run -0 conduct test "${site[@]}" "${snapshot[@]}" exception
    run -0 conduct rules "${site[@]}" --markdown gpu-limit
    run -0 conduct doctor --config "$CLUSTER/conduct.conf"
    run -0 conduct slurm-conf "${site[@]}"
    assert_has_lines JobSubmitPlugins=conduct "$output"
    run -0 conduct report --config shipped.conf "${period[@]}" --json - <"$LOG"
    assert_equal "$(jq .requests <<<"$output")" 10
    run -0 conduct replay --policies "$CLUSTER/conduct.d" --since 36500d --until 2026-12-26 "$LOG"

    echo 'return {' >rules/exception.lua
    run -1 conduct test "${site[@]}" exception
    run -1 conduct rules "${site[@]}"
    run -2 conduct check "${site[@]}" "${LIMITS[@]}" --wrap=true
    run -2 conduct replay "${site[@]}" "$LOG"
}

@test "the release's log is reported and replayed whole" {
    run -0 conduct report --json "$LOG"
    assert_keeps "$OLD/output/report.json" "$output"
    run -0 conduct replay --json "$LOG"
    assert_keeps "$OLD/output/replay-same.json" "$output" '.limits |= shape'

    make_site "$CLUSTER/conduct.d"
    printf '%s\n' '[gpu-limit]' 'max = 3' >more.conf
    run -1 conduct replay --json --config more.conf "$LOG"
    assert_keeps "$OLD/output/replay-different.json" "$output" '.limits |= shape'
}

@test "the release's snapshot keeps its partitions' limits" {
    run -0 check_saved cluster.json --json "${LIMITS[@]}" --partition=short --comment=probe=read
    assert_contains "$(jq -r .message <<<"$output")" "max_time=60 max_mem_per_node=4096"
    run -0 check_saved cluster.json --json "${LIMITS[@]}" --partition=thin --comment=probe=read
    assert_contains "$(jq -r .message <<<"$output")" "max_mem_per_cpu=512"
    run -0 check_saved by-hand.json --json "${LIMITS[@]}" --comment=probe=read
    assert_contains "$(jq -r .message <<<"$output")" "max_time=2880"
}

@test "the release's outbox is sent whole, and its ledger says what is logged and announced" {
    local unsent
    eventually heard ".job_id == $UNANNOUNCED and .rules == \"gpu-limit\" and .reason == \"thesis\""
    unsent=$(awk -F'\t' '$2 == "notice/1" { print $4 }' "$OLD/stored/outbox")
    assert_keeps <(jq -s . <<<"$unsent") "$(jq -s . "$HOOK/bodies")"
    assert_equal "$(heard ".job_id == $ANNOUNCED" | jq -r .reason)" "a thesis"
    run ! logged ".type == \"exception\" and .job_id == $ANNOUNCED"

    eventually logged '.type == "run" and .job_id == 10'
    eventually logged '.type == "run" and .job_id == 12'
    assert_equal "$(logged '.type == "run" and .job_id < 13' | jq -Sc '[.job_id, .user, .start, .gpus]' | sort)" \
        '[10,"daemon","2026-12-26T07:27:10Z",{"2080ti":2}]
[12,"bin","2026-12-26T07:27:12Z",{"titanrtx":1}]'
    cmp --bytes="$(wc -c <"$LOG")" "$LOG" "$STATE/decisions.jsonl"
}

@test "the notes card= and avoided= on a queued job can still be undone" {
    wait_running "$STEERED"
    assert_equal "$(gpu_types_of "$STEERED")" a100_80gb
    as "$USER_B" scontrol update JobId="$AVOIDING" Comment=probe=none
    eventually assert_field "$AVOIDING" ExcNodeList '(null)'
    scancel "$STEERED"
}

@test "jobs with the release's licences still count toward their owner's limit, and keep their place" {
    local large later other
    large=$(submit "$USER_A" "${LIMITS[@]}" --gres=gpu:2)
    later=$(submit "$USER_A" "${LIMITS[@]}" --gres=gpu:1)
    other=$(submit "$USER_B" "${LIMITS[@]}" --gres=gpu:1)
    wait_running "$other"
    assert_field "$RUNNING" JobState RUNNING
    assert_field "$WAITING" JobState PENDING
    assert_field "$later" JobState PENDING
    scancel "$RUNNING" "$other"
    wait_running "$WAITING"
    other=$(submit "$USER_B" "${LIMITS[@]}" --gres=gpu:1)
    wait_running "$other"
    assert_field "$later" JobState PENDING
    scancel "$WAITING" "$other"
    wait_running "$large"
    scancel "$large" "$later"
}

@test "the release's policies refuse, rewrite and see the queue in the controller" {
    local id
    run ! submit "$USER_A" --gres=gpu:3 --mem=100M
    assert_contains "$output" "[gpu-limit] This job asks for 3 GPUs (3 on each node). We agreed on 2"
    assert_contains "$output" "[require-limits] No time."
    run ! submit "$USER_A" "${LIMITS[@]}" --gres=gpu:1 --job-name=debug
    assert_contains "$output" "[debug-no-gpu] This is a debug run"

    id=$(submit "$USER_A" --comment=purpose=benchmark --wrap=true)
    wait_state COMPLETED "$id"
    assert_field "$id" TimeLimit 00:20:00
    assert_field "$id" NodeList cpu1

    id=$(submit "$USER_C" "${LIMITS[@]}" --hold --comment=probe=queue)
    assert_logged "id=$ANNOUNCED name=excused partitions=[lab] account=nil qos=nil interactive=false running=false time_limit=10 cpus=1 gpus=3;"
    as "$USER_C" scontrol update JobId="$id" TimeLimit=5
    assert_logged "id=$id event=update;"
}

# Prints "NAME TYPE" for each metric, and "NAME LABEL" for each of its labels.
metric_names() {
    awk -F'[ {,]' '/^# TYPE/ { print $3, $4 }
        /^[a-z]/ { for (i = 2; i < NF; i++) { sub(/=.*/, "", $i); print $1, $i } }' "$1"
}

keeps_metrics() {
    assert_has_lines "$(metric_names "$OLD/stored/conduct.prom")" "$(metric_names "$STATE/lab.prom")"
}

# Compares the keys and types of the release's first line of that kind with today's.
keeps_line() {
    assert_keeps <(jq -s "[first(.[] | select($1))]" "$LOG") "$(logged "$1" | jq -s .)" shape
}

@test "the metrics keep their names, and the log's lines their fields" {
    local id
    id=$(submit "$USER_C" "${LIMITS[@]}" --gres=gpu:3 --account=physics --output=/dev/null \
        --comment=exception=late --wrap=true)
    as "$USER_B" scontrol update JobId="$AVOIDING" TimeLimit=5
    eventually logged ".type == \"run\" and .job_id == $id"
    eventually keeps_metrics
    keeps_line '.type == "exception"'
    keeps_line '.type == "run" and .gpus.a100_80gb'
    keeps_line '.type == "decision" and .exception'
    assert_equal "$(logged '.event == "update"' | jq -c '[.version, .before.name, .job.name]' | tail -n 1)" \
        '[1,"avoiding","avoiding"]'
}

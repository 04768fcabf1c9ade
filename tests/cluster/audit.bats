#!/usr/bin/env bats
# [conduct] mode = audit and warn: what users meet, what the admin reads, and the switch either way.

load helpers
load queue

setup_file() {
    start_cluster --conduct-conf 'mode = audit' --nodes '
        NodeName=small1 Weight=20 Gres=gpu:2080ti:2
        NodeName=big1   Weight=10 Gres=gpu:a100_80gb:8'
    export POLICY=$CLUSTER/conduct.d/site.lua
}

teardown() {
    rm -f "$POLICY"
    cluster_teardown
}

# Usage: switch_to MODE [LINE...]
switch_to() {
    write_conduct_conf "mode = $1" "${@:2}"
    eventually has_mode "$1"
}

has_mode() {
    local heard mode=audit
    heard=$(as "$USER_C" sbatch --test-only --mem=1G --wrap=true 2>&1) || mode=enforce
    [[ $heard != *Warning* ]] || mode=warn
    assert_equal "$mode" "$1"
}

# Usage: silently SBATCH_OPTION...
# Sets id.
silently() {
    run -0 --separate-stderr submit "$USER_A" "$@"
    assert_equal "$stderr" ""
    id=$output
}

# Usage: assert_unmarked ID...
assert_unmarked() {
    local id
    for id; do
        assert_field "$id" AdminComment "" && assert_field "$id" Licenses '(null)' || return
    done
}

# Usage: would_refuse RULE USER SUBMISSIONS EDITS
would_refuse() {
    assert_contains "$(conduct report | sed -n '/^Who would have been refused/,/^$/p')" " $* "
}

@test "the report names who would have been refused, by which rule and how often" {
    for _ in 1 2 3; do job "$USER_B" --gpus=3 --hold; done
    id=$(job "$USER_B" --gpus=1 --hold)
    as "$USER_B" scontrol update JobId="$id" JobName=debug
    submit "$USER_A" --hold
    # These would have been let in: with a warning, by an exception, and as idle work.
    job "$USER_A" --gpus=1 --hold --wrap='CUDA_VISIBLE_DEVICES=0 true'
    job "$USER_A" --gpus=3 --hold --comment=exception=thesis
    job "$USER_A" --gpus=8 --hold --partition=idle

    eventually assert_reported 'Requests: 9. Refused: 0. Would have been refused: 5.'
    would_refuse gpu-limit "$USER_B" 3 0
    would_refuse debug-no-gpu "$USER_B" 0 1
    would_refuse require-limits "$USER_A" 1 0
    refute_contains "$(conduct report)" thesis
}

assert_reported() {
    assert_contains "$(conduct report)" "$1"
}

@test "under audit every job runs as it was sent, unmarked, and its owner reads nothing" {
    CONDUCT_TAGS=gpumem=40G silently --gpus=3 --mem=1G
    large=$id
    silently "${LIMITS[@]}" --gpus=1 --comment=purpose=benchmark
    wait_running "$large" "$id"
    assert_unmarked "$large" "$id"
    assert_holds "$USER_A" 4
    assert_field "$id" MinMemoryNode 1G
    assert_equal "$(gpu_types_of "$id")" a100_80gb

    run -0 as "$USER_A" srun --gpus=3 --mem=1G --job-name=debug true
    assert_equal "$output" ""
    silently "${LIMITS[@]}" --gpus=2 : "${LIMITS[@]}" --gpus=2
    wait_running "$id+0" "$id+1"
    assert_unmarked "$id+0" "$id+1"
}

@test "under audit an edit is applied as it is, and the job keeps its begin time" {
    silently "${LIMITS[@]}" --gres=gpu:1 --begin=2037-01-01 --comment=gpumem=40G
    run -0 as "$USER_A" scontrol update JobId="$id" Gres=gpu:4 Comment=other
    assert_equal "$output" ""
    assert_field "$id" EligibleTime 2037-01-01T00:00:00
    as "$USER_A" scontrol update JobId="$id" StartTime=now
    wait_running "$id"
    assert_holds "$USER_A" 4
    assert_unmarked "$id"
}

@test "under audit the plugin's own refusals and a policy's failure let the job in too" {
    CONDUCT_TAGS=$(printf 'x%.0s' {1..5000}) silently "${LIMITS[@]}" --hold
    eventually would_refuse conduct "$USER_A" 1 0

    echo 'return { check = function(job) if job.name == "odd" then error("broken") end end }' >"$POLICY"
    switch_to audit '[site]' 'on_error = reject'
    eventually fails_silently
}

fails_silently() {
    silently "${LIMITS[@]}" --hold --job-name=odd && grep -aq 'site\] audited' "$CONTROLLER_LOG"
}

@test "under warn the owner is told, and the job still runs as it was sent" {
    switch_to warn
    run -0 --separate-stderr job "$USER_A" --gpus=3
    assert_contains "$stderr" '[gpu-limit] Warning: This job asks for 3 GPUs'
    large=$output
    silently "${LIMITS[@]}" --gpus=2
    wait_running "$large" "$id"
    assert_unmarked "$large" "$id"
}

@test "jobs queued under audit still run once the rules are enforced" {
    switch_to audit
    silently --gpus=4 --mem=1G --hold
    switch_to enforce
    as "$USER_A" scontrol update JobId="$id" JobName=renamed
    as "$USER_A" scontrol release "$id"
    counted=$(job "$USER_A" --gpus=2)
    wait_running "$id" "$counted"
    run ! job "$USER_A" --gpus=4
}

# Usage: is_counted ID
is_counted() {
    assert_contains "$(job_field "$1" Licenses)" gpu_limit
}

@test "going back to audit frees the jobs that waited or were held, and enforcing counts them again" {
    switch_to enforce '[gpu-limit]' 'max = 3'
    eventually job "$USER_A" --test-only --gpus=3
    first=$(job "$USER_A" --gpus=2)
    wait_running "$first"
    large=$(job "$USER_A" --gpus=3)
    second=$(job "$USER_A" --gpus=2)
    later=$(job "$USER_A" --gpus=1 --hold)
    write_conduct_conf
    eventually assert_field "$large" Priority 0

    switch_to audit
    wait_running "$large" "$second"
    eventually assert_field "$later" Licenses '(null)'

    switch_to enforce
    for id in "$first" "$large" "$second"; do
        eventually is_counted "$id"
    done
    as "$USER_A" scontrol release "$later"
    assert_settles "$USER_A" 7
    scancel "$first" "$large" "$second"
    wait_running "$later"
}

@test "going back to audit also frees a job that half an edit had left breaking a rule" {
    switch_to enforce
    id=$(job "$USER_A" --gres=gpu:2 --nodes=1 --begin=now+1hour)
    run ! as "$USER_A" scontrol update JobId="$id" NumNodes=2-2 Nice=-5 Gres=gpu:1
    assert_logged "JobId=$id is held"
    switch_to audit
    assert_logged "JobId=$id is released: the rules are no longer enforced"
    as "$USER_A" scontrol update JobId="$id" StartTime=now
    wait_running "$id"
}

@test "a job that waits for its owner's others points to conduct status, in the site's language" {
    switch_to enforce
    for _ in 1 2 3; do
        run -0 as "$USER_A" srun "${LIMITS[@]}" --gpus=2 true
        refute_contains "$output" 'conduct status'
    done
    first=$(job "$USER_A" --gpus=2)
    wait_running "$first"
    silently "${LIMITS[@]}" --gpus=1
    assert_contains "$(job_field "$id" AdminComment)" 'See conduct status'
    eventually srun_hears 'This job waits for your other GPU jobs. To see for which, and until when: conduct status'
    write_conduct_conf 'language = es'
    eventually srun_hears 'Para ver a cuáles, y hasta cuándo: conduct status'
    write_conduct_conf 'language = pt'
    eventually srun_hears 'Para ver por quais, e até quando: conduct status'
}

# Cancels the job once srun has said that it waits.
srun_hears() {
    as "$USER_A" srun "${LIMITS[@]}" --gpus=1 --job-name=waits true 2>heard &
    eventually grep -q 'queued and waiting' heard
    scancel --name=waits
    wait $! || true
    assert_contains "$(cat heard)" "$1"
}

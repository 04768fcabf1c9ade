#!/usr/bin/env bats
# From the nodes' samples to the log, the metrics, conduct usage and conduct report.

load helpers

setup_file() {
    start_cluster
    export LOG=$CLUSTER/conduct-state/decisions.jsonl LEDGER=$CLUSTER/conduct-state/ledger
}

LIMITS=(--time=10 --mem=100M)

# Usage: sample NODE CARD...
# Writes what nodecheck would. Only a sample from after a job's start is of that job.
sample() {
    local time=$((EPOCHSECONDS + 1)) IFS=,
    scontrol update "NodeName=$1" \
        "Extra={\"conduct_gpu_use\":{\"version\":1,\"time\":$time,\"until\":$((time + 600)),\"cards\":[${*:2}]}}"
}

# Usage: card USE MEMORY [SIZE]
card() {
    echo "{\"use\":$1,\"memory\":$2,\"size\":${3:-81920}}"
}

# Usage: is_counted ID
# Whether the ledger has some sampled time of the job.
is_counted() {
    grep -Eq "^$1( [0-9]+){5} gpu [1-9]" "$LEDGER"
}

# Usage: run_of ID FILTER
run_of() {
    conduct usage --json "$1" | jq --exit-status --compact-output ".runs[] | $2"
}

# Usage: logged_run ID USER NAME HOURS_AGO HOURS GPUS [MEMBERS]
logged_run() {
    local end=$((EPOCHSECONDS - $4 * 3600))
    TZ=UTC printf '{"version":1,"type":"run","time":"%(%FT%TZ)T","job_id":%d,"family":%d,"start":"%(%FT%TZ)T",%s}\n' \
        "$end" "$1" "$1" $((end - $5 * 3600)) \
        "\"state\":\"COMPLETED\",\"user\":\"$2\",\"name\":\"$3\",\"partition\":\"lab\",\"gpus\":{$6}${7:+,$7}"
}

# Writes a week of the lab into old/, with the real cluster's line, and old.conf that points there.
write_week() {
    mkdir -p old
    printf '[conduct]\nstate_dir = %s\n' "$PWD/old" >old.conf
    {
        printf '{"version":1,"type":"cluster","time":"2025-03-01T00:00:00Z","cluster":%s}\n' "$(conduct snapshot | jq -c .)"
        logged_run 1 ana train 90 10 '"a100_80gb":1' '"waited":7200,"gpumem":40960,"gpu_use":80,"gpu_sampled":100,"gpu_memory":6144,"gpu_size":81920'
        logged_run 2 ana train 50 10 '"a100_80gb":1' '"waited":3600,"gpumem":40960,"gpu_use":60,"gpu_sampled":50,"gpu_memory":6144,"gpu_size":81920'
        logged_run 3 ana 'año\u001b[2J-with-a-name-that-goes-on' 30 2 '"2080ti":2' '"waited":0,"gpu_use":45,"gpu_sampled":100,"gpu_memory":900,"gpu_size":11264,"gpu_idle":117,"gpus_idle":1'
        logged_run 4 ana unseen 20 6 '"2080ti":1'
        logged_run 5 ana compile 10 1 ''
        logged_run 6 ana long-ago 900 1 '"2080ti":1'
        logged_run 7 '<b>bo</b>' unseen 5 3 '"titanrtx":2'
        TZ=UTC printf '{"version":1,"type":"exception","time":"%(%FT%TZ)T","job_id":7,"user":"ana","rules":"gpu-limit","reason":"<script>alert(1)</script> & co"}\n' -1
    } >old/decisions.jsonl
}

@test "each job gets the figures of its own cards, on several nodes too, and across a restart" {
    local left wide unseen id
    left=$(submit "$USER_A" --gres=gpu:a100_80gb:1 -w big1 --job-name=left --comment=gpumem=60G "${LIMITS[@]}")
    wait_running "$left"
    wide=$(submit "$USER_B" --gres=gpu:a100_80gb:1 --nodes=2 "${LIMITS[@]}")
    unseen=$(submit "$USER_C" --gres=gpu:1 -w small1 "${LIMITS[@]}")
    wait_running "$wide" "$unseen"
    scontrol update NodeName=small1 Extra=rack4
    # wide has card 1 of big1, and card 0 of big2.
    sample big1 "$(card 90 6000)" "$(card 30 1000)" "$(card 1 80000)" '{}'
    sample big2 "$(card 30 70000)" "$(card 1 80000)"
    counts_both() {
        sample big1 "$(card 90 5000)" "$(card 30 1000)" "$(card 1 80000)" '{}'
        is_counted "$left" && is_counted "$wide"
    }
    eventually grep -q ' 70000 81920 ' "$LEDGER"
    eventually counts_both

    scontrol update NodeName=big1,big2 Extra=
    cluster restart-controller
    scancel "$left" "$wide" "$unseen"
    for id in "$left" "$wide" "$unseen"; do
        eventually run_of "$id" .state
    done
    assert_equal "$(run_of "$left" '[.name, .gpumem, .gpu_use, .gpu_memory, .gpu_size, .gpu_idle, .gpu_sampled > 0, .waited >= 0]')" \
        '["left",61440,90,6000,81920,0,true,true]'
    assert_equal "$(run_of "$wide" '[.gpu_use, .gpu_memory]')" '[30,70000]'
    assert_equal "$(run_of "$unseen" '[.gpu_use, .gpu_memory, .gpu_idle]')" '[null,null,null]'
    # The type that a job was steered to is not one that it asked for.
    assert_equal "$(jq -c 'select(.type == "run") | [.job_id, .gpu_type]' "$LOG" | sort | paste -s)" \
        "[$left,\"a100_80gb\"]"$'\t'"[$wide,\"a100_80gb\"]"$'\t'"[$unseen,null]"

    run -0 conduct usage --user "$USER_A"
    assert_contains "$output" "$USER_A: 1 run with GPUs"
    assert_contains "$output" "90% 5.9G/80G"
    eventually grep -q "^conduct_gpu_used_seconds_total{user=\"$USER_A\",gpu_type=\"a100_80gb\"} [0-9.]*[1-9]" \
        "$CLUSTER/conduct-state/conduct.prom"
    promtool check metrics <"$CLUSTER/conduct-state/conduct.prom"
}

@test "usage lists a person's runs in 80 columns, and advises on the latest of each name" {
    write_week
    run -0 conduct usage --config old.conf --user ana
    assert_contains "$output" "ana: 4 runs with GPUs"
    assert_contains "$output" "30.0 GPU-hours, with a mean use of 67% in the 19.0 that were sampled."
    assert_contains "$output" "1 2080ti - 6h00m - -"
    assert_contains "$output" 'año\x1b[2J-with-a-nam~'
    assert_contains "$output" "1 of its 2 GPUs sat idle for 1h57m of its 2h00m. Ask for 1,"
    assert_contains "$output" "2 train It peaked at 6G of 80G, which fits the 2080ti cards (11G). Ask for gpumem=8G,"
    assert_equal "$(grep -c gpumem= <<<"$output")" 1
    assert_equal "$(LC_ALL=C.UTF-8 grep -E '.{81}' <<<"$output")" ""

    run -0 conduct usage --config old.conf --user ana --since 60d --json
    assert_equal "$(jq -c '[.version, [.runs[].job_id], .total.gpu_hours + 0, (.runs[2].advice[] | .kind, .gpumem)]' <<<"$output")" \
        '[1,[4,3,2,1,6],31,"smaller-card",8192]'
    run -0 conduct usage --config old.conf
    assert_contains "$output" "$(id -un): no runs with GPUs"
}

@test "usage shows one job, and names the cause when it cannot" {
    write_week
    run -0 conduct usage --config old.conf 2
    assert_contains "$output" "Ran 10h00m, after waiting 1h00m"
    assert_contains "$output" "Use 60% on average, in the 50% of the run that was sampled"
    assert_contains "$output" "Memory 6G of 80G at the peak; it asked for gpumem=40G"
    run -0 conduct usage --config old.conf 5
    assert_contains "$output" "GPUs none"
    run -1 conduct usage --config old.conf 2_1
    assert_contains "$output" "the log has no run of job 2_1"
    run -2 conduct usage --config old.conf ana
    assert_contains "$output" "For a person's jobs, use --user."
}

@test "report sets hours held against hours used, and its page keeps users' words as text" {
    write_week
    run -0 conduct report --config old.conf --since 7d
    assert_contains "$output" "ana 4 30.0 19.0 12.8 67% 3h00m 1h00m"
    assert_contains "$output" "titanrtx 1 6.0 0.0 - - - -"
    refute_contains "$output" "have been refused"
    run -0 conduct report --config old.conf --since 7d --json
    assert_equal "$(jq -c '[.cards[] | [.gpu_type, (.gpu_hours, .used_hours, .waited_hours | if . then . + 0 else . end)]]' <<<"$output")" \
        '[["2080ti",10,1.8,0],["a100_80gb",20,11,3],["titanrtx",6,null,null]]'

    run -0 conduct report --config old.conf --since 7d --html
    assert_contains "$output" '<i class="used" style="width:42.66%">'
    assert_contains "$output" '&#60;script&#62;alert(1)&#60;/script&#62; &#38; co'
    assert_contains "$output" '&#60;b&#62;bo'
    assert_equal "$(grep -E '<(script|b)>|src=|href=' <<<"$output")" ""
    run -2 conduct report --config old.conf --html --json
}

@test "under audit, report tells who would have been refused from who would only have been warned" {
    write_conduct_conf '[gpu-limit]' 'mode = audit' '[gpu-index]' 'mode = audit'
    eventually submit "$USER_A" --test-only --gpus=3 "${LIMITS[@]}"
    submit "$USER_B" --test-only --gpus=3 "${LIMITS[@]}"
    submit "$USER_B" --test-only --gpus=4 "${LIMITS[@]}"
    submit "$USER_C" --test-only --gpus=1 "${LIMITS[@]}" --wrap='CUDA_VISIBLE_DEVICES=0 ./train'
    eventually grep -q "\"user\":\"$USER_C\".*\"gpu-index\",\"outcome\":\"audited\"" "$LOG"
    grep -v "\"user\":\"$USER_A\"\|\"type\":\"run\"" "$LOG" >audit.jsonl

    assert_equal "$(conduct report --json audit.jsonl | jq -c '[.refused, .would_refuse, .audit]')" \
        "[0,2,[{\"rule\":\"gpu-limit\",\"user\":\"$USER_B\",\"submissions\":2,\"edits\":0}]]"
    run -0 conduct report audit.jsonl
    assert_contains "$output" "were the rules enforced rule user submissions edits gpu-limit $USER_B 2 0 GPU-hours"
    assert_contains "$output" "Would have been refused: 2."
    run -0 conduct report --html audit.jsonl
    assert_contains "$output" "<dt>Would have been refused<dd>2<"
    assert_contains "$output" ">gpu-limit</td><td class=\"name\">$USER_B</td><td class=\"chart\"><i class=\"count\" style=\"width:100.00%\"></i><td>2<td>0"
}

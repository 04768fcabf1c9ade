# Submissions a second, side by side. Part of perf/run.
# shellcheck disable=SC2154 # perf/run sets the variables.

readonly CONTENDERS=(none lua conduct)

# The stock script is so slow that it gets shorter turns, and joins after the queue is filled.
readonly LUA_SHARE=20

start_contender() {
    local options=(--no-plugin)
    [[ $1 != conduct ]] || options=()
    start_bench_cluster "$1" '' "${options[@]}"
    occupy_lab
    enqueue "$jobs" "${PEOPLE[@]}"
    if [[ $1 == lua ]]; then
        cp "$ROOT/perf/job_submit.lua" "$cluster"
        set_slurm JobSubmitPlugins lua
        scontrol reconfigure
    fi
}

# Prints "ROUND CONTENDER SUBMISSIONS SECONDS".
take_turn() {
    local count=$samples result
    [[ $2 != lua ]] || count=$((samples / LUA_SHARE + 1))
    use "$2"
    result=$(submit_many "$count" "${PEOPLE[@]}" --name=measured)
    echo "$1 $2 $count ${result%% *}"
}

# Slurm walks cancelled jobs too, until it forgets them.
restore_queues() {
    local name
    for name in "${CONTENDERS[@]}"; do
        use "$name"
        scancel --name=measured
    done
    for name in "${CONTENDERS[@]}"; do
        use "$name"
        await 90 has_jobs 0 --states=all --name=measured
    done
}

# A round goes there and back, and each starts with another contender.
run_rounds() {
    local round place
    for ((round = 1; round <= rounds; round++)); do
        progress "round $round of $rounds"
        [[ $round -eq 1 ]] || restore_queues
        for place in 0 1 2 2 1 0; do
            take_turn "$round" "${CONTENDERS[(round + place) % 3]}"
        done
    done
}

print_throughput() {
    cat <<END

### Submissions a second, with $(grouped "$jobs") jobs queued

Every GPU of the partition is in use, and the queued jobs wait for one. They and the new jobs belong
to ${#PEOPLE[@]} people who hold no GPU, so no job waits on a limit. One client submits $((samples * 2)) jobs in each of
$rounds rounds ($(((samples / LUA_SHARE + 1) * 2)) to the stock script), and each round starts from the same queue. conduct's
cluster has the lines of \`conduct slurm-conf\`. Brackets hold the worst and the best round.

| Plugin | Submissions a second | Against none | Against the stock script |
|---|--:|--:|--:|
END
    awk -v rounds="$rounds" '
        function rate(name, round) { return count[name, round] / seconds[name, round] }
        function ratio(name, base, round) { return rate(name, round) / (base ? rate(base, round) : 1) }
        function cell(name, base, scale, unit,    round, value, least, most) {
            if (name == base) return ""
            for (round = 1; round <= rounds; round++) {
                value = ratio(name, base, round) * scale
                if (round == 1 || value < least) least = value
                if (round == 1 || value > most) most = value
            }
            return sprintf("%.1f%s (%.1f to %.1f)", ratio(name, base, "all") * scale, unit, least, most)
        }
        function row(name, title) {
            printf "| %s | %s | %s | %s |\n", title, cell(name, "", 1, ""),
                cell(name, "none", 100, "%"), cell(name, "lua", 1, " times")
        }
        { count[$2, $1] += $3; seconds[$2, $1] += $4; count[$2, "all"] += $3; seconds[$2, "all"] += $4 }
        END {
            row("none", "None")
            row("lua", "job_submit/lua, adding up GPUs")
            row("conduct", "conduct, all shipped rules")
        }' "$lab/turns"
}

measure_throughput() {
    local name
    for name in "${CONTENDERS[@]}"; do
        start_contender "$name"
    done
    run_rounds >"$lab/turns"
    print_throughput
    destroy_clusters "${CONTENDERS[@]}"
}

# conduct status against squeue, on a long queue. Part of perf/run.
# shellcheck disable=SC2154 # perf/run sets the variables.

STATUS_COMMANDS=('squeue' 'conduct status' "conduct status --user ${PEOPLE[0]}" 'conduct status --json')

# Usage: time_command WORDS
# Prints the milliseconds that it takes.
time_command() {
    local words started
    read -ra words <<<"$1"
    started=${EPOCHREALTIME/./}
    "${words[@]}" >/dev/null
    echo "$((${EPOCHREALTIME/./} - started))e-3"
}

measure_status() {
    local round i median first
    start_bench_cluster status ''
    occupy_lab
    enqueue "$jobs" "${PEOPLE[@]}"
    progress "timing conduct status"
    for ((round = 0; round < rounds; round++)); do
        for i in "${!STATUS_COMMANDS[@]}"; do
            time_command "${STATUS_COMMANDS[i]}" >>"$lab/status-$i.times"
        done
    done
    cat <<END

### conduct status with $(grouped "$jobs") waiting jobs

The jobs are those of ${#PEOPLE[@]} people, and every card that they could use is held. The commands take
turns for $rounds rounds, and their output is discarded.

| Command | Median, ms | Against squeue |
|---|--:|--:|
END
    for i in "${!STATUS_COMMANDS[@]}"; do
        median=$(sort -g "$lab/status-$i.times" | sed -n "$(((rounds + 1) / 2))p")
        : "${first:=$median}"
        printf '| %s | %.0f | %.2f |\n' "\`${STATUS_COMMANDS[i]}\`" "$median" "$(awk "BEGIN { print $median / $first }")"
    done
    control destroy
}

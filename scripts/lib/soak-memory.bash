# The controller's memory over a stream of decisions. Part of scripts/soak.
# shellcheck disable=SC2154 # scripts/soak sets the variables.

readonly STEPS=10
readonly WARM_UP_STEPS=2
readonly MOST_GROWTH_KIB=1024

# Tenths of the stream, and bench/submit's options. None leaves a job in the queue for long, and
# the plugin refuses the last three kinds.
readonly STREAM=(
    '1 --cancel'
    '3 --test-only'
    '1 --test-only --comment=gpumem=20G'
    '1 --test-only --gpus=3 --comment=exception=deadline'
    '2 --test-only --gpus=4'
    '1 --test-only --comment=purpose=benchmark --partition=whole'
    '1 --test-only --partition=debug'
)

# What the controller has written to and still holds. Pages of its files are left out.
anonymous_kib() {
    awk '$1 == "Anonymous:" || $1 == "Swap:" { sum += $2 } END { print sum }' \
        "/proc/$(<"$cluster/run/slurmctld.pid")/smaps_rollup"
}

send_step() {
    local entry words
    for entry in "${STREAM[@]}"; do
        read -ra words <<<"$entry"
        submit_many $((decisions * words[0] / STEPS / 10)) "${PEOPLE[@]}" "${words[@]:1}" \
            >"$cluster/log/submit.out" 2>&1 || die "$(tail -n 5 "$cluster/log/submit.out")"
    done
}

# Usage: watch_memory NAME [OPTION...]
# Prints the controller's memory after each step.
watch_memory() {
    local step
    start_cluster "$@" --slurm-conf $'MinJobAge=2\nMaxJobCount=1000000' \
        --slurm-conf SchedulerParameters=batch_sched_delay=3
    for ((step = 1; step <= STEPS; step++)); do
        send_step
        anonymous_kib
    done
}

decisions_counted() {
    awk '/^conduct_decisions_total/ { sum += $NF } END { print sum + 0 }' \
        "$lab/conduct/conduct-state/conduct.prom"
}

growth_kib() {
    awk -v first="$WARM_UP_STEPS" 'NR == first { start = $1 } END { print $1 - start }' "$1"
}

soak_memory() {
    local other with without
    [[ -x $BUILD/bench/submit ]] || die "$BUILD/bench/submit is not built. Run make soak."
    progress "$decisions decisions, with and without the plugin"
    watch_memory none --no-plugin >"$lab/none.kib" &
    other=$!
    watch_memory conduct >"$lab/conduct.kib"
    wait "$other"
    control stop-controller

    printf '\n| Decisions | No plugin, KiB | conduct, KiB |\n|--:|--:|--:|\n'
    paste "$lab/none.kib" "$lab/conduct.kib" |
        awk -v step=$((decisions / STEPS)) '{ printf "| %d | %d | %d |\n", NR * step, $1, $2 }'
    with=$(growth_kib "$lab/conduct.kib") without=$(growth_kib "$lab/none.kib")
    echo
    echo "The plugin counted $(decisions_counted) decisions. After the first" \
        "$((decisions * WARM_UP_STEPS / STEPS)), memory grew by $with KiB with it and $without KiB without."
    [[ $(decisions_counted) -ge $((decisions / 100 * 100)) ]] || die "some requests were not judged."
    [[ $((with - (without > 0 ? without : 0))) -le $MOST_GROWTH_KIB ]] || die "the memory is not flat."
}

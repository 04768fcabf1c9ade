# The controller's memory over a stream of decisions. Part of scripts/soak.
# shellcheck disable=SC2154 # scripts/soak sets the variables.

readonly STEPS=5

# Over the 80,000 decisions after the first step, this is under 4 bytes each.
readonly MOST_GROWTH_KIB=256

# perf/submit's options, for clients that run side by side. The plugin refuses the last four.
readonly STREAM=(
    '--cancel'
    '--test-only'
    '--test-only --gpus=2'
    '--test-only --partition=idle'
    '--test-only --comment=gpumem=20G'
    '--test-only --gpus=3 --comment=exception=deadline'
    '--test-only --gpus=4'
    '--test-only --comment=gpumem=900G'
    '--test-only --comment=purpose=benchmark --partition=whole'
    '--test-only --partition=debug'
)

send_step() {
    local entry options client clients=()
    for entry in "${STREAM[@]}"; do
        read -ra options <<<"$entry"
        submit_many $((step_size / ${#STREAM[@]})) "${PEOPLE[@]}" "${options[@]}" \
            >>"$cluster/log/submit.out" 2>&1 &
        clients+=($!)
    done
    for client in "${clients[@]}"; do
        wait "$client" || die "a client failed:" "$(grep -v ': error: ' "$cluster/log/submit.out")"
    done
}

has_no_jobs() {
    [[ -z $(squeue --all --states=all --noheader) ]]
}

# The least of several readings, since the controller's threads hold buffers for a moment.
heap_kib() {
    for _ in {1..10}; do
        submit_one root --job-name=gauge 2>&1 || sleep 0.2
    done | sed -n 's/.*heap=//p' | sort -n | awk 'NR == 1 { print int($1 / 1024) } END { exit !NR }'
}

resident_kib() {
    awk '$1 == "VmRSS:" { print $2 }' "/proc/$(<"$cluster/run/slurmctld.pid")/status"
}

# Usage: watch_memory NAME PLUGINS [OPTION...]
# Prints "HEAP RESIDENT" after each step, once Slurm has forgotten that step's jobs.
watch_memory() {
    local step heap
    start_cluster "$1" "${@:3}" --slurm-conf $'MinJobAge=2\nMaxJobCount=1000000' \
        --slurm-conf SchedulerParameters=batch_sched_delay=3
    install "$BUILD/perf/job_submit_gauge.so" "$cluster/plugins"
    set_slurm JobSubmitPlugins "$2"
    control restart-controller
    for ((step = 1; step <= STEPS; step++)); do
        send_step
        await 120 has_no_jobs
        heap=$(heap_kib)
        echo "$heap $(resident_kib)"
    done
}

decisions_counted() {
    awk '/^conduct_decisions_total/ { sum += $NF } END { print sum + 0 }' \
        "$lab/conduct/conduct-state/conduct.prom"
}

heap_growth_kib() {
    awk 'NR == 1 { first = $1 } END { print $1 - first }' "$lab/$1.kib"
}

print_memory() {
    echo
    echo '| Decisions | Allocated, no plugin | Allocated, conduct | Resident, no plugin | Resident, conduct |'
    echo '|--:|--:|--:|--:|--:|'
    paste "$lab/none.kib" "$lab/conduct.kib" | awk -v step="$step_size" '
        { printf "| %d | %d KiB | %d KiB | %d KiB | %d KiB |\n", NR * step, $1, $3, $2, $4 }'
    echo
}

# Resident memory moves by megabytes with malloc's arenas, so the verdict goes by what is allocated.
soak_memory() {
    local other with without step_size=$((decisions / STEPS - decisions / STEPS % ${#STREAM[@]}))
    [[ -x $BUILD/perf/job_submit_gauge.so ]] || die "$BUILD/perf is not built. Run make soak."
    progress "$decisions decisions, with and without the plugin"
    watch_memory none gauge --no-plugin >"$lab/none.kib" &
    other=$!
    watch_memory conduct gauge,conduct >"$lab/conduct.kib"
    wait "$other"
    control stop-controller

    print_memory
    with=$(heap_growth_kib conduct) without=$(heap_growth_kib none)
    echo "The plugin counted $(decisions_counted) decisions. After the first $step_size, allocated" \
        "memory grew by $with KiB with it, and by $without KiB without."
    [[ $(decisions_counted) -ge $((step_size * STEPS)) ]] || die "some requests were not judged."
    [[ $((with - (without > 0 ? without : 0))) -le $MOST_GROWTH_KIB ]] || die "the memory is not flat."
}

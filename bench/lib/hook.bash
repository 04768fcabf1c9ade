# The hook's time, against the controller's own. Part of bench/run.
# shellcheck disable=SC2154 # bench/run sets the variables.

readonly NODE_COUNT=6 # those with a slurmd
readonly ABSENT_HARDWARE=(
    'Weight=10'
    'Weight=20 Gres=gpu:2080ti:4'
    'Weight=25 Gres=gpu:2080ti:8 RealMemory=256000'
    'Weight=30 Gres=gpu:titanrtx:4'
    'Weight=40 Gres=gpu:a100_80gb:8 RealMemory=512000'
)

# Usage: start_timed_cluster NAME ABSENT_NODESET [OPTION...]
start_timed_cluster() {
    start_bench_cluster "$@"
    occupy_lab
    install "$BUILD/bench/job_submit_stopwatch.so" "$cluster/plugins"
    set_slurm JobSubmitPlugins stopwatch,conduct,stopwatch
    control restart-controller
    enqueue "$jobs" "${PEOPLE[@]}"
}

print_absent_nodes() {
    local count=$1 kinds=${#ABSENT_HARDWARE[@]} kind range
    for ((kind = 0; kind < kinds; kind++)); do
        range=$((count * kind / kinds + 1))-$((count * (kind + 1) / kinds))
        echo "NodeName=far[$range] State=DOWN ${ABSENT_HARDWARE[kind]}"
    done
}

mean_submission_microseconds() {
    sdiag | sed -En 's/^\s*REQUEST_SUBMIT_BATCH_JOB .*ave_time:([0-9]+).*/\1/p'
}

# Usage: time_hook JOBS NODES PARTITION DESCRIPTION
time_hook() {
    local result whole hook own
    sdiag --reset >/dev/null
    result=$(submit_many $((samples * 2)) "${PEOPLE[@]}" --partition="$3" --cancel)
    read -r _ whole hook _ <<<"$result"
    own=$(mean_submission_microseconds)
    printf '| %s | %s | %s | %.1f | %d | %.1f%% | %.0f |\n' "$(grouped "$1")" "$(grouped "$2")" "$4" \
        "$hook" "$own" "$(awk "BEGIN { print 100 * $hook / $own }")" "$whole"
}

# Usage: time_both_jobs JOBS NODES
time_both_jobs() {
    time_hook "$1" "$2" lab 'must wait'
    time_hook "$1" "$2" spare 'can start'
}

measure_hook() {
    local absent=$((nodes - NODE_COUNT))
    cat <<END

### Time in the hook

Microseconds, over $((samples * 2)) submissions that are each cancelled at once. The hook is timed by a plugin
that runs before and after it. The controller's time is sdiag's mean, which includes the hook and
any wait for locks; the round trip is the client's median. A job that can start goes to an idle
partition. Nodes beyond the first $NODE_COUNT are of ${#ABSENT_HARDWARE[@]} more kinds, and are down, since they have no slurmd.

| Jobs queued | Nodes | The job | Hook, median | Controller | Hook's share | Round trip |
|--:|--:|---|--:|--:|--:|--:|
END
    start_timed_cluster long ''
    time_both_jobs "$jobs" "$NODE_COUNT"
    enqueue $((many_jobs - jobs)) "${PEOPLE[@]}"
    time_both_jobs "$many_jobs" "$NODE_COUNT"
    control destroy

    start_timed_cluster wide "far[1-$absent]" --absent-nodes "$(print_absent_nodes "$absent")"
    time_both_jobs "$jobs" "$nodes"
    control destroy
}

# The hook's time, against the controller's own. Part of perf/run.
# shellcheck disable=SC2154 # perf/run sets the variables.

readonly NODE_COUNT=6 # those with a slurmd
readonly TIMED=(plain long wide)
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
    install "$BUILD/perf/job_submit_stopwatch.so" "$cluster/plugins"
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

median() {
    sort -n | awk '{ value[NR] = $1 } END { print value[int(NR / 2) + 1]; exit !NR }'
}

# Usage: back_to_back PARTITION
# Prints the hook's median microseconds.
back_to_back() {
    submit_many "$hook_samples" "${PEOPLE[@]}" --partition="$1" --cancel | cut -d' ' -f2
}

# The same, with a process for each job, as people submit. The controller goes cold in between.
by_sbatch() {
    local sample person sbatch environment
    sbatch=$(command -v sbatch)
    mapfile -t environment <"$ROOT/perf/job.env"
    for ((sample = 0; sample < sbatch_samples; sample++)); do
        person=${PEOPLE[sample % ${#PEOPLE[@]}]}
        env --chdir=/tmp "${environment[@]}" "$sbatch" --uid="$person" --gid="$(id -g "$person")" \
            --job-name=measured <"$ROOT/perf/job.sh" 2>&1
    done | sed -n 's/.*stopwatch=//p' | median | awk '{ print $1 / 1000 }'
    scancel --name=measured
}

# Usage: take_timed_turns COMMAND...
# Prints "CLUSTER HOOK CONTROLLER". The clusters take turns, so that a machine whose speed drifts
# does not pass for an effect of their size.
take_timed_turns() {
    local round name hook
    for ((round = 1; round <= rounds; round++)); do
        for name in "${TIMED[@]}"; do
            use "$name"
            sdiag --reset >/dev/null
            hook=$("$@")
            echo "$name $hook $(mean_submission_microseconds)"
        done
    done
}

# Usage: median_turn CLUSTER COLUMN
median_turn() {
    grep "^$1 " "$lab/turns" | cut -d' ' -f"$2" | median
}

# Usage: print_hook DESCRIPTION CLUSTER JOBS NODES
print_hook() {
    printf '| %s | %s | %s ' "$1" "$(grouped "$3")" "$(grouped "$4")"
    awk -v hook="$(median_turn "$2" 2)" -v own="$(median_turn "$2" 3)" -v plain="$(median_turn plain 2)" \
        'BEGIN { printf "| %.1f | %.2f | %d | %.1f%% |\n", hook, hook / plain, own, 100 * hook / own }'
}

# Usage: time_hook DESCRIPTION COMMAND...
time_hook() {
    progress "timing the hook: $1"
    take_timed_turns "${@:2}" >"$lab/turns"
    print_hook "$1" plain "$jobs" "$NODE_COUNT"
    print_hook "$1" long "$many_jobs" "$NODE_COUNT"
    print_hook "$1" wide "$jobs" "$nodes"
}

measure_hook() {
    local absent=$((nodes - NODE_COUNT)) hook_samples=$((samples / 5 + 1)) sbatch_samples=$((samples / 25 + 1))
    cat <<END

### Time in the hook

Microseconds, as the median of $rounds turns that three clusters take in rotation. A turn is $hook_samples
submissions back to back that are each cancelled at once, or $sbatch_samples runs of sbatch. The hook's time
is the turn's median, from a plugin that runs before and after it. The controller's time is sdiag's
mean, which includes the hook and any wait for locks. A job that can start goes to an idle
partition. Nodes beyond the first $NODE_COUNT are of ${#ABSENT_HARDWARE[@]} more kinds, and are down, since they have no slurmd.

| The job | Jobs queued | Nodes | Hook | Against the smallest | Controller | Hook's share |
|---|--:|--:|--:|--:|--:|--:|
END
    start_timed_cluster long ''
    enqueue $((many_jobs - jobs)) "${PEOPLE[@]}"
    start_timed_cluster wide "far[1-$absent]" --absent-nodes "$(print_absent_nodes "$absent")"
    start_timed_cluster plain ''
    time_hook 'must wait' back_to_back lab
    time_hook 'can start' back_to_back spare
    time_hook 'must wait, by sbatch' by_sbatch
    destroy_clusters "${TIMED[@]}"
}

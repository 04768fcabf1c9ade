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

# Usage: back_to_back PARTITION
# Prints the hook's median microseconds.
back_to_back() {
    submit_many $((samples * 2)) "${PEOPLE[@]}" --partition="$1" --cancel | cut -d' ' -f2
}

# The same, with a process for each job, as people submit. The controller goes cold in between.
by_sbatch() {
    local sample person sbatch environment
    sbatch=$(command -v sbatch)
    mapfile -t environment <"$ROOT/bench/job.env"
    for ((sample = 0; sample < samples; sample++)); do
        person=${PEOPLE[sample % ${#PEOPLE[@]}]}
        env --chdir=/tmp "${environment[@]}" "$sbatch" --uid="$person" --gid="$(id -g "$person")" \
            --job-name=measured <"$ROOT/bench/job.sh" 2>&1
    done | sed -n 's/.*stopwatch=//p' | sort -n |
        awk '{ time[NR] = $1 } END { print time[int(NR / 2) + 1] / 1000; exit !NR }'
    scancel --name=measured
}

# Usage: time_hook JOBS NODES DESCRIPTION COMMAND...
time_hook() {
    local hook own
    sdiag --reset >/dev/null
    hook=$("${@:4}")
    own=$(mean_submission_microseconds)
    printf '| %s | %s | %s | %.1f | %d | %.1f%% |\n' "$(grouped "$1")" "$(grouped "$2")" "$3" \
        "$hook" "$own" "$(awk "BEGIN { print 100 * $hook / $own }")"
}

# Usage: time_each_job JOBS NODES
time_each_job() {
    time_hook "$1" "$2" 'must wait' back_to_back lab
    time_hook "$1" "$2" 'can start' back_to_back spare
    time_hook "$1" "$2" 'must wait, by sbatch' by_sbatch
}

measure_hook() {
    local absent=$((nodes - NODE_COUNT))
    cat <<END

### Time in the hook

Microseconds, over $((samples * 2)) submissions back to back that are each cancelled at once, or $samples runs of
sbatch. The hook is timed by a plugin that runs before and after it. The controller's time is
sdiag's mean, which includes the hook and any wait for locks. A job that can start goes to an idle
partition. Nodes beyond the first $NODE_COUNT are of ${#ABSENT_HARDWARE[@]} more kinds, and are down, since they have no slurmd.

| Jobs queued | Nodes | The job | Hook, median | Controller | Hook's share |
|--:|--:|---|--:|--:|--:|
END
    start_timed_cluster long ''
    time_each_job "$jobs" "$NODE_COUNT"
    enqueue $((many_jobs - jobs)) "${PEOPLE[@]}"
    time_each_job "$many_jobs" "$NODE_COUNT"
    control destroy

    start_timed_cluster wide "far[1-$absent]" --absent-nodes "$(print_absent_nodes "$absent")"
    time_each_job "$jobs" "$nodes"
    control destroy
}

# The benchmark's cluster, and the state of its queue. Part of perf/run.
# shellcheck disable=SC2154 # perf/run sets the variables.

readonly NODES='
NodeName=small[1-2] Weight=20 Gres=gpu:2080ti:2
NodeName=mixed[1-2] Weight=30 Gres=gpu:titanrtx:2,gpu:2080ti:2
NodeName=big[1-2]   Weight=40 Gres=gpu:a100_80gb:4 RealMemory=128000'

# slurm.conf cannot empty a key, so this restates one default.
readonly DEFAULT_PARAMETERS=batch_sched_delay=3

# Usage: start_bench_cluster NAME ABSENT_NODESET [OPTION...]
# The partition lab gets busy, and spare stays idle. The scheduler has Slurm's defaults in place of
# the tests' hasty ones, and cancelled jobs are soon forgotten.
start_bench_cluster() {
    start_cluster "$1" --nodes "$NODES" \
        --partitions "PartitionName=lab Nodes=small1,mixed1,big1${2:+,$2} Default=YES" \
        --partitions "PartitionName=spare Nodes=small2,mixed2,big2${2:+,$2}" \
        --slurm-conf "SchedulerParameters=$DEFAULT_PARAMETERS" \
        --slurm-conf $'PreemptType=preempt/none\nPreemptMode=OFF\nMinJobAge=2' \
        --slurm-conf "MaxJobCount=$(((jobs + many_jobs) * 2 + 10000))" "${@:3}"
}

# Usage: statistic LABEL
# Prints the first figure that sdiag has under that label.
statistic() {
    sdiag | awk -F: -v label="$1" '$1 ~ "^[ \t]*" label "$" && !found++ { print $2 + 0 }'
}

# Usage: has_jobs COUNT SQUEUE_OPTION...
has_jobs() {
    [[ $(squeue --noheader --format=%i "${@:2}" | wc -l) -eq $1 ]]
}

# Five people take two each of the ten GPUs in lab.
occupy_lab() {
    local holder
    for holder in "${HOLDERS[@]}"; do
        submit_one "$holder" --gres=gpu:2 >/dev/null
    done
    await 90 has_jobs "${#HOLDERS[@]}" --states=running
}

# Usage: enqueue COUNT USER...
enqueue() {
    local half=$(($1 / 2)) other
    progress "queueing $1 jobs on ${cluster##*/}"
    submit_many "$half" "${@:2}" >/dev/null &
    other=$!
    submit_many $(($1 - half)) "${@:2}" >/dev/null
    wait "$other"
}

# Usage: grouped NUMBER
grouped() {
    sed -E ':again; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; t again' <<<"$1"
}

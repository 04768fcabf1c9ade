# A job behind one person's long queue. Part of perf/run.
# shellcheck disable=SC2154 # perf/run sets the variables.

# Prints the seconds from another person's sbatch until the job runs.
time_to_start() {
    local started=$EPOCHREALTIME id
    id=$(submit_one "${PEOPLE[1]}" --gres=gpu:1)
    await 180 has_jobs 1 --jobs="$id" --states=running
    awk "BEGIN { printf \"%.1f\", $EPOCHREALTIME - $started }"
    scancel "$id"
    await 60 has_jobs 0 --jobs="$id"
}

# Usage: time_scheduler TITLE TRIALS
time_scheduler() {
    local waits='' trial
    progress "starting jobs with $1"
    sdiag --reset >/dev/null
    for ((trial = 0; trial < $2; trial++)); do
        waits+=${waits:+, }$(time_to_start)
    done
    printf '| %s | %s | %.1f | %.1f | %d |\n' "$1" "$waits" "$(statistic 'Mean cycle')e-3" \
        "$(statistic 'Max cycle')e-3" "$(statistic 'Total cycles')"
}

measure_limit() {
    start_bench_cluster limit ''
    enqueue $((jobs + 2)) "${PEOPLE[0]}"
    await 90 has_jobs 2 --states=running
    cat <<END

### Behind $(grouped "$jobs") jobs that wait on one person's limit

Another person submits a job for a free GPU, and another as soon as that has started. Slurm lets
any batch job wait up to 3 seconds (batch_sched_delay). The cycles are the main scheduler's.

| SchedulerParameters | Seconds until it runs | Mean cycle, ms | Longest cycle, ms | Cycles |
|---|--:|--:|--:|--:|
END
    time_scheduler "Slurm's defaults" 5
    control destroy
}

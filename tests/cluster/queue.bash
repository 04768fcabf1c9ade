# What the tests of the queue share.

# shellcheck disable=SC2034 # The test files use it.
LIMITS=(-t 10 --mem=1G)

# Usage: assert_holds USER GPUS
assert_holds() {
    local id total=0
    for id in $(squeue --noheader --array --user="$1" --states=RUNNING --format=%i); do
        total=$((total + $(gpus_of "$id")))
    done
    assert_equal "$1 holds $total" "$1 holds $2"
}

# Usage: assert_settles USER GPUS
# The scheduler has looked at all the user's waiting jobs, and they hold that many GPUs.
assert_settles() {
    eventually assert_holds "$1" "$2" && eventually all_wait_for_licenses "$1" && assert_holds "$1" "$2"
}

all_wait_for_licenses() {
    assert_equal "$(squeue --noheader --user="$1" --states=PENDING --format=%r | sort -u)" Licenses
}

# Usage: assert_peak FILE JOBS GPUS
# The file has a line "+N" for each job that started with N GPUs, and "-N" for each that ended.
assert_peak() {
    assert_equal "$(awk '{ held += $1; if (held > peak) peak = held; ended += $1 < 0 }
        END { print ended " ended, peak " peak }' "$1")" "$2 ended, peak $3"
}

# Usage: job USER OPTION...
job() {
    submit "$1" "${LIMITS[@]}" "${@:2}"
}

# Usage: grant USER MAX
grant() {
    write_conduct_conf '[grant more]' "user = $1" 'until = 2999-01-01' "gpu-limit.max = $2"
}

# The scheduler has been round at least once since this began, and so has backfill.
let_scheduler_pass() {
    local id
    id=$(job root --wrap=true : "${LIMITS[@]}")
    wait_state COMPLETED "$id"
}

assert_pending() {
    local id
    let_scheduler_pass
    for id; do
        assert_field "$id" JobState PENDING || return
    done
}

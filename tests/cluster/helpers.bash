# What the cluster tests share. A file begins:
#
#   load helpers
#   setup_file() { start_cluster; }    # with any options of `scripts/cluster start`
#
# Each test then runs in $CLUSTER/work, and its jobs are cancelled after it. A file that defines its
# own setup, teardown or teardown_file calls cluster_setup, cluster_teardown or stop_cluster in it.
# shellcheck disable=SC2034 # The test files use the variables.

bats_require_minimum_version 1.5.0

ROOT=$(realpath "${BASH_SOURCE[0]%/*}/../..")
# A relative BUILD starts at the repository's root, as it does for make.
BUILD=$(cd "$ROOT" && realpath -m "${BUILD:-build}")
export BUILD

# Accounts that every Debian system has, so that the tests create none.
USER_A=daemon
USER_B=bin
USER_C=sys

# Usage: start_cluster [OPTION...]
# Sets CLUSTER, CONTROLLER_LOG and SLURM_CONF, and puts conduct and nodecheck in PATH. The cluster
# ends with the shell that started it: the file's in setup_file, the test's in a test.
start_cluster() {
    # What a surrounding job or the caller's profile has set would change the requests.
    unset "${!SBATCH_@}" "${!SALLOC_@}" "${!SQUEUE_@}" "${!SINFO_@}" "${!SLURM_JOB@}" SLURMD_NODENAME
    CLUSTER=$(mktemp -d /tmp/conduct-test.XXXXXX)
    export CLUSTER CONTROLLER_LOG=$CLUSTER/log/slurmctld.log
    "$ROOT/scripts/cluster" start "$CLUSTER" --owner $$ "$@" || return
    # shellcheck source=/dev/null
    source "$CLUSTER/env"
}

# Under `make cluster-tests` the daemons' logs are kept beside the file's output.
stop_cluster() {
    [[ -d ${CLUSTER:-} ]] || return 0
    rmdir "$CLUSTER" 2>/dev/null && return
    cluster stop || return
    [[ -z ${CLUSTER_LOGS:-} ]] || cp -R --no-preserve=mode "$CLUSTER/log/." "$CLUSTER_LOGS"
    cluster destroy
}

# Usage: cluster COMMAND
# Runs a command of scripts/cluster, such as restart-controller, on this file's cluster.
cluster() {
    "$ROOT/scripts/cluster" "$1" "$CLUSTER"
}

cluster_setup() {
    # An interrupted run takes the cluster down, so the teardown must not wait for an answer from it.
    trap 'INTERRUPTED=yes; exit 143' TERM
    [[ ! -d ${CLUSTER:-}/work ]] || cd "$CLUSTER/work" || return
}

# bats shows this output only when the test has failed.
cluster_teardown() {
    [[ -f ${CLUSTER:-}/run/slurmctld.pid && -z ${INTERRUPTED:-} ]] || return 0
    if [[ -z ${BATS_TEST_COMPLETED:-} ]]; then
        echo "--- the controller's log ends:"
        tail -n 25 "$CONTROLLER_LOG"
    fi
    kill -0 "$(controller_pid)" || fail "The controller has died." || return
    [[ -n ${BATS_TEST_COMPLETED:-} ]] || squeue --format='%i %u %P %T %r %N %b' | head -n 20
    cancel_all
}

setup() {
    cluster_setup
}

teardown() {
    cluster_teardown
}

teardown_file() {
    stop_cluster
}

# Starts a webhook that keeps what it is sent in $HOOK. Give $HOOK/url as url_file, and end it with
# `kill "$HOOK_PID"`.
start_lab_webhook() {
    export HOOK=$BATS_FILE_TMPDIR/webhook
    "$ROOT/tests/webhook.py" "$HOOK" >/dev/null 2>&1 3>&- &
    export HOOK_PID=$!
    eventually test -s "$HOOK/url"
}

# Usage: heard FILTER
# Prints the announcements that the jq filter selects, and fails if there is none.
heard() {
    jq --compact-output "select($1)" "$HOOK/bodies" | grep .
}

controller_pid() {
    cat "$CLUSTER/run/slurmctld.pid"
}

# Usage: write_conduct_conf LINE...
# Replaces conduct.conf in one step, keeping state_dir. The lines start inside [conduct].
write_conduct_conf() {
    printf '%s\n' '[conduct]' "state_dir = $CLUSTER/conduct-state" "$@" >"$CLUSTER/conduct.conf.new"
    mv "$CLUSTER/conduct.conf.new" "$CLUSTER/conduct.conf"
}

# Usage: as USER PROGRAM [ARGUMENT...]
as() {
    local user=$1
    shift
    setpriv --reuid="$user" --regid="$(id -g "$user")" --init-groups \
        env -u TMPDIR USER="$user" LOGNAME="$user" HOME="${CLUSTER:-/nonexistent}/work" "$@"
}

# Usage: eventually [-t SECONDS] COMMAND...
# Polls until the command succeeds, for 30 seconds by default. The command runs in a subshell, and
# only its last output is shown. Its arguments are expanded once, so put any $(...) in a function.
eventually() {
    local seconds=30 deadline seen
    if [[ $1 == -t ]]; then
        seconds=$2
        shift 2
    fi
    deadline=$((SECONDS + seconds))
    until seen=$("$@" 2>&1); do
        [[ $SECONDS -le $deadline ]] || fail "Still failing after $seconds s: $*" "$seen" || return
        sleep 0.2
    done
    [[ -z $seen ]] || echo "$seen"
}

# Usage: submit USER [SBATCH_OPTION...] [SCRIPT]
# Prints the job's id; what the user reads goes to stderr. Without --wrap or a script, the job
# sleeps until it is cancelled.
submit() {
    local user=$1 argument previous='' work=(--wrap='exec sleep 3600')
    shift
    for argument; do
        [[ $argument != --wrap && $argument != --wrap=* ]] || work=()
        if [[ -f $argument && ! $previous =~ ^(-[eioJ]|--(error|input|output|job-name))$ ]]; then
            work=()
        fi
        previous=$argument
    done
    as "$user" sbatch --parsable "$@" "${work[@]}"
}

# Usage: job_field ID FIELD
# Prints a field of `scontrol show job`, or nothing if the job has none. For an array or a
# heterogeneous job, name one part (ID_3, ID+1); a bare ID gives the first that Slurm lists.
job_field() {
    local record
    record=$(scontrol show job "$1") || return
    awk -v key="$2=" '
        /^$/ { exit }
        { sub(/^ +/, "") }
        # These are free text, and have the rest of their line.
        /^(AdminComment|Command|Comment|Extra|Std(Err|In|Out)|SubmitLine|SystemComment|WorkDir)=/ {
            if (index($0, key) == 1) { sub(/ $/, ""); print substr($0, length(key) + 1); exit }
            next
        }
        at = index(" " $0, " " key) {
            value = substr($0, at + length(key))
            if (key != "JobName=") sub(/ .*/, "", value)
            print value
            exit
        }' <<<"$record"
}

job_state() {
    job_field "$1" JobState
}

# Usage: assert_field ID FIELD VALUE
assert_field() {
    local value
    value=$(job_field "$1" "$2") || return
    [[ $value == "$3" ]] || fail "Job $1 has $2=$value, not $3."
}

# Usage: wait_state STATE ID...
wait_state() {
    local id
    for id in "${@:2}"; do
        eventually assert_field "$id" JobState "$1" || return
    done
}

wait_running() {
    wait_state RUNNING "$@"
}

# Prints "TYPE COUNT" for the GPUs allocated on each node. Nodes that got the same share a line.
allocated_gpus() {
    local record nodes gres count
    record=$(scontrol --details show job "$1") || return
    if [[ $record == *CPU_IDs=* && ! $record =~ JobState=(RUNNING|SUSPENDED|PENDING) ]]; then
        fail "Job $1 has ended, and Slurm no longer lists its GPUs." || return
    fi
    sed -En 's/^ +Nodes=([^ ]+) CPU_IDs=.* GRES=(.*)/\1 \2/p' <<<"$record" |
        while read -r nodes gres; do
            count=$(scontrol show hostnames "$nodes" | wc -l)
            sed -E 's/\([^)]*\)//g; s/,/\n/g' <<<"$gres" | awk -F: -v nodes="$count" '
                $1 == "gpu" && $NF > 0 { print (NF > 2 ? $2 : "gpu"), $NF * nodes }'
        done
}

# Usage: gpus_of ID
# Prints how many GPUs Slurm has allocated, over all parts of an array or a heterogeneous job.
gpus_of() {
    local gpus
    gpus=$(allocated_gpus "$1") || return
    awk '{ total += $2 } END { print total + 0 }' <<<"$gpus"
}

# Usage: gpu_types_of ID
# Prints the types of those GPUs, sorted and joined by commas: "2080ti,titanrtx".
gpu_types_of() {
    local gpus
    gpus=$(allocated_gpus "$1") || return
    cut -d' ' -f1 <<<"$gpus" | sort -u | paste -sd,
}

# Cancels every job, and waits until the nodes are free.
cancel_all() {
    eventually -t 60 cancel_remaining
}

cancel_remaining() {
    local jobs
    jobs=$(squeue --all --noheader --format='%F %T') || return
    [[ -n $jobs ]] || return 0
    awk '$2 != "COMPLETING" { print $1 }' <<<"$jobs" | sort -u | xargs -r scancel --quiet
    fail "Jobs remain:" "$jobs"
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# Prints text as one line, without the prefix that Slurm's commands put before each line.
unwrapped() {
    LC_ALL=C sed -E 's/^(sbatch|srun|salloc|scontrol|scrontab): (error: )?//' <<<"$1" |
        LC_ALL=C tr -s ' \n' ' '
}

contains() {
    [[ $1 == *"$2"* || $(unwrapped "$1") == *"$2"* ]]
}

# Usage: assert_contains TEXT PART
# PART may be wrapped over several lines of TEXT.
assert_contains() {
    [[ $# -eq 2 && -n $2 ]] || fail "usage: assert_contains TEXT PART" || return
    contains "$1" "$2" || fail "Expected to find: $2" "in:" "$1"
}

# Usage: refute_contains TEXT PART
refute_contains() {
    [[ $# -eq 2 && -n $2 ]] || fail "usage: refute_contains TEXT PART" || return
    ! contains "$1" "$2" || fail "Expected not to find: $2" "in:" "$1"
}

# Usage: assert_equal ACTUAL EXPECTED
assert_equal() {
    [[ $# -eq 2 ]] || fail "usage: assert_equal ACTUAL EXPECTED" || return
    [[ $1 == "$2" ]] || fail "Expected: $2" "     Got: $1"
}

# Usage: assert_logged TEXT
# Waits for the text to appear in the controller's log.
assert_logged() {
    eventually grep -qaF -- "$1" "$CONTROLLER_LOG"
}

# The private clusters of perf/run and scripts/soak, and their people. Each cluster has a name.
# shellcheck disable=SC2034 # The scripts use the variables.

BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
export BUILD LC_ALL=C

# Accounts that every Debian system has.
readonly HOLDERS=(daemon bin sys games man)
readonly PEOPLE=(lp mail news uucp proxy www-data backup list)

die() {
    printf '%s\n' "${0##*/}: $1" "${@:2}" >&2
    exit 1
}

progress() {
    printf '[%3d s] %s\n' "$SECONDS" "$*" >&2
}

usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# Usage: set_count VARIABLE OPTION VALUE
set_count() {
    [[ ${3-} =~ ^[1-9][0-9]*$ ]] || die "$2 needs a positive number."
    printf -v "$1" %s "$3"
}

# Usage: open_lab ARGUMENT...
# Becomes root, with the script's arguments, and makes the folder $lab for its clusters.
open_lab() {
    if [[ $EUID -ne 0 ]]; then
        echo "This runs the jobs of several users, so it goes through sudo." >&2
        exec sudo env BUILD="$BUILD" SLURM_PREFIX="${SLURM_PREFIX:-}" TMPDIR="${TMPDIR:-/tmp}" "$0" "$@"
    fi
    unset "${!SBATCH_@}" "${!SALLOC_@}" "${!SQUEUE_@}" "${!SCANCEL_@}" "${!SLURM_JOB@}"
    lab=$(mktemp -d "${TMPDIR:-/tmp}/conduct-lab.XXXXXX")
    chmod 755 "$lab"
    trap close_lab EXIT
    trap 'exit 130' INT TERM HUP
}

# After a failure the clusters' logs stay.
close_lab() {
    local status=$? env
    jobs -rp | xargs -r kill 2>/dev/null || true
    for env in "$lab"/*/env; do
        [[ -f $env ]] || continue
        [[ $status -eq 0 ]] || cp -R "${env%/env}/log" "${env%/env}-log"
        "$ROOT/scripts/cluster" destroy "${env%/env}"
    done
    if [[ $status -eq 0 ]]; then
        rm -rf "$lab"
    else
        echo "The logs are in $lab." >&2
    fi
}

# Usage: use NAME
# Points Slurm's commands and $cluster at that cluster.
use() {
    cluster=$lab/$1
    # shellcheck source=/dev/null
    source "$cluster/env"
}

# Usage: start_cluster NAME [OPTION...]
start_cluster() {
    "$ROOT/scripts/cluster" start "$lab/$1" --owner $$ "${@:2}"
    use "$1"
}

# Usage: control COMMAND
# Runs a command of scripts/cluster on the cluster in use.
control() {
    "$ROOT/scripts/cluster" "$1" "$cluster"
}

# Usage: destroy_clusters NAME...
destroy_clusters() {
    local name
    for name; do
        use "$name"
        control destroy
    done
}

# Usage: set_slurm KEY VALUE
set_slurm() {
    sed -i "/^$1=/d" "$SLURM_CONF"
    echo "$1=$2" >>"$SLURM_CONF"
}

# Usage: await SECONDS COMMAND...
await() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        [[ $SECONDS -le $deadline ]] || die "gave up after $1 seconds on: ${*:2}"
        sleep 0.1
    done
}

# Usage: submit_many COUNT USER... [OPTION...]
# Submits the ordinary job. perf/submit.c has the options, and says what is printed.
submit_many() {
    "$BUILD/perf/submit" "$ROOT/perf/job.sh" "$ROOT/perf/job.env" "$@"
}

# Usage: submit_one USER SBATCH_OPTION...
# Prints the id of a job that sleeps.
submit_one() {
    sbatch --parsable --uid="$1" --gid="$(id -g "$1")" --chdir=/tmp --output=/dev/null \
        --time=60 --mem=1G --wrap='exec sleep 3600' "${@:2}"
}

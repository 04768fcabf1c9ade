# slurmctld under valgrind. Part of scripts/soak.
# shellcheck disable=SC2154 # scripts/soak sets the variables.

readonly VALGRIND='valgrind --xml=yes --xml-file=valgrind.xml --child-silent-after-fork=yes
    --leak-check=full --show-leak-kinds=definite,indirect,possible --num-callers=60
    --keep-debuginfo=yes --error-limit=no --fair-sched=yes'

# The answer, and sbatch's options. A refusal names its rule. After "then" comes an edit of a job,
# and the answer is the edit's.
readonly LIMITS='--time=60 --mem=1G'
readonly REQUESTS=(
    "accepted        $LIMITS --gres=gpu:1"
    "gpu-limit       $LIMITS --gres=gpu:2 --nodes=2"
    "accepted        $LIMITS --gpus=1 : $LIMITS --gpus=1"
    "accepted        $LIMITS --hold --gres=gpu:1 then Gres=gpu:2"
    "require-limits  --gpus=1"
    "accepted        $LIMITS --array=0-3 --gpus=1 --comment=gpumem=4G"
    "gpu-limit       $LIMITS --gpus=2 : $LIMITS --gpus=1"
    "refused         $LIMITS --hold --gres=gpu:1 then Gres=gpu:4"
    "accepted        $LIMITS --gpus=3 --comment=exception=deadline"
    "debug-no-gpu    $LIMITS --gpus=1 --partition=debug"
    "accepted        --mem=1G --gpus=1 --comment=purpose=benchmark"
    "accepted        $LIMITS --hold --gpus=1 then Comment=gpumem=20G"
    "small-gpu-first $LIMITS --gpus=1 --comment=gpumem=900G"
    "accepted        $LIMITS --exclusive --licenses=matlab"
    "accepted        $LIMITS --gpus=4 --partition=idle"
    "accepted        $LIMITS --gres=gpu:a100_80gb:1 --test-only"
)

# While slurmctld reads its configuration again it drops some connections, before any plugin runs.
readonly DROPPED='Zero Bytes|reset by peer|missing socket|authentication error|Unexpected message'
readonly ATTEMPTS=10

as() {
    setpriv --reuid="$1" --regid="$(id -g "$1")" --init-groups env -u TMPDIR "${@:2}"
}

# Usage: send USER REQUEST
# Most jobs are cancelled, or scheduling them would take all of the slowed controller's time.
send() {
    local options id status=0
    read -ra options <<<"${2% then *}"
    id=$(as "$1" sbatch --parsable --chdir=/tmp --output=/dev/null "${options[@]}" \
        --wrap='CUDA_VISIBLE_DEVICES=0 sleep 1') || return
    if [[ $2 == *' then '* ]] && ! as "$1" scontrol update JobId="$id" "${2#* then }"; then
        echo '[refused]'
        status=1
    fi
    [[ $((id % 7)) -eq 0 ]] || scancel "$id" >/dev/null 2>&1
    return "$status"
}

# Usage: ask USER REQUEST_NUMBER
# Prints "accepted", "refused", or a line that starts with "wrong".
ask() {
    local answer request said attempt
    read -r answer request <<<"${REQUESTS[$2 % ${#REQUESTS[@]}]}"
    for ((attempt = 0; attempt < ATTEMPTS; attempt++)); do
        said=$(send "$1" "$request" 2>&1) && said='[accepted]'
        [[ $said =~ $DROPPED ]] || break
    done
    if [[ $said != *"[$answer]"* || $said =~ $DROPPED ]]; then
        echo "wrong: $request: expected $answer, and got: ${said//$'\n'/ }"
    elif [[ $answer == accepted ]]; then
        echo accepted
    else
        echo refused
    fi
}

run_submitter() {
    local request
    for ((request = 0; request < requests; request++)); do
        ask "${PEOPLE[$1 % ${#PEOPLE[@]}]}" $(($1 + request * (submitters | 1)))
    done
}

times_logged() {
    grep -ac "$1" "$cluster/log/slurmctld.log" || true
}

has_loaded_since() {
    [[ $(times_logged 'conduct: loaded') -gt $1 ]]
}

# Usage: replace_file NAME LINE...
# Waits for the reload.
replace_file() {
    local loads
    loads=$(times_logged 'conduct: loaded')
    printf '%s\n' "${@:2}" >"$lab/new-file"
    mv "$lab/new-file" "$cluster/$1"
    await 120 has_loaded_since "$loads"
}

# From 23.11 slurmctld reconfigures by executing itself afresh, which would end valgrind's watch.
reconfigures_in_place() {
    [[ $(sinfo --version) =~ \ (22\.|23\.02) ]]
}

# Changes that leave every answer as it was: a policy that works, one that fails as it runs, one
# that does not load, a setting, and Slurm's own configuration.
disturb() {
    local check=("local _ = job.name:rep(99)" "return job.no_such_field" "end end")
    replace_file conduct.d/soak.lua "-- Version $1" \
        "return { summary = 'Soak', check = function(job) ${check[$1 % 3]} end }"
    replace_file conduct.conf "$settings" '[notebook-time]' "max_time = $(($1 + 8))h"
    ! reconfigures_in_place || scontrol reconfigure
}

keep_disturbing() {
    local turn=0
    while :; do
        disturb $((turn++))
        echo "$turn" >"$lab/turns"
        [[ ! -e $lab/submitted ]] || break
    done
}

run_submitters() {
    local submitter disturber pids=()
    keep_disturbing &
    disturber=$!
    for ((submitter = 0; submitter < submitters; submitter++)); do
        run_submitter "$submitter" >>"$lab/answers" &
        pids+=($!)
    done
    wait "${pids[@]}"
    touch "$lab/submitted"
    wait "$disturber" || echo 'wrong: a reload or a reconfigure failed' >>"$lab/answers"
}

# Slurm unloads its plugins when their list changes. The plugin must then come back whole.
unload_and_load() {
    local loads plugins
    reconfigures_in_place || return 0
    loads=$(times_logged 'conduct: loaded')
    for plugins in logging conduct; do
        set_slurm JobSubmitPlugins "$plugins"
        scontrol reconfigure
    done
    await 120 has_loaded_since "$loads"
    { ask "${PEOPLE[0]}" 0; ask "${PEOPLE[0]}" 1; } >>"$lab/answers"
}

soak_valgrind() {
    local settings
    command -v valgrind >/dev/null || die "valgrind is not installed. Run scripts/deps test."
    progress "starting slurmctld under valgrind"
    start_cluster valgrind --wrapper "${VALGRIND//$'\n'/}" --conduct-conf 'time_budget = 5s' \
        --slurm-conf $'MessageTimeout=500\nMinJobAge=2\nSchedulerParameters=batch_sched_delay=3'
    settings=$(<"$cluster/conduct.conf")
    progress "$submitters submitters, with $requests requests each"
    run_submitters
    progress "unloading the plugin, loading it and stopping"
    unload_and_load
    control stop-controller

    echo "Under valgrind: $(grep -c ^accepted "$lab/answers") requests accepted and" \
        "$(grep -c ^refused "$lab/answers") refused, from $submitters submitters." \
        "Rounds of a policy reload, a settings reload and, before Slurm 23.11, a reconfigure: $(<"$lab/turns")."
    awk -f "$ROOT/scripts/lib/valgrind-faults.awk" "$cluster/log/valgrind.xml" ||
        die "valgrind finds fault with the plugin."
    ! grep -m 10 ^wrong "$lab/answers" || die "some answers were wrong."
    control destroy
}

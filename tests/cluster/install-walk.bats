#!/usr/bin/env bats
# The commands of docs/install.md, on a cluster that is in use. Each test carries on from the last,
# and the jobs of all of them must finish in the end.

load helpers

LIMITS=(--time=10 --mem=1G)

setup_file() {
    start_cluster --no-plugin --nodes 'NodeName=gpu[1-2] Gres=gpu:2080ti:4'
    cat >"$CLUSTER/job_submit.lua" <<'END'
function slurm_job_submit(job)
  if job.partition == "old-name" then job.partition = "lab" end
  return slurm.SUCCESS
end
function slurm_job_modify() return slurm.SUCCESS end
END
    echo JobSubmitPlugins=lua >>"$SLURM_CONF"
    cp "$SLURM_CONF" "$CLUSTER/original.conf"
    sed "s|^;state_dir = .*|state_dir = $CLUSTER/conduct-state|" "$ROOT/etc/conduct.conf" >"$CLUSTER/conduct.conf"
    cluster restart-controller
}

teardown() {
    kill -0 "$(controller_pid)"
}

sudo() {
    "$@"
}

# Usage: follow HEADING NUMBER
# Runs that block of commands under that heading of the page.
follow() {
    local commands
    commands=$(awk -v heading="$1" -v wanted="$2" '
        /^#+ / { is_under = substr($0, index($0, " ") + 1) == heading }
        /^ *```$/ { is_inside = 0 }
        is_inside { print }
        is_under && /^ *```sh$/ { is_inside = ++count == wanted }' "$ROOT/docs/install.md")
    [[ -n $commands ]] || fail "The page has no block $2 under $1." || return
    commands=${commands//systemctl restart slurmctld/cluster restart-controller}
    eval "${commands//\/etc\/slurm/$CLUSTER}"
}

# Usage: add_job NAME USER SBATCH_OPTION...
# The job runs until the file `finish` exists. Its id is kept in NAME.id.
add_job() {
    submit "$2" --partition=old-name "${@:3}" \
        --wrap="echo started >>$1.log; until [ -e finish ]; do sleep 0.3; done; echo finished >>$1.log" >"$1.id"
}

is_refused() {
    assert_contains "$("$@" 2>&1)" '[gpu-limit]'
}

@test "before: jobs run and wait, some for the site's licence" {
    add_job running "$USER_A" --gpus=3 --mem=1G --licenses=matlab:2
    wait_running "$(<running.id)"
    add_job waiting "$USER_A" --gpus=3 --mem=1G --licenses=matlab:1
    eventually assert_field "$(<waiting.id)" Reason Licenses

    run -1 conduct doctor
    assert_contains "$output" 'JobSubmitPlugins does not list conduct'
}

@test "audit: the site's script and licence stay, and no user notices" {
    run -0 follow '1. Audit' 1
    assert_contains "$output" 'The running slurmctld has not loaded the plugin'
    follow '1. Audit' 2
    # A newer slurmctld starts afresh at a reconfigure.
    needs_no_restart() {
        refute_contains "$(conduct doctor)" 'restart slurmctld'
    }
    eventually needs_no_restart
    run -0 conduct doctor
    assert_contains "$output" 'with mode = audit, no job is refused'

    run -0 add_job audited "$USER_B" --gpus=3 "${LIMITS[@]}" --licenses=matlab:1
    assert_equal "$output" ''
    assert_field "$(<audited.id)" Partition lab
    assert_field "$(<audited.id)" Licenses matlab:1
    eventually assert_field "$(<audited.id)" Reason Licenses

    # check does not run the script, so it cannot be sure.
    run -0 as "$USER_B" conduct check --partition=old-name "${LIMITS[@]}" --wrap=true
    assert_contains "$output" 'unless another job_submit plugin (lua) changes the job'
}

@test "read: the report says who would have been refused" {
    names_them() {
        assert_contains "$(follow '2. Read' 1)" "were the rules enforced rule user submissions edits gpu-limit $USER_B 1 0"
    }
    eventually names_them
}

@test "enforce: new jobs are refused or wait their turn, with no restart" {
    follow '3. Enforce' 1
    eventually is_refused follow '3. Enforce' 2

    add_job first "$USER_C" --gpus=2 "${LIMITS[@]}"
    wait_running "$(<first.id)"
    add_job second "$USER_C" --gpus=2 "${LIMITS[@]}"
    add_job third "$USER_C" --gpus=2 "${LIMITS[@]}"
    add_job licensed "$USER_C" --gpus=1 "${LIMITS[@]}" --licenses=matlab:1
    eventually assert_field "$(<second.id)" Reason Licenses
    assert_contains "$(job_field "$(<second.id)" Licenses)" gpu_limit_
    for name in waiting audited; do
        assert_field "$(<$name.id)" Licenses matlab:1
        assert_field "$(<$name.id)" Reason Licenses
    done
}

@test "upgrade: doctor asks for the restart that loads the new plugin" {
    install "$BUILD/job_submit_conduct.so" "$CLUSTER/plugins"
    run -0 conduct doctor
    assert_contains "$output" 'still has the plugin from before the upgrade'
}

@test "removal: every job keeps its own licence, and runs exactly once" {
    sed -i 's/^JobSubmitPlugins=lua,conduct$/JobSubmitPlugins=lua/' "$SLURM_CONF"
    cluster restart-controller
    follow 'Removing it' 1
    cp "$CLUSTER/original.conf" "$SLURM_CONF"
    rm "$CLUSTER/plugins/job_submit_conduct.so"
    cluster restart-controller

    assert_field "$(<licensed.id)" Licenses matlab:1
    wait_running "$(<running.id)" "$(<first.id)" "$(<second.id)"
    touch finish
    for name in running waiting audited first second third licensed; do
        wait_state COMPLETED "$(<$name.id)"
        assert_equal "$(xargs <$name.log)" 'started finished'
    done
}

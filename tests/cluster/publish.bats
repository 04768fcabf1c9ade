#!/usr/bin/env bats
# A login node has only publish_dir, and its users can read none of the controller's files. The
# tests follow one another.

load helpers
load web

SECRET=hook-5ecre7

# Usage: configure [LINE...]
# The lines end the controller's conduct.conf.
configure() {
    umask 077
    write_conduct_conf "publish_dir = $PUBLISHED" 'language = pt' \
        '[notify]' "url = $(<"$HOOK/url")/$SECRET" \
        '[data]' 'register = register' \
        '[program Heat]' 'command = echo heat' \
        '[grant deadline]' "user = $USER_C" 'gpu-limit.max = 4' 'until = 2099-12-31' "$@"
    umask 022
}

setup_file() {
    export HOOK=$BATS_FILE_TMPDIR/webhook
    "$ROOT/tests/webhook.py" "$HOOK" >/dev/null 2>&1 3>&- &
    export HOOK_PID=$!
    eventually test -s "$HOOK/url"
    start_cluster --backup --nodes 'NodeName=big Gres=gpu:a100_80gb:8' \
        --slurm-conf SlurmctldParameters=enable_configless
    export LOGIN=$CLUSTER/login PUBLISHED=$CLUSTER/shared/conduct
    mkdir "$LOGIN" "$CLUSTER/shared"
    mkdir -m 1777 "$CLUSTER/register"
    ln -s "$SLURM_CONF" "$LOGIN"
    printf '[conduct]\npublish_dir = %s\n' "$PUBLISHED" >"$LOGIN/conduct.conf"
    cp "$ROOT"/etc/examples/projects.{lua,txt} "$CLUSTER/conduct.d"
    chmod 700 "$CLUSTER"/conduct{.d,-state}
    configure
    eventually test -s "$PUBLISHED/rules.json"
}

teardown() {
    revive_mount
    web_teardown
}

teardown_file() {
    kill "$HOOK_PID"
    stop_cluster
}

# Usage: login USER ARGUMENT...
# Runs conduct on the login node.
login() {
    SLURM_CONF=$LOGIN/slurm.conf as "$1" conduct "${@:2}"
}

# Usage: assert_login FILTER EXPECTED USER ARGUMENT...
assert_login() {
    assert_json "$(login "${@:3}")" "$1" "$2"
}

# Usage: assert_verdict STATUS USER SBATCH_OPTION...
# Both sbatch and `conduct check` exit with STATUS. Leaves what the latter says in $output.
assert_verdict() {
    local job=(--time=5 --mem=100M "${@:3}" --wrap=true)
    run "-$1" as "$2" sbatch --test-only "${job[@]}"
    run "-$1" login "$2" check "${job[@]}"
}

kill_mount() {
    "$ROOT/tests/stubs/dead-mount.py" "$CLUSTER/shared" $$ 3>&- &
    DEAD_MOUNT_PID=$!
    eventually grep -qF " $CLUSTER/shared " /proc/self/mountinfo
}

revive_mount() {
    [[ -n ${DEAD_MOUNT_PID:-} ]] || return 0
    kill "$DEAD_MOUNT_PID"
    wait "$DEAD_MOUNT_PID" || true
    umount --lazy "$CLUSTER/shared"
    DEAD_MOUNT_PID=''
}

has_stuck_copy() {
    pgrep --parent "$(controller_pid)" conduct-publish
}

# Usage: configless SET_UP ARGUMENT...
# Runs conduct as USER_B where Slurm has no folder of settings, after the shell code SET_UP.
configless() {
    export -f as
    # shellcheck disable=SC2016 # The inner shell expands them.
    env -u SLURM_CONF CONDUCT_CONF="$LOGIN/conduct.conf" unshare --mount bash -ec '
        [[ ! -d /etc/slurm ]] || mount -t tmpfs none /etc/slurm
        mount -t tmpfs none /run
        mkdir -p /run/munge /run/slurm/conf
        ln -s "$CLUSTER/run/munge.socket" /run/munge/munge.socket.2
        eval "$1"
        as "${@:2}"' - "$1" "$USER_B" conduct "${@:2}"
}

@test "a user who can read only publish_dir gets the controller's verdicts, in its language" {
    local file
    for file in conduct.conf conduct.d/gpu-limit.lua conduct-state/last-good.json; do
        run ! as "$USER_B" cat "$CLUSTER/$file"
    done
    assert_verdict 0 "$USER_B" --gpus=2
    assert_verdict 0 "$USER_C" --gpus=4
    assert_verdict 0 "$USER_B" --comment=project=speech
    assert_verdict 1 "$USER_B" --comment=project=bridges
    assert_contains "$output" "climate, proteins"
    assert_verdict 1 "$USER_B" --gpus=4
    local said=$output
    run ! as "$USER_B" sbatch --time=5 --mem=100M --gpus=4 --wrap=true
    assert_contains "$said" "$(sed -En '1s/^sbatch: (error: )?//p' <<<"$output")"
    refute_contains "$said" "This job"

    run -0 login "$USER_B" rules --json
    assert_equal "$output" "$(conduct rules --json --config "$CLUSTER/conduct.conf")"
    run -0 login "$USER_B" doctor
    assert_contains "$output" "No problems with this login node"
}

@test "an edit is published once it is in force, and a broken one is not" {
    echo bridges >>"$CLUSTER/conduct.d/projects.txt"
    eventually login "$USER_B" check --time=5 --mem=100M --comment=project=bridges --wrap=true

    cp "$CLUSTER/conduct.d/lib/gpu-count.lua" "$BATS_TEST_TMPDIR"
    echo 'half an edit' >>"$CLUSTER/conduct.d/lib/gpu-count.lua"
    echo tunnels >>"$CLUSTER/conduct.d/projects.txt"
    eventually grep -q tunnels "$PUBLISHED/rules.json"
    assert_logged "keeps its last good version"
    assert_verdict 1 "$USER_B" --gpus=4
    cp "$BATS_TEST_TMPDIR/gpu-count.lua" "$CLUSTER/conduct.d/lib"
}

@test "report, usage, status, data and the page work there" {
    local id
    id=$(submit "$USER_A" -J timing --gpus=3 --time=5 --mem=100M --comment=exception=thesis)
    wait_running "$id"
    assert_login '.people[] | select(.user == "sys") | .limit' 4 "$USER_C" status --json
    eventually assert_login '.exceptions[].reason' thesis "$USER_B" report --json
    scancel "$id"
    eventually assert_login '.runs[] | [.name, .gpus[0].count]' '["timing",3]' "$USER_A" usage --json
    run -0 login "$USER_B" report --json
    assert_equal "$output" "$(conduct report --json)"
    run -0 login "$USER_B" report
    assert_contains "$output" "From the published copy"
    run -0 jq -r .type "$PUBLISHED/recent-jobs/decisions.jsonl"
    assert_equal "$output" cluster

    as "$USER_A" mkdir photos
    as "$USER_A" cp "$LOGIN/conduct.conf" photos
    login "$USER_A" data add photos --name photos
    SLURM_CONF=$LOGIN/slurm.conf start_page
    assert_json "$(api site)" '[.language, .programs[].name, .mistakes]' '["pt","Heat",[]]'
    assert_json "$(api exceptions)" '.exceptions[].reason' thesis
    assert_json "$(api status)" '.people[0].limit' 2
    assert_contains "$(api rules)" projects.txt
    assert_contains "$(api datasets)" "$CLUSTER/work/photos"
}

@test "neither the webhook's URL nor a request is published" {
    eventually grep -q thesis "$HOOK/bodies"
    grep -q bridges "$CLUSTER/conduct-state/decisions.jsonl"
    run -1 grep -r -e "$SECRET" -e project=bridges "$PUBLISHED"
}

@test "a configless node needs no folder of Slurm's settings" {
    local set_up
    for set_up in "cp $SLURM_CONF /run/slurm/conf" \
        "export SLURM_CONF_SERVER=127.0.0.1:$(sed -n 's/^SlurmctldPort=//p' "$SLURM_CONF")"; do
        run -0 configless "$set_up" check --time=5 --mem=100M --gpus=2 --wrap=true
        run -1 configless "$set_up" check --time=5 --mem=100M --gpus=4 --wrap=true
        assert_contains "$output" '[gpu-limit]'
        assert_json "$(configless "$set_up" status --json)" '.people[0].limit' 2
        assert_json "$(configless "$set_up" report --json)" '.exceptions[].reason' thesis
        assert_contains "$(configless "$set_up" data list)" photos
        configless "$set_up" doctor
    done
}

@test "doctor notices a login node whose own rules differ, and check goes by the controller's" {
    local LOGIN=$CLUSTER/copied
    mkdir "$LOGIN"
    ln -s "$SLURM_CONF" "$LOGIN"
    cp -R --no-preserve=mode "$CLUSTER/conduct.d" "$LOGIN"
    grep -v '^state_dir\|^url' "$CLUSTER/conduct.conf" >"$LOGIN/conduct.conf"
    eventually login "$USER_B" doctor

    echo rockets >>"$LOGIN/conduct.d/projects.txt"
    run -1 login "$USER_B" doctor
    assert_contains "$output" "differ from those in force at the controller, first in projects.txt"
    printf '[gpu-limit]\nmax = 8\n' >>"$LOGIN/conduct.conf"
    run -1 login "$USER_B" doctor
    assert_contains "$output" "first in max under [gpu-limit]"
    assert_verdict 1 "$USER_B" --gpus=4
}

@test "a folder that is empty, too new, abandoned or open to all is named as the cause" {
    local LOGIN=$CLUSTER/astray folder=$CLUSTER/astray/folder command
    mkdir -p "$folder"
    ln -s "$SLURM_CONF" "$LOGIN"
    printf '[conduct]\npublish_dir = folder\n' >"$LOGIN/conduct.conf"
    for command in 'check --wrap=true' rules report usage 'data list'; do
        # shellcheck disable=SC2086 # Some are two words.
        run ! login "$USER_B" $command
        assert_contains "$output" "the controller has published no rules in $folder"
    done

    jq '.files += [["novel.lua", "conduct.novelty()"]]' "$PUBLISHED/rules.json" >"$folder/rules.json"
    run -2 login "$USER_B" check --wrap=true
    assert_contains "$output" "the rule novel does not load here"

    cp "$PUBLISHED/rules.json" "$folder"
    touch -d yesterday "$folder"
    run -1 login "$USER_B" doctor
    assert_contains "$output" "No controller has published in $folder since"

    chmod 777 "$folder"
    chown "$USER_A" "$folder/rules.json"
    run -2 login "$USER_B" check --wrap=true
    assert_contains "$output" "any user may have written $folder/rules.json"
    run -1 login "$USER_B" doctor
    assert_contains "$output" "chmod o-w $folder"
}

@test "a dead mount holds up no job, reload, reconfigure or stop, and a backup never writes" {
    kill_mount
    eventually has_stuck_copy
    configure '[gpu-limit]' 'max = 3'
    eventually as "$USER_B" sbatch --test-only --time=5 --mem=100M --gpus=3 --wrap=true
    wait_running "$(submit "$USER_B" --gpus=3 --time=5 --mem=100M)"
    conduct rules >/dev/null &
    run -2 login "$USER_B" report
    assert_contains "$output" "$PUBLISHED does not answer"
    wait $!

    timeout 30 scontrol reconfigure
    eventually as "$USER_B" sbatch --test-only --time=5 --mem=100M --wrap=true
    eventually has_stuck_copy
    run -1 grep -x conduct-publish "/proc/$(<"$CLUSTER/run/backup.pid")"/task/*/comm
    cluster stop-backup
    timeout 30 "$ROOT/scripts/cluster" stop-controller "$CLUSTER"
    cluster start-controller

    revive_mount
    eventually login "$USER_B" check --time=5 --mem=100M --gpus=3 --wrap=true
    eventually assert_login '[.exceptions[].reason]' '["thesis"]' "$USER_B" report --json
}

@test "PrivateData=jobs takes the jobs away, and leaves the rules" {
    echo PrivateData=jobs >>"$SLURM_CONF"
    scontrol reconfigure
    eventually test ! -e "$PUBLISHED/recent-jobs"
    run -1 grep -r thesis "$PUBLISHED"
    run -2 login "$USER_A" usage
    assert_contains "$output" "the controller publishes no jobs, because of Slurm's PrivateData"
    assert_verdict 1 "$USER_B" --gpus=4
}

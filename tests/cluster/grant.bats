#!/usr/bin/env bats
# conduct grant, on the settings of a running controller.

load helpers

LIMITS=(--time=10 --mem=1G)
WEEK=(--user "$USER_A" --until 7d gpu-limit.max=4)

setup_file() {
    start_cluster --nodes 'NodeName=gpu1 Gres=gpu:2080ti:8'
}

setup() {
    cluster_setup
    CONF=$CLUSTER/conduct.conf
    write_conduct_conf '; Agreed at the lab meeting.' '[gpu-limit]' 'max = 2 ; for now'
    cp "$CONF" before.conf
}

# Usage: four_gpus USER
four_gpus() {
    as "$1" sbatch --test-only --gpus=4 "${LIMITS[@]}" --wrap=true
}

is_refused() {
    assert_contains "$("$@" 2>&1)" '[gpu-limit]'
}

# Usage: assert_declines WORDS ARGUMENT...
assert_declines() {
    run -2 conduct grant "${@:2}"
    assert_contains "$output" "$1" && cmp "$CONF" before.conf && assert_equal "$(echo "$CONF"*)" "$CONF"
}

@test "one command grants a deadline week, and one ends it without touching the running job" {
    local job
    is_refused four_gpus "$USER_A"
    run -0 conduct grant add deadline "${WEEK[@]}"
    assert_contains "$output" "Added deadline: for user $USER_A, until the end of $(date -d '168 hours' +%F)"
    eventually four_gpus "$USER_A"
    is_refused four_gpus "$USER_B"
    job=$(submit "$USER_A" --gpus=4 "${LIMITS[@]}")
    wait_running "$job"

    run -0 as "$USER_B" conduct grant
    assert_contains "$output" 'gpu-limit.max = 4'
    run -0 conduct grant list --json
    assert_contains "$output" "{\"version\":1,\"grants\":[{\"name\":\"deadline\",\"user\":\"$USER_A\",\"group\":null"

    run -0 conduct grant end deadline
    eventually is_refused four_gpus "$USER_A"
    assert_field "$job" JobState RUNNING
    cmp "$CONF" before.conf
    assert_equal "$(conduct grant)" 'There are no grants.'
}

@test "a mistake is named, and changes nothing" {
    assert_declines 'there is no user no-such-user' add x --user "$USER_A,no-such-user" --until 7d --exempt gpu-limit
    assert_declines 'there is no group no-such-group' add x --group no-such-group --until 7d --exempt gpu-limit
    assert_declines 'anyone can claim any account' add x --account vision --until 7d --exempt gpu-limit
    assert_declines 'a grant needs --user' add x --until 7d --exempt gpu-limit
    assert_declines 'RULE.KEY=VALUE or --exempt' add x --user "$USER_A" --until 7d
    assert_declines 'needs a last day' add x --user "$USER_A" --exempt gpu-limit
    assert_declines '2020-01-31 is past' add x --user "$USER_A" --until 2020-01-31 --exempt gpu-limit
    assert_declines '"2999-02-30"' add x --user "$USER_A" --until 2999-02-30 --exempt gpu-limit
    assert_declines YYYY-MM-DD add x --user "$USER_A" --until 01/02/2999 --exempt gpu-limit
    assert_declines 'did you mean "max"' add x --user "$USER_A" --until 7d gpu-limit.mxa=4
    assert_declines 'did you mean "gpu-limit"' add x "${WEEK[@]}" --exempt gpu-limt
    assert_declines '"many" is not a whole number' add x "${WEEK[@]}" gpu-limit.exception_max=many
    assert_declines 'gpu-limit.max is given twice' add x "${WEEK[@]}" gpu-limit.max=5
    assert_declines '--user is given twice' add x "${WEEK[@]}" --user "$USER_B"
    assert_declines 'cannot hold this' add x "${WEEK[@]}" $'debug-no-gpu.qos=a\n[conduct]\nmode = audit'
    assert_declines 'only letters' add 'x]' "${WEEK[@]}"
    assert_declines 'there is no grant x' end x

    conduct grant add week "${WEEK[@]}"
    cp "$CONF" before.conf
    assert_declines 'already a grant Week' add Week "${WEEK[@]}"
    printf '%s\n' '[gpu-limit]' '[grant week]' | tee -a before.conf >>"$CONF"
    assert_declines 'remove them by hand' end week
    printf '%s\n' '[gpu-limit]' 'mxa = 3' | tee -a before.conf >>"$CONF"
    assert_declines 'mend that first' add x "${WEEK[@]}"
}

@test "only someone who may write the file can grant" {
    run -2 as "$USER_A" conduct grant add mine "${WEEK[@]}"
    assert_contains "$output" "cannot change $CONF: Permission denied"
    cmp "$CONF" before.conf
}

@test "the file keeps its owner, its mode and the link to it" {
    install -o "$USER_B" -g "$USER_C" -m 640 before.conf real.conf
    ln -sf "$PWD/real.conf" "$CONF"
    conduct grant add week "${WEEK[@]}"
    grep -qxF '[grant week]' real.conf
    assert_equal "$(stat -c '%U %G %a' real.conf)" "$USER_B $USER_C 640"
    [[ -L $CONF ]]
}

@test "a site with no conduct.conf gets one that users can read, but not from a mistake" {
    # Not the controller's own, since without it that would write in the machine's default state_dir.
    local site=(env SLURM_CONF="$PWD/bare/slurm.conf")
    mkdir bare
    cp -R "$CLUSTER/conduct.d" bare
    run -2 "${site[@]}" conduct grant add week --user no-such-user --until 7d --exempt gpu-limit
    [[ ! -e bare/conduct.conf ]]
    (umask 077 && "${site[@]}" conduct grant add week "${WEEK[@]}")
    assert_contains "$(as "$USER_A" "${site[@]}" conduct grant)" "week: for user $USER_A"
}

@test "a file from Windows keeps its mark and its line ends, and one in UTF-16 is left alone" {
    sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' "$CONF" before.conf
    conduct grant add week "${WEEK[@]}"
    run -1 grep -v $'\r$' "$CONF"
    conduct grant end week
    cmp "$CONF" before.conf

    iconv -t UTF-16 before.conf >"$CONF"
    cp "$CONF" before.conf
    assert_declines 'saved as UTF-16' add week "${WEEK[@]}"
}

@test "grants that are added at the same moment are all kept" {
    seq 8 | xargs -P8 -I{} conduct grant add week{} "${WEEK[@]}"
    assert_equal "$(conduct grant | grep -c '^week')" 8
}

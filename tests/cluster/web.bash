# What the tests of conduct web share.
# shellcheck disable=SC2154 # helpers.bash sets the variables.

# Usage: start_in_background NAME USER PROGRAM [ARGUMENT...]
# What it prints goes to NAME.log. USER has a new home, USER_HOME.
start_in_background() {
    USER_HOME=$(mktemp -d "$CLUSTER/work/home.XXXXXX")
    chown "$2" "$USER_HOME"
    setpriv --reuid="$2" --regid="$(id -g "$2")" --init-groups --pdeathsig=TERM \
        env -u TMPDIR HOME="$USER_HOME" "${@:3}" >"$BATS_TEST_TMPDIR/$1.log" 2>&1 3>&- &
    BACKGROUND+=($!)
}

# A server that has died, or that a sanitizer faults, fails the test.
web_teardown() {
    local pid status=0
    for pid in "${BACKGROUND[@]}"; do
        kill "$pid" && wait "$pid" || status=1
    done
    [[ $status -eq 0 && -n ${BATS_TEST_COMPLETED:-} ]] || tail -n 30 "$BATS_TEST_TMPDIR"/*.log
    cluster_teardown && return "$status"
}

# Usage: start_page [OPTION...]
# Serves USER_A's page on a port, and sets LINK, PAGE, TOKEN and JOBS.
start_page() {
    start_in_background page "$USER_A" conduct web "$@"
    LINK=$(eventually grep -o 'http://.*#token=.*' "$BATS_TEST_TMPDIR/page.log")
    PAGE=${LINK%/#*} TOKEN=${LINK#*=} JOBS=$USER_HOME/conduct-jobs
    export LINK JOBS USER_HOME
}

http() {
    curl --silent --show-error --noproxy '*' --max-time 120 "$@"
}

# Usage: status_of CURL_ARGUMENT...
status_of() {
    http --output /dev/null --write-out '%{http_code}' "$@"
}

# Usage: api PATH [CURL_OPTION...]
api() {
    http --header "X-Conduct-Token: $TOKEN" "${@:2}" "$PAGE/api/$1"
}

# Usage: assert_json JSON FILTER EXPECTED
assert_json() {
    assert_equal "$(jq --raw-output --compact-output "$2" <<<"$1")" "$3" || fail "in: $1"
}

# Usage: form KEY [FIELD=VALUE]...
# Prints a request's body, for a small job that runs `true`.
form() {
    jq --null-input --arg key "$1" '{$key, form: (
        {source: "command", command: "true", time: "5m", memory: "100M"} +
        ($ARGS.positional | map(index("=") as $at | {(.[:$at]): .[$at + 1:]}) | add))}' --args "${@:2}"
}

# Usage: post_form PATH KEY [FIELD=VALUE]...
post_form() {
    form "${@:2}" | api "$1" --data-binary @-
}

# Usage: submit_form KEY [FIELD=VALUE]...
# Prints the job's id.
submit_form() {
    local answer
    answer=$(post_form submit "$@")
    jq --exit-status .id <<<"$answer" || fail "$answer"
}

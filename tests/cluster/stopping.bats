#!/usr/bin/env bats
# The controller stops, reconfigures and unloads the plugin cleanly, whatever its threads are doing.

load helpers
load slow-names

setup_file() {
    local pem=$BATS_FILE_TMPDIR/server.pem
    export HOOK=$BATS_FILE_TMPDIR/webhook
    openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
        -keyout "$pem" -out "$pem" 2>/dev/null
    export AUTHORITIES=$BATS_FILE_TMPDIR/authorities.pem
    openssl x509 -in "$pem" -out "$AUTHORITIES"
    "$ROOT/tests/webhook.py" "$HOOK" --tls "$pem" >/dev/null 2>&1 3>&- &
    export HOOK_PID=$!
    eventually test -s "$HOOK/url"
    cp "$HOOK/url" "$HOOK/chosen"
    start_cluster_with_slow_names --conduct-conf "[notify]
url_file = $HOOK/chosen
ca_file = $AUTHORITIES
format = json"
}

teardown() {
    rm -f "$NAMES_HANG" "$HOOK/answer"
    cluster_teardown
}

teardown_file() {
    kill "$HOOK_PID"
    stop_cluster
}

except() {
    submit "$USER_A" --hold --gpus=3 --time=10 --mem=100M --comment="exception=$1"
}

# Usage: has_lines COUNT TEXT FILE
has_lines() {
    [[ $(grep -c -- "$2" "$3") -ge $1 ]]
}

stops_cleanly() {
    cluster stop-controller
    assert_equal "$(<"$EXIT_STATUS")" 0
}

# Announcements keep their order, so a later one shows that no repeat is to come.
is_heard_once() {
    except "after-$1"
    eventually grep -q "after-$1" "$HOOK/bodies"
    assert_equal "$(jq -c --arg reason "$1" 'select(.reason == $reason)' "$HOOK/bodies" | wc -l)" 1
}

@test "stops during an HTTPS post are clean, and the notice is sent in the end" {
    local round
    echo silent >"$HOOK/answer"
    except stopped
    for round in 1 2 3 4; do
        eventually has_lines "$round" stopped "$HOOK/requests"
        stops_cleanly
        [[ $round -lt 4 ]] || rm "$HOOK/answer"
        cluster start-controller
    done
    is_heard_once stopped
}

has_open() {
    find "/proc/$(<"$CLUSTER/run/slurmctld.own-pid")/fd" -lname "$1" | grep -q .
}

@test "a stop is clean while OpenSSL is at work" {
    local certificate
    certificate=$(<"$AUTHORITIES")
    # Reading so many keeps the post inside OpenSSL for seconds.
    yes -- "$certificate" | head -n $((30000 * $(wc -l <<<"$certificate"))) >"$AUTHORITIES"
    except busy
    eventually has_open "$AUTHORITIES"
    stops_cleanly
    echo "$certificate" >"$AUTHORITIES"
    cluster start-controller
    is_heard_once busy
}

@test "unloading the plugin during an HTTPS post is clean, and loses no notice" {
    local job
    echo silent >"$HOOK/answer"
    job=$(except unloaded)
    eventually grep -q unloaded "$HOOK/requests"
    # From 23.11 the controller replaces itself at once, and repeats what the ledger lacks.
    eventually grep -q "^$job " "$CLUSTER/conduct-state/ledger"
    sed -i 's/^JobSubmitPlugins=/#&/' "$SLURM_CONF"
    scontrol reconfigure
    eventually submit "$USER_A" --test-only --gpus=4
    stops_cleanly

    rm "$HOOK/answer"
    sed -i 's/^#JobSubmitPlugins=/JobSubmitPlugins=/' "$SLURM_CONF"
    cluster start-controller
    is_heard_once unloaded
}

@test "a stop is clean while the webhook's host is being looked up" {
    cluster stop-controller
    rm -f "$CLUSTER/conduct-state/names"
    echo https://chat.invalid/hook >"$HOOK/chosen"
    no_proxy='*' cluster start-controller
    submit "$USER_A" --hold --time=10 --mem=100M
    eventually grep -q "$USER_A" "$CLUSTER/conduct-state/names"

    hang_names
    except unresolved
    eventually test -e "$NAMES_HANG.asked"
    stops_cleanly
    rm "$NAMES_HANG"
    cp "$HOOK/url" "$HOOK/chosen"
    cluster start-controller
    is_heard_once unresolved
}

@test "a stop is clean while a person's groups are being looked up" {
    hang_names
    submit "$USER_C" --hold --time=10 --mem=100M
    eventually test -e "$NAMES_HANG.asked"
    stops_cleanly
    cluster start-controller
}

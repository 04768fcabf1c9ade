#!/usr/bin/env bats
# conduct web on a socket: the units and the nginx example of etc/web, with a real nginx.

load helpers
load web

PROXY_USER=www-data
SITE=jobs.example.org

setup_file() {
    start_cluster
    mkdir "$CLUSTER/proxy"
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj "/CN=$SITE" \
        -keyout "$CLUSTER/proxy/$SITE.key" -out "$CLUSTER/proxy/$SITE.pem" 2>/dev/null
    local name
    for name in "$USER_A" "$USER_B" "./$USER_A"; do
        echo "$name:$(openssl passwd -apr1 "password-$name")"
    done >"$CLUSTER/proxy/conduct-web.passwd"
    chown -R "$PROXY_USER" "$CLUSTER/proxy"
}

setup() {
    cluster_setup
    SOCKETS=$CLUSTER/work/sockets$BATS_TEST_NUMBER
    mkdir -m 1777 "$SOCKETS"
}

teardown() {
    web_teardown
}

# Usage: unit_value UNIT KEY USER
unit_value() {
    sed -n "s|%i|$3|g; s|/run/conduct-web|$SOCKETS|; s/^$2=//p" "$ROOT/etc/web/conduct-web@.$1"
}

# Usage: activate USER
# Does what systemd does with the two units.
activate() {
    local socket words
    socket=$(unit_value socket ListenStream "$1")
    read -ra words < <(unit_value service ExecStart "$1")
    start_in_background "$1" "$(unit_value service User "$1")" systemd-socket-activate \
        --listen="$socket" --setenv=SLURM_CONF "${words[@]}"
    eventually test -S "$socket"
    chown "root:$(unit_value socket SocketGroup "$1")" "$socket"
    chmod "$(unit_value socket SocketMode "$1")" "$socket"
}

start_nginx() {
    local folder=$CLUSTER/proxy kind
    PORT=$("$ROOT/scripts/cluster" free-port)
    {
        echo "daemon off; master_process off; pid $folder/pid; error_log stderr; events {}"
        echo "http { access_log off;"
        for kind in client_body proxy fastcgi uwsgi scgi; do
            echo "${kind}_temp_path $folder/$kind;"
        done
        sed -E "s|listen 443|listen 127.0.0.1:$PORT|; s|/run/conduct-web|$SOCKETS|
                s#/etc/(ssl/certs|ssl/private|nginx)/#$folder/#" "$ROOT/etc/web/nginx.conf"
        echo "}"
    } >"$folder/nginx.conf"
    start_in_background nginx "$PROXY_USER" PATH="$PATH:/usr/sbin" nginx -e stderr -c "$folder/nginx.conf"
    eventually visit nobody ""
}

# Usage: visit LOGIN PATH [CURL_OPTION...]
# As the page's own script asks, which sends the token's header without a token.
visit() {
    http --cacert "$CLUSTER/proxy/$SITE.pem" --resolve "$SITE:$PORT:127.0.0.1" --user "$1:password-$1" \
        --header "X-Conduct-Token:${HEADER_VALUE- none}" "${@:3}" "https://$SITE:$PORT/$2"
}

# Usage: call_socket CALLER OWNER [CURL_OPTION...]
call_socket() {
    as "$1" curl --silent --show-error --unix-socket "$SOCKETS/$2.sock" \
        --header 'X-Conduct-Token: none' "${@:3}" http://localhost/api/site
}

@test "systemd accepts the units" {
    mkdir units
    cp "$ROOT"/etc/web/conduct-web@.* units
    sed -i "s|^ExecStart=|&$CLUSTER/bin/|" units/*.service
    run -0 systemd-analyze verify --man=no "units/conduct-web@$USER_A."{socket,service}
    refute_contains "$output" conduct-web
}

@test "through nginx each person gets their own page, and submits as themselves" {
    activate "$USER_A"
    activate "$USER_B"
    start_nginx
    local user id
    for user in "$USER_A" "$USER_B"; do
        assert_contains "$(visit "$user" "")" "<title>conduct</title>"
        assert_json "$(visit "$user" 'api/upload?key=2030-01-01-a&name=a%20b' --data "from $user")" .error null
        id=$(form 2030-01-01-a "command=id -un; cat 'a b'; env" |
            visit "$user" api/submit --data-binary @- --header "Origin: https://$SITE:$PORT" | jq .id)
        wait_state COMPLETED "$id"
        run visit "$user" "api/file?id=$id&path=slurm-$id.out"
        assert_equal "${lines[0]}" "$user"
        assert_contains "${lines[1]}" "from $user"
        refute_contains "$output" LISTEN_
        assert_json "$(visit "$user" api/jobs)" '[.jobs[].id]' "[$id]"
    done
    assert_json "$(visit "$USER_A" "api/job?id=$id")" .error no_job
}

@test "neither of two people can reach the other's page" {
    activate "$USER_A"
    activate "$USER_B"
    start_nginx
    assert_json "$(visit "$USER_A" api/site)" .user "$USER_A"
    assert_json "$(visit "$USER_B" api/site --header "X-Remote-User: $USER_A")" .user "$USER_B"
    assert_contains "$(visit "$USER_B" api/site --user "$USER_A:password-$USER_B")" "401 Authorization Required"
    assert_contains "$(visit "./$USER_A" api/site)" "502 Bad Gateway"

    # The socket's mode stops them, and without it the server's look at its peer would.
    run -7 call_socket "$USER_B" "$USER_A"
    run -7 call_socket "$USER_A" "$USER_B"
    chmod 666 "$SOCKETS"/*.sock
    assert_json "$(call_socket "$USER_B" "$USER_A" --header "X-Remote-User: $USER_A")" .detail peer
    assert_json "$(call_socket "$USER_A" "$USER_B" --header "X-Remote-User: $USER_B")" .detail peer

    # A proxy that takes somebody to the wrong socket.
    assert_json "$(call_socket "$PROXY_USER" "$USER_A" --header "X-Remote-User: $USER_B")" .detail user
    assert_json "$(call_socket "$PROXY_USER" "$USER_A")" .detail user
}

@test "another site cannot use the login that a browser remembers" {
    activate "$USER_A"
    start_nginx
    assert_json "$(form 2030-01-01-a | HEADER_VALUE='' visit "$USER_A" api/submit --data-binary @-)" .detail token
    assert_json "$(visit "$USER_A" api/site --header 'Origin: https://other.example')" .detail origin
    assert_contains "$(visit "$USER_A" api/site --header 'Host: other.example')" "421 Misdirected"
    assert_json "$(visit "$USER_A" 'api/upload?key=2030-01-01-a&name=a' --data x \
        --header 'Content-Length: 2000000000')" .error too_large
}

@test "a socket of its own is private, replaces only a dead one, and goes with the server" {
    local socket=$SOCKETS/$USER_A.sock
    as "$USER_A" python3 -c 'import socket, sys; socket.socket(socket.AF_UNIX).bind(sys.argv[1])' "$socket"
    start_in_background page "$USER_A" conduct web --socket "$socket"
    eventually call_socket "$USER_A" "$USER_A"
    assert_equal "$(stat --format=%a "$socket")" 600
    assert_json "$(call_socket "$USER_A" "$USER_A" --header 'Host: rebound.example')" .detail host
    assert_json "$(call_socket root "$USER_A" --header "X-Remote-User: $USER_A")" .detail peer
    run -2 as "$USER_A" conduct web --socket "$socket"
    assert_contains "$output" "Address already in use"
    kill "${BACKGROUND[0]}"
    wait "${BACKGROUND[0]}"
    BACKGROUND=()
    [[ ! -e $socket ]]
}

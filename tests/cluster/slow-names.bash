# A cluster whose controller has the name service of tests/stubs/slow_names.c.

# Usage: start_cluster_with_slow_names [OPTION...]
# Sets NAMES_HANG, and EXIT_STATUS to a file that gets the controller's when it ends.
start_cluster_with_slow_names() {
    local folder=$BATS_FILE_TMPDIR
    export NAMES_HANG=$folder/hang EXIT_STATUS=$folder/status
    cc -D_GNU_SOURCE -shared -fPIC -o "$folder/slow.so" "$ROOT/tests/stubs/slow_names.c" -ldl
    cat >"$folder/wrapper" <<'END'
LD_PRELOAD=${0%/*}/slow.so${LD_PRELOAD:+:$LD_PRELOAD} "$@" &
trap 'kill $!' TERM
while wait $!; kill -0 $! 2>/dev/null; do :; done
wait $!
echo $? >"$EXIT_STATUS"
END
    start_cluster --wrapper "bash $folder/wrapper" --nodes 'NodeName=big Gres=gpu:a100_80gb:4' "$@"
}

hang_names() {
    rm -f "$NAMES_HANG.asked"
    touch "$NAMES_HANG"
}

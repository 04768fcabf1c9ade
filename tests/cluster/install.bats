#!/usr/bin/env bats
# What `make install` and `make uninstall` do to an admin's files. Needs no cluster.

load helpers

# A copy of what is shipped, which a test may turn into a newer version.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp -R "$ROOT"/{etc,policies} .
    mkdir -p build/man
    cp "$BUILD"/{conduct,conduct-data,conduct-sweep,conduct-web,nodecheck,job_submit_conduct.so} build
    for page in "$ROOT"/docs/man/*.scd; do
        built=build/man/$(basename "$page" .scd)
        scdoc <"$page" >"$built"
    done
    ETC=stage/etc/slurm
}

# Usage: perform install|uninstall [PART...]
perform() {
    [[ $# -gt 1 ]] || set -- "$1" command plugin nodecheck web
    BUILD=build DESTDIR=$PWD/stage PREFIX=/usr SYSCONFDIR=/etc/slurm PLUGINDIR=/usr/lib/slurm \
        LOGROTATEDIR=/etc/logrotate.d "$ROOT/scripts/install" "$@"
}

@test "what is installed works where it lies, and uninstalling leaves no file" {
    run -0 perform install
    assert_equal "$output" ''
    run -0 env SLURM_CONF="$ETC/slurm.conf" stage/usr/bin/conduct rules
    assert_contains "$output" gpu-limit
    for part in data sweep web; do stage/usr/bin/conduct "$part" --help; done
    cmp build/job_submit_conduct.so stage/usr/lib/slurm/job_submit_conduct.so
    [[ -x stage/usr/sbin/nodecheck && -s stage/usr/share/man/man8/nodecheck.8 ]]

    perform uninstall
    assert_equal "$(find stage -type f -o -name conduct.d -o -name slurm-conduct)" ''
}

@test "an upgrade renews untouched policies, keeps edited ones, and does not bring back deleted ones" {
    perform install
    echo '-- ours' >>"$ETC/conduct.d/gpu-limit.lua"
    echo '-- ours' >>"$ETC/conduct.d/lib/steer.lua"
    rm "$ETC/conduct.d/benchmark.lua"
    echo '-- newer' | tee -a policies/{gpu-limit,benchmark,gpu-index,lib/narrow,lib/steer}.lua

    run -0 perform install
    assert_contains "$output" "Keeping your $PWD/$ETC/conduct.d/gpu-limit.lua"
    assert_equal "$(tail -n 1 "$ETC/conduct.d/gpu-limit.lua")" '-- ours'
    assert_equal "$(tail -n 1 "$ETC/conduct.d/gpu-index.lua")" '-- newer'
    assert_equal "$(tail -n 1 "$ETC/conduct.d/lib/steer.lua")" '-- ours'
    assert_equal "$(tail -n 1 "$ETC/conduct.d/lib/narrow.lua")" '-- newer'
    [[ ! -e $ETC/conduct.d/benchmark.lua ]]
}

@test "settings that were there first, edited settings and an admin's own policies outlive an uninstall" {
    mkdir -p "$ETC"
    echo '[nodecheck]' >"$ETC/nodecheck.conf"
    perform install
    echo '; ours' >>"$ETC/conduct.conf"
    echo 'return {}' >"$ETC/conduct.d/ours.lua"

    perform uninstall
    assert_equal "$(find stage -type f -printf '%f\n' | sort | xargs)" 'conduct.conf nodecheck.conf ours.lua'
    assert_equal "$(cat "$ETC/nodecheck.conf")" '[nodecheck]'
}

@test "nothing is uninstalled while slurm.conf names the plugin" {
    perform install
    echo 'JobSubmitPlugins=lua,conduct # both' >"$ETC/slurm.conf"
    run ! perform uninstall
    assert_contains "$output" 'slurmctld would not start'
    [[ -e stage/usr/bin/conduct && -e stage/usr/lib/slurm/job_submit_conduct.so ]]
}

@test "logrotate accepts the rotation, which is done as SlurmUser" {
    mkdir -p "$ETC"
    echo "SlurmUser=$USER_A" >"$ETC/slurm.conf"
    perform install plugin
    run -0 logrotate --debug --state /dev/null stage/etc/logrotate.d/slurm-conduct-controller
    assert_contains "$output" "to $(id -u "$USER_A") and"
    refute_contains "$output" error
}

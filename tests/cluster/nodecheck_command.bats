#!/usr/bin/env bats
# What needs no cluster: saved logs, a folder's use, and mistakes.

load nodecheck

setup() {
    HERE=$BATS_TEST_TMPDIR
    PATH=$BUILD:$PATH
    cd "$HERE" || return
}

teardown() {
    clean_up
}

@test "each saved log gets the verdict in its name" {
    for log in "$LOGS"/*.log; do
        verdict=$(basename "$log" | cut -d- -f1)
        run nodecheck --scan-log "$log" --json
        assert_json .verdict "$verdict"
        assert_equal "$status" "$([[ $verdict == drain ]] && echo 1 || echo 0)"
    done
}

@test "a log can come from a pipe, and the site's own Xid table counts if it is named" {
    run -0 nodecheck --scan-log - <"$LOGS/warn-xid94-contained.log"
    printf '[xid]\n94 = drain\n' >site.conf
    run -1 nodecheck --config site.conf --scan-log - < <(cat "$LOGS/warn-xid94-contained.log")
}

@test "a log that cannot be understood is never called ok" {
    gzip <"$LOGS/drain-xid79-kmsg.log" >log.gz
    run -2 nodecheck --scan-log log.gz
    assert_contains "$output" 'compressed with gzip'
    sed 's/^/gpu07 | rc=0 >> /' "$LOGS/drain-xid158.log" >quoted.log
    run -3 nodecheck --scan-log quoted.log
    assert_contains "$output" 'line 1 has an Xid'
    tr '\n' '\r' <"$LOGS/drain-xid79-kmsg.log" >one-line.log
    run -2 nodecheck --scan-log one-line.log
    run -2 nodecheck --scan-log missing.log
}

@test "what is empty, binary or some other text is no kernel log" {
    touch empty
    head -c 4096 /dev/zero >zeros
    python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(1 << 20))' >noise
    echo '-- No entries --' >journal
    echo 'Mar 03 10:02:11 gpu07 sshd[12]: Accepted publickey' >syslog
    for file in empty zeros noise journal syslog /etc/passwd /bin/sh "$BUILD/nodecheck"; do
        run -3 nodecheck --scan-log "$file"
        assert_contains "$output" 'found no kernel log'
    done
    for prefix in '[ 1.0]' 'a: [ 1.0]' 'Mar 03 10:02:11 a kernel:' '2026-03-03T09:41:07,123456+01:00'; do
        run -0 nodecheck --scan-log - <<<"$prefix eth0: link up"
    done
}

@test "mistakes in the settings are listed with their lines, and nothing runs" {
    printf '[nodecheck]\nstate_dri = x\n[disk a]\npath = /\nwarn = 85\n' >bad.conf
    run -2 nodecheck --config bad.conf --dry-run
    assert_contains "$output" 'bad.conf:2:'
    assert_contains "$output" 'state_dir'
    assert_contains "$output" 'bad.conf:5: warn: "85" is not a share in use (85%)'
    run -2 nodecheck --config missing.conf --dry-run
    assert_contains "$output" 'there is no such file'
}

@test "a mistake on the command line is exit code 2" {
    for words in --nonsense 'usage' 'usage a b' 'usage . --older-than soon' '--older-than 3' stray; do
        read -ra words <<<"$words"
        run -2 nodecheck "${words[@]}"
        assert_contains "$output" 'nodecheck --help'
    done
}

@test "settings on a dead mount end the run in time, too" {
    mount_dead "$HERE/dead"
    run -3 timeout 20 nodecheck --config "$HERE/dead/nodecheck.conf" --dry-run
    assert_contains "$output" 'it was reading the settings file'
}

@test "usage lists the owners, and the largest untouched folders and files" {
    mount_tmpfs "$HERE/work"
    mkdir -p work/ana/{old/deep,new} work/other-disk
    fallocate -l 40K work/ana/old/deep/a
    fallocate -l 8K work/ana/old/b
    fallocate -l 16K work/ana/new/forgotten
    fallocate -l 4K work/ana/new/read-today
    fallocate -l 100K work/fresh
    ln work/fresh work/second-name
    ln -s /usr work/link
    mount_tmpfs "$HERE/work/other-disk"
    fill work/other-disk 50
    chown -R "$USER_A" work/ana
    touch -d '200 days ago' work/ana/old/{deep/a,deep,b,} work/ana/new/*
    touch -a work/ana/new/read-today

    run -0 nodecheck usage work --json
    assert_json '.owners | map([.user, .bytes / 1024, .untouched_bytes / 1024])' \
        "[[\"root\",100,0],[\"$USER_A\",68,64]]"
    assert_json '.untouched | map([.path, .bytes / 1024])' \
        '[["work/ana/old",48],["work/ana/new/forgotten",16]]'
    run -0 nodecheck usage work --older-than 365
    assert_contains "$output" "$USER_A 68K 4 0"
    assert_contains "$output" 'Nothing has gone without being read or changed for 365 days.'
}

@test "usage prints a file's name as text, and owns up to what it could not read" {
    mkdir -m 755 work
    mkdir -m 700 work/private
    fallocate -l 4K work/$'\e[2Jname'
    touch -d '200 days ago' work/*
    install "$BUILD/nodecheck" work
    cd work
    run -3 as "$USER_A" ./nodecheck usage .
    assert_contains "$output" '\x1b[2Jname'
    assert_contains "$output" 'could not be read, and are left out: 1'
}

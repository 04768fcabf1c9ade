#!/usr/bin/env bats
# conduct data duplicates. tests/unit/data/groups_test.c checks its groups on random trees.

load data

@test "on a real tree it agrees with jdupes" {
    cp -a /usr/share/doc real
    run -0 "$ROOT/tests/cluster/data_jdupes.py" real
    assert_contains "$output" 'sets of equal files agree'
}

@test "it names the topmost folders, their owners and the saving, and keeps the registered one" {
    write_dataset bin/pictures birds 10
    write_dataset daemon/birds birds 10
    mv bin/pictures/train bin/pictures/learn
    write_dataset bin/fish fish 20
    write_dataset daemon/fish fish 20
    printf x | dd of=daemon/fish/test/2.dat bs=1 seek=3000 conv=notrunc status=none
    rm daemon/fish/train/1.dat
    printf '%-50000s' model | as bin tee bin/model.pt >daemon/last.pt
    truncate --size=1M bin/unique
    data daemon add daemon/birds --name birds

    run -0 data sys duplicates bin daemon
    assert_contains "${output//"$HERE/"/}" "\
Equal folders
  200K can be freed: 2 copies of 200K in 10 files, named or arranged differently inside
    keep  daemon     daemon/birds  (registered as birds)
    copy  bin        bin/pictures

Equal files
  48.8K can be freed: 2 copies of 48.8K
    keep  bin        bin/model.pt
    copy  root       daemon/last.pt

Folders that are mostly the same
  90% the same: the copies inside the second take 360K
          bin        bin/fish  (400K in 20 files)
          daemon     daemon/fish  (380K in 19 files)

608.8K can be freed."

    rm conduct.conf
    run -0 data sys duplicates --json bin daemon
    assert_json '[.version, .reclaimable, (.groups | length)]' '[1,623440,20]'
    assert_json '.groups[0]' "$(jq -c . <<<'{"kind": "folder", "bytes": 204800, "files": 10,
        "reclaimable": 204800, "same_names": false, "paths": ["bin/pictures", "daemon/birds"],
        "owners": ["bin", "daemon"], "registered": [null, null]}')"
}

@test "no second view of the same data passes for a copy" {
    write_dataset daemon/birds birds
    cp -al daemon/birds daemon/hard
    ln -s birds daemon/soft
    mkdir daemon/view daemon/other
    mount --bind daemon/birds daemon/view
    mount -t tmpfs tmpfs daemon/other
    write_dataset daemon/other birds
    truncate --size=1M daemon/holes-{1,2}
    run -0 data daemon duplicates --json daemon daemon/birds daemon/soft
    assert_json '[.groups, .mounts]' '[[],["daemon/other","daemon/view"]]'

    run -0 data daemon duplicates --json daemon/birds daemon/other
    assert_json '[.groups[].paths]' '[["daemon/birds","daemon/other"]]'
}

@test "a reflinked copy frees nothing" {
    truncate --size=300M "$BATS_TEST_TMPDIR/image"
    mkfs.xfs -q "$BATS_TEST_TMPDIR/image"
    mount -o loop "$BATS_TEST_TMPDIR/image" daemon
    write_dataset daemon/a birds
    cp -a --reflink=always daemon/a daemon/b
    run -0 data daemon duplicates --json daemon
    assert_json .groups '[]'
    cp -a --reflink=never daemon/a daemon/c
    run -0 data daemon duplicates --json daemon
    assert_json '.groups[] | [.paths, .reclaimable]' '[["daemon/a","daemon/b","daemon/c"],81920]'
}

@test "what the caller cannot read is counted, and equals nothing" {
    write_dataset daemon/a birds
    write_dataset daemon/b birds
    chmod 600 daemon/?/train/1.dat
    chmod 700 daemon/?/test
    run -0 data bin duplicates --json daemon
    assert_json '[.groups[].paths]' '[["daemon/a/train/3.dat","daemon/b/train/3.dat"]]'
    assert_json .unreadable '["daemon/a/test","daemon/a/train/1.dat","daemon/b/test","daemon/b/train/1.dat"]'
    run -0 data bin duplicates daemon
    assert_contains "$output" 'Not compared: 4 unreadable'
    refute_contains "$output" 2.dat
}

@test "it changes nothing, and says when it could not keep access times" {
    write_dataset daemon/a birds
    write_dataset daemon/b birds
    mapfile -t paths < <(find daemon)
    touch -a --date=2020-01-01 "${paths[@]}"
    before=$(stat --format='%n %i %x %y %z' "${paths[@]}")
    for user in root daemon; do
        run -0 data $user duplicates daemon
        refute_contains "$output" 'access time'
    done
    data daemon add daemon/a --name birds
    data daemon list
    assert_equal "$(stat --format='%n %i %x %y %z' "${paths[@]}")" "$before"

    run -0 data bin duplicates daemon
    assert_contains "$output" 'may have renewed the access time of 15 paths'
}

@test "odd names stay text, at any depth" {
    write_dataset $'daemon/a\e[2J\n"' birds
    name=$(printf '%0200d' 0)
    (cd bin && for _ in {1..30}; do touch mark && mkdir "$name" && cd "$name"; done &&
        cp -r "$HERE"/daemon/* -t . && mv a* -- -b)
    run -0 data root duplicates bin daemon
    assert_contains "$output" "\$'$HERE/daemon/a\\x1b[2J\\x0a\"'"
    run -0 data root duplicates --json bin daemon
    assert_json '.groups[].paths | [(.[0] | length), .[1]]' '[6036,"daemon/a\u001b[2J\n\""]'
}

reads_nothing() {
    run -0 data "$1" duplicates --json "$2"
    assert_json '[.bytes_read, .reclaimable]' '[0,81920]'
}

@test "a second scan reads only what has changed, even if its time was put back" {
    write_dataset daemon/a birds
    write_dataset daemon/b birds
    data daemon duplicates --no-cache daemon
    assert_equal "$(ls cache)" ''
    eventually reads_nothing daemon daemon

    printf x | dd of=daemon/b/test/2.dat bs=1 seek=3000 conv=notrunc status=none
    touch --reference=daemon/a/test/2.dat daemon/b/test/2.dat
    run -0 data daemon duplicates --json daemon
    assert_json '[.bytes_read, .reclaimable]' '[24576,61440]'
}

@test "a long scan shows its progress on a terminal, and keeps what it learnt if it is killed" {
    write_dataset daemon/a birds
    write_dataset daemon/b birds
    sleep 0.1 # A file is not cached in the moment when it was written.
    truncate --size=100T daemon/endless-{1,2}
    # shellcheck disable=SC2016 # The shell in the terminal expands it.
    script --quiet --flush screen \
        --command 'echo $$ >pid; exec conduct data duplicates --threads 1 daemon' >/dev/null 3>&- &
    eventually test -s pid
    background=$(cat pid)
    eventually grep -qE 'Reading: [0-9.]+[MG] of 200T' screen
    kill -KILL "$background"
    unset background
    wait $! || true
    rm daemon/endless-*
    reads_nothing root daemon
}

#!/usr/bin/env bats
# The register of conduct data, shared by two users.
# shellcheck disable=SC2016,SC2154 # Odd names are meant as written, and bats sets $stderr.

load data

add_birds() {
    write_dataset daemon/birds birds
    data daemon add daemon/birds --name Birds-1k "$@"
}

@test "one user finds nothing, downloads and adds; the other finds it and links to it" {
    run -1 data daemon find birds
    assert_contains "$output" 'no usable copy of birds'
    run -0 add_birds --source https://example.org/birds/ --description 'Photos, CC-BY'
    refute_contains "$output" warning

    for typed in birds 'BIRDS 1K' birds_1k http://www.example.org/birds daemon/birds; do
        run -0 data bin find "$typed"
        assert_contains "$output" "Birds-1k  $HERE/daemon/birds"
        assert_contains "$output" "80K in 4 files, registered by daemon on 20"
    done
    (cd bin && as bin bash -c "${output##*Link to it: }")
    cmp bin/birds/train/1.dat daemon/birds/train/1.dat
    assert_equal "$(data bin find --path birds)" "$HERE/daemon/birds"

    for typed in birds-21k brids-1k photos https://example.org/birds/a.tar; do
        run -1 data bin find "$typed"
        assert_contains "$output" 'Similar entries, which may be other data: Birds-1k'
    done
}

@test "find and list print the fields that programs rely on" {
    add_birds --version 2 --source https://example.org/birds --description Photos
    run -0 data bin list --json
    assert_json 'del(.datasets[] | .date, .host, .fingerprint)' "$(jq -c . <<<'{"version": 1,
        "datasets": [{"name": "Birds-1k", "dataset_version": "2", "path": "daemon/birds",
        "state": "ok", "owner": "daemon", "source": "https://example.org/birds",
        "description": "Photos", "bytes": 81920, "files": 4}]}')"
    assert_json '.datasets[0] | [.host, (.date | test("^\\d{4}-\\d\\d-\\d\\d$")), (.fingerprint | length)]' \
        "[\"$(uname -n)\",true,32]"
    listed=$(jq -c .datasets <<<"${output//"$HERE/"/}")

    run -0 data bin find --json birds
    assert_json . "{\"version\":1,\"found\":true,\"datasets\":$listed,\"similar\":[]}"
    run -1 data bin find --json birds-21k
    assert_json '[.found, .datasets, .similar[].name, .similar[].state]' '[false,[],"Birds-1k","unchecked"]'
}

@test "the same content is noticed under other names, and one other byte is not" {
    add_birds
    write_dataset bin/download birds
    mv bin/download/train bin/download/learn
    run -0 data bin find ./bin/download
    assert_contains "$output" "It has the same content. Link to it: ln -s $HERE/daemon/birds ."
    run -0 data bin add bin/download --name fowl
    assert_contains "$output" "the same content is already registered as Birds-1k, at $HERE/daemon/birds"

    write_dataset bin/other birds
    printf x | dd of=bin/other/test/2.dat bs=1 seek=10000 conv=notrunc status=none
    run -1 data bin find ./bin/other
}

@test "only its owner or an admin changes an entry, by any means" {
    add_birds
    before=$(cat register/birds1k.json)
    write_dataset bin/mine other
    run -2 data bin add bin/mine --name birds_1K
    assert_contains "$output" 'the name birds_1K is taken'
    data bin add bin/mine --name mine
    run -2 data bin update mine --name birds1k
    assert_contains "$output" 'is taken'
    run -2 data bin update birds-1k bin/mine
    assert_contains "$output" 'only its owner or an admin'
    run -2 data bin remove birds-1k
    assert_contains "$output" 'only its owner or an admin'
    run -1 as bin mv -f register/mine.json register/birds1k.json
    assert_equal "$(cat register/birds1k.json)" "$before"

    data daemon update birds-1k --description mine
    data root update birds-1k --name Birds --version 2
    run -0 data bin list --json
    assert_json '[.datasets[] | [.name, .owner, .description, .dataset_version]]' \
        '[["Birds","daemon","mine","2"],["mine","bin",null,null]]'
    data daemon remove birds
    chown sys register
    data sys remove mine
    assert_equal "$(ls -A register)" ''
    test -f daemon/birds/train/1.dat
}

@test "of many who add at once none is lost, and one gets a name that all want" {
    write_dataset daemon/set a
    write_dataset bin/set b
    pids=()
    for i in {1..10}; do
        for user in daemon bin; do
            data $user add $user/set --name "$user $i" &>/dev/null &
            pids+=($!)
            { data $user add $user/set --name wanted --description "$user $i" &>/dev/null &&
                echo "$user $i" >>winners || true; } &
            pids+=($!)
        done
    done
    wait "${pids[@]}"
    run -0 data bin list --json
    assert_json '[(.datasets | length), .datasets[-1].description]' "[21,\"$(cat winners)\"]"
    assert_equal "$(find register -type f | wc -l)" 21
}

@test "a write that is cut short leaves the register as it was" {
    mount -t tmpfs -o size=4k tmpfs register
    add_birds
    before=$(cat register/*)
    run -2 data daemon update birds-1k --description more
    assert_contains "$output" 'No space left on device'
    run -2 data daemon add daemon/birds --name again
    assert_contains "$output" 'No space left on device'
    assert_equal "$(ls -A register)" birds1k.json
    assert_equal "$(cat register/*)" "$before"
}

@test "list marks what has changed or moved, and find sends nobody to what is gone" {
    add_birds
    echo notes >daemon/birds/README
    run -0 data bin list
    assert_contains "$output" '(changed: now 80K in 5 files)'
    data bin find birds

    chmod 700 daemon/birds/test
    run -0 data bin find birds
    assert_contains "$output" '(unreadable for you: ask daemon)'

    rm -r daemon/birds/test
    run -1 data bin find birds
    assert_contains "$output" '(changed and incomplete: now 40K in 3 files)'

    mv daemon/birds daemon/moved
    run -0 data bin list
    assert_contains "$output" '(missing: moved or deleted)'
    run -1 data bin find --path birds
    assert_equal "$output" ''
    data bin find --no-check birds
    data daemon update birds-1k daemon/moved
    run -0 data bin list --json
    assert_json '.datasets[] | [.path, .state, .files]' '["daemon/moved","ok",3]'
}

@test "a script never gets one of two versions by chance" {
    for year in 2014 2017; do
        write_dataset daemon/$year $year
        data daemon add daemon/$year --name COCO --version $year
    done
    run -2 data bin find --path coco
    assert_contains "$output" 'could be COCO@2014 or COCO@2017'
    run -2 data daemon remove coco
    assert_equal "$(data bin find --path coco-2017)" "$HERE/daemon/2017"
    run -1 data bin find coco@2020
}

@test "odd words stay text in a terminal, a shell and a wiki" {
    odd=$'daemon/it\'s $(touch x)\e[2J\n\xff'
    write_dataset "$odd" a
    data daemon add "$odd" --name '<b>|x' --description $'[a](b) *c*\n\e[2J' \
        --source 'https://example.org/a_b?c=1&d=2'
    run -0 data bin find bx
    refute_contains "$output" $'\e'
    (cd bin && as bin bash -c "${output##*Link to it: }")
    assert_equal "$(readlink bin/*)" "$HERE/$odd"

    run -0 data bin list --markdown
    assert_equal "${#lines[@]}" 3
    assert_contains "${lines[2]}" '| &#60;b&#62;&#124;x |'
    assert_contains "${lines[2]}" '| <https://example.org/a_b?c=1&d=2> | \[a\](b) \*c\* \\x1b\[2J |'
}

@test "a bad file in the register is named, and hides no entry" {
    add_birds
    sed 's/"version": 1/"version": 2/' register/birds1k.json >register/newer.json
    head -c 40 register/birds1k.json >register/cut.json
    cp register/birds1k.json register/copy.json
    ln -s birds1k.json register/link.json
    mkfifo register/fifo.json
    run -0 --separate-stderr data bin list --json
    assert_json '[.datasets[].name]' '["Birds-1k"]'
    assert_equal "${#stderr_lines[@]}" 5
    assert_contains "$stderr" 'newer.json: a newer conduct wrote it'
    assert_contains "$stderr" 'cut.json: it is not JSON'
    run -2 data bin find Newer
    assert_contains "$output" 'cannot tell, since the entry newer could not be read'
    run -1 data bin find mnist
}

@test "an entry of version 1 is read, and its fingerprint still matches" {
    mkdir daemon/tiny bin/same
    echo 1 | tee daemon/tiny/one >bin/same/uno
    sed "s|/data/tiny|$HERE/daemon/tiny|" "$ROOT/tests/fuzz/seeds/data_entry/full.json" >register/tiny@2.json
    touch --date=2025-01-01T00:00:00Z daemon/tiny/one
    run -0 data bin find --json ./bin/same
    assert_json '.datasets[] | [.name, .dataset_version, .state]' '["Tiny","2","ok"]'
}

@test "each mistake is named, and is never taken for a dataset that the lab lacks" {
    write_dataset daemon/birds birds
    mkdir daemon/empty
    run -2 data daemon add daemon/empty --name empty
    assert_contains "$output" 'holds no data'
    run -2 data daemon add daemon/birds --name birds --source https://ana:secret@example.org
    assert_contains "$output" 'holds a password'
    run -2 data daemon find ./nowhere
    assert_contains "$output" 'cannot read ./nowhere: No such file'

    chmod 700 daemon/birds/test
    run -2 data bin add daemon/birds --name birds
    assert_contains "$output" "$HERE/daemon/birds/test: Permission denied"
    chmod 700 daemon
    chmod -t register
    run -0 data daemon add daemon/birds --name birds
    assert_contains "$output" "$HERE/daemon is closed to them"
    assert_contains "$output" "chmod +t $HERE/register"

    rm -r register
    run -2 data bin find birds
    assert_contains "$output" "install -d -m 1777 $HERE/register"
    printf '%s\n' '[data]' 'registr = /x' >conduct.conf
    run -2 data bin find birds
    assert_contains "$output" 'conduct.conf:2:'
    assert_contains "$output" 'there is no register'
}

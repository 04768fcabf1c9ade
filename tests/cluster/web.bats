#!/usr/bin/env bats
# conduct web on a port: its guards, and what reaches Slurm and the disk.

load helpers
load web

setup_file() {
    start_cluster
}

teardown() {
    web_teardown
}

KEY=2030-01-01-first

# Usage: upload NAME CONTENT [CURL_OPTION...]
# NAME is as a URL spells it.
upload() {
    api "upload?key=$KEY&name=$1" --data-binary "$2" "${@:3}"
}

# Usage: assert_job ID FILTER EXPECTED
assert_job() {
    assert_json "$(api "job?id=$1")" "$2" "$3"
}

@test "it listens on loopback alone, with a token that is new each time and in no process's arguments" {
    start_page
    run ss -Htlnp
    assert_equal "$(awk "/pid=${BACKGROUND[0]},/ { print \$4 }" <<<"$output")" "${PAGE#http://}"
    [[ $PAGE == http://127.0.0.1:* && ${#TOKEN} -eq 32 ]]
    refute_contains "$(tr '\0' ' ' <"/proc/${BACKGROUND[0]}/cmdline")" "$TOKEN"
    local first=$TOKEN
    rm "$BATS_TEST_TMPDIR/page.log"
    start_page
    [[ $TOKEN != "$first" ]]
}

@test "it will not run as root, and names a bad option" {
    run -2 conduct web
    assert_contains "$output" "not root"
    run -2 as "$USER_A" conduct web --port 1 --socket x
    assert_contains "$output" "not both"
    run -2 as "$USER_A" conduct web --port 70000
    assert_contains "$output" "up to 65535"
    run -2 as "$USER_A" conduct web --proxy-user "$USER_B"
    assert_contains "$output" "needs --socket"
    run -2 as "$USER_A" conduct web --jobs-dir "$CLUSTER/state/jobs"
    assert_contains "$output" "--jobs-dir"
}

@test "every path but the page's files needs the token, in its header" {
    start_page
    local path count=0
    while read -r path; do
        assert_equal "$(status_of "$PAGE$path")" 403
        assert_equal "$(status_of --data '{}' --header "X-Conduct-Token: ${TOKEN%?}x" "$PAGE$path")" 403
        count=$((count + 1))
    done < <(grep -o '/api/[a-z-]*"' "$ROOT/web/http/http_server.c" | tr -d '"')
    [[ $count -gt 15 ]]
    assert_equal "$(status_of --cookie "token=$TOKEN" "$PAGE/api/status?token=$TOKEN")" 403
    assert_json "$(api status)" '.people[0].user' "$USER_A"
}

@test "the page's files are all inside the program, and no path reaches the disk" {
    start_page
    local file
    while read -r file; do
        http "$PAGE/$file" | cmp - "$ROOT/web/page/$file"
    done < <(find "$ROOT/web/page" -type f -printf '%P\n')
    echo private >"$CLUSTER/work/note.txt"
    assert_json "$(api ../note.txt --path-as-is)" .detail "there is no such path"
    assert_equal "$(status_of --path-as-is "$PAGE/words/../../note.txt")" 403
}

@test "a foreign Host or Origin is refused, and a tunnel's port is not" {
    start_page
    assert_json "$(api site --header 'Host: rebound.example')" .detail host
    assert_equal "$(status_of --header 'Host: rebound.example' "$PAGE/")" 403
    assert_json "$(form "$KEY" | api submit --data-binary @- --header 'Origin: http://other.example')" .detail origin
    assert_json "$(api site --header 'Origin: http://127.0.0.1:1')" .detail origin
    assert_json "$(api site --header 'Host: localhost:9000' --header 'Origin: http://localhost:9000')" .user "$USER_A"
    assert_equal "$(squeue --noheader)" ""
}

@test "every answer has the strict policy, and none lets another origin in" {
    start_page
    local path
    for path in "" api/site missing; do
        run http --head "$PAGE/$path"
        assert_contains "$output" "Content-Security-Policy: default-src 'none'; script-src 'self';"
        assert_contains "$output" "frame-ancestors 'none'"
        assert_contains "$output" "X-Content-Type-Options: nosniff"
        refute_contains "$output" unsafe
        refute_contains "$output" Access-Control
    done
}

@test "only a POST changes anything" {
    start_page
    local id path
    id=$(submit "$USER_A" --time=5 --mem=100M)
    for path in "cancel?id=$id" submit "upload?key=$KEY&name=a" copy-upload remove-upload script; do
        assert_json "$(api "$path")" .detail "it takes another method"
        assert_json "$(api "$path" --request PUT --data '{}')" .detail "it takes another method"
    done
    wait_running "$id"
    assert_equal "$(ls -A "$JOBS")" ""
    api cancel --data "{\"id\": $id}"
    wait_state CANCELLED "$id"
}

@test "a body that is malformed or too large is refused, and the server goes on" {
    start_page
    local body
    for body in '' '[' '[]' '{"form": 1}' '{"key": "../../x/yyyyyyy", "form": {}}' \
        "{\"key\": \"$KEY\", \"form\": {\"command\": \"a\\u0000b\"}}"; do
        assert_json "$(api submit --data-binary "$body")" .error request
    done
    assert_json "$(api check --data x --header 'Content-Length: 1048577')" .error too_large
    assert_json "$(api check --data '{}' --header 'Transfer-Encoding: chunked')" .error request
    assert_json "$(api site)" .user "$USER_A"
}

@test "a name and arguments reach Slurm and the program as the text that was typed" {
    start_page
    # shellcheck disable=SC2016 # None of it is to be expanded.
    local id name='a "b" \ #c $(touch x) <i>é --gpus=1' arguments='"two words" $(touch x) * ";" "it'\''s" "" r{run}'
    id=$(submit_form "$KEY" "name=$name" "command=printf '[%s]'" "arguments=$arguments")
    wait_state COMPLETED "$id"
    assert_field "$id" JobName "$name"
    assert_field "$id" TresPerJob ""
    # shellcheck disable=SC2016
    assert_equal "$(api "file?id=$id&path=slurm-$id.out")" '[two words][$(touch][x)][*][;][it'\''s][][r1]'
    assert_equal "$(ls "$JOBS/$KEY")" "slurm-$id.out"
    assert_job "$id" .job.name "$name"
}

@test "a newline adds no #SBATCH line, in any field" {
    start_page
    local field
    for field in name time memory cpus gpus runs partition features arguments folder command; do
        run post_form submit "$KEY" "$field=1"$'\n#SBATCH --hold'
        assert_json "$output" '[.error, (.mistakes | keys)]' "[\"form\",[\"$field\"]]"
    done
    assert_equal "$(squeue --noheader)" ""
}

@test "the server's environment and token do not reach the job" {
    SECRET=server-secret SBATCH_PARTITION=debug PATH=$PATH:/server-path start_page
    local id
    id=$(submit_form "$KEY" 'command=env; ls -l /proc/$$/fd; '"$(command -v srun) echo a step ran")
    wait_state COMPLETED "$id"
    assert_field "$id" Partition lab
    run cat "$JOBS/$KEY/slurm-$id.out"
    assert_contains "$output" "HOME=$USER_HOME"
    assert_contains "$output" "a step ran"
    refute_contains "$output" server-secret
    refute_contains "$output" /server-path
    refute_contains "$output" "$TOKEN"
    run -1 grep -r "$TOKEN" "$JOBS"
}

@test "the script gets the same from plain sbatch as from the page" {
    start_page
    local ids=() field fields=(name=same gpus=1 gpu_memory=20G cpus=4 time=1h30m 'memory=1.5 GB'
        features=amd 'command=pwd; echo' 'arguments="a  b"')
    form "$KEY" "${fields[@]}" | jq '.keep = true' | api script --data-binary @- | jq -j .script >job.sh
    ids+=("$(submit "$USER_A" job.sh)")
    wait_state COMPLETED "${ids[0]}"
    ids+=("$(submit_form "$KEY" "${fields[@]}")")
    wait_state COMPLETED "${ids[1]}"
    for field in JobName=same TimeLimit=01:30:00 MinMemoryNode=1.50G CPUs/Task=4 Features=amd \
        Comment=gpumem=20G "WorkDir=$JOBS/$KEY"; do
        assert_field "${ids[0]}" "${field%%=*}" "${field#*=}"
        assert_field "${ids[1]}" "${field%%=*}" "${field#*=}"
    done
    assert_equal "$(cat "$JOBS/$KEY/slurm-${ids[0]}.out")" "$JOBS/$KEY"$'\na  b'
    cmp "$JOBS/$KEY"/slurm-*.out
}

@test "a request that is repeated submits once, and a refusal leaves the key good" {
    start_page
    run post_form submit "$KEY" gpus=3
    assert_json "$output" .error submit
    assert_contains "$output" "[gpu-limit]"
    local pids=() i
    for i in 1 2 3 4; do
        submit_form "$KEY" name=once >"$BATS_TEST_TMPDIR/id$i" 3>&- &
        pids+=($!)
    done
    wait "${pids[@]}"
    assert_equal "$(sort -u "$BATS_TEST_TMPDIR"/id?)" "$(squeue --noheader --states=all --name=once --format=%i)"
    assert_json "$(post_form submit "$KEY" name=other)" .error key_used
}

@test "an upload stays in its folder, and replaces nothing" {
    start_page
    local name
    assert_json "$(upload 'caf%C3%A9%20%24x.txt' first)" .error null
    for name in ../out ..%2Fout "$USER_HOME/out" sub/out .. .conduct-job.json 'a%0Ab' 'a%00b' '%FF' '' \
        "$(printf 'n%.0s' {1..256})"; do
        assert_json "$(upload "$name" second)" .error file_name
        assert_json "$(api remove-upload --data "{\"key\": \"$KEY\", \"name\": \"../$KEY/$name\"}")" .error file_name
    done
    assert_json "$(KEY=..%2Fconduct-jobs upload out second)" .error request
    assert_json "$(upload 'caf%C3%A9%20%24x.txt' second)" .error file_exists
    ln -s "$USER_HOME/out" "$JOBS/$KEY/link"
    ln -s "$USER_HOME" "$JOBS/linked-folder"
    assert_json "$(upload link second)" .error file_exists
    assert_json "$(KEY=linked-folder upload out second)" .error system
    assert_equal "$(find "$USER_HOME" -type f)" "$JOBS/$KEY/café \$x.txt"
    assert_equal "$(cat "$JOBS/$KEY"/caf*)" first
    submit_form "$KEY"
    assert_json "$(upload later second)" .error key_used
}

folder_has() {
    [[ $(find "$JOBS/$KEY" -type f | wc -l) -eq $1 ]]
}

@test "an upload past the limit is refused before it is sent, and half of one leaves nothing" {
    start_page --max-upload 1M
    # One byte of the body is ever sent, so the answer cannot have waited for the rest.
    assert_json "$(upload big x --header 'Content-Length: 1048577')" '[.error, .detail]' '["too_large","1M"]'

    local connection
    exec {connection}<>"/dev/tcp/127.0.0.1/${PAGE##*:}"
    printf '%s\r\n' "POST /api/upload?key=$KEY&name=half HTTP/1.1" 'Host: localhost' \
        "X-Conduct-Token: $TOKEN" 'Content-Length: 100' '' start >&"$connection"
    eventually folder_has 1
    [[ ! -e $JOBS/$KEY/half ]]
    exec {connection}>&-
    eventually folder_has 0

    head -c 1M /dev/urandom >whole
    assert_json "$(upload whole @whole)" .error null
    cmp whole "$JOBS/$KEY/whole"
}

@test "only the user's own jobs and their files can be read or cancelled" {
    start_page
    local theirs mine path
    theirs=$(submit "$USER_B" --time=5 --mem=100M)
    wait_running "$theirs"
    for path in job results archive form file; do
        assert_json "$(api "$path?id=$theirs&path=slurm-$theirs.out")" .error no_job
    done
    assert_json "$(api cancel --data "{\"id\": $theirs}")" .error no_job
    assert_field "$theirs" JobState RUNNING

    echo private >"$USER_HOME/note"
    mine=$(submit_form "$KEY" 'command=mkdir sub; echo 42 >sub/-x; ln -s ~/note link; ln -s ~ home; mkfifo pipe')
    wait_state COMPLETED "$mine"
    assert_json "$(api "results?id=$mine")" '[.files[].path]' "[\"slurm-$mine.out\",\"sub/-x\"]"
    assert_equal "$(api "file?id=$mine&path=sub/-x&from=1&length=1")" 2
    for path in ../../note "$USER_HOME/note" link home/note pipe .conduct-job.json; do
        assert_json "$(api "file?id=$mine&path=$path")" .error no_file
    done
    assert_equal "$(api "archive?id=$mine" | tar -tz | xargs)" "slurm-$mine.out sub/-x"
}

@test "a job from plain sbatch is listed with its output, and opens as a script" {
    start_page
    local id
    id=$(submit "$USER_A" --time=5 --mem=100M --array=1-2 --job-name='a*' --output='%x-%4A-%a.log' \
        --error=%A.err --wrap='echo hello; exit 3')
    eventually assert_job "$id" '[.job.states, .job.exit_code]' '[{"FAILED":2},3]'
    assert_job "$id" '[.outputs[].path]' "$(printf '["%d.err","a*-%04d-1.log","a*-%04d-2.log"]' "$id" "$id" "$id")"
    assert_json "$(api "form?id=$id")" '[.form.source, .form.folder, (.form.script | contains("echo hello"))]' \
        "[\"script\",\"$PWD\",true]"
}

@test "the site's programs are offered, and one with a mistake is named and left out" {
    write_conduct_conf '[program Say it]' 'setup = word=hello' "command = echo \$word" 'Time = 90m' \
        '[program typo]' 'command = true' 'memroy = 4G' '[program empty]' 'gpus = 1'
    start_page
    run api site
    assert_json "$output" '[.programs[] | .name, .time]' '["Say it","01:30:00"]'
    assert_contains "$output" memroy
    assert_contains "$(cat "$BATS_TEST_TMPDIR/page.log")" "[program empty] needs a command"
    assert_json "$(post_form submit "$KEY" source=program program=typo)" .mistakes.program no_program
    local id
    id=$(submit_form "$KEY" source=program 'program=Say it' arguments=there)
    wait_state COMPLETED "$id"
    assert_equal "$(cat "$JOBS/$KEY/slurm-$id.out")" "hello there"
}

@test "a job of the page keeps its state, output and form after Slurm has forgotten it" {
    start_page
    local id
    id=$(submit_form "$KEY" runs=2 command=echo 'arguments=run {run}')
    eventually assert_job "$id" .job.states '{"COMPLETED":2}'
    cluster stop-controller
    rm "$CLUSTER"/state/job_state*
    cluster start-controller
    eventually assert_job "$id" '[.job.in_queue, .job.states]' '[null,{"COMPLETED":2}]'
    assert_equal "$(api "file?id=$id&path=slurm-${id}_2.out")" "run 2"
    assert_json "$(api "form?id=$id")" .form.arguments "run {run}"
}

@test "each language has every word of the page, with the same placeholders" {
    local language shape='map_values([scan("{[a-z]+}")] | sort)' words=$ROOT/web/page/words
    for language in es pt; do
        diff <(jq --sort-keys "$shape" "$words/en.json") <(jq --sort-keys "$shape" "$words/$language.json")
    done
    {
        grep -ohP "(say\('|data-word=\")\K[\w.-]+" "$ROOT"/web/page/*.{js,html}
        grep -ohP "Trouble\('\K\w+" "$ROOT"/web/page/*.js | sed 's/^/error./'
        grep -rohP '(api_fail|refuse)\(\w+, \w+, "\K\w+' "$ROOT/web" | sed 's/^/error./'
        grep -rohP 'mistake\(&?writer, [\w"]+, "\K\w+' "$ROOT/web" | sed 's/^/mistake./'
    } | sort -u >used
    [[ $(wc -l <used) -gt 100 ]]
    assert_equal "$(jq --raw-output 'keys[]' "$words/en.json" | sort | comm -13 - used)" ""
}

#!/usr/bin/env bats
# conduct sweep without Slurm: local runs, reports and comparisons.
# shellcheck disable=SC2016 # The measured programs expand their own variables.

load helpers
load sweep

setup() {
    PATH=$BUILD:$PATH
    enter_test_folder "$BATS_TEST_TMPDIR"
}

teardown() {
    [[ -z ${runner:-} ]] || kill "$runner" 2>/dev/null || true
}

# Usage: run_local NAME ARGUMENT...
run_local() {
    conduct sweep run --local --name "$@"
}

# Starts a sweep whose third run waits for as long as the file "hold" exists, and sets runner.
start_stalling_sweep() {
    touch hold
    write_program stall 'echo $$ >>calls' 'trap "exit 0" TERM' \
        'while [ "$(wc -l <calls)" = 3 ] && [ -e hold ]; do touch stalled; sleep 0.1; done'
    conduct sweep run --local --name s --counts '1 2' --samples 2 -- ./stall >said 2>&1 3>&- &
    runner=$!
    eventually test -e stalled
}

@test "the statistics agree with SciPy's" {
    run -0 "$ROOT/tests/sweep-reference.py" conduct
    assert_equal "$output" '1000 rows agree'
}

@test "a program's own times give its speed-up, and efficiency is 1 at any baseline" {
    run -0 run_local own --counts '8 4 16' --samples 5 --header 'N,Time,Rate' -- \
        sh -c 'echo "N,Time,Rate"; echo "{count},$((8 + 64 / {count})),1{count}"'
    assert_contains "$output" "The program's own times"
    assert_report own '[.counts[] | [.count, .mean, .speedup, .efficiency, .metrics.Rate.mean]]' \
        '[[4,24,1,1,14],[8,16,1.5,0.75,18],[16,12,2,0.5,116]]'
    assert_contains "$(<own/summary.csv)" '8,5,16,16,16,0,16,16,1.5,1.5,1.5,0.75,0,0,'
    assert_equal "$(cd own && echo *.svg)" 'Rate.svg efficiency.svg speedup.svg time.svg'
    assert_equal "$(grep -c '<svg' own/report.html)" 4
    run -1 grep -E 'src=|href=|url\(|<script' own/report.html
}

@test "warm-up runs come first and get no row, and rounds go up and down the counts" {
    run_local w --counts 1-3 --samples 2 --warmup 1 -- sh -c 'echo "$OMP_NUM_THREADS" >>calls'
    assert_equal "$(xargs <calls)" '3 2 1 1 2 3 3 2 1'
    assert_equal "$(cells w count)" '1 2 3 3 2 1'
}

@test "time, CPU time and memory are the program's, and an absent counter is no zero" {
    run_local m --counts 1 --samples 1 -- python3 -c '
import time
held = b"x" * (100 << 20)
while time.process_time() < 0.2: pass
time.sleep(0.1)'
    assert_report m '.counts[0] | .mean as $time | .metrics | map_values(.mean) |
        [$time >= 0.3, .user_seconds + .system_seconds >= 0.19, .peak_mib > 100, .peak_mib < 200,
         .minor_faults > 0, .voluntary_switches > 0, .hw_instructions != 0] | unique' '[true]'
    printf 'count,seconds,hw_gflops\n1,1,\n2,1,50\n' >counted.csv
    run -0 conduct sweep report --peak 200 counted.csv
    assert_contains "$output" 'counted GFLOP/s absent 50.00 % of the peak absent 25.00'
}

@test "threads are bound unless the user binds them, and a program on one core is pointed out" {
    run_local bound --counts 1,4 --samples 1 -- sh -c 'echo "$OMP_PROC_BIND $OMP_PLACES"'
    GOMP_CPU_AFFINITY=0 run_local own --counts 2 --samples 1 -- sh -c 'echo "$OMP_PROC_BIND$OMP_PLACES"'
    assert_equal "$(cat bound/output/4-1.txt own/output/2-1.txt)" 'close cores'

    printf '%s\n' count,seconds,wall_seconds,user_seconds,system_seconds 1,8,8,8,0 4,8,8,7,1 >bound/samples.csv
    assert_contains "$(conduct sweep report bound)" 'At count 4 the program kept only one core busy'
    sed -i 's/^4,.*/4,8,8,31,1/' bound/samples.csv
    refute_contains "$(conduct sweep report bound)" 'one core'
}

@test "resume repeats only what failed, under the saved variables, and keeps the failure" {
    write_program flaky 'echo "$1 $OMP_SCHEDULE $OMP_STACKSIZE" >>calls' \
        'if [ "$1" = 2 ] && [ ! -e failed ]; then touch failed; echo boom; kill -KILL $$; fi'
    OMP_SCHEDULE=guided run -1 run_local f --counts '1 2' --samples 2 -- ./flaky '{count}'
    assert_contains "$output" 'was ended by signal 9'
    run -1 conduct sweep report f
    OMP_STACKSIZE=1G run -0 conduct sweep resume f
    assert_equal "$(tail -n +5 calls)" '2 guided '
    assert_equal "$(<f/output/2-1.txt)" boom
    assert_report f '[.counts[] | [.n, .failed]]' '[[2,0],[2,1]]'
    run -0 conduct sweep resume f
    assert_contains "$output" 'No sample is missing.'
}

@test "an interruption loses no sample and adds none, even if the program then exits with 0" {
    local status=0
    start_stalling_sweep
    run -2 conduct sweep resume s
    assert_contains "$output" 'is running already'
    kill -INT "$runner"
    wait "$runner" || status=$?
    assert_equal "$status" 130
    assert_equal "$(cells s count,sample)" '1,1 2,1'
    assert_contains "$(<said)" '2 of 4 samples are missing'

    echo >>stall
    run -2 conduct sweep resume s
    assert_contains "$output" 'stall has changed'
    truncate --size=-1 stall s/samples.csv
    conduct sweep resume s
    assert_equal "$(cells s count,sample)" '1,1 2,1 2,2 1,2'
}

@test "it outlives its terminal, and repeats a run that was suspended" {
    start_stalling_sweep
    kill -HUP "$runner"
    kill -STOP "$runner"
    kill -CONT "$runner"
    rm hold
    wait "$runner"
    assert_equal "$(cells s status)" 'ok ok ok ok'
    assert_equal "$(wc -l <calls)" 5
}

has_ended() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

@test "what a run leaves in the background does not share the next run's cores" {
    run_local b --counts 1 --samples 1 -- sh -c 'sleep 60 3>&- & echo $! >left'
    eventually has_ended "$(<left)"
}

@test "it runs among copies, which arguments name, and removes them" {
    mkdir -p scratch inputs/mesh
    echo one >inputs/a.dat
    echo two >inputs/mesh/b.dat
    echo three >uncopied
    chmod a-w inputs/mesh
    write_program show 'cat a.dat mesh/b.dat "$@"; echo spoilt >"$1"; pwd'
    TMPDIR=$PWD/scratch run_local c --counts 1 --samples 1 --copy inputs/a.dat --copy inputs/mesh/ -- \
        ./show inputs/a.dat uncopied
    assert_contains "$(<c/output/1-1.txt)" "one two one three $PWD/scratch/conduct-sweep."
    assert_equal "$(<inputs/a.dat)$(ls scratch)" one
    chmod u+w inputs/mesh
}

@test "the plan has the checksum and the variables that matter, and no secret" {
    OMP_PLACES=threads OMPI_MCA_transport_key=hunter2 API_TOKEN=hunter2 UCX_PROXY=http://me:hunter2@host \
        run_local p --counts 1 --samples 1 -- true
    jq -r '.checksums[]' p/sweep.json | sha256sum --check
    assert_contains "$(<p/report.html)" OMP_PLACES=threads
    run -1 grep -r hunter2 p
}

@test "names and arguments stay text in the page, the plots, the CSV and the mail" {
    write_sendmail
    run_local "é <i> 'x'" --counts 1 --samples 1 --metric '@<b>&/../x=(\d)' --mail a@example.org -- \
        echo '<script>5'
    python3 - <<'END'
import email, email.policy, glob, xml.dom.minidom
mail = email.message_from_binary_file(open("mail", "rb"), policy=email.policy.strict)
files = {part.get_filename(): part.get_content() for part in mail.iter_attachments()}
assert mail["To"] == "a@example.org" and "é <i> 'x': Times" in mail.get_body().get_content()
assert files["report.html"] == open("é <i> 'x'/report.html").read()
assert not any(tag in files["report.html"] for tag in ("<i>", "<b>", "<script>"))
assert ",'@<b>" in files["summary.csv"]
assert len([xml.dom.minidom.parse(path) for path in glob.glob("é*/*.svg")]) == 4
END
}

@test "report reads a spreadsheet's file, flags an outlier, and drops it only on request" {
    printf '\xef\xbb\xbfMy runs;\r\n;\r\nCount;Seconds\r\n' >sheet.csv
    printf '1;%s\r\n' 7,9 8 8,1 8 18 >>sheet.csv
    printf '2;%s\r\n' 4 4,0 >>sheet.csv
    run -0 conduct sweep report sheet.csv
    assert_contains "$output" 'At count 2: fewer than 5 samples'
    assert_contains "$output" 'At count 1: noisy'
    assert_contains "$output" 'At count 1: outliers, which stay'
    assert_equal "$(ls)" sheet.csv
    assert_report sheet.csv '.counts | [.[0].n, .[0].outliers, .[1].speedup]' '[5,1,2.5]'
    run -0 conduct sweep report --trim iqr --out plots sheet.csv
    assert_contains "$output" 'outliers were dropped'
    assert_contains "$(<plots/summary.csv)" '2,2,4,4,4,0,4,4,2,'
}

@test "the ticks of very large and very small figures share a power of ten" {
    printf '%s\n' 'Threads,Time (s),large,small' 1,2,1e14,0.0002 2,1,3e14,0.0004 >sizes.csv
    conduct sweep report --out plots sizes.csv
    assert_contains "$(sed 's/<[^>]*>//g' plots/large.svg)" '×1012 0 50 100 150 200 250 300 350 1 2'
    assert_contains "$(sed 's/<[^>]*>//g' plots/small.svg)" '×10-6 0 100 200 300 400 500 1 2'
}

@test "bad usage is named, and creates and overwrites nothing" {
    local arguments message
    touch plain
    mkdir taken
    while IFS='|' read -r arguments message; do
        # shellcheck disable=SC2086 # Several words.
        run -2 conduct sweep $arguments
        assert_contains "$output" "$message"
    done <<'END'
run --local -- true|give the sweep a --name
run --local --name taken -- true|taken exists
run --local --name plain -- true|plain exists
run --local --name no/x -- true|cannot create no/x
run --local --name x true|Put -- before the program
run --local --name x --counts 1 2 -- true|2 is one word too many
run --local --name x --counts 0 -- true|a count is from 1
run --local --name x --counts 1-999 -- true|at most 256
run --local --name x --counts 2.5 -- true|counts look like
run --local --name x --samples 0 -- true|--samples takes a whole number
run --local --name x --mode cuda -- true|openmp, mpi or offload
run --local --name x --time=5 -- true|not an option of a local sweep
run --local --name x --copy gone -- true|cannot copy gone
run --local --name x --mail -oQ -- true|not a mail address
run --local --name x --metric r=x -- true|needs parentheses
run --local --name x -- ./plain|not an executable file
run --local --name x -- ./gone|does not exist
run --name x --samples 9999 -- true|Raise --batch
resume taken|not the folder of a sweep
report gone.csv|No such file
report plain|no row names the columns
report --trim best plain|--trim takes
compare plain|name the old sweep and the new one
END
    assert_equal "$(find . | sort | xargs)" '. ./plain ./taken'
}

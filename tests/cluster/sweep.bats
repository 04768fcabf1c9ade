#!/usr/bin/env bats
# conduct sweep as Slurm jobs, with the plugin and without.
# shellcheck disable=SC2016 # The measured programs expand their own variables.

load helpers
load sweep

setup_file() {
    start_sweep_cluster --nodes 'NodeName=cpu[1-2]' --nodes 'NodeName=gpu[1-3] Gres=gpu:2080ti:2'
    gcc -O2 -fopenmp -o "$CLUSTER/bin/heat" "$ROOT/tests/data/sweep/heat.c"
}

setup() {
    cluster_setup
    enter_test_folder "$CLUSTER/work"
}

# Usage: jobs_of SWEEP
jobs_of() {
    squeue --noheader --sort=i --name="sweep-$1" --format=%i
}

has_no_jobs() {
    [[ -z $(jobs_of "$1") ]]
}

# It runs at once, but for the third time, when it waits for as long as the file "hold" exists.
write_stalling_program() {
    touch hold
    write_program stall "cd '$PWD'" 'echo "$OMP_NUM_THREADS" >>calls' 'trap "exit 0" TERM' \
        'while [ "$(wc -l <calls)" = 3 ] && [ -e hold ]; do touch stalled; sleep 0.1; done'
}

@test "an OpenMP program is swept in benchmark jobs, at the right threads, and mailed once" {
    write_sendmail
    OMP_NUM_THREADS=7 run -0 --separate-stderr sweep run --name heat --counts '1 2 3' --samples 3 \
        --batch 2 --wait --metric 'team=Team: (\d+)' --mail "$USER_A" -t 5 --comment=thesis -- heat 50 5
    assert_contains "$stderr" '[benchmark] This benchmark gets 1 whole node(s) of one kind in lab for 00:05:00'
    assert_contains "$stderr" 'It runs with OMP_NUM_THREADS=1,2,3 OMP_PROC_BIND=close OMP_PLACES=cores'
    assert_contains "$output" 'Submitted 9 run(s) in 2 job(s)'
    assert_contains "$output" heat/report.html
    assert_equal "$(cells heat count,team)" '1,1 2,2 3,3 3,3 2,2 1,1 1,1 2,2 3,3'
    assert_report heat '[.counts[] | [.n, .failed]]' '[[3,0],[3,0],[3,0]]'

    local id
    assert_equal "$(cells heat job | xargs -n1 | uniq)" "$(jq -r .job heat/hosts.jsonl)"
    for id in $(jq -r .job heat/hosts.jsonl); do
        assert_field "$id" JobState COMPLETED
        assert_field "$id" OverSubscribe NO
        assert_field "$id" Comment 'purpose=benchmark thesis'
        assert_field "$id" NodeList "$(jq -r "select(.job == \"$id\").nodes" heat/hosts.jsonl)"
    done
    assert_equal "$(grep ^Subject: mail)" 'Subject: Sweep heat is complete'
}

@test "each step has its own threads and binding, and its launch is not in the time" {
    mkdir bin
    write_program bin/srun 'date +%s.%N >>launches' 'sleep 0.3' "exec $(command -v srun) \"\$@\""
    PATH=$PWD/bin:$PATH OMP_PROC_BIND=spread sweep run --name steps --counts 2,4 --samples 1 --wait -- \
        sh -c 'echo "$OMP_NUM_THREADS $SLURM_CPUS_PER_TASK $OMP_PROC_BIND $OMP_PLACES $SLURM_STEP_ID"'
    assert_equal "$(head -qn1 steps/output/*)" $'2 2 spread cores 0\n4 4 spread cores 1'
    # A step's own time and the 0.3 s before it both lie between its launch and the next.
    assert_report steps ".counts[0].mean + 0.3 < ($(tail -n1 launches) - $(head -n1 launches))" true
}

@test "a sweep started from a job's shell takes neither its binding nor its sizes" {
    run -0 as "$USER_A" srun --time=5 --mem-per-cpu=100M --cpus-per-task=2 --cpu-bind=cores \
        env SLURM_CPU_BIND=quiet,mask_cpu:0x1 conduct sweep run --name inner --counts 4 --samples 1 -- \
        sh -c 'echo "$SLURM_CPUS_PER_TASK ${SLURM_CPU_BIND_TYPE:-none} ${SLURM_MEM_PER_CPU:-all}"'
    sweep resume inner --wait
    assert_equal "$(head -n1 inner/output/4-1.txt)" '4 none all'
}

@test "a resumed sweep keeps the tags of CONDUCT_TAGS" {
    CONDUCT_TAGS='exception=passing deadline, n=3' sweep run --name tags --mode offload --counts 1 \
        --samples 1 --hold -- true
    scancel "$(jobs_of tags)"
    eventually has_no_jobs tags
    sweep resume tags
    assert_contains "$(job_field "$(jobs_of tags)" AdminComment)" passing
}

@test "a cancelled sweep keeps its samples, cleans up, and resumes with only the rest" {
    write_stalling_program
    mkdir -m 1777 scratch
    echo data >input
    run -0 as "$USER_A" env TMPDIR="$PWD/scratch" conduct sweep run --name cut --counts '1 2' \
        --samples 4 --batch 2 --copy input -- ./stall
    eventually test -e stalled
    assert_equal "$(cat scratch/*/cpu?/input)" data
    run -0 sweep resume cut
    assert_contains "$output" 'nothing new is submitted'
    assert_equal "$(jobs_of cut | wc -l)" 2

    # shellcheck disable=SC2046 # Two ids.
    scancel $(jobs_of cut | tac)
    eventually has_no_jobs cut
    assert_equal "$(cells cut count,sample,status)" '1,1,ok 2,1,ok'
    assert_equal "$(ls scratch)" ''
    assert_contains "$(<cut/report.html)" '6 of 8 samples are missing'

    run -0 sweep resume cut --wait --time=7
    assert_contains "$output" 'Submitted 6 run(s) in 2 job(s)'
    assert_field "$(jq -rs 'last.job' cut/hosts.jsonl)" TimeLimit 00:07:00
    assert_equal "$(cells cut count,sample)" '1,1 2,1 2,2 1,2 1,3 2,3 2,4 1,4'
    assert_equal "$(wc -l <calls)" 9
}

is_past() {
    [[ $EPOCHSECONDS -gt $(date +%s --date="$1") ]]
}

@test "a job that runs out of time leaves samples missing, not failed, in a folder of any name" {
    local name='50%j off' id
    write_stalling_program
    sweep run --name "$name" --counts 1 --samples 5 -- ./stall
    eventually test -e stalled
    id=$(jobs_of "$name")
    scontrol update "JobId=$id" EndTime=now+1
    eventually is_past "$(job_field "$id" EndTime)"
    rm hold
    eventually has_no_jobs "$name"
    assert_report "$name" '[.missing >= 2, .counts[0].failed]' '[true,0]'
    grep -i 'time limit' "$name/job-$id.log"
}

@test "Ctrl-C ends only the waiting" {
    write_stalling_program
    run as "$USER_A" python3 -c '
import os, signal, subprocess, time
waiter = subprocess.Popen("conduct sweep run --name c --counts 1 --samples 4 --wait -- ./stall".split(),
                          start_new_session=True, stderr=subprocess.PIPE, text=True)
next(line for line in waiter.stderr if "of 4 runs done" in line)
os.killpg(waiter.pid, signal.SIGINT)
print("status", waiter.wait())'
    assert_contains "$output" 'The sweep goes on.'
    assert_contains "$output" 'status -2'
    rm hold
    sweep resume c --wait
    assert_equal "$(cells c sample,status)" '1,ok 2,ok 3,ok 4,ok'
}

@test "a failed run is kept and not averaged, and a program that has changed is not run" {
    write_program flaky 'test "$1" = 1 || { echo "out of luck" >&2; exit 3; }'
    run -1 sweep run --name f --counts '1 2' --samples 1 --wait -- ./flaky '{count}'
    assert_contains "$output" 'A run at count 2 failed: exited with 3. Its output is in output/2-1.txt.'
    assert_contains "$(<f/output/2-1.txt)" 'out of luck'
    assert_report f '[.counts[] | [.n, .failed]]' '[[1,0],[0,1]]'

    chown "$USER_A" flaky
    sweep resume f --hold
    echo 'exit 0' >>flaky
    scontrol release "$(jobs_of f)"
    eventually has_no_jobs f
    assert_contains "$(cat f/job-*.log)" 'flaky has changed since this sweep began'
    assert_equal "$(cells f count)" '1 2'
}

@test "what the rules or Slurm would refuse leaves no job and no folder" {
    local options message
    while IFS='|' read -r options message; do
        # shellcheck disable=SC2086 # Several options.
        run -2 sweep run --name no $options -- heat
        assert_contains "$output" "$message"
        [[ ! -e no ]]
        has_no_jobs no
    done <<'END'
--counts 17|No nodes of one hardware kind can hold this benchmark
--mode offload --time=5:00:00|The most is 01:00:00
--mode offload --gpus=3|[gpu-limit]
--partition nowhere|nvalid partition
--sampels 5|unrecognized option '--sampels'
--counts 8 -c 4|too few for 8 threads
-o out.txt|a sweep takes no --output
--mode mpi --mpi=none|each rank would run as a separate copy
--mode mpi --mpi=pmi9|this Slurm has no --mpi=pmi9
END
}

@test "an offload sweep gets a GPU, and waits within its owner's limit" {
    local holder
    holder=$(submit "$USER_A" --gpus=2 --time=5 --mem=1G)
    wait_running "$holder"
    mkdir bin
    write_program bin/nvidia-smi 'echo "NVIDIA GeForce RTX 2080 Ti, 550.1"'
    PATH=$PWD/bin:$PATH sweep run --name gpu --mode offload --counts 1 --samples 1 -- \
        sh -c 'echo "$OMP_TARGET_OFFLOAD ${CUDA_VISIBLE_DEVICES%%,*}"'
    eventually assert_field "$(jobs_of gpu)" Reason Licenses
    scancel "$holder"
    sweep resume gpu --wait
    assert_equal "$(head -n1 gpu/output/1-1.txt)" 'MANDATORY 0'
    assert_contains "$(<gpu/report.html)" 'RTX 2080 Ti, 550.1'
}

@test "without the plugin, it asks for the whole node itself" {
    local id
    start_sweep_cluster --no-plugin --nodes 'NodeName=plain' --slurm-conf DefMemPerCPU=100
    sweep run --name plain --counts 2 --samples 1 --wait -- sh -c 'echo "$OMP_NUM_THREADS $OMP_PLACES"'
    id=$(cells plain job)
    assert_field "$id" OverSubscribe NO
    assert_field "$id" Requeue 0
    assert_contains "$(job_field "$id" TRES)$(job_field "$id" AllocTRES)" mem=62.50G
    assert_equal "$(head -n1 plain/output/2-1.txt)" '2 cores'
    stop_cluster
}

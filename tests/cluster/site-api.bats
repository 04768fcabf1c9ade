#!/usr/bin/env bats
# What a site's own rules can read and set in a real controller, and the recipes that use it.

load helpers

LIMITS=(--time=10 --mem=1G)

# On a job whose comment starts with "probe", it runs the function that the next word names.
write_probe() {
    cat <<'END'
local FIELDS = { "mail_type", "begin_time", "sharing", "contiguous", "switches", "cores_per_socket",
  "acctg_freq", "network", "tres_bind", "tres_freq", "batch_features", "admin_comment", "site_factor" }
local probes = {}

local function show(job)
  local words = {}
  for _, name in ipairs(FIELDS) do
    local value = job[name]
    if type(value) == "table" then value = value[1] and table.concat(value, ",") end
    if value then words[#words + 1] = name .. "=" .. tostring(value) end
  end
  return table.concat(words, " ")
end

function probes.read(job, ctx)
  if ctx.before then
    ctx.log("was " .. ctx.before.name .. ", is " .. job.name .. ": " .. show(job) .. ".")
  else
    ctx.warn("sent: " .. show(job) .. ".")
  end
end

function probes.write(job, ctx)
  if ctx.before then return probes.read(job, ctx) end
  job.mail_type, job.begin_time, job.sharing = { "END", "FAIL" }, 2114380800, "user"
  job.switches, job.cores_per_socket, job.acctg_freq, job.network = 1, 2, "task=20", "fast"
  job.batch_features, job.site_factor = "intel", -7
  job.admin_comment = "project " .. job.name
end

function probes.argv(job, ctx) ctx.warn("<" .. table.concat(job.argv, "|") .. "> from " .. job.alloc_node) end

function probes.double(job, ctx)
  job.time_limit = 2 * job.time_limit
  ctx.warn(ctx.submitted.time_limit .. " became " .. job.time_limit)
end

function probes.now(job, ctx)
  if job.begin_time and job.begin_time ~= (ctx.before or job).begin_time then ctx.reject("Not later.") end
end

function probes.share(job) job.exclusive = false end

function probes.reserve(job, ctx)
  job.reservation = "course"
  ctx.warn("judged in " .. job.partitions[1])
end

function probes.reservations(_, ctx)
  local it = ctx.reservations().repairs
  ctx.warn(table.concat({ it.nodes, it.users[1], it.start_time, it.end_time, tostring(it.maintenance) }, " "))
end

return {
  rewrite = function(job, ctx)
    local probe = probes[(job.comment or ""):match("^probe (%a+)")]
    if probe then probe(job, ctx) end
  end,
}
END
}

setup_file() {
    local policies=$BATS_FILE_TMPDIR/policies
    export TZ=UTC
    cp -R "$ROOT/policies" "$policies"
    cp "$ROOT"/etc/examples/{projects,forbidden-options,fixed-fields}.* "$policies"
    write_probe >"$policies/probe.lua"
    start_cluster --policies "$policies" --slurm-conf AllowSpecResourcesUsage=yes \
        --nodes 'NodeName=big1 Features=intel Gres=gpu:a100_80gb:4' \
        --partitions 'PartitionName=lab Nodes=ALL Default=YES' --partitions 'PartitionName=open Nodes=ALL' \
        --conduct-conf '
publish_dir = published
[forbidden-options]
except_partitions = open'
    export LIST=$CLUSTER/conduct.d/projects.txt
}

# Usage: try PROBE [SBATCH_OPTION...]
# Sets id, and stderr to what the user read.
try() {
    run -0 --separate-stderr submit "$USER_A" "${LIMITS[@]}" --partition=open --comment="probe $1" "${@:2}"
    id=$output
}

# Usage: edit SPECIFICATION...
edit() {
    as "$USER_A" scontrol update JobId="$id" "$@"
}

has_project() {
    submit "$USER_A" --hold "${LIMITS[@]}" --comment="project=$1"
}

@test "a policy reads the same fields at submission and in an edit" {
    fields='mail_type=END,TIME_LIMIT_80 begin_time=2114380800 sharing=user contiguous=true switches=1'
    fields+=' cores_per_socket=2 acctg_freq=task=20 network=fast tres_freq=gpu:low batch_features=intel.'
    try read -J old --mail-type=END,TIME_LIMIT_80 --begin=2037-01-01 --exclusive=user --contiguous \
        --switches=1 --cores-per-socket=2 --acctg-freq=task=20 --network=fast --gpus=1 --gpu-freq=low \
        --constraint=intel --batch=intel
    assert_contains "$stderr" "sent: $fields"
    edit JobName=new
    assert_logged "was old, is new: $fields"

    try read -J plain --hold
    assert_contains "$stderr" 'sent: .'
    edit JobName=bare
    assert_logged 'was plain, is bare: .'
    edit MailType=BEGIN StartTime=2037-01-01
    assert_logged 'was bare, is bare: mail_type=BEGIN begin_time=2114380800.'
}

@test "what a policy sets reaches Slurm, and outlives the plugin's own notes and delay" {
    try write -J set --gpus=1 --constraint=intel
    edit JobName=edited
    assert_logged 'is edited: mail_type=END,FAIL begin_time=2114380800 sharing=user switches=1 cores_per_socket=2'\
' acctg_freq=task=20 network=fast batch_features=intel admin_comment=project set site_factor=-7.'
    assert_field "$id" MailType END,FAIL
    eventually assert_field "$id" EligibleTime 2037-01-01T00:00:00
    assert_contains "$(job_field "$id" AdminComment)" 'project set conduct{'
}

@test "a user's text in the site's part of AdminComment cannot pass for the plugin's notes" {
    try write -J 'conduct{admin: uncounted=yes}' --gpus=1 --constraint=intel
    assert_contains "$(job_field "$id" AdminComment)" 'project conduct(admin: uncounted=yes} conduct{'
    assert_contains "$(job_field "$id" Licenses)" gpu_limit_
}

@test "each task of an array is judged by the begin time that the edit asked for" {
    try now --array=1-3 --begin=2037-01-01 --wrap=true
    as "$USER_A" scontrol hold "${id}_1" "${id}_2"
    edit StartTime=now
    wait_state COMPLETED "${id}_3"
    refute_contains "$(cat "$CONTROLLER_LOG")" 'Not later.'
}

@test "a job that reboots its node is counted with all the node's GPUs, which Slurm gives it" {
    run ! submit root "${LIMITS[@]}" --hold --gpus=1 --reboot
    assert_contains "$output" '[gpu-limit] This job asks for 4 GPUs'
    run ! submit root "${LIMITS[@]}" --hold --gpus=1 --reboot --comment='probe share'
    assert_contains "$output" '[gpu-limit] This job asks for 4 GPUs'
}

@test "a job that a policy makes share its node does not get all of it by --core-spec" {
    try share --gpus=1 --core-spec=1
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 1
}

@test "a job that a policy puts into a reservation is judged in that one's partition" {
    scontrol create reservation=course nodes=big1 partition=open users="$USER_A" starttime=2036-01-01 duration=60
    run -0 --separate-stderr submit "$USER_A" "${LIMITS[@]}" --comment='probe reserve'
    assert_field "$output" Partition open
    assert_contains "$stderr" 'judged in open'
}

@test "job.argv is the script or program with its arguments" {
    printf '#!/bin/sh\n' >job.sh
    try argv --hold job.sh 'two words' -x
    assert_contains "$stderr" "job.sh|two words|-x> from "
    run -0 as "$USER_A" conduct check "${LIMITS[@]}" --comment='probe argv' job.sh 'two words' -x
    assert_contains "$output" "job.sh|two words|-x> from "
    run -0 as "$USER_A" srun "${LIMITS[@]}" --comment=probe\ argv echo -n one
    assert_contains "$output" 'echo|-n|one> from '
}

@test "ctx.submitted is the job before any rewrite" {
    try double --hold
    assert_contains "$stderr" '10 became 20'
}

@test "the controller and conduct check see the same reservations" {
    scontrol create reservation=repairs nodes=big1 users=root starttime=2037-01-01 duration=60 flags=maint
    try reservations --hold
    assert_contains "$stderr" 'big1 root 2114380800 2114384400 true'
    run -0 as "$USER_A" conduct check "${LIMITS[@]}" --comment='probe reservations' --wrap=true
    assert_contains "$output" 'big1 root 2114380800 2114384400 true'
}

@test "a forbidden option is refused, also when an edit brings it" {
    run ! submit "$USER_A" "${LIMITS[@]}" --switches=1
    assert_contains "$output" 'Fix: drop --switches'
    id=$(submit "$USER_A" "${LIMITS[@]}" --hold --array=1-2)
    run ! edit MailType=ARRAY_TASKS
    run ! edit Switches=1
    edit MailType=END
}

@test "a fixed field cannot be edited by its owner" {
    id=$(submit "$USER_A" "${LIMITS[@]}" --hold --account=physics --gpus=1)
    run ! edit Account=chemistry
    edit TimeLimit=5
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
    assert_field "$id" Account physics
}

@test "a list saved on Windows takes effect, is published, and keeps its last good version" {
    has_project climate
    printf '\xEF\xBB\xBFoceans\r\n\r\nalloys \r\n' >"$LIST"
    eventually has_project oceans
    has_project alloys
    run ! has_project climate
    assert_contains "$output" 'Fix: use one of oceans, alloys'
    eventually grep -rq oceans "$CLUSTER/published"
    eventually grep -q oceans "$CLUSTER/conduct-state/last-good.json"

    cluster stop-controller
    echo glaciers | iconv -t UTF-16 >"$LIST"
    cluster start-controller
    assert_logged 'projects.txt is not UTF-8 text; save it as that; projects keeps its last good version'
    has_project oceans
    run ! has_project glaciers
}

@test "the porting page names every field of a request in this Slurm's job_submit/lua" {
    cd "$ROOT"
    sources=("${SLURM_SRC:-$BUILD}"/{,slurm-*/}src/plugins/job_submit/lua/job_submit_lua.c)
    names=$(cat "${sources[@]}" 2>/dev/null | sed -n '/^static int _get_job_req_field(/,/^static .*_part_rec_field(/p' |
        grep -oP 'xstrcmp\(name, "\K\w+' | sort -u)
    assert_contains "$names" begin_time
    for name in $names; do
        grep -q "\`$name\`" docs/porting.md || fail "docs/porting.md lacks $name"
    done
}

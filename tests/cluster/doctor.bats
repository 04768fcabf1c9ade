#!/usr/bin/env bats
# conduct doctor, on copies of a working cluster's files with one fault each.

load helpers

setup_file() {
    start_cluster
    cluster stop-controller
    cp "$SLURM_CONF" "$CLUSTER/healthy.conf"
    printf '%s\n' HealthCheckProgram=/bin/true HealthCheckInterval=90 \
        LaunchParameters=batch_step_set_cpu_freq >>"$CLUSTER/healthy.conf"
}

setup() {
    cluster_setup
    cp "$CLUSTER/healthy.conf" "$SLURM_CONF"
    write_conduct_conf
}

teardown() {
    true
}

add_to_slurm_conf() {
    printf '%s\n' "$@" >>"$SLURM_CONF"
}

# Usage: assert_finds SEVERITY TOPIC WORDS FIX_WORDS
assert_finds() {
    run conduct doctor
    assert_contains "$output" "$1: $2" && assert_contains "$output" "$3" &&
        assert_contains "${output#*"$1: $2"*Fix:}" "$4" &&
        assert_equal "$status" "$([[ $1 == problem ]] && echo 1 || echo 0)"
}

assert_healthy() {
    run -0 conduct doctor --json
    assert_equal "$output" '{"version":1,"healthy":true,"findings":[]}'
}

# Puts a folder for a plugin of the test's own first in PluginDir.
use_own_plugins() {
    mkdir -p plugins
    sed -i "s|^PluginDir=[^:]*|PluginDir=$PWD/plugins|" "$SLURM_CONF"
}

@test "a healthy cluster has no findings, with no controller running" {
    assert_healthy
    run -0 as "$USER_A" conduct doctor
    assert_contains "$output" 'No problems'
}

@test "it finds a plugin built for another Slurm, without running it" {
    use_own_plugins
    cc -shared -fPIC -o plugins/job_submit_conduct.so -x c - <<'END'
#include <stdlib.h>
const unsigned plugin_version = 21 << 16 | 8 << 8 | 5;
__attribute__((constructor)) static void run(void) { abort(); }
END
    assert_finds problem plugin 'was built for Slurm 21.08.5, and this is Slurm' 'build slurm-conduct again'
    assert_contains "$output" "this is Slurm $(slurmd -V | cut -d' ' -f2)."
}

@test "it finds a plugin that is cut short, or missing" {
    use_own_plugins
    head -c 5000 "$CLUSTER/plugins/job_submit_conduct.so" >plugins/job_submit_conduct.so
    assert_finds problem plugin 'is damaged' 'build slurm-conduct again'
    rm plugins/job_submit_conduct.so
    assert_finds problem plugin 'job_submit_conduct.so is not in' 'install it there'
}

@test "it finds missing lines, and its fix mends them all" {
    add_to_slurm_conf JobSubmitPlugins=lua Licenses=matlab:2
    assert_finds problem plugin 'does not list conduct' "conduct slurm-conf >>$SLURM_CONF"
    assert_finds problem seats 'Licenses has no seats' 'conduct slurm-conf'
    conduct slurm-conf >>"$SLURM_CONF"
    assert_healthy
}

@test "it finds too few seats, bf_licenses, and a plugin that runs after ours" {
    add_to_slurm_conf JobSubmitPlugins=conduct,lua
    assert_finds advice plugin 'lua runs after conduct' 'put conduct last'
    write_conduct_conf 'seats = 150'
    assert_finds problem seats 'seats for 100 people, and conduct.conf asks for 150' 'conduct slurm-conf'
    sed -i 's/^SchedulerParameters=/&bf_licenses,/' "$SLURM_CONF"
    assert_finds problem scheduler 'With bf_licenses' 'take bf_licenses out'
}

@test "it finds broken settings and policies, with their lines" {
    write_conduct_conf '[gpu-limit]' 'mxa = 3'
    assert_finds problem rules 'conduct.conf:4:' 'mend it'
    mkdir -p candidate
    echo 'return {{' >candidate/broken.lua
    run -1 conduct doctor --policies candidate
    assert_contains "$output" 'candidate/broken.lua:2:'
}

@test "it finds a GPU type of unknown size, until its size is given" {
    add_to_slurm_conf 'NodeName=new[1-2] Weight=50 Gres=gpu:a100:4'
    assert_finds problem gpu-memory 'the a100 GPUs on new[1-2] is not known' 'a100 = '
    write_conduct_conf '[gpu-memory]' 'a100 = 80G'
    assert_healthy
}

@test "it finds weights that favour large cards, and weights that favour none" {
    sed -i '/^NodeName=big/s/Weight=40/Weight=30/' "$SLURM_CONF"
    assert_finds advice weights '80G cards of big[1-2] (Weight=30) before the 11G cards of mixed1' 'a Weight above 30'
    sed -i '/^NodeName=big/s/Weight=30/Weight=5/' "$SLURM_CONF"
    assert_finds problem weights '(Weight=5)' 'give big[1-2] a Weight above 30'
}

@test "it finds a default partition named debug" {
    sed -i 's/ Default=YES//; /^PartitionName=debug/s/$/ Default=YES/' "$SLURM_CONF"
    assert_finds problem debug-partition 'The default partition is debug' 'partitions ='
    write_conduct_conf '[debug-no-gpu]' 'partitions ='
    assert_healthy
}

@test "a partition named Debug is no debug partition, as the policy agrees" {
    sed -i 's/ Default=YES//; s/^PartitionName=debug/PartitionName=Debug Default=YES/' "$SLURM_CONF"
    assert_healthy
}

@test "it finds a rule that is scoped to a partition which does not exist" {
    write_conduct_conf '[gpu-limit]' 'only_partitions = debug, Lab'
    assert_finds problem scope 'only_partitions under [gpu-limit] names Lab' 'same capitals'
    write_conduct_conf '[notebook-time]' 'except_partitions = teaching'
    assert_finds problem scope 'names teaching, which is no partition' 'or remove it'
    write_conduct_conf '[gpu-limit]' 'only_partitions = debug, lab'
    assert_healthy
}

@test "it finds a MinJobAge so short that a job could be purged unseen" {
    add_to_slurm_conf MinJobAge=10
    assert_finds advice job-age 'With MinJobAge=10' 'set MinJobAge above 10'
    add_to_slurm_conf MinJobAge=11
    assert_healthy
    add_to_slurm_conf MinJobAge=0
    assert_healthy
}

@test "it finds an idle partition that does not yield, and says why" {
    sed -i '/^PartitionName=idle/s/PriorityTier=1 /PriorityTier=10 /' "$SLURM_CONF"
    assert_finds problem idle-partition 'idle do not yield' 'a lower PriorityTier'
    add_to_slurm_conf PreemptType=preempt/none
    assert_finds problem idle-partition 'idle do not yield' 'PreemptType=preempt/partition_prio'
}

@test "it finds grants that have lapsed or have no effect" {
    write_conduct_conf '[grant old]' 'user = ana' 'until = 2020-01-31' 'exempt = gpu-limit'
    assert_finds advice grants 'conduct.conf:3: [grant old] lapsed after 2020-01-31' 'remove it'
    write_conduct_conf '[grant team]' 'account = vision' 'until = 2999-01-31' 'exempt = gpu-limit'
    assert_finds problem grants '[grant team] has no effect' AccountingStorageEnforce
    add_to_slurm_conf AccountingStorageEnforce=limits
    assert_healthy
}

@test "it finds a grant to someone who does not exist" {
    write_conduct_conf '[grant week]' "user = $USER_A, no-such-user" 'until = 2999-01-31' 'exempt = gpu-limit'
    assert_finds problem grants 'conduct.conf:3: [grant week]: there is no user no-such-user.' 'correct the name'
    sed -i "s/^user = .*/group = no-such-group/" "$CLUSTER/conduct.conf"
    assert_finds problem grants 'there is no group no-such-group.' 'end the grant'
    conduct grant end week
    assert_healthy
}

@test "it finds counted_by = qos where slurm.conf lets no QOS count" {
    write_conduct_conf '[gpu-limit]' 'counted_by = qos'
    assert_finds problem qos 'slurm.conf lacks AccountingStorageType=' 'remove counted_by'
    add_to_slurm_conf AccountingStorageType=accounting_storage/slurmdbd
    assert_finds problem qos 'slurm.conf lacks AccountingStorageEnforce=limits' 'share/slurm-conduct/qos'
    add_to_slurm_conf AccountingStorageEnforce=safe
    assert_finds problem qos 'slurm.conf lacks AccountingStorageTRES=gres/gpu' 'share/slurm-conduct/qos'
}

@test "it finds a Licenses line that shadows another, also across Include" {
    local first
    first=$(grep -n '^Licenses=matlab:2$' "$SLURM_CONF" | cut -d: -f1)
    sed -i "${first}s/:2/:9/" "$SLURM_CONF"
    assert_finds advice repeated-key "the one at $SLURM_CONF:$first, so matlab:9 has no effect" 'make one Licenses line'
    sed -i "${first}s/:9/:2,ansys:4/" "$SLURM_CONF"
    assert_finds problem repeated-key 'so ansys:4 has no effect' 'make one Licenses line'
    sed -i "${first}d" "$SLURM_CONF"
    assert_healthy

    echo 'licenses=comsol:1' >more.conf
    add_to_slurm_conf "Include $PWD/more.conf"
    assert_finds problem repeated-key "$PWD/more.conf:1: this Licenses line shadows" 'make one Licenses line'
    assert_finds problem seats 'Licenses has no seats' 'conduct slurm-conf'
}

@test "it finds the site's own plugin or health check displaced by a later line" {
    sed -i '1i HealthCheckProgram=/usr/sbin/nhc' "$SLURM_CONF"
    assert_finds advice repeated-key 'so /usr/sbin/nhc has no effect' 'from a [script] section'
    sed -i '1s/.*/JobSubmitPlugins=job_submit\/lua/' "$SLURM_CONF"
    assert_finds problem repeated-key 'so job_submit/lua has no effect' 'with conduct last'
}

@test "it finds a mode that is mistyped or still audit, and policies that were installed elsewhere" {
    write_conduct_conf 'mode = adit'
    assert_finds problem rules 'conduct.conf:3:' 'mend it'
    assert_contains "$output" audit
    write_conduct_conf 'mode = Audit'
    assert_finds advice mode 'no job is refused or limited' 'remove that line'
    printf '%s\n' '[conduct]' "state_dir = $PWD/fresh" 'policy_dir = elsewhere' >"$CLUSTER/conduct.conf"
    assert_finds problem rules "$CLUSTER/elsewhere" 'copy share/slurm-conduct/shipped/conduct.d there'
}

@test "it finds a PluginDir without Slurm's plugins, and a SlurmUser who does not exist" {
    add_to_slurm_conf SlurmUser=no-such-user
    assert_finds problem access 'SlurmUser=no-such-user is no user' 'create the user'
    add_to_slurm_conf "PluginDir=$CLUSTER/plugins"
    assert_finds problem plugin "Slurm's own plugins are not in" 'after a colon'
}

@test "it finds where SlurmUser cannot write, and its fixes work" {
    local state=$PWD/records
    mkdir "$state"
    printf '%s\n' '[conduct]' "state_dir = $state" >"$CLUSTER/conduct.conf"
    add_to_slurm_conf "SlurmUser=$USER_B"
    assert_finds problem access "SlurmUser ($USER_B) cannot write in $state" "install -d -o $USER_B $state"
    install -d -o "$USER_B" "$state"
    assert_healthy

    install -m 640 /dev/null "$state/decisions.jsonl"
    assert_finds problem access "cannot write $state/decisions.jsonl" "chown $USER_B $state/decisions.jsonl"
    chown "$USER_B" "$state/decisions.jsonl"
    assert_healthy

    echo "metrics_file = $CLUSTER/conduct.prom" >>"$CLUSTER/conduct.conf"
    assert_finds problem access "cannot write in $CLUSTER, so there are no metrics" 'install -d'

    # The plugin creates state_dir, but not the folder of the metrics.
    sed -i "s|^metrics_file.*|metrics_file = $PWD/exporter/conduct.prom|" "$CLUSTER/conduct.conf"
    assert_finds problem access 'so there are no metrics' "install -d -o $USER_B $PWD/exporter"
    install -d -o "$USER_B" exporter
    assert_healthy
}

@test "it finds each file that SlurmUser cannot read" {
    local file
    use_own_plugins
    cp "$CLUSTER/plugins/job_submit_conduct.so" plugins
    cp -R "$CLUSTER/conduct.d" rules
    touch rules/messages/site.po
    printf '%s\n' '[conduct]' "state_dir = $PWD/new" "policy_dir = $PWD/rules" 'language = es' >"$CLUSTER/conduct.conf"
    add_to_slurm_conf "SlurmUser=$USER_B"
    for file in "$CLUSTER/conduct.conf" "$PWD"/{plugins/job_submit_conduct.so,rules{,/gpu-limit.lua,/lib/steer.lua,/messages{,/es.po,/site.po}}}; do
        assert_healthy
        chmod o-r "$file"
        assert_finds problem access "cannot read $file." 'change its owner or mode'
        chmod o+r "$file"
    done
    chmod 700 rules/lib
    assert_finds problem access "cannot read $PWD/rules/lib/steer.lua." 'those of the folders above it'
}

@test "it finds a webhook that anyone can read or nobody can use, and never prints its URL" {
    write_conduct_conf '[notify]' 'url = https://chat.example.org/hooks/s3cret'
    assert_finds problem notify 'every user can read it' url_file
    refute_contains "$output" s3cret

    write_conduct_conf '[notify]' "url_file = $PWD/url"
    assert_finds problem notify 'Nothing can be announced' '[notify]'
    install -m 644 /dev/stdin url <<<https://chat.example.org/hooks/s3cret
    assert_finds problem notify 'every user can read it' "chmod o-r $PWD/url"
    chmod o-r url
    assert_healthy
}

@test "it finds a health check that is not switched on, and a governor that skips the script" {
    sed -i '/^LaunchParameters/d' "$SLURM_CONF"
    assert_finds advice benchmark 'not in its batch script' batch_step_set_cpu_freq
    sed -i '/^HealthCheckInterval/d' "$SLURM_CONF"
    assert_finds problem health-check 'HealthCheckInterval is 0' HealthCheckInterval=90
    sed -i '/^HealthCheckProgram/d' "$SLURM_CONF"
    assert_finds advice health-check 'No HealthCheckProgram is set' nodecheck
}

@test "it finds a health check whose timeout is not less than its interval" {
    add_to_slurm_conf HealthCheckInterval=60
    assert_finds advice health-check 'must be more than HealthCheckTimeout' HealthCheckInterval=90
    add_to_slurm_conf HealthCheckTimeout=60
    assert_finds problem health-check 'must be less than HealthCheckInterval=60' 'conduct slurm-conf'
    add_to_slurm_conf "$(conduct slurm-conf)"
    assert_healthy
    add_to_slurm_conf HealthCheckTimeout=10 "HealthCheckProgram=$CLUSTER/bin/nodecheck"
    assert_finds problem health-check 'Slurm may kill nodecheck' '15 or more'
}

@test "it cannot tell without a slurm.conf that it can read" {
    add_to_slurm_conf 'this is no setting'
    run -2 conduct doctor
    assert_contains "$output" "slurm.conf:$(wc -l <"$SLURM_CONF"): expected Key=Value"
    rm "$SLURM_CONF"
    run -2 conduct doctor
}

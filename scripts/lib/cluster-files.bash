# The files of the private cluster in $dir. Part of scripts/cluster.
# shellcheck disable=SC2154 # scripts/cluster sets the variables.

# mixed1 lists its larger card first, which is the one that an untyped request gets.
readonly DEFAULT_NODES='
NodeName=cpu[1-2] Weight=10 Features=intel
NodeName=small1   Weight=20 Features=amd        Gres=gpu:2080ti:2
NodeName=mixed1   Weight=30 Features=intel      Gres=gpu:titanrtx:2,gpu:2080ti:2
NodeName=big[1-2] Weight=40 Features=amd,nvlink Gres=gpu:a100_80gb:4 RealMemory=128000'

readonly DEFAULT_PARTITIONS='
PartitionName=lab   Nodes=ALL PriorityTier=10 PreemptMode=OFF Default=YES
PartitionName=debug Nodes=ALL PriorityTier=10 PreemptMode=OFF
PartitionName=whole Nodes=ALL PriorityTier=10 PreemptMode=OFF OverSubscribe=EXCLUSIVE
PartitionName=idle  Nodes=ALL PriorityTier=1  PreemptMode=REQUEUE'

readonly BACKUP_ADDRESS=127.0.0.2
readonly DEFAULT_PROCESSORS='Sockets=2 CoresPerSocket=8 ThreadsPerCore=2'
readonly DEFAULT_MEMORY='RealMemory=64000'

# Slurm can be kept from listening on every address only by binding to that of the host's name.
# Where that is not 127.0.0.1, nss_wrapper tells Slurm that the host is called localhost.
host_is_loopback() {
    [[ $(getent ahostsv4 "$HOSTNAME" | awk 'NR == 1 { print $1 }') == 127.0.0.1 ]]
}

print_env() {
    printf 'export SLURM_CONF=%q\n' "$dir/slurm.conf"
    # shellcheck disable=SC2016 # PATH is expanded by whoever sources the file.
    printf 'export PATH=%q:"$PATH"\n' "$dir/bin${SLURM_PREFIX:+:$SLURM_PREFIX/bin:$SLURM_PREFIX/sbin}"
    host_is_loopback && return
    [[ -z $(LD_PRELOAD=libnss_wrapper.so env true 2>&1) ]] ||
        die "$HOSTNAME is not 127.0.0.1, so staying on loopback takes nss_wrapper." \
            "Run scripts/deps demo."
    echo 'export LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_HOSTNAME=localhost'
}

# Copies, because other users may not be able to read the build folder, and a build may follow.
copy_products() {
    local program
    [[ ! -e $BUILD/job_submit_conduct.so ]] || install "$BUILD/job_submit_conduct.so" "$dir/plugins"
    for program in conduct conduct-data conduct-sweep conduct-web nodecheck; do
        [[ ! -f $BUILD/$program ]] || install "$BUILD/$program" "$dir/bin"
    done
    : "${policies:=$ROOT/policies}"
    [[ ! -d $policies ]] || cp -RL --no-preserve=mode "$policies/." "$dir/conduct.d"
}

create_folder() {
    local environment
    environment=$(print_env)
    if [[ $plugin == yes && ! -x $BUILD/conduct && ${slurm_lines,,} != *jobsubmitplugins=* ]]; then
        die "$BUILD/conduct is not built. Run make, or start with --no-plugin."
    fi
    mkdir -p "$dir"/{bin,conduct.d,conduct-state,dev,log,plugins,run,spool,state,work}
    chmod 755 "$dir"
    chmod 1777 "$dir/work"
    echo "$environment" >"$dir/env"
    echo "$wrapper" >"$dir/run/wrapper"
    printf '[conduct]\nstate_dir = %s\n%s' "$dir/conduct-state" "$conduct_lines" >"$dir/conduct.conf"
    copy_products
}

system_plugin_dir() {
    local prefix file
    prefix=$(realpath "$(command -v slurmctld)")
    for file in "${prefix%/*/*}"/{lib,lib64,lib/*}/slurm{,-wlm}/select_cons_tres.so; do
        [[ -e $file ]] && echo "${file%/*}" && return
    done
    die "cannot find the plugins of $prefix."
}

# Usage: print_settings CONTROLLER_PORT
print_settings() {
    local system_plugins host=${NSS_WRAPPER_HOSTNAME:-$HOSTNAME}
    system_plugins=$(system_plugin_dir)
    cat <<END
ClusterName=private
SlurmctldHost=${host%%.*}(127.0.0.1)
SlurmctldPort=$1
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$dir/run/munge.socket,cred_expire=20
PluginDir=$dir/plugins:$system_plugins
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool/%n
SlurmctldPidFile=$dir/run/slurmctld.own-pid
SlurmdPidFile=$dir/run/slurmd-%n.own-pid
SlurmctldLogFile=$dir/log/slurmctld.log
SlurmdLogFile=$dir/log/slurmd-%n.log
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
Licenses=matlab:2
ScronParameters=enable
KillWait=2
MessageTimeout=30
ReturnToService=2
END
}

# Usage: value_of KEY LINE
value_of() {
    local word words
    read -ra words <<<"$2"
    for word in "${words[@]}"; do
        [[ ${word,,} != "${1,,}"=* ]] || echo "${word#*=}"
    done
}

# Usage: print_node NAMES PORT LINE
# Prints LINE for those names, with their address and whatever hardware it does not state.
print_node() {
    local line words
    read -ra words <<<"$3"
    line="NodeName=$1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=$2 ${words[*]:1}"
    [[ ${3,,} =~ \ (cpus|sockets[a-z]*|corespersocket|threadspercore)= ]] || line+=" $DEFAULT_PROCESSORS"
    [[ ${3,,} == *' realmemory='* ]] || line+=" $DEFAULT_MEMORY"
    echo "$line"
}

# Usage: print_gres NODE GRES
# Slurm sets CUDA_VISIBLE_DEVICES only for character devices, so each GPU is a link to /dev/null.
print_gres() {
    local entry name type count next=0
    for entry in ${2//,/ }; do
        entry=${entry/:no_consume/}
        [[ $entry =~ :[0-9]+[KkMmGg]?$ ]] || entry+=:1
        name=${entry%%:*} count=${entry##*:} type=${entry%:*}
        type=${type#"$name"}
        entry="NodeName=$1 Name=$name${type:+ Type=${type#:}}"
        case $name in
        gpu)
            for (( ; count > 0; count--, next++)); do
                [[ -L $dir/dev/nvidia$next ]] || ln -s /dev/null "$dir/dev/nvidia$next"
                echo "$entry File=$dir/dev/nvidia$next"
            done ;;
        shard | mps) echo "$entry Count=$count" ;;
        *) echo "$entry Count=$count Flags=CountOnly" ;;
        esac
    done
}

print_gres_types() {
    local line
    while read -r line; do
        value_of Gres "$line"
    done <<<"$1" | tr , '\n' | cut -d: -f1 | sort -u | paste -sd,
}

# Prints "NODE LINE" for each node that has a slurmd.
expand_nodes() {
    local line name
    while read -r line; do
        [[ -n $line ]] || continue
        [[ ${line,,} == nodename=* ]] || die "--nodes takes NodeName= lines, not: $line"
        for name in $(scontrol show hostnames "$(value_of NodeName "$line")"); do
            echo "$name $line"
        done
    done <<<"$1"
}

# Usage: print_nodes FIRST_PORT EXPANDED_NODES
# Absent nodes share the last port, where nobody listens.
print_nodes() {
    local port=$1 name line
    while read -r name line; do
        print_node "$name" $((port++)) "$line"
        print_gres "$name" "$(value_of Gres "$line")" >&3
    done <<<"$2" 3>"$dir/gres.conf"
    while read -r line; do
        [[ -z $line ]] || print_node "$(value_of NodeName "$line")" "$port" "$line"
    done <<<"$absent_nodes"
}

# Newer versions want to manage cgroups unless told not to. Older ones reject being told.
write_cgroup_conf() {
    local version
    version=$(slurmd -V)
    version=${version##* }
    [[ ${version%%.*} -lt 24 ]] || echo 'CgroupPlugin=disabled' >"$dir/cgroup.conf"
}

# Chooses ports, and writes slurm.conf, gres.conf and cgroup.conf.
write_slurm_files() {
    local expanded port gres_types lines
    : "${nodes:=$DEFAULT_NODES}" "${partitions:=$DEFAULT_PARTITIONS}"
    # scontrol wants a slurm.conf even to expand a list of names.
    print_settings 1 >"$SLURM_CONF"
    expanded=$(expand_nodes "$nodes")
    [[ -n $expanded ]] || die "--nodes names no node."
    cut -d' ' -f1 <<<"$expanded" >"$dir/run/nodes"
    port=$(free_ports $(($(wc -l <<<"$expanded") + 2)))
    gres_types=$(print_gres_types "$nodes"$'\n'"$absent_nodes"$'\n'Gres=gpu)
    {
        print_settings "$port"
        [[ $backup == no ]] || echo "SlurmctldHost=$BACKUP_ADDRESS"
        echo "GresTypes=$gres_types"
        print_nodes $((port + 1)) "$expanded"
        echo "$partitions"
        printf '%s' "$slurm_lines"
    } >"$SLURM_CONF"
    write_cgroup_conf
    [[ $backup == no ]] || printf '%s\n' "Include $SLURM_CONF" DebugFlags=NO_CONF_HASH \
        "SlurmctldPidFile=$dir/run/backup.own-pid" "SlurmctldLogFile=$dir/log/backup.log" \
        >"$dir/backup.conf"
    if [[ $plugin == yes && -x $dir/bin/conduct ]]; then
        lines=$("$dir/bin/conduct" slurm-conf) || die "conduct slurm-conf failed."
        echo "$lines" >>"$SLURM_CONF"
    fi
}

# The processes of the private cluster in $dir. Part of scripts/cluster.
#
# A daemon is known by its pid and its birth time, so a reused pid is never signalled.
# shellcheck disable=SC2154 # scripts/cluster sets the variables.

# Prints when a process started. Fails if it is gone or a zombie.
birth_time() {
    local stat fields
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 1
    read -ra fields <<<"${stat##*) }"
    # An exiting process is a zombie whose other threads still hold its ports.
    [[ ${fields[0]} != Z || ${fields[17]} -gt 1 ]] && echo "${fields[19]}"
}

process_runs() {
    local born
    born=$(birth_time "$1") && [[ $born == "$2" ]]
}

daemon_runs() {
    local pid born
    { read -r pid <"$dir/run/$1.pid" && read -r born <"$dir/run/$1.born"; } 2>/dev/null &&
        process_runs "$pid" "$born"
}

# Prints the names of the daemons that match a pattern.
daemons() {
    local file
    for file in "$dir"/run/$1.born; do
        file=${file##*/}
        [[ ! -e $dir/run/$file ]] || echo "${file%.born}"
    done
}

dead_daemons() {
    local name
    for name in $(daemons '*'); do
        daemon_runs "$name" || echo "$name"
    done
}

daemon_pids() {
    local name
    for name in $(daemons "$1"); do
        ! daemon_runs "$name" || cat "$dir/run/$name.pid"
    done
}

# Usage: start_daemon NAME COMMAND...
# The daemon gets a session of its own, and none of the caller's files: bats would wait for them.
start_daemon() {
    local name=$1 file descriptor
    shift
    (
        for file in "/proc/$BASHPID"/fd/*; do
            descriptor=${file##*/}
            [[ $descriptor -le 2 ]] || exec {descriptor}>&-
        done
        cd "$dir/log" && exec setsid env --default-signal "$@"
    ) </dev/null >>"$dir/log/$name.out" 2>&1 &
    echo $! >"$dir/run/$name.pid"
    birth_time $! >"$dir/run/$name.born" || true
    disown $!
}

forget_daemon() {
    rm -f "$dir/run/$1".{pid,born}
}

# Stops a daemon in good order, so that it saves its state and valgrind writes its report.
stop_daemon() {
    local deadline=$((SECONDS + PATIENCE)) pid
    pid=$(daemon_pids "$1")
    [[ -z $pid ]] || kill -TERM "$pid" 2>/dev/null || true
    while daemon_runs "$1"; do
        if [[ $SECONDS -gt $deadline ]] && kill -KILL "$pid"; then
            echo "cluster: $1 ignored SIGTERM for $PATIENCE seconds." >&2
        fi
        sleep 0.05
    done
    forget_daemon "$1"
}

# Prints the given pids and those of all their descendants.
with_descendants() {
    ps -e -o pid=,ppid=,stat=,nlwp= | awk -v roots="$*" '
        function visit(pid,    count, list) {
            if (pid in alive && !seen[pid]++) {
                print pid
                for (count = split(children[pid], list); count > 0; count--)
                    visit(list[count])
            }
        }
        $3 !~ /^Z/ || $4 > 1 { alive[$1]; children[$2] = children[$2] " " $1 }
        END { for (n = split(roots, root); n > 0; n--) visit(root[n]) }'
}

# slurmstepd detaches from slurmd and overwrites its own environment, but keeps this log open.
step_pids() {
    local pid
    for pid in $(ps -C slurmstepd -o pid=); do
        [[ -z $(find "/proc/$pid/fd" -lname "$dir/log/slurmd-*" 2>/dev/null) ]] || echo "$pid"
    done
}

# A task may detach too. Slurm gave it the name of a node and this cluster's slurm.conf.
task_pids() {
    { grep -lszxF "SLURM_CONF=$dir/slurm.conf" /proc/[0-9]*/environ || true; } |
        { xargs -r grep -lsz '^SLURMD_NODENAME=' || true; } | cut -d/ -f3
}

node_processes() {
    with_descendants "$(daemon_pids 'slurmd-*' | xargs)" "$(step_pids | xargs)" "$(task_pids | xargs)"
}

cluster_processes() {
    { with_descendants "$(daemon_pids '*' | xargs)"; node_processes; } | sort -nu
}

# Nodes keep nothing worth saving, so they and their jobs are killed outright.
stop_nodes() {
    local deadline=$((SECONDS + 20)) pids name
    while pids=$(node_processes | xargs) && [[ -n $pids ]]; do
        if [[ $SECONDS -gt $deadline ]]; then
            echo "cluster: these processes cannot be killed: $pids" >&2
            return 1
        fi
        xargs kill -KILL <<<"$pids" 2>/dev/null || true
        sleep 0.05
    done
    for name in $(daemons 'slurmd-*'); do
        forget_daemon "$name"
    done
}

stop_slurm() {
    stop_daemon backup
    stop_daemon slurmctld
    stop_nodes
}

stop_everything() {
    local status=0 watcher
    trap '' INT TERM HUP
    stop_slurm || status=$?
    stop_daemon munged
    watcher=$(daemon_pids watcher)
    [[ -z $watcher ]] || kill -KILL -- "-$watcher" "$watcher" 2>/dev/null || true
    forget_daemon watcher
    return "$status"
}

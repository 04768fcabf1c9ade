#!/usr/bin/env bats
# What needs slurmdbd: the recipe in etc/qos, default QOS, grants to accounts, and qos-by-time.
#
# A and B are in the account physics, and C in vision, which has a grant. B is in teaching too,
# whose default QOS is debug, and in course, which has no other.

load helpers

LIMITS=(--time=10 --mem=1G)
EXCEPTION='--comment=exception=paper deadline'

# Usage: start_server NAME USER COMMAND...
# The server gets none of bats's files, and ends with this file's shell at the latest.
start_server() {
    setpriv --reuid="$2" --regid="$(id -g "$2")" --clear-groups --pdeathsig=KILL "${@:3}" \
        </dev/null >"$CLUSTER/log/$1.out" 2>&1 3>&- 4>&- &
    SERVERS+=($!)
}

listens() {
    ss -Htln "sport = :$1" | grep -qF 127.0.0.1
}

# Usage: start_database PORT
# It checks no passwords, so it must not run as root.
start_database() {
    local folder=$CLUSTER/database
    local options=(--no-defaults --datadir="$folder" --tmpdir="$folder" --innodb-log-file-size=16M
        --innodb-flush-method=nosync --debug-no-sync)
    install -d -m 700 -o nobody "$folder"
    as nobody mariadb-install-db "${options[@]}" --skip-test-db >"$CLUSTER/log/database.out"
    start_server mariadbd nobody /usr/sbin/mariadbd "${options[@]}" --skip-grant-tables \
        --socket="$folder/socket" --bind-address=127.0.0.1 --port="$1"
    eventually listens "$1"
    # With Debian 13's MariaDB, slurmdbd dies if it has to create this itself.
    eventually mariadb --no-defaults --socket="$folder/socket" -e 'CREATE DATABASE slurm_acct_db'
}

# Usage: start_slurmdbd PORT DATABASE_PORT
start_slurmdbd() {
    install -m 600 /dev/stdin "$CLUSTER/slurmdbd.conf" <<END
AuthInfo=socket=$CLUSTER/run/munge.socket
CommunicationParameters=NoInAddrAny
DbdHost=localhost
DbdPort=$1
PidFile=$CLUSTER/run/slurmdbd.own-pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StoragePort=$2
StorageUser=slurm
END
    start_server slurmdbd root "$(PATH=$PATH:/usr/sbin command -v slurmdbd)" -D
    eventually listens "$1"
}

start_accounting() {
    local database_port port
    database_port=$("$ROOT/scripts/cluster" free-port)
    start_database "$database_port"
    port=$("$ROOT/scripts/cluster" free-port)
    start_slurmdbd "$port" "$database_port"
    cat >>"$SLURM_CONF" <<END
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePort=$port
AccountingStoragePass=$CLUSTER/run/munge.socket
AccountingStorageTRES=gres/gpu
END
    # From 24.11 the database gives the cluster an id, in place of the one that it chose itself.
    cluster stop-controller
    rm -f "$CLUSTER/state/clustername"
    cluster start-controller
}

add_people() {
    sacctmgr --immediate add qos debug,short,long
    sacctmgr --immediate add account physics,vision,teaching,course
    sacctmgr --immediate add user "$USER_A,$USER_B" account=physics QOS=normal,short,long DefaultQOS=normal
    sacctmgr --immediate add user "$USER_C" account=vision
    sacctmgr --immediate add user "$USER_B" account=teaching QOS=normal,debug DefaultQOS=debug
}

setup_file() {
    start_cluster --nodes 'NodeName=gpu[1-3] Gres=gpu:2080ti:4' \
        --conduct-conf "$(<"$ROOT/etc/qos/conduct.conf")" --conduct-conf "
            [grant vision]
            account = vision
            until = 2999-12-31
            exempt = debug-no-gpu"
    start_accounting
    add_people
    "$ROOT/etc/qos/create-qos" private
    sacctmgr --immediate add user "$USER_B" account=course QOS=debug
    sed -i /^PartitionName=/d "$SLURM_CONF"
    cat "$ROOT/etc/qos/slurm.conf" >>"$SLURM_CONF"
    cluster restart-controller
}

teardown_file() {
    [[ ! -f ${CLUSTER:-}/env ]] || cluster stop-controller
    if [[ -n ${SERVERS:-} ]]; then
        kill -KILL "${SERVERS[@]}" || true
        wait "${SERVERS[@]}" 2>/dev/null || true
    fi
    stop_cluster
}

# Usage: gpu_job USER COUNT [SBATCH_OPTION...]
gpu_job() {
    submit "$1" --gpus="$2" "${LIMITS[@]}" "${@:3}"
}

assert_waits_for_qos() {
    eventually assert_field "$1" Reason QOSMaxGRESPerUser
}

@test "the QOS holds each person to two GPUs at a time, with no licences" {
    run -0 --separate-stderr gpu_job "$USER_A" 2
    assert_equal "$stderr" ""
    first=$output
    wait_running "$first"
    second=$(gpu_job "$USER_A" 1)
    other=$(gpu_job "$USER_B" 2)
    wait_running "$other"
    assert_waits_for_qos "$second"
    assert_field "$second" Licenses '(null)'
    assert_contains "$(as "$USER_A" conduct status "$second" | tr -s ' \n' ' ')" \
        "your limit of 2 GPUs, behind job $first"

    scancel "$first"
    wait_running "$second"
}

@test "one job over the limit is still refused with the rule's own words" {
    run -1 gpu_job "$USER_A" 3
    assert_contains "$output" "[gpu-limit] This job asks for 3 GPUs"
}

@test "an exception gets four GPUs at a time, and no more" {
    id=$(gpu_job "$USER_A" 4 "$EXCEPTION")
    wait_running "$id"
    assert_field "$id" QOS gpu-exception
    assert_equal "$(gpus_of "$id")" 4
    assert_waits_for_qos "$(gpu_job "$USER_A" 1 "$EXCEPTION")"
    assert_waits_for_qos "$(gpu_job "$USER_A" 1)"
}

@test "a GPU benchmark gets its whole node, and uses up its owner's allowance" {
    id=$(submit "$USER_C" --gpus=1 --comment=purpose=benchmark)
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 4
    assert_waits_for_qos "$(gpu_job "$USER_C" 1)"
}

@test "idle work stays outside the QOS, and yields" {
    background=$(gpu_job "$USER_A" 12 --partition=idle)
    wait_running "$background"
    assert_equal "$(gpus_of "$background")" 12
    wait_running "$(gpu_job "$USER_A" 2)"
    assert_field "$background" Restarts 1
}

@test "choosing another QOS does not get round the limit" {
    wait_running "$(gpu_job "$USER_A" 2)"
    id=$(gpu_job "$USER_A" 1 --qos=long)
    assert_waits_for_qos "$id"

    for qos in gpu-exception GPU-Exception; do
        run -1 gpu_job "$USER_A" 1 --qos="$qos"
        assert_contains "$output" "[gpu-limit] The QOS gpu-exception is for exceptions."
        run -1 as "$USER_A" scontrol update JobId="$id" QOS="$qos"
        assert_field "$id" QOS long
    done
}

@test "a job cannot keep the exceptions' QOS without its exception" {
    id=$(gpu_job "$USER_A" 1 --hold "$EXCEPTION")
    run -1 as "$USER_A" scontrol update JobId="$id" Comment=exception=none
    id=$(gpu_job "$USER_A" 1 --hold --partition=idle --qos=gpu-exception)
    run -1 as "$USER_A" scontrol update JobId="$id" Partition=lab
    assert_field "$id" Partition idle
}

@test "a QOS named debug marks a debug run, as the account's default too" {
    for options in --account=teaching --account=Teaching '--account=teaching --qos=DEBUG'; do
        # shellcheck disable=SC2086 # Several options.
        run -1 gpu_job "$USER_B" 1 $options
        assert_contains "$output" "[debug-no-gpu] This is a debug run (it has the QOS debug)"
    done
    wait_running "$(gpu_job "$USER_B" 1 --account=teaching --qos=normal)"
}

@test "an account's only QOS is its default" {
    run -1 gpu_job "$USER_B" 1 --account=course
    assert_contains "$output" "[debug-no-gpu] This is a debug run (it has the QOS debug)"
}

@test "a grant to an account works for its members, and for nobody who only names it" {
    id=$(gpu_job "$USER_C" 2 --partition=debug)
    wait_running "$id"
    assert_equal "$(gpus_of "$id")" 2
    assert_waits_for_qos "$(gpu_job "$USER_C" 1 --partition=lab)"

    run -1 gpu_job "$USER_A" 1 --partition=debug
    assert_contains "$output" "[debug-no-gpu]"
    run -1 gpu_job "$USER_A" 1 --partition=debug --account=vision
    assert_contains "$output" "Invalid account"

    id=$(gpu_job "$USER_A" 1 --hold)
    run -1 as "$USER_A" scontrol update JobId="$id" Partition=debug Account=vision
    assert_field "$id" Partition lab
}

@test "qos-by-time chooses the QOS at submission and after an edit, and leaves other QOS alone" {
    install -m 644 "$ROOT/etc/examples/qos-by-time.lua" "$CLUSTER/conduct.d"
    gets_short() { assert_field "$(submit "$USER_A" --hold --time=60 --mem=1G)" QOS short; }
    eventually gets_short
    assert_field "$(submit "$USER_A" --hold --time=61 --mem=1G --qos=short)" QOS normal
    assert_field "$(submit "$USER_B" --hold --time=10 --mem=1G --account=teaching)" QOS debug
    assert_field "$(gpu_job "$USER_A" 3 --hold "$EXCEPTION")" QOS gpu-exception

    id=$(submit "$USER_A" --hold --time=2-0 --mem=1G)
    assert_field "$id" QOS long
    as "$USER_A" scontrol update JobId="$id" TimeLimit=30
    assert_field "$id" QOS short
    as "$USER_A" scontrol release "$id"
    wait_running "$id"
}

@test "doctor asks slurmdbd whether the QOS and the accounts are there" {
    local settings=$CLUSTER/candidate.conf
    run -0 conduct doctor
    refute_contains "$output" ': qos'

    sed '/^PartitionName=debug/s/QOS=gpu-limit/QOS=normal/' "$SLURM_CONF" >"$CLUSTER/unlimited.conf"
    SLURM_CONF=$CLUSTER/unlimited.conf run -1 conduct doctor
    assert_contains "$output" "no QOS limits a person's GPUs in the partitions: debug. Fix: give each of them a QOS"

    sed 's/= gpu-exception/= extra/; s/^max = 2/max = 3/; s/account = vision/account = visoin/' \
        "$CLUSTER/conduct.conf" >"$settings"
    run -1 conduct doctor --config "$settings"
    assert_contains "$output" 'There is no QOS extra'
    assert_contains "$output" 'allows each person 2 GPUs, and gpu-limit tells them 3'
    assert_contains "$output" '[grant vision]: there is no account visoin'
}

# What the tests of conduct sweep share.
# shellcheck disable=SC2154 # helpers.bash sets the variables.

# Usage: cells SWEEP NAME[,NAME...]
# Prints those cells of each row of samples.csv, with commas between cells and blanks between rows.
cells() {
    python3 -c '
import csv, sys
rows = csv.DictReader(open(sys.argv[1] + "/samples.csv"))
print(*(",".join(row[name] for name in sys.argv[2].split(",")) for row in rows))' "$@"
}

# Usage: assert_report SWEEP FILTER EXPECTED
assert_report() {
    assert_equal "$(conduct sweep report --json "$1" | jq --compact-output "$2")" "$3"
}

# Usage: write_program NAME LINE...
write_program() {
    printf '%s\n' '#!/bin/sh' "${@:2}" >"$1"
    chmod +x "$1"
}

# Writes bin/sendmail, which keeps each mail in this folder, in the file mail.
write_sendmail() {
    mkdir -p bin
    write_program bin/sendmail "test \"\$*\" = '-t -i' && cat >>'$PWD/mail'"
    PATH=$PWD/bin:$PATH
}

# Takes the options of start_cluster, and adds conduct-sweep to the cluster's programs.
start_sweep_cluster() {
    start_cluster "$@" && install "$BUILD/conduct-sweep" "$CLUSTER/bin"
}

# Usage: sweep ARGUMENT...
sweep() {
    as "$USER_A" conduct sweep "$@"
}

# Gives each test its own folder, and none of the caller's thread or MPI settings.
enter_test_folder() {
    unset "${!OMP_@}" "${!OMPI_@}" SLURM_TMPDIR
    mkdir -m 1777 "$1/test$BATS_TEST_NUMBER"
    cd "$1/test$BATS_TEST_NUMBER" || return
}

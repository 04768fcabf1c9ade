#!/usr/bin/env bats
# conduct sweep on real MPI programs: MPICH speaks PMI, and Open MPI speaks PMIx.
# shellcheck disable=SC2016 # The measured programs expand their own variables.

load helpers
load sweep

setup_file() {
    local library
    start_sweep_cluster --nodes 'NodeName=cpu[1-2]'
    for library in mpich openmpi; do
        "mpicc.$library" -o "$CLUSTER/bin/ranks-$library" "$ROOT/tests/data/sweep/ranks.c"
    done
}

setup() {
    cluster_setup
    enter_test_folder "$CLUSTER/work"
    # Ranks talk through shared memory, and share the machine's few cores.
    export UCX_TLS=self,sm OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
    export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
}

# Usage: sweep_ranks NAME ARGUMENT...
sweep_ranks() {
    sweep run --name "$1" --mode mpi --samples 1 --wait \
        --metric 'world=World: (\d+)' --metric 'nodes=Nodes: (\d+)' "${@:2}"
}

@test "an MPICH program fills one node and then a second, with a copy of its input on each" {
    mkdir -m 1777 scratch
    echo data >input
    run -0 as "$USER_A" env TMPDIR="$PWD/scratch" conduct sweep run --name two --mode mpi --samples 1 \
        --counts '1 2 4' --nodes=2 --copy input --wait --metric 'world=World: (\d+)' \
        --metric 'nodes=Nodes: (\d+)' -- sh -c 'echo "$(cat input) on ${PWD##*/}"; ranks-mpich'
    assert_equal "$(cells two count,world,nodes,launcher)" '1,1,1,pmi2 2,2,1,pmi2 4,4,2,pmi2'
    assert_equal "$(grep ^data two/output/4-1.txt | sort | xargs)" 'data on cpu1 data on cpu1 data on cpu2 data on cpu2'
    assert_equal "$(ls scratch)" ''
}

@test "an Open MPI program gets pmix, also behind a script" {
    sweep_ranks open --counts '1 2' -- sh -c ranks-openmpi
    assert_equal "$(cells open count,world,launcher)" '1,1,pmix 2,2,pmix'
}

@test "ranks that run as separate copies are never a sample" {
    run -1 sweep_ranks wrong --counts '2 4' --mpi=pmix -- ranks-mpich
    assert_contains "$output" 'under --mpi=pmix the ranks ran as separate copies'
    assert_equal "$(grep -c 'World: 1' wrong/output/2-1.txt)" 2
    assert_report wrong '[.counts[] | [.count, .n, .failed]]' '[[2,0,1]]'

    run -1 sweep run --name serial --mode mpi --counts 2 --wait --samples 1 -- true
    assert_contains "$output" 'Either it is no MPI program'
}

@test "one rank's failure fails the run" {
    run -1 sweep_ranks one --counts 2 -- sh -c 'ranks-mpich; exit $((SLURM_PROCID * 5))'
    assert_equal "$(cells one seconds,status)" ',exited with 5'
}

@test "a local sweep finds the mpiexec of each library" {
    local library
    for library in mpich openmpi; do
        sweep_ranks "$library" --local --counts '1 2' -- "ranks-$library"
        assert_equal "$(cells "$library" count,world)" '1,1 2,2'
    done
    run -1 sweep_ranks wrong --local --counts 2 --mpi mpiexec.openmpi -- ranks-mpich
    assert_contains "$output" 'ran as separate copies'
}

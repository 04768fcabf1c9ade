/* Counts the ranks of its MPI job, and the nodes that they are on, by asking each of them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *local_id = getenv("SLURM_LOCALID");
    const int own[] = {1, local_id && strcmp(local_id, "0") == 0};
    int sums[2];
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(own, sums, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("World: %d\nNodes: %d\n", sums[0], sums[1]);
    MPI_Finalize();
    return 0;
}

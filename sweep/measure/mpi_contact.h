/*
 * Whether a rank has spoken to its launcher. One whose MPI library speaks another protocol takes
 * itself for a whole job of one rank, and exits with 0. Watching costs the rank no time.
 */
#ifndef SWEEP_MEASURE_MPI_CONTACT_H
#define SWEEP_MEASURE_MPI_CONTACT_H

#include <stdbool.h>

struct mpi_contact {
    int pmi_poll;  /* or -1 */
    int pmix_port; /* or 0 */
};

/* Call it before the rank starts, in the process that the launcher started. */
struct mpi_contact mpi_contact_watch(void);

/* After the rank has ended: whether the launcher offered PMI or PMIx, and neither was used. */
bool mpi_contact_missed(struct mpi_contact contact);

#endif

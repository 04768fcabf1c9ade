/*
 * Whether a rank has spoken to its launcher. One whose MPI library speaks another protocol takes
 * itself for a whole job of one rank, and exits with 0. Nothing runs while the rank does.
 */
#ifndef SWEEP_MEASURE_MPI_CONTACT_H
#define SWEEP_MEASURE_MPI_CONTACT_H

#include <stdbool.h>

#include "common/text.h"

struct mpi_contact {
    int pmi_poll;            /* or -1 */
    int pmix_port;           /* or 0 */
    struct text connections; /* to that port: the two ends of each */
};

/* Call it before the rank starts, in the process that the launcher started. */
void mpi_contact_watch(struct mpi_contact *contact);

/* After the rank has ended: whether the launcher offered PMI or PMIx, and neither was used. */
bool mpi_contact_missed(struct mpi_contact *contact);

#endif

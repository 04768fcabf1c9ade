/* The status for a person to read, in 80 columns. */
#ifndef CONDUCT_STATUS_STATUS_PRINT_H
#define CONDUCT_STATUS_STATUS_PRINT_H

#include "conduct/status/lab_status.h"

enum status_view {
    VIEW_LAB,    /* the cards, and everyone's first few jobs */
    VIEW_PERSON, /* the cards, and all the shown jobs */
    VIEW_JOBS,   /* only the shown jobs */
};

/* Fails only for want of memory. */
int status_print(struct lab_status *status, enum status_view view);

#endif

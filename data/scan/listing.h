/* Reads folders into nodes, one level of depth at a time. Only tree.c needs this. */
#ifndef DATA_SCAN_LISTING_H
#define DATA_SCAN_LISTING_H

#include "data/scan/node.h"

/* Adds all that lies beneath the roots. A folder's `children` and their names are one block. */
void listing_fill(struct node *roots, size_t count, size_t threads);

/* The order of siblings, for qsort() and bsearch(). */
int listing_by_name(const void *first, const void *second);

#endif

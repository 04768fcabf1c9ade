/* Blocks that a file shares with a reflink or a snapshot, which deleting it would not free. */
#ifndef DATA_DUPLICATES_EXTENTS_H
#define DATA_DUPLICATES_EXTENTS_H

#include "data/scan/tree.h"

/* Takes them off `freeable`, in each file that has a copy. The tree must have its keys. */
void extents_discount_shared(struct tree *tree);

#endif

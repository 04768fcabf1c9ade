/* An entry of the register, as find, list and add show it. */
#ifndef DATA_COMMAND_ENTRY_PRINT_H
#define DATA_COMMAND_ENTRY_PRINT_H

#include "common/problem.h"
#include "data/register/dataset.h"

struct entry_label {
    char text[4 * (2 * NAME_BYTES_MOST + 1) + 1]; /* a byte may be shown as \xNN */
};

/* "coco@2017", printable. */
struct entry_label entry_label(const struct entry *entry);

/* What is amiss, in a few printable words; "" if nothing is. */
struct entry_label entry_state_label(const struct entry *entry, struct dataset_check check);

/* A few lines. */
void entry_print(const struct entry *entry, struct dataset_check check);

/* Prints `lead`, then an object. */
void entry_print_json(const char *lead, const struct entry *entry, struct dataset_check check);

#endif

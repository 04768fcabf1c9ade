/* The cells of separated text, and the numbers in them, as spreadsheets and programs write them. */
#ifndef SWEEP_BASE_CSV_FIELDS_H
#define SWEEP_BASE_CSV_FIELDS_H

#include <stdbool.h>

#include "sweep/base/string_list.h"

#define CSV_SEPARATORS ",;\t|"
#define CSV_MOST_CELLS 256

/*
 * Replaces `cells` by those of the row at *cursor, without quotes or outer blanks, and moves
 * past its line end. A quoted cell may span lines. Cells after CSV_MOST_CELLS + 1 are dropped.
 */
void csv_split(const char **cursor, char separator, struct string_list *cells);

/* Adds a cell, quoted if need be, such that no spreadsheet takes it for a formula. */
void csv_add_cell(struct text *text, const char *cell);

/* Adds a comma and the number, or only the comma for NAN. */
void csv_add_number(struct text *text, double number);

/*
 * The decimal mark that a number shows: '.' or ','. Gives 0 if it has none, and '?' if its one
 * mark might as well group thousands, as in 1,234.
 */
char csv_decimal_mark(const char *cell);

/* The finite number with that decimal mark, whose thousands may be grouped. Otherwise NAN. */
double csv_number(const char *cell, char mark);

#endif

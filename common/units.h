/*
 * Sizes, times, dates and yes-or-no as people type them. Parsers ignore letter case and outer
 * blanks, do not depend on the locale, and refuse what overflows.
 */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "common/problem.h"

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

#define MINUTE INT64_C(60)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* "unlimited" or "infinite", where a time is read. */
#define UNLIMITED INT64_MAX

/* A number or flag that was not given. For text that is NULL. */
#define UNSET INT64_MIN

/* 20G, 20 GB, 20GiB, 1.5T: all powers of 1024, as in Slurm. A bare number is in MiB. */
int units_parse_size(const char *string, int64_t *bytes, struct problem *problem);

/*
 * Slurm's forms (M:S, H:M:S, D-H, D-H:M, D-H:M:S) and the obvious ones (500ms, 30s, 90m, 1h30m,
 * 8 hours, 2d). A bare number is in minutes, as in Slurm.
 */
int units_parse_duration(const char *string, int64_t *milliseconds, struct problem *problem);

int units_parse_integer(const char *string, int64_t *value, struct problem *problem);

/* yes, no, true, false, on, off, 1, 0. */
int units_parse_bool(const char *string, bool *value, struct problem *problem);

/* YYYY-MM-DD only: other orders are ambiguous. Gives the local midnights before and after it. */
int units_parse_date(const char *string, time_t *start, time_t *end, struct problem *problem);

struct units_label {
    char text[32];
};

/* For reading: 20G, 1.5T, 512M, rounded to one decimal. */
struct units_label units_size_label(int64_t bytes);

/* For pasting: exact and whole, as --mem takes it. 20G, 1536M. */
struct units_label units_mib_label(int64_t mib);

/* As --time takes it: 00:20:00, 08:00:00, 1-00:00:00, UNLIMITED. */
struct units_label units_duration_label(int64_t seconds);

#endif

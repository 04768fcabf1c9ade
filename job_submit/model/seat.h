/*
 * The per-person GPU limit as a pair of local licences, which Slurm's scheduler counts. Each person
 * with GPU jobs is lent a seat: the licences gpu_limit_N and gpu_ceiling_N. A job takes the share
 * of each that its GPUs are of its gpu_quota and of its gpu_ceiling.
 */
#ifndef JOB_SUBMIT_MODEL_SEAT_H
#define JOB_SUBMIT_MODEL_SEAT_H

#include "job_submit/model/request.h"

/* Any limit below 1000 divides this with a remainder that is too small to buy a GPU. */
#define SEAT_TOKENS 1000000

#define SEATS_MOST 5000

/* The longest time between two of the plugin's scans of the jobs. */
#define SCAN_SECONDS_MOST 10

struct charge {
    int64_t quota, ceiling; /* tokens */
};

/* Never more than a whole seat, so that no job waits for ever. */
struct charge seat_charge(const struct request *job, int64_t gpus);
struct charge seat_charge_under(int64_t quota, int64_t ceiling, int64_t gpus);

bool charge_is_none(struct charge charge);
bool charge_equals(struct charge a, struct charge b);
struct charge charge_sum(struct charge a, struct charge b);
struct charge charge_greater(struct charge a, struct charge b);

/* The whole seat, in each licence that the charge is in. */
struct charge charge_whole(struct charge charge);

/* The price, in each licence that has too little left for it beside `taken`. */
struct charge charge_excess(struct charge taken, struct charge price);
bool charge_fits(struct charge taken, struct charge price);

/* Whether more than a seat is taken of a licence that the price is in. */
bool charge_is_blocked(struct charge taken, struct charge price);

/* Adds "gpu_limit_7:500000,gpu_ceiling_7:250000", leaving out a licence that costs nothing. */
void seat_licenses(int64_t seat, struct charge charge, struct text *licenses);

/* The seat, from 1, that a list of licences draws on, or 0. `charge` may be NULL. */
int64_t seat_in(const char *licenses, struct charge *charge);

/* Whether any text, which may be NULL, has the name of a seat in it. */
bool seat_is_named(const char *text);

/* The list without any seat. NULL if nothing is left. */
const char *seat_removed(const char *licenses, struct arena *arena);

/* How many seats, counting up from 1, the value of Licenses in slurm.conf defines in full. */
int64_t seats_defined(const char *licenses);

#endif

/* Sums the samples of a run's cards up. Time of which no sample speaks counts for nothing. */
#ifndef JOBLOG_GPU_METER_H
#define JOBLOG_GPU_METER_H

#include "common/slurm/gpu_use.h"

/* All that the samples say of a job's cards at one moment. {0} says nothing. */
struct gpu_reading {
    int64_t time, until; /* of the newest sample, and of the first to go stale */
    int64_t cards;       /* whose use is known */
    int64_t use;         /* the sum of their percentages */
    int64_t memory;      /* MiB on the fullest card */
    int64_t size;        /* MiB of the smallest card, or 0 if no card's memory is known */
    int64_t idle_cards;
    int64_t idle_from, idle_to; /* one of those was seen idle throughout */
};

/* `time` and `until` are those of the card's sample. */
void gpu_reading_add(struct gpu_reading *reading, struct gpu_card_use card, int64_t time,
                     int64_t until);

/* Starts as {0}. All but `reading` is stored in the ledger, and is never negative. */
struct gpu_meter {
    struct gpu_reading reading; /* the latest; a restart finds it again on the nodes */
    int64_t counted_to;         /* the next two have the time before this */
    int64_t card_seconds;       /* that samples cover */
    int64_t use_seconds;        /* the same, times the percent of use */
    int64_t memory, size;       /* the highest and the lowest of any reading */
    int64_t idle_seconds, idle_counted_to;
    int64_t idle_cards; /* the fewest, while any was idle */
};

/* Counts the last reading up to `now`, and goes on with this one. */
void gpu_meter_note(struct gpu_meter *meter, const struct gpu_reading *reading, int64_t now);

/* A run's figures, as its line in the log has them. Each is UNSET if it is not known. */
struct gpu_figures {
    int64_t use;        /* percent, over the sampled time */
    int64_t sampled;    /* percent of the time for which it held its cards */
    int64_t memory;     /* MiB at the peak, on one card */
    int64_t size;       /* MiB of its smallest card */
    int64_t idle;       /* minutes in which a card was idle */
    int64_t idle_cards; /* at least so many in all those minutes */
};

/* Ends the count at `end`. `held` is the run's cards times its seconds. */
struct gpu_figures gpu_meter_finish(struct gpu_meter *meter, int64_t end, int64_t held);

#endif

/* Sifts the controller's jobs, under its locks, for the few that changed since the last look. */
#ifndef JOB_SUBMIT_RECORDER_JOB_CHANGES_H
#define JOB_SUBMIT_RECORDER_JOB_CHANGES_H

#include "common/arena.h"
#include "common/id_table.h"
#include "joblog/job_sample.h"

struct news_item {
    struct sighting sighting;
    bool is_gone; /* only the id is set */
    struct news_item *next;
};

/* What one survey found. The jobs that are gone come last. */
struct news {
    time_t time;
    bool is_complete; /* no change had to be left for the next survey */
    size_t count;
    struct news_item *first, *last;
    struct news *later;
    struct arena arena;
};

/* Frees the later ones too. */
void news_destroy(struct news *news);

struct sieve {
    struct id_table glimpses;
    uint32_t round;
    size_t shown, room;
    struct news *news;
};

void sieve_init(struct sieve *sieve);
void sieve_free(struct sieve *sieve);

/* Changes beyond `room`, or that there is no memory for, are found again by the next survey. */
void sieve_begin(struct sieve *sieve, time_t now, size_t room);
void sieve_job(struct sieve *sieve, const struct sighting *sighting);

/* NULL for want of memory. */
struct news *sieve_end(struct sieve *sieve);

#endif

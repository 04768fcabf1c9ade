/* Finds the jobs that changed since the last scan, cheaply enough for the controller's locks. */
#ifndef JOB_SUBMIT_RECORDER_JOB_CHANGES_H
#define JOB_SUBMIT_RECORDER_JOB_CHANGES_H

#include "common/arena.h"
#include "common/id_table.h"
#include "joblog/job_sample.h"

struct job_change {
    struct job_sample sample;
    bool is_gone; /* only the id is set */
    struct job_change *next;
};

/* What one scan found. The jobs that are gone come last. */
struct change_set {
    time_t time;
    bool is_complete; /* no change had to be left for the next scan */
    size_t count;
    struct job_change *first, *last;
    struct change_set *later;
    struct arena arena;
};

/* Frees the later ones too. */
void change_set_destroy(struct change_set *set);

struct job_changes {
    struct id_table digests;
    uint32_t round;
    size_t shown, room;
    struct change_set *set;
};

void job_changes_init(struct job_changes *changes);
void job_changes_free(struct job_changes *changes);

/* Changes beyond `room`, or that there is no memory for, are found again by the next scan. */
void job_changes_begin(struct job_changes *changes, time_t now, size_t room);
void job_changes_job(struct job_changes *changes, const struct job_sample *sample);

/* NULL for want of memory. */
struct change_set *job_changes_end(struct job_changes *changes);

#endif

/* Slurm's job descriptor, read into a plain request. */
#ifndef JOB_SUBMIT_SLURM_DESCRIPTOR_H
#define JOB_SUBMIT_SLURM_DESCRIPTOR_H

#include <slurm/slurm.h>
#include <time.h>

#include "job_submit/model/request.h"
#include "job_submit/slurm/member.h"

/*
 * Lays what the descriptor gives over `request`: a blank one for a submission, the job as it is for
 * an edit, whose new comment leaves the tags of the old one in `tags`. The request borrows the
 * descriptor's texts. It needs nothing of a controller, so it leaves names, the default partition,
 * `reserved_nodes` and heterogeneous jobs to the caller.
 */
void descriptor_read(const job_desc_msg_t *descriptor, time_t now, struct request *request,
                     struct arena *arena);

/* The members that need no translation. Each table ends with a size of 0. */
#define DESCRIPTOR_TEXTS_MOST 34
extern const struct member descriptor_texts[DESCRIPTOR_TEXTS_MOST];
extern const struct member descriptor_counts[];

/* Reads the members that are given. An empty text clears its field. Either table may be NULL. */
void members_read(const struct member *texts, const struct member *counts, const void *holder,
                  struct request *request);

/* The CPU frequency governors, by the names that policies use. */
struct governor {
    const char *name; /* NULL after the last */
    uint32_t flag;
};
extern const struct governor governors[];

/* Slurm's encodings, which its job records share with its descriptors. */
int64_t minutes_from_slurm(uint32_t minutes);
const char *governor_from_slurm(uint32_t flag);
const char *mail_type_from_slurm(uint16_t bits, struct arena *arena);
int64_t core_spec_from_slurm(uint16_t core_spec);
void memory_from_slurm(uint64_t memory, struct request *request);
void gpu_needs_from_slurm(const char *cpus_per_tres, const char *mem_per_tres,
                          struct request *request);

#endif

/* A member of one of Slurm's structs, paired with the field of the request that it stands for. */
#ifndef JOB_SUBMIT_SLURM_MEMBER_H
#define JOB_SUBMIT_SLURM_MEMBER_H

#include <slurm/slurm.h>

#include "job_submit/model/request.h"

struct member {
    size_t ours, theirs; /* offsets */
    size_t size;         /* of Slurm's member, which for some differs between versions */
};

/* The initialisers of one. A member is a `char *`, a uint16_t or a uint32_t. */
#define MEMBER(type, field, member)                                                                \
    offsetof(struct request, field), offsetof(type, member), sizeof(((type *)NULL)->member)

static inline const char **request_text_at(const struct member *member, const struct request *job)
{
    return (const char **)((const char *)job + member->ours);
}

static inline int64_t *request_number_at(const struct member *member, const struct request *job)
{
    return (int64_t *)((const char *)job + member->ours);
}

static inline void *member_in(const struct member *member, const void *holder)
{
    return (char *)holder + member->theirs;
}

static inline const char *member_text(const struct member *member, const void *holder)
{
    return *(const char **)member_in(member, holder);
}

/* Slurm's NO_VAL and INFINITE are the two largest numbers of each width. */
static inline bool member_is_given(const struct member *member, const void *holder)
{
    return member->size == sizeof(uint16_t) ? *(uint16_t *)member_in(member, holder) < NO_VAL16
                                            : *(uint32_t *)member_in(member, holder) < NO_VAL;
}

/* A count of 0 is one that was not given. */
static inline int64_t member_count(const struct member *member, const void *holder)
{
    const int64_t count = member->size == sizeof(uint16_t) ? *(uint16_t *)member_in(member, holder)
                                                           : *(uint32_t *)member_in(member, holder);

    return count > 0 && member_is_given(member, holder) ? count : UNSET;
}

static inline void member_set_count(const struct member *member, void *holder, int64_t count)
{
    const bool is_given = count > 0 && count != UNLIMITED;

    if (member->size == sizeof(uint16_t))
        *(uint16_t *)member_in(member, holder) = is_given ? (uint16_t)count : NO_VAL16;
    else
        *(uint32_t *)member_in(member, holder) = is_given ? (uint32_t)count : NO_VAL;
}

#endif

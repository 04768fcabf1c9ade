#include "job_submit/plugin/seat_table.h"

#include <stdlib.h>
#include <string.h>

#include "job_submit/plugin/job_record.h"

/* Slurm creates a job a moment after the hook has lent it a seat. */
#define GRACE_SECONDS 10

void seating_resize(struct seating *seating, const char *licenses)
{
    const int64_t count = seats_defined(licenses);

    if (count > seating->count) {
        struct seat *seats = realloc(seating->seats, (size_t)count * sizeof(*seats));

        if (!seats)
            return;
        memset(seats + seating->count, 0, (size_t)(count - seating->count) * sizeof(*seats));
        seating->seats = seats;
    }
    seating->count = count;
}

void seating_begin(struct seating *seating, time_t now)
{
    seating->surveyed = now;
    for (int64_t i = 0; i < seating->count; i++)
        seating->seats[i].held = (struct charge){0, 0};
}

/* A batch job that has ended can be requeued without the hook, for as long as Slurm keeps it. */
void seating_add(struct seating *seating, const job_record_t *job)
{
    const bool is_over = IS_JOB_COMPLETED(job) && !job->batch_flag;
    struct charge charge;
    const int64_t number = job->licenses && !is_over ? seat_in(job->licenses, &charge) : 0;

    if (number == 0 || number > seating->count)
        return;
    struct seat *seat = &seating->seats[number - 1];
    seat->uid = job->user_id;
    seat->needed = seating->surveyed;
    if (job_holds_resources(job))
        seat->held = charge_sum(seat->held, charge);
}

/* What the licence's count should be. */
static uint32_t due_count(const struct seating *seating, const licenses_t *license)
{
    struct charge named;
    const int64_t number = seat_in(license->name, &named);

    if (number == 0 || number > seating->count)
        return license->used;
    const struct charge held = seating->seats[number - 1].held;
    return (uint32_t)(named.quota > 0 ? held.quota : held.ceiling);
}

static int is_miscounted(void *license, void *seating)
{
    return ((const licenses_t *)license)->used != due_count(seating, license);
}

bool seating_is_miscounted(const struct seating *seating)
{
    return CLUSTER_LICENSES && list_find_first(CLUSTER_LICENSES, is_miscounted, (void *)seating);
}

static int recount(void *license, void *seating)
{
    ((licenses_t *)license)->used = due_count(seating, license);
    return 0;
}

void seating_recount(const struct seating *seating)
{
    if (CLUSTER_LICENSES)
        list_for_each(CLUSTER_LICENSES, recount, (void *)seating);
    last_license_update = time(NULL);
    queue_job_scheduler();
}

static const struct seat *own_seat(const struct seating *seating, uid_t uid)
{
    for (const struct seat *seat = seating->seats; seat < seating->seats + seating->count; seat++)
        if (seat->uid == uid && seat->needed > 0)
            return seat;
    return NULL;
}

/* NULL if every seat had a job at the survey, or has been lent since just before it. */
static const struct seat *longest_unused(const struct seating *seating)
{
    const struct seat *found = NULL;

    for (const struct seat *seat = seating->seats; seat < seating->seats + seating->count; seat++)
        if (seat->needed < (found ? found->needed : seating->surveyed - GRACE_SECONDS))
            found = seat;
    return found;
}

int64_t seating_lend(struct seating *seating, uid_t uid, time_t now)
{
    const struct seat *own = own_seat(seating, uid);
    const struct seat *seat = own ? own : longest_unused(seating);

    if (!seat)
        return 0;
    const int64_t index = seat - seating->seats;
    seating->seats[index].uid = uid;
    seating->seats[index].needed = now;
    return index + 1;
}

void seating_free(struct seating *seating)
{
    free(seating->seats);
    *seating = (struct seating){0};
}

#include "job_submit/plugin/seat_table.h"

#include <stdlib.h>
#include <string.h>

#include "job_submit/plugin/job_record.h"

/* Slurm creates a job a moment after the hook has lent it a seat. */
#define GRACE_SECONDS 10

void seat_table_resize(struct seat_table *table, const char *licenses)
{
    const int64_t count = seats_defined(licenses);

    if (count > table->count) {
        struct seat *seats = realloc(table->seats, (size_t)count * sizeof(*seats));

        if (!seats)
            return;
        memset(seats + table->count, 0, (size_t)(count - table->count) * sizeof(*seats));
        table->seats = seats;
    }
    table->count = count;
}

void seat_table_begin(struct seat_table *table, time_t now)
{
    table->scanned = now;
    for (int64_t i = 0; i < table->count; i++)
        table->seats[i].held = (struct charge){0, 0};
}

/* A batch job that has ended can be requeued without the hook, for as long as Slurm keeps it. */
void seat_table_add(struct seat_table *table, const job_record_t *job)
{
    const bool is_over = IS_JOB_COMPLETED(job) && !job->batch_flag;
    struct charge charge;
    const int64_t number = job->licenses && !is_over ? seat_in(job->licenses, &charge) : 0;

    if (number == 0 || number > table->count)
        return;
    struct seat *seat = &table->seats[number - 1];
    seat->uid = job->user_id;
    seat->needed = table->scanned;
    if (job_holds_resources(job))
        seat->held = charge_sum(seat->held, charge);
}

/* What the licence's count should be. */
static uint32_t due_count(const struct seat_table *table, const licenses_t *license)
{
    struct charge named;
    const int64_t number = seat_in(license->name, &named);

    if (number == 0 || number > table->count)
        return license->used;
    const struct charge held = table->seats[number - 1].held;
    return (uint32_t)(named.quota > 0 ? held.quota : held.ceiling);
}

static int is_miscounted(void *license, void *table)
{
    return ((const licenses_t *)license)->used != due_count(table, license);
}

bool seat_table_is_miscounted(const struct seat_table *table)
{
    return CLUSTER_LICENSES && list_find_first(CLUSTER_LICENSES, is_miscounted, (void *)table);
}

static int recount(void *license, void *table)
{
    ((licenses_t *)license)->used = due_count(table, license);
    return 0;
}

void seat_table_recount(const struct seat_table *table)
{
    if (CLUSTER_LICENSES)
        list_for_each(CLUSTER_LICENSES, recount, (void *)table);
    last_license_update = time(NULL);
    queue_job_scheduler();
}

static const struct seat *own_seat(const struct seat_table *table, uid_t uid)
{
    for (const struct seat *seat = table->seats; seat < table->seats + table->count; seat++)
        if (seat->uid == uid && seat->needed > 0)
            return seat;
    return NULL;
}

/* NULL if every seat had a job at the scan, or has been lent since just before it. */
static const struct seat *longest_unused(const struct seat_table *table)
{
    const struct seat *found = NULL;

    for (const struct seat *seat = table->seats; seat < table->seats + table->count; seat++)
        if (seat->needed < (found ? found->needed : table->scanned - GRACE_SECONDS))
            found = seat;
    return found;
}

int64_t seat_table_lend(struct seat_table *table, uid_t uid, time_t now)
{
    const struct seat *own = own_seat(table, uid);
    const struct seat *seat = own ? own : longest_unused(table);

    if (!seat)
        return 0;
    const int64_t index = seat - table->seats;
    table->seats[index].uid = uid;
    table->seats[index].needed = now;
    return index + 1;
}

void seat_table_free(struct seat_table *table)
{
    free(table->seats);
    *table = (struct seat_table){0};
}

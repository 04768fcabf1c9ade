#include "job_submit/plugin/owners.h"

struct owner *owner_find(const struct id_table *owners, uid_t uid)
{
    return id_table_find(owners, (int64_t)uid + 1);
}

struct owner *owner_get(struct id_table *owners, uid_t uid)
{
    return id_table_add(owners, (int64_t)uid + 1);
}

void charged_jobs_add(struct charged_jobs *jobs, uint32_t id, struct charge charge)
{
    if (id == 0 || jobs->count == OWNER_JOBS) {
        jobs->others = charge_sum(jobs->others, charge);
        return;
    }
    jobs->items[jobs->count].id = id;
    jobs->items[jobs->count++].charge = charge;
}

struct charge charged_jobs_sum(const struct charged_jobs *jobs)
{
    struct charge sum = jobs->others;

    for (size_t i = 0; i < jobs->count; i++) {
        const job_record_t *job = find_job_record(jobs->items[i].id);

        if (job && !IS_JOB_COMPLETED(job))
            sum = charge_sum(sum, jobs->items[i].charge);
    }
    return sum;
}

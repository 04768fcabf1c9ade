/* slurmctld's private headers, and all that differs in them from Slurm 22.05 to 26.05. */
#ifndef JOB_SUBMIT_PLUGIN_SLURMCTLD_H
#define JOB_SUBMIT_PLUGIN_SLURMCTLD_H

#include "config.h"

#include "slurm/slurm.h"
#include "slurm/slurm_errno.h"

#include "src/common/assoc_mgr.h"
#include "src/common/job_resources.h"
#include "src/common/slurm_opt.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmctld/job_scheduler.h"
#include "src/slurmctld/licenses.h"
#include "src/slurmctld/locks.h"
#include "src/slurmctld/reservation.h"
#include "src/slurmctld/slurmctld.h"
#include "src/slurmctld/state_save.h"

#define SINCE(year, month) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(year, month, 0))

#if !SINCE(22, 5)
#error "slurm-conduct needs Slurm 22.05 or later"
#endif

#if SINCE(23, 2)
#include "src/interfaces/gres.h"
/* job_modify() can answer with a message. */
#define MODIFY_MESSAGE_PARAMETER , char **message
#define MODIFY_MESSAGE message
/* An edit's GRES replace the job's. Before, they were added to those of other types. */
#define EDITS_ADD_GRES false
#define CLUSTER_LICENSES cluster_license_list
#define LICENSE_REQUEST(job) (&(job)->lic_req)
/* The controller's notes to itself, which it also obeys when a client has set them. */
#define DROP_LICENSES_FLAGS (RESET_LIC_JOB | RESET_LIC_TASK)
#define JOB_EXTRA(job) ((job)->extra)
#else
#include "src/common/gres.h"
#define MODIFY_MESSAGE_PARAMETER
#define MODIFY_MESSAGE NULL
#define EDITS_ADD_GRES true
#define CLUSTER_LICENSES license_list
#define LICENSE_REQUEST(job) (&(job)->licenses)
#define DROP_LICENSES_FLAGS UINT64_C(0)
#define JOB_EXTRA(job) NULL
typedef struct xlist list_t;
typedef struct job_details job_details_t;
#endif

#if SINCE(24, 5)
#include "src/stepmgr/srun_comm.h"
#else
#include "src/slurmctld/srun_comm.h"
#endif

#ifndef KILL_CRON /* where it exists, a scrontab entry's job cannot be cancelled without it */
#define KILL_CRON 0
#endif

#if SINCE(23, 11)
#define GRES_PREFIX "gres/"
#else
#define GRES_PREFIX "gres:"
#endif

#if SINCE(24, 5)
#define USERS_MAY_SPECIALIZE_CORES (slurm_conf.conf_flags & CONF_FLAG_ASRU)
#define WANTS_WHOLE_NODES(details) (((details)->whole_node & WHOLE_NODE_REQUIRED) != 0)
#else
#define USERS_MAY_SPECIALIZE_CORES (slurm_conf.conf_flags & CTL_CONF_ASRU)
#define WANTS_WHOLE_NODES(details) ((details)->whole_node == WHOLE_NODE_REQUIRED)
#endif

#if SINCE(24, 11)
/* A pending job may name several, and qos_ptr is then only the first of them. */
#define QOS_LIST(job) ((job)->qos_list && IS_JOB_PENDING(job) ? (job)->details->qos_req : NULL)
/*
 * With GPUs, --spread-job can crash 24.11. From 25.05 it takes a node of each Weight, past
 * max_nodes, so no count of its GPUs would hold.
 */
#define UNSAFE_WITH_GPUS_FLAG SPREAD_JOB
#else
#define QOS_LIST(job) NULL
#define UNSAFE_WITH_GPUS_FLAG UINT64_C(0)
#endif

#if SINCE(25, 5)
extern list_t *cluster_license_list; /* still exported, but in no header */
#endif

#if SINCE(25, 11)
#define ONE_TASK_PER_CORE SELECT_ONE_TASK_PER_CORE
#define FINI_RESULT void
#define FINI_SUCCESS
#else
#define ONE_TASK_PER_CORE CR_ONE_TASK_PER_CORE
#define FINI_RESULT int
#define FINI_SUCCESS SLURM_SUCCESS
#endif

#if SINCE(26, 5)
/* On a job whose max_nodes is Slurm's own guess, which follows the number of tasks. */
#define GUESSED_MAX_NODES_FLAG JOB_IMPLICIT_MAX_NODES
#else
#define GUESSED_MAX_NODES_FLAG UINT64_C(0)
#endif

/* The list that the scheduler goes by, from "name:count,...". Unknown licences are left out. */
static inline list_t *parse_licenses(char *licenses, bool *valid)
{
#if SINCE(26, 5)
    return license_validate(licenses, false, false, false, NULL, valid, NULL);
#elif SINCE(25, 5)
    return license_validate(licenses, false, false, false, NULL, valid);
#else
    return license_validate(licenses, false, false, NULL, valid);
#endif
}

/* From 23.11 tres_per_task repeats the CPUs per task, and srun dies in a job whose two differ. */
static inline void repeat_cpus_per_task(job_desc_msg_t *descriptor)
{
#if SINCE(23, 11)
    const int cpus = descriptor->cpus_per_task == NO_VAL16 ? 0 : descriptor->cpus_per_task;

    if (xstrstr(descriptor->tres_per_task, "cpu="))
        slurm_option_update_tres_per_task(cpus, "cpu", &descriptor->tres_per_task);
#else
    (void)descriptor;
#endif
}

/* Appends what --tres-per-task asks for, which LICENSE_REQUEST leaves out. */
static inline void add_licenses_per_task(const job_record_t *job, char **licenses)
{
#if SINCE(23, 2)
    const uint32_t tasks = job->details ? MAX(job->details->num_tasks, 1) : 1;
#endif
#if SINCE(23, 11)
    char *more = slurm_get_tres_sub_string(job->tres_per_task, "license", tasks, false, false);

    if (more)
        xstrfmtcat(*licenses, "%s%s", *licenses ? "," : "", more);
    xfree(more);
#elif SINCE(23, 2)
    char *name = NULL, *type = NULL, *rest = NULL;
    uint64_t count = 0;

    while (slurm_get_next_tres("license:", job->tres_per_task, &name, &type, &count, &rest) ==
               SLURM_SUCCESS &&
           rest && name) {
        xstrfmtcat(*licenses, "%s%s:%" PRIu64, *licenses ? "," : "", name, count * tasks);
        xfree(name);
        xfree(type);
    }
#else
    (void)job;
    (void)licenses;
#endif
}

/* Makes the record that of its array's next task. Gives the new record of the others. */
static inline job_record_t *split_array_task(job_record_t *job)
{
    job_array_pre_sched(job);
#if SINCE(24, 11)
    return job_array_post_sched(job, true);
#else
    return job_array_post_sched(job);
#endif
}

/* From 25.05, a restart reads a running job's licences from a text of their own. */
static inline void note_licenses_held(job_record_t *job)
{
#if SINCE(25, 5)
    xfree(job->licenses_allocated);
    job->licenses_allocated = xstrdup(job->licenses);
#else
    (void)job;
#endif
}

static inline bool is_coordinator(uid_t uid, char *account)
{
#if SINCE(23, 11)
    return assoc_mgr_is_user_acct_coord(acct_db_conn, uid, account, false);
#else
    return assoc_mgr_is_user_acct_coord(acct_db_conn, uid, account);
#endif
}

/*
 * Not on standby, where a backup still has the jobs of its last turn, nor while starting, stopping
 * or handing over. The thread that saves Slurm's state runs for just that long. Needs no lock.
 */
static inline bool is_in_control(void)
{
    return __atomic_load_n(&slurmctld_config.thread_id_save, __ATOMIC_RELAXED) &&
           !__atomic_load_n(&slurmctld_config.shutdown_time, __ATOMIC_RELAXED);
}

/* Replaces a string that Slurm owns. `text` may be the old one, or NULL. */
static inline void replace_text(char **owned, const char *text)
{
    char *copy = xstrdup(text);

    xfree(*owned);
    *owned = copy;
}

#endif

#include "job_submit/slurm/descriptor.h"

#include "common/ascii.h"
#include "common/slurm/tres.h"
#include "job_submit/model/seat.h"
#include "job_submit/tags/tags.h"

#define IN_DESCRIPTOR(ours, theirs) MEMBER(job_desc_msg_t, ours, theirs)

/* The fields that mean the same on both sides. */
const struct member descriptor_texts[DESCRIPTOR_TEXTS_MOST] = {
    {IN_DESCRIPTOR(name, name)},
    {IN_DESCRIPTOR(comment, comment)},
    {IN_DESCRIPTOR(account, account)},
    {IN_DESCRIPTOR(qos, qos)},
    {IN_DESCRIPTOR(wckey, wckey)},
    {IN_DESCRIPTOR(mail_user, mail_user)},
    {IN_DESCRIPTOR(partitions, partition)},
    {IN_DESCRIPTOR(reservation, reservation)},
    {IN_DESCRIPTOR(constraint, features)},
    {IN_DESCRIPTOR(prefer, prefer)},
    {IN_DESCRIPTOR(nodelist, req_nodes)},
    {IN_DESCRIPTOR(exclude, exc_nodes)},
    {IN_DESCRIPTOR(dependency, dependency)},
    {IN_DESCRIPTOR(array, array_inx)},
    {IN_DESCRIPTOR(work_dir, work_dir)},
    {IN_DESCRIPTOR(std_in, std_in)},
    {IN_DESCRIPTOR(std_out, std_out)},
    {IN_DESCRIPTOR(std_err, std_err)},
    {IN_DESCRIPTOR(tres_per_job, tres_per_job)},
    {IN_DESCRIPTOR(tres_per_node, tres_per_node)},
    {IN_DESCRIPTOR(tres_per_socket, tres_per_socket)},
    {IN_DESCRIPTOR(tres_per_task, tres_per_task)},
    {IN_DESCRIPTOR(container, container)},
    {IN_DESCRIPTOR(network, network)},
    {IN_DESCRIPTOR(burst_buffer, burst_buffer)},
    {IN_DESCRIPTOR(batch_features, batch_features)},
    {IN_DESCRIPTOR(acctg_freq, acctg_freq)},
    {IN_DESCRIPTOR(extra, extra)},
    {IN_DESCRIPTOR(mcs_label, mcs_label)},
    {IN_DESCRIPTOR(tres_bind, tres_bind)},
    {IN_DESCRIPTOR(tres_freq, tres_freq)},
    {IN_DESCRIPTOR(script, script)},
    {IN_DESCRIPTOR(command_line, submit_line)},
    {0},
};

const struct member descriptor_counts[] = {
    {IN_DESCRIPTOR(min_nodes, min_nodes)},
    {IN_DESCRIPTOR(max_nodes, max_nodes)},
    {IN_DESCRIPTOR(sockets_per_node, sockets_per_node)},
    {IN_DESCRIPTOR(threads_per_core, threads_per_core)},
    {IN_DESCRIPTOR(cores_per_socket, cores_per_socket)},
    {IN_DESCRIPTOR(switches, req_switch)},
    {IN_DESCRIPTOR(tasks, num_tasks)},
    {IN_DESCRIPTOR(tasks_per_node, ntasks_per_node)},
    {IN_DESCRIPTOR(tasks_per_socket, ntasks_per_socket)},
    {IN_DESCRIPTOR(tasks_per_core, ntasks_per_core)},
    {IN_DESCRIPTOR(tasks_per_gpu, ntasks_per_tres)},
    {IN_DESCRIPTOR(cpus, min_cpus)},
    {IN_DESCRIPTOR(cpus_per_task, cpus_per_task)},
    {IN_DESCRIPTOR(cpus_per_node, pn_min_cpus)},
    {IN_DESCRIPTOR(tmp_disk, pn_min_tmp_disk)},
    {IN_DESCRIPTOR(time_min, time_min)},
    {0},
};

const struct governor governors[] = {
    {"conservative", CPU_FREQ_CONSERVATIVE},
    {"ondemand", CPU_FREQ_ONDEMAND},
    {"performance", CPU_FREQ_PERFORMANCE},
    {"powersave", CPU_FREQ_POWERSAVE},
    {"schedutil", CPU_FREQ_SCHEDUTIL},
    {"userspace", CPU_FREQ_USERSPACE},
    {0},
};

int64_t minutes_from_slurm(uint32_t minutes)
{
    if (minutes == NO_VAL)
        return UNSET;
    return minutes == INFINITE || minutes == 0 ? UNLIMITED : (int64_t)minutes;
}

const char *governor_from_slurm(uint32_t flag)
{
    const struct governor *governor = governors;

    while (governor->name && governor->flag != flag)
        governor++;
    return governor->name;
}

_Static_assert(MAIL_JOB_BEGIN == 1 && MAIL_JOB_TIME100 == 1 << 4 && MAIL_INVALID_DEPEND == 1 << 10,
               "MAIL_TYPES is in the order of Slurm's bits");

const char *mail_type_from_slurm(uint16_t bits, struct arena *arena)
{
    struct slice rest = {MAIL_TYPES, sizeof(MAIL_TYPES) - 1};
    const char *list = NULL;

    for (struct slice name; bits && slice_next(&rest, ",", &name); bits >>= 1)
        if (bits & 1)
            list = arena_join(arena, list, arena_slice(arena, name));
    return list;
}

int64_t core_spec_from_slurm(uint16_t core_spec)
{
    return core_spec == NO_VAL16 ? UNSET : core_spec & ~CORE_SPEC_THREAD;
}

/* 0 means all that the node has. So, in effect, does a number that no node comes near. */
static int64_t mib_from_slurm(uint64_t mib)
{
    return mib == 0 || mib >= COUNT_MOST ? UNLIMITED : (int64_t)mib;
}

void memory_from_slurm(uint64_t memory, struct request *request)
{
    const bool per_cpu = memory & MEM_PER_CPU;

    request->mem_per_cpu = per_cpu ? mib_from_slurm(memory & ~MEM_PER_CPU) : UNSET;
    request->mem_per_node = per_cpu ? UNSET : mib_from_slurm(memory);
}

void gpu_needs_from_slurm(const char *cpus_per_tres, const char *mem_per_tres,
                          struct request *request)
{
    const int64_t memory = tres_gpu_value(mem_per_tres);

    if (cpus_per_tres)
        request->cpus_per_gpu = tres_gpu_value(cpus_per_tres);
    if (mem_per_tres)
        request->mem_per_gpu = memory == UNSET ? UNSET : mib_from_slurm((uint64_t)memory);
}

void members_read(const struct member *texts, const struct member *counts, const void *holder,
                  struct request *request)
{
    for (const struct member *member = texts; member && member->size; member++) {
        const char *text = member_text(member, holder);

        if (text)
            *request_text_at(member, request) = *text ? text : NULL;
    }
    for (const struct member *member = counts; member && member->size; member++)
        if (member_is_given(member, holder))
            *request_number_at(member, request) = member_count(member, holder);
}

/* What only a submission carries. */
static void read_submission(const job_desc_msg_t *descriptor, struct request *request)
{
    request->uid = descriptor->user_id;
    request->gid = descriptor->group_id;
    request->batch = descriptor->script != NULL;
    request->overcommit = descriptor->overcommit != NO_VAL8 && descriptor->overcommit;
    request->spread = descriptor->bitflags & SPREAD_JOB ? 1 : UNSET;
    request->contiguous = descriptor->contiguous != NO_VAL16 && descriptor->contiguous ? 1 : UNSET;
    request->exclusive = descriptor->shared == JOB_SHARED_NONE;
    request->sharing = descriptor->shared == JOB_SHARED_OK     ? "oversubscribe"
                       : descriptor->shared == JOB_SHARED_USER ? "user"
                       : descriptor->shared == JOB_SHARED_MCS  ? "mcs"
                                                               : NULL;
    request->immediate = descriptor->immediate ? 1 : UNSET;
    request->cron = descriptor->bitflags & CRON_JOB ? 1 : UNSET;
    request->reboot = descriptor->reboot != NO_VAL16 && descriptor->reboot ? 1 : UNSET;
    request->exclusive |= request->reboot == 1; /* Slurm makes it so after the hook */
    request->core_spec = core_spec_from_slurm(descriptor->core_spec);
    if (descriptor->site_factor != NO_VAL) /* by an earlier plugin: Slurm drops a user's */
        request->site_factor = (int64_t)descriptor->site_factor - NICE_OFFSET;
    request->alloc_node = descriptor->alloc_node;
    request->cpu_governor = governor_from_slurm(descriptor->cpu_freq_gov);
    request->argv = (const char *const *)descriptor->argv;
    request->argc = descriptor->argv ? descriptor->argc : 0;
    request->env = (const char *const *)descriptor->environment;
    request->env_count = descriptor->environment ? descriptor->env_size : 0;
    if (!descriptor->script && descriptor->argc > 0 && descriptor->argv)
        request->program = descriptor->argv[0];

    const char *tags = request_getenv(request, "CONDUCT_TAGS");
    request->tags = tags && *tags ? tags : NULL;
}

/* Slurm finds a QOS or an account in any letter case, so a policy must see only one spelling. */
static const char *in_lower_case(const char *name, struct arena *arena)
{
    char *lower = arena_string(arena, name);

    for (char *at = lower; at && *at; at++)
        *at = ascii_lower(*at);
    return lower;
}

void descriptor_read(const job_desc_msg_t *descriptor, time_t now, struct request *request,
                     struct arena *arena)
{
    const bool is_submission = request->id == UNSET;

    if (!is_submission && descriptor->comment &&
        !slice_is(slice_of(request->comment), descriptor->comment))
        request->tags = tags_keep(request->comment, request->tags, arena);
    members_read(descriptor_texts, descriptor_counts, descriptor, request);
    if (is_submission)
        read_submission(descriptor, request);
    request->qos = in_lower_case(request->qos, arena);
    request->account = in_lower_case(request->account, arena);
    if (descriptor->licenses)
        request->licenses = seat_removed(descriptor->licenses, arena);
    if (descriptor->time_limit != NO_VAL)
        request->time_limit = minutes_from_slurm(descriptor->time_limit);
    if (descriptor->pn_min_memory != NO_VAL64)
        memory_from_slurm(descriptor->pn_min_memory, request);
    gpu_needs_from_slurm(descriptor->cpus_per_tres, descriptor->mem_per_tres, request);
    if (descriptor->nice != NO_VAL)
        request->nice = (int64_t)descriptor->nice - NICE_OFFSET;
    if (descriptor->mail_type != NO_VAL16)
        request->mail_type = mail_type_from_slurm(descriptor->mail_type, arena);
    if (descriptor->begin_time)
        request->begin_time = descriptor->begin_time > now ? descriptor->begin_time : UNSET;
    if (descriptor->requeue != NO_VAL16)
        request->requeue = descriptor->requeue != 0;
    if (is_submission) {
        request->held = descriptor->priority == 0;
        request->deferred = descriptor->begin_time > now || request->dependency;
    }
}

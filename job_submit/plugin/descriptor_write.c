#include "job_submit/plugin/descriptor_write.h"

#include <string.h>

#include "common/slurm/tres.h"
#include "job_submit/model/gpu_request.h"
#include "job_submit/slurm/descriptor.h"

#define CHANGED(field) (asked->field != job->field)

void request_fold_steering(struct request *job, int64_t gpus, struct arena *arena)
{
    const char **lists[] = {&job->tres_per_job, &job->tres_per_node, &job->tres_per_socket,
                            &job->tres_per_task};
    bool names_gpus = false;

    job->exclude = arena_join(arena, job->exclude, job->avoided);
    job->max_nodes = job->card_nodes == UNSET ? job->max_nodes : job->card_nodes;
    if (!job->card || !*job->card)
        return;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (*lists[i] && tres_gpu_value(*lists[i]) > 0) {
            *lists[i] = tres_retype(*lists[i], "", job->card, arena);
            names_gpus = true;
        }
    }
    if (!names_gpus) /* --ntasks-per-gpu alone */
        job->tres_per_job = arena_join(arena, job->tres_per_job,
                                       arena_printf(arena, GRES_PREFIX "gpu:%s:%" PRId64, job->card,
                                                    gpus - given_or(job->gpus_elsewhere, 0)));
}

/* All are copied before any is freed, since a rewrite may have moved a text to another field. */
static void write_members(job_desc_msg_t *descriptor, const struct request *asked,
                          const struct request *job)
{
    const char *cleared = job->id == UNSET ? NULL : ""; /* in an edit, NULL means "as it is" */
    char *replaced[DESCRIPTOR_TEXTS_MOST];
    size_t count = 0;

    for (const struct member *member = descriptor_texts; member->size; member++) {
        const char *text = *request_text_at(member, job);
        char **theirs = member_in(member, descriptor);

        if (text != *request_text_at(member, asked)) {
            replaced[count++] = *theirs;
            *theirs = xstrdup(text ? text : cleared);
        }
    }
    while (count-- > 0)
        xfree(replaced[count]);
    for (const struct member *member = descriptor_counts; member->size; member++)
        if (*request_number_at(member, job) != *request_number_at(member, asked))
            member_set_count(member, descriptor, *request_number_at(member, job));
}

static uint64_t mib_for_slurm(int64_t mib)
{
    return mib == UNLIMITED ? 0 : (uint64_t)mib;
}

static void write_per_gpu(char **theirs, int64_t value)
{
    xfree(*theirs);
    if (value != UNSET)
        xstrfmtcat(*theirs, GRES_PREFIX "gpu:%" PRIu64, mib_for_slurm(value));
}

static uint32_t minutes_for_slurm(int64_t minutes)
{
    if (minutes == UNSET)
        return NO_VAL;
    return minutes == UNLIMITED ? INFINITE : (uint32_t)minutes;
}

static uint64_t memory_for_slurm(const struct request *job)
{
    if (job->mem_per_node != UNSET)
        return mib_for_slurm(job->mem_per_node);
    return job->mem_per_cpu != UNSET ? mib_for_slurm(job->mem_per_cpu) | MEM_PER_CPU : NO_VAL64;
}

static void write_resources(job_desc_msg_t *descriptor, const struct request *asked,
                            const struct request *job)
{
    if (CHANGED(time_limit))
        descriptor->time_limit = minutes_for_slurm(job->time_limit);
    if (CHANGED(mem_per_node) || CHANGED(mem_per_cpu))
        descriptor->pn_min_memory = memory_for_slurm(job);
    if (CHANGED(mem_per_gpu) && job->id == UNSET)
        write_per_gpu(&descriptor->mem_per_tres, job->mem_per_gpu);
    if (CHANGED(cpus_per_gpu))
        write_per_gpu(&descriptor->cpus_per_tres, job->cpus_per_gpu);
    if (CHANGED(tasks) && job->tasks != UNSET)
        descriptor->bitflags |= JOB_NTASKS_SET;
    if (CHANGED(cpus_per_task) && job->cpus_per_task != UNSET)
        descriptor->bitflags |= JOB_CPUS_SET;
}

/*
 * Once it has an upper node count, Slurm 22.05 holds a job of one thread per core whose CPUs follow
 * from --cpus-per-gpu or DefCpuPerGPU. Not so if it is told what that implies: one task per core.
 */
static void spell_out_one_task_per_core(job_desc_msg_t *descriptor, const struct request *job)
{
    if (job->id == UNSET && job->threads_per_core == 1 && job->cpus_per_task == UNSET &&
        job->tasks_per_core == UNSET && job->overcommit != 1 && job->exclusive != 1)
        descriptor->ntasks_per_core = 1;
}

static void write_governor(job_desc_msg_t *descriptor, const char *name)
{
    const struct governor *governor = governors;

    while (governor->name && xstrcmp(governor->name, name) != 0)
        governor++;
    descriptor->cpu_freq_gov = governor->name ? governor->flag : NO_VAL;
    descriptor->cpu_freq_min = descriptor->cpu_freq_max = NO_VAL;
}

static uint16_t mail_type_for_slurm(const char *list)
{
    struct slice rest = slice_of(MAIL_TYPES);
    struct slice name;
    uint16_t bits = 0;

    for (uint16_t bit = 1; slice_next(&rest, ",", &name); bit <<= 1)
        bits |= slice_listed(name, list) ? bit : 0;
    return bits;
}

static uint16_t shared_for_slurm(const struct request *job)
{
    if (job->exclusive == 1)
        return JOB_SHARED_NONE;
    if (!job->sharing)
        return NO_VAL16;
    return strcmp(job->sharing, "user") == 0  ? JOB_SHARED_USER
           : strcmp(job->sharing, "mcs") == 0 ? JOB_SHARED_MCS
                                              : JOB_SHARED_OK;
}

static void write_choices(job_desc_msg_t *descriptor, const struct request *asked,
                          const struct request *job)
{
    if (CHANGED(exclusive) || CHANGED(sharing))
        descriptor->shared = shared_for_slurm(job);
    if (CHANGED(core_spec))
        descriptor->core_spec = NO_VAL16;
    if (CHANGED(requeue))
        descriptor->requeue = job->requeue == UNSET ? NO_VAL16 : (uint16_t)job->requeue;
    if (CHANGED(held))
        descriptor->priority = job->held == 1 ? 0 : NO_VAL;
    if (CHANGED(nice))
        descriptor->nice = job->nice == UNSET ? NO_VAL : (uint32_t)(NICE_OFFSET + job->nice);
    if (CHANGED(site_factor))
        descriptor->site_factor =
            job->site_factor == UNSET ? NO_VAL : (uint32_t)(NICE_OFFSET + job->site_factor);
    if (CHANGED(mail_type))
        descriptor->mail_type = mail_type_for_slurm(job->mail_type);
    if (CHANGED(cpu_governor))
        write_governor(descriptor, job->cpu_governor);
}

/* Whether one of the edits before `end` names the variable, which may have its "=value". */
static bool is_edited(const char *variable, const struct env_edit *edit, const struct env_edit *end)
{
    for (; edit != end; edit = edit->older) {
        const size_t length = strlen(edit->name);

        if (strncmp(variable, edit->name, length) == 0 &&
            (!variable[length] || variable[length] == '='))
            return true;
    }
    return false;
}

static void write_environment(job_desc_msg_t *descriptor, const struct env_edit *edits)
{
    uint32_t count = 0;

    for (uint32_t i = 0; i < descriptor->env_size; i++) {
        if (descriptor->environment[i] && !is_edited(descriptor->environment[i], edits, NULL))
            descriptor->environment[count++] = descriptor->environment[i];
        else
            xfree(descriptor->environment[i]);
    }
    for (const struct env_edit *edit = edits; edit; edit = edit->older) {
        if (!edit->value || is_edited(edit->name, edits, edit))
            continue;
        xrecalloc(descriptor->environment, count + 2, sizeof(char *));
        descriptor->environment[count++] = xstrdup_printf("%s=%s", edit->name, edit->value);
    }
    xrecalloc(descriptor->environment, count + 1, sizeof(char *));
    descriptor->environment[count] = NULL;
    descriptor->env_size = count;
}

void descriptor_write(job_desc_msg_t *descriptor, const struct request *asked,
                      const struct request *job)
{
    write_resources(descriptor, asked, job);
    write_choices(descriptor, asked, job);
    if (job->env_edits)
        write_environment(descriptor, job->env_edits);
    write_members(descriptor, asked, job);
    if (CHANGED(cpus_per_task))
        repeat_cpus_per_task(descriptor);
    if (CHANGED(max_nodes))
        spell_out_one_task_per_core(descriptor, job);
}

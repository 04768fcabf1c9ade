#include "nodecheck/slurm/controller.h"

#include <errno.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/settings/site_paths.h"
#include "nodecheck/base/fixed_string.h"
#include "nodecheck/settings/node_config.h"

#define RESTARTING                                                                                 \
    (NODE_STATE_REBOOT_REQUESTED | NODE_STATE_REBOOT_ISSUED | NODE_STATE_POWER_DOWN |              \
     NODE_STATE_POWERING_DOWN)

/* As SlurmdDebug counts: quiet, fatal, error. */
#define LOG_LEVEL_OF_ERRORS 2

static struct problem *last_words;

const char *action_name(enum action action)
{
    static const char *const names[ACTION_COUNT] = {"none", "drain", "undrain", "reboot"};

    return names[action];
}

/* libslurm and scontrol explain themselves on stderr, which is a file in memory here. */
static int explain_from_stderr(struct problem *problem, const char *what)
{
    char said[sizeof problem->text] = "";

    if (pread(STDERR_FILENO, said, sizeof said - 1, 0) <= 0)
        return problem_set(problem, "%s", what);
    return problem_set(problem, "%s: %.*s", what, (int)strcspn(said, "\n"), said);
}

static void record_last_words(void)
{
    explain_from_stderr(last_words, "libslurm gave up");
}

const char *controller_find_slurm_conf(const char *configured)
{
    return *configured ? configured : site_slurm_conf();
}

int controller_connect(const struct controller *controller, struct problem *problem)
{
    const char *slurm_conf = controller_find_slurm_conf(controller->slurm_conf);

    /* libslurm would wait a minute for the file to appear. */
    if (access(slurm_conf, R_OK) < 0)
        return problem_set_errno(problem, "cannot read %s (see the setting slurm_conf)",
                                 slurm_conf);
    /* Its plugins find the files beside slurm.conf by this, and so does scontrol. */
    if (setenv("SLURM_CONF", slurm_conf, 1) < 0)
        return problem_set_errno(problem, "cannot set SLURM_CONF");
    dup2(memfd_create("stderr", 0), STDERR_FILENO);
    last_words = problem;
    atexit(record_last_words);
    slurm_init(NULL);
    return 0;
}

int64_t controller_count_gpus(const char *gres)
{
    int64_t total = 0;

    while (*gres) {
        size_t length = strcspn(gres, ",(");
        const char *last = memrchr(gres, ':', length);
        const char *number = last ? last + 1 : "";
        int64_t count;

        if (!string_number(&number, &count) || number != gres + length || count > INT32_MAX)
            count = 1;
        if (string_starts_with(gres, "gpu") && strchr(":,(", gres[strlen("gpu")]))
            total += count;
        gres += length;
        if (*gres == '(')
            gres = strchrnul(gres, ')');
        gres = strchrnul(gres, ',');
        string_skip(&gres, ",");
    }
    return total;
}

int controller_read(const struct controller *controller, struct node_record *record,
                    struct problem *problem)
{
    node_info_msg_t *answer = NULL;

    if (slurm_load_node_single(&answer, (char *)controller->node, SHOW_ALL | SHOW_DETAIL) !=
        SLURM_SUCCESS)
        return problem_set(problem, "%s", slurm_strerror(errno));

    const node_info_t *node = answer->node_array;
    const bool is_known = answer->record_count == 1 && node->name;
    const uint32_t base = is_known ? node->node_state & NODE_STATE_BASE : 0;

    if (is_known) {
        const char *used = node->gres_used ? node->gres_used : "";

        *record = (struct node_record){
            .drained = node->node_state & NODE_STATE_DRAIN,
            .down = base == NODE_STATE_DOWN,
            .failing = node->node_state & NODE_STATE_FAIL,
            .restarting = node->node_state & RESTARTING,
            .has_jobs = base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED ||
                        (node->node_state & NODE_STATE_COMPLETING),
            .completing = node->node_state & NODE_STATE_COMPLETING,
            .last_busy = node->last_busy,
            .cpus = node->cpus,
            .memory_mib = (int64_t)node->real_memory,
            .gpus = controller_count_gpus(node->gres ? node->gres : ""),
            .reason_time = node->reason_time,
            .reason = reason_from_slurm(node->reason),
            .allocated_cards = gpu_use_cards_in(used),
            .extra_is_foreign = !gpu_use_may_replace(node->extra),
        };
        /* It lacks the indexes for untyped GPUs, and after a restart until slurmd registers. */
        if (!record->allocated_cards && controller_count_gpus(used) > 0)
            record->allocated_cards = UINT64_MAX;
        record->allocation_key = string_hash(used, strlen(used)) ^ (uint32_t)node->last_busy;
        gpu_use_read(node->extra, &record->gpu_use);
        FIXED_PRINTF(record->gres, "%s", node->gres ? node->gres : "");
        FIXED_PRINTF(record->host, "%s", node->node_hostname ? node->node_hostname : node->name);
    }
    slurm_free_node_info_msg(answer);
    if (!is_known)
        return problem_set(problem, "Slurm has no such node; SLURMD_NODENAME can name another");
    return 0;
}

int controller_read_slurmd_settings(const struct controller *controller,
                                    const struct node_record *node,
                                    struct slurmd_settings *settings, struct problem *problem)
{
    /* Never freed: the call for that changes its name between versions, and a worker soon ends. */
    slurm_conf_t *conf = NULL;

    if (slurm_load_ctl_conf(0, &conf) != SLURM_SUCCESS)
        return problem_set(problem, "%s", slurm_strerror(errno));
    *settings = (struct slurmd_settings){.has_prolog_or_epilog = conf->prolog || conf->epilog};
    if (!conf->slurmd_logfile || conf->slurmd_debug < LOG_LEVEL_OF_ERRORS)
        return 0;
    for (const char *next = conf->slurmd_logfile; *next;) {
        const char letter[] = {*next, '\0'};
        const char *part = letter;

        if (string_skip(&next, "%n"))
            part = controller->node;
        else if (string_skip(&next, "%h"))
            part = node->host;
        else
            next++;
        fixed_append(settings->log_file, sizeof settings->log_file, "", part);
    }
    return 0;
}

/* libslurm has no call for this. Without ASAP, the node comes back drained and is checked first. */
static int ask_for_reboot(const struct controller *controller, struct problem *problem)
{
    char *const arguments[] = {"scontrol", "reboot", (char *)controller->node, NULL};
    pid_t pid;
    int status;

    errno = posix_spawn(&pid, controller->scontrol, NULL, NULL, arguments, environ);
    if (errno != 0 || waitpid(pid, &status, 0) < 0)
        return problem_set_errno(problem, "cannot run %s", controller->scontrol);
    return status == 0 ? 0 : explain_from_stderr(problem, "scontrol failed");
}

int controller_act(const struct controller *controller, const struct node_record *seen,
                   enum action action, const struct reason *reason, struct problem *problem)
{
    struct node_record now = {0};
    update_node_msg_t message;

    if (controller_read(controller, &now, problem) < 0)
        return -1;
    if (now.drained != seen->drained || now.down != seen->down || now.failing != seen->failing ||
        now.restarting != seen->restarting || now.reason_time != seen->reason_time ||
        !reason_equals(&now.reason, &seen->reason))
        return problem_set(problem, "somebody else changed the node's state during this run");
    if (action == ACTION_REBOOT)
        return ask_for_reboot(controller, problem);
    slurm_init_update_node_msg(&message);
    message.node_names = (char *)controller->node;
    /* UNDRAIN, because RESUME would also lift DOWN and cancel a reboot. */
    message.node_state = action == ACTION_DRAIN ? NODE_STATE_DRAIN : NODE_STATE_UNDRAIN;
    if (action == ACTION_DRAIN)
        message.reason = (char *)reason->text;
    if (slurm_update_node(&message) != SLURM_SUCCESS)
        return problem_set(problem, "%s", slurm_strerror(errno));
    return 0;
}

int controller_write_gpu_use(const struct controller *controller, const struct gpu_use *sample,
                             struct problem *problem)
{
    struct node_record now = {0};
    char extra[GPU_USE_TEXT_MAX];
    update_node_msg_t message;

    if (controller_read(controller, &now, problem) < 0)
        return -1;
    if (now.extra_is_foreign)
        return problem_set(problem, "somebody else set the node's Extra field during this run");
    gpu_use_write(sample, extra);
    slurm_init_update_node_msg(&message);
    message.node_names = (char *)controller->node;
    message.extra = extra;
    if (slurm_update_node(&message) != SLURM_SUCCESS)
        return problem_set(problem, "%s", slurm_strerror(errno));
    return 0;
}

/* libslurm takes "gpu[1-4" for the name of one node. */
static bool brackets_match(const char *list)
{
    bool is_open = false;

    for (; (list = strpbrk(list, "[]")); list++, is_open = !is_open)
        if ((*list == ']') != is_open)
            return false;
    return !is_open;
}

int controller_list_has(const char *list, const char *node)
{
    /* hostlist_t is a pointer before 23.11, and a struct from then on. */
    void *hosts = brackets_match(list) ? slurm_hostlist_create(list) : NULL;

    if (!hosts)
        return -1;

    bool found = slurm_hostlist_find(hosts, node) >= 0;

    slurm_hostlist_destroy(hosts);
    return found;
}

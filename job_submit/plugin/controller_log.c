#include "job_submit/plugin/controller_log.h"

#include "job_submit/engine/message.h"
#include "job_submit/plugin/plugin.h"

#define LINES_PER_SECOND 20

/*
 * None of these makes sbatch or srun try again. Workflow tools take the text of
 * ESLURM_ACCOUNTING_POLICY for a full queue, and would.
 */
static const int slurm_errors[] = {
    [CODE_POLICY] = ESLURM_ACCESS_DENIED,
    [CODE_GPUS] = ESLURM_INVALID_GRES,
    [CODE_TIME] = ESLURM_INVALID_TIME_LIMIT,
    [CODE_CPUS] = ESLURM_INVALID_CPU_COUNT,
    [CODE_NODES] = ESLURM_REQUESTED_NODE_CONFIG_UNAVAILABLE,
    [CODE_PARTITION] = ESLURM_INVALID_PARTITION_NAME,
    [CODE_QOS] = ESLURM_INVALID_QOS,
    [CODE_ACCOUNT] = ESLURM_INVALID_ACCOUNT,
};

void controller_log_error(const char *line)
{
    error("conduct: %s", line);
}

/* The log is written under the controller's locks, so a flood of submissions must not fill it. */
static bool may_log(struct plugin *plugin, time_t now)
{
    if (plugin->log_second != now) {
        plugin->log_second = now;
        plugin->log_lines = 0;
    }
    return plugin->log_lines++ < LINES_PER_SECOND;
}

static void log_finding(const struct plugin *plugin, const struct eval_input *input,
                        const struct finding *finding)
{
    const struct request *job = input->job;
    const struct rule *rule = rulebook_rule(plugin->rulebook, finding->rule);
    const bool rejects = rule && rule->on_error == ON_ERROR_REJECT && rule->mode == MODE_ENFORCE &&
                         input->event != EVENT_WATCH;

    if (finding->outcome == OUTCOME_FAILED)
        error("conduct: [%s] failed on a job of %s, which %s: %s", finding->rule, job->user,
              rejects ? "is refused" : "it lets pass", finding->text);
    else if (finding->outcome == OUTCOME_SET_ASIDE)
        error("conduct: [%s] fails on any job, and is set aside for a minute: %s", finding->rule,
              finding->text);
    else if (input->event == EVENT_WATCH)
        info("conduct: [%s] %s, the running JobId=%" PRId64 " of %s: %s", finding->rule,
             outcome_names[finding->outcome], job->id, job->user, finding->text);
    else if (job->id == UNSET)
        info("conduct: [%s] %s, a job of %s: %s", finding->rule, outcome_names[finding->outcome],
             job->user, finding->text);
    else
        info("conduct: [%s] %s, an edit of JobId=%" PRId64 " of %s: %s%s%s", finding->rule,
             outcome_names[finding->outcome], job->id, job->user, finding->text,
             finding->fix ? " Fix: " : "", finding->fix ? finding->fix : "");
}

static bool is_for_log(const struct finding *finding, enum event event)
{
    switch (finding->outcome) {
    case OUTCOME_FAILED:
    case OUTCOME_SET_ASIDE:
    case OUTCOME_AUDITED:
    case OUTCOME_LOGGED:
        return true;
    case OUTCOME_REFUSED:
    case OUTCOME_WARNED:
    case OUTCOME_TOLD:
        return event == EVENT_UPDATE ||
               event == EVENT_WATCH; /* Slurm may have no way to show it to the user */
    default:
        return false;
    }
}

void controller_log_verdict(struct plugin *plugin, const struct eval_input *input,
                            const struct verdict *verdict)
{
    for (const struct finding *finding = verdict->findings; finding; finding = finding->next)
        if (is_for_log(finding, input->event) &&
            (may_log(plugin, input->now) || finding->outcome == OUTCOME_SET_ASIDE))
            log_finding(plugin, input, finding);
}

/* A plugin that ran before us may have had its say. */
static void add_message(char **message, const char *lines)
{
    if (message && *lines)
        xstrfmtcat(*message, "%s%s", *message ? "\n" : "", lines);
}

void controller_log_say(const struct plugin *plugin, const char *english, char **message)
{
    add_message(message, catalog_translate(plugin->rulebook->catalog, english));
}

int controller_log_answer(const struct plugin *plugin, const struct verdict *verdict,
                          char **message)
{
    struct text lines = {0};

    if (verdict->findings) {
        message_for_verdict(verdict, plugin->rulebook->catalog, &lines);
        add_message(message, text_string(&lines));
        text_free(&lines);
    }
    return verdict->accepted ? SLURM_SUCCESS : slurm_errors[verdict->code];
}

int controller_log_overtime(const struct plugin *plugin, char **message)
{
    controller_log_error(
        "the policies took too long over one request's jobs; the rest of it is refused");
    controller_log_say(
        plugin,
        TRANSLATABLE("The rules took too long to judge all these jobs. Try fewer at once, "
                     "and tell an administrator."),
        message);
    return ESLURM_ACCESS_DENIED;
}

int controller_log_out_of_memory(void)
{
    controller_log_error("out of memory; the request is refused");
    return ENOMEM;
}

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/cli/terminal.h"
#include "conduct/site.h"
#include "conduct/status/array_tasks.h"
#include "conduct/status/status_json.h"
#include "conduct/status/status_print.h"
#include "conduct/status/wait_reason.h"
#include "conduct/subcommands.h"

static const char help[] =
    "Usage: conduct status [OPTION...] [JOB...]\n"
    "\n"
    "Shows the cards, who holds them and how much they use them, and what each waiting job waits\n"
    "for. Your own jobs come first. A JOB is an id as squeue shows it: 12, 12_3 or 12+1.\n"
    "Exits with 0, with 1 if a JOB is not in the queue, and with 2 if it cannot tell.\n"
    "\n"
    "  --user NAME      only this person's jobs, and all of them\n"
    "  --config FILE    settings to use instead of conduct.conf\n"
    "  --json           print one JSON object\n"
    "\n"
    "Examples:\n"
    "  conduct status\n"
    "  conduct status 4711\n";

struct job_name {
    int64_t id;
    char separator; /* '_' before a task, '+' before a component, or 0 */
    int64_t part;
};

/* Of a label such as "12_[4-9]" the array is meant. */
static bool parse_job_name(const char *word, struct job_name *name)
{
    const char *const digits = "0123456789";
    const size_t length = strspn(word, digits);
    const char *rest = word + length;
    const bool has_part =
        (*rest == '_' || *rest == '+') && rest[1] && !rest[1 + strspn(rest + 1, digits)];

    *name = (struct job_name){strtoll(word, NULL, 10), has_part ? *rest : '\0',
                              has_part ? strtoll(rest + 1, NULL, 10) : 0};
    return length > 0 && (!*rest || has_part || strncmp(rest, "_[", 2) == 0);
}

static bool is_named(const struct queued_job *job, struct job_name name)
{
    if (name.separator == '_')
        return job->array_id == name.id &&
               (job->task == name.part || task_is_listed(name.part, job->tasks));
    if (name.separator == '+')
        return job->het_id == name.id && job->het_offset == name.part;
    return job->id == name.id || job->array_id == name.id || job->het_id == name.id;
}

/* A name, or the number that stands for one. UNSET if it is neither. */
static int64_t uid_of(const char *user)
{
    const struct passwd *entry = getpwnam(user);
    int64_t uid;

    if (entry)
        return entry->pw_uid;
    return units_parse_integer(user, &uid, NULL) == 0 && uid >= 0 && uid < UINT32_MAX ? uid : UNSET;
}

/* Marks what is to be shown. `uid` is UNSET for everyone. */
static int choose(struct lab_status *status, char *const *jobs, int64_t uid)
{
    int result = STATUS_YES;
    struct job_name name;

    for (size_t i = 0; !*jobs && i < status->person_count; i++) {
        struct status_person *person = &status->people[i];
        const bool is_unseen =
            status->queue->hides_jobs && !person->is_caller && !person->job_count;

        person->is_shown = (uid == UNSET || person->uid == uid) && !is_unseen;
        for (size_t j = 0; j < person->job_count; j++)
            person->jobs[j].is_shown = person->is_shown;
    }
    for (; *jobs && parse_job_name(*jobs, &name); jobs++) {
        bool is_found = false;

        for (struct status_job *job = lab_status_find(status, name.id); job; job = job->next_part)
            if (is_named(job->queued, name) && (uid == UNSET || job->person->uid == uid))
                is_found = job->is_shown = job->person->is_shown = true;
        if (!is_found) {
            terminal_complain("job %s is not in the queue%s%s", text_excerpt(*jobs).text,
                              uid == UNSET ? "" : " for that user",
                              status->queue->hides_jobs ? ", or is private" : "");
            result = STATUS_NO;
        }
    }
    return result;
}

static int show(const struct status_input *input, const struct arguments *arguments, int64_t uid)
{
    const enum status_view view = arguments->operand_count > 0 ? VIEW_JOBS
                                  : uid != UNSET               ? VIEW_PERSON
                                                               : VIEW_LAB;
    struct lab_status status;
    int result = STATUS_TROUBLE;

    if (lab_status_init(&status, input) == 0 && wait_reason_find(&status) == 0)
        result = choose(&status, arguments->operands, uid);
    if (result == STATUS_TROUBLE || array_tasks_fold(&status) < 0 ||
        (arguments->json ? status_json_write(&status, stdout) : status_print(&status, view)) < 0)
        result = terminal_complain("out of memory");
    lab_status_free(&status);
    return result;
}

int status_main(int argc, char **argv)
{
    const char *user = NULL;
    const struct flag flags[] = {{"--user", .value = &user}};
    const struct syntax syntax = {help, TAKES_CONFIG | TAKES_JSON, flags, COUNT_OF(flags),
                                  SIZE_MAX};
    const struct arguments arguments = arguments_parse(argc, argv, &syntax);
    const int64_t uid = user ? uid_of(user) : UNSET;
    struct job_name name;

    if (user && uid == UNSET)
        return terminal_complain("there is no user %s", text_excerpt(user).text);
    for (char **word = arguments.operands; *word; word++)
        if (!parse_job_name(*word, &name))
            return terminal_complain("%s is not a job's id, such as 12, 12_3 or 12+1. For a "
                                     "person's jobs, use --user.",
                                     text_excerpt(*word).text);

    /* Mistakes in the rules are for `conduct doctor` to tell. The jobs' notes serve meanwhile. */
    struct problem_list problems = {0};
    struct rulebook *rulebook = site_rulebook(&arguments, &problems);
    const bool is_whole =
        rulebook && problem_list_total(&problems) == 0 && !rulebook->config->file->missing;
    problem_list_clear(&problems);
    if (!rulebook)
        return STATUS_TROUBLE;

    struct problem problem;
    struct job_queue queue;
    const struct status_input input = {&queue, is_whole ? rulebook : NULL, getuid(),
                                       user ? uid : getuid()};
    struct cluster_query *query = cluster_query_create_partial(
        site_slurm_conf(), rulebook->config->gpu_sizes, STATUS_TROUBLE, &problem);
    const int result = query && queue_query(query, &queue, &problem) == 0
                           ? show(&input, &arguments, uid)
                           : terminal_complain("%s", problem.text);

    cluster_query_destroy(query);
    rulebook_destroy(rulebook);
    return result;
}

/* Sends what sbatch would, many times over and without sbatch's start-up. */
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <pwd.h>
#include <signal.h>
#include <slurm/slurm.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "perf/stopwatch.h"

#define USAGE                                                                                      \
    "usage: submit [OPTION...] SCRIPT ENVIRONMENT COUNT USER...\n"                                 \
    "Submits COUNT jobs, one after another, for each USER in turn. Prints the seconds taken,\n"    \
    "the median microseconds of the hook (0 without the stopwatch plugin), and how many\n"         \
    "were refused.\n"                                                                              \
    "  --gpus N, --partition NAME, --comment TEXT, --name TEXT   as for sbatch\n"                  \
    "  --test-only   ask when the job would start; only then is a refusal not an error\n"          \
    "  --cancel      cancel each job at once"

#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(25, 11, 0)
#define JOB_ID(response) ((response)->step_id.job_id)
#else
#define JOB_ID(response) ((response)->job_id)
#endif

/* libslurm has it, but not every version's header says so. */
void slurm_free_will_run_response_msg(will_run_response_msg_t *response);

struct person {
    uid_t uid;
    gid_t gid;
};

struct plan {
    job_desc_msg_t job;
    struct person *people;
    size_t people_count, count;
    bool test_only, cancel;
};

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);

    if (!memory)
        err(1, "calloc");
    return memory;
}

static size_t read_count(const char *text)
{
    char *end;
    const long count = strtol(text, &end, 10);

    if (*end || count < 1)
        errx(2, "%s is not a positive number", text);
    return (size_t)count;
}

static char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t size = 0;

    if (!file || getdelim(&text, &size, '\0', file) < 0)
        err(2, "%s", path);
    fclose(file);
    return text;
}

static void read_environment(job_desc_msg_t *job, const char *path)
{
    char *rest = read_file(path);

    job->environment = allocate(strlen(rest) + 1, sizeof(char *));
    job->env_size = 0;
    while (rest && *rest)
        job->environment[job->env_size++] = strsep(&rest, "\n");
}

static void read_people(struct plan *plan, char **names, size_t count)
{
    plan->people = allocate(count, sizeof(*plan->people));
    plan->people_count = count;
    for (size_t i = 0; i < count; i++) {
        const struct passwd *account = getpwnam(names[i]);

        if (!account)
            errx(2, "there is no user %s", names[i]);
        plan->people[i] = (struct person){account->pw_uid, account->pw_gid};
    }
}

static void ask_for_gpus(job_desc_msg_t *job, size_t gpus)
{
    static char tres[sizeof("gres:gpu:18446744073709551615")];
    const char separator = SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 11, 0) ? '/' : ':';

    snprintf(tres, sizeof(tres), "gres%cgpu:%zu", separator, gpus);
    job->tres_per_node = tres;
}

/* The #SBATCH lines of job.sh, which only sbatch reads. */
static void describe_job(job_desc_msg_t *job)
{
    slurm_init_job_desc_msg(job);
    job->name = "resnet-sweep";
    job->submit_line = "sbatch job.sh";
    job->work_dir = "/tmp";
    job->std_in = job->std_out = "/dev/null";
    job->time_limit = 12 * 60;
    job->pn_min_memory = 8 * 1024;
    job->min_cpus = job->pn_min_cpus = job->cpus_per_task = 4;
    job->bitflags |= JOB_CPUS_SET;
    ask_for_gpus(job, 1);
}

static void read_options(struct plan *plan, int argc, char **argv)
{
    static const struct option options[] = {
        {"gpus", required_argument, NULL, 'g'},
        {"partition", required_argument, NULL, 'p'},
        {"comment", required_argument, NULL, 'c'},
        {"test-only", no_argument, NULL, 't'},
        {"cancel", no_argument, NULL, 'x'},
        {"name", required_argument, NULL, 'n'},
        {0},
    };

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 'g':
            ask_for_gpus(&plan->job, read_count(optarg));
            break;
        case 'p':
            plan->job.partition = optarg;
            break;
        case 'c':
            plan->job.comment = optarg;
            break;
        case 'n':
            plan->job.name = optarg;
            break;
        case 't':
            plan->test_only = true;
            break;
        case 'x':
            plan->cancel = true;
            break;
        default:
            errx(2, USAGE);
        }
    }
}

static void read_plan(struct plan *plan, int argc, char **argv)
{
    describe_job(&plan->job);
    read_options(plan, argc, argv);
    if (argc - optind < 4)
        errx(2, USAGE);
    plan->job.script = read_file(argv[optind]);
    read_environment(&plan->job, argv[optind + 1]);
    plan->count = read_count(argv[optind + 2]);
    read_people(plan, argv + optind + 3, (size_t)(argc - optind - 3));
}

static bool would_run(job_desc_msg_t *job)
{
    will_run_response_msg_t *response = NULL;
    const bool accepted = slurm_job_will_run2(job, &response) == SLURM_SUCCESS;

    slurm_free_will_run_response_msg(response);
    return accepted;
}

static void cancel(uint32_t job_id)
{
    char id[sizeof("4294967295")];

    snprintf(id, sizeof(id), "%u", job_id);
    if (slurm_kill_job2(id, SIGKILL, 0, NULL) != SLURM_SUCCESS)
        errx(1, "cannot cancel job %s: %s", id, slurm_strerror(errno));
}

/* Gives the hook's nanoseconds. */
static int64_t submit(struct plan *plan)
{
    submit_response_msg_t *response;

    if (slurm_submit_batch_job(&plan->job, &response) != SLURM_SUCCESS)
        errx(1, "a job was refused: %s", slurm_strerror(errno));

    const char *message = response->job_submit_user_msg;
    const char *reading = message ? strstr(message, STOPWATCH_LABEL) : NULL;
    const int64_t hook = reading ? strtoll(reading + strlen(STOPWATCH_LABEL), NULL, 10) : 0;
    if (plan->cancel)
        cancel(JOB_ID(response));
    slurm_free_submit_response_response_msg(response);
    return hook;
}

static int by_size(const void *first, const void *second)
{
    const int64_t a = *(const int64_t *)first;
    const int64_t b = *(const int64_t *)second;

    return (a > b) - (a < b);
}

static double median_microseconds(int64_t *times, size_t count)
{
    const size_t middle = count / 2;

    qsort(times, count, sizeof(*times), by_size);
    return (double)times[middle] / 1e3;
}

static void carry_out(struct plan *plan)
{
    int64_t *hook = allocate(plan->count, sizeof(*hook));
    size_t refused = 0;
    const int64_t started = nanoseconds();

    for (size_t i = 0; i < plan->count; i++) {
        plan->job.user_id = plan->people[i % plan->people_count].uid;
        plan->job.group_id = plan->people[i % plan->people_count].gid;
        if (plan->test_only)
            refused += !would_run(&plan->job);
        else
            hook[i] = submit(plan);
    }
    const double seconds = (double)(nanoseconds() - started) / 1e9;
    printf("%.6f %.1f %zu\n", seconds, median_microseconds(hook, plan->count), refused);
    free(hook);
}

int main(int argc, char **argv)
{
    static struct plan plan;

    read_plan(&plan, argc, argv);
    slurm_init(NULL);
    carry_out(&plan);
    return 0;
}

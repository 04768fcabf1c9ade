#include "job_submit/recorder/recorder.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/deadline.h"
#include "joblog/log_line.h"
#include "joblog/snapshot.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define LOG "state/" LOG_NAME

/* With no file of that name nothing is ever posted, and the notices stay in the outbox. */
#define WITH_WEBHOOK "[notify]\nurl_file = missing\nformat = json\n"

static struct name_cache *name_cache;
static struct recorder *recorder;
static nlink_t other_threads;
static bool is_private;
static atomic_int log_complaints;
static atomic_bool complaining_hangs;

static void complain(const char *line)
{
    log_complaints += strstr(line, LOG_NAME) != NULL;
    while (complaining_hangs)
        pause();
}

static bool is_in_control(void)
{
    return true;
}

static struct names look_up(int64_t uid, int64_t gid, struct arena *arena)
{
    (void)uid;
    (void)gid;
    (void)arena;
    return (struct names){"ana", "lab", "lab", false};
}

static struct conduct_config *config_of(const char *settings)
{
    char content[512];

    (void)snprintf(content, sizeof(content), "[conduct]\nstate_dir = state\n%s", settings);
    return conduct_config_create(settings_read(scratch_write("conduct.conf", content), NULL), NULL);
}

static void start(const char *settings)
{
    struct conduct_config *config = config_of(settings);

    log_complaints = 0;
    recorder = recorder_create(name_cache, complain, is_in_control, NULL);
    recorder_configure(recorder, config);
    conduct_config_destroy(config);
}

static nlink_t thread_count(void)
{
    struct stat status;

    assert_int_equal(stat("/proc/self/task", &status), 0);
    return status.st_nlink;
}

/* On a busy machine the writer may outlast recorder_destroy(). */
static void stop(void)
{
    const struct deadline deadline = deadline_in(20000);

    recorder_destroy(recorder);
    recorder = NULL;
    while (thread_count() > other_threads && deadline_left_ms(deadline) > 0)
        usleep(500);
}

static void restart(void)
{
    stop();
    start(WITH_WEBHOOK);
}

static int count_in(const char *name, const char *part)
{
    const size_t length = strlen(part);
    int count = 0;

    for (const char *at = scratch_read(name); at && *at; at++)
        count += *at == *part && strncmp(at, part, length) == 0;
    return count;
}

static void await(const char *name, const char *part)
{
    const struct deadline deadline = deadline_in(20000);

    while (count_in(name, part) == 0 && deadline_left_ms(deadline) > 0)
        usleep(20000);
    assert_contains(scratch_read(name), part);
}

static void decide(const char *name, enum outcome outcome)
{
    static const char *const env[] = {"TOKEN=secret"};
    struct request job = request_blank();
    struct finding again = {.rule = "gpu-limit", .outcome = outcome, .text = "secret"};
    struct finding finding = {.rule = "gpu-limit", .outcome = outcome, .next = &again};

    job.user = "ana";
    job.name = name;
    job.script = job.command_line = job.program = "secret";
    job.env = env;
    job.env_count = 1;
    job.time_limit = UNLIMITED;
    recorder_decision(recorder, &(struct eval_input){.job = &job, .now = 86400},
                      &(struct verdict){.findings = &finding, .gpus = 3});
}

static struct job_sample job(int64_t id, int state, time_t started, time_t ended, int64_t restarts)
{
    static const char *const gres[] = {"gpu:a100:2(IDX:0,3),gpu:t4:1(IDX:1)", "gpu:a100:1(IDX:0)"};

    return (struct job_sample){.id = id,
                               .family = id,
                               .array_task = UNSET,
                               .state = state,
                               .end_state = "COMPLETED",
                               .started = started,
                               .ended = ended,
                               .restarts = restarts,
                               .gres = gres,
                               .gres_count = started || restarts ? 2 : 0};
}

static struct job_sample excepted(int64_t id, int64_t family, const char *comment)
{
    struct job_sample sample = job(id, JOB_SAMPLE_PENDING, 0, 0, 0);

    sample.family = family;
    sample.comment = comment;
    sample.waived = slice_of("gpu-limit,notebook-time");
    return sample;
}

static void job_scan_all(time_t now, const struct job_sample *samples, size_t count)
{
    recorder_scan_begin(recorder, now);
    for (size_t i = 0; i < count; i++)
        recorder_scan_job(recorder, &samples[i]);
    recorder_scan_end(recorder, is_private);
}

#define scan(now, ...)                                                                             \
    job_scan_all(now, (struct job_sample[]){__VA_ARGS__},                                          \
                 COUNT_OF(((struct job_sample[]){__VA_ARGS__})))

/* Times are seconds of the first minute. */
#define RUN(id, run, start, end, rest)                                                             \
    "00:00:" end "Z\",\"job_id\":" #id ",\"run\":" #run ",\"start\":\"1970-01-01T00:00:" start     \
    "Z\",\"state\":" rest
#define GPUS "\"gpus\":{\"a100\":3,\"t4\":1}"

static void a_decision_is_logged_without_secrets_and_counted(void **state)
{
    (void)state;
    start("");
    decide("a \"name\"\n\xff", OUTCOME_REFUSED);
    recorder_hook_time(recorder, 25000);
    stop();
    assert_string_equal(
        scratch_read(LOG),
        "{\"version\":1,\"type\":\"decision\",\"time\":\"1970-01-02T00:00:00Z\",\"event\":"
        "\"submit\",\"user\":\"ana\",\"accepted\":false,\"findings\":[{\"rule\":\"gpu-limit\","
        "\"outcome\":\"refused\"}],\"changes\":[],\"gpus\":3,\"withheld\":[\"script\","
        "\"command_line\",\"program\",\"env\"],\"job\":{\"user\":\"ana\",\"name\":"
        "\"a \\\"name\\\"\\n\xef\xbf\xbd\",\"time_limit\":\"unlimited\"}}\n");
    const char *metrics = scratch_read("state/conduct.prom");
    assert_contains(metrics, "decisions_total{event=\"submit\",verdict=\"refused\"} 1\n");
    assert_contains(metrics, "findings_total{rule=\"gpu-limit\",outcome=\"refused\"} 1\n");
    assert_contains(metrics, "hook_duration_seconds_count 1\n");
}

static void a_cluster_is_logged_when_it_changes_and_in_its_place(void **state)
{
    (void)state;
    const char *const names[] = {"old", "old", "new"};

    start("");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct cluster_spec spec = {&(struct node_spec){.name = names[i]}, .node_count = 1};
        struct cluster *cluster = cluster_create(&spec, (struct gpu_sizes){0}, NULL);

        recorder_cluster(recorder, cluster);
        cluster_destroy(cluster);
        decide(names[i], OUTCOME_REFUSED);
    }
    stop();
    assert_int_equal(count_in(LOG, LINE_START("cluster")), 2);
    assert_lacks(strstr(scratch_read(LOG), "\"names\":\"new\""), "\"old\"");
    assert_contains(strstr(scratch_read(LOG), "\"names\":\"new\""), "\"name\":\"new\"");
}

static void every_decision_of_a_flood_is_logged_or_counted(void **state)
{
    (void)state;
    static char name[20 * KIB];
    char dropped[64];

    memset(name, 'n', sizeof(name) - 1);
    start("");
    for (int i = 0; i < 600; i++)
        decide(name, OUTCOME_REFUSED);
    stop();
    (void)snprintf(dropped, sizeof(dropped), "\nconduct_log_dropped_total %d\n",
                   600 - count_in(LOG, "\"cut\":true"));
    assert_contains(scratch_read("state/conduct.prom"), dropped);
}

static void each_run_gets_one_line_with_its_gpus(void **state)
{
    (void)state;
    start("");
    scan(10, job(1, JOB_SAMPLE_RUNNING, 10, 0, 0), job(2, JOB_SAMPLE_ENDED, 10, 10, 0),
         job(3, JOB_SAMPLE_ENDED, 0, 10, 0));
    for (time_t now = 20; now < 23; now++)
        scan(now, job(1, JOB_SAMPLE_ENDED, 10, 19, 0), job(2, JOB_SAMPLE_ENDED, 10, 10, 0));
    job_scan_all(30, NULL, 0);
    stop();
    assert_contains(scratch_read(LOG), RUN(1, 0, "10", "19", "\"COMPLETED\",\"user\":\"ana\""));
    assert_contains(scratch_read(LOG), RUN(2, 0, "10", "10", "\"COMPLETED\""));
    assert_int_equal(count_in(LOG, GPUS), 2);
    assert_int_equal(count_in(LOG, "\n"), 2);
    assert_string_equal(scratch_read("state/ledger"), "ledger/2 30\n");
}

/* Two of its four cards work at 80%, one has been idle since 100, and one is unknown. */
static struct job_sample sampled(time_t time)
{
    struct job_sample sample = job(1, JOB_SAMPLE_RUNNING, 100, 0, 0);

    sample.name = "a \"b\"";
    sample.submitted = 40;
    sample.comment = "gpumem=20G";
    sample.asked[1] = "gres:gpu:a100:1";
    sample.reading = (struct gpu_reading){time, time + 300, 3, 160, 6000, 16000, 1, 100, time};
    return sample;
}

static void gpu_use_is_summed_across_a_restart_and_not_across_runs(void **state)
{
    (void)state;
    start("");
    scan(200, sampled(200));
    scan(400, sampled(400));
    restart();
    scan(450, sampled(400));
    scan(600, job(1, JOB_SAMPLE_PENDING, 100, 600, 1));
    scan(700, job(1, JOB_SAMPLE_ENDED, 650, 700, 1));
    stop();
    assert_contains(scratch_read(LOG), GPUS
                    ",\"name\":\"a \\\"b\\\"\",\"waited\":60,\"gpumem\":20480,"
                    "\"gpu_type\":\"a100\",\"gpu_use\":53,\"gpu_sampled\":60,\"gpu_memory\":6000,"
                    "\"gpu_size\":16000,\"gpu_idle\":5,\"gpus_idle\":1}\n");
    assert_contains(scratch_read(LOG), GPUS "}\n");

    const char *metrics = scratch_read("state/conduct.prom");
    assert_contains(metrics, "gpu_runs_total{user=\"ana\",gpu_type=\"a100\"} 2\n");
    assert_contains(metrics, "gpu_held_seconds_total{user=\"ana\",gpu_type=\"a100\"} 1650\n");
    assert_contains(metrics, "gpu_sampled_seconds_total{user=\"ana\",gpu_type=\"t4\"} 300\n");
    assert_contains(metrics, "gpu_used_seconds_total{user=\"ana\",gpu_type=\"t4\"} 159\n");
    assert_contains(metrics, "gpu_waited_seconds_total{user=\"ana\",gpu_type=\"t4\"} 60\n");
}

static void private_jobs_put_no_name_into_the_metrics(void **state)
{
    (void)state;
    start("");
    scan(10, job(1, JOB_SAMPLE_ENDED, 5, 10, 0));
    is_private = true;
    scan(20, job(2, JOB_SAMPLE_ENDED, 10, 20, 0));
    is_private = false;
    stop();
    assert_lacks(scratch_read("state/conduct.prom"), "ana");
    assert_contains(scratch_read("state/conduct.prom"), "{user=\"\",gpu_type=\"a100\"} 30\n");
}

static void requeued_runs_are_logged_even_if_no_scan_saw_them(void **state)
{
    (void)state;
    struct job_sample cleaned_up = job(1, JOB_SAMPLE_PENDING, 0, 0, 1);

    cleaned_up.submitted = 18;
    start("");
    scan(10, job(1, JOB_SAMPLE_RUNNING, 10, 0, 0), job(9, JOB_SAMPLE_PENDING, 0, 0, 4));
    scan(20, cleaned_up, job(2, JOB_SAMPLE_PENDING, 0, 0, 1),
         job(3, JOB_SAMPLE_PENDING, 19, 20, 1));
    scan(30, job(1, JOB_SAMPLE_ENDED, 29, 30, 1), job(2, JOB_SAMPLE_ENDED, 0, 30, 1));
    scan(40, job(1, JOB_SAMPLE_PENDING, 0, 0, 2), job(2, JOB_SAMPLE_PENDING, 0, 0, 2));
    stop();
    assert_contains(scratch_read(LOG), RUN(1, 0, "10", "18", "\"REQUEUED\",\"user\""));
    assert_contains(scratch_read(LOG), RUN(2, 0, "20", "20", "\"REQUEUED\",\"estimated\":true"));
    assert_contains(scratch_read(LOG), RUN(3, 0, "19", "20", "\"REQUEUED\",\"user\""));
    assert_contains(scratch_read(LOG), RUN(1, 1, "29", "30", "\"COMPLETED\""));
    assert_int_equal(count_in(LOG, GPUS), 4);
    assert_int_equal(count_in(LOG, "\n"), 4);
}

static void a_job_that_is_cancelled_while_it_is_requeued_ran_once(void **state)
{
    (void)state;
    start("");
    scan(10, job(1, JOB_SAMPLE_RUNNING, 10, 0, 0));
    scan(20, job(1, JOB_SAMPLE_ENDED, 10, 20, 1));
    stop();
    assert_contains(scratch_read(LOG), RUN(1, 0, "10", "20", "\"REQUEUED\""));
    assert_int_equal(count_in(LOG, "\n"), 1);
}

static void a_restart_loses_no_run_and_repeats_none(void **state)
{
    (void)state;
    struct job_sample stripped = job(2, JOB_SAMPLE_ENDED, 10, 15, 0);

    stripped.gres_count = 0;
    start("");
    scan(12, job(1, JOB_SAMPLE_ENDED, 10, 11, 0), job(2, JOB_SAMPLE_RUNNING, 10, 0, 0),
         job(3, JOB_SAMPLE_RUNNING, 10, 0, 0), job(4, JOB_SAMPLE_ENDED, 10, 11, 0));
    restart();
    scan(20, job(1, JOB_SAMPLE_ENDED, 10, 11, 0), stripped, job(4, JOB_SAMPLE_ENDED, 19, 20, 0));
    stop();
    assert_contains(scratch_read(LOG), RUN(2, 0, "10", "15", "\"COMPLETED\""));
    assert_contains(scratch_read(LOG), RUN(3, 0, "10", "12", "\"UNKNOWN\",\"estimated\":true"));
    assert_contains(scratch_read(LOG), RUN(4, 0, "19", "20", "\"COMPLETED\""));
    assert_int_equal(count_in(LOG, GPUS), 5);
    assert_int_equal(count_in(LOG, "\n"), 5);
}

static void a_stale_or_damaged_tracker_is_made_up_for_from_the_log(void **state)
{
    (void)state;
    start("");
    scan(10, job(1, JOB_SAMPLE_RUNNING, 10, 0, 0), job(2, JOB_SAMPLE_RUNNING, 10, 0, 0));
    restart();
    const char *const ledgers[] = {scratch_read("state/ledger"), "", "ledger/1 10\n1 x\n", NULL};
    for (size_t i = 0; i < COUNT_OF(ledgers); i++) {
        scan(20, job(1, JOB_SAMPLE_ENDED, 10, 19, 0), job(2, JOB_SAMPLE_PENDING, 0, 0, 1),
             excepted(3, 3, "exception=why"));
        stop();
        assert_int_equal(count_in(LOG, "\n"), 3);
        if (ledgers[i]) {
            scratch_write("state/ledger", ledgers[i]);
            start("");
        }
    }
}

static void an_exception_is_announced_once_for_its_family(void **state)
{
    (void)state;
    struct job_sample refused = excepted(4, 4, "exception=never ran");

    refused.state = JOB_SAMPLE_ENDED;
    start(WITH_WEBHOOK);
    scan(10, refused, excepted(5, 5, "gpumem=8G exception=due \"today\""));
    scan(11, excepted(6, 5, "exception=due"), excepted(7, 7, NULL));
    restart();
    scan(20, excepted(8, 5, "exception=due"), excepted(7, 7, NULL));
    stop();
    assert_contains(scratch_read(LOG), "\"job_id\":5,\"user\":\"ana\",\"rules\":\"gpu-limit,"
                                       "notebook-time\",\"reason\":\"due \\\"today\\\"\"}\n");
    assert_int_equal(count_in(LOG, "\n"), 2);
    assert_int_equal(count_in("state/outbox", "notice/1"), 2);
    assert_contains(scratch_read("state/outbox"),
                    "ana uses an exception to [gpu-limit] [notebook-time] for job 5: due");
    assert_contains(scratch_read("state/outbox"), "for job 7. Its comment no longer gives");
}

static void faults_are_announced_once_and_never_in_a_flood(void **state)
{
    (void)state;
    start(WITH_WEBHOOK);
    for (int i = 0; i < 50; i++) {
        char sentence[32];

        decide("job", OUTCOME_FAILED);
        recorder_fault(recorder, FAULT_RULEBOOK, "a.lua:3: broken");
        (void)snprintf(sentence, sizeof(sentence), "no seat %d", i);
        recorder_fault(recorder, FAULT_UNCOUNTED, sentence);
    }
    stop();
    assert_int_equal(count_in("state/outbox", "\"policy_failed\""), 1);
    assert_int_equal(count_in("state/outbox", "\"rulebook\""), 1);
    assert_in_range(count_in("state/outbox", "\"uncounted\""), 1, 8);
    assert_lacks(scratch_read("state/outbox"), "secret");
    assert_contains(scratch_read("state/conduct.prom"), "\nconduct_policy_errors_total 50\n");
    assert_contains(scratch_read("state/conduct.prom"), "{kind=\"uncounted\"} 50\n");
}

static void an_unwritable_log_is_complained_of_once_and_caught_up(void **state)
{
    (void)state;
    scratch_write(LOG "/obstacle", "");
    start("");
    decide("first", OUTCOME_REFUSED);
    scan(10, job(1, JOB_SAMPLE_ENDED, 10, 10, 0));
    await("state/conduct.prom", "\nconduct_log_backlog_bytes");
    assert_lacks(scratch_read("state/conduct.prom"), "\nconduct_log_backlog_bytes 0");
    assert_null(scratch_read("state/ledger"));
    assert_int_equal(rename(scratch_path(LOG), scratch_path("away")), 0);
    stop();
    assert_int_equal(log_complaints, 1);
    assert_int_equal(count_in(LOG, "\n"), 2);
}

/* As a controller does that is still finishing: it holds the lock, and saves its ledger last. */
static _Noreturn void be_predecessor(const char *lock, const char *tracker, int ready)
{
    static const char content[] = "ledger/1 10\n1 0 1 10 10 0 \n";
    struct flock whole = {.l_type = F_WRLCK};

    if (fcntl(open(lock, O_RDWR), F_SETLK, &whole) < 0 || write(ready, "", 1) < 1)
        _exit(1);
    usleep(300000);
    _exit(write(creat(tracker, 0600), content, sizeof(content) - 1) < 0);
}

static void a_new_controller_waits_for_the_old_one_to_finish(void **state)
{
    (void)state;
    const char *lock = scratch_write("state/lock", ""), *tracker = scratch_path("state/ledger");
    int ready[2], status;

    assert_int_equal(pipe(ready), 0);
    const pid_t child = fork();
    if (child == 0)
        be_predecessor(lock, tracker, ready[1]);
    close(ready[1]);
    assert_int_equal(read(ready[0], &status, 1), 1);
    close(ready[0]);

    start("");
    scan(20, job(1, JOB_SAMPLE_ENDED, 10, 10, 0), job(2, JOB_SAMPLE_ENDED, 20, 20, 0));
    await(LOG, "\"job_id\":2");
    stop();
    assert_true(waitpid(child, &status, 0) == child && status == 0);
    assert_int_equal(count_in(LOG, "\n"), 1);
}

static void any_allocation_may_fail(void **state)
{
    (void)state;
    struct conduct_config *config = config_of(WITH_WEBHOOK);
    const char *tracker = "ledger/1 5\n2 0 0 0 5 2 ,\"user\":\"ana\",\"gpus\":{}\n";
    bool failed = true;

    for (size_t nth = 1; failed; nth++) {
        scratch_write("state/ledger", tracker);
        scratch_write("state/outbox", "");
        scratch_write(LOG, "");
        allocation_fail_at(nth);
        if ((recorder = recorder_create(name_cache, complain, is_in_control, NULL))) {
            recorder_configure(recorder, config);
            decide("job", OUTCOME_REFUSED);
            scan(10, job(1, JOB_SAMPLE_ENDED, 10, 10, 0), excepted(3, 3, "exception=why"));
        }
        stop();
        failed = allocation_restore();
        assert_int_equal(count_in(LOG, "{\"version\":1,"), count_in(LOG, "}\n"));
        assert_in_range(count_in(LOG, "\n"), failed ? 0 : 4, 4);
    }
    conduct_config_destroy(config);
}

/* Last, since its threads stay. */
static void a_writer_that_hangs_does_not_hold_up_the_end(void **state)
{
    (void)state;
    scratch_write(LOG "/obstacle", "");
    complaining_hangs = true;
    start("");
    decide("first", OUTCOME_REFUSED);
    while (log_complaints == 0)
        usleep(10000);
    decide("second", OUTCOME_REFUSED);
    recorder_destroy(recorder);
    assert_null(scratch_read("state/conduct.prom"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_decision_is_logged_without_secrets_and_counted),
        scratch_test(a_cluster_is_logged_when_it_changes_and_in_its_place),
        scratch_test(every_decision_of_a_flood_is_logged_or_counted),
        scratch_test(each_run_gets_one_line_with_its_gpus),
        scratch_test(gpu_use_is_summed_across_a_restart_and_not_across_runs),
        scratch_test(private_jobs_put_no_name_into_the_metrics),
        scratch_test(requeued_runs_are_logged_even_if_no_scan_saw_them),
        scratch_test(a_job_that_is_cancelled_while_it_is_requeued_ran_once),
        scratch_test(a_restart_loses_no_run_and_repeats_none),
        scratch_test(a_stale_or_damaged_tracker_is_made_up_for_from_the_log),
        scratch_test(an_exception_is_announced_once_for_its_family),
        scratch_test(faults_are_announced_once_and_never_in_a_flood),
        scratch_test(an_unwritable_log_is_complained_of_once_and_caught_up),
        scratch_test(a_new_controller_waits_for_the_old_one_to_finish),
        scratch_test(any_allocation_may_fail),
        scratch_test(a_writer_that_hangs_does_not_hold_up_the_end),
    };

    name_cache = name_cache_create_from((struct name_source){look_up, 100000, 100000}, NULL);
    other_threads = thread_count();
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    name_cache_destroy(name_cache);
    return failures;
}

#include <json.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "conduct/status/array_tasks.h"
#include "conduct/status/status_json.h"
#include "conduct/status/status_print.h"
#include "conduct/status/wait_reason.h"
#include "tests/unit/support/allocation.h"
#include "tests/unit/support/lab.h"
#include "tests/unit/support/testing.h"

#define NOW 1767225600
#define JOBS_MOST 40
#define BIG1 4
#define BIG2 5
#define LIMIT_OF_2 "conduct{gpu-limit: gpu_quota=2; gpu-limit: gpu_ceiling=4}"

/* The sample lab, in which every job is the caller's and wants a100_80gb. */
struct lab {
    struct cluster *cluster;
    struct queued_node nodes[6];
    struct queued_job jobs[JOBS_MOST];
    struct queued_allocation allocations[JOBS_MOST];
    struct request requests[JOBS_MOST];
    const struct request *request_list[JOBS_MOST];
    struct job_queue queue;
    struct lab_status status;
    struct arena arena;
};

static struct lab *open_lab(void)
{
    const struct cluster_spec spec = lab_spec();
    struct lab *lab = calloc(1, sizeof(*lab));

    lab->cluster = cluster_create(&spec, (struct gpu_sizes){0}, NULL);
    for (size_t n = 0; n < COUNT_OF(lab->nodes); n++) {
        const struct node_kind *kind = &lab->cluster->kinds[lab->cluster->nodes[n].kind];

        lab->nodes[n] = (struct queued_node){true, .room = {n, kind->spec.cpus, kind->spec.memory}};
        for (size_t i = 0; i < kind->slot_count; i++)
            lab->nodes[n].room.gpus[i] = kind->slots[i].count;
    }
    lab->queue =
        (struct job_queue){NOW, lab->cluster, lab->nodes, lab->jobs, .requests = lab->request_list};
    return lab;
}

static void close_lab(struct lab *lab)
{
    lab_status_free(&lab->status);
    arena_free(&lab->arena);
    cluster_destroy(lab->cluster);
    free(lab);
}

static struct queued_job *add_job(struct lab *lab, enum queued_state state, int64_t seconds)
{
    struct queued_job *job = &lab->jobs[lab->queue.job_count++];

    *job = (struct queued_job){.id = (int64_t)lab->queue.job_count,
                               .task = UNSET,
                               .task_count = 1,
                               .name = "train",
                               .partitions = "lab",
                               .admin_comment = LIMIT_OF_2,
                               .state = state,
                               .submitted = NOW - HOUR,
                               .longest_run = seconds};
    return job;
}

static struct queued_job *run(struct lab *lab, size_t node, int gpus, int64_t seconds_left)
{
    struct queued_allocation *allocation = &lab->allocations[lab->queue.job_count];
    struct queued_job *job = add_job(lab, QUEUED_RUNNING, seconds_left + HOUR);
    const int first = 4 - (int)lab->nodes[node].room.gpus[0];

    job->gres = arena_printf(&lab->arena, "gpu:a100_80gb:%d", gpus);
    *allocation = (struct queued_allocation){
        node, arena_printf(&lab->arena, "%s(IDX:%d-%d)", job->gres, first, first + gpus - 1)};
    lab->nodes[node].room.gpus[0] -= gpus;
    job->allocations = allocation;
    job->allocation_count = job->node_count = 1;
    job->started = NOW - HOUR;
    job->ends_by = NOW + seconds_left;
    return job;
}

static struct queued_job *enqueue(struct lab *lab, int gpus, int64_t seconds)
{
    struct request *request = &lab->requests[lab->queue.request_count];
    struct queued_job *job = add_job(lab, QUEUED_WAITING, seconds);

    *request = request_blank();
    request->partitions = "lab";
    request->tres_per_node = arena_printf(&lab->arena, "gres:gpu:a100_80gb:%d", gpus);
    job->request = lab->queue.request_count++;
    lab->request_list[job->request] = request;
    job->reason = REASON_LICENSES;
    job->reason_text = "Licenses";
    job->priority = 1000 - job->id;
    return job;
}

static int explain(struct lab *lab)
{
    lab_status_free(&lab->status);
    if (lab_status_init(&lab->status, &(struct status_input){.queue = &lab->queue}) < 0 ||
        wait_reason_find(&lab->status) < 0)
        return -1;
    for (size_t i = 0; i < lab->status.job_count; i++)
        lab->status.jobs[i].is_shown = lab->status.jobs[i].person->is_shown = true;
    return array_tasks_fold(&lab->status);
}

static const struct status_job *explained(struct lab *lab, const struct queued_job *job)
{
    assert_int_equal(explain(lab), 0);
    return lab_status_find(&lab->status, job->id);
}

/* What status_print() prints, in the lab's arena. */
static const char *printed(struct lab *lab, enum status_view view)
{
    const int file = memfd_create("output", 0), saved = dup(STDOUT_FILENO);
    char *text = arena_array(&lab->arena, 64 * KIB, 1);

    assert_int_equal(explain(lab), 0);
    fflush(stdout);
    dup2(file, STDOUT_FILENO);
    const int result = status_print(&lab->status, view);
    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    assert_int_equal(result, 0);
    assert_true(pread(file, text, 64 * KIB - 1, 0) > 0);
    close(file);
    close(saved);
    return text;
}

/* Plays the queue through minute by minute, with every job using all its time. */
static void start_times_are_those_of_a_queue_in_which_every_job_runs_to_its_limit(void **state)
{
    unsigned seed = 12;

    (void)state;
    for (int round = 0; round < 200; round++) {
        struct lab *lab = open_lab();
        time_t ends[JOBS_MOST] = {0};
        int gpus[JOBS_MOST] = {1, 1};
        time_t moment = NOW;

        for (size_t i = 0; i < 2; i++)
            ends[i] = run(lab, BIG1, 1, (1 + rand_r(&seed) % 50) * MINUTE)->ends_by;
        for (size_t i = 2; i < 12; i++)
            enqueue(lab, gpus[i] = 1 + rand_r(&seed) % 2, (1 + rand_r(&seed) % 50) * MINUTE);
        assert_int_equal(explain(lab), 0);

        for (size_t next = 2; next < 12;) {
            int held = 0;

            for (size_t i = 0; i < next; i++)
                held += ends[i] > moment ? gpus[i] : 0;
            if (held + gpus[next] > 2) {
                moment += MINUTE;
                continue;
            }
            assert_int_equal(lab_status_find(&lab->status, lab->jobs[next].id)->starts_by, moment);
            ends[next] = moment + lab->jobs[next].longest_run;
            next++;
        }
        close_lab(lab);
    }
}

static void no_start_is_promised_if_a_job_before_it_wants_the_same_cards(void **state)
{
    struct lab *lab = open_lab();

    (void)state;
    lab->nodes[BIG2].is_up = false;
    run(lab, BIG1, 2, HOUR);
    run(lab, BIG1, 2, DAY)->uid = 1;
    struct queued_job *rival = enqueue(lab, 2, HOUR);
    const struct queued_job *own = enqueue(lab, 1, HOUR);
    rival->uid = 2;
    rival->reason = REASON_RESOURCES;

    assert_int_equal(explained(lab, own)->starts_by, 0);
    assert_string_equal(
        explained(lab, own)->why,
        "Waits for your limit of 2 GPUs, behind job 1; the limit has room by 01:00.");
    rival->priority = 1;
    assert_int_equal(explained(lab, own)->starts_by, NOW + HOUR);
    close_lab(lab);
}

static void a_qos_limit_is_the_owners_limit(void **state)
{
    struct lab *lab = open_lab();

    (void)state;
    run(lab, BIG1, 1, HOUR)->admin_comment = "conduct{queue: counted=no}";
    run(lab, BIG1, 1, 2 * HOUR)->admin_comment = "conduct{queue: counted=no}";
    run(lab, BIG1, 1, DAY)->admin_comment = "conduct{idle-backfill: role=idle; queue: counted=no}";
    struct queued_job *waiting = enqueue(lab, 1, HOUR);
    waiting->admin_comment = "conduct{queue: counted=no}";
    waiting->reason = REASON_QOS_GPUS;

    const struct status_job *job = explained(lab, waiting);
    assert_int_equal(job->waits_for, WAITS_FOR_OWN_LIMIT);
    assert_int_equal(job->person->counted, 2);
    assert_string_equal(job->why,
                        "Waits for your GPU limit, behind jobs 1 and 2; should start by 02:00.");
    close_lab(lab);
}

static void an_exception_shows_its_limit_and_does_not_hold_up_ordinary_jobs(void **state)
{
    struct lab *lab = open_lab();

    (void)state;
    run(lab, BIG2, 1, HOUR)->admin_comment = "conduct{gpu-limit: gpu_ceiling=4}";
    run(lab, BIG1, 2, DAY);
    const struct queued_job *waiting = enqueue(lab, 1, HOUR);

    assert_contains(explained(lab, waiting)->why,
                    "limit of 2 GPUs, behind job 2; should start by Fri 00:00.");
    assert_contains(printed(lab, VIEW_LAB), "(you): 3 of 4 GPUs by exception, 1 job waiting\n");
    close_lab(lab);
}

static void a_card_that_has_long_been_idle_is_pointed_out(void **state)
{
    struct lab *lab = open_lab();
    struct gpu_use sample = {
        NOW - MINUTE,
        NOW + MINUTE,
        2,
        {{80, 9000, 81920, GPU_USE_UNKNOWN}, {0, 0, 81920, NOW - 46 * MINUTE}}};
    char extra[GPU_USE_TEXT_MAX];

    (void)state;
    gpu_use_write(&sample, extra);
    lab->nodes[BIG1].extra = extra;
    run(lab, BIG1, 2, HOUR);
    assert_contains(printed(lab, VIEW_LAB), "80%   8.8G/80G   1h00m\n");
    assert_contains(printed(lab, VIEW_LAB), "1 of its 2 cards has been idle for 45m.");

    lab->queue.now += HOUR;
    assert_lacks(printed(lab, VIEW_LAB), "idle");
    assert_lacks(printed(lab, VIEW_LAB), "0%");
    close_lab(lab);
}

static void a_long_queue_is_cut_only_in_the_view_of_the_lab(void **state)
{
    struct lab *lab = open_lab();

    (void)state;
    run(lab, BIG1, 2, HOUR);
    while (lab->queue.job_count < JOBS_MOST)
        enqueue(lab, 1, HOUR);
    assert_contains(printed(lab, VIEW_LAB), "and 27 more waiting: conduct status --user root\n");
    assert_contains(printed(lab, VIEW_PERSON), "\n  40 ");
    assert_int_equal(explained(lab, &lab->jobs[JOBS_MOST - 1])->behind.count, BEHIND_MOST);
    close_lab(lab);
}

static void tasks_are_found_in_ranges_with_steps(void **state)
{
    (void)state;
    for (int64_t task = 0; task < 20; task++)
        assert_int_equal(task_is_listed(task, "1,4-10:3,12%2"),
                         task == 1 || task == 4 || task == 7 || task == 10 || task == 12);
    assert_false(task_is_listed(0, NULL));
}

static void want_of_memory_is_a_failure_and_never_a_wrong_answer(void **state)
{
    struct lab *lab = open_lab();
    bool failed = true;

    (void)state;
    run(lab, BIG1, 2, HOUR)->name = "\xff";
    enqueue(lab, 1, HOUR);
    for (size_t nth = 1; failed; nth++) {
        char *text = NULL;
        size_t length;
        FILE *stream = open_memstream(&text, &length);

        allocation_fail_at(nth);
        const bool is_written = explain(lab) == 0 && status_json_write(&lab->status, stream) == 0;
        failed = allocation_restore();
        fclose(stream);
        assert_int_equal(is_written, !failed);

        json_object *json = json_tokener_parse(text);
        assert_int_equal(json != NULL, is_written);
        json_object_put(json);
        free(text);
    }
    close_lab(lab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(start_times_are_those_of_a_queue_in_which_every_job_runs_to_its_limit),
        cmocka_unit_test(no_start_is_promised_if_a_job_before_it_wants_the_same_cards),
        cmocka_unit_test(a_qos_limit_is_the_owners_limit),
        cmocka_unit_test(an_exception_shows_its_limit_and_does_not_hold_up_ordinary_jobs),
        cmocka_unit_test(a_card_that_has_long_been_idle_is_pointed_out),
        cmocka_unit_test(a_long_queue_is_cut_only_in_the_view_of_the_lab),
        cmocka_unit_test(tasks_are_found_in_ranges_with_steps),
        cmocka_unit_test(want_of_memory_is_a_failure_and_never_a_wrong_answer),
    };

    setenv("TZ", "UTC", 1);
    tzset();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "nodecheck/base/named_lock.h"
#include "nodecheck/base/worker.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define PATIENCE_MS 30000

static struct worker_set workers;

static int tell_if_open(const void *fd, void *is_open, struct problem *problem)
{
    (void)problem;
    *(int *)is_open = fcntl(*(const int *)fd, F_GETFD) >= 0 ? 1 : -1;
    return 0;
}

static int tell_pid(const void *input, void *pid, struct problem *problem)
{
    (void)input;
    (void)problem;
    *(pid_t *)pid = getpid();
    return 0;
}

/* Hangs if the signal is 0. */
static int end_by_signal(const void *number, void *result, struct problem *problem)
{
    (void)result;
    raise(*(const int *)number);
    pause();
    return problem_set(problem, "woken");
}

static void a_worker_answers_and_inherits_no_descriptor(void **state)
{
    const int fd = open("/dev/null", O_RDONLY);
    const struct worker *worker =
        workers_add(&workers, IN_SHARED_PROCESS, "a", tell_if_open, &fd, sizeof(int));

    (void)state;
    workers_wait(&workers, PATIENCE_MS);
    assert_int_equal(worker->state, WORKER_DONE);
    assert_int_equal(*(int *)worker->result, -1);
    workers_free(&workers);
    close(fd);
}

static void a_worker_that_dies_or_hangs_is_reported_by_name(void **state)
{
    const struct worker *dead =
        workers_add(&workers, IN_SHARED_PROCESS, "the first", end_by_signal, &(int){SIGKILL}, 0);

    (void)state;
    workers_wait(&workers, PATIENCE_MS);
    assert_int_equal(dead->state, WORKER_FAILED);
    assert_contains(dead->problem.text, "the first died");

    const struct worker *hung =
        workers_add(&workers, IN_SHARED_PROCESS, "the second", end_by_signal, &(int){0}, 0);

    workers_wait(&workers, 20);
    assert_int_equal(hung->state, WORKER_SILENT);
    assert_string_equal(hung->problem.text, "the second did not answer within 0.02 s");
    workers_free(&workers);
}

static void a_name_is_taken_for_as_long_as_its_worker_lives(void **state)
{
    (void)state;
    workers.lock_path = scratch_write("lock", "");

    const struct worker *other =
        workers_add(&workers, IN_SHARED_PROCESS, "b", tell_pid, NULL, sizeof(pid_t));
    const struct worker *same =
        workers_add(&workers, IN_SHARED_PROCESS, "a", tell_pid, NULL, sizeof(pid_t));
    const int lock = named_lock_take(workers.lock_path, "a", 0);

    workers_wait(&workers, PATIENCE_MS);
    assert_int_equal(same->state, WORKER_SILENT);
    assert_contains(same->problem.text, "still stuck");
    assert_int_equal(other->state, WORKER_DONE);
    close(lock);
    same = workers_add(&workers, IN_SHARED_PROCESS, "a", tell_pid, NULL, sizeof(pid_t));
    workers_wait(&workers, PATIENCE_MS);
    assert_int_equal(same->state, WORKER_DONE);
    workers_free(&workers);
}

/* Whichever of them hang or die, in every order, the others answer. */
static void a_worker_harms_none_that_shares_its_process(void **state)
{
    static const int signals[] = {0, SIGKILL};
    static const enum worker_state states[] = {WORKER_SILENT, WORKER_FAILED, WORKER_DONE};
    const struct worker *added[6][3];

    (void)state;
    for (size_t order = 0; order < COUNT_OF(added); order++) {
        for (size_t i = 0; i < 3; i++) {
            const size_t kind = (order + (order < 3 ? i : 2 * i)) % 3;

            added[order][kind] = kind < 2 ? workers_add(&workers, IN_SHARED_PROCESS, "a",
                                                        end_by_signal, &signals[kind], 0)
                                          : workers_add(&workers, IN_SHARED_PROCESS, "b", tell_pid,
                                                        NULL, sizeof(pid_t));
        }
        workers_wait(&workers, 500);
        for (size_t kind = 0; kind < 3; kind++)
            assert_int_equal(added[order][kind]->state, states[kind]);
    }
    workers_free(&workers);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_answers_and_inherits_no_descriptor),
        cmocka_unit_test(a_worker_that_dies_or_hangs_is_reported_by_name),
        cmocka_unit_test(a_worker_harms_none_that_shares_its_process),
        scratch_test(a_name_is_taken_for_as_long_as_its_worker_lives),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

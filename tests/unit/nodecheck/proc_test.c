#include <fcntl.h>
#include <unistd.h>

#include "nodecheck/kernel/mounts.h"
#include "nodecheck/kernel/task_job.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

static void a_name_cannot_pass_for_the_fields_after_it(void **state)
{
    struct thread_stat stat;
    struct thread_status status;

    (void)state;
    assert_true(
        procfs_parse_stat("7 (a) D 1\n) S 6 7 7 0 -1 4 0 0 0 0 100 200 0 0 20 0 1 0 500", &stat));
    assert_string_equal(stat.name, "a) D 1\n");
    assert_int_equal(stat.state, 'S');
    assert_int_equal(stat.parent, 6);
    assert_true(stat.exiting);
    assert_int_equal(stat.cpu_ms, 3000);
    assert_int_equal(stat.started_ms, 5000);
    assert_true(procfs_parse_status("Name:\tState:\tD\nState:\tS (sleeping)\nUid:\t1500\t0\n"
                                    "SigPnd:\t0000000000000200\nShdPnd:\t0000000000000000\n",
                                    &status));
    assert_int_equal(status.state, 'S');
    assert_int_equal(status.uid, 1500);
    assert_false(status.killed);
}

static void wchan_stands_in_for_a_stack_that_is_denied(void **state)
{
    const struct proc_thread thread = {open(scratch_folder(), O_PATH), 7, 7};
    struct kernel_stack stack;

    (void)state;
    scratch_write("7/task/7/wchan", "os_acquire_rwlock_write");
    procfs_stack(thread, &stack);
    assert_int_equal(stack.place, PLACE_DRIVER);
    scratch_write("7/task/7/wchan", "request_wait_answer");
    procfs_stack(thread, &stack);
    assert_int_equal(stack.place, PLACE_ELSEWHERE);
    scratch_write("7/task/7/wchan", "0");
    procfs_stack(thread, &stack);
    assert_string_equal(stack.frames, "");
    close(thread.root);
}

static void a_job_is_found_by_slurms_cgroups_and_not_by_a_users(void **state)
{
    static const struct {
        const char *cgroup;
        bool in_job;
        int id;
    } cases[] = {
        {"4:memory:/\n3:freezer:/slurm/uid_1500/job_42/step_0\n", true, 42},
        {"0::/system.slice/slurmstepd.scope/job_43/step_batch/user/task_0\n", true, 43},
        {"0::/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user\n", true, 0},
        {"0::/user.slice/user-1500.slice/user@1500.service/slurm/job_44\n", false, 0},
        {"0::/system.slice/slurmd.service\n", false, 0},
    };
    const struct proc_thread thread = {open(scratch_folder(), O_PATH), 7, 7};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_write("7/task/7/cgroup", cases[i].cgroup);
        assert_int_equal(task_job_find(thread).in_job, cases[i].in_job);
        assert_int_equal(task_job_find(thread).id, cases[i].id);
    }
    close(thread.root);
}

static void a_path_is_on_the_last_of_its_longest_mounts(void **state)
{
    struct mounts *mounts =
        mounts_parse("1 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw,errors=remount-ro\n"
                     "2 1 0:2 / /home rw - autofs systemd-1 rw\n"
                     "3 2 0:3 / /home rw - nfs4 server:/home rw\n"
                     "nonsense\n"
                     "4 1 7:0 / /my\\040image rw - ext4 /dev/loop0 rw\n"
                     "5 1 0:5 / /home/a rw - fuse.ceph x rw,user_id=01,group_id=0\n"
                     "6 1 0:6 / /proc/fs/nfsd rw - nfsd nfsd rw\n");

    (void)state;
    assert_int_equal(mounts_holding(mounts, "/homework")->kind, MOUNT_LOCAL);
    assert_false(mounts_holding(mounts, "/")->forced_read_only);
    assert_int_equal(mounts_holding(mounts, "/home/b")->kind, MOUNT_SHARED);
    assert_int_equal(mounts_holding(mounts, "/home/a")->kind, MOUNT_USERS);
    assert_int_equal(mounts_holding(mounts, "/my image")->kind, MOUNT_OTHER);
    assert_int_equal(mounts_holding(mounts, "/proc/fs/nfsd")->kind, MOUNT_OTHER);
    mounts_destroy(mounts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_cannot_pass_for_the_fields_after_it),
        scratch_test(wchan_stands_in_for_a_stack_that_is_denied),
        scratch_test(a_job_is_found_by_slurms_cgroups_and_not_by_a_users),
        cmocka_unit_test(a_path_is_on_the_last_of_its_longest_mounts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

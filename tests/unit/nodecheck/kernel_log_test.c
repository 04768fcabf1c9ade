#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "nodecheck/base/fixed_string.h"
#include "nodecheck/klog/klog_source.h"
#include "nodecheck/klog/klog_text.h"
#include "tests/unit/support/scratch.h"
#include "tests/unit/support/testing.h"

#define XID_79 "NVRM: Xid (PCI:0000:41:00): 79, pid=1, name=a, GPU has fallen off the bus."
#define HUNG "INFO: task a:7 blocked for more than 120 seconds.\nCall Trace:\n"
#define DRIVER_FRAME " nvidia_close+0x153/0x390 [nvidia]\n"

#define FRAME "uvm_release+0x1/0x2 [nvidia_uvm]"
#define OOPS "Oops: 0000 [#1] SMP NOPTI\nCPU: 1 UID: 0 PID: 7 Comm: a\n"
#define SXID "nvidia-nvswitch0: SXid (PCI:0000:8a:00.0): "

static const struct klog_rules BUILT_IN;
static struct klog_reading reading;

static enum verdict worst(const struct klog_events *events)
{
    enum verdict verdict = VERDICT_OK;

    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].verdict > verdict)
            verdict = events->items[i].verdict;
    return verdict;
}

static enum verdict judge(const char *log)
{
    struct klog_text text = {.events = &reading.events};

    reading.events = (struct klog_events){.rules = &BUILT_IN};
    klog_text_add(&text, log, strlen(log));
    klog_text_finish(&text);
    return worst(&reading.events);
}

static void expect(enum verdict verdict, const char *log)
{
    if (judge(log) != verdict)
        fail_msg("not %s: %s", verdict_name(verdict), log);
}

static void expect_with_prefix(enum verdict verdict, const char *prefix, const char *lines)
{
    char log[4096] = "";
    char line[512];

    for (; *lines; string_skip(&lines, "\n")) {
        size_t length = strcspn(lines, "\n");

        FIXED_PRINTF(line, "%s%.*s\r\n", prefix, (int)length, lines);
        fixed_append(log, sizeof log, "", line);
        lines += length;
    }
    expect(verdict, log);
}

static void every_time_format_is_read(void **state)
{
    static const char *const prefixes[] = {
        "",
        "    ",
        "4,2102,99340112,-;",
        "4,2102,99340112,-,caller=T12;",
        "[ 5120.330127] ",
        "[ 5120.330127][ T1234] ",
        "[ 5120.330127] [    C3] ",
        "[Tue Mar  3 09:41:07 2026] ",
        "[Di Mär  3 09:41:07 2026] ",
        "[Mar 3 09:41] ",
        "[\xc2\xa0 5120.330127]\xc2\xa0",
        "[  +0.000007] ",
        "[ 5120.330127 <    0.000007>] ",
        "[<    0.000007>] ",
        "\033[32m[ 5120.330127] \033[0m",
        "<4>[ 5120.330127] ",
        "kern  :warn  : [ 5120.330127] ",
        "kern  :err   : 2026-03-03T09:41:07,123456+01:00 ",
        "2026-03-03T09:41:07,123456+01:00 ",
        "kern  :warn  :  2026-03-03T09:41:07,123456+01:00 ",
        "<4> Mar  3 09:41:07 gpu07 kernel: ",
        "kernel: ",
        "Mar  3 09:41:07 gpu07 kernel: ",
        "Mar 03 09:41:07 kernel: ",
        "Mar 03 09:41:07.123456 gpu07.example.org kernel: [ 5120.330127] ",
        "2026-03-03T09:41:07.123456+01:00 gpu07 kernel: [ 5120.330127] ",
        "2026-03-03T09:41:07+0100 gpu07 kernel: ",
        "Tue 2026-03-03 09:41:07 CET gpu07 kernel: ",
        "1772527267.123456 gpu07 kernel: ",
        "[ 5120.330127] gpu07 kernel: ",
        "<4>1 2026-03-03T09:41:07Z gpu07 kernel - - - ",
        "Mar  3 09:41:07 gpu07 kern.warn kernel: ",
        "/var/log/kern.log.1:Mar  3 09:41:07 gpu07 kernel: ",
        "gpu07: ",
        "gpu07: [ 5120.330127] ",
        "gpu-07.example.org: Mar  3 09:41:07 gpu07 kernel: ",
        "10.0.0.7: <4>[ 5120.330127] ",
        "412:[ 5120.330127] ",
        "\033[35m\033[Klogs/gpu07\033[m\033[K\033[36m\033[K:\033[m\033[K[ 5120.330127] ",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        expect_with_prefix(VERDICT_DRAIN, prefixes[i], XID_79);
        expect_with_prefix(VERDICT_DRAIN, prefixes[i], HUNG DRIVER_FRAME);
        expect_with_prefix(VERDICT_DRAIN, prefixes[i], HUNG " [<ffffffffc1180de9>]" DRIVER_FRAME);
        expect_with_prefix(VERDICT_WARN, prefixes[i], HUNG " ?" DRIVER_FRAME);
        expect_with_prefix(VERDICT_DRAIN, prefixes[i], HUNG " down\n nvidia_close [nvidia]\n");
        expect_with_prefix(VERDICT_DRAIN, prefixes[i], HUNG " nvidia_close+0x15 [nvidia]\n");
        expect_with_prefix(VERDICT_WARN, prefixes[i],
                           HUNG " io_schedule\n nvidia_close [nvidia]\n");
        expect_with_prefix(VERDICT_DRAIN, prefixes[i], OOPS "RIP: 0010:" FRAME "\n");
    }
    expect(VERDICT_DRAIN, "\xef\xbb\xbf[ 1.0] " XID_79);
}

static void what_user_space_wrote_is_ignored(void **state)
{
    static const char *const prefixes[] = {
        "12,2102,99340112,-;",
        "<12>[ 5120.330127] ",
        "user  :warn  : [ 5120.330127] ",
        "Mar  3 09:41:07 gpu07 ana: ",
        "Mar  3 09:41:07 gpu07 ana[12]: kernel: ",
        "Mar  3 09:41:07 gpu07 kernel[12]: ",
        "Mar  3 09:41:07 gpu07 notkernel: ",
        "Mar  3 09:41:07 gpu07 ana: Mar  3 09:41:07 gpu07 kernel: ",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        expect_with_prefix(VERDICT_OK, prefixes[i], XID_79);
        expect_with_prefix(VERDICT_OK, prefixes[i], HUNG DRIVER_FRAME);
    }
}

static void a_file_name_with_a_line_end_starts_no_message(void **state)
{
    (void)state;
    expect(VERDICT_OK, "6,1,1,-;a[7]: segfault at 0 in x\\x0a" XID_79 "[1+2]\n");
    expect(VERDICT_OK, "[ 1.0] a[7]: segfault at 0 in x\n       " XID_79 "\n");
    expect(VERDICT_OK, "[ 1.0] a[7]: segfault at 0 in x\n       [ 1.0] " XID_79 "\n");
    expect(VERDICT_OK, "[ 1.0] a[7]: segfault at 0 in x\n" XID_79 "\n");
    expect(VERDICT_OK, "[ 1.0] process '/tmp/ kernel: " XID_79 "' started\n");
}

/* Each stretch of 15 bytes of each fatal message, as a process name wherever the log shows one. */
static void no_process_name_drains_a_node(void **state)
{
    static const char fatal[] =
        "\n" XID_79 "\nNVRM: GPU has fallen off the bus\nNVRM: RmInitAdapter failed!\n" HUNG
        "a+0x1/0x1 [nvidia]\ntask:a state:D stack:0 pid:1 ppid:1\nBUG: soft lockup - CPU#1\n"
        "a, Fatal b to 0x1 (Reset)\nNVRM: The NVIDIA GPU 0000:3b:00.0\n" OOPS SXID
        "1, Fatal\na [nvidia]\nOops: 0 [#1] SMP\nNVRM: a: Getting peer\ngeneral protection fault\n";
    static const struct {
        const char *before, *after;
    } places[] = {
        {"", "[7]: segfault at 0 ip 0 sp 0 error 4"},
        {"", " invoked oom-killer: gfp_mask=0xcc0\nCall Trace:\n" DRIVER_FRAME},
        {"", " invoked oom-killer\nCPU: 1 PID: 7 Comm: a\nCall Trace:\n" DRIVER_FRAME},
        {"INFO: task ", ":7 blocked for more than 120 seconds.\nCall Trace:\n a+0x1/0x2\n"},
        {"task:", " state:S stack:0 pid:7 ppid:1\nCall Trace:\n" DRIVER_FRAME},
        {HUNG, " D ffff9a11c0de1040 0 7 1 0x4"},
        {"", "[7]: segfault at 0 in postRxDetLinkMask failed, uvm encountered global fatal error"},
        {"NVRM: Xid (PCI:0000:07:00): 31, pid=7, name=", ", Ch 00000008"},
        {"NVRM: Xid (PCI:0000:07:00): 145, pid=7, name=", ", RLW_RXPIPE Nonfatal XC0 i0"},
        {"NVRM: Xid (PCI:0000:07:00): 154, pid=7, name=", ", changed from 0x1 (x) to 0x0 (None)"},
    };
    char log[512];

    (void)state;
    for (size_t place = 0; place < COUNT_OF(places); place++) {
        for (const char *name = fatal; *name; name++) {
            for (int length = 1; length <= 15; length++) {
                FIXED_PRINTF(log, "%s%.*s%s\n", places[place].before, length, name,
                             places[place].after);
                if (judge(log) == VERDICT_DRAIN)
                    fail_msg("drains: %s", log);
            }
        }
    }
}

static void xids_follow_the_table(void **state)
{
    static const struct {
        enum verdict verdict;
        const char *rest[16];
    } cases[] = {
        {VERDICT_DRAIN, {"48,", "62,", "64,", "74,", "79,", "95,", "110,", "119,", "120,", "140,"}},
        {VERDICT_DRAIN,
         {"143,", "144, SAW_MVB Fatal XC0", "150, pid=1, name=a, MSE Fatal XC0",
          "154, action changed from 0x0 (None) to 0x2 (Node Reboot Required)",
          "154, action changed from 0x0 (None) to 0x4 (Drain and Reset)"}},
        {VERDICT_DRAIN, {"46,", "109,", "136,", "151,", "155,", "156,", "158,"}},
        {VERDICT_WARN,
         {"63,", "92,", "94,", "45, pid=1, name=a, caused by previous Xid 79", "69,", "7,", "790,",
          "12345,", "149, A Nonfatal B"}},
        {VERDICT_OK,
         {"13,", "31,", "43,", "45, pid=1, name=a, caused by previous Xid 31", "45, Ch 1",
          "154, action changed from 0x1 (GPU Reset Required) to 0x0 (None)"}},
    };
    char log[256];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (const char *const *rest = cases[i].rest; *rest; rest++) {
            FIXED_PRINTF(log, "NVRM: Xid (PCI:0000:07:00): %s", *rest);
            expect(cases[i].verdict, log);
            assert_int_equal(reading.events.count, 1);
        }
    }
    expect(VERDICT_DRAIN, "NVRM: Xid (0000:07:00): 79, GPU has fallen off the bus.");
    expect(VERDICT_DRAIN, "NVRM: Xid (PCI:0000:07:00 GPU-I:05 GPU-CI:00): 95, pid=1");
}

static void a_lost_gpu_is_named_in_each_wording(void **state)
{
    static const char *const logs[] = {
        "NVRM: GPU 0000:3b:00.0: GPU has fallen off the bus.",
        "NVRM: GPU at 0000:3b:00.0 has fallen off the bus.",
        "4,1,1,-;NVRM: The NVIDIA GPU 0000:3b:00.0\\x0aNVRM: (PCI ID: 10de:20f1) installed in this "
        "system has\\x0aNVRM: fallen off the bus and is not responding to commands.",
        "Mar  3 09:41:07 a kernel: NVRM: The NVIDIA GPU 0000:3b:00.0\n"
        "Mar  3 09:41:07 a kernel: NVRM: (PCI ID: 10de:20f1) installed in this system has\n"
        "Mar  3 09:41:07 a kernel: NVRM: fallen off the bus and is not responding to commands.",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(logs); i++) {
        expect(VERDICT_DRAIN, logs[i]);
        assert_string_equal(reading.events.items[0].cause, "GPU 0000:3b:00 fell off the bus");
    }
}

static void a_trace_blames_the_driver_only_with_its_own_frames(void **state)
{
    (void)state;
    expect(VERDICT_DRAIN, "watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [a:7]\n"
                          "CPU: 3 PID: 7 Comm: a\nRIP: 0010:_nv0123rm+0x1/0x2 [nvidia]\n");
    expect(VERDICT_DRAIN, "watchdog: CPU3: Watchdog detected hard LOCKUP on cpu 3\n"
                          "Call Trace:\n <IRQ>\n a+0x1/0x2\n </IRQ>\n" DRIVER_FRAME);
    expect(VERDICT_WARN, "watchdog: BUG: soft lockup - CPU#3 stuck for 22s! [a:7]\n"
                         "Modules linked in: nvidia(POE)\nRIP: 0010:a+0x1/0x2\n");
    expect(VERDICT_WARN, HUNG " a+0x1/0x2\n </TASK>\n" DRIVER_FRAME);
    expect(VERDICT_WARN, HUNG " a+0x1/0x2\nCall Trace:\n" DRIVER_FRAME);
    expect(VERDICT_WARN, HUNG " folio_wait_bit_common+0x1/0x2\n" DRIVER_FRAME);
    expect(VERDICT_WARN, HUNG " a+0x1/0x2 [nvidia_fs]\n");
    expect(VERDICT_OK, "WARNING: CPU: 1 PID: 7 at a.c:1\nCall Trace:\n" DRIVER_FRAME);
}

static void each_kind_of_fault_is_known_in_other_words(void **state)
{
    static const struct {
        enum verdict verdict;
        const char *cause;
        const char *log;
    } cases[] = {
        {VERDICT_DRAIN, "SXid 19084 on NVSwitch 0000:8a:00", SXID "19084, Fatal, Link 3 error"},
        {VERDICT_WARN, "SXid 12028 on NVSwitch 0000:8a:00",
         SXID "12028, Non-fatal, Link 32\n" SXID "12028, Data {0x1}"},
        {VERDICT_DRAIN, "NVLink failed",
         "NVRM: GPU3 knvlinkDiscoverPostRxDetLinks_GB100: Getting peer0 postRxDetLinkMask failed!"},
        {VERDICT_DRAIN, "fatal UVM error",
         "NVRM: GPU0 nvGpuOpsReportFatalError: uvm encountered global fatal error 0x60"},
        {VERDICT_DRAIN, "fatal UVM error",
         "nvidia-uvm: uvm_global.c:459 a[pid:7] Encountered a global fatal error: b"},
        {VERDICT_WARN, "GSP heartbeat lost", "NVRM: _kgspRpcRecvPoll: GSP RM heartbeat timed out"},
        {VERDICT_DRAIN, "kernel oops in the NVIDIA driver",
         "general protection fault, probably for non-canonical address 0x1: 0000 [#1] SMP\n"
         "RIP: 0010:memcpy+0x1/0x2\nCall Trace:\n ? __die+0x1/0x2\n " FRAME},
        {VERDICT_DRAIN, "kernel oops in the NVIDIA driver",
         "Unable to handle kernel paging request\nInternal error: Oops: 96000004\npc : " FRAME},
        {VERDICT_DRAIN, "kernel oops in the NVIDIA driver",
         OOPS "RIP: 0010:os_lock_user_pages+0x1/0x2 [nvidia]"},
        {VERDICT_WARN, "kernel oops outside the NVIDIA driver",
         "BUG: unable to handle page fault\n" OOPS
         "Modules linked in: nvidia(POE)\nRIP: 0010:a+0x1/0x2 [nfs]\nCall Trace:\n " FRAME},
        {VERDICT_WARN, "filesystem on dm-0 forced read-only",
         "EXT4-fs (dm-0): Remounting filesystem read-only"},
        {VERDICT_WARN, "filesystem on sdb shut down", "EXT4-fs (sdb): shut down requested (2)"},
        {VERDICT_WARN, "filesystem on sdb shut down",
         "XFS (sdb): Filesystem has been shut down due to log error (0x2)."},
        {VERDICT_WARN, "filesystem on sdb forced read-only",
         "BTRFS info (device sdb state EA): forced readonly"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_with_prefix(cases[i].verdict, "[ 1.0] ", cases[i].log);
        assert_int_equal(reading.events.total, 1);
        assert_string_equal(reading.events.items[0].cause, cases[i].cause);
        expect_with_prefix(cases[i].verdict, "", cases[i].log);
    }
    expect(VERDICT_OK,
           "EXT4-fs (sdb): re-mounted. Opts: errors=remount-ro\nXFS (sdb): Unmounting Filesystem");
}

static void the_mixed_lines_of_several_hosts_are_kept_apart(void **state)
{
    (void)state;
    expect(VERDICT_DRAIN,
           "a: [1.0] INFO: task x:7 blocked for more than 120 seconds.\n"
           "b: [1.0] INFO: task y:8 blocked for more than 120 seconds.\n"
           "a: [1.0] Call Trace:\nb: [1.0] Call Trace:\n"
           "b: [1.0]  nfs_wait+0x1/0x2 [nfs]\na: [1.0] " DRIVER_FRAME "c: [1.0] up\n");
    assert_int_equal(reading.events.count, 2);
    for (size_t i = 0; i < reading.events.count; i++)
        assert_string_equal(reading.events.items[i].host,
                            reading.events.items[i].verdict == VERDICT_DRAIN ? "a" : "b");
    expect(VERDICT_DRAIN, HUNG "eth0: link up\n" DRIVER_FRAME);
    expect(VERDICT_OK, "[ 1.0] a[7]: segfault at 0 in x\ngpu07: [ 1.0] " XID_79 "\n");
}

static void a_header_and_its_state_line_are_one_event(void **state)
{
    (void)state;
    expect(VERDICT_DRAIN, "INFO: task kworker/u8:2:77 blocked for more than 120 seconds.\n"
                          "task:kworker/u8:2    state:D stack:0 pid:77 tgid:77 ppid:2\n"
                          "Call Trace:\n" DRIVER_FRAME);
    assert_int_equal(reading.events.total, 1);
    assert_string_equal(reading.events.items[0].process.name, "kworker/u8:2");
    assert_int_equal(reading.events.items[0].process.pid, 77);
}

static void a_flood_of_mild_events_hides_no_fatal_one(void **state)
{
    char log[16384] = "";
    char line[64];

    (void)state;
    for (int code = 200; code < 400; code++) {
        FIXED_PRINTF(line, "NVRM: Xid (PCI:0000:07:00): %d,", code == 300 ? 79 : code);
        fixed_append(log, sizeof log, "\n", line);
    }
    expect(VERDICT_DRAIN, log);
}

static enum verdict read_on(const char *content)
{
    int fd = open(scratch_write("log", content), O_RDONLY);

    reading.events = (struct klog_events){.rules = &BUILT_IN, .only_last_boot = true};
    assert_int_equal(klog_source_read(fd, "log", &reading, NULL), 0);
    close(fd);
    return worst(&reading.events);
}

static void a_file_is_read_from_where_the_last_run_stopped(void **state)
{
    (void)state;
    assert_int_equal(read_on("a\nNVRM: Xid (PCI:0000:41:00): 7"), VERDICT_OK);
    assert_int_equal(read_on("a\n" XID_79), VERDICT_DRAIN);
    assert_int_equal(read_on("a\n" XID_79), VERDICT_OK);
    assert_int_equal(read_on("a\n" XID_79 "\nb\n"), VERDICT_OK);
    assert_int_equal(read_on("[1] NVRM: The NVIDIA GPU 0000:3b:00.0\n    NVRM: fallen off the bus"),
                     VERDICT_DRAIN);
    assert_int_equal(read_on("a\n" XID_79 "\nb\n"), VERDICT_DRAIN);
    /* Rotated, and already as long as before. */
    assert_int_equal(read_on("c\n" XID_79 "\nb\n"), VERDICT_DRAIN);
    assert_int_equal(read_on(XID_79 "\n"), VERDICT_DRAIN);
    assert_int_equal(read_on("d\n" XID_79 "\nLinux version 6.1.0 (a@b)\n"), VERDICT_OK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_time_format_is_read),
        cmocka_unit_test(what_user_space_wrote_is_ignored),
        cmocka_unit_test(a_file_name_with_a_line_end_starts_no_message),
        cmocka_unit_test(no_process_name_drains_a_node),
        cmocka_unit_test(xids_follow_the_table),
        cmocka_unit_test(a_lost_gpu_is_named_in_each_wording),
        cmocka_unit_test(a_trace_blames_the_driver_only_with_its_own_frames),
        cmocka_unit_test(each_kind_of_fault_is_known_in_other_words),
        cmocka_unit_test(the_mixed_lines_of_several_hosts_are_kept_apart),
        cmocka_unit_test(a_header_and_its_state_line_are_one_event),
        cmocka_unit_test(a_flood_of_mild_events_hides_no_fatal_one),
        scratch_test(a_file_is_read_from_where_the_last_run_stopped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What /dev/kmsg, dmesg, journalctl and syslog put before a message of the kernel. */
#ifndef NODECHECK_KLOG_KLOG_LINE_H
#define NODECHECK_KLOG_KLOG_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct klog_line {
    const char *message; /* inside the line; keeps any tag other than the kernel's */
    bool stamped;        /* something came before the message */
    bool from_user_space;
    bool is_kernels;  /* the prefix shows that the kernel wrote it */
    int64_t sequence; /* of a /dev/kmsg record, or -1 */
};

/* Reads from the left and never searches: the message may quote a user's words. */
struct klog_line klog_line_parse(const char *text);

/* The length of "gpu07" in "gpu07: ...", as pdsh, clush and grep put it before a line; or 0. */
size_t klog_line_host_length(const char *text);

#endif

/* What the checks find. */
#ifndef NODECHECK_BASE_NODE_FINDING_H
#define NODECHECK_BASE_NODE_FINDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/problem.h"

#define CHECK_NAME_MAX 24
#define VERDICT_NAME_MAX 16
#define CAUSE_MAX 160
#define MESSAGE_MAX 640
#define STACK_MAX 1024
#define FINDINGS_MAX 256

/* The kernel cuts a process's name to this many bytes. */
#define PROCESS_NAME_MOST 15

/* Findings that belong to no check are about the node in Slurm, or about nodecheck itself. */
#define ABOUT_SLURM "slurm"
#define ABOUT_NODECHECK "nodecheck"

#define CAUSE_CANNOT_TELL "cannot tell"

/* The later outranks the earlier. */
enum verdict {
    VERDICT_OK,
    VERDICT_WARN,
    VERDICT_UNKNOWN,
    VERDICT_DRAIN,
    VERDICT_COUNT,
};

const char *verdict_name(enum verdict verdict);

enum exit_code {
    EXIT_HEALTHY,
    EXIT_DRAIN,
    EXIT_USAGE,
    EXIT_UNKNOWN,
};

/* The process that a finding is about. Whatever is not known is 0 or "". */
struct process_info {
    int64_t pid;
    int64_t tid;
    int64_t job;
    char name[64]; /* chosen by its user: never part of a cause */
    char user[64];
    char stack[STACK_MAX]; /* a frame on each line, the innermost first */
};

struct process_label {
    char text[256];
};

/* "python3" (pid 7710, user ana, job 42) */
struct process_label process_label(const struct process_info *process);

/* Steps through a process's stack, at which `*stack` starts. Each frame is made printable. */
bool process_next_frame(const char **stack, char frame[STACK_MAX]);

struct node_finding {
    char check[CHECK_NAME_MAX];
    enum verdict verdict;
    char cause[CAUSE_MAX]; /* a few words that stay the same while the fault lasts; "" if ok */
    char message[MESSAGE_MAX];
    bool needs_reboot;
    bool momentary; /* an event, whose absence from the next run is no change */
    struct process_info process;
};

/* Starts as {0}. */
struct node_findings {
    size_t count;
    struct node_finding items[FINDINGS_MAX + 1]; /* the last takes what there is no room for */
};

/* Never NULL. A full list gives up its mildest finding. The texts are made printable. */
struct node_finding *findings_add(struct node_findings *findings, const char *check,
                                  enum verdict verdict, const char *cause, const char *format, ...)
    PRINTF_LIKE(5);

/* The worst verdict of one check, or of all if `check` is NULL. */
enum verdict findings_verdict(const struct node_findings *findings, const char *check);

#endif

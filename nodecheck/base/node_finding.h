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

/* The process that a finding is about. Whatever is not known is 0 or "". */
struct culprit {
    int64_t pid;
    int64_t tid;
    int64_t job;
    char name[64]; /* chosen by its user: never part of a cause */
    char user[64];
    char stack[STACK_MAX]; /* a frame on each line, the innermost first */
};

struct culprit_label {
    char text[256];
};

/* "python3" (pid 7710, user ana, job 42) */
struct culprit_label culprit_label(const struct culprit *culprit);

/* Steps through a culprit's stack, at which `*stack` starts. Each frame is made printable. */
bool culprit_next_frame(const char **stack, char frame[STACK_MAX]);

struct finding {
    char check[CHECK_NAME_MAX];
    enum verdict verdict;
    char cause[CAUSE_MAX]; /* a few words that stay the same while the fault lasts; "" if ok */
    char message[MESSAGE_MAX];
    bool needs_reboot;
    bool momentary; /* an event, whose absence from the next run is no news */
    struct culprit culprit;
};

/* Starts as {0}. */
struct findings {
    size_t count;
    struct finding items[FINDINGS_MAX + 1]; /* the last takes what there is no room for */
};

/* Never NULL. A full list gives up its mildest finding. The texts are made printable. */
struct finding *findings_add(struct findings *findings, const char *check, enum verdict verdict,
                             const char *cause, const char *format, ...) PRINTF_LIKE(5);

/* The worst verdict of one check, or of all if `check` is NULL. */
enum verdict findings_verdict(const struct findings *findings, const char *check);

#endif

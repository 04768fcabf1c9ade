/* One line of the log, read back. Not for use inside slurmctld: json-c trusts its allocations. */
#ifndef JOBLOG_READ_LOG_ENTRY_H
#define JOBLOG_READ_LOG_ENTRY_H

#include "joblog/decision.h"
#include "joblog/exception.h"

enum entry_type {
    ENTRY_DECISION,
    ENTRY_CLUSTER,
    ENTRY_RUN,
    ENTRY_EXCEPTION,
    ENTRY_NEWER, /* of a version or a type that this program does not know */
    ENTRY_DAMAGED,
};

struct gpu_count {
    const char *type;
    int64_t count;
};

/* Of the members after `user`, only those of its type are set. */
struct log_entry {
    enum entry_type type;
    time_t time; /* a run's is its end */
    const char *user;

    struct decision decision;
    const char *snapshot;
    struct exception exception;
    time_t start;
    const struct gpu_count *gpus;
    size_t gpu_type_count;
};

enum entry_depth {
    READ_OUTCOMES, /* no snapshot; of a decision only its event, verdict and outcomes */
    READ_ALL,
};

/* Starts as {.depth = ...}. */
struct entry_parser {
    enum entry_depth depth;
    struct json_tokener *tokener;
    struct json_object *root;
    struct arena arena;
    bool has_failed; /* memory ran out */
};

/* `line` has no line end, and is overwritten. The entry lasts until the next call. */
struct log_entry entry_parse(struct entry_parser *parser, char *line, size_t length);

void entry_parser_free(struct entry_parser *parser);

#endif

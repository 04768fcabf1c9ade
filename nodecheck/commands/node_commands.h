/* The things that nodecheck can be asked to do. Each prints, and returns the exit code. */
#ifndef NODECHECK_COMMANDS_NODE_COMMANDS_H
#define NODECHECK_COMMANDS_NODE_COMMANDS_H

#include <stdbool.h>
#include <stdint.h>

#include "nodecheck/output/node_report.h"

struct node_options {
    const char *config; /* NULL for the usual place */
    const char *log;    /* for --scan-log */
    const char *folder; /* for usage */
    int64_t older_than_days;
    bool history;
    bool test_notice;
    bool dry_run;
    bool json;
};

enum exit_code command_health(const struct node_options *options);
enum exit_code command_history(const struct node_options *options);
enum exit_code command_test_notice(const struct node_options *options);
enum exit_code command_scan_log(const struct node_options *options);
enum exit_code command_disk_usage(const struct node_options *options);

#endif

/* Paths, people and counts on stdout, such that no terminal, shell or wiki acts on them. */
#ifndef DATA_COMMAND_DATA_PRINT_H
#define DATA_COMMAND_DATA_PRINT_H

#include <stdint.h>
#include <sys/types.h>

#include "data/scan/node.h"

/* Quoted where need be, so that it can be pasted into bash. */
void print_path(const char *path);
void print_node_path(const struct node *node);

/* Prints `lead`, then the path as a JSON string. */
void print_node_json(const char *lead, const struct node *node);

/* For a cell of a Markdown table. */
void print_markdown(const char *words);

struct label {
    char text[64];
};

/* "1 file", "1,281,167 files". */
struct label count_label(int64_t count, const char *noun);

/* The login name, or else the number. */
struct label user_label(uid_t user);

#endif

/*
 * The command line of one subcommand. Each is `int NAME_main(int argc, char **argv)`, with its own
 * name in argv[0], and returns one of the statuses below.
 */
#ifndef COMMON_CLI_ARGUMENTS_H
#define COMMON_CLI_ARGUMENTS_H

#include <stdbool.h>
#include <stddef.h>

enum status {
    STATUS_YES,     /* accepted, passed, healthy, no difference */
    STATUS_NO,      /* refused, failed, and so on */
    STATUS_TROUBLE, /* bad usage, or it could not tell */
};

/* An option of one subcommand: "--since DATE" has `value`, "--markdown" has `given`. */
struct flag {
    const char *name; /* with its dashes */
    const char **value;
    bool *given;
};

enum takes {
    TAKES_CONFIG = 1,
    TAKES_POLICIES = 2,
    TAKES_JSON = 4,
    /* Unknown options are operands, and so is everything from the first word that is no option. */
    TAKES_FOREIGN_OPTIONS = 8,
};

struct syntax {
    const char *help;
    unsigned takes;
    const struct flag *flags;
    size_t flag_count;
    size_t most_operands;
};

struct arguments {
    const char *config;   /* --config FILE, or NULL */
    const char *policies; /* --policies DIR, or NULL */
    bool json;
    char **operands; /* inside argv, which is reordered; ends with NULL */
    size_t operand_count;
};

/* Options are spelt in full, and "--" ends them. Exits after --help, and on bad usage. */
struct arguments arguments_parse(int argc, char **argv, const struct syntax *syntax);

#endif

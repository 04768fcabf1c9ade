/* conduct report: refusals, exceptions and GPU-hours of a period, from the log. */
#ifndef COMMAND_REPORT_H
#define COMMAND_REPORT_H

/* argv[0] is the subcommand. Gives the exit code. */
int report_main(int argc, char **argv);

#endif

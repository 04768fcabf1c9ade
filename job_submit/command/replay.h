/* conduct replay: which logged requests other policies or settings would decide differently. */
#ifndef COMMAND_REPLAY_H
#define COMMAND_REPLAY_H

/* argv[0] is the subcommand. Gives the exit code. */
int replay_main(int argc, char **argv);

#endif

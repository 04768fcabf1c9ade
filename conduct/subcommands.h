/* The subcommands, each in the file of its name. arguments.h gives their contract. */
#ifndef CONDUCT_SUBCOMMANDS_H
#define CONDUCT_SUBCOMMANDS_H

int check_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int replay_main(int argc, char **argv);
int report_main(int argc, char **argv);
int rules_main(int argc, char **argv);
int grant_main(int argc, char **argv);
int slurm_conf_main(int argc, char **argv);
int snapshot_main(int argc, char **argv);
int status_main(int argc, char **argv);
int test_main(int argc, char **argv);
int usage_main(int argc, char **argv);

#endif

/* The commands of `conduct data`. Each has "data NAME" in argv[0], and gives an enum status. */
#ifndef DATA_COMMAND_DATA_COMMANDS_H
#define DATA_COMMAND_DATA_COMMANDS_H

int data_find_main(int argc, char **argv);
int data_add_main(int argc, char **argv);
int data_update_main(int argc, char **argv);
int data_remove_main(int argc, char **argv);
int data_list_main(int argc, char **argv);
int data_duplicates_main(int argc, char **argv);

#endif

/* What goes into slurmctld's log, and back to the user. */
#ifndef JOB_SUBMIT_PLUGIN_CONTROLLER_LOG_H
#define JOB_SUBMIT_PLUGIN_CONTROLLER_LOG_H

#include "job_submit/engine/evaluate.h"

struct plugin;

/* From any thread. */
void logbook_error(const char *line);

/* Logs what admins should hear of: failures, audits, ctx.log(), and the messages of an edit. */
void logbook_verdict(struct plugin *plugin, const struct inquiry *inquiry,
                     const struct verdict *verdict);

/* Adds what the user should read to `message`, which may be NULL. Gives Slurm's error code. */
int logbook_answer(const struct plugin *plugin, const struct verdict *verdict, char **message);

/* The answer when memory ran out. Letting the job in unjudged would be a way round every rule. */
int logbook_out_of_memory(void);

/* Adds a sentence of the plugin's own to `message`, translated. */
void logbook_say(const struct plugin *plugin, const char *english, char **message);

/* Refuses the rest of a request for which hearing_is_overtime(). Gives Slurm's code. */
int logbook_overtime(const struct plugin *plugin, char **message);

#endif

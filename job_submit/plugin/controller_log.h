/* What goes into slurmctld's log, and back to the user. */
#ifndef JOB_SUBMIT_PLUGIN_CONTROLLER_LOG_H
#define JOB_SUBMIT_PLUGIN_CONTROLLER_LOG_H

#include "job_submit/engine/evaluate.h"

struct plugin;

/* From any thread. */
void controller_log_error(const char *line);

/* Logs what admins should hear of: failures, audits, ctx.log(), and the messages of an edit. */
void controller_log_verdict(struct plugin *plugin, const struct eval_input *input,
                            const struct verdict *verdict);

/* Adds what the user should read to `message`, which may be NULL. Gives Slurm's error code. */
int controller_log_answer(const struct plugin *plugin, const struct verdict *verdict,
                          char **message);

/* The answer when memory ran out. Letting the job in unjudged would be a way round every rule. */
int controller_log_out_of_memory(void);

/* Adds a sentence of the plugin's own to `message`, translated. */
void controller_log_say(const struct plugin *plugin, const char *english, char **message);

/* Refuses the rest of a request for which job_context_is_overtime(). Gives Slurm's code. */
int controller_log_overtime(const struct plugin *plugin, char **message);

#endif

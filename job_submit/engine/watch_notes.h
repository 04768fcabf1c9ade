/*
 * What the owner of a running job has been told, so that they are warned once, and no job is
 * cancelled without notice. It is kept in the job's AdminComment, and so outlives a restart:
 *
 *     while running: warned.RULE=TIME           for the rest of the run
 *     while running: notice.RULE=TIME+MINUTES   until the rule no longer refuses the job
 */
#ifndef JOB_SUBMIT_ENGINE_WATCH_NOTES_H
#define JOB_SUBMIT_ENGINE_WATCH_NOTES_H

#include "job_submit/engine/rulebook.h"

struct watch_notes {
    const char *admin_comment;
    time_t started;       /* a warning from before this was about an earlier run */
    time_t running_since; /* and a notice from before this has lapsed */
    time_t sampled;       /* of the oldest sample, from which a refusal's `lasted` counts back */
    time_t now;
    const struct finding *cancellation; /* the refusal whose notice has run out, or NULL */
};

/*
 * Takes out of a watch's verdict the warnings, refusals and waivers that are no news, and says in
 * the refusals that remain when the job ends. Brings `notes` up to date, in the verdict's arena.
 */
void watch_notes_settle(struct watch_notes *notes, const struct rulebook *rulebook,
                        struct verdict *verdict);

#endif

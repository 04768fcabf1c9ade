/* The one walk over all jobs, from which the seats, the nodes' use and the record are all kept. */
#ifndef CONTROLLER_SURVEY_H
#define CONTROLLER_SURVEY_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define OVERDUE_MOST 64

struct plugin;

/* Jobs that were steered to a card, and have not started on it. */
struct overdue {
    uint32_t ids[OVERDUE_MOST];
    size_t count;
    size_t turn; /* where the older ones go on from, if there are too many for one time */
};

/* Checks the layout, and walks the jobs only if that or the seats have changed. For the hooks. */
void survey_refresh(struct plugin *plugin, time_t now);

/* Walks the jobs, and sets the counts of the seats' licences by them. Needs the job write lock. */
void survey_recount(struct plugin *plugin, time_t now);

/* Checks the layout and walks the jobs. For the watcher. */
void survey_take(struct plugin *plugin, time_t now, struct overdue *overdue);

#endif

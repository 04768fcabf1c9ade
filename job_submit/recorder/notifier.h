/* The thread that tells the lab, so that a slow webhook holds up nothing else. Thread-safe. */
#ifndef JOB_SUBMIT_RECORDER_NOTIFIER_H
#define JOB_SUBMIT_RECORDER_NOTIFIER_H

#include "common/deadline.h"
#include "common/notify/outbox.h"

struct announcer;

struct announcer *announcer_create(void (*complain)(const char *line), struct problem *problem);

/*
 * Gives up the post in progress, stores what is unsent, and leaves the outbox alone until it is
 * configured again. Waits for that until the deadline.
 */
void announcer_leave_folder(struct announcer *announcer, struct deadline deadline);

/* Gives up the post in progress, and starts no other until it is configured again. */
void announcer_hush(struct announcer *announcer);

/* Stores what is unsent and ends the thread. Call it once. False if the disk did not let it. */
bool announcer_stop(struct announcer *announcer, struct deadline deadline);

/* Only after announcer_stop() has succeeded. */
void announcer_destroy(struct announcer *announcer);

/* Until this is called it leaves the outbox in `folder` alone, and drops all notices. */
void announcer_configure(struct announcer *announcer, const char *folder,
                         const struct notify_settings *settings);

/* Copies the notice. Does nothing while no webhook is set. */
void announcer_tell(struct announcer *announcer, const struct notice *notice);

/* Whether every notice so far has reached the outbox. */
bool announcer_has_stored_all(struct announcer *announcer);

struct outbox_status announcer_status(struct announcer *announcer);

#endif

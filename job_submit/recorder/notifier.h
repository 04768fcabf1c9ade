/* The thread that tells the lab, so that a slow webhook holds up nothing else. Thread-safe. */
#ifndef JOB_SUBMIT_RECORDER_NOTIFIER_H
#define JOB_SUBMIT_RECORDER_NOTIFIER_H

#include "common/deadline.h"
#include "common/notify/outbox.h"

struct notifier;

struct notifier *notifier_create(void (*complain)(const char *line), struct problem *problem);

/*
 * Gives up the post in progress, stores what is unsent, and leaves the outbox alone until it is
 * configured again. Waits for that until the deadline.
 */
void notifier_leave_folder(struct notifier *notifier, struct deadline deadline);

/* Gives up the post in progress, and starts no other until it is configured again. */
void notifier_pause(struct notifier *notifier);

/* Stores what is unsent and ends the thread. Call it once. False if the disk did not let it. */
bool notifier_stop(struct notifier *notifier, struct deadline deadline);

/* Only after notifier_stop() has succeeded. */
void notifier_destroy(struct notifier *notifier);

/* Until this is called it leaves the outbox in `folder` alone, and drops all notices. */
void notifier_configure(struct notifier *notifier, const char *folder,
                        const struct notify_settings *settings);

/* Copies the notice. Does nothing while no webhook is set. */
void notifier_tell(struct notifier *notifier, const struct notice *notice);

/* Whether every notice so far has reached the outbox. */
bool notifier_has_stored_all(struct notifier *notifier);

struct outbox_status notifier_status(struct notifier *notifier);

#endif

/* What the controller's threads have left for the writer since it last looked. */
#ifndef JOB_SUBMIT_RECORDER_RECORD_BATCH_H
#define JOB_SUBMIT_RECORDER_RECORD_BATCH_H

#include "common/notify/notify.h"
#include "job_submit/recorder/alert_limit.h"
#include "job_submit/recorder/job_changes.h"

/* About 8,000 ordinary decisions. */
#define BATCH_BYTES (8 * MIB)
#define BATCH_TROUBLES 8

struct destination {
    char state_dir[PATH_MAX];
    char metrics_file[PATH_MAX];
    struct notify_settings notify;
};

struct batch_entry {
    struct batch_entry *next;
    char *snapshot; /* of a cluster that is in force from this decision on, or NULL */
    struct decision decision;
};

struct batch {
    struct spool spool;
    struct batch_entry *first, *last;
    char *snapshot; /* in force after the last decision, or NULL */
    struct news *news, *last_news;
    size_t news_items;
    size_t trouble_count;
    bool has_destination;

    char *memory;
    struct batch_trouble {
        enum trouble kind;
        struct problem sentence;
    } troubles[BATCH_TROUBLES];
    struct destination destination;
};

/* NULL for want of memory. */
struct batch *batch_create(void);
void batch_destroy(struct batch *batch);
void batch_clear(struct batch *batch);

/* Whether it holds more than a destination. */
bool batch_has_work(const struct batch *batch);

/* False if it is full. */
bool batch_add_decision(struct batch *batch, const struct inquiry *inquiry,
                        const struct verdict *verdict);

/* These two take over what they are given. */
void batch_add_snapshot(struct batch *batch, char *snapshot);
void batch_add_news(struct batch *batch, struct news *news);

/* Leaves out a repeat, and those beyond BATCH_TROUBLES. */
void batch_add_trouble(struct batch *batch, enum trouble kind, const char *sentence);

#endif

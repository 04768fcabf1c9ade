/*
 * The [notify] section, and sending to the webhook that it names. The URL is a secret: no problem
 * quotes it, and callers must not log or store it. Programs send through common/notify/outbox.h.
 */
#ifndef COMMON_NOTIFY_NOTIFY_H
#define COMMON_NOTIFY_NOTIFY_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/notify/notice.h"
#include "common/notify/webhook.h"
#include "common/problem.h"
#include "common/settings/settings.h"

/* Owns no memory, so it may be copied and outlives its file. {0} sends nothing. "" is unset. */
struct notify_settings {
    char url[WEBHOOK_URL_MAX];
    char url_file[PATH_MAX]; /* holds the URL where users cannot read it; opened only to send */
    char ca_file[PATH_MAX];  /* trusted in place of the system's certificates */
    enum notice_format format;
};

/* Fills all of `settings` from [notify], which may be missing. Opens no file. */
void notify_read_settings(const struct settings_file *file, struct notify_settings *settings,
                          struct problem_list *problems);

bool notify_is_on(const struct notify_settings *settings);

/* Whether this user could send: the files can be read and libcurl loads. Sends nothing. */
int notify_check(const struct notify_settings *settings, struct problem *problem);

/* Posts a body rendered in `settings->format`, once. The rest is as for webhook_post(). */
struct webhook_reply notify_send(const struct notify_settings *settings, const char *body,
                                 int64_t timeout_ms, const atomic_bool *cancel,
                                 struct problem *problem);

#endif

/*
 * Our part of a job's AdminComment: "conduct{gpu-limit: max_nodes=1; small-gpu-first: card=t4}".
 * It tells people what was changed. It is also the one place where we can keep something with a job
 * that users cannot edit and that outlives a restart. What others wrote around it is kept.
 */
#ifndef JOB_SUBMIT_ENGINE_ADMIN_COMMENT_H
#define JOB_SUBMIT_ENGINE_ADMIN_COMMENT_H

#include "job_submit/engine/verdict.h"

/* The author of the notes on what a running job's owner has been told. No rule has that name. */
#define ADMIN_COMMENT_WATCH "while running"

/* Whether a rule has left a note. Kept tags and waivers are not one, nor are the watch's. */
bool admin_comment_exists(const char *admin_comment);

/* What others wrote around our notes. NULL if nothing. */
const char *admin_comment_of_site(const char *admin_comment, struct arena *arena);

/* A copy in which nothing can pass for our notes, for a policy's text: it may quote a user's. */
const char *admin_comment_without_opening(const char *text, struct arena *arena);

/* Whether that rule has changed anything in the job. */
bool admin_comment_has_rule(const char *admin_comment, const char *rule);

/* The value noted for a field, or for "waived". Its start is NULL if there is none. */
struct slice admin_comment_value(const char *admin_comment, const char *field);

/* The same as a number above 0, or UNSET. */
int64_t admin_comment_number(const char *admin_comment, const char *field);

/* The tags that are kept with the job, for its request. NULL if there are none. */
const char *admin_comment_tags(const char *admin_comment, struct arena *arena);

/*
 * Adds the comment with the verdict noted in it. Earlier notes stay, but for those on what each
 * judgement decides anew. A GPU job always gets one: a word on why it may wait, or that it will
 * not.
 */
void admin_comment_write(const char *admin_comment, const struct verdict *verdict,
                         struct text *text);

/* Adds the comment with only the notes on gpu_quota and gpu_ceiling brought up to date. */
void admin_comment_write_limits(const char *admin_comment, const struct verdict *verdict,
                                struct text *text);

/* Adds the comment with these changes noted too. */
void admin_comment_add_changes(const char *admin_comment, const struct change *changes,
                               struct text *text);

/* Adds the comment with the note "author: field=value", or with a NULL value without it. */
void admin_comment_set(const char *admin_comment, const char *author, const char *field,
                       const char *value, struct text *text);

/* Adds the comment without the notes on steering. */
void admin_comment_unsteer(const char *admin_comment, struct text *text);

/* Adds the comment with only the kept tags replaced. `tags` may be NULL. */
void admin_comment_keep_tags(const char *admin_comment, const char *tags, struct text *text);

/* Adds the comment with only the note on waived rules brought up to date. */
void admin_comment_waive(const char *admin_comment, const struct verdict *verdict,
                         struct text *text);

#endif

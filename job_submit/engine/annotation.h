/*
 * Our part of a job's AdminComment: "conduct{gpu-limit: max_nodes=1; small-gpu-first: card=t4}".
 * It tells people what was changed. It is also the one place where we can keep something with a job
 * that users cannot edit and that outlives a restart. What others wrote around it is kept.
 */
#ifndef ENGINE_ANNOTATION_H
#define ENGINE_ANNOTATION_H

#include "job_submit/engine/verdict.h"

/* Whether a rule has left a note. Kept tags are not one. */
bool annotation_exists(const char *admin_comment);

/* The value noted for a field, or for "waived". Its start is NULL if there is none. */
struct slice annotation_value(const char *admin_comment, const char *field);

/* The tags that are kept with the job, for its request. NULL if there are none. */
const char *annotation_tags(const char *admin_comment, struct arena *arena);

/*
 * Adds the comment with the verdict noted in it. Earlier notes stay, but for those on what each
 * judgement decides anew. `counted` adds a word on why the job may wait.
 */
void annotation_write(const char *admin_comment, const struct verdict *verdict, bool counted,
                      struct text *text);

/* Adds the comment without the notes on steering. */
void annotation_unsteer(const char *admin_comment, struct text *text);

/* Adds the comment with only the kept tags replaced. `tags` may be NULL. */
void annotation_keep_tags(const char *admin_comment, const char *tags, struct text *text);

/* Adds the comment with only the note on waived rules brought up to date. */
void annotation_waive(const char *admin_comment, const struct verdict *verdict, struct text *text);

#endif

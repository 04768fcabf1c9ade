#include "job_submit/plugin/job_notes.h"

#include "job_submit/engine/admin_comment.h"

static const struct {
    const char *author, *field;
} notes[] = {
    [NOTE_OWN_BEGIN] = {"queue", "own_begin"},
    [NOTE_TOO_LARGE] = {"queue", "too_large"},
    [NOTE_ANY_SIZE] = {"admin", "any_size"},
    [NOTE_UNCOUNTED] = {"admin", "uncounted"},
};

struct slice job_note(const job_record_t *job, enum job_note note)
{
    return admin_comment_value(job->admin_comment, notes[note].field);
}

void job_note_set(char **admin_comment, enum job_note note, const char *value)
{
    struct text text = {0};

    if (!value && !admin_comment_value(*admin_comment, notes[note].field).start)
        return;
    admin_comment_set(*admin_comment, notes[note].author, notes[note].field, value, &text);
    if (!text.failed)
        replace_text(admin_comment, text.length > 0 ? text_string(&text) : NULL);
    text_free(&text);
}

struct charge job_noted_charge(const job_record_t *job, int64_t gpus)
{
    return seat_charge_under(admin_comment_number(job->admin_comment, "gpu_quota"),
                             admin_comment_number(job->admin_comment, "gpu_ceiling"), gpus);
}

bool job_is_tracked(const job_record_t *job)
{
    return job->details &&
           (admin_comment_exists(job->admin_comment) || seat_is_named(job->licenses)) &&
           !job_note(job, NOTE_UNCOUNTED).start;
}

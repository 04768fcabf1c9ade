#include "web/api/api_handlers.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "web/base/json_fields.h"
#include "web/job/job_script.h"
#include "web/job/own_jobs.h"
#include "web/job/site_programs.h"

/* sbatch itself retries for a while when the controller is busy. */
#define SUBMIT_SECONDS 150

/* A job as the form has it now. */
struct draft {
    json_object *form;
    struct job_folder own_folder;
    struct text chosen_folder;
    struct text script;
};

static pthread_mutex_t submit_lock = PTHREAD_MUTEX_INITIALIZER;

static bool find_folder(struct api_call *call, const char *member, struct job_folder *folder)
{
    return job_folder_of(call->account, fields_string(call->input, member), folder);
}

static enum api_status make_folder(struct api_call *call, const struct job_folder *folder)
{
    struct problem problem;
    const int descriptor = job_folder_open(folder, &problem);

    if (descriptor < 0)
        return api_fail(call, API_FAILED, "system", problem.text);
    close(descriptor);
    return API_OK;
}

/* Writes the script and goes on to `step`: with mistakes in the form, only if it tolerates them. */
static enum api_status with_draft(struct api_call *call, bool tolerates_mistakes,
                                  enum api_status (*step)(struct api_call *, const struct draft *))
{
    struct draft draft = {.form = fields_get(call->input, "form", json_type_object)};

    if (!draft.form || !find_folder(call, "key", &draft.own_folder))
        return api_fail(call, API_BAD_REQUEST, "request", "a form and its key are needed");

    struct problem_list problems = {0};
    struct settings_file *file = web_account_settings(call->account, &problems);
    json_object *programs = file ? site_programs(file, &problems) : NULL;
    json_object *mistakes = fields_set(call->reply, "mistakes",
                                       job_script_write(draft.form, programs, draft.own_folder.path,
                                                        call->account->home, &draft.script));
    enum api_status status;

    job_script_chosen_folder(draft.form, call->account->home, &draft.chosen_folder);
    if (!file || draft.script.failed || draft.chosen_folder.failed)
        status = api_fail(call, API_FAILED, "system", "out of memory");
    else if (json_object_object_length(mistakes) > 0 && !tolerates_mistakes)
        status = api_fail(call, API_BAD_REQUEST, "form", NULL);
    else
        status = step(call, &draft);
    text_free(&draft.script);
    text_free(&draft.chosen_folder);
    json_object_put(programs);
    problem_list_clear(&problems);
    settings_destroy(file);
    return status;
}

static enum api_status show_script(struct api_call *call, const struct draft *draft)
{
    fields_set_string(call->reply, "script", text_string(&draft->script));
    if (fields_get(call->input, "keep", json_type_boolean) && draft->chosen_folder.length == 0)
        return make_folder(call, &draft->own_folder);
    return API_OK;
}

enum api_status api_script(struct api_call *call)
{
    return with_draft(call, true, show_script);
}

/* Only a pasted script depends on where sbatch runs. */
static const char *folder_for_sbatch(const struct draft *draft)
{
    return draft->chosen_folder.length > 0 ? text_string(&draft->chosen_folder)
                                           : draft->own_folder.path;
}

static enum api_status check_script(struct api_call *call, const struct draft *draft)
{
    const char *folder = folder_for_sbatch(draft);
    struct tool_run run = {.argv = TOOL_WORDS(call->account->conduct, "check", "--json"),
                           .input = slice_of(text_string(&draft->script)),
                           .folder =
                               access(folder, X_OK) == 0 ? folder : call->account->jobs_folder};

    return api_relay(call, &run);
}

enum api_status api_check(struct api_call *call)
{
    return with_draft(call, true, check_script);
}

static void record_job(struct api_call *call, const struct draft *draft, int64_t id)
{
    json_object *record = fields_new_object();
    struct problem problem;
    struct text trouble = {0};

    fields_set_integer(record, "id", id);
    fields_set_integer(record, "submitted", time(NULL));
    fields_set_string(record, "work_dir", folder_for_sbatch(draft));
    fields_set_string(record, "script", text_string(&draft->script));
    fields_set(record, "form", json_object_get(draft->form));
    if (job_folder_save(&draft->own_folder, record, &problem) < 0)
        fields_set_string(call->reply, "complaint", problem.text);
    json_object_put(record);

    /* Listing it completes the record, while Slurm still knows the job. */
    own_jobs_refresh();
    json_object_put(own_jobs_list(call->account, &trouble));
    text_free(&trouble);
}

static enum api_status run_sbatch(struct api_call *call, const struct draft *draft)
{
    struct tool_run run = {.argv = TOOL_WORDS("sbatch", "--parsable"),
                           .input = slice_of(text_string(&draft->script)),
                           .folder = folder_for_sbatch(draft),
                           .seconds = SUBMIT_SECONDS};
    const int exit_status = tool_run(&run, call->account);

    /* With --wait in a pasted script there is an id, however sbatch ends. */
    const int64_t id = strtoll(text_string(&run.output), NULL, 10);
    if (id > 0) {
        fields_set_integer(call->reply, "id", id);
        fields_set_string(call->reply, "message", text_string(&run.errors));
        record_job(call, draft, id);
    } else {
        const bool is_unsure = exit_status < 0 || strstr(text_string(&run.errors), "timed out");

        api_fail(call, API_CONFLICT, is_unsure ? "submit_unsure" : "submit",
                 text_string(&run.errors));
    }
    tool_run_free(&run);
    return id > 0 ? API_OK : API_CONFLICT;
}

/* A key is good for one job, so a request that is repeated gets the same id again. */
static enum api_status submit_once(struct api_call *call, const struct draft *draft)
{
    enum api_status status = API_OK;

    pthread_mutex_lock(&submit_lock);

    json_object *record = job_folder_record(&draft->own_folder);
    if (record && strcmp(fields_string(record, "script"), text_string(&draft->script)) == 0)
        fields_set_integer(call->reply, "id", fields_integer(record, "id"));
    else if (record)
        status = api_fail(call, API_CONFLICT, "key_used", NULL);
    else if ((status = make_folder(call, &draft->own_folder)) == API_OK)
        status = run_sbatch(call, draft);
    pthread_mutex_unlock(&submit_lock);
    json_object_put(record);
    return status;
}

enum api_status api_submit(struct api_call *call)
{
    return with_draft(call, false, submit_once);
}

/* The files of a job that has been submitted are no longer the form's to change. */
static enum api_status find_draft_folder(struct api_call *call, struct job_folder *folder)
{
    if (!find_folder(call, "key", folder))
        return api_fail(call, API_BAD_REQUEST, "request", "a key is needed");

    json_object *record = job_folder_record(folder);
    const enum api_status status = record ? api_fail(call, API_CONFLICT, "key_used", NULL) : API_OK;
    json_object_put(record);
    return status;
}

static enum api_status fail_upload(struct api_call *call, const struct problem *problem)
{
    if (errno == EEXIST)
        return api_fail(call, API_CONFLICT, "file_exists", NULL);
    if (errno == EINVAL)
        return api_fail(call, API_BAD_REQUEST, "file_name", NULL);
    return api_fail(call, API_FAILED, "system", problem->text);
}

enum api_status api_upload_begin(struct api_call *call, struct job_upload **upload)
{
    struct job_folder folder;
    struct problem problem;
    const enum api_status status = find_draft_folder(call, &folder);

    if (status != API_OK)
        return status;
    *upload = job_upload_begin(&folder, fields_string(call->input, "name"),
                               *fields_string(call->input, "program"), &problem);
    return *upload ? API_OK : fail_upload(call, &problem);
}

enum api_status api_upload_finish(struct api_call *call, struct job_upload *upload)
{
    struct problem problem;

    return job_upload_finish(upload, &problem) == 0 ? API_OK : fail_upload(call, &problem);
}

enum api_status api_copy_upload(struct api_call *call)
{
    struct job_folder from, to;
    struct problem problem;
    const enum api_status status = find_draft_folder(call, &to);

    if (status != API_OK)
        return status;
    if (!find_folder(call, "from", &from))
        return api_fail(call, API_BAD_REQUEST, "request", "the other job's key is needed");
    return job_upload_copy(&from, &to, fields_string(call->input, "name"), &problem) == 0
               ? API_OK
               : fail_upload(call, &problem);
}

enum api_status api_remove_upload(struct api_call *call)
{
    struct job_folder folder;
    struct problem problem;
    const enum api_status status = find_draft_folder(call, &folder);

    if (status != API_OK)
        return status;
    return job_upload_remove(&folder, fields_string(call->input, "name"), &problem) == 0
               ? API_OK
               : fail_upload(call, &problem);
}

#include "web/api/api_handlers.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/units.h"
#include "web/base/json_fields.h"
#include "web/job/job_files.h"
#include "web/job/own_jobs.h"

/* An archive is made in memory. */
#define ARCHIVE_MOST (100 * MIB)
#define ARCHIVE_SECONDS 60

static void add_trouble(struct api_call *call, struct text *trouble)
{
    if (trouble->length > 0)
        fields_set_string(call->reply, "trouble", text_string(trouble));
    text_free(trouble);
}

enum api_status api_jobs(struct api_call *call)
{
    struct text trouble = {0};

    fields_set(call->reply, "jobs", own_jobs_list(call->account, &trouble));
    add_trouble(call, &trouble);
    return API_OK;
}

/* Goes on to `step` only for a job of the user's own, even if they are one of Slurm's operators. */
static enum api_status with_job(struct api_call *call,
                                enum api_status (*step)(struct api_call *, json_object *))
{
    struct text trouble = {0};
    json_object *job = own_jobs_find(call->account, api_number(call, "id"), &trouble);
    const enum api_status status =
        job                  ? step(call, job)
        : trouble.length > 0 ? api_fail(call, API_UNAVAILABLE, "no_answer", text_string(&trouble))
                             : api_fail(call, API_NOT_FOUND, "no_job", NULL);

    add_trouble(call, &trouble);
    json_object_put(job);
    return status;
}

static enum api_status show_job(struct api_call *call, json_object *job)
{
    fields_set(call->reply, "job", json_object_get(job));
    fields_set(call->reply, "outputs", job_files_outputs(job, call->account->user));
    return API_OK;
}

enum api_status api_job(struct api_call *call)
{
    return with_job(call, show_job);
}

static bool fits_archive(const json_object *files)
{
    int64_t bytes = 0;

    for (size_t i = 0; i < fields_length(files) && bytes <= ARCHIVE_MOST; i++)
        bytes += fields_integer(json_object_array_get_idx(files, i), "size");
    return bytes <= ARCHIVE_MOST;
}

static enum api_status list_results(struct api_call *call, json_object *job)
{
    bool is_cut_short;
    json_object *files =
        fields_set(call->reply, "files", job_files_results(job, call->account, &is_cut_short));

    fields_set(call->reply, "cut_short", json_object_new_boolean(is_cut_short));
    fields_set(call->reply, "fits_archive", json_object_new_boolean(fits_archive(files)));
    return API_OK;
}

enum api_status api_results(struct api_call *call)
{
    return with_job(call, list_results);
}

static enum api_status send_file(struct api_call *call, json_object *job)
{
    const int64_t from = api_number(call, "from");
    const int64_t length = api_number(call, "length");
    const int file = job_files_open(job, call->account, fields_string(call->input, "path"));
    struct stat status;

    if (file < 0 || fstat(file, &status) != 0) {
        if (file >= 0)
            close(file);
        return api_fail(call, API_NOT_FOUND, "no_file", NULL);
    }
    call->file = file;
    call->offset = from < 0 ? 0 : from < status.st_size ? from : status.st_size;
    call->length = status.st_size - call->offset;
    if (length >= 0 && length < call->length)
        call->length = length;
    return API_OK;
}

enum api_status api_file(struct api_call *call)
{
    return with_job(call, send_file);
}

static enum api_status send_bytes(struct api_call *call, const struct text *bytes)
{
    const int file = memfd_create("conduct-web", MFD_CLOEXEC);

    if (file < 0 || write(file, bytes->data, bytes->length) != (ssize_t)bytes->length) {
        if (file >= 0)
            close(file);
        return api_fail(call, API_FAILED, "system", "out of memory");
    }
    call->file = file;
    call->length = (int64_t)bytes->length;
    return API_OK;
}

static enum api_status send_archive(struct api_call *call, json_object *job)
{
    bool is_cut_short;
    json_object *files = job_files_results(job, call->account, &is_cut_short);
    struct text names = {0};
    enum api_status status;

    for (size_t i = 0; i < fields_length(files); i++) {
        const char *path = fields_string(json_object_array_get_idx(files, i), "path");

        text_add_bytes(&names, path, strlen(path) + 1);
    }

    struct tool_run run = {.argv = TOOL_WORDS("tar", "--create", "--gzip", "--file=-", "--null",
                                              "--verbatim-files-from", "--files-from=-"),
                           .input = {text_string(&names), names.length},
                           .folder = fields_string(job, "work_dir"),
                           .seconds = ARCHIVE_SECONDS};
    if (is_cut_short || names.failed || !fits_archive(files)) {
        status = api_fail(call, API_TOO_LARGE, "archive", NULL);
    } else {
        /* 1 means that a file grew meanwhile, as a running job's do. */
        const int exit_status = tool_run(&run, call->account);

        status = exit_status == 0 || exit_status == 1
                     ? send_bytes(call, &run.output)
                     : api_fail(call, API_FAILED, "system", text_string(&run.errors));
    }
    tool_run_free(&run);
    text_free(&names);
    json_object_put(files);
    return status;
}

enum api_status api_archive(struct api_call *call)
{
    return with_job(call, send_archive);
}

static const char *id_of(const json_object *job)
{
    return json_object_get_string(json_object_object_get(job, "id"));
}

/* A job that the page did not write opens as a pasted script. */
static enum api_status form_of_script(struct api_call *call, const json_object *job)
{
    struct tool_run run = {.argv =
                               TOOL_WORDS("scontrol", "write", "batch_script", id_of(job), "-")};
    enum api_status status = API_OK;

    if (tool_run(&run, call->account) == 0 && run.output.length > 0) {
        json_object *form = fields_set(call->reply, "form", fields_new_object());

        fields_set_string(form, "source", "script");
        fields_set_string(form, "script", text_string(&run.output));
        fields_set_string(form, "folder", fields_string(job, "work_dir"));
    } else {
        status = api_fail(call, API_NOT_FOUND, "no_script", text_string(&run.errors));
    }
    tool_run_free(&run);
    return status;
}

static enum api_status show_form(struct api_call *call, json_object *job)
{
    struct job_folder folder;
    json_object *record = job_folder_of(call->account, fields_string(job, "key"), &folder)
                              ? job_folder_record(&folder)
                              : NULL;

    if (!record)
        return form_of_script(call, job);
    fields_set(call->reply, "form", json_object_get(fields_get(record, "form", json_type_object)));
    fields_set_string(call->reply, "key", fields_string(job, "key"));
    json_object_put(record);
    return API_OK;
}

enum api_status api_form(struct api_call *call)
{
    return with_job(call, show_form);
}

/* The id of a job that Slurm has forgotten may be someone else's by now. */
static enum api_status cancel_job(struct api_call *call, json_object *job)
{
    struct tool_run run = {.argv =
                               TOOL_WORDS("scancel", "--user", call->account->user, id_of(job))};
    const enum api_status status =
        tool_run(&run, call->account) == 0 ? API_OK : api_fail_tool(call, &run);

    own_jobs_refresh();
    tool_run_free(&run);
    return status;
}

enum api_status api_cancel(struct api_call *call)
{
    return with_job(call, cancel_job);
}

#include "web/job/job_files.h"

#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "common/deadline.h"
#include "common/slice.h"
#include "web/base/json_fields.h"

#define FILES_MOST 1000
#define DEPTH_MOST 6
#define WALK_MS 3000

/* The file server's clock may be behind the controller's. */
#define CLOCK_SLACK_SECONDS 2

static bool is_array(const json_object *job)
{
    return json_object_get_boolean(fields_get(job, "is_array", json_type_boolean));
}

static void add_literal(struct text *glob, struct slice literal)
{
    for (size_t i = 0; i < literal.length; i++)
        text_printf(glob, "%s%c", strchr("*?[\\", literal.start[i]) ? "\\" : "", literal.start[i]);
}

void job_files_glob(const json_object *job, const char *user, const char *pattern,
                    struct text *glob)
{
    /* To Slurm, a backslash anywhere means that nothing is replaced. */
    const bool is_plain = strchr(pattern, '\\');

    if (*pattern != '/') {
        add_literal(glob, slice_of(fields_string(job, "work_dir")));
        text_add(glob, "/");
    }
    for (const char *at = pattern; *at; at++) {
        if (*at != '%' || is_plain) {
            add_literal(glob, (struct slice){at, *at != '\\'});
            continue;
        }

        int width = 0;
        for (; at[1] >= '0' && at[1] <= '9'; at++)
            width = width > 0 ? 10 : at[1] - '0';
        if (!at[1] || *++at == '%')
            text_add(glob, "%");
        else if (*at == 'A' || (*at == 'j' && !is_array(job)))
            text_printf(glob, "%0*" PRId64, width, fields_integer(job, "id"));
        else if (*at == 'x' || *at == 'u')
            add_literal(glob, slice_of(*at == 'x' ? fields_string(job, "name") : user));
        else
            text_add(glob, "*");
    }
}

static bool is_of_job(const json_object *job, const struct stat *status)
{
    return S_ISREG(status->st_mode) &&
           status->st_mtime + CLOCK_SLACK_SECONDS >= fields_integer(job, "submitted");
}

static bool has_path(const json_object *files, const char *path)
{
    for (size_t i = 0; i < fields_length(files); i++)
        if (strcmp(fields_string(json_object_array_get_idx(files, i), "path"), path) == 0)
            return true;
    return false;
}

static void add_file(json_object *files, const json_object *job, const char *path, int64_t size)
{
    struct slice inside = slice_of(path);
    json_object *file = fields_append(files, fields_new_object());

    if (slice_skip(&inside, fields_string(job, "work_dir")) && slice_skip(&inside, "/"))
        path = inside.start;
    fields_set_string(file, "path", path);
    fields_set_integer(file, "size", size);
}

/* So that run 2 comes before run 10. */
static int by_path(const void *a, const void *b)
{
    return strverscmp(fields_string(*(json_object *const *)a, "path"),
                      fields_string(*(json_object *const *)b, "path"));
}

static void add_matches(json_object *files, const json_object *job, const char *user,
                        const char *pattern)
{
    struct text wanted = {0};
    struct stat status;
    glob_t found = {0};

    job_files_glob(job, user, pattern, &wanted);
    if (!wanted.failed && glob(text_string(&wanted), 0, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && i < FILES_MOST; i++)
            if (lstat(found.gl_pathv[i], &status) == 0 && is_of_job(job, &status))
                add_file(files, job, found.gl_pathv[i], status.st_size);
    globfree(&found);
    text_free(&wanted);
}

json_object *job_files_outputs(const json_object *job, const char *user)
{
    json_object *files = fields_new_array();
    const char *output = fields_string(job, "stdout");
    const char *errors = fields_string(job, "stderr");

    add_matches(files, job, user,
                *output         ? output
                : is_array(job) ? "slurm-%A_%a.out"
                                : "slurm-%j.out");
    if (*errors && strcmp(errors, output) != 0)
        add_matches(files, job, user, errors);
    json_object_array_sort(files, by_path);
    return files;
}

json_object *job_files_results(const json_object *job, const struct web_account *account,
                               bool *is_cut_short)
{
    const struct deadline deadline = deadline_in(WALK_MS);
    char *const roots[] = {(char *)fields_string(job, "work_dir"), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_XDEV, NULL);
    json_object *files = fields_new_array();

    *is_cut_short = false;
    for (FTSENT *entry; walk && !*is_cut_short && (entry = fts_read(walk));) {
        if (entry->fts_level > 0 && (*entry->fts_name == '.' || entry->fts_level > DEPTH_MOST ||
                                     strcmp(entry->fts_path, account->jobs_folder) == 0))
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_F && is_of_job(job, entry->fts_statp))
            add_file(files, job, entry->fts_path, entry->fts_statp->st_size);
        *is_cut_short = fields_length(files) == FILES_MOST || deadline_left_ms(deadline) == 0;
    }
    if (walk)
        fts_close(walk);
    json_object_array_sort(files, by_path);
    return files;
}

int job_files_open(const json_object *job, const struct web_account *account, const char *path)
{
    json_object *files = job_files_outputs(job, account->user);
    struct text whole = {0};
    bool is_cut_short;
    int file = -1;

    if (!has_path(files, path)) {
        json_object_put(files);
        files = job_files_results(job, account, &is_cut_short);
    }
    if (*path != '/')
        text_printf(&whole, "%s/", fields_string(job, "work_dir"));
    text_add(&whole, path);
    if (has_path(files, path) && !whole.failed)
        file = open(text_string(&whole), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    text_free(&whole);
    json_object_put(files);
    return file;
}

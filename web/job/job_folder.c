#include "web/job/job_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/units.h"
#include "web/base/json_fields.h"

#define RECORD_NAME ".conduct-job.json"
#define RECORD_VERSION 1
#define RECORD_MOST (16 * MIB)
#define RECORDS_MOST 200

bool job_folder_of(const struct web_account *account, const char *key, struct job_folder *folder)
{
    const size_t length = strlen(key);

    return length >= 8 && length <= 64 &&
           strspn(key, "abcdefghijklmnopqrstuvwxyz0123456789-") == length &&
           (size_t)snprintf(folder->path, sizeof(folder->path), "%s/%s", account->jobs_folder,
                            key) < sizeof(folder->path);
}

int job_folder_open(const struct job_folder *folder, struct problem *problem)
{
    if (mkdir(folder->path, 0777) != 0 && errno != EEXIST)
        return problem_set_errno(problem, "cannot make %s", folder->path);

    const int descriptor = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return descriptor >= 0 ? descriptor
                           : problem_set_errno(problem, "cannot open %s", folder->path);
}

json_object *job_folder_record(const struct job_folder *folder)
{
    char path[sizeof(folder->path) + sizeof(RECORD_NAME)];
    struct text content = {0};
    json_object *record = NULL;

    snprintf(path, sizeof(path), "%s/" RECORD_NAME, folder->path);
    if (file_read(path, RECORD_MOST, &content, NULL) == 0)
        record = fields_parse(text_string(&content), content.length);
    text_free(&content);
    if (fields_integer(record, "version") == RECORD_VERSION && fields_integer(record, "id") > 0)
        return record;
    json_object_put(record);
    return NULL;
}

int job_folder_save(const struct job_folder *folder, json_object *record, struct problem *problem)
{
    char path[sizeof(folder->path) + sizeof(RECORD_NAME)];

    snprintf(path, sizeof(path), "%s/" RECORD_NAME, folder->path);
    fields_set_integer(record, "version", RECORD_VERSION);

    const char *content = fields_print(record);
    return file_replace(path, content, strlen(content), 0600, problem);
}

/* A key starts with its date. */
json_object *job_folder_records(const struct web_account *account)
{
    json_object *records = fields_new_array();
    struct dirent **entries = NULL;
    struct job_folder folder;

    for (int i = scandir(account->jobs_folder, &entries, NULL, alphasort) - 1; i >= 0; i--) {
        json_object *record = fields_length(records) < RECORDS_MOST &&
                                      job_folder_of(account, entries[i]->d_name, &folder)
                                  ? job_folder_record(&folder)
                                  : NULL;

        if (record)
            fields_set_string(fields_append(records, record), "key", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return records;
}

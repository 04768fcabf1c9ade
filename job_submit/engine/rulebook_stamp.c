#include "job_submit/engine/rulebook_stamp.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "common/hash.h"
#include "job_submit/engine/rulebook_sources.h"

/* Follows links, as reading does. The change time also moves on chmod, and with `cp -p`. */
static uint64_t stamp_file(int folder, const char *name)
{
    struct stat status;
    uint64_t hash = hash_text(HASH_START, name);

    if (fstatat(folder, name, &status, 0) < 0)
        return hash;
    hash = hash_number(hash, status.st_ino);
    hash = hash_number(hash, (uint64_t)status.st_size);
    hash = hash_number(hash, (uint64_t)status.st_ctim.tv_sec);
    return hash_number(hash, (uint64_t)status.st_ctim.tv_nsec);
}

static uint64_t stamp_folder(const char *policy_dir, const char *name, const char *suffix)
{
    char path[PATH_MAX + NAME_MAX];
    uint64_t sum = 1;

    (void)snprintf(path, sizeof(path), "%s/%s", policy_dir, name);
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *dot = strrchr(entry->d_name, '.');

        if (dot && strcmp(dot, suffix) == 0)
            sum += stamp_file(dirfd(folder), entry->d_name);
    }
    closedir(folder);
    return hash_text(sum, name); /* so that moving a file between folders shows */
}

uint64_t rulebook_stamp(const char *config_path, const char *policy_dir)
{
    return stamp_file(AT_FDCWD, config_path) + stamp_folder(policy_dir, ".", ".lua") +
           stamp_folder(policy_dir, MODULE_FOLDER, ".lua") +
           stamp_folder(policy_dir, MESSAGE_FOLDER, ".po");
}

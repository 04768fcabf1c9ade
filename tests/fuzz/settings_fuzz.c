/* Any file can be read and bound, and what is kept of it is UTF-8 that can be looked up. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/notify/notify.h"
#include "common/settings/settings.h"
#include "common/utf8.h"

static void check_section(const struct settings_section *section)
{
    for (size_t i = 0; i < section->count; i++) {
        const struct setting *entry = &section->entries[i];
        assert(settings_find(section, entry->key) == entry);
        assert(utf8_is_valid(entry->value, strlen(entry->value)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("settings", 0);
    ssize_t written = write(fd, data, size);
    assert(written == (ssize_t)size);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct problem_list problems = {0};
    struct notify_settings notify;
    struct settings_file *file = settings_read(path, &problems);
    notify_read_settings(file, &notify, &problems);
    for (size_t i = 0; i < file->count; i++)
        check_section(&file->sections[i]);
    problem_list_clear(&problems);
    settings_destroy(file);
    close(fd);
    return 0;
}

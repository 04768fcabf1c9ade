/* In a file without mistakes, adding or removing a section leaves every other setting as it was. */
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "conduct/grant/config_edit.h"

static struct settings_file *read_bytes(struct slice content, struct problem_list *problems)
{
    const int fd = memfd_create("settings", 0);
    const ssize_t written = write(fd, content.start, content.length);
    char path[64];

    assert(written == (ssize_t)content.length);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

    struct settings_file *file = settings_read(path, problems);
    close(fd);
    return file;
}

static void assert_keeps(const struct text *edited, const struct settings_file *old,
                         const struct settings_section *removed)
{
    struct settings_file *file =
        read_bytes((struct slice){text_string(edited), edited->length}, NULL);
    const struct settings_section *now = file->sections;

    for (const struct settings_section *was = old->sections; was < old->sections + old->count;
         was++) {
        if (was == removed)
            continue;
        if (removed && now < file->sections + file->count && now->count == 0 &&
            settings_same(now->kind, removed->kind) && settings_same(now->name, removed->name))
            now++; /* a repeat of its header */
        assert(now < file->sections + file->count && now->count >= was->count);
        assert(strcmp(now->kind, was->kind) == 0 && strcmp(now->name, was->name) == 0);
        assert(!removed || now->count == was->count);
        for (size_t i = 0; i < was->count; i++)
            assert(strcmp(now->entries[i].value, was->entries[i].value) == 0);
        now++;
    }
    settings_destroy(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct slice content = {(const char *)data, size};
    struct problem_list problems = {0};
    struct settings_file *file = read_bytes(content, &problems);

    if (file->count > 0) {
        const struct settings_section *section = &file->sections[size % file->count];
        struct text longer = {0}, shorter = {0};

        config_edit_append(content, section, &longer);
        config_edit_remove(content, section, &shorter);
        assert(longer.length > size && memcmp(longer.data, data, size) == 0);
        if (problem_list_total(&problems) == 0) {
            assert_keeps(&longer, file, NULL);
            assert_keeps(&shorter, file, section);
        }
        text_free(&longer);
        text_free(&shorter);
    }
    problem_list_clear(&problems);
    settings_destroy(file);
    return 0;
}

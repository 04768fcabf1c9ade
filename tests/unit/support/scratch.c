#include "tests/unit/support/scratch.h"

#include <ftw.h>
#include <limits.h>
#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/file.h"
#include "tests/unit/support/testing.h"

#define obstack_chunk_alloc allocate_chunk
#define obstack_chunk_free free

static char folder[PATH_MAX];
static struct obstack strings;

/* aligned_alloc is not among the calls that allocation.c counts. */
static void *allocate_chunk(size_t size)
{
    const size_t alignment = _Alignof(max_align_t);
    return aligned_alloc(alignment, (size / alignment + 1) * alignment);
}

int scratch_setup(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/conduct-test.XXXXXX", parent && *parent ? parent : "/tmp");
    obstack_init(&strings);
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

int scratch_teardown(void **state)
{
    (void)state;
    obstack_free(&strings, NULL);
    int result = nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    folder[0] = '\0';
    return result;
}

const char *scratch_folder(void)
{
    assert_string_not_equal(folder, "");
    return folder;
}

const char *scratch_path(const char *name)
{
    obstack_printf(&strings, "%s/%s%c", scratch_folder(), name, '\0');
    return obstack_finish(&strings);
}

const char *scratch_write_bytes(const char *name, const char *bytes, size_t length)
{
    const char *path = scratch_path(name);
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%.*s", (int)(strrchr(path, '/') - path), path);
    assert_int_equal(file_make_folder(parent, 0755, NULL), 0);

    FILE *file = fopen(path, "we");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *scratch_write(const char *name, const char *content)
{
    return scratch_write_bytes(name, content, strlen(content));
}

const char *scratch_read(const char *name)
{
    FILE *file = fopen(scratch_path(name), "re");
    if (!file)
        return NULL;
    char block[4096];
    for (size_t count; (count = fread(block, 1, sizeof block, file)) > 0;)
        obstack_grow(&strings, block, (int)count);
    assert_int_equal(fclose(file), 0);
    obstack_1grow(&strings, '\0');
    return obstack_finish(&strings);
}

/* Any site.po loads, and no translation is empty or brings a placeholder of its own. */
#include <assert.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job_submit/engine/catalog.h"

static char folder[] = "/tmp/catalog_fuzz.XXXXXX";
static char path[sizeof(folder) + sizeof("/site.po")];

static void remove_folder(void)
{
    unlink(path);
    rmdir(folder);
}

static void write_site(const uint8_t *data, size_t size)
{
    if (!*path) {
        if (!mkdtemp(folder))
            abort();
        snprintf(path, sizeof(path), "%s/site.po", folder);
        atexit(remove_folder);
    }
    unlink(path); /* truncating would make ext4 flush */

    FILE *file = fopen(path, "w");

    if (!file || fwrite(data, 1, size, file) != size || fclose(file) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct problem_list problems = {0};

    write_site(data, size);

    struct catalog *catalog = catalog_load(folder, "en", &problems);
    const char *sentence = catalog_translate(catalog, "Hi");

    assert(catalog && *sentence && !strstr(sentence, "{n}"));
    catalog_destroy(catalog);
    problem_list_clear(&problems);
    return 0;
}

/* Any file of examples can be read, and what an example assigns is a value that a job can have. */
#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "conduct/test/example.h"

static void check_assignments(const struct assignment *assignment)
{
    for (; assignment; assignment = assignment->next)
        assert(assignment->number == UNSET || assignment->number >= 0 ||
               assignment->field->flags & FIELD_SIGNED);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const int fd = memfd_create("examples", 0);
    const ssize_t written = write(fd, data, size);
    struct problem_list problems = {0};
    struct example_file file = {0};
    char path[64];

    assert(written == (ssize_t)size);
    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    example_file_read(&file, path, "rule", &problems);
    for (const struct example *example = file.examples; example; example = example->next) {
        assert(example->broken || (example->words && example->expectations));
        check_assignments(example->given);
        check_assignments(example->edit);
    }
    example_file_free(&file);
    problem_list_clear(&problems);
    close(fd);
    return 0;
}

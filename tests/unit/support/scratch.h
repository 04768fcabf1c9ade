/* A temporary folder for one test at a time. Whatever goes wrong in here fails the test. */
#ifndef TESTS_UNIT_SUPPORT_SCRATCH_H
#define TESTS_UNIT_SUPPORT_SCRATCH_H

#include <stddef.h>

/* Lists a test that runs with a fresh folder, which is removed however the test ends. */
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)

int scratch_setup(void **state);
int scratch_teardown(void **state);

/* The strings below last until the teardown. Getting them is no allocation that a test can fail. */

const char *scratch_folder(void);
const char *scratch_path(const char *name);

/* Writes a file, making the folders in `name`, and returns its path. */
const char *scratch_write(const char *name, const char *content);
const char *scratch_write_bytes(const char *name, const char *bytes, size_t length);

/* The content, or NULL if there is no such file. */
const char *scratch_read(const char *name);

#endif

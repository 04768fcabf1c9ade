/* tests/webhook.py, running in the scratch folder for one test. Run from the repository's root. */
#ifndef TESTS_UNIT_SUPPORT_ENDPOINT_H
#define TESTS_UNIT_SUPPORT_ENDPOINT_H

#include "tests/unit/support/scratch.h"

/* Lists a test that has a scratch folder, and whose endpoint is stopped however it ends. */
#define endpoint_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, endpoint_teardown)

/* Gives the URL, which holds "s3cret". `pem` is a key with its certificate, or NULL for http. */
const char *endpoint_start(const char *pem);

/* The lines that tests/webhook.py describes. */
void endpoint_answer(const char *answers);

/* One a line: all that arrived, and those that were answered with success. */
const char *endpoint_requests(void);
const char *endpoint_bodies(void);

void endpoint_stop(void);
int endpoint_teardown(void **state);

#endif

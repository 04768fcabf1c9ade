/* cmocka, the headers that it needs first, and assertions on parts of strings. */
#ifndef TESTS_UNIT_SUPPORT_TESTING_H
#define TESTS_UNIT_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(string, part) check_contains(string, part, 1, __FILE__, __LINE__)
#define assert_lacks(string, part) check_contains(string, part, 0, __FILE__, __LINE__)

static inline void check_contains(const char *string, const char *part, int wanted,
                                  const char *file, int line)
{
    if (string && (strstr(string, part) != NULL) == wanted)
        return;
    print_error("\"%s\" %s \"%s\"\n", string ? string : "(null)", wanted ? "lacks" : "contains",
                part);
    _fail(file, line);
}

#endif

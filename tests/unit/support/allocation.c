#include "tests/unit/support/allocation.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_size_t calls;
static atomic_size_t doomed_call; /* 0 for none */

void allocation_fail_at(size_t nth)
{
    calls = 0;
    doomed_call = nth;
}

bool allocation_restore(void)
{
    size_t doomed = atomic_exchange(&doomed_call, 0);
    return doomed != 0 && calls >= doomed;
}

static bool must_fail(void)
{
    size_t doomed = doomed_call;
    if (doomed == 0 || ++calls != doomed)
        return false;
    errno = ENOMEM;
    return true;
}

/* The linker chooses the symbols; the labels keep its reserved names out of the C. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__real_calloc");
void *real_realloc(void *memory, size_t size) __asm__("__real_realloc");
char *real_strdup(const char *string) __asm__("__real_strdup");
char *real_strndup(const char *string, size_t most) __asm__("__real_strndup");

void *failing_malloc(size_t size) __asm__("__wrap_malloc");
void *failing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
void *failing_realloc(void *memory, size_t size) __asm__("__wrap_realloc");
char *failing_strdup(const char *string) __asm__("__wrap_strdup");
char *failing_strndup(const char *string, size_t most) __asm__("__wrap_strndup");

void *failing_malloc(size_t size)
{
    return must_fail() ? NULL : real_malloc(size);
}

void *failing_calloc(size_t count, size_t size)
{
    return must_fail() ? NULL : real_calloc(count, size);
}

void *failing_realloc(void *memory, size_t size)
{
    return must_fail() ? NULL : real_realloc(memory, size);
}

char *failing_strdup(const char *string)
{
    return must_fail() ? NULL : real_strdup(string);
}

char *failing_strndup(const char *string, size_t most)
{
    return must_fail() ? NULL : real_strndup(string, most);
}

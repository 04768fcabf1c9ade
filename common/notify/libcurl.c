#include "common/notify/libcurl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SYMBOL(member) "curl_" #member, offsetof(struct libcurl, member)

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {
    {SYMBOL(global_init)},   {SYMBOL(easy_init)},        {SYMBOL(easy_setopt)},
    {SYMBOL(easy_getinfo)},  {SYMBOL(easy_strerror)},    {SYMBOL(easy_cleanup)},
    {SYMBOL(multi_init)},    {SYMBOL(multi_add_handle)}, {SYMBOL(multi_perform)},
    {SYMBOL(multi_wait)},    {SYMBOL(multi_info_read)},  {SYMBOL(multi_remove_handle)},
    {SYMBOL(multi_cleanup)}, {SYMBOL(slist_append)},     {SYMBOL(slist_free_all)},
};

_Static_assert(COUNT_OF(symbols) * sizeof(void *) == sizeof(struct libcurl), "a symbol is missing");

/* OpenSSL would otherwise free its state at exit, before anything can stop a post that uses it. */
static void keep_openssl_at_exit(void *library)
{
    const uint64_t no_atexit = 0x80000; /* OPENSSL_INIT_NO_ATEXIT */
    void *symbol = dlsym(library, "OPENSSL_init_crypto");
    int (*init_crypto)(uint64_t options, const void *settings);

    memcpy(&init_crypto, &symbol, sizeof symbol);
    if (init_crypto)
        init_crypto(no_atexit, NULL);
}

static int load(struct libcurl *curl, struct problem *problem)
{
    const int flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;
    void *library = dlopen("libcurl.so.4", flags);
    if (!library)
        problem_set(problem, "notifications need libcurl: %s", dlerror());
    if (!library && !(library = dlopen("libcurl-gnutls.so.4", flags)))
        return -1;
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return problem_set(problem, "libcurl is too old: it lacks %s", symbols[i].name);
        memcpy((char *)curl + symbols[i].offset, &function, sizeof function);
    }
    keep_openssl_at_exit(library);
    CURLcode code = curl->global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK)
        return problem_set(problem, "cannot start libcurl: %s", curl->easy_strerror(code));
    return 0;
}

const struct libcurl *libcurl_load(struct problem *problem)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct libcurl curl;
    static bool is_loaded; /* a failure is not remembered: the admin may install it meanwhile */

    pthread_mutex_lock(&lock);
    is_loaded = is_loaded || load(&curl, problem) == 0;
    const struct libcurl *result = is_loaded ? &curl : NULL;
    pthread_mutex_unlock(&lock);
    return result;
}

/* Where the site keeps the register, and the user the cache. Problems are printed to stderr. */
#ifndef DATA_COMMAND_DATA_SITE_H
#define DATA_COMMAND_DATA_SITE_H

#include "common/cli/arguments.h"
#include "data/register/register.h"
#include "data/scan/hash_cache.h"

/* The register that conduct.conf names, or NULL. Naming none is a problem only if `is_needed`. */
struct data_register *data_site_register(const struct arguments *arguments, bool is_needed);

/* In $XDG_CACHE_HOME/conduct or ~/.cache/conduct. NULL if there can be none. */
struct hash_cache *data_site_cache(void);

#endif

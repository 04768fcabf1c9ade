/* Names and addresses of datasets as people type them. */
#ifndef DATA_REGISTER_DATASET_NAME_H
#define DATA_REGISTER_DATASET_NAME_H

#include <stdbool.h>

#define NAME_BYTES_MOST 100

/* From worst to best. */
enum match {
    MATCH_NONE,
    MATCH_NEAR,    /* worth a look, but another dataset: cifar10 and cifar100 */
    MATCH_VARIANT, /* only one of the two has a number at its end: imagenet and ImageNet-1k */
    MATCH_EXACT,
};

/*
 * In lower case, and without accents, spaces or punctuation, except @ and a dot between digits.
 * The register names its files by this, so it must never change.
 */
struct name_key {
    char text[2 * NAME_BYTES_MOST + 1];
};

struct name_key name_key_of(const char *words);

/* `version` may be NULL. `typed` may include it, as in coco-2017 or coco@2017. */
enum match name_match(const char *typed, const char *name, const char *version);

/* Whether the words stand in the text, which may be NULL. */
bool name_is_mentioned(const char *typed, const char *text);

/* Ignores the scheme, "www.", letter case, a fragment, and a final slash or ".git". */
enum match name_match_source(const char *typed, const char *source);

/* Whether a URL has "user:password@". */
bool name_has_password(const char *source);

#endif

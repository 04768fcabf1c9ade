#include "common/slurm/gpu_models.h"

#include <stdbool.h>
#include <string.h>

#include "common/ascii.h"
#include "common/problem.h"
#include "common/slice.h"

#define LONGEST_TYPE 127
#define MOST_SIZES 3
#define MOST_MIG_SLICES 7

/*
 * Names are spelt as squeeze() leaves them, and start with "rtx" or "gtx" only where the rest
 * alone fits other cards. A board of several GPUs (k80, m60, a16, mi250) has the size of one,
 * since that is what Slurm allocates.
 */
struct model {
    const char *name;
    int sizes[MOST_SIZES]; /* in GiB, rising */
};

struct family {
    const char *words; /* harmless beside these models only: "rtx6000_ada" is no "rtx6000" */
    const struct model *models;
    size_t count;
};

static const struct model KEPLER[] = {
    {"k10", {4}},       {"k20", {5}},        {"k20c", {5}},      {"k20m", {5}},
    {"k20x", {6}},      {"k20xm", {6}},      {"k40", {12}},      {"k40c", {12}},
    {"k40m", {12}},     {"k80", {12}},       {"k2000", {2}},     {"k4000", {3}},
    {"k4200", {4}},     {"k5000", {4}},      {"k5200", {8}},     {"k6000", {12}},
    {"gtx680", {2, 4}}, {"gtx770", {2, 4}},  {"gtx780", {3, 6}}, {"gtx780ti", {3}},
    {"gtxtitan", {6}},  {"titanblack", {6}},
};

static const struct model MAXWELL[] = {
    {"m4", {4}},     {"m10", {8}},    {"m40", {12, 24}},   {"m60", {8}},
    {"k620", {2}},   {"k1200", {4}},  {"k2200", {4}},      {"m2000", {4}},
    {"m4000", {8}},  {"m5000", {8}},  {"m6000", {12, 24}}, {"gtx960", {2, 4}},
    {"gtx970", {4}}, {"gtx980", {4}}, {"980ti", {6}},      {"titanx", {12}},
};

static const struct model PASCAL[] = {
    {"p4", {8}},         {"p40", {24}},          {"p100", {12, 16}}, {"p100l", {16}},
    {"p400", {2}},       {"p600", {2}},          {"p620", {2}},      {"p1000", {4}},
    {"p2000", {5}},      {"p2200", {5}},         {"p4000", {8}},     {"p5000", {16}},
    {"p6000", {24}},     {"quadrogp100", {16}},  {"1050", {2, 3}},   {"1050ti", {4}},
    {"1060", {3, 5, 6}}, {"1070", {8}},          {"1070ti", {8}},    {"1080", {8}},
    {"1080ti", {11}},    {"titanxpascal", {12}}, {"titanxp", {12}},
};

static const struct model VOLTA[] = {
    {"v100", {16, 32}}, {"v100l", {32}},       {"v100s", {32}},
    {"v100sxm3", {32}}, {"quadrogv100", {32}}, {"titanv", {12}},
};

static const struct model TURING[] = {
    {"t4", {16}},
    {"t4g", {16}},
    {"t400", {2, 4}},
    {"t600", {4}},
    {"t1000", {4, 8}},
    {"quadrortx4000", {8}},
    {"quadrortx5000", {16}},
    {"quadrortx6000", {24}},
    {"rtx4000turing", {8}},
    {"rtx5000turing", {16}},
    {"rtx6000turing", {24}},
    {"rtx8000", {48}},
    {"1650", {4}},
    {"1650super", {4}},
    {"1660", {6}},
    {"1660super", {6}},
    {"1660ti", {6}},
    {"2060", {6, 12}},
    {"2060super", {8}},
    {"2060s", {8}},
    {"2070", {8}},
    {"2070super", {8}},
    {"2070s", {8}},
    {"2080", {8}},
    {"2080super", {8}},
    {"2080s", {8}},
    {"2080ti", {11}},
    {"titanrtx", {24}},
    {"rtxtitan", {24}},
};

static const struct model AMPERE[] = {
    {"a2", {16}},     {"a10", {24}},      {"a10g", {24}},     {"a16", {16}},      {"a30", {24}},
    {"a40", {48}},    {"a100", {40, 80}}, {"a100l", {80}},    {"a800", {40, 80}}, {"a400", {4}},
    {"a1000", {8}},   {"a2000", {6, 12}}, {"a4000", {16}},    {"a4500", {20}},    {"a5000", {24}},
    {"a5500", {24}},  {"a6000", {48}},    {"3050", {6, 8}},   {"3060", {8, 12}},  {"3060ti", {8}},
    {"3070", {8}},    {"3070ti", {8}},    {"3080", {10, 12}}, {"3080ti", {12}},   {"3090", {24}},
    {"3090ti", {24}},
};

static const struct model ADA[] = {
    {"l2", {24}},       {"l4", {24}},        {"l20", {48}},     {"l40", {48}},
    {"l40s", {48}},     {"2000ada", {16}},   {"4000ada", {20}}, {"4000sffada", {20}},
    {"4500ada", {24}},  {"5000ada", {32}},   {"5880ada", {48}}, {"6000ada", {48}},
    {"a6000ada", {48}}, {"ada2000", {16}},   {"ada4000", {20}}, {"ada4500", {24}},
    {"ada5000", {32}},  {"ada6000", {48}},   {"4060", {8}},     {"4060ti", {8, 16}},
    {"4070", {12}},     {"4070super", {12}}, {"4070ti", {12}},  {"4070tisuper", {16}},
    {"4080", {16}},     {"4080super", {16}}, {"4090", {24}},    {"4090d", {24}},
};

static const struct model HOPPER[] = {
    {"h20", {96, 141}}, {"h100", {80, 94, 96}}, {"h100pcie", {80}}, {"h100nvl", {94}},
    {"h200", {141}},    {"h200nvl", {141}},     {"h800", {80, 94}}, {"gh200", {96, 144}},
};

static const struct model BLACKWELL[] = {
    {"b200", {180}},       {"gb200", {186, 192}},
    {"b300", {270, 288}},  {"pro2000", {16}},
    {"pro4000", {24}},     {"pro4500", {32}},
    {"pro5000", {48, 72}}, {"pro6000", {96}},
    {"pro6000maxq", {96}}, {"pro6000blackwellmaxq", {96}},
    {"rtx6000pro", {96}},  {"rtx6000blackwell", {96}},
    {"5050", {8}},         {"5060", {8}},
    {"5060ti", {8, 16}},   {"5070", {12}},
    {"5070ti", {16}},      {"5080", {16}},
    {"5090", {32}},
};

static const struct model INSTINCT[] = {
    {"mi25", {16}},    {"mi50", {16, 32}}, {"mi60", {32}},    {"mi100", {32}},
    {"mi210", {64}},   {"mi250", {64}},    {"mi250x", {64}},  {"mi300a", {128}},
    {"mi300x", {192}}, {"mi325x", {256}},  {"mi350x", {288}}, {"mi355x", {288}},
};

/* Names that NVIDIA has used again, and that sites write without the generation. */
static const struct model REUSED[] = {
    {"rtx4000", {8, 20, 24}},
    {"rtx5000", {16, 32, 48}},
    {"rtx6000", {24, 48, 96}},
};

static const struct family FAMILIES[] = {
    {"kepler", KEPLER, COUNT_OF(KEPLER)},
    {"maxwell", MAXWELL, COUNT_OF(MAXWELL)},
    {"pascal", PASCAL, COUNT_OF(PASCAL)},
    {"volta", VOLTA, COUNT_OF(VOLTA)},
    {"turing", TURING, COUNT_OF(TURING)},
    {"ampere", AMPERE, COUNT_OF(AMPERE)},
    {"ada,lovelace,generation,gen,sff", ADA, COUNT_OF(ADA)},
    {"hopper", HOPPER, COUNT_OF(HOPPER)},
    {"blackwell,server,workstation,edition,se,sff", BLACKWELL, COUNT_OF(BLACKWELL)},
    {"amd,radeon,instinct,oam", INSTINCT, COUNT_OF(INSTINCT)},
    {"", REUSED, COUNT_OF(REUSED)},
};

/* Makers, brands and form factors, which say nothing about the size. */
static const char HARMLESS_WORDS[] =
    "nvidia,nv,tesla,quadro,geforce,gtx,rtx,gpu,dgx,hgx,"
    "pci,pcie,pcie3,pcie4,pcie5,sxm,sxm2,sxm3,sxm4,sxm5,sxm6,nvlink,dgxs,fhhl,ls,"
    "hbm,hbm2,hbm2e,hbm3,hbm3e";

/* What the words after a model's name say. */
struct details {
    int size;
    bool has_unit;
    bool has_unknown_word;
};

/* Lower case, with no separators but a '_' between numbers: "A100-SXM4 40GB" is a100sxm4_40gb. */
static bool squeeze(const char *type, char *name)
{
    size_t length = 0;

    if (strnlen(type, LONGEST_TYPE + 1) > LONGEST_TYPE)
        return false;
    for (const char *at = type; *at != '\0'; at++) {
        if (strchr(" _-.+()", *at))
            continue;
        if (length > 0 && ascii_is_digit(name[length - 1]) && ascii_is_digit(*at) &&
            !ascii_is_digit(at[-1]))
            name[length++] = '_';
        name[length++] = ascii_lower(*at);
    }
    name[length] = '\0';
    return true;
}

/* Moves past the digits. A number that is too long for a size gives 0. */
static int take_number(const char **cursor)
{
    int number = 0;

    for (; ascii_is_digit(**cursor); ++*cursor)
        if (number < 1000)
            number = number * 10 + (**cursor - '0');
    return number < 1000 ? number : 0;
}

/* The 20 of "3g20gb", wherever that stands, or 0. */
static int mig_size(const char *name)
{
    for (const char *at = name; *at != '\0';) {
        if (!ascii_is_digit(*at)) {
            at++;
            continue;
        }

        const int slices = take_number(&at);

        if (slices >= 1 && slices <= MOST_MIG_SLICES && at[0] == 'g' && ascii_is_digit(at[1])) {
            at++;

            const int size = take_number(&at);

            return *at == 'g' ? size : 0;
        }
    }
    return 0;
}

/* The length of the longest of the words that `at` starts with, or 0. No number is cut in two. */
static size_t match_word(const char *at, const char *words)
{
    struct slice rest = slice_of(words);
    struct slice word;
    size_t longest = 0;

    while (slice_next(&rest, ",", &word))
        if (word.length > longest && strncmp(at, word.start, word.length) == 0 &&
            !(ascii_is_digit(at[word.length - 1]) && ascii_is_digit(at[word.length])))
            longest = word.length;
    return longest;
}

static size_t match_harmless(const char *at, const struct family *family)
{
    const size_t length = match_word(at, family->words);

    return *at == '_' ? 1 : length > 0 ? length : match_word(at, HARMLESS_WORDS);
}

/* What follows the model in the name, or NULL if more than harmless words come before it. */
static const char *after_model(const char *name, const struct family *family,
                               const struct model *model)
{
    const char *found = strstr(name, model->name);

    while (found && name < found) {
        const size_t length = match_harmless(name, family);

        if (length == 0)
            return NULL;
        name += length;
    }
    return name == found ? found + strlen(model->name) : NULL;
}

static bool is_sold_with(const struct model *model, int size)
{
    for (size_t i = 0; i < MOST_SIZES; i++)
        if (size > 0 && model->sizes[i] == size)
            return true;
    return false;
}

/*
 * A size that the model is not sold with needs a unit, and may only be a part of the card: the
 * 120gb of a gh200 belong to its CPU, and the 3g of an a100 counts MIG slices.
 */
static bool take_size(const char **cursor, const struct model *model, struct details *details)
{
    const int size = take_number(cursor);
    const size_t unit = match_word(*cursor, "g,gb,gib");
    const bool is_part =
        size > 0 && size < model->sizes[0] && (unit > 1 || (unit == 1 && size > MOST_MIG_SLICES));

    if (!(is_sold_with(model, size) || is_part) || (details->size && details->size != size))
        return false;
    *cursor += unit;
    details->size = size;
    details->has_unit = details->has_unit || unit > 0;
    return true;
}

static bool read_details(const char *at, const struct family *family, const struct model *model,
                         struct details *details)
{
    while (*at != '\0') {
        const size_t length = match_harmless(at, family);

        if (length > 0) {
            at += length;
        } else if (!ascii_is_digit(*at)) {
            details->has_unknown_word = true;
            at += strcspn(at, "0123456789");
        } else if (!take_size(&at, model, details)) {
            return false;
        }
    }
    return true;
}

/* In GiB, or 0 unless the name is certain to mean this model in one size. */
static int size_as(const char *name, const struct family *family, const struct model *model)
{
    const char *rest = after_model(name, family, model);
    struct details details = {0};

    if (!rest || !read_details(rest, family, model, &details))
        return 0;
    /* "a10080gb" is an a100 of 80 GB, but "a1008" is no a100 and "a4016gb" no a40. */
    if (ascii_is_digit(*rest) && !(details.has_unit && is_sold_with(model, details.size)))
        return 0;
    /* An unknown word may make it another card, as in "4090laptop". */
    if (details.has_unknown_word && !details.has_unit)
        return 0;
    /* In "a100_80gb_mig" the size is that of the card that was cut up. */
    if (strstr(rest, "mig") && is_sold_with(model, details.size))
        return 0;
    if (details.size > 0)
        return details.size;
    return model->sizes[1] == 0 ? model->sizes[0] : 0;
}

int64_t gpu_model_memory(const char *type)
{
    char name[LONGEST_TYPE + 1] = "";

    if (!type || !squeeze(type, name))
        return 0;

    int size = mig_size(name);

    for (size_t i = 0; size == 0 && i < COUNT_OF(FAMILIES); i++)
        for (size_t j = 0; size == 0 && j < FAMILIES[i].count; j++)
            size = size_as(name, &FAMILIES[i], &FAMILIES[i].models[j]);
    return (int64_t)size * 1024;
}

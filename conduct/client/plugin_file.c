#include "conduct/client/plugin_file.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <slurm/slurm.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/units.h"

#define PLUGIN_MOST (256 * MIB)
#define SYMBOL "plugin_version"

const char *plugin_file_default_folder(struct arena *arena)
{
    static const char *const names[] = {"slurm-wlm", "slurm"};
    Dl_info library;

    if (!dladdr((const void *)slurm_api_version, &library) || !strrchr(library.dli_fname, '/'))
        return NULL;

    const int length = (int)(strrchr(library.dli_fname, '/') - library.dli_fname);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *folder = arena_printf(arena, "%.*s/%s", length, library.dli_fname, names[i]);
        char real[PATH_MAX];

        if (folder && realpath(folder, real))
            return arena_string(arena, real);
    }
    return NULL;
}

const char *plugin_file_find(const char *folders, const char *name, struct arena *arena)
{
    struct slice rest = slice_of(folders);
    struct slice folder;

    while (slice_next(&rest, ":", &folder)) {
        const char *path = arena_printf(arena, "%.*s/%s", (int)folder.length, folder.start, name);

        if (path && access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

static bool copy_from(const struct text *file, uint64_t offset, void *target, size_t size)
{
    if (offset > file->length || size > file->length - offset)
        return false;
    memcpy(target, file->data + offset, size);
    return true;
}

static bool read_section(const struct text *file, size_t index, ElfW(Shdr) * section)
{
    ElfW(Ehdr) header;

    return copy_from(file, 0, &header, sizeof(header)) &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_shentsize == sizeof(*section) &&
           index < header.e_shnum &&
           copy_from(file, header.e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static bool read_from_table(const struct text *file, const ElfW(Shdr) * table, uint32_t *version)
{
    ElfW(Shdr) names, home;
    ElfW(Sym) symbol;
    char name[sizeof(SYMBOL)];

    if (!read_section(file, table->sh_link, &names))
        return false;
    for (size_t at = 0;
         at < table->sh_size && copy_from(file, table->sh_offset + at, &symbol, sizeof(symbol));
         at += sizeof(symbol))
        if (copy_from(file, names.sh_offset + symbol.st_name, name, sizeof(name)) &&
            memcmp(name, SYMBOL, sizeof(name)) == 0)
            return symbol.st_shndx != SHN_UNDEF && read_section(file, symbol.st_shndx, &home) &&
                   copy_from(file, home.sh_offset + symbol.st_value - home.sh_addr, version,
                             sizeof(*version));
    return false;
}

static bool read_version(const struct text *file, uint32_t *version)
{
    ElfW(Shdr) section;

    for (size_t i = 0; read_section(file, i, &section); i++)
        if (section.sh_type == SHT_DYNSYM)
            return read_from_table(file, &section, version);
    return false;
}

const char *plugin_file_version(const char *path, struct arena *arena, struct problem *problem)
{
    struct text file = {0};
    uint32_t version = 0;
    int result = file_read(path, PLUGIN_MOST, &file, problem);

    if (result == 0 && !read_version(&file, &version))
        result = problem_set(problem, "%s is damaged, or is not a Slurm plugin", path);
    text_free(&file);
    if (result < 0)
        return NULL;
    problem_set(problem, "out of memory");
    return arena_printf(arena, "%u.%02u.%u", SLURM_VERSION_MAJOR(version),
                        SLURM_VERSION_MINOR(version), SLURM_VERSION_MICRO(version));
}

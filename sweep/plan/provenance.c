#include "sweep/plan/provenance.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/slice.h"
#include "common/units.h"
#include "sweep/base/must.h"
#include "sweep/base/program.h"

#define HASH_LENGTH 64
#define LARGEST_HASHED_INPUT (64 * MIB)
#define PASSWORD_IN_ADDRESS "*://*:*@*"

static const char *const saved_names[] = {
    "PATH",     "LD_LIBRARY_PATH", "LD_PRELOAD",     "LOADEDMODULES", "OMP_*",
    "GOMP_*",   "KMP_*",           "LIBOMPTARGET_*", "MKL_*",         "OPENBLAS_*",
    "BLIS_*",   "MALLOC_*",        "OMPI_MCA_*",     "MPICH_*",       "MPIR_CVAR_*",
    "I_MPI_*",  "UCX_*",           "FI_*",           "NCCL_*",        "GLIBC_TUNABLES",
    "SBATCH_*", "SLURM_CPU_BIND",  "PYTHONPATH",     "CONDUCT_TAGS",  "CUDA_VISIBLE_DEVICES",
};

static const char *const secret_names[] = {
    "*KEY*", "*TOKEN*", "*SECRET*", "*PASS*", "*AUTH*", "*CRED*", "SBATCH_EXPORT*",
};

static bool matches(const char *name, const char *const *patterns, size_t count, int flags)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], name, flags) == 0)
            return true;
    return false;
}

static void list_variables(struct string_list *variables)
{
    for (char **variable = environ; *variable; variable++) {
        char *name = must(strndup(*variable, strcspn(*variable, "=")));

        if (matches(name, saved_names, COUNT_OF(saved_names), 0) &&
            !matches(name, secret_names, COUNT_OF(secret_names), FNM_CASEFOLD) &&
            fnmatch(PASSWORD_IN_ADDRESS, *variable, 0) != 0)
            string_list_add(variables, *variable);
        free(name);
    }
}

void provenance_restore_variables(const struct plan *plan)
{
    struct string_list present = {0};

    list_variables(&present);
    for (size_t i = 0; i < present.count; i++)
        unsetenv(strsep(&(char *){present.items[i]}, "="));
    string_list_free(&present);
    for (size_t i = 0; i < plan->variables.count; i++) {
        char *name = must(strdup(plan->variables.items[i]));
        char *value = name;

        if (strsep(&value, "=") && value)
            setenv(name, value, true);
        free(name);
    }
}

/* Adds the file's line of sha256sum. */
static int add_checksum(const char *path, struct text *line, struct problem *problem)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return problem_set_errno(problem, "cannot read %s", path);

    const int result = program_ask(STRINGS("sha256sum"), file, line, NULL, problem);
    close(file);
    text_truncate(line, HASH_LENGTH);
    text_printf(line, "  %s", path);
    return result;
}

/* Adds a word that names a program, or a readable file of modest size, as an absolute path. */
static void list_file(const struct plan *plan, const char *word, struct string_list *paths)
{
    struct slice name = slice_of(word);
    struct text path = {0};
    struct stat status;

    if (stat(word, &status) < 0 || !S_ISREG(status.st_mode) || access(word, R_OK) < 0 ||
        (status.st_size > LARGEST_HASHED_INPUT && !(status.st_mode & S_IXUSR)))
        return;
    slice_skip(&name, "./");
    if (*word != '/')
        text_printf(&path, "%s/", plan->directory);
    text_add(&path, name.start);
    if (!string_list_has(paths, text_string(&path)))
        string_list_take(paths, &path);
    text_free(&path);
}

static int list_command_files(const struct plan *plan, int count, struct string_list *paths,
                              struct problem *problem)
{
    struct string_list words = {0};

    plan_command(plan, count, &words);

    const char *name = words.items[0];
    char *program = program_find(name);
    const int result = program ? 0 : -1;
    if (program)
        list_file(plan, program, paths);
    else if (strchr(name, '/'))
        problem_set(problem, "%s %s", text_excerpt(name).text,
                    access(name, F_OK) == 0 ? "is not an executable file" : "does not exist");
    else
        problem_set(problem, "there is no program %s in PATH%s", text_excerpt(name).text,
                    access(name, F_OK) == 0 ? ". For the one in this folder, put ./ before it"
                                            : "");
    for (size_t i = 1; i < words.count; i++)
        list_file(plan, words.items[i], paths);
    free(program);
    string_list_free(&words);
    return result;
}

int provenance_record(struct plan *plan, struct problem *problem)
{
    struct string_list paths = {0};
    char directory[PATH_MAX];
    int result = 0;

    if (!getcwd(directory, sizeof(directory)))
        return problem_set_errno(problem, "cannot find the current folder");
    plan->directory = must(arena_string(&plan->arena, directory));
    list_variables(&plan->variables);
    for (size_t i = 0; i < plan->counts.total && result == 0; i++)
        result = list_command_files(plan, plan->counts.items[i], &paths, problem);
    for (size_t i = 0; i < plan->copies.count; i++)
        list_file(plan, plan->copies.items[i], &paths);
    for (size_t i = 0; i < paths.count && result == 0; i++) {
        struct text line = {0};

        result = add_checksum(paths.items[i], &line, problem);
        string_list_take(&plan->checksums, &line);
    }
    string_list_free(&paths);
    return result;
}

/* Other files may rightly differ: an output is rewritten, and each node has its own /usr/bin. */
static bool is_own_executable(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_uid == getuid() && (status.st_mode & S_IXUSR);
}

int provenance_verify(const struct plan *plan, struct problem *problem)
{
    struct text line = {0};
    int result = 0;

    for (size_t i = 0; i < plan->checksums.count && result == 0; i++) {
        const char *saved = plan->checksums.items[i];
        const char *path = strchr(saved, '/');

        if (!path || !is_own_executable(path))
            continue;
        text_reset(&line);
        result = add_checksum(path, &line, problem);
        if (result == 0 && strcmp(text_string(&line), saved) != 0)
            result = problem_set(problem,
                                 "%s has changed since this sweep began, so its times would not "
                                 "compare. Put it back, or start a sweep with another name",
                                 path);
    }
    text_free(&line);
    return result;
}
